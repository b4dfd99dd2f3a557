"""Choosing the stretches that hold most harm for their length, with each crash counted once."""

import heapq
from itertools import islice, repeat

import numpy as np
import pandas as pd
lazy from scipy import sparse

from core.analysis.sites.layouts import Lines


def choose(
    lines: Lines, prior: np.ndarray, values: np.ndarray, metres: float, window: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The cells chosen up to some metres, in order, and for each crash the cell that took it, or -1.

    `prior` is by cell and `values` by crash. The densest window of cells goes next. One that overlaps those
    already chosen is judged on the rest of it, so corridors grow and join, and none is shorter than a window.
    """
    window, stroke = window or lines.window, lines.cells["stroke"].to_numpy()
    point, cell = (lines.pairs[each].to_numpy() for each in ("point", "cell"))
    crashes_on = sparse.csr_array((np.ones(len(cell), bool), (cell, point)), (len(stroke), len(values)))
    amounts, sizes = prior + np.bincount(cell, values[point], len(stroke)), lines.cells["metres"].to_numpy()
    fits = np.append(stroke[window - 1 :] == stroke[: max(len(stroke) - window + 1, 0)], np.zeros(window, bool))
    starts = np.flatnonzero(fits)
    sums, lengths = (np.append(0, np.cumsum(each)) for each in (amounts, sizes))
    first = (sums[starts + window] - sums[starts]) / (lengths[starts + window] - lengths[starts])
    # Equal windows are taken in no order of place.
    first *= 1 + 1e-9 * np.random.default_rng(0).random(len(first))
    order = np.argsort(-first)
    # Most windows are never reached, so each joins the heap only when the one before it has left.
    unseen = zip((-first[order]).data, starts[order].data, repeat(True))
    waiting, chosen = list(islice(unseen, 1)), []
    # The loop reads a few numbers at a time, which plain views do far faster than arrays.
    worth, left, value, taken = (
        np.array(each).data for each in (amounts, sizes, values, np.full(len(values), -1))
    )
    (crash_at, crashes), (cell_at, cells) = (
        (each.indptr.data, each.indices.data) for each in (crashes_on, crashes_on.T.tocsr())
    )

    def density(start: int) -> float:
        length = sum(left[start : start + window])
        return sum(worth[start : start + window]) / length if length else 0

    while waiting and -waiting[0][0] > 1e-12:
        was, start, fresh = heapq.heappop(waiting)
        for following in islice(unseen, fresh):
            heapq.heappush(waiting, following)
        if (now := density(start)) < -was * (1 - 1e-6):
            heapq.heappush(waiting, (-now, start, False))
            continue
        if (metres := metres - sum(left[start : start + window])) < 0:
            break
        for each in filter(left.__getitem__, range(start, start + window)):
            for crash in crashes[crash_at[each] : crash_at[each + 1]]:
                if taken[crash] < 0:
                    taken[crash] = each
                    for other in cells[cell_at[crash] : cell_at[crash + 1]]:
                        worth[other] -= value[crash]
            worth[each] = left[each] = 0
            chosen.append(each)
        for near in range(max(start - window + 1, 0), start + window):
            if fits[near] and (now := density(near)):
                heapq.heappush(waiting, (-now, near, False))
    return np.array(chosen, int), np.array(taken)


def runs(lines: Lines, chosen: np.ndarray) -> pd.Series:
    """The corridor of each chosen cell, by cell."""
    cells = np.sort(chosen)
    apart = (np.diff(cells, prepend=-2) > 1) | (
        np.diff(lines.cells["stroke"].to_numpy()[cells], prepend=-1) > 0
    )
    return pd.Series(np.cumsum(apart) - 1, cells)
