"""Held-out records reach nothing that learns."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UnsupportedError
from core.modelling import training
from core.modelling.balancing import STRATEGIES
from core.modelling.problem import pose
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import VALIDATIONS, Recipe
from core.records.dataset import Selection

LATER = Recipe(validation="later")


@pytest.fixture(scope="module")
def poisoned(small):
    """The same training records, with every field and severity of the held-out ones scrambled."""
    test, table, random = pose(small, LATER).folds[0].test, small.table.copy(), np.random.default_rng(0)
    for label in [*small.features, "severity"]:
        values = table[label].array.take(random.integers(len(table), size=len(test)))
        table.loc[test, label] = values * 50 if label in small.fields and small.fields[label].number else values
    return replace(small, table=table)


@pytest.mark.parametrize(
    "changes",
    [{"balance": name} for name in STRATEGIES]
    + [{"selector": name, "keep": 6} for name in SELECTORS]
    + [{"learner": "mlp"}, {"split_by": "Urban or rural"}, {"most_missing": 0.05}],
    ids=str,
)
def test_held_out_records_change_no_encoder_selector_sampler_learner_or_calibrator(small, poisoned, changes):
    first, second = (training.train(each, LATER.but(**changes)) for each in (small, poisoned))
    for one, other in zip(first.parts, second.parts, strict=True):
        assert one.layout == other.layout
        np.testing.assert_equal(one.learner.arrays, other.learner.arrays)
    assert first.card.outcome.check_g_mean == second.card.outcome.check_g_mean
    assert first.card.outcome.scores != second.card.outcome.scores


def test_held_out_records_do_not_reach_the_tuner(small, poisoned, monkeypatch):
    given_to_it, tune = [], training.tune

    def spy(task, fit, check, seconds):
        given_to_it.append(
            [task.encoder, *(array.tobytes() for each in (fit, check) for array in (each.x, each.y))]
        )
        return tune(task, fit, check, seconds)

    monkeypatch.setattr(training, "tune", spy)
    for dataset in (small, poisoned):
        training.train(dataset, LATER.but(learner="tree", tune_seconds=0.2))
    assert given_to_it[0] == given_to_it[1]


def test_tuning_improves_on_poor_settings(small):
    poor = Recipe(learner="tree", settings={"max_depth": 1})
    tuned = training.train(small, poor.but(tune_seconds=1))
    assert tuned.parts[0].layout.settings["max_depth"] > 1


@pytest.mark.parametrize("validation", VALIDATIONS)
def test_people_from_one_crash_stay_on_one_side(sample, validation):
    problem = pose(sample, Recipe(unit="person", validation=validation))
    crash = problem.records["crash"].to_numpy()
    assert len(crash) == 238_272
    for fold in problem.folds:
        parts = [np.unique(crash[rows]) for rows in (fold.fit, fold.check, fold.test)]
        assert sum(map(len, parts)) == len(np.unique(np.concatenate(parts))) == 106_584


def test_later_periods_and_districts_are_held_out_whole(small):
    later, districts = (pose(small, Recipe(validation=name)).folds[0] for name in ("later", "districts"))
    assert small["date"][later.test].min() > small["date"][np.append(later.fit, later.check)].max()
    assert not set(small["District"][districts.test]) & set(small["District"][districts.fit])


def test_five_folds_score_each_record_once_and_never_those_that_choose(small):
    folds = pose(small, Recipe(validation="kfold")).folds
    assert sorted(np.concatenate([folds[0].check, *(fold.test for fold in folds)])) == list(range(len(small)))
    assert training.train(small, Recipe(validation="kfold")).card.outcome.scores.records == len(small) - len(
        folds[0].check
    )


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_split_is_stratified_and_ignores_row_order(small, seed):
    backwards = replace(small, table=small.table.iloc[::-1].reset_index(drop=True))
    first, second = (pose(each, Recipe(seed=seed)).folds[0].test for each in (small, backwards))
    assert set(small["crash"][first]) == set(backwards["crash"][second])
    assert np.allclose(np.bincount(small.level[first]), np.bincount(small.level) / 5, atol=1)


def test_what_to_predict(sample, simulated):
    one_district = Selection(values={"District": ("Rhône",)})
    cyclists = training.train(sample, Recipe(selection=one_district, unit="cyclist", target="severe"))
    assert cyclists.scale.labels == ("Not severe", "Severe")
    assert {"age", "sex", "light"} <= set(cyclists.fields)
    assert pose(sample, Recipe(target="fatal")).y.sum() == 5900
    assert pose(sample, Recipe(unit="person", target="fatal")).y.sum() == 3498 + 2780
    for after in (True, False):
        assert (
            "probable-cause" in [field.id for field in pose(simulated, Recipe(after_the_fact=after)).fields]
        ) == after


def test_separate_models_each_predict_their_own_records(small):
    model = training.train(small, Recipe(split_by="Urban or rural"))
    frame, (_, rural) = model.frame(small), model.parts
    frame = frame[frame["urban-or-rural"] == "rural"]
    own = rural.layout.calibrator.apply(rural.learner.probabilities(rural.layout.encoder.encode(frame)))
    assert np.allclose(model.probabilities(frame), own)


def test_one_severity_level_says_why_it_cannot_be_learned(small):
    with pytest.raises(UnsupportedError, match="Every selected crash is “Slight”"):
        pose(replace(small, table=small.table[small.level == 0].reset_index(drop=True)), Recipe())
