"""Whether a column gives the severity away, judged by its values."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.stats import binom

from core.records import words
from core.records.guess.thresholds import MOST_CODES, NEARLY_ALL
from core.records.profiles import HARMS, Harm

_FEWEST = 5  # Records on each side of a cut, below which nothing can be judged.
_GIVEN_AWAY, _NEAR_COPY = 0.4, 0.1  # Shares of the log loss left; no road or weather leaves under the first.
_NEVER_WRONG = 10  # Records that a value needs before its always being severe counts.
_NO_CHANCE = 1e-12  # So small because a file has thousands of values to try.
_BINS, _BIN_ROWS, _PROBED = 50, 30, 50_000  # Most groups of a number, fewest rows in one, and rows looked at.
_MOST_READ, _UNLIKELY = 200, 0.001  # Values whose words are read, and the chance that is none.
_PRIOR = 0.5  # The weight, in records, of the overall share in each value's own.


class Outcome(NamedTuple):
    level: np.ndarray
    """Each row's severity, or NaN."""
    severe_from: int
    harms: tuple[Harm | None, ...] = ()
    """What each level means."""
    crash: np.ndarray | None = None
    """Where a crash has several rows and `level` is its own, a number that they share."""

    @property
    def from_unhurt(self) -> bool:
        return self.harms[:1] == ("none",)


def reveals_severity(codes: np.ndarray, outcome: Outcome, *, known_factor: bool = False) -> bool:
    """Whether one column tells some level from those below far better than any road or weather could."""
    if outcome.crash is not None:
        codes, outcome = _one_a_crash(codes, outcome, outcome.crash)
    known = ~np.isnan(outcome.level)
    if not known.any():
        return False
    level = outcome.level[known].astype(int)
    width = level.max() + 1
    cells = (codes[known].astype(int) + 1) * width + level
    counts = np.bincount(cells, minlength=(cells.max() // width + 1) * width).reshape(-1, width)
    counts = counts[counts.any(axis=1)]
    sizes = counts.sum(axis=1)
    for start in range(1, width):
        worse = counts[:, start:].sum(axis=1)
        if min(worse.sum(), (sizes - worse).sum()) < _FEWEST:
            continue
        if _share_unexplained(worse, sizes) < (_NEAR_COPY if known_factor else _GIVEN_AWAY):
            return True
        # A value such as "post-mortem" is too rare to explain much, but is never wrong.
        by_chance = sizes * np.log(worse.sum() / sizes.sum()) > np.log(_NO_CHANCE)
        always = (worse == sizes) & (sizes >= _NEVER_WRONG) & ~by_chance
        if start >= outcome.severe_from and always.any() and not known_factor:
            return True
    return False


def _one_a_crash(codes: np.ndarray, outcome: Outcome, crash: np.ndarray) -> tuple[np.ndarray, Outcome]:
    """Each crash's most telling value. Its rows are not separate evidence, and one of them may say it all."""
    slots = codes.astype(int) + 1
    level = np.nan_to_num(outcome.level)
    risk = (np.bincount(slots, level) + _FEWEST * level.mean()) / (np.bincount(slots) + _FEWEST)
    ranks = np.argsort(risk)
    worst, levels = np.zeros(crash.max() + 1, int), np.full(crash.max() + 1, np.nan)
    np.maximum.at(worst, crash, np.argsort(ranks)[slots])
    np.fmax.at(levels, crash, outcome.level)
    return ranks[worst] - 1, outcome._replace(level=levels, crash=None)


def states_harm(values: pd.Categorical, outcome: Outcome) -> bool:
    """Whether some values say that somebody was hurt, or nobody was, and the severities bear them out."""
    known, order = ~np.isnan(outcome.level), list[str | None]([None, *HARMS])
    for code, value in enumerate(values.categories if len(values.categories) <= _MOST_READ else ()):
        harm = None if words.names(value, "vague", "not_harm") else words.harm_of(value)
        if harm is None or (rows := known & (values.codes == code)).sum() < _FEWEST:
            continue
        # “Injured” says no more than that somebody was hurt.
        start = order.index("possible" if harm in ("slight", "injured") else harm)
        reached = [at for at, each in enumerate(outcome.harms) if order.index(each) >= start]
        fits = outcome.level == 0 if harm == "none" else outcome.level >= min(reached, default=1)
        share, usual = fits[rows].mean(), fits[known].mean()
        if share >= NEARLY_ALL and usual < 1 and binom.sf(fits[rows].sum() - 1, rows.sum(), usual) < _UNLIKELY:
            return True
    return False


def needs_harm(values: np.ndarray, outcome: Outcome) -> bool:
    """Whether a count is never above zero at the lowest level, which chance cannot explain."""
    lowest, counted = outcome.level == 0, (values > 0) & ~np.isnan(outcome.level)
    if not outcome.from_unhurt or (lowest & counted).any() or lowest.all():
        return False
    return bool(counted.sum() * np.log1p(-lowest.mean()) < np.log(_NO_CHANCE))


def binned(values: np.ndarray) -> np.ndarray:
    """Numbers in groups. A common value, such as zero, has one of its own."""
    codes, distinct = pd.factorize(values)
    if len(distinct) <= MOST_CODES:
        return codes
    edges = np.nanquantile(
        values[:: len(values) // _PROBED + 1], np.linspace(0, 1, min(len(values) // _BIN_ROWS, _BINS) + 2)
    )
    return np.where(codes < 0, -1, np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))


def _share_unexplained(worse: np.ndarray, sizes: np.ndarray) -> float:
    """The log loss of predicting from each value's share of worse records, as a share of the loss without."""
    base, with_values, without = worse.sum() / sizes.sum(), 0.0, 0.0
    for count, share in ((worse, base), (sizes - worse, 1 - base)):
        # Each record is predicted from the others, or any column with many values would look perfect.
        predicted = (np.maximum(count - 1, 0) + _PRIOR * share) / (sizes - _PRIOR)
        with_values -= count @ np.log(predicted)
        without -= count.sum() * np.log(share)
    return with_values / without
