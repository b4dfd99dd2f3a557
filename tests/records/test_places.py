"""Selecting by place, and merging values."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Sources
from core.geography.areas import pairs_within
from core.records.dataset import Place, Selection
from core.records.importing import import_files

EARTH = pyproj.Geod(ellps="WGS84")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(-170, 170), st.floats(-75, 75), st.floats(10, 50_000), st.integers(1, 3))
def test_a_radius_is_geodesic_anywhere(lon, lat, metres, centres):
    random = np.random.default_rng(0)
    away = metres * random.uniform(0.99, 1.01, 300)
    x, y, _ = EARTH.fwd(np.full(300, lon), np.full(300, lat), random.uniform(0, 360, 300), away)
    shape, point = pairs_within(
        x, y, np.array([shapely.Point(lon + 3 * at, lat) for at in range(centres)]), metres
    )
    assert sorted(point[shape == 0]) == np.flatnonzero(away <= metres).tolist()


def test_near_and_within_in_a_national_grid(agencies, roadlens, tmp_path):
    raw = pd.read_csv(agencies / "gb-leeds/leeds_2016.csv").drop_duplicates("Reference Number")
    points = gpd.GeoSeries.from_xy(raw["Grid Ref: Easting"], raw["Grid Ref: Northing"], crs=27700)
    degrees = points.to_crs(4326)
    away = EARTH.inv(np.full(len(raw), -1.549), np.full(len(raw), 53.8), degrees.x, degrees.y)[2]
    roadlens("import", *agencies.glob("gb-leeds/*"), "--name", "leeds")
    assert roadlens("describe", "leeds", "--near", "-1.549,53.8,900")["crashes"] == (away <= 900).sum() > 50

    square, line = (
        shapely.box(428000.5, 432000.5, 431000.5, 436000.5),
        shapely.LineString([(425000, 430000), (435000, 437000)]),
    )
    for name, shape in (("square", square), ("line", line)):
        gpd.GeoDataFrame(geometry=[shape], crs=27700).to_file(tmp_path / f"{name}.shp")
    assert (
        roadlens("describe", "leeds", "--within", tmp_path / "square.shp")["crashes"]
        == points.within(square).sum()
    )
    assert "--around" in roadlens("describe", "leeds", "--within", tmp_path / "line.shp", fails=True)
    beside = roadlens("describe", "leeds", "--within", tmp_path / "line.shp", "--around", 300)["crashes"]
    assert beside == pytest.approx((points.distance(line) <= 300).sum(), abs=1)

    (tmp_path / "schools.csv").write_text("School;Longitude;Latitude\nA;-1,549;53,8\nB;-1,5495;53,8\n")
    roadlens("place", "Schools", "--within", tmp_path / "schools.csv", "--around", 900)
    listed = roadlens("crashes", "leeds", "--place", "Schools", "-o", tmp_path / "list.csv")["rows"]
    assert (
        (away <= 900).sum()
        <= listed
        == pd.read_csv(tmp_path / "list.csv")["Id"].nunique()
        <= (away <= 935).sum()
    )


def test_a_stretch_of_road_equals_the_raw_file(agencies):
    raw = pd.read_csv(next(agencies.glob("br-prf/*.zip")), sep=";", encoding="cp1252", decimal=",")
    wanted = Selection(values={"district": ["Santa Catarina"]}, place=Place.along("BR 101", (200, 210)))
    chosen = import_files(agencies.glob("br-prf/*.zip"), "prf").select(wanted)
    assert len(chosen) == len(raw.query("uf == 'SC' and br == 101 and 200 <= km <= 210")) > 100


def test_a_pinned_chart_keeps_its_place_and_maps_name_their_towns(workspace, sample):
    place = Place.near(2.295, 48.8738, 200, "the Arc")
    report = workspace.pin("sample", Request(name="crash-map", selection=Selection(place=place)))
    (found,) = workspace.document(workspace.reports.load(report)).exhibits
    assert "within 200 m of the Arc" in found.title and len(found.map.dots.lon) == found.table["Crashes"].sum()
    assert make("hot-spots", Sources(sample)).table["Place"][:4].tolist() == [
        "Paris",
        "Marseille",
        "Lyon",
        "Bordeaux",
    ]
    printed = {each["text"] for each in make("district-map", Sources(sample)).figure["layout"]["annotations"]}
    assert {"Paris", "Lyon", "Toulouse", "Towns: GeoNames"} <= printed


def test_spellings_merge_by_themselves_and_her_merges_reach_later_files(crashes, roadlens, workspace, tmp_path):
    frame = crashes(300)
    frame["light"] = np.resize(
        ["Daylight", "DAY LIGHT", "Dark,unlit", "dark, unlit", "Crépuscule", "Dusk"], 300
    )
    for name, rows in (("a", frame[:150]), ("b", frame[150:])):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    roadlens("import", tmp_path / "a.csv", "--name", "own")
    assert len(workspace.dataset("own").labels("light")) == 4
    roadlens("merge", "own", "Light", "crepuscule", "--as", "Twilight")
    roadlens("merge", "own", "Light", "Twilight", "Dusk", "--as", "Half light")
    roadlens("add", "own", tmp_path / "b.csv")
    roadlens("import", tmp_path / "b.csv", "--name", "next")
    assert [workspace.dataset(name)["light"].value_counts()["Half light"] for name in ("own", "next")] == [
        100,
        50,
    ]
