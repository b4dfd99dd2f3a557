"""XGBoost: severe or not, then which level on each side."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import from_json
from scipy.special import expit, logit, softmax
lazy import xgboost as xgb

from core.modelling.encoding import Batch
from core.modelling.learners.base import Arrays
from core.modelling.learners.trees import Grown, TreeLearner, tree_arrays

_SETTINGS = {
    "max_depth": 5,
    "alpha": 5,
    # With fewer, a field's effect leaks to others that resemble it, such as from the light to the hour.
    "colsample_bytree": 1,
    "min_child_weight": 5,
    "lambda": 10,
    "max_bin": 128,
    "verbosity": 0,
}
_MOST_ROUNDS = 500
_PATIENCE = 12


class XGBoost(TreeLearner):
    libraries = ("xgboost",)

    @cached_property
    def stages(self) -> list[tuple[int, int, int]]:
        """Each stage sees the levels from `low` to before `high`, and asks whether one is at least `cut`."""
        levels, severe = self.task.levels, self.task.severe_from
        if not self.task.recipe.ordered and levels > 2:
            return []
        below = [(cut - 1, cut, severe) for cut in range(1, severe)]
        return [(0, severe, levels), *below, *((cut - 1, cut, levels) for cut in range(severe + 1, levels))]

    @property
    def outputs(self) -> int:
        return len(self.stages) or self.task.levels

    def learn(self, train: Batch, check: Batch) -> Arrays:
        return boosted_arrays([from_json(each.save_raw("json")) for each in self.boosters(train, check)])

    def boosters(self, train: Batch, check: Batch) -> list[xgb.Booster]:
        # More records bear longer steps: a million reach the same score in half the time.
        rate = float(np.clip(0.13 * (len(train.y) / 100_000) ** 0.4, 0.13, 0.3))
        if not self.stages:
            return [self._boost(train, check, eta=rate, objective="multi:softprob", num_class=self.task.levels)]
        return [
            self._boost(_stage(train, *stage), _stage(check, *stage), eta=rate, objective="binary:logistic")
            for stage in self.stages
        ]

    def _boost(self, train: Batch, check: Batch, **defaults: Any) -> xgb.Booster:
        settings = _SETTINGS | defaults | self.task.recipe.settings | {"seed": self.task.recipe.seed}
        fitted = xgb.QuantileDMatrix(train.x, train.y, weight=train.weight, max_bin=settings["max_bin"])
        if not len(check.y):
            return xgb.train(settings, fitted, 1)
        stop = xgb.callback.EarlyStopping(rounds=_PATIENCE, save_best=True)
        checked = [(xgb.DMatrix(check.x, check.y, weight=check.weight), "check")]
        return xgb.train(settings, fitted, _MOST_ROUNDS, evals=checked, callbacks=[stop], verbose_eval=False)

    def link(self, outputs: np.ndarray) -> np.ndarray:
        if not self.stages:
            return softmax(outputs, axis=1)
        probabilities = np.ones((len(outputs), self.task.levels))
        for (low, cut, high), output in zip(self.stages, outputs.T, strict=True):
            probabilities[:, low:cut] *= expit(-output)[:, None]
            probabilities[:, cut:high] *= expit(output)[:, None]
        return probabilities

    def bearing_on(self, levels: range) -> Iterable[int]:
        # A stage whose levels are all inside the outcome, or all outside, cannot change its probability.
        inside = [(len(set(range(low, high)) & set(levels)), high - low) for low, _, high in self.stages]
        found = [at for at, (some, every) in enumerate(inside) if 0 < some < every]
        return found if self.stages else super().bearing_on(levels)


def boosted_arrays(documents: list[Any]) -> Arrays:
    """From XGBoost's JSON for each stage, or for one model of all levels. Other keys are passed over."""
    trees, base = [], list[float]()
    for learner in (document["learner"] for document in documents):
        model = learner["gradient_booster"]["model"]
        trees += [
            Grown(
                left=tree["left_children"],
                right=tree["right_children"],
                fields=tree["split_indices"],
                cuts=tree["split_conditions"],
                missing_left=tree["default_left"],
                covers=tree["sum_hessian"],
                values=tree["split_conditions"],
                output=len(base) + output,
            )
            for tree, output in zip(model["trees"], model["tree_info"], strict=True)
        ]
        # A stage starts from a probability, which XGBoost keeps off 0 and 1; several levels, from log-odds.
        start = np.array(from_json(learner["learner_model_param"]["base_score"]), np.float32)
        base += (logit(start.clip(1e-6, 1 - 1e-6)) if len(start) == 1 else start).tolist()
    return tree_arrays(trees, base)


def _stage(batch: Batch, low: int, cut: int, high: int) -> Batch:
    inside = (batch.y >= low) & (batch.y < high)
    rows = slice(None) if inside.all() else inside
    return Batch(batch.x[rows], batch.y[rows] >= cut, None if batch.weight is None else batch.weight[rows])
