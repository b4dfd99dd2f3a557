"""A file as people really save it gives the clean file's dataset, or a message that names the cause."""

import bz2
import gzip
import io
import json
import zipfile

import geopandas as gpd
import pandas as pd
import pytest
import xlwt

from core.errors import InputError
from core.records.read.uploads import read_files


@pytest.fixture(scope="module")
def frame(crashes):
    return crashes(80).assign(traffic=[1200 + 370 * (row % 30) for row in range(80)])


@pytest.fixture(scope="module")
def assert_same(frame, imported):
    clean = imported(frame).table.drop(columns="crash")

    def check(content):
        pd.testing.assert_frame_equal(imported(content).table.drop(columns="crash"), clean, check_like=True)

    return check


def with_line(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


EDITS = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "a title": lambda text: "Crashes, 2022\nExported by: traffic unit\n\n" + text,
    "Excel's separator line": lambda text: "sep=,\n" + text,
    "group names above the header": lambda text: (
        "Id,When,When,Place,Place,Place,Road,Road,Road,Harm,Road\n" + text
    ),
    "empty rows": lambda text: with_line(text, 5, ",,,,,,,,,,") + "\n  \n\n",
    "a totals row": lambda text: text + "Total,,,,,,,,5600,,412000\n",
    "a footnote": lambda text: text + "Source: police records\n",
    "a padded footnote": lambda text: text + "Source: police records,,,,,,,,,,\n",
    "the header again": lambda text: with_line(text, 40, text.splitlines()[0]),
    "a separator after each row": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "a space after each separator": lambda text: text.replace(",", ", ").replace(",  ", ", "),
    "a header in capitals": lambda text: text.replace("speed_limit,severity", "SPEED LIMIT ,Severity"),
    "stray spellings": lambda text: text.replace("Slight", " SLIGHT.", 2).replace("Crépu", "Cre\u0301pu", 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_to_the_text(frame, assert_same, edit):
    assert_same(EDITS[edit](frame.to_csv(index=False)))


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"sep": "\t", "encoding": "utf-16"},
        {"sep": "|", "encoding": "utf-8-sig"},
        {"quoting": 1, "encoding": "utf-16-le"},
    ],
    ids=str,
)
def test_separators_and_encodings(frame, upload, assert_same, options):
    assert_same(upload(frame, **options))


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1254", "Işıklı kavşak, yağışlı"),
        ("cp1251", "Тёмное время суток"),
        ("cp949", "야간 가로등 없음"),
        ("cp932", "夜間の交差点です"),
    ],
)
def test_other_scripts(frame, upload, imported, encoding, label):
    saved = frame.drop(columns="district").replace({"Crépuscule": label})
    assert label in set(imported(upload(saved, encoding=encoding))["Light"])


def test_decimal_commas_may_outnumber_the_separators(imported):
    dataset = imported("severity;lat;lon;width\nSlight, other;38,5;-7,9;3,5\nFatal, other;38,6;-7,8;4,5\n")
    assert dataset["Width"].tolist() == [3.5, 4.5]


def test_an_encoding_can_be_given(frame, upload):
    saved = upload(frame.replace({"Crépuscule": "Zmierzch, świt"}), encoding="cp1250")
    assert "Zmierzch, świt" in read_files([saved], encoding="cp1250").tables[0]["light"].counts
    for encoding, message in [("utf-8", "not text in utf-8"), ("klingon", "no encoding")]:
        with pytest.raises(InputError, match=message):
            read_files([saved], encoding=encoding)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%Y%m%d",
        "%d%m%Y",
        "%d-%b-%y",
        "%y-%m-%d",
        "%A, %B %d, %Y",
        "%Y년 %m월 %d일",
    ],
)
def test_date_spellings(frame, assert_same, spelling):
    assert_same(frame.assign(date=pd.to_datetime(frame["date"]).dt.strftime(spelling)))


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%dT%H:%M:00.000Z", "%m/%d/%Y %I:%M:00 %p", "%Y:%m:%d %H:%M:00", "%d.%m.%Y %H.%M", "%Y%m%d%H%M"],
)
def test_dates_with_their_times(frame, assert_same, spelling):
    stamps = pd.to_datetime(frame["date"] + " " + frame["time"])
    assert_same(frame.drop(columns="time").assign(date=stamps.dt.strftime(spelling)))


