"""Page one against counts of the raw tables, and the forms that are made from the same parts."""

import io
import re
import zipfile

import docx
import numpy as np
import pandas as pd
import pptx
import pypdf
import pytest
from PIL import Image

from core.analysis.findings import findings
from core.base import DATA
from core.errors import InputError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.language import speaking
from core.records.dataset import Selection
from core.records.importing import import_files
from core.reports.publisher import Publisher
from core.reports.report import annual_report


def imported(table):
    return import_files([Upload("made.csv", table.to_csv(index=False).encode())], "made")


def made_up(seed, size=6000):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 730, size), "D")
    columns = {"Date": days, "Id": range(size), "District": random.choice(["Beja", "Faro"], size)}
    columns |= {"Light": random.choice(["Day", "Dark"], size, p=[0.7, 0.3])}
    columns |= {"Weather": random.choice(["Fine", "Fog"], size, p=[0.99, 0.01])}
    return pd.DataFrame(columns | {"Surface": random.choice(["Dry", "Wet", "Icy"], size)}), random


def test_page_one_gives_the_counts_of_the_raw_tables(sample):
    crashes, people = (
        pd.read_parquet(DATA / "france" / f"{each}.parquet") for each in ("caracteristiques", "usagers")
    )
    people = people.merge(crashes, on="Num_Acc").astype(
        dict.fromkeys(["an", "grav", "agg", "catu", "col"], int)
    )
    dead, grave = people[people["grav"] == 2], people[people["grav"].isin([2, 3])]
    before, now = dead.groupby("an").size()
    page = make("summary", Sources(sample))
    text = " ".join(page.findings)
    assert f"In 2020, the records show {now:,} deaths and {(grave['an'] == 2020).sum() - now:,} serious" in text
    assert f"people killed fell by {1 - now / before:.0%}" in text
    assert f"would have reached {(grave['an'] == 2019).sum() * (1 - 0.5 / 11):,.0f}" in text
    assert "67% of people killed (4,209 of 6,278) were on rural roads" in text
    assert ((dead["agg"] == 1).sum(), len(dead)) == (4209, 6278)
    assert f"on foot ({(grave['catu'] == 3).sum():,})" in text
    assert f"Bouches-du-Rhône ({(grave['dep'] == '13').sum():,})" in text
    assert findings(sample).set_index("value")["harm"]["head-on"] == (grave["col"] == 1).sum()
    assert page.table["Count"].tolist()[:2] == [now, (grave["an"] == 2020).sum()]


def test_findings_go_by_the_harm_that_they_concern_and_a_twin_is_not_a_second():
    table, random = made_up(0)
    # Fog has the larger ratio and the smaller p-value; darkness has five times the excess.
    chance = np.select([table["Weather"] == "Fog", table["Light"] == "Dark"], [0.9, 0.2], 0.1)
    table["Severity"] = np.where(random.random(len(table)) < chance, "Serious", "Slight")
    table["Lamps"] = (
        table["Light"].map({"Day": "Off", "Dark": "Lit"}).mask(random.random(len(table)) < 0.05, "Off")
    )
    first, *rest = findings(imported(table))["value"].str.lower()
    assert first in ("dark", "lit") and rest == ["fog"]


def test_records_with_no_effect_rarely_give_a_finding():
    found = 0
    for seed in range(12):
        table, random = made_up(seed, 1500)
        table["Severity"] = random.choice(["Slight", "Serious"], len(table), p=[0.8, 0.2])
        found += len(findings(imported(table))) > 0
    assert found <= 1


def test_what_the_records_cannot_support_is_left_out_without_a_word(workspace):
    table, random = made_up(1)
    table["Severity"] = np.where(
        random.random(len(table)) < 0.1 + 0.2 * (table["Light"] == "Dark"), "Serious", "Slight"
    )
    workspace.datasets.save("made", imported(table[["Severity", "Light"]]))
    document = workspace.document(annual_report(workspace.dataset("made")))
    assert document.contents == ["Summary", "What makes crashes severe", "Annex: methods and data"]
    assert not any(
        "This needs" in text for block in document.blocks for text in (*block.paragraphs, *block.points)
    )


