import io
import re
import zipfile

import docx
import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from PIL import Image

from core.errors import UnsupportedError
from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Sources
from core.records.dataset import Selection
from core.records.ids import REFERENCE
from core.records.importing import import_files
from core.reports.document import compose
from core.reports.exports import export_document, export_exhibit
from core.reports.report import Item, Report
from core.reports.tables import to_csv


def composed(report, dataset):
    return compose(
        report,
        dataset,
        lambda asked: make(asked.name, Sources(dataset.select(asked.selection)), **asked.parameters),
    )


def workbook_cells(data):
    return [
        cell
        for sheet in openpyxl.load_workbook(io.BytesIO(data))
        for row in sheet.iter_rows()
        for cell in row
        if cell.value
    ]


def text_of(path):
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
    if path.suffix == ".docx":
        return " ".join(docx.Document(path).element.xpath("//w:t/text()"))
    if path.suffix == ".zip":
        return " ".join(str(cell.value) for cell in workbook_cells(zipfile.ZipFile(path).read("tables.xlsx")))
    return path.read_text(encoding="utf-8").split("<script>")[0]


@pytest.mark.slow
def test_every_format_gives_the_numbers_on_the_pages(chrome, small, ready, tmp_path):
    sources, names = ready(small), ("change", "district-map", "comparison", "model-card")
    items = [Item(heading=name, request=Request(name=name), with_table=True) for name in names]
    document = compose(Report(dataset="small", items=items), small, lambda asked: make(asked.name, sources))
    wanted = [text for each in document.exhibits for text in (each.title, each.cells(1)[0][1])]
    for kind in ("html", "docx", "pdf", "zip"):
        (path := tmp_path / f"report.{kind}").write_bytes(export_document(document, kind))
        text = re.sub(r"[\s,]", "", text_of(path).replace("ﬁ", "fi").replace("ﬀ", "ff"))
        assert all(re.sub(r"[\s,]", "", each) in text for each in wanted), kind
    word = docx.Document(tmp_path / "report.docx")
    assert (len(word.inline_shapes), len(word.tables)) == (2, 4)
    assert sum(each.style.name == "Caption" for each in word.paragraphs) == 4
    assert len(zipfile.ZipFile(tmp_path / "report.zip").namelist()) == 1 + 2 * 2
    assert "Towns: GeoNames" in text_of(tmp_path / "report.pdf"), "the figures are drawn"
    assert str(small[REFERENCE].iloc[0]) not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_pinned_chart_that_the_data_cannot_support_is_left_out_with_the_reason(export, tmp_path):
    pd.read_csv(export)[["Severity", "Light"]].to_csv(tmp_path / "bare.csv", index=False)
    dataset = import_files([tmp_path / "bare.csv"], "bare")
    pinned = Report(dataset="bare", items=(Item(heading="The trend", request=Request(name="trend")),))
    blocks = composed(pinned, dataset).blocks
    assert [block.heading for block in blocks] == ["Left out"]
    assert "The trend: This needs a date column, which “bare” lacks." in blocks[-1].points


def test_a_report_runs_again_on_another_district(sample):
    pinned = Request(name="trend", selection=Selection(values={"District": ("Paris",)}, road_user="Cyclist"))
    report = Report(title="Monthly", dataset="sample", items=(Item(request=pinned, title="Mine"),))
    (again,) = composed(report.rerun(selection=Selection(values={"District": ("Rhône",)})), sample).exhibits
    assert again.title == "Mine"
    assert again.table["All"].sum() == (sample["District"] == "Rhône").sum(), "the cleared filter is gone"


def test_her_text_and_her_labels_stay_text(chrome, hostile):
    markup = "</script><img src=x> {{7*7}} \x0b"
    table = Request(name="crosstab", parameters={"rows": "Light"})
    document = composed(
        Report(
            title=markup,
            dataset="",
            items=(Item(heading=markup, text=markup, request=table, title="=1+1", with_table=True),),
        ),
        hostile,
    )
    page = export_document(document, "html").decode()
    assert "<img src" not in page and "&lt;/script&gt;&lt;img src=x&gt; {{7*7}}" in page
    assert (
        docx.Document(io.BytesIO(export_document(document, "docx"))).paragraphs[0].text.strip()
        == markup.strip()
    )
    cells = workbook_cells(export_exhibit(document.exhibits[0], hostile, "xlsx"))
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s", "s"]
    assert b"\n'=1+1," in export_exhibit(document.exhibits[0], hostile, "csv")


def test_a_csv_defuses_formulas_and_leaves_numbers():
    table = pd.DataFrame({"=a": ["@SUM(1)", "-2+3", " =x", "-8.5", "+1"], "b": [-1.5] * 5})
    assert pd.read_csv(io.BytesIO(to_csv(table)), dtype=str).to_dict("list") == {
        "'=a": ["'@SUM(1)", "'-2+3", "' =x", "-8.5", "+1"],
        "b": ["-1.5"] * 5,
    }


@pytest.mark.slow
def test_an_image_has_print_resolution_and_its_title_source_and_n(chrome, sample):
    exhibit = make("district-map", Sources(sample))
    png = export_exhibit(exhibit, sample, "png", "slide")
    assert (png[:4], int.from_bytes(png[16:20])) == (b"\x89PNG", 3840)
    svg = export_exhibit(exhibit, sample, "svg").decode()
    assert all(text in svg for text in ("98.06", "Licence Ouverte", "106,584", "200 km", "Crashes per km²"))
    heat = Image.open(io.BytesIO(export_exhibit(make("heat-map", Sources(sample)), sample, "png"))).convert(
        "RGB"
    )
    red, _, blue = np.asarray(heat, int)[:, : heat.width * 2 // 3].T
    assert (red - blue > 40).mean() > 0.005, "the heat is drawn, and not only its legend"
    table = export_exhibit(make("change", Sources(sample)), sample, "pdf", "column")
    assert "47,744" in pypdf.PdfReader(io.BytesIO(table)).pages[0].extract_text()


def test_without_chrome_html_works_and_the_rest_say_how_to_get_it(sample, monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "none"))
    exhibit = make("trend", Sources(sample))
    assert b"Save PNG" in export_exhibit(exhibit, sample, "html")
    with pytest.raises(UnsupportedError, match="apt install chromium"):
        export_exhibit(exhibit, sample, "pdf")


@pytest.mark.parametrize("kind", ["gpkg", "geojson"])
def test_maps_open_as_layers(sample, kind, tmp_path):
    def layer(name):
        (path := tmp_path / f"{name}.{kind}").write_bytes(
            export_exhibit(make(name, Sources(sample)), sample, kind)
        )
        return gpd.read_file(path)

    paris = layer("district-map").iloc[0]
    assert (paris["District"], paris["Crashes per km²"]) == ("Paris", 98.06)
    assert paris.geometry.contains(gpd.points_from_xy([2.35], [48.86])[0])
    assert layer("hexagon-map")["Crashes"].sum() == sample["lon"].count()
