"""Fields as numbers, one column a field, learned from training records alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy import sparse
lazy from scipy.special import logit

from core.records.dataset import Field
from core.records.ids import HOUR, MONTH, MONTHS, WEEKDAY, WEEKDAYS, value_ids
from core.spec import Spec

_BINS = 12
_FEWEST = 3
_SMOOTHING = 20


@dataclass(frozen=True)
class Batch:
    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Batch:
        return Batch(self.x[rows], self.y[rows])

    def joined(self, other: Batch) -> Batch:
        return Batch(np.concatenate([self.x, other.x]), np.concatenate([self.y, other.y]))


class Coding(Spec):
    """A category becomes its rank by severe share, so that one split of a tree can part any two groups."""

    field: str
    categories: tuple[str | None, ...] = ()
    """None stands for missing, rare and unseen values. Empty for a number."""
    edges: tuple[float, ...] = ()
    mean: float = 0
    spread: float = 1
    scores: tuple[float, ...] = ()
    """The log-odds of severe in each slot, less those of all records."""
    typical: float | None = None
    """The commonest category's rank, or the median; None where the number is mostly missing."""
    strength: float = 0
    """How far the scores spread over the training records."""

    def encode(self, cells: pd.Series) -> np.ndarray:
        if not self.categories:
            return cells.to_numpy(np.float32, na_value=np.nan)
        coded = isinstance(found := cells.array, pd.Categorical)
        codes, values = (found.codes, found.categories.tolist()) if coded else pd.factorize(cells.to_numpy())
        rank = {each: at for at, each in enumerate(self.categories)}
        # Another dataset may have as text what the model knows by id.
        ids = value_ids(map(str, values), filter(None, self.categories))
        lookup = [rank.get(each, rank[None]) for each in ids]
        return np.array([*lookup, rank[None]], np.float32)[codes]

    def slots(self, column: np.ndarray) -> np.ndarray:
        """A category's rank, or a number's bin with a last one for missing."""
        if self.categories:
            return column.astype(np.int32)
        return np.where(np.isnan(column), len(self.edges) + 1, np.searchsorted(self.edges, column, "right"))

    @property
    def typical_value(self) -> str | float | None:
        return self.categories[int(self.typical or 0)] if self.categories else self.typical

    @property
    def size(self) -> int:
        return len(self.categories) or len(self.edges) + 2

    def angles(self, column: np.ndarray) -> np.ndarray | None:
        """The position on the clock or calendar, for a field that goes round."""
        if self.field == HOUR and not self.categories:
            return column * (2 * np.pi / 24)
        if self.field in (WEEKDAY, MONTH):
            cycle = WEEKDAYS if self.field == WEEKDAY else MONTHS
            turns = [cycle.index(each) / len(cycle) if each in cycle else np.nan for each in self.categories]
            return 2 * np.pi * np.array(turns)[column.astype(int)]
        return None


