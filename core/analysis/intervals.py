"""95% intervals and tests for counts and shares.

Most first charts need these, and loading `scipy.stats` or statsmodels takes longer than the chart.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy import special

Z = 1.959964
ALPHA = 0.05
_MOST_PEAKS = 3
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
    lengths: tuple[Any, Any] = (1, 1),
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


@np.errstate(invalid="ignore", divide="ignore")
def unevenness(events: ArrayLike, exposure: ArrayLike = 1, *, shares: bool = False, clump: float = 1) -> float:
    """The p-value that some counts have one rate, or with `shares` one share of their `exposure`.

    Cells in which under two events are due are pooled, as Pearson's test overrates them.
    """
    events, exposure = np.broadcast_arrays(np.ravel(events).astype(float), np.ravel(exposure).astype(float))
    rate = events.sum() / exposure.sum()
    small = exposure * (min(rate, 1 - rate) if shares else rate) < 2 * clump
    events, due = (np.append(each[~small], each[small].sum()) for each in (events, exposure * rate))
    cells = ((events - due) ** 2 / (due * (1 - rate if shares else clump)))[due >= 1]
    return float(special.chdtrc(len(cells) - 1, cells.sum())) if len(cells) > 1 else 1


def apart(first: pd.Series, second: pd.Series, value: str = "value") -> bool:
    """Whether one figure is clearly above another, by their `low` and `high` (Newcombe's rule)."""
    return bool(
        first[value] - second[value] > np.hypot(first[value] - first["low"], second["high"] - second[value])
    )


def clear_peaks(counts: pd.Series, exposure: np.ndarray, clump: float = 1) -> list[Any]:
    """The highest rate, or up to three that are too close to part, if the rest lie clearly below."""
    rates = (counts / np.where(exposure > 0, exposure, np.nan)).dropna().sort_values(ascending=False)
    if len(rates) < 2 or unevenness(counts, exposure, clump=clump) >= ALPHA:
        return []
    variance = clump * (counts + 0.5) / pd.Series(exposure, counts.index) ** 2
    close = rates.iloc[0] - rates < Z * np.sqrt(variance[rates.index] + variance[rates.index[0]])
    peaks = [each for each in counts.index if close.get(each)]
    return peaks if len(peaks) <= min(_MOST_PEAKS, len(rates) / 2) else []
