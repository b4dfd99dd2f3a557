"""Ranking sites: on a made-up town whose true risks are known, and on agencies' later years."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from core.analysis.sites.bayes import estimate
from core.analysis.sites.checking import check
from core.analysis.sites.patterns import patterns
from core.analysis.sites.screening import screen
from core.analysis.sites.worst import worst_sites
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.records.dataset import Place, Selection
from core.records.importing import import_files
from core.records.network import as_network, guess_traits, read_lines

STREETS, BLOCK, WEST, SOUTH, YEARS = 20, 300, 430_000, 433_000, 6


def with_network(dataset, path):
    lines, _ = read_lines([path])
    return replace(dataset, network=as_network(lines, guess_traits(lines)))


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """A grid with crashes at its junctions. Row 5 is dangerous, and its junction with Column 7 is dark."""
    folder, random, rows = tmp_path_factory.mktemp("town"), np.random.default_rng(0), []
    for one in range(STREETS + 2):
        for part in range(STREETS + 1):
            ends = np.array([[part, one], [part + 1, one]]) * BLOCK
            for name, xy in ((f"Row {one}", ends), (f"Column {one}", ends[:, ::-1])):
                rows.append((name, "2", shapely.LineString(xy + np.array([WEST, SOUTH]))))
    gpd.GeoDataFrame(rows, columns=["ST_NAME", "Lanes", "geometry"], crs=27700).to_file(folder / "roads.shp")

    column, row = (each.ravel() + 1 for each in np.indices((STREETS, STREETS)))
    dark = (row == 5) & (column == 7)
    rate = np.where(dark, 30, random.gamma(1.5, 1.2, len(row)) + 8 * (row == 5))
    severe = 0.1 * random.gamma(10, 0.1, len(row))
    at = np.repeat(np.arange(len(row)), random.poisson(rate * YEARS))
    xy = np.column_stack([column[at], row[at]]) * BLOCK + (WEST, SOUTH) + random.uniform(-8, 8, (len(at), 2))
    points = gpd.GeoSeries.from_xy(*xy.T, crs=27700).to_crs(4326)
    days = pd.Timestamp("2017-01-01") + pd.to_timedelta(random.integers(0, 365 * YEARS + 1, len(at)), "D")
    crashes = {"Date": days, "Longitude": points.x, "Latitude": points.y}
    crashes["Severity"] = np.where(random.random(len(at)) < severe[at], "Serious", "Slight")
    crashes["Light"] = np.where(random.random(len(at)) < np.where(dark, 0.75, 0.3)[at], "Darkness", "Daylight")
    pd.DataFrame(crashes).to_csv(folder / "crashes.csv", index=False)
    truth = pd.Series(
        rate * severe, [frozenset([f"Row {y}", f"Column {x}"]) for x, y in zip(column, row, strict=True)]
    )
    return folder, with_network(import_files([folder / "crashes.csv"], "own"), folder / "roads.shp"), truth


def test_hauers_example():
    # Hauer et al. (2002), example 1: 12 crashes in a year on 1.8 km, with overdispersion 2.05 a km.
    expected, variance = estimate(1.8 * 0.0224 * 4000**0.564, 12, 1 / (2.05 * 1.8))
    assert (expected / 1.8, np.sqrt(variance) / 1.8) == pytest.approx((4.71, 1.19), abs=0.01)


def test_estimates_are_nearer_the_truth_than_counts_and_their_intervals_hold_it(town):
    _, dataset, truth = town
    table = worst_sites(dataset, 200).table
    true = truth[[frozenset(name.split(" / ")) for name in table["name"]]].to_numpy()
    assert table["name"][1] == "Row 5 / Column 7"
    assert (table["expected"] - true).abs().mean() < 0.7 * (table["harm"] / YEARS - true).abs().mean()
    assert table["expected"].sum() == pytest.approx(true.sum(), rel=0.12)
    assert ((table["low"] <= true) & (true <= table["high"])).mean() >= 0.9


def test_a_planted_pattern_stands_out_and_few_others_do(town):
    _, dataset, _ = town
    found = screen(dataset)
    stands = [patterns(dataset, found.site == rank, found.peers)["stands_out"].any() for rank in range(1, 101)]
    assert stands[0]
    assert sum(stands[1:]) <= 5
    assert make("site", Sources(dataset), part="patterns").title.endswith("other sites: in the dark")


@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
def test_corridors_are_long_enough_keep_to_their_share_and_count_each_crash_once(town, share):
    _, dataset, _ = town
    table = worst_sites(dataset, kind="corridors", share=share).table
    lines = gpd.GeoSeries(table["shape"], crs=4326).to_crs(27700)
    points = gpd.GeoSeries.from_xy(dataset["lon"], dataset["lat"], crs=4326).to_crs(27700)
    assert table["name"][1].startswith("Row 5")
    assert lines.length.min() >= 399
    assert lines.length.sum() == pytest.approx(share * 2 * 22 * 21 * BLOCK, rel=0.1)
    assert table["crashes"].sum() == pytest.approx(points.dwithin(lines.union_all(), 25).sum(), rel=0.03)


def test_the_commands_and_their_files(town, roadlens, tmp_path, workspace):
    folder, dataset, _ = town
    roadlens("import", folder / "crashes.csv", "--name", "town")
    assert "network" in roadlens("sites", "town", "--kind", "corridors", fails=True)
    found = roadlens("network", "town", folder / "roads.shp")
    assert (found["segments"], found["matched"], found["unmatched"]) == (924, len(dataset), 0)
    assert found["length_km"] == pytest.approx(924 * 0.3, rel=0.002)
    roadlens("rename", "dataset", "town", "city")
    listed = roadlens("sites", "city", "--top", 3, "-o", tmp_path / "sites.gpkg")["sites"]
    layer = gpd.read_file(tmp_path / "sites.gpkg").to_crs(27700)
    assert layer["Site"].tolist() == [each["name"] for each in listed]
    assert layer.geometry[0].distance(shapely.Point(WEST + 7 * BLOCK, SOUTH + 5 * BLOCK)) < 1
    roadlens("sites", "city", "--top", 2, "-o", tmp_path / "sheets.html")
    page = (tmp_path / "sheets.html").read_text(encoding="utf-8")
    assert page.count("<section>") == 2
    assert f"{listed[0]['crashes']} crashes, by year" in page

    line, elsewhere = [(-1.5, 53.8), (-1.5, 53.81)], [(2.3, 48.8), (2.3, 48.9)]
    bad = {
        "points": shapely.Point(line[0]),
        "broken": shapely.LineString(),
        "another area": shapely.LineString(elsewhere),
    }
    for words, shape in bad.items():
        gpd.GeoDataFrame(geometry=[shape], crs=4326).to_file(tmp_path / "bad.gpkg")
        assert words in roadlens("network", "city", tmp_path / "bad.gpkg", fails=True)
    for part in ("shp", "shx", "dbf"):
        (tmp_path / f"bare.{part}").write_bytes((folder / f"roads.{part}").read_bytes())
    assert "which grid" in roadlens("network", "city", tmp_path / "bare.shp", fails=True)
    (tmp_path / "huge.geojson").write_bytes(b'"LineString"' * 1_000_001)
    assert "the most is 1,000,000 lines" in roadlens("network", "city", tmp_path / "huge.geojson", fails=True)
    assert len(workspace.dataset("city").network) == 924
    roadlens("delete", "dataset", "city", "--yes")
    assert not workspace.networks.names()


def test_houstons_corridors_catch_later_harm_when_measured_independently(agencies):
    raw = pd.read_csv(agencies / "us-houston/crashes_2016_2022.csv", dtype=str)
    whole = import_files([agencies / "us-houston/crashes_2016_2022.csv"], "own")
    early = (whole["year"] <= 2020).to_numpy()
    assert len(raw) == len(whole)
    before = Upload("early.csv", raw[early].to_csv(index=False).encode())
    streets = agencies / "us-houston/streets.gpkg"
    shapes = worst_sites(with_network(import_files([before], "own"), streets), kind="corridors").table["shape"]
    lines, later = gpd.GeoSeries(shapes, crs=4326).to_crs(32615), whole.where(~early & whole.severe)
    points = gpd.GeoSeries.from_xy(later["lon"], later["lat"], crs=4326).to_crs(32615)
    assert lines.length.sum() <= 0.0501 * gpd.read_file(streets).to_crs(32615).length.sum()
    assert (caught := points.dwithin(lines.union_all(), 25).mean()) >= 0.48
    assert check(with_network(whole, streets), "corridors").caught("ours", 0.05) == pytest.approx(
        caught, abs=0.03
    )


@pytest.mark.parametrize(
    ("agency", "kind", "size"), [("pt-ansr/lis*", "corridors", 0.05), ("gb-sheffield/*", "junctions", 100)]
)
def test_the_default_beats_past_counts_on_later_years(agencies, agency, kind, size):
    dataset = import_files(sorted(agencies.glob(agency)), "own")
    found = check(dataset, kind)
    assert found.caught("ours", size) > 1.1 * found.caught("usual", size)
    if kind == "corridors":
        strip = make("site", Sources(dataset), part="strip", kind=kind).table
        assert strip.iloc[:, 1:].to_numpy().sum() >= worst_sites(dataset, kind=kind).table["crashes"][1]


def test_a_share_is_of_the_selected_areas_roads(town, agencies):
    _, dataset, _ = town
    corner = gpd.GeoSeries(
        [shapely.box(WEST, SOUTH, WEST + 10.5 * BLOCK, SOUTH + 22 * BLOCK)], crs=27700
    ).to_crs(4326)
    half = dataset.select(Selection(place=Place.of(corner.to_numpy(), 0, "west")))
    lengths = [screen(each, "corridors", share=0.1).table["length_km"].sum() for each in (half, dataset)]
    assert lengths[0] == pytest.approx(lengths[1] / 2, rel=0.15)
    brazil = import_files(list(agencies.glob("br-prf/*.zip")), "prf")
    state = brazil.select(Selection(values={"district": ("Santa Catarina",)}))
    # The state has about 2,400 km of federal road.
    assert screen(state, "corridors").table["length_km"].sum() == pytest.approx(0.05 * 2400, rel=0.25)
