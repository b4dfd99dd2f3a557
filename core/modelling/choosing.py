"""Choosing between arms on the training records kept back, so that chance in one split does not decide."""

from collections.abc import Sequence

import numpy as np

from core.modelling.metrics import smoothed_g_mean
from core.modelling.model import Outcome
from core.modelling.problem import pooled_levels, share_kept_back
from core.modelling.recipe import Recipe

_FEWEST_FITTED = 200  # Of a level. With fewer, the share found among those kept back is mostly luck.
_STANDARD_ERRORS = 2


def merit(y: np.ndarray, predicted: np.ndarray, fitted: np.ndarray, severe_from: int) -> float:
    """The G-mean, with a rare level counted as its neighbour. `fitted` is the size of each level."""
    starts = [run[0] for run in pooled_levels(fitted, severe_from, _FEWEST_FITTED)]
    return smoothed_g_mean(*(np.searchsorted(starts[1:], each, "right") for each in (y, predicted)))


def choose(arms: Sequence[tuple[Recipe, Outcome]]) -> tuple[Recipe, Outcome]:
    """The arm nearest to the default recipe, unless another's merit is higher by more than chance."""
    usual = Recipe()
    plain = max(
        arms,
        key=lambda arm: (arm[0].balance == usual.balance, arm[0].learner == usual.learner, arm[1].check_g_mean),
    )
    top = max(arms, key=lambda arm: arm[1].check_g_mean)
    return top if top[1].check_g_mean - plain[1].check_g_mean > _STANDARD_ERRORS * _error(plain[1]) else plain


def _error(outcome: Outcome) -> float:
    """The standard error of a merit, at most: that of a mean of shares which are each a half."""
    fitted = np.array(outcome.before)
    share = share_kept_back(fitted.sum() + outcome.scores.records)
    runs = pooled_levels(fitted, outcome.scale.severe_from, _FEWEST_FITTED)
    kept_back = np.array([fitted[run].sum() for run in runs]) * share / (1 - share)
    return float(np.sqrt((0.25 / kept_back).sum()) / len(runs))
