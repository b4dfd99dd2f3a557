"""XGBoost: severe or not, then which level on each side. On few records, half of it is a regression."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic_core import from_json
lazy import xgboost as xgb
lazy from scipy.special import expit, logit, softmax

from core.modelling.encoding import Batch
from core.modelling.learners import additive
from core.modelling.learners.base import Arrays, Learner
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
# So many records bear deeper trees, of which a quarter as many reach the same score.
_MANY, _DEEPER, _MOST_DEEP_ROUNDS = 250_000, {"max_depth": 7, "min_child_weight": 20}, 100
_SKETCHED = 30_000  # Enough records to place the bins.
_FEW = 15_000  # From about so many records, trees alone do as well as with a regression.


class XGBoost(TreeLearner):
    libraries = ("xgboost",)
    _settled: list[tuple[int, float]] | None = None
    """On few records, the rounds and the regression's penalty that the records kept back chose, by stage."""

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
        boosters = self.boosters(train, check)
        pairs = [(_stage(train, *stage), _stage(check, *stage)) for stage in self.stages if len(train.y) < _FEW]
        if not pairs or not all(len(kept.y) for _, kept in pairs):
            return boosted_arrays(list(map(_document, boosters)))
        regressions = [additive.best_regression(self.task.encoder, *pair) for pair in pairs]
        self._settled = [(a.num_boosted_rounds(), b.alpha) for a, b in zip(boosters, regressions, strict=True)]
        return self._blend(boosters, regressions, train)

    def refitted(self, train: Batch, check: Batch) -> Learner:
        if self._settled is None:
            return self
        everything, boosters, regressions = train.joined(check), [], []
        for stage, (rounds, penalty) in zip(self.stages, self._settled, strict=True):
            own = _stage(everything, *stage)
            # More records bear more rounds, and a stop after very few is mostly chance.
            boosters.append(xgb.train(self._settings(own), _binned(own), int(1.2 * rounds) + 5))
            regressions.append(additive.regression(self.task.encoder, own, penalty))
        learner = XGBoost(self.task)
        learner.hold(self._blend(boosters, regressions, everything))
        return learner

    def _blend(self, boosters: list[xgb.Booster], regressions: list[Any], train: Batch) -> Arrays:
        """The mean of the two in log-odds."""
        trees, base = _boosted_trees(list(map(_document, boosters)))
        for at, (stage, regression) in enumerate(zip(self.stages, regressions, strict=True)):
            trees += additive.as_trees(regression, self.task.encoder, _stage(train, *stage).x, at)
            base[at] += regression.intercept_[0]
        halved = [replace(tree, values=np.divide(tree.values, 2)) for tree in trees]
        return tree_arrays(halved, np.divide(base, 2))

    def boosters(self, train: Batch, check: Batch) -> list[xgb.Booster]:
        pairs = [(_stage(train, *stage), _stage(check, *stage)) for stage in self.stages] or [(train, check)]
        return [self._boost(fitted, kept) for fitted, kept in pairs]

    def _boost(self, train: Batch, check: Batch) -> xgb.Booster:
        settings = self._settings(train)
        if not len(check.y):
            return xgb.train(settings, _binned(train), 1)
        # Tuned settings may learn more slowly than those that the lower limit suits.
        deep = _DEEPER.items() <= settings.items() and not self.task.recipe.settings
        return xgb.train(
            settings,
            _binned(train),
            _MOST_DEEP_ROUNDS if deep else _MOST_ROUNDS,
            evals=[(xgb.DMatrix(check.x, check.y, weight=check.weight), "check")],
            callbacks=[xgb.callback.EarlyStopping(rounds=_PATIENCE, save_best=True)],
            verbose_eval=False,
        )

    def _settings(self, train: Batch) -> dict[str, Any]:
        # More records of the rarest level bear longer steps, which reach the same score in half the time.
        rarest = np.bincount(train.y).min()
        sized = {"eta": float(np.clip(0.25 * (rarest / 35_000) ** 0.4, 0.13, 0.3))}
        sized |= _DEEPER if len(train.y) >= _MANY and rarest >= _MANY / 10 else {}
        levels = {"objective": "multi:softprob", "num_class": self.task.levels}
        goal = {"objective": "binary:logistic"} if self.stages else levels
        return _SETTINGS | goal | sized | self.task.recipe.settings | {"seed": self.task.recipe.seed}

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


def _binned(batch: Batch) -> xgb.DMatrix:
    binned, step = partial(xgb.QuantileDMatrix, max_bin=_SETTINGS["max_bin"]), len(batch.y) // _SKETCHED
    return binned(batch.x, batch.y, weight=batch.weight, ref=binned(batch.x[::step]) if step > 1 else None)


def _document(booster: xgb.Booster) -> Any:
    return from_json(booster.save_raw("json"))


def boosted_arrays(documents: list[Any]) -> Arrays:
    """From XGBoost's JSON for each stage, or for one model of all levels. Other keys are passed over."""
    return tree_arrays(*_boosted_trees(documents))


def _boosted_trees(documents: list[Any]) -> tuple[list[Grown], list[float]]:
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
    return trees, base


def _stage(batch: Batch, low: int, cut: int, high: int) -> Batch:
    inside = (batch.y >= low) & (batch.y < high)
    rows = slice(None) if inside.all() else inside
    return Batch(batch.x[rows], batch.y[rows] >= cut, None if batch.weight is None else batch.weight[rows])
