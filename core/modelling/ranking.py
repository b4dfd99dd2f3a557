"""Six ways to rank fields by how much they say about severity. A higher score is better."""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from sklearn.ensemble import ExtraTreesClassifier
lazy from sklearn.metrics import mutual_info_score

from core.modelling.encoding import Batch, Encoder

RELIEF_PROBES = 300
_RELIEF_POOL = 3000
_RELIEF_NEIGHBOURS = 10


def contingency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Counts of each pair of codes from 0, without empty rows or columns."""
    width = int(second.max(initial=0)) + 1
    size = (int(first.max(initial=0)) + 1) * width
    cells = first.astype(np.intp)
    cells *= width
    cells += second
    table = np.bincount(cells, minlength=size).reshape(-1, width)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def chi_square(table: np.ndarray) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom."""
    if not table.size:
        return 0, 0
    found = stats.chi2_contingency(table, correction=False)
    return float(found.statistic), int(found.dof)


def _information(first: np.ndarray, second: np.ndarray) -> float:
    return mutual_info_score(None, None, contingency=contingency(first, second))


def _evidence(statistic: float, freedom: int) -> float:
    """A chi-square statistic as a z-score (Wilson-Hilferty): p-values this small all round to zero."""
    if freedom < 1:
        return 0
    return float(((statistic / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom)))


def _chi_square(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    return np.array([_evidence(*chi_square(contingency(slots, batch.y))) for slots in encoder.slots(batch.x).T])


def _kruskal_wallis(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    """Whether severity ranks differ between a field's values. SciPy would rank them again for each field."""
    ranks = pd.Series(batch.y).rank().to_numpy()
    ranks = (ranks - ranks.mean()) / ranks.std(ddof=1)
    scores = []
    for slots in encoder.slots(batch.x).T:
        sizes = np.bincount(slots)
        statistic = (np.bincount(slots, ranks)[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
        scores.append(_evidence(statistic, int((sizes > 0).sum()) - 1))
    return np.array(scores)


def _mrmr(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    """Greedily, the field with most information on severity less its mean overlap with those chosen."""
    slots = np.ascontiguousarray(encoder.slots(batch.x).T)
    relevance = np.array([_information(column, batch.y) for column in slots])
    overlap, scores = np.zeros(len(slots)), np.zeros(len(slots))
    for chosen in range(len(slots)):
        best = int(np.where(scores > 0, -np.inf, relevance - overlap / max(chosen, 1)).argmax())
        scores[best] = len(slots) - chosen
        for other in np.flatnonzero(scores == 0):
            overlap[other] += _information(slots[other], slots[best])
    return scores


def _extra_trees(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    # Each tree draws its own sample, so that together they still see a large dataset.
    drawn = min(len(batch.y), 25_000)
    trees = ExtraTreesClassifier(
        50, min_samples_leaf=20, bootstrap=True, max_samples=drawn, n_jobs=-1, random_state=seed
    )
    return trees.fit(encoder.filled(batch.x), batch.y).feature_importances_


def _rfe(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    """Drop the field with the smallest ridge coefficients and refit, from cross-products summed once."""
    x = encoder.scores(batch.x).astype(float)
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)
    gram, moments = x.T @ x + np.eye(x.shape[1]), x.T @ np.eye(batch.y.max() + 1)[batch.y]
    left, scores = list(range(x.shape[1])), np.zeros(x.shape[1])
    for survived in range(x.shape[1]):
        weights = np.linalg.solve(gram[np.ix_(left, left)], moments[left])
        scores[left.pop(int((weights**2).sum(axis=1).argmin()))] = survived
    return scores


def _relief_f(batch: Batch, encoder: Encoder, seed: int) -> np.ndarray:
    """Kononenko's Relief-F from random probes: how much more a field differs at near misses than near hits."""
    random = np.random.default_rng(seed)
    categorical = np.array([bool(coding.categories) for coding in encoder.codings])
    x = np.where(categorical, batch.x, encoder.slots(batch.x) / np.maximum(encoder.sizes - 1, 1)).astype(
        np.float32
    )
    shares = np.bincount(batch.y) / len(batch.y)
    pools = [
        random.permutation(np.flatnonzero(batch.y == level))[:_RELIEF_POOL] for level in range(len(shares))
    ]
    scores = np.zeros(x.shape[1])
    probes = random.permutation(len(x))[:RELIEF_PROBES]
    for level, pool in enumerate(pools):
        candidates = x[pool]
        for probe in probes:
            gaps = np.minimum(abs(candidates - x[probe]), 1)[pool != probe]
            near = gaps[np.argsort(gaps.sum(axis=1))[:_RELIEF_NEIGHBOURS]]
            own = batch.y[probe]
            weight = -1 if level == own else shares[level] / (1 - shares[own])
            scores += near.sum(axis=0) / max(len(near), 1) * weight
    return scores / len(probes)


@dataclass(frozen=True)
class Selector:
    label: Template
    score: Callable[[Batch, Encoder, int], np.ndarray]


SELECTORS = {
    "relief-f": Selector(t"Relief-F", _relief_f),
    "extra-trees": Selector(t"Extra Trees", _extra_trees),
    "rfe": Selector(t"RFE", _rfe),
    "mrmr": Selector(t"mRMR", _mrmr),
    "chi-square": Selector(t"Chi-square", _chi_square),
    "kruskal-wallis": Selector(t"Kruskal-Wallis", _kruskal_wallis),
}


def rank(selector: str, batch: Batch, encoder: Encoder, seed: int = 0) -> np.ndarray:
    """Columns from the most telling to the least."""
    return np.argsort(-SELECTORS[selector].score(batch, encoder, seed), kind="stable")
