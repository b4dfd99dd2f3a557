"""Newton's method for a penalised logistic regression whose every term is a value of a field.

No table of records by terms is made: the sums that a step needs are cross-tables of the fields. A record has
one district, so the districts' effects are eliminated from each step, and cost no more than their number.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
lazy from scipy import sparse
lazy from scipy.special import expit

_MOST_STEPS = 40
_STARTED_FROM_A_PART = 20_000


@dataclass(frozen=True)
class Factor:
    """A field, or several taken as one, which spares most of the cross-tables."""

    cells: np.ndarray
    """Each record's value, from 0."""
    terms: np.ndarray
    """Values × terms: 1 where a record with that value has that term."""

    def times(self, other: Factor) -> Factor:
        rows, columns = len(self.terms), len(other.terms)
        terms = np.hstack([self.terms.repeat(columns, axis=0), np.tile(other.terms, (rows, 1))])
        return Factor(self.cells * columns + other.cells, terms)


@dataclass(frozen=True)
class Design:
    """Effects and their penalties are in the order of the factors' terms, and then of the districts."""

    factors: Sequence[Factor]
    district: np.ndarray
    districts: int

    @classmethod
    def of(cls, fields: Sequence[Factor], district: np.ndarray, districts: int) -> Design:
        """Neighbouring fields are joined while a cross-table stays far smaller than the records."""
        factors = [fields[0]]
        for each in fields[1:]:
            if (3 * len(factors[-1].terms) * len(each.terms)) ** 2 <= len(district):
                factors[-1] = factors[-1].times(each)
            else:
                factors.append(each)
        # NumPy would otherwise widen the codes at every use.
        factors = [replace(each, cells=each.cells.astype(np.intp)) for each in factors]
        return cls(factors, district.astype(np.intp), districts)

    def take(self, rows: slice) -> Design:
        factors = [replace(each, cells=each.cells[rows].copy()) for each in self.factors]
        return Design(factors, self.district[rows].copy(), self.districts)

    def odds(self, effects: np.ndarray) -> np.ndarray:
        *own, places = np.split(effects, np.cumsum([each.terms.shape[1] for each in self.factors]))
        found = places[self.district]
        for each, part in zip(self.factors, own, strict=True):
            found += (each.terms @ part)[each.cells]
        return found

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Over the records that have each term."""
        own = [np.bincount(each.cells, values, len(each.terms)) @ each.terms for each in self.factors]
        return np.concatenate([*own, np.bincount(self.district, values, self.districts)])

    def curvature(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights summed by pairs of terms, by district and term, and by district."""

        def crossed(cells: np.ndarray, size: int, other: Factor) -> np.ndarray:
            width = len(other.terms)
            pairs = cells * width
            pairs += other.cells
            return np.bincount(pairs, weights, size * width).reshape(size, width) @ other.terms

        blocks = [
            [(each.terms.T * np.bincount(each.cells, weights, len(each.terms))) @ each.terms]
            * len(self.factors)
            for each in self.factors
        ]
        for (i, first), (j, second) in combinations(enumerate(self.factors), 2):
            blocks[i][j] = first.terms.T @ crossed(first.cells, len(first.terms), second)
            blocks[j][i] = blocks[i][j].T
        across = np.hstack([crossed(self.district, self.districts, each) for each in self.factors])
        return np.block(blocks), across, np.bincount(self.district, weights, self.districts)

    def matrix(self) -> sparse.csr_array:
        """Records × terms and districts."""
        own = [sparse.csr_array(each.terms)[each.cells] for each in self.factors]
        return sparse.hstack([*own, sparse.eye_array(self.districts, format="csr")[self.district]], "csr")


def fit(
    design: Design, outcome: np.ndarray, ridge: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All the effects, and the covariance of the terms' effects with all of them."""
    effects, terms = np.zeros(len(ridge)), len(ridge) - design.districts
    if len(outcome) > _STARTED_FROM_A_PART:
        # A tenth of the records gives a start from which all of them need only a few steps.
        tenth = slice(None, None, 10)
        effects = fit(design.take(tenth), outcome[tenth], ridge + 0.5, offset[tenth])[0]

    def tried(trial: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design.odds(trial) + offset
        softplus = odds.clip(0).sum() + np.log1p(np.exp(-abs(odds))).sum()
        return float(softplus - (odds * outcome).sum() + ridge @ trial**2 / 2), odds

    now, odds = tried(effects)
    for _ in range(_MOST_STEPS):
        fitted = expit(odds)
        among, across, places = design.curvature(fitted * (1 - fitted))
        places = places + ridge[terms:]
        scaled = across / places[:, None]
        inverse = np.linalg.inv(among + np.diag(ridge[:terms]) - across.T @ scaled)
        covariance = np.hstack([inverse, -inverse @ scaled.T])
        slope = design.sums(outcome - fitted) - ridge * effects
        step = covariance @ slope
        step = np.append(step, slope[terms:] / places - scaled @ step)
        while (then := tried(effects + step))[0] > now + 1e-6:
            step /= 2
        effects, (now, odds) = effects + step, then
        if step @ slope < 0.01:
            break
    return effects, covariance
