import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, spatial, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from core.analysis import association, districts, factors, intervals
from core.analysis.hotspots import gi_star
from core.analysis.regression import regress
from core.files import Upload
from core.records.dataset import Selection
from core.records.dataset.people import per_unit
from core.records.importing import import_files


def test_exact_poisson_interval():
    assert intervals.rate(14, 400)[1:] == pytest.approx((0.019135, 0.058724), abs=1e-6)
    assert intervals.rate(0)[1:] == pytest.approx((0, 3.689), abs=1e-3)


def test_fhwa_rate_per_100_million_vehicle_miles():
    assert intervals.rate(15, 5 * 365 * 12 * 4000 / 1e8)[0] == pytest.approx(17.1, abs=0.05)


def test_dft_2015_changes():
    assert intervals.change_p(1775, 1732) == pytest.approx(0.47, abs=0.005)
    assert intervals.change_p(22_807, 22_137) == pytest.approx(0.002, abs=0.0005)


def test_pysal_gi_star():
    points = [(10, 10), (20, 10), (40, 10), (15, 20), (30, 20), (30, 30)]
    weights = sparse.csr_array((spatial.distance.cdist(points, points) <= 15).astype(float))
    wanted = [-1.39727626, -0.28917762, 0.65064964, -0.28917762, 1.23452088, 2.02424331]
    assert gi_star(np.array([2, 3, 3.2, 5, 8, 7]), weights) == pytest.approx(wanted)


def test_odds_ratio_for_men_in_lisbon():
    rows = {"Man,Serious": 178, "Man,Slight": 2250 - 178, "Woman,Serious": 119, "Woman,Slight": 2216 - 119}
    text = "sex,severity\n" + "".join(f"{row}\n" * count for row, count in rows.items())
    (woman,) = factors.odds_ratios(import_files([Upload("lisbon.csv", text.encode())], "lisbon")).itertuples()
    assert (woman.value, woman.reference) == ("Woman", "Man")
    assert 1 / woman.ratio == pytest.approx(1.514, abs=5e-4)


def test_density_of_paris(sample):
    found = districts.density(sample)
    paris = found["districts"][0]
    assert (paris["code"], paris["crashes"], round(paris["per_km2"], 2)) == ("75", 10_336, 98.06)
    assert sum(each["crashes"] for each in found["districts"]) + found["unplaced"] == 106_584


def test_adjusted_odds_ratios_agree_with_statsmodels(simulated):
    records = simulated.where(np.arange(30_000))
    fields = {label: records.banded(label) for label in ("Light", "Crash type")}
    ours = regress(records, records.severe, fields, references={"Light": "Daylight"}, by_district=False).terms
    data = pd.DataFrame(
        {"y": records.severe.astype(int), "light": fields["Light"], "kind": fields["Crash type"]}
    )
    theirs = smf.logit("y ~ light + kind", data).fit(disp=False)
    name = "light[T.Night, unlit]"
    assert ours.loc[("Light", "Night, unlit"), ["effect", "error"]].tolist() == pytest.approx(
        [theirs.params[name], theirs.bse[name]], abs=2e-3
    )


def test_variance_inflation_and_cramers_v_agree_with_statsmodels_and_scipy(sample):
    labels = ["Urban or rural", "Pedestrian involved", "Cyclist involved", "Motorcyclist involved"]
    design = np.column_stack([*(sample[label].cat.codes for label in labels), np.ones(len(sample))])
    theirs = [variance_inflation_factor(design, at) for at in range(4)]
    assert association.variance_inflation(sample, labels).tolist() == pytest.approx(theirs, rel=1e-4)
    table = pd.crosstab(sample["Road class"], sample["Urban or rural"])
    assert association.association(sample, "Road class", "Urban or rural") == pytest.approx(
        stats.contingency.association(table), abs=1e-3
    )


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals_and_tests_agree_with_other_libraries(events, others):
    total = events + others
    assert intervals.share(events, total)[1:] == pytest.approx(
        tuple(stats.binomtest(events, total).proportion_ci(method="wilson")), abs=1e-6
    )
    tail = stats.binom.sf(events, total, 0.4) + stats.binom.pmf(events, total, 0.4) / 2
    assert intervals.change_p(events, others, lengths=(2, 3)) == pytest.approx(
        2 * min(tail, 1 - tail), abs=1e-9
    )


@settings(max_examples=90, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["fdr_bh", "fdr_by", "holm"]))
def test_corrections_for_many_tests_agree_with_statsmodels(seed, method):
    p = np.random.default_rng(seed).random(15) ** 5
    assert intervals.discoveries(p, method).tolist() == multipletests(p, 0.05, method)[0].tolist()


def test_errors_for_people_are_clustered_by_crash_as_in_statsmodels(sample):
    people = per_unit(sample.select(Selection(values={"District": ("Gironde", "Nord")})), "person")
    people = people.where(people["light"].notna().to_numpy())
    ours = regress(people, people.severe, {"light": people.coded("light")}, by_district=False).terms
    model = smf.logit("y ~ light", pd.DataFrame({"y": people.severe.astype(int), "light": people["light"]}))
    clusters = {"groups": pd.factorize(people["crash"])[0], "use_correction": False}
    plain, theirs = model.fit(disp=False), model.fit(disp=False, cov_type="cluster", cov_kwds=clusters)
    term = "light[T.night-unlit]"
    assert ours.loc[("light", "night-unlit"), "error"] == pytest.approx(theirs.bse[term], rel=0.005)
    assert theirs.bse[term] > 1.05 * plain.bse[term]


def test_a_casualty_interval_covers_the_truth_where_a_poisson_one_does_not(sample):
    random, each = np.random.default_rng(0), sample["casualties"].to_numpy() ** 2
    drawn = [random.choice(each, crashes) for crashes in random.poisson(2000, 1000)]
    totals, squares = (np.array([(years**power).sum() for years in drawn]) for power in (1, 2))
    truth = 2000 * each.mean()
    for spread, (least, most) in ((squares, (0.91, 0.98)), (None, (0, 0.75))):
        _, low, high = intervals.rate(totals, squares=spread)
        assert least < ((low < truth) & (truth < high)).mean() < most
    # Ten crashes of three casualties each say as much as ten crashes do.
    assert intervals.rate(30, squares=90)[1:] == pytest.approx(3 * stats.chi2.ppf([0.025, 0.975], [20, 22]) / 2)
