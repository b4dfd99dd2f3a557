from dataclasses import replace

import h3
import numpy as np
import pandas as pd
import pytest

from core.analysis import districts
from core.analysis.expected import against_expected
from core.analysis.exposure import read_exposure
from core.analysis.hotspots import hot_spots
from core.analysis.rates import class_edges
from core.errors import InputError
from core.exhibits.catalogue import make
from core.exhibits.draw.frames import regions_of
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.records.dataset import Selection
from core.records.guess.levels import parse_levels
from core.records.importing import import_files


def scattered(simulated, count, seed, cluster=0):
    random = np.random.default_rng(seed)
    lon, lat = random.uniform(-8.2, -8, count), random.uniform(39, 39.2, count)
    lon[:cluster], lat[:cluster] = random.normal((-8.1, 39.1), 0.002, (cluster, 2)).T
    return replace(simulated, table=simulated.table.head(count).assign(lon=lon, lat=lat))


@pytest.mark.parametrize("count", [500, 5000, 50_000])
@pytest.mark.parametrize("resolution", [None, 7, 9])
def test_uniform_noise_has_no_hot_spot(simulated, count, resolution):
    for seed in range(3):
        assert not hot_spots(scattered(simulated, count, seed), resolution=resolution).cells["hot"].any()


def test_a_planted_cluster_is_found_and_nothing_else(simulated):
    cells = hot_spots(scattered(simulated, 5000, 0, cluster=120)).cells.query("hot")
    assert cells["spot"].nunique() == 1
    assert max(h3.great_circle_distance(h3.cell_to_latlng(cell), (39.1, -8.1)) for cell in cells.index) < 2


def test_a_planted_district_is_worse_than_expected_and_small_ones_are_shrunk(simulated):
    assert set(against_expected(simulated).table["verdict"]) == {"usual"}
    table = simulated.table.copy()
    table.loc[table.index[table["district"] == "Faro"][:150], "severity"] = "serious"
    found = against_expected(replace(simulated, table=table)).table
    assert found.index[found["verdict"] == "worse"].tolist() == ["Faro"]
    assert (abs(found["shrunk"] - 1) <= abs(found["ratio"] - 1)).all()
    assert found["expected"].sum() == pytest.approx(found["observed"].sum(), rel=0.01)


def test_measures_of_paris_recomputed(sample):
    paris = sample.table[sample["District"] == "Paris"]
    wanted = {
        ("crashes", "km2-year"): 10_336 / 105.4 / 2,
        ("fatal", "count"): (paris["severity"] == "fatal").sum(),
        ("casualties", "km2"): paris["casualties"].sum() / 105.4,
        ("severe-share", "km2"): 100 * (paris["severity"] != "slight").mean(),
        ("deaths-per-100", "km2"): 100 * paris["killed"].sum() / 10_336,
    }
    for (what, per), value in wanted.items():
        row = districts.measure(sample, what, per).table.loc["Paris"]
        assert row["low"] < row["value"] == pytest.approx(value) and row["value"] < row["high"]


def test_small_counts_are_marked_and_unselected_districts_are_not_zeros(sample):
    table = districts.measure(sample.select(Selection(values={"District": ("Lozère", "Paris")})), "fatal").table
    assert table["unstable"].to_dict() == {"Paris": False, "Lozère": True}


def test_rates_per_head_road_km_and_vehicle_km(sample):
    text = (
        "Département;Population;Road km;Vehicle km "
        "(millions)\nPARIS;2.165.000;1600;6000\nlozere;76.600;5000;900\n"
    )
    dataset = replace(sample, exposure=read_exposure(sample, [Upload("e.csv", text.encode())])[0])
    rates = [
        districts.measure(dataset, per=per).table["value"] for per in ("population", "road-km", "vehicle-km")
    ]
    assert [each["Paris"] for each in rates] == pytest.approx([5168 / 21.65, 5168 / 16, 5168 / 60])
    assert rates[0].dropna().index.tolist() == ["Paris", "Lozère"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\nParis,1\n", "Population"),
        ("d,Population\nParis,1\nparis,2\n", "twice"),
        ("d;Road km\nParis;1,600\n", "thousands"),
    ],
)
def test_an_unusable_exposure_table_names_the_cause(sample, text, cause):
    with pytest.raises(InputError, match=cause):
        read_exposure(sample, [Upload("e.csv", text.encode())])


def test_the_capital_does_not_flatten_the_classes(sample):
    view = make("district-map", Sources(sample)).map
    assert pd.Series(view.layers[0].colours).value_counts().between(10, 20).all()
    assert class_edges(np.array([1, 2, 3, 50, 51, 99.0]), "natural", 3).tolist() == [1, 50, 99, 99]
    assert class_edges(np.array([0, 1, 2, 30.0]), "equal", 3).tolist() == [0, 10, 20, 30]


def test_the_map_opens_on_the_mainland_with_overseas_one_choice_away(sample):
    view = make("district-map", Sources(sample)).map
    assert len(view.layers[0].names) == 96
    assert view.bounds == pytest.approx((-5.1, 41.4, 9.6, 51.1), abs=0.3)
    assert list(regions_of(sample).values()) == [
        "Main area",
        "Guadeloupe and Martinique",
        "Guyane",
        "La Réunion",
        "Mayotte",
    ]
    assert make("district-map", Sources(sample), region="La Réunion").map.layers[0].names == ["La Réunion"]


def test_portugal_maps_by_district_name(agencies):
    exhibit = make("district-map", Sources(import_files([agencies / "pt-ansr/listagem_acidentes.csv"], "pt")))
    assert exhibit.table.set_index("District").loc["Lisboa", "Serious or fatal crashes per km²"] == 1.612


def test_west_yorkshire_maps_on_ons_districts(agencies):
    folder = agencies / "gb-stats19-2024"
    dataset = import_files([folder / "accidents.csv"], "wy", boundaries=[folder / "districts_2023.geojson"])
    leeds = districts.measure(dataset).table.loc["Leeds"]
    assert (leeds["code"], leeds["crashes"]) == ("E08000035", 1463)
    assert leeds["area_km2"] == pytest.approx(552, rel=0.02)
    assert make("district-map", Sources(dataset)).map.bounds == pytest.approx(
        (-2.17, 53.52, -1.2, 53.96), abs=0.1
    )


def test_berlin_maps_from_its_coordinates(agencies):
    dataset = import_files((agencies / "de-berlin").iterdir(), "b", levels=parse_levels("3,2,1"))
    assert make("hexagon-map", Sources(dataset)).map.bounds == pytest.approx(
        (13.1, 52.35, 13.75, 52.67), abs=0.1
    )
    assert districts.density(dataset)["districts"][0]["crashes"] == 13_390


def test_madrid_maps_on_its_own_boundaries(agencies):
    levels = parse_levels("Unhurt=14+77+(blank),Slight=1+2+5+6+7,Serious=3,Fatal=4")
    table = districts.measure(import_files((agencies / "es-madrid").iterdir(), "m", levels=levels)).table
    assert len(table) == 21
    assert table["area_km2"].sum() == pytest.approx(604, rel=0.02)
