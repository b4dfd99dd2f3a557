"""A penalised logistic regression written as trees, one a field, so that it can join a sum of trees.

Trees need many records to find the small effects that a regression adds up from a few.
"""

import warnings
from typing import Any

import numpy as np
lazy from scipy.special import log_expit
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from core.modelling.encoding import Batch, Coding, Encoder
from core.modelling.learners.trees import Grown

_PENALTIES = (100, 30, 10, 3)
_ABOVE_ALL = float(np.finfo(np.float32).max)


def regression(encoder: Encoder, train: Batch, penalty: float) -> Any:
    """A fitted regression of a yes or no on every slot of every field."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator = LogisticRegression(alpha=penalty, tol=1e-3)
        return estimator.fit(encoder.one_hot(train.x), train.y, sample_weight=train.weight)


def best_regression(encoder: Encoder, train: Batch, check: Batch) -> Any:
    """The penalty is eased for as long as that lowers the loss on `check`."""
    best, least = None, np.inf
    for penalty in _PENALTIES:
        fitted = regression(encoder, train, penalty)
        odds = fitted.decision_function(encoder.one_hot(check.x))
        loss = -np.average(log_expit(np.where(check.y, odds, -odds)), weights=check.weight)
        if loss >= least:
            break
        best, least = fitted, loss
    return best


def as_trees(estimator: Any, encoder: Encoder, x: np.ndarray, output: int) -> list[Grown]:
    """Trees whose sum is the regression's log-odds, less its intercept. `x` is what it was fitted to."""
    effects = np.split(estimator.coef_[0], np.cumsum(encoder.sizes)[:-1])
    return [
        _tree(at, coding, effects[at], np.bincount(coding.slots(x[:, at]), minlength=coding.size), output)
        for at, coding in enumerate(encoder.codings)
    ]


def _tree(field: int, coding: Coding, effects: np.ndarray, records: np.ndarray, output: int) -> Grown:
    """Each node halves a run of slots. A number's last slot is for missing values, which always go right."""
    starts = np.arange(coding.size) if coding.categories else np.array([0, *coding.edges, _ABOVE_ALL])
    runs, left = [(0, coding.size)], []
    for low, high in runs:
        left.append(len(runs) if high - low > 1 else -1)
        if high - low > 1:
            runs += (low, (low + high) // 2), ((low + high) // 2, high)
    lows, highs = np.array(runs).T
    # SHAP divides by a node's cover, so an empty slot has a little.
    covered = np.append(0, np.cumsum(records + 1e-3))
    return Grown(
        left=left,
        right=[child + 1 for child in left],
        fields=np.full(len(runs), field),
        cuts=starts[(lows + highs) // 2],
        missing_left=np.zeros(len(runs)),
        covers=covered[highs] - covered[lows],
        values=effects[lows],
        output=output,
    )
