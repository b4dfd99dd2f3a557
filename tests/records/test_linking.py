"""No crash is lost, merged or counted twice, whether files come together or one after another."""

import numpy as np
import pandas as pd
import pytest

from core.errors import InputError
from core.records.adding import add_files
from core.records.dataset.summary import describe
from core.records.read.uploads import read_files


@pytest.fixture(params=["together", "added"])
def combined(request, imported, upload):
    def combine(*frames):
        if request.param == "together":
            return imported(*frames)
        dataset = imported(frames[0])
        for frame in frames[1:]:
            dataset = add_files(dataset, read_files([upload(frame)]))
        assert dataset.table["crash"].is_unique
        return dataset

    return combine


def numbered(frame):
    return frame.assign(crash_id=np.arange(1, len(frame) + 1))


@pytest.mark.parametrize(
    "lacking", [[], ["crash_id"], ["crash_id", "time"], ["date", "time"], ["crash_id", "date", "time"]]
)
def test_overlapping_files_count_each_crash_once(crashes, combined, lacking):
    frame = crashes().drop(columns=lacking)
    assert len(combined(frame[:200], frame[120:], frame[120:])) == 300


def test_overlap_is_found_in_any_order_and_among_ruined_ids(crashes, combined):
    frame = crashes().sample(frac=1, random_state=0)
    assert len(combined(frame[:200].drop(columns="crash_id"), frame[120:].drop(columns="crash_id"))) == 300
    frame.loc[frame.index % 40 == 0, "crash_id"] = "2.02201E+12"
    assert len(combined(frame[:200], frame[120:])) == 300


def test_a_short_undated_file_is_new_unless_it_is_given_again(crashes, combined):
    first, second = (crashes(count, count)[["light", "severity"]] for count in (300, 30))
    assert len(combined(first, second, second, first)) == 330


def test_exports_that_number_their_own_rows_overlap_by_content(crashes, combined):
    frame = crashes()
    assert len(combined(numbered(frame[:200]), numbered(frame[120:]))) == 300


@pytest.mark.parametrize("lacking", [[], ["time"], ["date", "time"]])
def test_ids_that_start_again_each_year_are_different_crashes(crashes, combined, lacking):
    years = [numbered(crashes(100, seed, 2020 + seed)).drop(columns=lacking) for seed in range(3)]
    assert len(combined(*years, years[1])) == 300


def test_two_forces_numbering_the_same_days_stay_apart(crashes, combined):
    first, second = (numbered(crashes(seed=seed)).drop(columns="time") for seed in range(2))
    assert len(combined(first, second)) == 600


def test_equal_rows_with_no_id_are_different_crashes(crashes, combined):
    first, second = (crashes(seed=seed)[["date", "light", "severity"]] for seed in range(2))
    assert len(combined(first, second)) == 600
    assert len(combined(first.drop(columns="date"), second.drop(columns="date"))) == 600


def test_a_later_file_corrects_an_earlier_one(crashes, combined):
    frame = crashes()
    revised = frame[100:].copy()
    revised.loc[100:104, "time"] = "03:33"
    revised.loc[100:109, "severity"] = "Fatal"
    dataset = combined(frame, revised)
    assert len(dataset) == 300
    assert (
        dataset["severity"]
        .value_counts()
        .equals(
            pd.concat([frame[:100], revised])["severity"]
            .str.lower()
            .astype(dataset["severity"].dtype)
            .value_counts()
        )
    )


def test_one_correction_is_enough_with_a_long_id(crashes, combined):
    frame = crashes()
    assert len(combined(frame, frame[5:6].assign(time="03:33"))) == 300


def test_a_level_and_a_date_order_carry_over_to_next_month(crashes, combined):
    frame = crashes()
    first = frame[frame["severity"] != "Fatal"].assign(date="25/01/2022")
    dataset = combined(first, frame[frame["severity"] == "Fatal"].assign(date="03/02/2022"))
    assert dataset.scale.labels == ("Slight", "Serious", "Fatal")
    assert dataset["date"].max() == pd.Timestamp("2022-02-03")


def test_a_repeated_row_is_left_out_and_reported(crashes, imported):
    frame = crashes()
    dataset = imported(pd.concat([frame, frame[:30]]))
    assert (len(dataset), len(dataset.left_out)) == (300, 30)


def test_one_id_on_two_days_is_two_crashes(crashes, imported):
    dataset = imported(pd.concat([numbered(crashes(100, 0, 2020)), numbered(crashes(100, 1, 2021))]))
    assert len(dataset) == 200
    assert "100 crashes had the id of another" in describe(dataset)["notes"][0]


