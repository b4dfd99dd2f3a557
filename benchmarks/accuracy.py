"""The default model on agencies' small files, beside the usual learners on the same fields and splits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from core.modelling import metrics
from core.modelling.problem import Problem, pose
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.importing import import_files

SEEDS = range(5)
FILES = {
    "West Yorkshire": "gb-stats19-2024/*.csv",
    "Leeds": "gb-leeds/*.csv",
    "Sheffield": "gb-sheffield/*.csv",
    "Great Britain, 2022": "gb-stats19-2022/collision*.csv",
    "Barcelona": "es-barcelona/*.csv",
    "Addis Ababa": "et-addis/*.csv",
}


def _logistic(x: np.ndarray, y: np.ndarray, check: np.ndarray) -> Any:
    return LogisticRegressionCV(alphas=np.logspace(0, 2.5, 6), cv=3, scoring="neg_log_loss", tol=1e-3).fit(x, y)


def _xgboost(x: np.ndarray, y: np.ndarray, check: np.ndarray) -> Any:
    estimator = XGBClassifier(n_estimators=500, max_depth=4, learning_rate=0.1, early_stopping_rounds=20)
    return estimator.fit(x[~check], y[~check], eval_set=[(x[check], y[check])], verbose=False)


def _usual(problem: Problem, fit: Any) -> metrics.Scores:
    """On one-hot categories and standardised numbers, picking a level as `threshold` does."""
    fold, frame = problem.folds[0], problem.records.frame([each.id for each in problem.fields])
    rows, numbers = np.append(fold.fit, fold.check), frame.select_dtypes("number").columns
    if len(numbers):
        frame[numbers] = StandardScaler().fit(frame[numbers].take(rows)).transform(frame[numbers])
    x, y = pd.get_dummies(frame, dummy_na=True).fillna(0).to_numpy(np.float32), problem.y
    chances = fit(x[rows], y[rows], np.isin(rows, fold.check)).predict_proba(x[fold.test])
    picked = (chances / np.bincount(y[rows])).argmax(axis=1)
    return metrics.score(y[fold.test], picked, chances, problem.scale.severe_from)


def table(agencies: Path) -> None:
    print("\n| File | Crashes | Logistic regression | XGBoost | Roadlens |\n|---|---|---|---|---|")
    for name, pattern in FILES.items():
        dataset, found = import_files(sorted(agencies.glob(pattern)), name), []
        for recipe in (Recipe(seed=seed) for seed in SEEDS):
            scores = [_usual(pose(dataset, recipe), fit) for fit in (_logistic, _xgboost)]
            scores.append(train(dataset, recipe).card.outcome.scores)
            found.append([(each.metrics["auc_severe"], each.metrics["g_mean"]) for each in scores])
        cells = (f"{auc:.3f} / {g_mean:.2f}" for auc, g_mean in np.mean(found, axis=0))
        print(f"| {name} | {len(dataset):,} | {' | '.join(cells)} |", flush=True)
