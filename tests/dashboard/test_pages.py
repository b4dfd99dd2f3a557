import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from core.geography.districts import bundled


@pytest.mark.slow
def test_factors_explain_and_what_if_find_the_planted_effects(analyst, export):
    analyst.choose("Dataset", "simulated-portugal")
    analyst.go("Factors")
    analyst.sees("These records are simulated")
    analyst.tab("Odds ratios")
    analyst.sees("“Crash type: Pedestrian run over” has")
    analyst.go("Explain")
    analyst.press("Train the standard model")
    analyst.sees("“Crash type” weighs most")
    analyst.tab("Where they differ")
    analyst.sees("“Light: Night, unlit” goes with higher odds, and more so on rural roads")
    analyst.go("What-if")
    analyst.tab("All selected crashes")
    analyst.sees("less often severe with")
    analyst.sees("than with “Night, unlit”")
    analyst.tab("Score a file")
    analyst.upload("Records to score", export)
    scored = pd.read_csv(
        io.BytesIO(analyst.download(analyst.page.get_by_role("button", name="Download all 6,000 rows")))
    )
    assert scored["Id"].equals(pd.read_csv(export)["Id"])


@pytest.mark.parametrize(
    ("files", "totals", "lacks"),
    [
        ("gb-stats19-2024/*.csv", "2,861 Slight, 1,164 Serious and 35 Fatal", []),
        ("br-prf/*.zip", "11,779 Damage only, 40,752 Slight", ["tables of vehicles"]),
        ("et-addis/*.csv", "10,415 Slight Injury", ["a date column", "a district column", "coordinates"]),
    ],
    ids=["stats19", "prf", "addis"],
)
@pytest.mark.slow
def test_every_page_works_on_an_agencys_file_or_says_what_it_lacks(agencies, analyst, files, totals, lacks):
    analyst.import_files("agency", *agencies.glob(files), sees=totals)
    analyst.go("Explain")
    analyst.press("Train the standard model")
    analyst.sees("weighs most")
    messages = analyst.visit_every_tab()
    assert all(need in messages for need in lacks) and ("lacks" in messages) == bool(lacks)


def test_numeric_severity_is_asked_about_and_a_bad_file_changes_nothing(analyst, export, workspace, tmp_path):
    (tmp_path / "bad.xlsx").write_bytes(b"not a workbook")
    pd.read_csv(export).replace({"Severity": {"Minor": 3, "Serious": 2, "Fatal": 1}}).to_csv(
        tmp_path / "coded.csv", index=False
    )
    analyst.go("Data")
    analyst.upload("Crash files", tmp_path / "bad.xlsx")
    analyst.sees("“bad.xlsx” could not be read")
    assert not workspace.datasets.names()
    analyst.open("data")
    analyst.upload("Crash files", tmp_path / "coded.csv")
    analyst.sees("The order of codes is never guessed")
    for level, code in (("Slight", "3 ("), ("Serious", "2 ("), ("Fatal", "1 (")):
        analyst.choose(level, code)
    analyst.press("Import")
    analyst.sees("Receipt for “coded”")
    assert (
        workspace.dataset("coded")["severity"].value_counts().tolist()
        == pd.read_csv(export)["Severity"].value_counts().tolist()
    )
    analyst.upload("Crash files", tmp_path / "coded.csv")
    analyst.sees("levels “Slight, Serious and Fatal”")
    analyst.press("Forget them")
    analyst.sees("The order of codes is never guessed")
    analyst.choose("Date", "None")
    analyst.choose("Severity column", "None")
    analyst.sees("No column seems to say how badly anyone was hurt")


