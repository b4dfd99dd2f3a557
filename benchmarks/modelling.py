"""The studies' recipe on library defaults, and Roadlens, on the same fields and the same splits.

Loading libraries is outside the clock on both sides; encoding is inside it.
"""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import Timing, timed
from core.explain.attribution import explain
from core.modelling import balancing, metrics
from core.modelling.comparison import Plan, compare
from core.modelling.problem import pose
from core.modelling.recipe import Recipe
from core.modelling.training import encode, train
from core.records.dataset import Dataset, Selection
from core.records.samples import sample

SEEDS = range(5)
YEAR_2019 = Recipe(selection=Selection(end=date(2019, 12, 31)))


def _warm() -> Dataset:
    import imblearn.combine  # noqa: F401
    import shap  # noqa: F401
    import xgboost  # noqa: F401

    return sample()


def _one_hot(dataset: Dataset, recipe: Recipe) -> list[np.ndarray]:
    """Training and test fields, then training and test levels."""
    problem = pose(dataset, recipe)
    fold, frame = problem.folds[0], problem.records.frame(dataset.features)
    x = pd.get_dummies(frame, dtype=np.float32).fillna(-1).to_numpy(np.float32)
    training = np.append(fold.fit, fold.check)
    return [x[training], x[fold.test], problem.y[training], problem.y[fold.test]]


def _default(learner: str) -> Any:
    from sklearn.ensemble import RandomForestClassifier
    from xgboost import XGBClassifier

    return (RandomForestClassifier if learner == "forest" else XGBClassifier)(n_jobs=-1, random_state=0)


def _scores(estimator: Any, x: np.ndarray, y: np.ndarray) -> metrics.Scores:
    chances = estimator.predict_proba(x)
    return metrics.score(y, chances.argmax(axis=1), chances, 1)


def _g_mean(scores: metrics.Scores) -> str:
    return "G-mean {:.3f} ({:.3f} to {:.3f})".format(scores.metrics["g_mean"], *scores.interval("g_mean"))


def baseline_compare() -> Timing:
    from imblearn.over_sampling import SMOTE
    from imblearn.under_sampling import RandomUnderSampler

    def work(dataset: Dataset) -> float:
        x, test_x, y, test_y = _one_hot(dataset, Recipe())
        arms = [(x, y, None), (x, y, ((len(y) / np.bincount(y)) ** 0.35)[y])]
        arms += [(*sampler(random_state=0).fit_resample(x, y), None) for sampler in (RandomUnderSampler, SMOTE)]
        fits = (_default(name).fit(a, b, sample_weight=w) for a, b, w in arms for name in ("forest", "xgboost"))
        return max(_scores(fit, test_x, test_y).metrics["g_mean"] or 0 for fit in fits)

    best, seconds = timed(partial(work, _warm()))
    return Timing(seconds, f"best G-mean {best:.3f}")


def our_compare() -> Timing:
    plan = Plan(learners=("forest", "xgboost"), strategies=("none", "weights", "undersample", "smote"))
    found, seconds = timed(partial(compare, _warm(), plan))
    best = max(
        each.scores.metrics["g_mean"] or 0 for recipe, each in found.finished if recipe.balance != "threshold"
    )
    return Timing(seconds, f"best G-mean {best:.3f}")


def _over_seeds(work: Any) -> Timing:
    dataset = _warm()
    auc, seconds = np.mean([timed(partial(work, dataset, Recipe(seed=seed))) for seed in SEEDS], axis=0)
    return Timing(seconds, f"AUC {auc:.4f}")


def baseline_train() -> Timing:
    import shap

    def work(dataset: Dataset, recipe: Recipe) -> float | None:
        x, test_x, y, test_y = _one_hot(dataset, recipe)
        estimator = _default("xgboost").fit(x, y)
        shap.TreeExplainer(estimator).shap_values(test_x[:2000])
        return _scores(estimator, test_x, test_y).metrics["auc_severe"]

    return _over_seeds(work)


def our_train() -> Timing:
    def work(dataset: Dataset, recipe: Recipe) -> float | None:
        model = train(dataset, recipe)
        explain(model, dataset, rows=2000)
        return model.card.outcome.scores.metrics["auc_severe"]

    return _over_seeds(work)


def baseline_forest_shap() -> Timing:
    import shap

    x, test_x, y, test_y = _one_hot(_warm(), YEAR_2019)
    forest = _default("forest").fit(x, y)
    seconds = timed(partial(shap.TreeExplainer(forest).shap_values, test_x[:3], check_additivity=False))[1]
    return Timing(seconds / 3, f"AUC {_scores(forest, test_x, test_y).metrics['auc_severe']:.4f}")


def our_forest_shap() -> Timing:
    dataset = _warm().select(YEAR_2019.selection)
    model = train(dataset, YEAR_2019.but(learner="forest"))
    seconds = timed(partial(explain, model, dataset, rows=500))[1]
    return Timing(seconds / 500, f"AUC {model.card.outcome.scores.metrics['auc_severe']:.4f}")


def baseline_smote_enn() -> Timing:
    from imblearn.combine import SMOTEENN

    x, test_x, y, test_y = _one_hot(_warm(), YEAR_2019)
    balanced, seconds = timed(lambda: SMOTEENN(random_state=0, n_jobs=-1).fit_resample(x, y))
    return Timing(seconds, _g_mean(_scores(_default("xgboost").fit(*balanced), test_x, test_y)))


def our_smote_enn() -> Timing:
    dataset, recipe = _warm(), YEAR_2019.but(balance="smote-enn")
    problem = pose(dataset, recipe)
    fold = problem.folds[0]
    # All 47,000 training records, as in the baseline.
    everything = replace(fold, fit=np.append(fold.fit, fold.check))
    seconds = timed(lambda: balancing.balance(encode(problem, everything, recipe)[0], recipe))[1]
    return Timing(seconds, _g_mean(train(dataset, recipe).card.outcome.scores))


ROWS = {
    "Compare forest and XGBoost under four strategies": (baseline_compare, our_compare),
    "Train the default model and explain 2,000 records": (baseline_train, our_train),
    "SHAP for a random forest, a record": (baseline_forest_shap, our_forest_shap),
    "SMOTE-ENN at 47,000 records": (baseline_smote_enn, our_smote_enn),
}
