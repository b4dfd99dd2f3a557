"""95% intervals and tests for counts and shares.

Most first charts need these, and loading `scipy.stats` or statsmodels takes longer than the chart.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Z = 1.959964
ALPHA = 0.05
FEWEST_STABLE = 20
"""A rate on fewer crashes is marked as unstable."""


@np.errstate(invalid="ignore", divide="ignore")
def rate(
    events: ArrayLike, exposure: ArrayLike = 1, *, squares: ArrayLike | None = None
) -> tuple[np.ndarray, ...]:
    """Events per unit of exposure, with the exact Poisson interval (Garwood 1936).

    Casualties come several to a crash. `squares`, the sum of each crash's count squared, widens theirs.
    """
    events, exposure = np.asarray(events, float), np.asarray(exposure, float)
    clump = _clump(events, squares)
    low = np.where(events > 0, special.gammaincinv(events / clump, ALPHA / 2), 0)
    high = special.gammaincinv(events / clump + 1, 1 - ALPHA / 2)
    return events / exposure, low * clump / exposure, high * clump / exposure


@np.errstate(invalid="ignore", divide="ignore")
def share(events: ArrayLike, total: ArrayLike) -> tuple[np.ndarray, ...]:
    """A proportion with Wilson's interval."""
    events, total = np.asarray(events, float), np.asarray(total, float)
    centre, margin = events + Z**2 / 2, Z * np.sqrt(events * (total - events) / total + Z**2 / 4)
    return events / total, *np.clip(np.array([centre - margin, centre + margin]) / (total + Z**2), 0, 1)


def change_p(
    before: ArrayLike,
    after: ArrayLike,
    *,
    lengths: tuple[float, float] = (1, 1),
    squares: ArrayLike | None = None,
) -> np.ndarray:
    """The two-sided mid-p that two Poisson counts, from periods of these lengths, have one rate."""
    before, after = np.asarray(before, float), np.asarray(after, float)
    clump = _clump(before + after, squares)
    before, after, first = before / clump, after / clump, lengths[0] / sum(lengths)
    at_least = np.where(before > 0, special.betainc(before, after + 1, first), 1)
    above = np.where(after > 0, special.betainc(before + 1, after, first), 0)
    tail = (at_least + above) / 2
    return 2 * np.minimum(tail, 1 - tail)


def two_sided(z: ArrayLike) -> np.ndarray:
    """The p-value of a z-score."""
    return 2 * special.ndtr(-np.abs(np.asarray(z, float)))


def discoveries(p: np.ndarray, method: str = "fdr_bh") -> np.ndarray:
    """Which of many tests stand at 5%: of false discoveries (`fdr_by` if they overlap), or by `holm` of any."""
    order, ranks, found = np.argsort(p), np.arange(1, len(p) + 1), np.zeros(len(p), bool)
    if method == "holm":
        found[order] = np.logical_and.accumulate(p[order] * ranks[::-1] <= ALPHA)
    else:
        passed = p[order] * len(p) * ((1 / ranks).sum() if method == "fdr_by" else 1) <= ALPHA * ranks
        found[order] = np.logical_or.accumulate(passed[::-1])[::-1]
    return found


def _clump(events: np.ndarray, squares: ArrayLike | None) -> np.ndarray:
    summed = np.asarray(events if squares is None else squares, float)
    each = summed / np.maximum(events, 1)
    return np.maximum(each, 1)
