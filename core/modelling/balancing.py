"""The balancing strategies. Each sees only the records that a learner is fitted to.

The synthetic ones follow Chawla et al. (2002), Han et al. (2005), He et al. (2008), Batista et al. (2004) and
Menardi and Torelli (2014). They are written here because a valid synthetic record needs both its parents.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from string.templatelib import Template

import numpy as np

from core.errors import UnsupportedError
from core.modelling.encoding import Batch, Encoder
from core.modelling.neighbours import nearest_others
from core.modelling.recipe import Recipe
from core.records.ids import HOUR

_K = 5


@dataclass
class Pool:
    """Training records with their neighbours, found once for all strategies."""

    batch: Batch
    encoder: Encoder
    levels: list[str]
    _kin: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def members(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.batch.y == level) for level in range(len(self.levels))]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.batch.y)

    @cached_property
    def space(self) -> np.ndarray:
        return self.encoder.space(self.batch.x)

    @cached_property
    def strangers(self) -> np.ndarray:
        """Whether each of a record's ten nearest is of another level."""
        return self.batch.y[nearest_others(self.space, 2 * _K)] != self.batch.y[:, None]

    def kin(self, level: int) -> np.ndarray:
        """For each record of a level, the rows of its nearest of that level."""
        rows = self.members[level]
        if len(rows) <= _K:
            raise UnsupportedError(t"It needs six “{self.levels[level]}” training records and has {len(rows)}.")
        if level not in self._kin:
            self._kin[level] = rows[nearest_others(self.space[rows], _K)]
        return self._kin[level]

    def shortfalls(self, ratio: float) -> Iterator[tuple[int, int]]:
        """The levels under the target size, with the number that each lacks."""
        lacking = round(ratio * self.sizes.max()) - self.sizes
        return ((level, int(lacking[level])) for level in np.flatnonzero(lacking > 0).tolist())

    @cached_property
    def measures(self) -> dict[int, np.ndarray]:
        """The values that occur in each column where a value between two others makes sense."""
        columns = [at for at, c in enumerate(self.encoder.codings) if not c.categories and c.field != HOUR]
        seen = {at: np.unique(self.batch.x[:, at]) for at in columns}
        return {at: values[~np.isnan(values)] for at, values in seen.items() if not np.isnan(values).all()}


Random = np.random.Generator


