"""Choosing the stretches that hold most harm for their length, with each crash counted once."""

import heapq

import numpy as np
import pandas as pd
from scipy import sparse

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
    cells_of, taken = crashes_on.T.tocsr(), np.full(len(values), -1)
    worth, left = (
        prior + np.bincount(cell, values[point], len(stroke)),
        lines.cells["metres"].to_numpy(copy=True),
    )
    fits = np.append(stroke[window - 1 :] == stroke[: max(len(stroke) - window + 1, 0)], np.zeros(window, bool))

    def density(start: int) -> float:
        length = left[start : start + window].sum()
        return worth[start : start + window].sum() / length if length else 0

    starts = np.flatnonzero(fits)
    sums, lengths = (np.append(0, np.cumsum(each)) for each in (worth, left))
    first = (sums[starts + window] - sums[starts]) / (lengths[starts + window] - lengths[starts])
    # Equal windows are taken in no order of place.
    first *= 1 + 1e-9 * np.random.default_rng(0).random(len(first))
    waiting, chosen = list(zip((-first).tolist(), starts.tolist(), strict=True)), []
    heapq.heapify(waiting)
    while waiting and -waiting[0][0] > 1e-12:
        was, start = heapq.heappop(waiting)
        if (now := density(start)) < -was * (1 - 1e-6):
            heapq.heappush(waiting, (-now, start))
            continue
        if (length := left[start : start + window].sum()) > metres:
            break
        metres -= length
        for each in (start + np.flatnonzero(left[start : start + window])).tolist():
            own = crashes_on.indices[crashes_on.indptr[each] : crashes_on.indptr[each + 1]]
            taken[own := own[taken[own] < 0]] = each
            np.subtract.at(worth, *_spread(cells_of, own, values))
            worth[each] = left[each] = 0
            chosen.append(each)
        for near in range(max(start - window + 1, 0), start + window):
            if fits[near] and (now := density(near)):
                heapq.heappush(waiting, (-now, near))
    return np.array(chosen, int), taken


def runs(lines: Lines, chosen: np.ndarray) -> pd.Series:
    """The corridor of each chosen cell, by cell."""
    cells = np.sort(chosen)
    apart = (np.diff(cells, prepend=-2) > 1) | (
        np.diff(lines.cells["stroke"].to_numpy()[cells], prepend=-1) > 0
    )
    return pd.Series(np.cumsum(apart) - 1, cells)


def _spread(
    cells_of: sparse.csr_array, crashes: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every cell that some crashes lie on, with the crash's value."""
    starts, sizes = cells_of.indptr[crashes], cells_of.indptr[crashes + 1] - cells_of.indptr[crashes]
    places = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return cells_of.indices[places], np.repeat(values[crashes], sizes)
