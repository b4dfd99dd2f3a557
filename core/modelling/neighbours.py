"""Nearest neighbours in time that grows with n log n, not n²."""

import numpy as np
lazy from scipy.spatial import KDTree

# The search skips a branch unless it could hold a point four times nearer than those found (Arya et al. 1998).
_SLACK = 3


def index(points: np.ndarray) -> KDTree:
    """A search tree over some records."""
    return KDTree(points, leafsize=32, balanced_tree=False)


def nearest(tree: KDTree, points: np.ndarray, k: int) -> np.ndarray:
    """The rows of each record's nearest in a tree."""
    slack = _SLACK if tree.n > 5000 else 0
    return tree.query(points, range(1, min(k, tree.n) + 1), eps=slack, workers=-1)[1]


def nearest_others(points: np.ndarray, k: int) -> np.ndarray:
    """Each point's `k` nearest, itself apart."""
    tree = index(points)
    found = np.empty((len(points), min(k + 1, len(points))), int)
    # In the tree's own order, one query leaves in the cache what the next needs.
    found[tree.indices] = nearest(tree, points[tree.indices], k + 1)
    # Among equal points, a point need not be its own first neighbour.
    itself = found == np.arange(len(points))[:, None]
    itself[:, -1] |= ~itself.any(axis=1)
    return found[~itself].reshape(len(points), -1)