def test_an_ambiguous_date_is_asked_about_and_a_second_file_is_added_once(analyst, export, workspace, tmp_path):
    frame = pd.read_csv(export, parse_dates=["Date"])
    early = frame[frame["Date"].dt.day <= 12]
    early[:1000].to_csv(tmp_path / "first.csv", index=False, date_format="%m/%d/%Y")
    early[500:].rename(columns={"Date": "Day"}).to_csv(
        tmp_path / "second.csv", index=False, date_format="%m/%d/%Y"
    )
    analyst.go("Data")
    analyst.upload("Crash files", tmp_path / "first.csv")
    analyst.sees("may have the day or the month first")
    analyst.choose("A date like 01/02", "January 2")
    analyst.press("Import")
    analyst.sees("Receipt for “first”")
    analyst.upload("Crash files", tmp_path / "second.csv")
    analyst.page.get_by_text("Add to “first”").click()
    analyst.sees(f"This adds {len(early) - 1000:,} crashes and replaces 500")
    analyst.press("Add them")
    analyst.sees("Receipt for “first”")
    assert workspace.dataset("first")["date"].tolist() == early["Date"].tolist()

    analyst.press("Undo")
    analyst.press("Go back")
    analyst.sees("1,000 of 1,000 crashes")
    analyst.press("Rename")
    analyst.page.get_by_label("New name").fill("second")
    analyst.press("Rename it")
    analyst.sees("Receipt for “second”")
    (tmp_path / "own.geojson").write_text(bundled("PT")[["name", "geometry"]].head(5).to_json())
    analyst.upload("Your own district boundaries", tmp_path / "own.geojson")
    analyst.press("Use these boundaries")
    analyst.sees("In no mapped district")
    assert len(workspace.dataset("second").districts) == 5


def test_levels_from_counts_are_merged_and_the_dead_still_counted(analyst, workspace, tmp_path):
    rows = [(1, 0, 0, 0)] * 30 + [(0, 1, 0, 0)] * 12 + [(1, 0, 1, 0)] * 4 + [(0, 1, 0, 2)] * 3
    columns = ["Slightly injured", "Seriously injured", "Drivers killed", "Pedestrians killed"]
    pd.DataFrame(rows, columns=columns).assign(Light="Dark").to_csv(tmp_path / "counts.csv", index=False)
    analyst.go("Data")
    analyst.upload("Crash files", tmp_path / "counts.csv")
    analyst.sees("30 Slight, 12 Serious and 7 Fatal")
    analyst.choose("Merge into the level below", "Fatal")
    analyst.sees("30 Slight and 19 Serious or fatal")
    analyst.press("Import")
    analyst.sees("Receipt for “counts”")
    assert workspace.dataset("counts")["killed"].sum() == 10
    analyst.upload("Crash files", tmp_path / "counts.csv")
    analyst.sees("49 rows give 49 crashes: 30 Slight and 19 Serious or fatal")


def test_a_dataset_deleted_in_another_tab(analyst, visit, roadlens, export):
    roadlens("import", export, "--name", "doomed")
    roadlens("train", "doomed", "--name", "m", "--learner", "tree")
    analyst.open("?dataset=doomed")
    other = visit(analyst.address)
    other.open("data?dataset=doomed")
    other.press("Delete")
    other.sees("It is used by the model “m”")
    other.press("Delete the dataset")
    analyst.go("Map")
    analyst.sees("“doomed” has been deleted")
    other.open("?dataset=doomed")
    other.sees("“doomed” has been deleted")


@pytest.mark.slow
def test_labels_from_a_file_stay_text_on_every_page(analyst, roadlens, hostile_files):
    roadlens("import", *hostile_files, "--name", "![](//127.0.0.1:9/name)")
    roadlens("train", "![](//127.0.0.1:9/name)", "--name", "![](//127.0.0.1:9/model)")
    analyst.open()
    analyst.choose("Dataset", "![](")
    analyst.go("Map")
    analyst.shapes().nth(9).dispatch_event("mouseover")
    expect(analyst.page.frame_locator("iframe").locator(".leaflet-tooltip")).to_contain_text(
        "<img src=//127.0.0.1:9/x> ![](//127.0.0.1:9/y) A{{7*7}}Z"
    )
    # The visitor's own check fails the test if any of those images is ever requested.
    assert "Something" not in analyst.visit_every_tab()


def test_a_school_is_selected_and_its_crashes_are_listed(analyst):
    analyst.go("Map")
    analyst.tab("Select a place")
    analyst.page.get_by_label("Latitude, longitude").fill("48.8738, 2.295")
    analyst.page.keyboard.press("Enter")
    analyst.sees("It holds")
    analyst.page.get_by_label("Name the place").fill("the school")
    analyst.press("Save and select it")
    analyst.sees("crashes within 200 m of the school")
    analyst.shapes().last.dispatch_event("click")
    expect(analyst.page.frame_locator("iframe").locator(".leaflet-popup")).to_contain_text("aged")
    analyst.press("Export", analyst.card("crash-list"))
    listed = pd.read_csv(io.BytesIO(analyst.download(analyst.page.get_by_role("button", name="CSV"))))
    analyst.sees(f"{len(listed)} of 106,584 crashes")