def test_person_rows_roll_up_to_the_worst_casualty(crashes, people_of, combined):
    frame = crashes()
    people = people_of(frame)
    dataset = combined(people[people["crash_id"] < "2022-00200"], people[people["crash_id"] >= "2022-00120"])
    assert dataset["severity"].str.capitalize().tolist() == frame["severity"].tolist()
    assert dataset["casualties"].sum() == len(dataset.people) == len(people)
    assert dataset["Highest age"].tolist() == people.groupby("crash_id")["age"].max().tolist()
    assert dataset.people.groupby("crash")["age"].max().tolist() == dataset["Highest age"].tolist()


def test_later_person_rows_may_leave_the_crash_blank(crashes, people_of, imported):
    people = people_of(crashes())
    sparse = people.astype(object)
    sparse.loc[people["crash_id"].duplicated(), ["date", "time", "district", "lat", "lon", "area", "light"]] = (
        ""
    )
    assert imported(sparse).table.equals(imported(people).table)


@pytest.fixture
def three_tables(people_of):
    def split(frame):
        people = people_of(frame)[["crash_id", "role", "sex", "age", "severity"]]
        people["vehicle_id"] = people.groupby("crash_id").cumcount() + 1
        kinds = np.resize(["Car", "Bicycle", "Van", "Car"], len(people))
        vehicles = people[["crash_id", "vehicle_id"]].assign(vehicle_type=kinds)
        return frame, vehicles, people.rename(columns={"severity": "injury"})

    return split


@pytest.mark.parametrize("own_name", ["crash_id", "id"])
def test_crashes_vehicles_and_people_are_joined(crashes, three_tables, imported, upload, own_name):
    frame, vehicles, people = three_tables(crashes())
    tables = [people, frame.rename(columns={"crash_id": own_name}), vehicles]
    dataset = imported(*tables)
    assert (len(dataset), dataset["Number of vehicles"].sum()) == (300, len(vehicles))
    assert dataset.people["vehicle-type"].tolist() == vehicles["vehicle_type"].tolist()
    assert "injury" in dataset.about.receipt.excluded
    again = add_files(dataset, read_files(map(upload, tables)))
    assert (len(again), len(again.people)) == (300, len(people))


def test_severity_may_be_only_in_the_table_of_people(crashes, three_tables, imported):
    frame, _, people = three_tables(crashes())
    assert (
        imported(frame.drop(columns="severity"), people)["severity"].str.capitalize().tolist()
        == frame["severity"].tolist()
    )


def test_joined_tables_may_overlap(crashes, three_tables, imported):
    tables = three_tables(crashes())
    dataset = imported(*tables, *(table[table["crash_id"] >= "2022-00120"] for table in tables))
    assert (len(dataset), len(dataset.people)) == (300, len(tables[2]))


def test_joined_tables_whose_ids_start_again_pair_by_year(crashes, three_tables, imported, upload):
    years = {year: three_tables(numbered(crashes(100 + year % 2, year % 2, year))) for year in (2020, 2021)}
    files = [
        upload(table, f"{kind}_{year}.csv")
        for year in years
        for kind, table in zip("cvp", years[year], strict=True)
    ]
    dataset = imported(*files)
    assert dataset["casualties"].groupby(dataset["Year"]).sum().tolist() == [len(t[2]) for t in years.values()]
    with pytest.raises(InputError, match="used again"):
        imported(*years[2020], *years[2021])


def test_a_second_file_of_crashes_is_never_dropped_quietly(crashes, imported):
    other = crashes(seed=1)[["date", "severity"]].rename(columns={"date": "Datum", "severity": "Schwere"})
    with pytest.raises(InputError, match="holds crashes"):
        imported(crashes(), other)


def test_a_column_headed_otherwise_in_one_file_is_pointed_out(crashes, imported):
    with pytest.raises(InputError, match=r"No row of “part b\.csv” has a severity"):
        imported(crashes(), crashes(seed=1).rename(columns={"severity": "harm"}))
    dataset = imported(crashes(), crashes(seed=1).rename(columns={"area": "setting"}))
    assert "“part b.csv” has no column “area”." in describe(dataset)["notes"]


def test_adding_needs_the_same_tables(crashes, three_tables, imported, upload):
    tables = three_tables(crashes())
    with pytest.raises(InputError, match="person table"):
        add_files(imported(*tables), read_files([upload(tables[0])]))
