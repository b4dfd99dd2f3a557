"""People, counted by their own severity, against the raw tables."""

import numpy as np
import pandas as pd
import pytest

from core.analysis.casualties import breakdown
from core.analysis.listing import stories
from core.analysis.measures import tally
from core.base import DATA
from core.errors import UnsupportedError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.records.dataset import Selection
from core.records.guess.levels import parse_levels
from core.records.importing import import_files


@pytest.fixture(scope="module")
def stats19(agencies):
    folder = agencies / "gb-stats19-2024"
    crashes, people = (pd.read_csv(folder / f"{name}.csv") for name in ("accidents", "casualties"))
    leeds = crashes["collision_index"][crashes["local_authority_ons_district"] == "E08000035"]
    dataset = import_files(folder.glob("*.csv"), "gb").select(Selection(values={"district": ["Leeds"]}))
    return dataset, people[people["collision_index"].isin(leeds)]


def test_leeds_from_the_command_line(agencies, roadlens):
    roadlens("import", *agencies.glob("gb-stats19-2024/*.csv"), "--name", "gb")
    found = roadlens("casualties", "gb", "--where", "District=Leeds", "--by", "age", "--ages", "0,16,25,65")
    assert [found[key] for key in ("total", "killed", "serious", "ksi")] == [1898, 11, 448, 459]
    assert [row["group"] for row in found["rows"]][:4] == [["0–15"], ["16–24"], ["25–64"], ["65 and over"]]
    assert (found["rows"][0]["total"], found["rows"][0]["ksi"]) == (234, 51)
    children = roadlens(
        "casualties", "gb", "--where", "District=Leeds", "--where", "age=0..15", "--by", "road-user"
    )
    assert (children["total"], children["ksi"], children["rows"][0]["group"]) == (234, 51, ["Pedestrian"])


def test_ways_of_travelling_are_dfts(stats19):
    leeds, raw = stats19
    codes = {
        "Pedestrian": [0],
        "Cyclist": [1],
        "Motorcyclist": [2, 3, 4, 5, 23, 97],
        "Car occupant": [8, 9, 10],
    }
    codes |= {"Van or lorry occupant": [19, 20, 21, 98], "Bus or coach occupant": [11]}
    table = breakdown(leeds, ["road-user"])["total"]
    assert {user: table[user,] for user in codes} == {
        user: raw["casualty_type"].isin(each).sum() for user, each in codes.items()
    }
    walking = (
        (raw["casualty_type"] == 0) & raw["age_of_casualty"].between(0, 15) & (raw["casualty_severity"] < 3)
    ).sum()
    assert (
        make("age-group", Sources(leeds)).title
        == f"51 children under 16 were killed or seriously injured, {walking} of them on foot"
    )
    men = ((raw["sex_of_casualty"] == 1) & (raw["casualty_severity"] < 3)).sum()
    assert make("age-and-sex", Sources(leeds)).title.endswith(f"{men} were male")


def test_who_collided_with_what(stats19, agencies):
    leeds, raw = stats19
    vehicles = (
        pd.read_csv(agencies / "gb-stats19-2024/vehicles.csv")
        .groupby("collision_index")["vehicle_type"]
        .agg(list)
    )
    own = raw.assign(types=raw["collision_index"].map(vehicles))
    table = make("collisions", Sources(leeds), count="casualties").table.set_index("Who was hurt")
    lorry = own["types"].map(lambda each: bool({19, 20, 21, 98} & set(each)))
    assert table.loc["Cyclist", "Van or lorry"] == (lorry & (own["casualty_type"] == 1)).sum()
    alone = (own["types"].str.len() == 1) & ~own["collision_index"].isin(
        own.query("casualty_type == 0")["collision_index"]
    )
    assert table.loc["Car occupant", "Nobody else"] == (alone & own["casualty_type"].isin([8, 9, 10])).sum()
    assert table.to_numpy().sum() == 1898


