"""Files whose headings say little, so that their values must decide. Every row is made up."""

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from core.errors import InputError
from core.records import words
from core.records.adding import add_files
from core.records.dataset.people import per_unit
from core.records.dataset.summary import describe
from core.records.guess.levels import parse_levels
from core.records.read.uploads import read_files

ROWS = 120


def notes(dataset):
    return " ".join(describe(dataset)["notes"])


def levels(dataset):
    return describe(dataset)["severity"]


@pytest.fixture
def plain(crashes):
    """Few columns, which keeps these tests quick."""
    return crashes(ROWS)[["date", "severity"]]


@pytest.mark.parametrize("weekday", [False, True])
def test_a_date_in_parts_under_any_headings(plain, imported, weekday):
    days = pd.to_datetime(plain.pop("date")).dt
    parts = {"q1": days.year, "q2": days.month, "q3": days.day}
    if weekday:
        # Only the weekday tells the month from a code of 1 to 12 that stands nearer.
        parts = {"q2": days.month, "q4": days.day_of_week, "q1": days.year, "q5": plain.index % 12 + 1} | parts
    assert imported(plain.assign(**parts))["date"].dt.date.tolist() == days.date.tolist()


def test_numbered_weekdays_settle_day_and_month(plain, imported):
    days = pd.to_datetime({"year": 2022, "month": plain.index % 12 + 1, "day": plain.index % 7 + 1}).dt
    dataset = imported(plain.assign(date=days.strftime("%m/%d/%Y"), q=days.day_of_week))
    assert dataset["date"].dt.date.tolist() == days.date.tolist()


def test_parts_of_the_date_and_time_are_no_features(crashes, imported):
    rows = crashes(ROWS)[["date", "time", "severity"]]
    dataset = imported(rows.assign(q1=rows["date"].str[8:], q2=rows["time"].str[3:]))
    assert describe(dataset)["features"] == ["time", "date"]


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"date": "week " + pd.Series(range(ROWS)).astype(str)}, "no full dates, though date may"),
        ({"time": np.resize([*range(1, 9), *range(111, 119), *range(1411, 1419)], ROWS)}, "no time of day"),
        ({"latitude": 385_000_000 + np.arange(ROWS)}, "no coordinates, though latitude may"),
        ({"age": np.arange(ROWS) % 60, "date": np.arange(ROWS) + 44000}, "age may describe people"),
        ({"sex": ["F", "M"] * 60, "id": range(ROWS)}, "If that column numbers the people"),
    ],
)
def test_what_seems_to_be_there_is_not_lost_in_silence(plain, imported, columns, said):
    assert said in notes(imported(plain.assign(**columns)))


def test_degrees_under_any_headings(plain, imported):
    steps = np.arange(ROWS) / 7001
    dataset = imported(plain.assign(q1=52.37 + steps, q2=4.89 + steps))
    assert dataset["lon"][0] == pytest.approx(4.89)


@pytest.mark.parametrize(
    ("places", "points", "grid"),
    [
        (["Évora", "Beja", "Faro"], [(-7.9, 38.57), (-7.86, 38.01), (-7.93, 37.1)], 3763),
        (["Zeist", "Houten", "Soest"], [(5.23, 52.09), (5.17, 52.03), (5.29, 52.17)], 28992),
    ],
)
def test_recorded_places_settle_the_grid(plain, imported, places, points, grid):
    lon, lat = np.resize(points, (ROWS, 2)).T
    x, y = Transformer.from_crs(4326, grid, always_xy=True).transform(lon, lat)
    rows = plain.assign(x=x.round(), y=y.round())
    np.testing.assert_allclose(imported(rows.assign(district=places * 40))["lon"], lon, atol=0.003)
    if grid == 28992:
        unplaced = imported(rows)
        assert "lon" not in unplaced and "RD New (EPSG:28992, near" in notes(unplaced)


def test_a_file_that_spans_two_countries_maps_both(plain, imported, upload):
    rows = plain.assign(lon=np.repeat([-7.9, -6.3], 60), lat=np.repeat([38.6, 38.9], 60), crash_id=plain.index)
    for dataset in (imported(rows), add_files(imported(rows[:60]), read_files([upload(rows[60:])]))):
        assert set(dataset["district"]) == {"Évora", "Badajoz"} <= set(dataset.districts["name"])


@pytest.mark.parametrize(
    "scale",
    [
        ("بسيطة", "بليغة", "وفاة"),
        ("Ferit lleu", "Ferit greu", "Mort"),
        ("Ferito lieve", "Prognosi riservata", "Deceduto"),
        ("Lichtgewond", "Zwaargewond", "Overleden"),
    ],
)
def test_severity_in_more_languages(scale):
    assert list(map(words.harm_of, scale)) == ["slight", "serious", "fatal"]


def test_a_natural_death_is_no_road_death_and_a_definition_is_no_name(imported):
    values = ["Slight"] * 5 + ["Serious: in hospital for more than one day", "Fatal", "Natural death"]
    dataset = imported(pd.DataFrame({"severity": values, "lanes": 2}))
    assert levels(dataset) == {"Slight": 5, "Serious": 1, "Fatal": 1}
    assert dataset.about.receipt.tables[0].left_out == {"The death was from natural causes": 1}


