from dataclasses import replace
from datetime import date
from operator import attrgetter

import pandas as pd
import pytest

from core.analysis import periods
from core.analysis.changes import changes, district_changes
from core.analysis.counts import crossed, monthly
from core.analysis.measures import EACH, measures_of, tally
from core.base import DATA
from core.errors import UnsupportedError
from core.records.dataset import Selection


def only(sample, rows):
    return replace(sample, table=sample.table[rows].reset_index(drop=True), people=None)


def test_the_trend_shows_the_fall_in_spring_2020(sample):
    months = monthly(sample, EACH)
    assert str(months["all"].idxmin()) == "2020-04"
    assert months["whole"].all()
    assert months[["urban", "rural", "all"]].sum().tolist() == [68_789, 37_795, 106_584]


def test_the_headlines_compare_2020_with_2019(sample):
    before, after, table = attrgetter("before", "after", "table")(changes(sample))
    assert (str(before), str(after)) == ("2019", "2020")
    assert table.loc[["crashes", "fatal", "killed"], ["before", "after"]].to_numpy().tolist() == [
        [58_840, 47_744],
        [3284, 2616],
        [3498, 2780],
    ]
    assert (table["verdict"] == "fell").all()


def test_steady_records_stay_within_the_usual_variation(simulated):
    for found in (changes(simulated), district_changes(simulated, "crashes")):
        assert set(found.table["verdict"]) == {"usual"}


def test_a_change_planted_in_one_district_is_found_there_alone(simulated):
    table = simulated.table
    treated = (table["district"] == "Faro") & (table["year"] == 2023)
    found = district_changes(only(simulated, ~treated | (table.index % 10 < 7)), "crashes").table
    assert found.index[found["verdict"] != "usual"].tolist() == ["Faro"]
    assert found.loc["Faro", "before"] == ((table["district"] == "Faro") & (table["year"] == 2022)).sum()
    assert found.loc["Faro", "change"] == pytest.approx(-30, abs=7)


def test_an_incomplete_month_is_never_compared(sample):
    cut = only(sample, sample["date"] <= "2020-06-12")
    assert list(map(str, periods.comparable(cut))) == ["Jan–May 2019", "Jan–May 2020"]
    assert not monthly(cut, EACH)["whole"].iloc[-1]
    with pytest.raises(UnsupportedError, match="do not cover all of 2020"):
        changes(cut, (periods.Span.parse("2019"), periods.Span.parse("2020")))


def test_a_missing_month_or_a_stray_date_is_not_a_quiet_period(sample):
    gap = only(sample, sample["date"].dt.strftime("%Y-%m") != "2019-08")
    gap.table.loc[0, "date"] = pd.Timestamp("2009-05-05")
    assert periods.years_covered(gap) == pytest.approx(2 - 31 / 365)
    assert list(map(str, periods.comparable(gap))) == ["Sep–Dec 2019", "Sep–Dec 2020"]


@pytest.mark.parametrize(
    ("selection", "wanted"),
    [
        (Selection(start=date(2020, 3, 10), end=date(2020, 6, 30)), ["Apr–Jun 2019", "Apr–Jun 2020"]),
        (Selection(values={"Year": ("2020",)}), ["2019", "2020"]),
    ],
)
def test_a_chosen_period_is_set_against_the_year_before(sample, selection, wanted):
    before, after, table = attrgetter("before", "after", "table")(changes(sample.select(selection)))
    assert [str(before), str(after)] == wanted
    assert table["before"]["crashes"] == sample["date"].dt.to_period("M").isin(before.months).sum()


def test_cyclist_ksi_counts_cyclists_and_not_crashes_with_one(sample):
    people, vehicles = (
        pd.read_parquet(DATA / "france" / f"{name}.parquet") for name in ("usagers", "vehicules")
    )
    joined = people.merge(vehicles, on=["Num_Acc", "id_vehicule"])
    wanted = len(joined.query("catv in (1, 80) and catu != 3 and grav in (2, 3)"))
    selected = sample.select(Selection(road_user="Cyclist"))
    assert (
        tally(selected, "ksi").total(len(selected)) == wanted != tally(selected, "severe").total(len(selected))
    )
    assert measures_of(selected)["ksi"] == "Cyclists killed or seriously injured"


def test_a_cross_table_agrees_with_pandas(sample):
    ours = crossed(sample, sample.banded("Weekday"), sample.banded("Weather"), "killed")
    theirs = sample.table.pivot_table("killed", "weekday", "weather", "sum", fill_value=0)
    assert ours.to_numpy().tolist() == theirs.to_numpy().tolist()


def test_an_empty_selection_says_so(sample):
    with pytest.raises(UnsupportedError, match="No crashes fit this selection"):
        sample.select(Selection(start=date(2030, 1, 1)))
