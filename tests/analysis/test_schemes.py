"""Evaluating and appraising schemes: published values, shams on real records, and arithmetic done apart."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.schemes import shams
from core.analysis.measures import tally
from core.analysis.schemes.appraisal import appraise, programme, speed_effect
from core.analysis.schemes.effect import Effect, without_works
from core.analysis.schemes.evaluation import evaluate
from core.errors import InputError
from core.exhibits.catalogue import EXHIBITS, make
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.records.dataset import Place
from core.records.dataset.schemes import Costs, Scheme, Schemes
from core.records.importing import import_files
from core.records.schemes import read_schemes

HEAD = "name,longitude,latitude,radius_m,started,finished\n"


@pytest.fixture(scope="module")
def houston(agencies):
    return import_files([agencies / "us-houston/crashes_2016_2022.csv"], "houston")


def works(name, lon, lat, year, metres=60):
    return Scheme(
        place=Place.near(lon, lat, metres, name), started=date(year, 3, 10), finished=date(year, 6, 5)
    )


def test_the_highway_safety_manuals_example():
    miles = np.array([1.114, 0.88, 0.479, 1, 0.459, 0.5, 0.987, 0.71, 0.88, 0.72, 0.78, 1.11, 0.92])
    first = np.array([8858, 11190, 11190, 6408, 6402, 6268, 6268, 5503, *[5523] * 5])
    later = np.array([8832, 11156, 11156, 6388, 6382, 6250, 6250, 5061, *[5024] * 5])
    before = np.array([16, 6, 4, 16, 1, 5, 17, 12, 8, 3, 9, 9, 16])
    predicted = 5 * first * miles * 365e-6 * np.exp(-0.312)
    expected, variance = without_works(predicted, before, 0.236 / miles, 2 * later / (5 * first))
    effect = Effect(30, expected.sum(), variance.sum())
    assert effect.expected == pytest.approx(42.88, abs=0.01)
    assert (effect.ratio, effect.error) == pytest.approx((0.695, 0.138), abs=0.001)


@pytest.mark.parametrize("removed", [0, 0.3])
def test_sham_schemes_claim_nothing_and_a_planted_fall_is_found(houston, removed):
    low, high = np.transpose([each.interval for each in shams(houston, "crashes", 2019, 10, removed=removed)])
    assert ((low <= 1 - removed) & (1 - removed <= high)).mean() >= 0.9
    assert (high < 1).mean() == pytest.approx(float(removed > 0), abs=0.2)


def test_awkward_schemes_get_an_answer_or_a_reason(houston):
    lon, lat = -95.39127, 29.72401
    pair = [works("A", lon, lat, 2018), works("B", lon + 0.0002, lat, 2019)]
    odd = [
        works("Sea", -94, 28, 2019),
        works("Late", -95.4295, 29.7256, 2023, 300),
        works("Early", -95.41, 29.8, 2016, 300),
    ]
    found = evaluate(houston, [*pair, *odd])
    own = pair[0].place.holds(houston.__getitem__) | pair[1].place.holds(houston.__getitem__)
    days = houston["date"][own]
    assert found.table.loc["A + B", ["before", "after"]].tolist() == [
        (days < "2018-03").sum(),
        (days >= "2019-07").sum(),
    ]
    assert found.by_year["expected"].loc[1:].sum() == pytest.approx(found.effect().expected)
    for name, words in {"Sea": "No crash", "Late": "after its works", "Early": "before its works"}.items():
        assert words in found.left_out[name]

    sources = Sources(replace(houston, schemes=Schemes(items=(*pair, *odd))))
    assert make("scheme-effect", sources).title.startswith("No effect can be shown on crashes at A + B")
    assert make("scheme-split", sources).table.iloc[:, 2].sum() == pytest.approx(
        100 * (found.naive_ratio - 1), abs=0.2
    )


def test_a_table_of_schemes_as_people_save_it():
    def read(text):
        return read_schemes([Upload("schemes.csv", text.encode())])

    clean = read(HEAD + "Mill Lane,-1.5491,53.8008,50,2019-03-02,2019-06-25\n")
    saved = "Our schemes\n\nName;Longitude;Latitude;Radius (m);Start date;End date\n"
    saved += "Mill Lane;-1,5491;53,8008;50;02/03/2019;25/06/2019\n;;;;;\n"
    assert read(saved) == clean
    bad = {
        "radius": "A,1.5,53.8,,2019-03-02,2019-06-25",
        "before it starts": "A,1.5,53.8,9,2019-07-02,2019-06-25",
    }
    bad |= {
        "finishing date": "A,1.5,53.8,9,2019-03-02,soon",
        "day or the month": "A,1.5,53.8,9,02/03/2019,05/06/2019",
    }
    for words, row in bad.items():
        with pytest.raises(InputError, match=words):
            read(HEAD + row)


def test_a_benefit_cost_ratio_is_a_spreadsheets_and_the_programme_is_the_best():
    site = pd.DataFrame({"expected": [0.5], "low": [0.5], "high": [0.5], "cost": [5000]})
    # A saving of 1,000 a year. Annuity tables give 7.72173 for ten years at 5%.
    found = appraise(site, 0.8, 0.05, 10, 0.05, 10_000).iloc[0]
    assert found["ratio"] == pytest.approx(7721.73 / 5000, abs=1e-5)
    assert (found["avoided"], found["low"]) == pytest.approx(
        (1, found["ratio"] * (0.2 - 1.96 * 0.05) / 0.2), abs=1e-4
    )
    # The best for its cost would leave no room for the other two.
    assert programme(pd.Series([7, 5, 5]), pd.Series([6, 5, 5]), 10).tolist() == [False, True, True]
    assert speed_effect(100, 90, "rural")["change"]["killed"] == pytest.approx(-38.4, abs=0.1)


def test_cost_is_a_measure_everywhere(small):
    values = {"killed": 2e6, "serious": 2e5, "slight": 2e4}
    costs = Costs(per="casualty", values=values, currency="EUR", price_year=2020, source="a test")
    dataset = replace(small, costs=costs)
    killed, serious, hurt = (int(small[each].sum()) for each in ("killed", "seriously hurt", "casualties"))
    assert tally(dataset, "cost").total(0) == 2e6 * killed + 2e5 * serious + 2e4 * (hurt - killed - serious)
    asked = {
        name: {"count": "cost"}
        for name in ("trend", "change", "target", "hexagon-map", "heat-map", "change-map")
    }
    asked |= {
        "district-map": {"measure": "cost"},
        "sites": {"by": "cost"},
        "appraisal": {"cost": 1e5, "factor": 0.8},
    }
    assert set(asked) <= set(EXHIBITS)
    for name, settings in asked.items():
        shown = make(name, Sources(dataset), **settings)
        assert shown.caption.endswith("Costs are in EUR at 2020 prices, from a test."), name


def test_the_commands(agencies, roadlens, tmp_path):
    roadlens("import", agencies / "us-houston/crashes_2016_2022.csv", "--name", "h")
    (tmp_path / "s.csv").write_text(HEAD + "Main Street,-95.39127,29.72401,60,2019-01-15,2019-12-20\n")
    found = roadlens("evaluate", "h", tmp_path / "s.csv", "--keep")
    near = "--near", "-95.39127,29.72401,60"
    before, after = (
        roadlens("describe", "h", *near, *days)["crashes"]
        for days in (("--to", "2018-12-31"), ("--from", "2020-01-01"))
    )
    assert (found["observed_after"], found["naive_ratio"]) == (after, pytest.approx(after / before))
    assert found["low"] < found["ratio"] == found["schemes"][0]["ratio"] < found["high"]
    assert roadlens("evaluate", "h", tmp_path / "s.csv", "--measure", "ksi")["observed_after"] < 5
    assert roadlens("show", "h", "scheme-table")["rows"][0]["After"] == after

    (tmp_path / "c.csv").write_text(
        'Severity,Cost\nFatal,"1,000,000"\nSerious,"100,000"\nMinor or no injury,"5,000"\n'
    )
    roadlens(
        "costs",
        "h",
        tmp_path / "c.csv",
        "--per",
        "crash",
        "--currency",
        "$",
        "--price-year",
        2022,
        "--source",
        "a test",
    )
    total = sum(row["All"] for row in roadlens("show", "h", "trend", "--set", "count=cost")["rows"])
    assert total == 58 * 1e6 + 407 * 1e5 + 27_479 * 5e3