def test_filters_combine_and_count_the_people_who_fit(sample):
    people, crashes = (
        pd.read_parquet(DATA / "france" / f"{name}.parquet") for name in ("usagers", "caracteristiques")
    )
    raw = people.merge(crashes, on="Num_Acc").assign(age=lambda each: each["an"] - each["an_nais"])
    hour = raw["hrmn"].str[:2].astype(int)
    raw = raw[
        raw["age"].between(18, 24)
        & (raw["sexe"] == 2)
        & (raw["grav"] > 1)
        & raw["lum"].isin([3, 5])
        & ~hour.between(6, 21)
    ]
    values = {
        "age": ["18..24"],
        "Sex": ["Female"],
        "Light": ["Night, lit", "Night, unlit"],
        "hour": ["22:00..05:59"],
    }
    chosen = sample.select(Selection(values=values))
    assert len(chosen) == raw["Num_Acc"].nunique()
    assert breakdown(chosen)["total"].sum() == tally(chosen, "casualties").total(0) == len(raw)
    assert tally(chosen, "killed").total(0) == (raw["grav"] == 2).sum()
    assert "Counts of people are of those who fit" in make("trend", Sources(chosen), count="ksi").caption
    assert breakdown(sample, ["year"])["killed"].tolist() == [3498, 2780]


def test_other_agencies_people(agencies):
    raw = pd.read_csv(agencies / "gb-leeds/leeds_2016.csv")
    leeds = import_files(agencies.glob("gb-leeds/*"), "d")
    table = breakdown(leeds, ["road-user"])
    assert table[["killed", "serious", "total"]].sum().tolist() == [
        *raw["Casualty Severity"].value_counts()[["Fatal", "Serious"]],
        2549,
    ]
    assert table["total"]["Pedestrian",] == (raw["Casualty Class"] == "Pedestrian").sum()
    assert table["total"]["Other",] < 25
    assert breakdown(leeds, ["age"], (0, 16))["total"].iloc[0] == raw["Age of Casualty"].between(0, 15).sum()

    raw = pd.read_csv(next(agencies.glob("br-prf/*.zip")), sep=";", encoding="cp1252")
    (counted,) = breakdown(import_files(agencies.glob("br-prf/*.zip"), "d"), ["road-user"]).itertuples()
    assert counted[:4] == (
        ("Not recorded",),
        *(
            raw[each].to_numpy().sum()
            for each in (["mortos", "feridos_graves", "feridos_leves"], "mortos", "feridos_graves")
        ),
    )

    levels = parse_levels("Unhurt=14+77+(blank),Slight=1+2+5+6+7,Serious=3,Fatal=4")
    ages = breakdown(import_files(agencies.glob("es-madrid/*.xlsx"), "d", levels=levels), ["age"])
    harm = pd.to_numeric(
        pd.read_excel(next(agencies.glob("es-madrid/*.xlsx")), engine="openpyxl")["LESIVIDAD*"], errors="coerce"
    )
    assert ages[["killed", "serious"]].sum().tolist() == [(harm == 4).sum(), (harm == 3).sum()]
    assert ages.index[0][0].startswith("DE 0 A") and ages.index[1][0].startswith("DE 6 A")


def test_a_crash_tells_its_people_and_vehicles(stats19):
    leeds, raw = stats19
    first = leeds.where(np.arange(50))
    counts = raw["collision_index"].astype(str).value_counts()[first["reference"]]
    told = stories(first)
    assert [
        sum(line.startswith(("Slight", "Serious", "Fatal")) for line in each.split("\n")[1:]) for each in told
    ] == counts.tolist()
    assert any("Car × 2" in each and "aged" in each for each in told)


def test_the_target_has_a_straight_path_and_a_verdict(sample, simulated):
    found = make("target", Sources(sample), count="killed", cut=50, year=2029)
    assert found.table.set_index("Year")["Path"][["2019", "2020", "2029"]].tolist() == [3498, 3323, 1749]
    assert found.title.endswith("2,780 in 2020, against 3,323 due")
    assert make("target", Sources(simulated), count="crashes", baseline="2019/2020").title.startswith(
        "Behind the path"
    )
    with pytest.raises(UnsupportedError, match="twelve whole months after"):
        make("target", Sources(sample), baseline="2020")
