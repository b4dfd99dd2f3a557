"""Damaged files give a dataset or a plain message, and nothing else. FUZZ_CASES sets the length of a run."""

import bz2
import gzip
import io
import os
import random
import zipfile

import geopandas as gpd
import pandas as pd
import pytest

from core.base import DATA
from core.errors import RoadlensError
from core.files import Upload
from core.geography.districts import bundled
from core.records.importing import import_files

CASES = int(os.environ.get("FUZZ_CASES", 6))
KINDS = (
    "csv",
    "people",
    "counts",
    "baac",
    "xlsx",
    "sheet",
    "parquet",
    "zip",
    "gz",
    "bz2",
    "geojson",
    "gpkg",
    "shp",
    "outlines",
)
AWKWARD = [
    b"",
    b'"',
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"-",
    b"9" * 30,
    b"1e999",
    b"\xff",
    "²٣".encode(),
    b"null",
    b"{}",
]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5, 20])):
        at = chance.randrange(len(data) + 1)
        if chance.random() < 0.5:
            data[at : at + 1] = chance.randbytes(1)
        else:
            data[at : at + chance.choice([0, 1, 4, 40, 400])] = chance.choice(AWKWARD)
    return bytes(data)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()


@pytest.fixture(scope="module")
def originals(crashes, people_of, upload, tmp_path_factory):
    """Sound files of each kind, by name."""
    frame, folder = crashes(12), tmp_path_factory.mktemp("layers")
    text, book = upload(frame).data, upload(frame, "a.xlsx").data
    layer = gpd.GeoDataFrame(
        frame[["date", "severity"]], geometry=gpd.points_from_xy(frame.lon, frame.lat), crs=4326
    )
    for suffix in ("geojson", "gpkg", "shp"):
        layer.to_file(folder / f"a.{suffix}")
    outlines = bundled("PT").query("name in ('Évora', 'Beja')")[["name", "geometry"]]
    france = {path.stem: pd.read_parquet(path)[:8] for path in sorted((DATA / "france").glob("*.parquet"))}
    counts = frame.drop(columns=["severity", "date"]).assign(killed=0, injured=2, year=2022, month=5, day=17)
    return {
        "csv": {"a.csv": text, "b.csv": text},
        "people": {"a.csv": upload(people_of(frame)).data},
        "counts": {"a.csv": upload(counts).data},
        "baac": {f"{name}.csv": upload(table).data for name, table in france.items()},
        "xlsx": {"a.xlsx": book},
        "sheet": {
            name: zipfile.ZipFile(io.BytesIO(book)).read(name)
            for name in zipfile.ZipFile(io.BytesIO(book)).namelist()
        },
        "parquet": {"a.parquet": upload(frame, "a.parquet", compression=None).data},
        "zip": {"a.zip": zipped({"a.csv": text})},
        "gz": {"a.csv.gz": gzip.compress(text, mtime=0)},
        "bz2": {"a.csv.bz2": bz2.compress(text)},
        "geojson": {"a.geojson": (folder / "a.geojson").read_bytes()},
        "gpkg": {"a.gpkg": (folder / "a.gpkg").read_bytes()},
        "shp": {f"a.{end}": (folder / f"a.{end}").read_bytes() for end in ("shp", "shx", "dbf", "prj")},
        "outlines": {
            "a.csv": text,
            "b.geojson": outlines.set_geometry(outlines.simplify(0.1)).to_json().encode(),
        },
    }


def attempt(kind, files):
    """The dataset, whose receipt must add up, or the message."""
    files = {"a.xlsx": zipped(files)} if kind == "sheet" else files
    try:
        dataset = import_files([Upload(name, data) for name, data in files.items()], "fuzzed")
    except RoadlensError as error:
        return str(error)
    tables = dataset.about.receipt.tables
    assert sum(each.kept for each in tables) == len(dataset) and min(each.merged for each in tables) >= 0
    assert sum(sum(each.left_out.values()) for each in tables) == len(dataset.left_out)
    return dataset


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_a_dataset_or_a_message(originals, kind):
    files = originals[kind]
    assert len(attempt(kind, files)) == (3 if kind == "baac" else 12)
    for seed in range(CASES):
        chance = random.Random(seed)
        name = chance.choice(list(files))
        assert attempt(kind, files | {name: damaged(files[name], chance)}), f"seed {seed}"


def test_damage_to_one_row_changes_no_other(crashes, upload):
    frame, imported = crashes(40), 0
    lines = upload(frame).data.splitlines(keepends=True)
    for seed in range(5 * CASES):
        chance = random.Random(seed)
        at = chance.randrange(1, len(lines))
        found = attempt(
            "csv", {"a.csv": b"".join([*lines[:at], damaged(lines[at][:-1], chance) + b"\n", *lines[at + 1 :]])}
        )
        if not isinstance(found, str):
            others, imported = frame.drop(at - 1), imported + 1
            table = found.table.dropna(subset="reference").set_index("reference").loc[others["crash_id"]]
            assert table["severity"].tolist() == others["severity"].str.lower().tolist(), f"seed {seed}"
            assert table["date"].astype(str).tolist() == others["date"].tolist(), f"seed {seed}"
            assert table["lat"].tolist() == pytest.approx(others["lat"].tolist()), f"seed {seed}"
    assert imported > 2 * CASES


def test_an_open_quote_that_the_next_row_closes_is_refused(crashes, upload):
    lines = upload(crashes(40).assign(light="Dark, unlit")).data.splitlines(keepends=True)
    lines[20] = lines[20].replace(b'unlit"', b"unlit")
    assert "quotation mark that is never closed" in attempt("csv", {"a.csv": b"".join(lines)})