def _unchanged(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    return pool.batch


def _weights(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    weight = ((len(pool.batch.y) / pool.sizes) ** recipe.alpha)[pool.batch.y]
    return Batch(pool.batch.x, pool.batch.y, weight / weight.mean())


def _undersample(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    if (fewest := pool.sizes.min()) <= _K:
        name = pool.levels[pool.sizes.argmin()]
        raise UnsupportedError(t"It would leave {fewest} of each level, as many as “{name}” has.")
    most = round(fewest / recipe.ratio)
    return pool.batch.take(np.concatenate([random.permutation(rows)[:most] for rows in pool.members]))


def _oversample(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    copies = [random.choice(pool.members[level], lacking) for level, lacking in pool.shortfalls(recipe.ratio)]
    return pool.batch.take(np.concatenate([np.arange(len(pool.batch.y)), *copies]))


def _smote(pool: Pool, recipe: Recipe, random: Random, emphasis: np.ndarray | None = None) -> Batch:
    """New records between a record and a neighbour of its level. `emphasis` weights the choice of the first."""
    xs, ys = [pool.batch.x], [pool.batch.y]
    for level, lacking in pool.shortfalls(recipe.ratio):
        rows, kin = pool.members[level], pool.kin(level)
        chances = np.ones(len(rows)) if emphasis is None else emphasis[rows].astype(float)
        if not chances.any():
            raise UnsupportedError(t"No “{pool.levels[level]}” record lies on the border with another level.")
        chosen = random.choice(len(rows), lacking, p=chances / chances.sum())
        first, second = pool.batch.x[rows[chosen]], pool.batch.x[kin[chosen, random.integers(_K, size=lacking)]]
        step = random.random((lacking, 1), np.float32)
        child = np.where(random.random(first.shape, np.float32) < step, second, first)
        for at, seen in pool.measures.items():
            between = first[:, at] + step[:, 0] * (second[:, at] - first[:, at])
            child[:, at] = np.where(np.isnan(between), child[:, at], _snap(between, seen))
        xs.append(child)
        ys.append(np.full(lacking, level))
    return Batch(np.concatenate(xs), np.concatenate(ys))


def in_danger(strangers: np.ndarray) -> np.ndarray:
    """Records with at least half their neighbours of other levels, but not all: those are noise."""
    share = strangers.mean(axis=1)
    return (share >= 0.5) & (share < 1)


def _borderline(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    return _smote(pool, recipe, random, in_danger(pool.strangers))


def _adasyn(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    return _smote(pool, recipe, random, pool.strangers[:, :_K].sum(axis=1))


def agrees_with_neighbours(space: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Edited nearest neighbours: a record stays if its three nearest are all of its level."""
    return (y[nearest_others(space, 3)] == y[:, None]).all(axis=1)


def _smote_enn(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    grown = _smote(pool, recipe, random)
    edited = grown.take(agrees_with_neighbours(pool.encoder.space(grown.x), grown.y))
    sizes = np.bincount(edited.y, minlength=len(pool.levels))
    if not sizes.all():
        name = pool.levels[sizes.argmin()]
        raise UnsupportedError(t"Editing removes every “{name}” record.")
    return edited


def _rose(pool: Pool, recipe: Recipe, random: Random) -> Batch:
    each = len(pool.batch.y) // len(pool.levels)
    drawn = pool.batch.take(np.concatenate([random.choice(rows, each) for rows in pool.members]))
    width = len(pool.measures)
    for level, rows in enumerate(pool.members):
        silverman = (4 / ((width + 2) * len(rows))) ** (1 / (width + 4))
        for at, seen in pool.measures.items():
            column, known = drawn.x[level * each : (level + 1) * each, at], ~np.isnan(pool.batch.x[rows, at])
            spread = pool.batch.x[rows[known], at].std() if known.any() else 0
            moved = _snap(column + silverman * spread * random.standard_normal(each), seen)
            column[:] = np.where(np.isnan(column), np.nan, moved)
    return drawn


def _snap(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The nearest value that occurs, so that no road has 2.4 lanes."""
    return seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, values)]


@dataclass(frozen=True)
class Strategy:
    label: Template
    summary: Template
    apply: Callable[[Pool, Recipe, Random], Batch]
    setting: str | None = None
    """The recipe's setting that steers it."""


STRATEGIES = {
    "none": Strategy(t"None", t"The records as they are; picks the most probable level.", _unchanged),
    "threshold": Strategy(
        t"Threshold", t"No resampling; picks the level most above its usual share.", _unchanged
    ),
    "weights": Strategy(
        t"Class weights", t"Rare levels count for more, by (N/n) to the power α.", _weights, "alpha"
    ),
    "undersample": Strategy(t"Undersampling", t"Drops records of the common levels.", _undersample, "ratio"),
    "oversample": Strategy(t"Oversampling", t"Repeats records of the rare levels.", _oversample, "ratio"),
    "smote": Strategy(t"SMOTE", t"Adds records between similar rare ones.", _smote, "ratio"),
    "borderline-smote": Strategy(t"Borderline-SMOTE", t"SMOTE where levels meet.", _borderline, "ratio"),
    "adasyn": Strategy(t"ADASYN", t"SMOTE, most where rare records are outnumbered.", _adasyn, "ratio"),
    "smote-enn": Strategy(
        t"SMOTE-ENN", t"SMOTE, then drops records unlike their neighbours.", _smote_enn, "ratio"
    ),
    "rose": Strategy(t"ROSE", t"Redraws every level to one size, with a little noise.", _rose),
}


def balance(pool: Pool, recipe: Recipe) -> Batch:
    """The records to fit, under the recipe's strategy."""
    return STRATEGIES[recipe.balance].apply(pool, recipe, np.random.default_rng(recipe.seed))
