"""The simulation's effects must come out with the right sign, context and size."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from core.analysis import factors
from core.analysis.rules import rules
from core.explain import case
from core.explain.attribution import explain
from core.explain.population import Change, expected_change, summed
from core.modelling.training import train
from core.records.samples import simulated_portugal
from core.records.simulation import EFFECTS, SHARES
from core.text import slug

SIDES = ("urban", "rural")
NEUTRAL = {
    "Light": "Daylight",
    "Crash type": "Single vehicle",
    "Probable cause": "Distraction",
    "Weather": "Good",
}


def test_the_simulation_has_its_stated_shares_and_is_the_same_each_time(simulated):
    assert pd.Series(simulated.banded("severity")).value_counts(normalize=True).to_dict() == pytest.approx(
        SHARES, abs=0.003
    )
    assert (
        simulated_portugal(500).about.digest
        == simulated_portugal(500).about.digest
        != simulated_portugal(500, seed=1).about.digest
    )


@pytest.mark.parametrize(("field", "value"), EFFECTS)
def test_in_odds_ratios(simulated, field, value):
    table = factors.odds_ratios(simulated).set_index(["side", "field", "value"])
    for side, planted in zip(SIDES, EFFECTS[field, value], strict=True):
        row = table.loc[side, slug(field), value]
        assert abs(row["effect"] - planted) < 3 * row["error"] < 0.5


@pytest.mark.parametrize(("field", "value"), EFFECTS)
def test_in_shap_values(simulated, simulated_model, field, value):
    found = explain(simulated_model, simulated, rows=6000)
    values, cells = found.attribution.values[slug(field)].to_numpy(), found.records[field]
    gaps = [
        values[(found.groups.values == s) & (cells == value)].mean()
        - values[(found.groups.values == s) & (cells == NEUTRAL[field])].mean()
        for s in SIDES
    ]
    planted = np.array(EFFECTS[field, value])
    assert np.sign(gaps).tolist() == np.sign(planted).tolist()
    # SHAP gives half of an interaction to the context, which draws each side halfway to their mean.
    assert gaps == pytest.approx((planted + planted.mean()) / 2, abs=0.35)
    if planted[0] != planted[1]:
        assert np.sign(gaps[1] - gaps[0]) == np.sign(planted[1] - planted[0])


def test_in_the_what_if_for_one_crash(simulated, simulated_model):
    start = case.typical(simulated_model, simulated) | {slug(field): value for field, value in NEUTRAL.items()}
    for field, value in [("Light", "Night, unlit"), ("Crash type", "Pedestrian run over")]:
        table = case.by_context(simulated_model, {"a": start, "b": start | {slug(field): value}}, simulated)
        odds = logit(table[["serious", "fatal"]].sum(axis=1))
        assert [odds[side, "b"] - odds[side, "a"] for side in SIDES] == pytest.approx(
            EFFECTS[field, value], abs=0.5
        )


def test_in_the_what_if_for_all_crashes():
    change, covered, ratios = Change(field="Light", old=("Night, unlit",), new="Night, lit"), [], []
    for seed in range(5):
        dataset = simulated_portugal(60_000, seed=seed)
        found = summed(expected_change(train(dataset), dataset, change), ["context"]).set_index(
            ["outcome", "context"]
        )
        for side, planted in zip(SIDES, EFFECTS["Light", "Night, unlit"], strict=True):
            unlit = ((dataset["Light"] == "Night, unlit") & (dataset["Urban or rural"] == side)).to_numpy()
            share, row = dataset.severe[unlit].mean(), found.loc["severe", side]
            true_change = unlit.sum() * (expit(logit(share) - planted) - share)
            assert row["changed"] == unlit.sum()
            covered.append(row["low"] < true_change < row["high"])
        ratios.append(row["gap"] / true_change)
        assert found.loc["fatal", "rural"]["gap"] < 0
    assert sum(covered) >= 9
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_exactly_the_planted_differences_are_claimed(simulated):
    claimed = factors.contrasts(simulated).query("claimed").set_index(["field", "value"])["times"]
    assert {key: times > 1 for key, times in claimed.items()} == {
        (slug(field), value): rural > urban
        for (field, value), (urban, rural) in EFFECTS.items()
        if urban != rural
    }


@pytest.mark.parametrize("seed", range(4))
def test_no_difference_is_claimed_where_there_is_none(seed):
    assert not factors.contrasts(simulated_portugal(60_000, seed=seed, same_effects=True))["claimed"].any()


def test_the_riskiest_rule_names_a_planted_effect(simulated):
    assert any(value in rules(simulated)["rule"].iloc[0] for _, value in EFFECTS)
