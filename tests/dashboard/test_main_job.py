import io
import re
import zipfile

import pandas as pd
import pypdf
from playwright.sync_api import expect

from core.exhibits.catalogue import Request


def test_from_upload_to_a_downloaded_chart(analyst, export, workspace, tmp_path):
    page = analyst.page
    analyst.sees("106,584")
    analyst.import_files("mine", export, sees="6,000 rows give 6,000 crashes")

    analyst.go("Map")
    analyst.sees("is highest for crashes per km²")
    expect(analyst.shapes()).to_have_count(18)
    analyst.shapes().nth(1).dispatch_event("click")
    analyst.sees("Beja had")

    analyst.go("Models")
    analyst.press("Train")
    analyst.sees("of severe cases, with false alarms")
    (tmp_path / "m.roadlens").write_bytes(
        analyst.download(page.get_by_role("button", name=re.compile("Download$")))
    )
    analyst.press("Load")
    analyst.upload("A model file", tmp_path / "m.roadlens")
    page.get_by_label("Under the name").fill("Loaded")
    page.keyboard.press("Enter")
    analyst.press("Load the model")
    analyst.sees("Model: Loaded (XGBoost)")
    page.keyboard.press("Escape")

    analyst.go("Compare")
    # The comparison may recommend the very model that she has, and then there is none to keep.
    for name in workspace.models.names():
        workspace.models.delete(name)
    analyst.press("Compare 20 combinations")
    analyst.sees("combinations finished")
    page.reload()
    analyst.sees("severe crashes kept for testing")
    expect(analyst.card("comparison-table").locator("tbody tr")).to_have_count(20)
    analyst.press("Keep this model")
    analyst.sees("It is on the Models page as")

    analyst.go("Explain")
    analyst.sees("weighs most on urban roads")
    expect(analyst.card("importance").get_by_text(re.compile(r"^(Urban|Rural)\(n = "))).to_have_count(2)

    analyst.go("What-if")
    analyst.choose("Crash type", "Head-on collision")
    analyst.sees("The model's chance of severe goes from")
    analyst.sees("points on rural roads")
    page.get_by_label("Name this scenario").fill("Head-on")
    analyst.press("Keep it")
    analyst.sees("Forget “Head-on”")
    page.reload()
    analyst.sees("Forget “Head-on”")
    page.get_by_label("Name this scenario").fill("Head-on")
    analyst.press("Keep it")
    analyst.sees("already a scenario called")
    analyst.choose("Start from", "1. ")
    expect(page.get_by_text("Forget “Head-on”")).to_have_count(0)
    analyst.choose("Start from", "A typical")

    analyst.press("Export", analyst.card("scenarios"))
    preview = page.get_by_role("dialog").frame_locator("iframe")
    expect(preview.locator(".main-svg").first).to_be_visible()
    png = analyst.download(preview.get_by_role("button", name="Save PNG"))
    assert (png[:4], int.from_bytes(png[16:20])) == (b"\x89PNG", 2160)
    assert b"Source: mine" in analyst.download(preview.get_by_role("button", name="Save SVG"))
    table = pd.read_csv(io.BytesIO(analyst.download(page.get_by_role("button", name="CSV"))))
    assert table["Scenario"].tolist() == ["At the start", "Head-on"] * 2
    expect(page.get_by_role("button", name="PDF")).to_be_disabled()
    assert len(workspace.dataset("mine")) == 6000, "another process finds it, as a restarted server would"


def test_filters_survive_navigation_and_reload_and_an_empty_selection_explains_itself(analyst):
    analyst.choose("District", "Paris")
    analyst.go("Map")
    analyst.choose("Measure", "People killed")
    analyst.tab("Change")
    analyst.tab("Districts")
    analyst.page.reload()
    analyst.sees("people killed per km²")
    analyst.choose("Measure", "Crashes")
    analyst.sees("10,336 of 106,584 crashes")
    analyst.sees("Crashes per km² in Paris: 98.06")
    analyst.choose("More filters", "Weather")
    analyst.choose("Weather", "Fog or smoke")
    analyst.choose("Involving", "Cyclist")
    analyst.choose("Language", "Français")
    analyst.page.get_by_test_id("stSidebar").get_by_text("Hors agglomération").click()
    expect(analyst.page).to_have_url(re.compile("(?=.*language=fr)(?=.*Cycliste)(?=.*Hors)(?=.*Brouillard)"))
    analyst.page.reload()
    expect(analyst.page.get_by_test_id("stAlert")).to_contain_text(
        re.compile("Paris.*Hors agglomération.*cycliste")
    )
    analyst.press("Effacer les filtres")
    analyst.sees(re.compile(r"106.584 sur 106.584"))


def test_pin_three_reload_reorder_and_download(analyst):
    for name in ("trend", "change", "severity"):
        analyst.press("Pin to report", analyst.card(name))
    analyst.go("Report")
    analyst.page.reload()
    analyst.press("Up", analyst.page.locator(".st-key-item-2"))
    analyst.press("Down", analyst.page.locator(".st-key-item-0"))
    analyst.press("Add your own text")
    analyst.page.locator(".st-key-item-3").get_by_label("Your text").fill("For the <minister>")
    analyst.page.locator("h1").click()
    analyst.settle()
    report = analyst.download(analyst.page.get_by_role("button", name="Web page")).decode()
    assert re.findall(r"<h3>(.{22})", report)[:3] == [
        "Figure 1. 27.2% of urb",
        "Figure 2. People kille",
        "Table 1. People killed",
    ]
    assert "For the &lt;minister&gt;" in report


def test_each_format_has_the_text_typed_just_before_its_button_was_pressed(start, visit, workspace):
    workspace.pin("sample", Request(name="severity"))
    analyst = visit(start("core.cli", "serve", "--port", "{port}").address)
    analyst.open("report")
    analyst.page.get_by_text("Edit the words").click()
    readers = {
        "Web page": bytes.decode,
        "Word": lambda data: zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml").decode(),
        "PDF": lambda data: pypdf.PdfReader(io.BytesIO(data)).pages[0].extract_text(),
        "Figures and workbook": lambda data: " ".join(zipfile.ZipFile(io.BytesIO(data)).namelist()),
    }
    for at, (label, read) in enumerate(readers.items()):
        analyst.page.get_by_label("Its title").fill(f"Zebra{at}")
        assert f"Zebra{at}" in read(analyst.download(analyst.page.get_by_role("button", name=label))), label

    analyst.choose("District", "Paris")
    analyst.press("Run on the current selection")
    analyst.press("Rename")
    expect(analyst.page.get_by_label("New name")).to_have_value("Report 1 (District: Paris)")
    analyst.page.get_by_label("New name").fill("Paris")
    analyst.press("Rename it")
    assert sorted(workspace.reports.names()) == ["Paris", "Report 1"]
