"""Is a change beyond the usual variation? Weather, traffic and recording move counts far more than Poisson.

A month's rate wanders about its level with a variance that the series itself shows, as in a negative binomial.
"""

import numpy as np
import pandas as pd
lazy from scipy import special

from core.analysis import intervals

_CARRY_OVER = 0.4  # The correlation of one month's wandering with the next's. A year or two cannot show it.
_SEASONAL = 0.6  # The same, with the season left in.
_PRIOR, _PRIOR_MONTHS = 0.06**2, 2  # A usual variance, worth so many months, for series too short to say.
_MEMORY = 60  # Months before the later period's end that count as usual.


@np.errstate(invalid="ignore", divide="ignore")
def compare(
    counts: np.ndarray, squares: np.ndarray, days: np.ndarray, before: range, after: range
) -> pd.DataFrame:
    """For each column of some monthly counts: `before`, `after`, `change` in per cent, its interval and `p`.

    `days` is each cell's exposure, and zero where it is unknown. The periods are ranges of rows.
    """
    first, second = counts[before].sum(axis=0), counts[after].sum(axis=0)
    clump = np.maximum(squares.sum(axis=0) / np.maximum(counts.sum(axis=0), 1), 1)
    rows = np.arange(len(counts))[:, None]
    group = np.isin(rows, after) + 2 * np.isin(rows, before)
    if set(np.mod(before, 12)) == set(np.mod(after, 12)) and len(before) % 12 == len(after) % 12:
        # Each month against the same month a year before, which takes the season out. Leap days are ignored.
        lengths, earlier = (np.array([len(before)]), np.array([len(after)])), np.roll(counts, 12, axis=0)
        paired = (
            (days > 0)
            & np.roll(days > 0, 12, axis=0)
            & (rows >= max(12, after.stop - _MEMORY))
            & (rows < after.stop)
        )
        wander, freedom = _wander(counts, (counts + earlier) * paired, group == 1, clump, paired=True)
        # An upheaval in the later period must not pass for usual. The year before, season and all, bounds that.
        year = (rows < max(before.stop, 12)) & (rows >= before.stop - 12) & (group != 1)
        bound, enough = _wander(counts, days * year, group * 0, clump)
        wander = np.where(enough >= 6, np.minimum(wander, 3 * bound), wander)
        extra = wander * (_of_mean(len(before)) + _of_mean(len(after))) / 2
    else:
        lengths, ends = (days[before].sum(axis=0), days[after].sum(axis=0)), (*before, *after)
        near = (group > 0) | ((rows > min(ends) - 12) & (rows < max(max(ends) + 1, 12)))
        wander, freedom = _wander(counts, days * near, group, clump)
        # A small district's few months may hide a season that it shares with the rest. Seasons last, too.
        wander = np.maximum(wander, wander.mean())
        extra = wander * (_of_mean(len(before), _SEASONAL) + _of_mean(len(after), _SEASONAL))

    chance = 1 / (first / clump + 0.5) + 1 / (second / clump + 0.5)
    freedom = (freedom + _PRIOR_MONTHS) * ((chance + extra) / extra) ** 2
    widened = (first + second) * clump * (1 + extra / chance)
    z = special.ndtri(intervals.change_p(first, second, lengths=lengths, squares=widened) / 2)
    ratio = second / first * lengths[0] / lengths[1]
    margin = np.exp(special.stdtrit(freedom, 1 - intervals.ALPHA / 2) * np.sqrt(chance + extra))
    found = pd.DataFrame({"change": ratio, "low": ratio / margin, "high": ratio * margin}) * 100 - 100
    found[(first / clump < intervals.FEWEST_STABLE) | (second == 0)] = np.nan
    p = 2 * special.stdtr(freedom, z.clip(-40))
    return found.assign(before=first, after=second, p=np.nan_to_num(p, nan=1), rose=ratio > 1)


def _of_mean(months: np.ndarray | int, carry_over: float = _CARRY_OVER) -> np.ndarray:
    """The variance of the mean of some months' wandering, as a share of one month's."""
    n, r = np.maximum(months, 1), carry_over
    return ((1 + r) / (1 - r) - 2 * r * (1 - r**n) / (n * (1 - r) ** 2)) / n


def _wander(
    counts: np.ndarray, exposure: np.ndarray, group: np.ndarray, clump: np.ndarray, *, paired: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the log rate about each group's own, beyond chance, and its degrees of freedom."""
    pearson, freedom, weight = np.zeros((3, counts.shape[1]))
    for each in np.unique(group):
        own = exposure * (group == each)
        months, rate = (own > 0).sum(axis=0), np.nan_to_num((counts * (own > 0)).sum(axis=0) / own.sum(axis=0))
        variance = own * rate * (1 - rate if paired else 1)
        pearson += np.where(variance > 0, (counts - own * rate) ** 2 / variance, 0).sum(axis=0)
        freedom += np.maximum(months - 1, 0) * variance.any(axis=0)
        weight += variance.sum(axis=0) * (1 - _of_mean(months))
    # With few crashes the excess is mostly noise, and the prior stands in.
    excess = np.maximum(np.nan_to_num((pearson - clump * freedom) / weight, posinf=0, neginf=0), 0)
    trust = freedom * np.nan_to_num(weight * _PRIOR / (weight * _PRIOR + clump * freedom / 10))
    return (trust * excess + _PRIOR_MONTHS * _PRIOR) / (trust + _PRIOR_MONTHS), freedom
