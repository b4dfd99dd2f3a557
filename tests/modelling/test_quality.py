"""The promised scores, on the real sample."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from core.modelling.balancing import STRATEGIES
from core.modelling.comparison import Plan, compare
from core.modelling.learners import LEARNERS
from core.modelling.recipe import Recipe
from core.modelling.studies import resampled_before_split
from core.modelling.training import Shared, train

SHARED = Shared()


@pytest.mark.slow
def test_the_default_model_over_five_seeds(sample):
    models = [train(sample, Recipe(seed=seed)) for seed in range(5)]
    scores = [model.card.outcome.scores.metrics for model in models]
    assert np.mean([each["auc_severe"] for each in scores]) >= 0.84
    assert np.mean([each["g_mean"] for each in scores]) >= 0.595
    assert not {"grav", "Num_Acc"} & {source for field in models[0].card.fields for source in field.sources}


@pytest.fixture(scope="module")
def part(sample):
    return replace(sample, table=sample.table.iloc[::3].reset_index(drop=True), people=None)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.slow
def test_every_learner_ranks_severe_crashes(part, learner):
    model = train(part, Recipe(learner=learner), shared=SHARED)
    assert model.card.outcome.scores.metrics["auc_severe"] > 0.75


@pytest.mark.parametrize("balance", STRATEGIES)
@pytest.mark.slow
def test_probabilities_are_calibrated_after_every_strategy(part, balance):
    model = train(part, Recipe(balance=balance), shared=SHARED)
    held_out = model.unseen(part)
    risk = model.probabilities(model.frame(held_out))[:, 1:].sum(axis=1)
    real, stated = calibration_curve(held_out.severe, risk, n_bins=10, strategy="quantile")
    assert abs(real - stated).mean() < 0.02
    assert model.card.outcome.scores.metrics["calibration_error"] == pytest.approx(
        abs(real - stated).mean(), abs=1e-3
    )


@pytest.fixture(scope="module")
def shuffled(sample):
    table = sample.table.iloc[::4].reset_index(drop=True)
    table["severity"] = table["severity"].sample(frac=1, random_state=0).array
    return replace(sample, table=table, people=None)


def test_shuffled_severities_score_at_chance_under_every_strategy(shuffled):
    comparison = compare(shuffled, Plan(learners=("xgboost",), strategies=tuple(STRATEGIES)))
    assert len(comparison.finished) == 10
    for _, outcome in comparison.finished:
        assert outcome.scores.metrics["auc_severe"] == pytest.approx(0.5, abs=0.025)
        assert outcome.scores.metrics["macro_recall"] == pytest.approx(1 / 3, abs=0.03)
    assert comparison.recommendation().endswith("cannot be told from chance, so none is recommended.")


def test_resampling_before_the_split_claims_a_score_even_on_noise(shuffled):
    found = resampled_before_split(
        shuffled, Recipe(learner="knn", balance="smote-enn", settings={"neighbours": 1})
    )
    assert found["claimed"]["macro_f1"] > 0.8
    assert found["honest"]["macro_f1"] < 0.36
