"""Which counts to hide in a published table, so that neither they nor its totals give a small one away."""

from itertools import pairwise

import numpy as np
lazy from scipy.sparse.csgraph import dijkstra


def hidden_cells(counts: np.ndarray, least: int) -> np.ndarray:
    """For a grid whose rows and columns each have a known total. NaN is no count."""
    hidden, before = counts < least, -1
    while before != (before := int(hidden.sum())):
        for values, marks in (*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)):
            _cover(values, marks, least)
    # That can still leave a cell as the only link between two blocks. It is safe on a ring of hidden cells,
    # round which one case can be moved with no total changing.
    safe, height = np.zeros_like(hidden), len(counts)
    for row, column in np.argwhere((counts > 0) & (counts < least)):
        if not safe[row, column]:
            costs = np.where(hidden, 1e-3, np.nan_to_num(counts))
            costs[row, column], steps = 0, np.zeros((sum(counts.shape),) * 2)
            steps[:height, height:], steps[height:, :height] = costs * (counts >= 1), costs.T
            previous, node = dijkstra(steps, indices=height + column, return_predecessors=True)[1], row
            while (last := previous[node]) >= 0:
                cell = min(node, last), max(node, last) - height
                hidden[cell] = safe[cell] = True
                node = last
    return hidden


def hidden_rows(counts: np.ndarray, least: int) -> np.ndarray:
    """For columns that are parts of one another, such as deaths and KSI, each with a known total."""
    order, hidden = np.argsort(-np.nansum(counts, axis=0), kind="stable"), counts < least
    for wider, part in pairwise(order):
        rest = counts[:, wider] - counts[:, part]
        hidden[:, part] |= (rest > 0) & (rest < least) & ~(rest < 0).any()
    before = -1
    while before != (before := int(hidden.sum())):
        hidden[:, order] = np.logical_or.accumulate(hidden[:, order], axis=1)
        # The two least may add up to a third, as the killed and the seriously injured do.
        hidden[:, order[-2:]] |= hidden[:, order[-1:]] & (len(order) > 2)
        for values, marks in zip(counts.T, hidden.T, strict=True):
            _cover(values, marks, least)
    return hidden & ~np.isnan(counts)


def _cover(values: np.ndarray, hidden: np.ndarray, least: int) -> None:
    """Hide the smallest others too, until those hidden are several and together are not few."""
    for at in np.argsort(values):
        if hidden.any() and (hidden.sum() < 2 or np.nansum(values[hidden]) < least) and values[at] >= 0:
            hidden[at] = True
