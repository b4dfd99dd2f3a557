"""Searching a learner's settings under a time budget, on training records only."""

from dataclasses import replace
from typing import Any

import numpy as np
lazy import optuna

from core.modelling.encoding import Batch
from core.modelling.learners import LEARNERS
from core.modelling.learners.base import Task
from core.modelling.metrics import auc
from core.modelling.recipe import Settings


def tune(task: Task, train: Batch, check: Batch, seconds: float) -> Settings:
    """The settings with the best AUC on `check`. The recipe's own compete too. The last trial may overrun."""
    entry = LEARNERS[task.recipe.learner]

    def merit(settings: Settings) -> float:
        learner = entry.make(replace(task, recipe=task.recipe.but(settings=settings)))
        learner.fit(train, check)
        risk = learner.probabilities(check.x)[:, task.severe_from :].sum(axis=1)
        return float(np.nan_to_num(auc(check.y >= task.severe_from, risk)))

    def attempt(trial: Any) -> float:
        if trial.number == 0:
            return merit(task.recipe.settings)
        for name, (low, high) in entry.space.items():
            (trial.suggest_int if isinstance(low, int) else trial.suggest_float)(name, low, high, log=True)
        return merit(trial.params)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=task.recipe.seed))
    study.optimize(attempt, timeout=seconds)
    return study.best_params or task.recipe.settings
