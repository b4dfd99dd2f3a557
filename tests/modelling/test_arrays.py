"""What a learner keeps as arrays gives what its library's own object gives."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shap
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_approximation import RBFSampler

from core.modelling.encoding import Batch, Coding, Encoder
from core.modelling.learners import LEARNERS
from core.modelling.learners.additive import best_regression
from core.modelling.learners.base import Task, shares
from core.modelling.learners.forests import forest_arrays
from core.modelling.model import task_for
from core.modelling.problem import pose
from core.modelling.recipe import Recipe
from core.modelling.training import encode


def posed(dataset, **settings):
    problem = pose(dataset, recipe := Recipe(**settings))
    pool, check, levels = encode(problem, problem.folds[0], recipe)
    learner = LEARNERS[recipe.learner].make(task_for(pool.encoder, levels, recipe, problem.scale))
    weighted = Batch(pool.batch.x, pool.batch.y, 1.0 + pool.batch.y)
    return learner, weighted, check


@pytest.mark.parametrize("target", ["levels", "severe"])
@pytest.mark.parametrize("name", ["tree", "forest", "boosting", "logistic", "bayes", "svm"])
def test_against_scikit_learn_and_shap(small, name, target):
    learner, train, check = posed(small, learner=name, target=target)
    estimator, inputs = learner.estimator(train, check), learner.inputs(check.x)
    learner.hold(learner.extract(estimator))
    if name == "svm":
        sampler = RBFSampler(gamma=0.05, n_components=400, random_state=0)
        margins = estimator.decision_function(sampler.fit_transform(learner.task.encoder.scores(check.x)))
        theirs = shares(margins.reshape(len(margins), -1))
    else:
        theirs = estimator.predict_proba(inputs)
    assert np.allclose(learner.probabilities(check.x), theirs, rtol=0, atol=1e-5)
    if name in ("tree", "forest", "boosting"):
        values = shap.TreeExplainer(estimator).shap_values(inputs[:40]).reshape(*inputs[:40].shape, -1)
        ours = learner.contributions(check.x[:40], range(learner.task.levels))[..., :-1]
        assert np.allclose(ours, values.swapaxes(1, 2), rtol=0, atol=1e-5)


@pytest.mark.parametrize("ordered", [True, False])
def test_against_xgboost(small, ordered, monkeypatch):
    monkeypatch.setattr("core.modelling.learners.boosted._FEW", 0)
    learner, train, check = posed(small, ordered=ordered)
    learner.fit(train, check)
    assert np.isnan(check.x).any()
    margins = [
        each.predict(xgboost.DMatrix(check.x), output_margin=True) for each in learner.boosters(train, check)
    ]
    assert np.allclose(
        learner.probabilities(check.x), learner.link(np.column_stack(margins)), rtol=0, atol=1e-6
    )


def test_on_few_records_xgboost_is_the_mean_of_its_trees_and_a_regression(small):
    learner, train, check = posed(small, target="severe")
    learner.fit(train, check)
    encoder, (booster,) = learner.task.encoder, learner.boosters(train, check)
    regression, slots = best_regression(encoder, train, check), encoder.one_hot(check.x)
    trees = booster.predict(xgboost.DMatrix(check.x), pred_contribs=True)
    odds = (trees.sum(axis=1) + regression.decision_function(slots)) / 2
    assert np.allclose(learner.probabilities(check.x), shares(odds[:, None]), rtol=0, atol=1e-5)
    # A regression's SHAP value is a field's effect less its mean effect.
    effects = (slots.toarray() - encoder.one_hot(train.x).mean(axis=0)) * regression.coef_
    by_field = np.add.reduceat(effects, np.cumsum(encoder.sizes) - encoder.sizes, axis=1)
    found = learner.contributions(check.x, range(1, 2))[:, 0, :-1]
    assert np.allclose(found, (trees[:, :-1] + by_field) / 2, rtol=0, atol=1e-4)


def test_against_torch():
    done = subprocess.run(
        [sys.executable, "-W", "error", Path(__file__).with_name("with_torch.py")],
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["mlp", "dnn", "cnn", "lstm", "rnn", "focal"], done.stderr


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.floats(-1e9, 1e9) | st.floats(-1e9, 1e9, width=32))
def test_a_number_at_or_beside_a_threshold_goes_the_way_that_scikit_learn_sends_it(threshold):
    stump = {
        "children_left": [1, -1, -1],
        "children_right": [2, -1, -1],
        "feature": [0, -2, -2],
        "threshold": [threshold, 0, 0],
        "weighted_n_node_samples": [2, 1, 1],
        "value": [[0.5, 0.5], [1, 0], [0, 1]],
    }
    learner = LEARNERS["tree"].make(Task(Encoder(codings=(Coding(field="Age"),)), 2, 1, Recipe()))
    learner.hold(forest_arrays([{name: np.array(each) for name, each in stump.items()}]))
    x = np.nextafter(np.float32(threshold), np.array([-np.inf, threshold, np.inf], np.float32))
    assert learner.probabilities(x[:, None])[:, 0].tolist() == (x.astype(float) <= threshold).tolist()
