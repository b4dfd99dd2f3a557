"""Balancing, ranking and scoring, against other libraries and planted effects."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from imblearn.over_sampling import BorderlineSMOTE
from imblearn.under_sampling import EditedNearestNeighbours
from scipy import stats
from sklearn import metrics as reference
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler

from core.modelling import balancing, ranking
from core.modelling.metrics import score
from core.modelling.neighbours import nearest_others
from core.modelling.problem import pose
from core.modelling.recipe import Recipe
from core.modelling.training import encode


def pool_of(dataset, **settings):
    problem = pose(dataset, Recipe(**settings))
    return encode(problem, problem.folds[0], Recipe())[0]


@pytest.fixture(scope="module")
def pool(small):
    return pool_of(small)


@pytest.fixture(scope="module")
def cloud():
    random = np.random.default_rng(0)
    y = (random.random(800) < 0.2).astype(int)
    return random.normal(size=(800, 3)) + y[:, None], y


@pytest.mark.parametrize("name", ["smote", "borderline-smote", "adasyn", "smote-enn", "rose"])
def test_synthetic_records_hold_only_values_that_occur(pool, name):
    made = balancing.balance(pool, Recipe(balance=name))
    for ours, real in zip(np.nan_to_num(made.x, nan=-9).T, np.nan_to_num(pool.batch.x, nan=-9).T, strict=True):
        assert np.isin(ours, real).all()
    assert {row.tobytes() for row in made.x} - {row.tobytes() for row in pool.batch.x}


def test_class_counts_after_each_strategy(pool):
    def counts(**recipe):
        return np.bincount(balancing.balance(pool, Recipe(**recipe)).y).tolist()

    most, middle, fewest = pool.sizes.tolist()
    assert counts(balance="undersample") == [fewest] * 3
    assert counts(balance="undersample", ratio=0.5) == [2 * fewest, 2 * fewest, fewest]
    assert counts(balance="oversample") == counts(balance="smote") == counts(balance="adasyn") == [most] * 3
    assert counts(balance="smote", ratio=0.25) == [most, middle, round(most / 4)]
    assert counts(balance="rose") == [len(pool.batch.y) // 3] * 3


def test_class_weights_follow_the_portugal_study(pool):
    weight = balancing.balance(pool, Recipe(balance="weights", alpha=0.35)).weight
    slight, _, fatal = (weight[rows[0]] for rows in pool.members)
    assert fatal / slight == pytest.approx((pool.sizes[0] / pool.sizes[2]) ** 0.35)


def test_editing_agrees_with_imbalanced_learn(cloud):
    editor = EditedNearestNeighbours(sampling_strategy="all")
    editor.fit_resample(*cloud)
    assert np.flatnonzero(balancing.agrees_with_neighbours(*cloud)).tolist() == sorted(editor.sample_indices_)


def test_the_borderline_agrees_with_imbalanced_learn(cloud):
    (x, y), sampler = cloud, BorderlineSMOTE(random_state=0)
    sampler.fit_resample(x, y)
    ours = balancing.in_danger(y[nearest_others(x, 10)] != y[:, None]) & (y == 1)
    assert np.flatnonzero(ours).tolist() == sampler.in_danger_indices[1].tolist()


@pytest.mark.parametrize("selector", ranking.SELECTORS)
def test_every_selector_finds_the_planted_fields(simulated, selector):
    pool = pool_of(simulated)
    top = [pool.encoder.fields[at] for at in ranking.rank(selector, pool.batch, pool.encoder)[:5]]
    assert {"crash-type", "light"} <= set(top)
    assert not {"Hit and run", "Public holiday"} & set(top)


def test_recursive_elimination_agrees_with_scikit_learn(pool):
    x = StandardScaler().fit_transform(pool.encoder.scores(pool.batch.x).astype(float))
    theirs = RFE(RidgeClassifier(), n_features_to_select=1).fit(x, pool.batch.y).ranking_
    assert ranking.rank("rfe", pool.batch, pool.encoder)[:30].tolist() == np.argsort(theirs)[:30].tolist()


def test_rank_statistics_agree_with_pandas_and_scipy(pool):
    slots, y = pool.encoder.slots(pool.batch.x)[:, 5], pool.batch.y
    assert (ranking.contingency(slots, y) == pd.crosstab(slots, y)).all(axis=None)
    theirs = stats.kruskal(*(y[slots == value] for value in np.unique(slots))).pvalue
    ours = ranking.SELECTORS["kruskal-wallis"].score(pool.batch, pool.encoder, 0)[5]
    assert ours == pytest.approx(stats.norm.isf(theirs), rel=0.05)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 5))
def test_scores_agree_with_scikit_learn(seed, levels):
    random = np.random.default_rng(seed)
    y = np.append(np.arange(levels), random.integers(levels, size=300))
    chances = (random.dirichlet(np.ones(levels), len(y)) + 0.3 * np.eye(levels)[y]).round(1) / 1.3
    picked = chances.argmax(axis=1)
    ours = score(y, picked, chances, 1)
    theirs = {
        "g_mean": geometric_mean_score(y, picked),
        "macro_recall": reference.recall_score(y, picked, average="macro"),
        "macro_f1": reference.f1_score(y, picked, average="macro"),
        "weighted_f1": reference.f1_score(y, picked, average="weighted"),
        "accuracy": reference.f1_score(y, picked, average="micro"),
        "severe_precision": reference.precision_score(y > 0, picked > 0),
        "auc_severe": reference.roc_auc_score(y > 0, chances[:, 1:].sum(axis=1)),
    }
    assert {name: ours.metrics[name] for name in theirs} == pytest.approx(theirs, abs=1e-6)
    assert np.array_equal(ours.confusion, reference.confusion_matrix(y, picked))


def test_the_bootstrap_matches_the_binomial_and_redraws_whole_crashes():
    y = np.arange(2000) // 4 % 2
    picked = np.where(np.arange(2000) < 1600, y, 1 - y)
    widths = [
        np.ptp(
            score(y, picked, np.eye(2)[picked], 1, pd.DataFrame({"crash": np.arange(2000) // size})).interval(
                "accuracy"
            )
        )
        for size in (1, 4)
    ]
    assert widths == pytest.approx([2 * 1.96 * np.sqrt(0.16 / n) for n in (2000, 500)], rel=0.2)


def test_midnight_is_next_to_eleven_at_night(pool):
    at, x = pool.encoder.fields.index("hour"), pool.batch.x[:3].copy()
    x[:, at] = [23, 0, 1]
    late, midnight, early = pool.encoder.continuous(x)[:, at]
    assert np.linalg.norm(late - midnight) == pytest.approx(np.linalg.norm(early - midnight), rel=1e-4)