def test_the_subtitle_and_the_prose_follow_the_selection_and_the_language(workspace):
    chosen = Selection(start="2020-01-01", values={"district": ("Lozère",)})
    report = annual_report(workspace.dataset("sample").select(chosen)).but(language="fr")
    with speaking("pt"):
        document = workspace.document(report.but(items=report.items[:1]))
    assert (document.subtitle, document.language) == ("Lozère · 2020", "fr")
    assert document.blocks[0].paragraphs[0].startswith("En 2020")


def test_a_published_report_has_its_cover_contents_styles_and_descriptions(chrome, roadlens, tmp_path):
    table, random = made_up(2)
    table["Severity"] = np.where(
        random.random(len(table)) < 0.1 + 0.2 * (table["Light"] == "Dark"), "Serious", "Slight"
    )
    table.to_csv(tmp_path / "made.csv", index=False)
    Image.new("RGB", (60, 20), "navy").save(tmp_path / "logo.jpg")
    roadlens("import", tmp_path / "made.csv", "--name", "made")
    roadlens("organisation", "Roads <b>Office", "--logo", tmp_path / "logo.jpg")
    for kind in ("pdf", "docx", "pptx"):
        roadlens("report", "made", "--cut", "30", "--by", "2028", "-o", tmp_path / f"report.{kind}")
    serious = ((table["Severity"] == "Serious") & (table["Date"].dt.year == 2022)).sum()
    cover, *pages = (
        page.extract_text().replace("ﬃ", "ffi") for page in pypdf.PdfReader(tmp_path / "report.pdf").pages
    )
    assert "Roads <b>Office" in cover and "2021–2022" in cover
    assert f"of which {serious} were serious" in pages[0] and "30% fewer" in pages[0]
    for heading in ("When crashes happen", "Annex: methods and data"):
        assert heading in pages[int(re.search(rf"{heading}\s*(\d+)", cover)[1]) - 1].splitlines()
    word = docx.Document(tmp_path / "report.docx")
    styled = {
        name: [p.text for p in word.paragraphs if p.style.name == name] for name in ("Heading 1", "toc 1")
    }
    assert styled["Heading 1"] == styled["toc 1"] and styled["Heading 1"][0] == "Summary"
    assert not word.element.xpath("//w:r/w:rPr"), "no look is set outside a style"
    logo, *figures = word.element.xpath("//wp:docPr/@descr")
    assert (
        logo == "Roads <b>Office" and len(figures) > 3 and all(each.startswith("A chart") for each in figures)
    )
    slides = pptx.Presentation(tmp_path / "report.pptx").slides
    assert sum(len(slide.element.xpath("//p:pic//@descr")) for slide in slides) == 1 + len(figures)
    assert any(str(serious) in "".join(slide.element.xpath("//a:t/text()")) for slide in slides)


def test_every_district_gets_its_own_two_pages(chrome, roadlens, sample, tmp_path):
    chosen = ["--where", "District=Lozère", "--where", "District=Rhône"]
    roadlens("briefs", "sample", *chosen, "--language", "fr", "-o", tmp_path / "briefs.zip")
    with zipfile.ZipFile(tmp_path / "briefs.zip") as files:
        assert files.namelist() == ["001 Lozère.pdf", "002 Rhône.pdf"]
        for file, name in zip(files.namelist(), ("Lozère", "Rhône"), strict=True):
            first, _ = pypdf.PdfReader(io.BytesIO(files.read(file))).pages
            text = re.sub(r"\s", "", first.extract_text())
            assert f"{name}·2019–2020" in text and f"{(sample['District'] == name).sum()}accidents" in text


def test_a_logo_that_is_no_picture_is_refused():
    with pytest.raises(InputError, match="PNG or JPEG"):
        Publisher().with_logo(Upload("logo.svg", b"<svg onload='alert(1)'/>"))