def test_numeric_levels_are_named_and_still_answer_to_their_codes(imported):
    rows = pd.DataFrame({"severity": [3, 3, 2, 1], "light": [1, 2, 1, 3]})
    dataset = imported(rows, levels=parse_levels("3,2,1"), severe_from="1")
    assert (describe(dataset)["severe"], dataset.features) == (["Most severe"], ["light"])


def test_the_worst_of_a_rows_people_counts(imported):
    rows = pd.DataFrame({"person_1_injury": ["Unhurt", "Slight"] * 3, "person_2_injury": ["Fatal", ""] * 3})
    assert levels(imported(rows)) == {"Slight": 3, "Fatal": 3}


def test_a_month_with_no_death_keeps_the_column_of_deaths(plain, imported, upload):
    rows = plain[["date"]].assign(crash_id=plain.index, injury=["Yes", ""] * 60, fatal="")
    rows = rows.rename(columns={"injury": "non_fatal_injury"})
    rows.loc[100, "fatal"] = "Yes"
    assert levels(add_files(imported(rows[:60]), read_files([upload(rows[60:])])))["Fatal"] == 1


def test_crashes_at_one_minute_on_different_roads_stay_apart(crashes, people_of, imported):
    rows = crashes(ROWS)[["date", "time", "light", "area", "speed_limit", "severity"]].assign(road_class="A")
    rows.loc[1] = rows.loc[0]
    rows.loc[1, "road_class"] = "B"
    assert len(imported(people_of(rows))) == ROWS


def test_casualties_are_joined_by_day_and_address_and_may_share_a_row(plain, people_of, imported):
    people = people_of(plain.assign(address=[f"{at} Mill Lane" for at in plain.index])).assign(victims=1)
    people.loc[0, "victims"] = 3
    dataset = imported(people.sample(frac=1, random_state=0))
    assert (len(dataset), len(dataset.people)) == (ROWS, len(people) + 2)


def test_a_row_of_identical_crashes_is_expanded(plain, imported):
    rows = plain.assign(crash_id=plain.index, accidents=[1, 3] * 60)
    dataset = imported(rows)
    assert levels(dataset) == rows.groupby("severity")["accidents"].sum().to_dict()
    assert "accidents" not in describe(dataset)["features"]


def test_its_casualties_are_shared_out_unless_they_are_too_few(imported):
    rows = pd.DataFrame({"accidents": [1, 2, 3], "killed": [0, 2, 0], "injured": [0, 0, 4]})
    found = describe(imported(rows))
    assert (list(found["severity"].values()), found["casualties"]) == ([1, 3, 2], 6)
    with pytest.raises(InputError, match="stand for 6 crashes"):
        imported(rows.assign(killed=[0, 1, 0]))


def test_leaks_are_judged_on_what_is_predicted(plain, imported):
    walkers = plain.assign(crash_id=plain.index, role="Pedestrian", action=["Crossing", "Standing"] * 60)
    drivers = walkers.assign(role="Driver", action="", severity=["No injury", "Slight", "No injury"] * 40)
    people = pd.concat([drivers, walkers])
    dataset = imported(people.assign(form=np.where(people["severity"] == "No injury", "B", "A")))
    assert {"role", "action", "form"} <= set(describe(dataset)["features"])
    of_people = per_unit(dataset, "person").features
    assert {"role", "action"} <= set(of_people) and not [each for each in of_people if "form" in each]


def test_a_type_that_sometimes_names_the_harm_is_no_feature(imported):
    hurt, turn = np.arange(ROWS) % 3 == 0, np.arange(ROWS) % 4
    columns = {
        "severity": np.where(hurt, "Injury", "Damage only"),
        "kind": np.where(hurt & (turn == 0), "Collision with victim", np.where(turn % 2, "Rollover", "Skid")),
        "manner": np.where(hurt & (turn == 0), "Ran over somebody", np.where(turn % 2, "Rear", "Side")),
    }
    assert describe(imported(pd.DataFrame(columns)))["features"] == ["manner"]


def test_people_and_vehicles_are_rolled_up_as_a_profile_would(plain, people_of, imported):
    rows = plain.assign(crash_id=plain.index)
    people = people_of(rows).drop(columns="date").rename(columns={"severity": "injury"})
    people["injury"] = people["injury"].mask(people["role"] == "Passenger", "Unhurt")
    people["birth_year"] = 2022 - (ages := people.pop("age"))
    kinds = np.resize(["Car"] * 4 + ["Van", "Bus", "Taxi", "Moped"] * 2 + ["Tram"], len(people))
    dataset = imported(rows, people, people[["crash_id"]].assign(vehicle_type=kinds))
    assert dataset["Number of people"].sum() == len(people)
    assert dataset["Lowest age (Driver)"].tolist() == ages[people["role"] == "Driver"].tolist()
    assert (dataset["Vehicle type: the least common"] == "Tram").sum() == (kinds == "Tram").sum()


def test_a_row_of_units_is_no_crash(imported):
    assert len(imported("speed,injured,killed\nkm/h,-,-\n50,1,\n90,,1\n")) == 2


def test_a_compact_date_may_have_thousands_marks(imported):
    assert (
        describe(imported("date;severity\n20.200.131;Slight\n20.200.201;Fatal\n"))["last_date"] == "2020-02-01"
    )
