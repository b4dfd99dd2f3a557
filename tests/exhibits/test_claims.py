"""Titles that a statistician once would not have signed, each with its right value."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from core.analysis import districts, factors
from core.analysis.changes import changes
from core.analysis.headlines import headlines
from core.analysis.periods import spans_of
from core.analysis.regression import controls
from core.base import DATA
from core.errors import UnsupportedError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.explain.scoring import score_files
from core.files import Upload
from core.modelling.metrics import auc_within
from core.modelling.training import train
from core.records.dataset import Selection
from core.records.dataset.people import per_unit
from core.records.importing import import_files


@pytest.fixture(scope="module")
def load(agencies):
    loaded = {}
    return lambda pattern: (
        loaded.get(pattern) or loaded.setdefault(pattern, import_files(sorted(agencies.glob(pattern)), "d"))
    )


def as_file(frame, name="f.csv"):
    return Upload(name, frame.to_csv(index=False).encode())


def noise(count, seed=0):
    random = np.random.default_rng(seed)
    columns = {
        "date": (
            np.datetime64("2022-01-01") + random.integers(730, size=count).astype("timedelta64[D]")
        ).astype(str),
        "time": [f"{hour:02}:10" for hour in random.integers(24, size=count)],
        "district": random.choice(["Évora", "Beja", "Faro"], count),
        "lat": random.uniform(37.3, 38.7, count).round(5),
        "lon": random.uniform(-8.2, -7.6, count).round(5),
        "area": random.choice(["Urban", "Rural"], count),
        "light": random.choice(["Daylight", "Dusk", "Dark"], count),
        "driver_age": random.integers(18, 90, count),
        "severity": random.choice(["Slight", "Serious", "Fatal"], count, p=[0.75, 0.2, 0.05]),
    }
    return import_files([as_file(pd.DataFrame(columns))], "noise")


def test_a_district_missing_from_a_year_is_no_fall(load):
    ansr = load("pt-ansr/listagem*")
    found = make("change", Sources(ansr))
    assert found.title.startswith("Leaving out Lisboa") and found.title.endswith("within the usual variation")
    assert found.table.iloc[0, 1:4].tolist() == [2063, 2016, -2.3]
    assert (
        make("change-map", Sources(ansr)).table.set_index("District")["Verdict"]["Lisboa"].startswith("Missing")
    )
    lisboa = districts.measure(ansr, "killed", "km2-year").table.loc["Lisboa"]
    assert lisboa["value"] == pytest.approx(lisboa["events"] / lisboa["area_km2"] / 13)
    years = make("trend", Sources(ansr)).table.set_index("Year")["Complete"]
    assert "2010" not in years and years.index[years == "No"].tolist() == [
        "2004",
        "2005",
        "2011",
        "2014",
        "2018",
    ]
    assert ["Lisboa", "2018", "No records"] in make("coverage", Sources(ansr)).table.to_numpy().tolist()
    assert make("trend", Sources(ansr.select(Selection(values={"district": ["Lisboa"]})))).title.endswith(
        "in 2017"
    )


def test_sheffield_is_compared_on_the_adjusted_figures_or_not_at_all(load):
    sheffield = Sources(load("gb-sheffield/*"))
    found = make("change", sheffield, before="2011/2015", after="2016/2020", count="severe")
    assert found.title.startswith("Severe crashes (adjusted) went from 193 in 2011–2015 to 157")
    assert "cannot be compared" in make("change", sheffield, before="2000", after="2018", count="severe").title
    assert "changed in January 2016" in make("recording-steps", sheffield).title
    assert make("blank-fields", sheffield).table.iloc[0].tolist() == ["Urban or rural", "1979–1993"]
    assert make("trend", sheffield).table.set_index("Year")["Urban"][:"1993"].isna().all()


def test_baacs_break_of_2018_and_an_unexplained_step_stop_a_comparison(sample):
    earlier = replace(sample, table=sample.table.assign(date=sample["date"] - pd.DateOffset(years=2)))
    verdicts = changes(earlier).table["verdict"]
    assert (verdicts["severe"], verdicts["ksi"], verdicts["killed"]) == ("broken", "broken", "fell")
    drawn = make("trend", Sources(earlier), count="severe")
    assert drawn.title.startswith("Since a break") and drawn.figure["layout"]["shapes"][0]["x0"] == "2018-01-01"

    regraded = (sample["date"] >= "2020") & (sample["severity"] == "slight") & (sample.table.index % 4 == 0)
    stepped = replace(sample, table=sample.table.assign(severity=sample["severity"].mask(regraded, "serious")))
    assert "may have changed in January 2020" in make("recording-steps", Sources(stepped)).title
    assert changes(stepped).table["verdict"]["severe"] == "broken" != changes(sample).table["verdict"]["severe"]


def test_cards_compare_only_the_same_months_and_give_no_percentage_of_a_handful(sample):
    totals, latest = headlines(sample.select(Selection(end="2019-12-31")))
    assert latest is None and (totals[0].count, totals[0].total) == ("killed", 3498)
    assert changes(noise(30)).table["change"].isna().all()
    assert "real" not in make("change", Sources(sample)).title
    assert (
        changes(sample, spans_of("2019-01/2019-06", "2019-07/2019-12")).table["verdict"]["crashes"] == "usual"
    )


def test_each_generation_of_headers_is_decoded_by_its_own_codes(agencies):
    files = [next(agencies.glob("gb-stats19-2022/collision*")), agencies / "gb-stats19-2024/accidents.csv"]
    both, *apart = (import_files(each, "d") for each in (files, files[:1], files[1:]))
    for field, missing in (("Junction", 68), ("Pedestrian crossing", 101)):
        assert both[field][:1049].isna().sum() == missing
        assert both[field].isna().sum() == sum(each[field].isna().sum() for each in apart)
    assert "None, roundabout or slip road" in both.labels("junction").values()


def test_baac_codes_follow_the_guide_in_both_generations():
    tables = {path.stem: pd.read_parquet(path) for path in (DATA / "france").iterdir()}
    ids = tables["caracteristiques"]["Num_Acc"][:2000]
    tables = {name: each[each["Num_Acc"].isin(ids)] for name, each in tables.items()}
    people = tables.pop("usagers").replace({"catu": {3: 4}})
    old, new = (people[people["Num_Acc"].isin(half)] for half in (ids[:1000], ids[1000:]))
    old = old.drop(columns=["secu1", "secu2", "secu3"]).assign(secu=11)
    files = [
        *(as_file(each, f"{name}.csv") for name, each in tables.items()),
        as_file(old, "a.csv"),
        as_file(new, "b.csv"),
    ]
    found = per_unit(import_files(files, "d"), "person")
    belted = (new[["secu1", "secu2", "secu3"]].isin([1, 3]).any(axis=1) & (new["catu"] < 3)).sum()
    assert (found["Safety equipment"] == "belt-or-child-seat").sum() == belted + (old["catu"] < 3).sum()
    walking = found["road-user"] == "pedestrian"
    assert walking.sum() == (people["catu"] == 4).sum() > 0 and found["Safety equipment"][walking].isna().all()
    assert {"between-lanes", "opening-a-door"} <= set(found["Manoeuvre"].cat.categories)


def test_prf_lists_are_split_and_its_cause_is_no_control(load, agencies):
    prf, raw = (
        load("br-prf/*.zip"),
        pd.read_csv(next(agencies.glob("br-prf/*.zip")), sep=";", encoding="cp1252"),
    )
    assert len(prf.labels("Road layout")) == 7
    assert (prf["Gradient"] == "downhill").sum() == raw["tracado_via"].str.contains("Declive").sum()
    assert prf.label("number-of-vehicles") == "Number of vehicles and pedestrians"
    assert "cause" not in controls(prf, prf.severe)
    assert (make("funnel", Sources(prf)).table["Verdict"] != "As expected").sum() <= 2


def test_few_districts_are_outliers_and_big_cities_are_hot(sample):
    assert (make("funnel", Sources(sample)).table["Verdict"] != "As expected").sum() <= 5
    cells = make("hexagon-map", Sources(sample)).table
    assert cells.query("Crashes == 1157")[["Mostly in", "Hot"]].to_numpy().tolist() == [["Gironde", "Yes"]]
    assert cells["Hot spot's rank"].max() > 15 and cells.query("Hot == 'Yes'")["Crashes"].min() >= 5


def test_odds_ratios_enter_who_was_involved(sample):
    table = factors.odds_ratios(sample).set_index(["side", "field"])
    for user in ("pedestrian", "motorcyclist", "cyclist", "heavy-vehicle"):
        assert all(table["low"][side, f"{user}-involved"].item() > 1 for side in ("urban", "rural"))
    assert "weakest-safety-equipment" not in table.index.get_level_values("field")
    found = make("contrasts", Sources(sample))
    assert any(
        "Pedestrian involved: Yes” goes with higher odds, and more so on rural" in each
        for each in found.findings
    )
    assert len(found.figure["layout"]["yaxis"]["ticktext"]) >= len(found.findings)
    assert not any("matters more" in each for each in found.findings)


@pytest.mark.parametrize(("old", "new"), [(50, 30), (90, 80)])
def test_no_title_can_be_quoted_against_a_speed_limit(sample, sample_model, old, new):
    title = make(
        "all-crashes", Sources(sample, sample_model), field="Speed limit (km/h)", old=[old], new=new
    ).title
    assert "cannot tell" in title and set(re.findall(r"\d+", title)) == {str(old), str(new)}


def test_dependence_names_no_side_and_draws_only_limits_that_exist(load):
    stats19 = load("gb-stats19-2024/*.csv")
    found = make("dependence", Sources(stats19, train(stats19)), field="Speed limit (mph)")
    assert not re.search("urban|rural", found.title)
    assert {*np.concatenate([trace["x"] for trace in found.figure["data"]])} <= {20, 30, 40, 50, 60, 70}


def test_people_have_their_own_severity(load):
    leeds = load("gb-stats19-2024/*.csv").select(Selection(values={"district": ["Leeds"]}))
    table = make("crosstab", Sources(leeds), rows="Weekday", count="casualties").table
    assert table[["Slight", "Serious", "Fatal"]].sum().tolist() == [1439, 448, 11]


def test_a_file_of_severe_crashes_has_no_severe_share(load):
    ansr = Sources(load("pt-ansr/listagem*"))
    found = make("severity", ansr)
    assert (
        found.title == "Of 32,488 serious or fatal crashes, 8,257 were fatal" and "Severe" not in found.caption
    )
    assert make("severe-share", ansr).title.endswith("(serious or fatal crashes only)")
    assert "fatal share of serious or fatal crashes" in make("district-map", ansr, measure="severe-share").title


def test_predicted_is_the_likeliest_level_and_the_flag_stands_apart(sample_model):
    tables = [pd.read_parquet(path) for path in (DATA / "france").iterdir()]
    ids = tables[0]["Num_Acc"][::50]
    scored = score_files(
        sample_model, [as_file(each[each["Num_Acc"].isin(ids)], f"{at}.csv") for at, each in enumerate(tables)]
    ).table
    assert scored["predicted"].equals(scored.filter(regex="^p_").idxmax(axis=1).str[2:])
    assert (scored["predicted"] == "Fatal").mean() < 0.055 < 0.3 < (scored["flagged"] == "Yes").mean()


def test_the_auc_within_districts_stands_beside_the_headline(sample, sample_model):
    scores = sample_model.card.outcome.scores
    assert scores.within_districts[0] == pytest.approx(0.76, abs=0.01)
    assert "0.76 within districts" in make("curve", Sources(sample, sample_model)).title
    assert scores.interval("calibration_error")[0] <= scores.metrics["calibration_error"]
    random = np.random.default_rng(0)
    cases = pd.DataFrame({"risk": random.random(900).round(1), "district": random.integers(5, size=900)})
    cases["severe"] = random.random(900) < cases["risk"]
    parts = [
        (roc_auc_score(own["severe"], own["risk"]), own["severe"].sum()) for _, own in cases.groupby("district")
    ]
    found = auc_within(*(cases[each].to_numpy() for each in ("severe", "risk", "district")))
    assert found[0] == pytest.approx(np.average([area for area, _ in parts], weights=[n for _, n in parts]))


@pytest.mark.parametrize("count", [200, 600])
def test_noise_gives_no_finding(ready, every, count):
    sources = ready(noise(count))
    assert sources.model.scale.names == ["Slight", "Serious or fatal"]
    found = every(sources)
    for name in ("importance", "beeswarm", "dependence", "waterfall", "scenarios", "all-crashes"):
        assert "cannot be told from chance" in found[name]
    hedged = ["change", "trend", "timing", "week", "funnel", "district-profile", "hexagon-map", "severe-share"]
    for name in (*hedged, "odds-ratios", "contrasts", "rules", "rankings", "scores", "comparison"):
        assert re.search(r"\b([Nn]o|not|cannot|within the usual)\b", found[name].title), found[name].title
    for exhibit in (each for each in found.values() if not isinstance(each, str)):
        shown = " ".join([exhibit.title, *exhibit.findings, *(" ".join(row) for row in exhibit.cells(99))])
        assert not re.search(r"\bnan\b|(?<![\d,.])1 crashes|(?<!\d)-0(\.0+)?(?![.\d])|from (\S+) to \2 ", shown)


def test_the_comparisons_title_and_advice_name_one_arm(ready, small):
    found = make("comparison", sources := ready(small))
    variant = sources.comparison.plan.variant(sources.comparison.best()[0])
    assert f"“{variant}” is recommended" in found.title and f"· {variant}: " in found.findings[0]


def test_nothing_is_said_of_one_point_or_ranked_among_one_district(sample):
    together = replace(sample, table=sample.table.assign(lon=2.35, lat=48.86))
    with pytest.raises(UnsupportedError, match="different points"):
        make("heat-map", Sources(together))
    paris = Sources(sample.select(Selection(values={"district": ["Paris"]})))
    assert (
        make("ranking", paris).title == make("district-map", paris).title == "Crashes per km² in Paris: 98.06"
    )


def test_bands_and_legends_are_round(sample):
    assert {"30", "50", "80", "Other values"} <= set(sample.labels("Speed limit (km/h)").values())
    legend = list(make("district-map", Sources(sample)).map.legend)
    assert re.fullmatch(r"0\.\d\d or more", legend[-1]) and legend[0].startswith("Under")
    stored = sample.select(Selection(values={"Speed limit (km/h)": ["5–45"]}))
    assert len(stored) == sample["Speed limit (km/h)"].between(5, 45).sum()