class Encoder(Spec):
    codings: tuple[Coding, ...]

    @property
    def fields(self) -> list[str]:
        return [coding.field for coding in self.codings]

    @property
    def sizes(self) -> np.ndarray:
        return np.array([coding.size for coding in self.codings])

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        x = np.empty((len(frame), len(self.codings)), np.float32, order="F")
        for at, coding in enumerate(self.codings):
            x[:, at] = coding.encode(frame[coding.field])
        return np.ascontiguousarray(x)

    def slots(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([c.slots(column) for c, column in zip(self.codings, x.T, strict=True)]).astype(
            np.int32
        )

    def one_hot(self, x: np.ndarray) -> sparse.csr_array:
        columns = (self.slots(x) + (np.cumsum(self.sizes) - self.sizes)).astype(np.int32).ravel()
        starts = np.arange(0, len(columns) + 1, x.shape[1], dtype=np.int32)
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(x), self.sizes.sum()))

    def scores(self, x: np.ndarray) -> np.ndarray:
        pairs = zip(self.codings, x.T, strict=True)
        return np.column_stack([np.array(c.scores, np.float32)[c.slots(column)] for c, column in pairs])

    def space(self, x: np.ndarray) -> np.ndarray:
        """Coordinates for finding neighbours: each field's score, scaled so that all fields count alike."""
        return self.scores(x) / np.array([max(coding.strength, 1e-3) for coding in self.codings], np.float32)

    def filled(self, x: np.ndarray) -> np.ndarray:
        """Missing numbers put far below all others, where a tree can split them off."""
        low = np.array([coding.mean - 100 * coding.spread for coding in self.codings], np.float32)
        return np.where(np.isnan(x), low, x)

    def continuous(self, x: np.ndarray) -> np.ndarray:
        """Two numbers a field for the networks: the sine and cosine of a time, or a standardised number."""
        values = np.zeros((*x.shape, 2), np.float32)
        for at, coding in enumerate(self.codings):
            if (angles := coding.angles(x[:, at])) is not None:
                values[:, at] = np.column_stack([np.sin(angles), np.cos(angles)])
            elif not coding.categories:
                values[:, at, 0] = np.clip((x[:, at] - coding.mean) / coding.spread, -4, 4)
        return np.nan_to_num(values)

    def invented(self, rows: int) -> np.ndarray:
        """Encoded records whose fields are drawn apart from each other, so that none is a real crash."""
        values = [range(c.size) if c.categories else (c.mean, *c.edges, np.nan) for c in self.codings]
        random = np.random.default_rng(0)
        return np.column_stack([random.choice(each, rows) for each in values]).astype(np.float32)

    def only(self, columns: np.ndarray) -> Encoder:
        return Encoder(codings=tuple(self.codings[at] for at in columns))


def fit_encoder(frame: pd.DataFrame, fields: list[Field], severe: np.ndarray) -> Encoder:
    """Learn each field's coding from training records."""
    return Encoder(codings=tuple(_summed_up(_fit(f, frame[f.id], severe), frame[f.id]) for f in fields))


def _summed_up(coding: Coding, cells: pd.Series) -> Coding:
    column = coding.encode(cells.iloc[:: len(cells) // 5000 + 1])
    slots = coding.slots(column)
    usual = np.bincount(slots).argmax() if coding.categories else np.sort(column)[len(column) // 2]
    strength = float(np.array(coding.scores)[slots].std())
    return coding.but(typical=None if np.isnan(usual) else float(usual), strength=strength)


def _fit(field: Field, cells: pd.Series, severe: np.ndarray) -> Coding:
    if not field.number:
        codes, names = cells.array.codes + 1, [None, *cells.cat.categories]
        common = np.bincount(codes, minlength=len(names)) >= _FEWEST
        common[0] = True
        scores = _scores(np.where(common[codes], codes, 0), severe, len(names))
        order = [at for at in np.argsort(scores, kind="stable") if common[at]]
        return Coding(
            field=field.id, categories=tuple(names[at] for at in order), scores=scores[order].tolist()
        )
    values = cells.to_numpy()
    known = np.sort(values[~np.isnan(values)])
    coding = Coding(field=field.id)
    if len(known):
        cuts = np.unique(known)
        if len(cuts) > 2 * _BINS:
            cuts = np.unique(known[np.arange(_BINS) * len(known) // _BINS])
        coding = coding.but(edges=cuts[1:].tolist(), mean=float(known.mean()), spread=float(known.std()) or 1)
    return coding.but(scores=_scores(coding.slots(values), severe, coding.size).tolist())


def _scores(slots: np.ndarray, severe: np.ndarray, size: int) -> np.ndarray:
    base = (severe.sum() + 0.5) / (len(severe) + 1)
    share = (np.bincount(slots, severe, size) + _SMOOTHING * base) / (
        np.bincount(slots, minlength=size) + _SMOOTHING
    )
    return (logit(share) - logit(base)).round(5)