def test_dates_and_times_as_numbers(frame, assert_same):
    stamps = pd.to_datetime(frame["date"] + " " + frame["time"])
    serial = (stamps - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert_same(frame.assign(date=serial.astype(int), time=serial % 1))
    assert_same(frame.drop(columns="time").assign(date=serial))
    assert_same(frame.drop(columns="time").assign(date=stamps.astype("datetime64[ms]").astype("int64")))
    assert_same(frame.assign(time=(stamps.dt.hour * 100 + stamps.dt.minute).map("{:,}".format)))
    assert_same(frame.drop(columns="date").assign(year=2022, month=stamps.dt.month_name(), day=stamps.dt.day))


def test_number_spellings(frame, upload, assert_same):
    grouped = frame["traffic"].map("{:,}".format)
    assert_same(frame.assign(traffic=grouped, lon=frame["lon"].abs().map("({})".format)))
    assert_same(upload(frame.assign(traffic=grouped.str.replace(",", ".")), sep=";", decimal=","))
    assert_same(
        frame.assign(traffic=grouped.str.replace(",", "\u00a0"), speed_limit=frame["speed_limit"] * 1.0)
    )


def test_digits_of_other_scripts(frame, assert_same):
    arabic = str.maketrans("0123456789.", "٠١٢٣٤٥٦٧٨٩٫")
    assert_same(
        frame.assign(
            date=frame["date"].str.translate(arabic), lat=frame["lat"].astype(str).str.translate(arabic)
        )
    )


def test_what_is_ambiguous_is_asked(frame, imported):
    with pytest.raises(InputError, match=r"01/02/2022.*--dates"):
        imported(frame.assign(date="01/02/2022"))
    assert imported(frame.assign(date="01/02/2022"), date_order="month-first")["Month"][0] == "january"
    with pytest.raises(InputError, match="mixes day-first"):
        imported(frame.assign(date=["13/02/2022", "02/13/2022"] * 40))
    unsure = frame[["severity"]].assign(traffic=frame["traffic"].map("{:,}".format))
    with pytest.raises(InputError, match=r"1,200.*--decimal"):
        imported(unsure)
    assert imported(unsure, decimal=".")["Traffic"][0] == 1200


def test_workbooks_parquet_and_archives(frame, upload, assert_same):
    typed = frame.assign(date=pd.to_datetime(frame["date"]))
    assert_same(upload(typed, "crashes.xlsx", startrow=2, startcol=1))
    assert_same(upload(upload(typed, "crashes.xlsx").data, "renamed.csv"))
    assert_same(upload(upload(frame, sep="\t").data, "export.XLS"))
    assert_same(upload(typed, "crashes.parquet"))
    text = upload(frame).data
    assert_same(upload(gzip.compress(text), "crashes.csv.gz"))
    assert_same(upload(bz2.compress(text), "crashes.csv.bz2"))


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp", "parquet"])
def test_map_layers(frame, upload, imported, tmp_path, suffix):
    points = gpd.points_from_xy(frame["lon"], frame["lat"], crs=4326)
    layer = gpd.GeoDataFrame(frame[["date", "light", "severity"]], geometry=points).to_crs(3763)
    (layer.to_parquet if suffix == "parquet" else layer.to_file)(tmp_path / f"crashes.{suffix}")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in tmp_path.iterdir():
            archive.write(path, f"folder/{path.name}")
    dataset = imported(upload(packed.getvalue(), "layer.zip"))
    assert dataset["Light"].tolist() == frame["light"].tolist()
    assert dataset["lon"].tolist() == pytest.approx(frame["lon"].tolist())


def test_a_point_with_no_position_is_still_a_crash(upload, imported):
    features = [
        {"geometry": {"type": "Point", "coordinates": position}, "properties": {"severity": "Slight"}}
        for position in ([-7.9, 38.6], [None, None], ["n/a", 38.6], [])
    ]
    dataset = imported(upload(json.dumps({"features": features}), "crashes.geojson"))
    assert (len(dataset), dataset["lon"].count()) == (4, 1)


def test_a_missing_header_is_pointed_out(frame, upload, imported):
    with pytest.raises(InputError, match="begins with a record"):
        imported(upload(frame, header=False))


def test_broken_rows_are_reported(frame, imported):
    text = frame.to_csv(index=False)
    dataset = imported(with_line(text, 3, "a,b,c,d,e,f,g,h,i,j,k,l") + "\n2022-9,2022-12")
    assert dataset.about.receipt.tables[0].left_out == {"More cells than the header": 1, "Too few cells": 1}
    assert dataset.left_out["crash_id"].tolist() == ["a", "2022-9"]
    with pytest.raises(InputError, match="never closed"):
        imported(text.replace('"Dark, unlit"', "Dark").replace("Daylight", '"Daylight', 1))
    with pytest.raises(InputError, match="holds the separator"):
        imported(text.replace('"', ""))


@pytest.mark.parametrize("text", ["", "date,severity\n", "just some words"])
def test_a_file_with_no_rows_says_so(imported, text):
    with pytest.raises(InputError, match="No rows"):
        imported(text)


def test_an_old_excel_workbook_reads_as_its_csv(crashes, imported, upload):
    frame, book, saved = crashes(), xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Crashes")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(saved)
    assert imported(upload(saved.getvalue(), "old.xls")).about.digest == imported(frame).about.digest
