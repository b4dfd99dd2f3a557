"""A trained model: its card, and the fitted parts that predict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd

from core.base import __version__
from core.errors import UnsupportedError
from core.language import say
from core.modelling.calibration import Calibrator
from core.modelling.encoding import Encoder
from core.modelling.learners import LEARNERS
from core.modelling.learners.base import Learner, Task
from core.modelling.metrics import Scores
from core.modelling.recipe import Recipe, Settings
from core.records.dataset import Dataset, Field, Glossary, Scale, per_unit
from core.records.ids import CRASH_KEY, value_ids
from core.records.profiles import Profile
from core.spec import Spec

_ROWS_AT_ONCE = 100_000  # Bounds the memory that predicting takes.


class Layout(Spec):
    """All of a fitted part but its learner."""

    group: str | None
    """The value of the recipe's `split_by` field that this part is for."""
    encoder: Encoder
    calibrator: Calibrator
    levels: tuple[int, ...]
    """The model's levels that occur in this part's training records."""
    before: tuple[int, ...]
    after: tuple[int, ...]
    """Records of each of those levels before and after balancing."""
    settings: Settings

    def task(self, recipe: Recipe, scale: Scale) -> Task:
        return task_for(self.encoder, self.levels, recipe.but(settings=self.settings), scale)


def task_for(encoder: Encoder, levels: tuple[int, ...], recipe: Recipe, scale: Scale) -> Task:
    """What a learner is asked, where only some of the scale's levels occur."""
    return Task(encoder, len(levels), sum(level < scale.severe_from for level in levels), recipe)


@dataclass(frozen=True)
class Part:
    layout: Layout
    learner: Learner


class Outcome(Spec):
    """How training went."""

    scale: Scale
    scores: Scores
    check_g_mean: float
    """On training records kept back: the score by which arms are chosen."""
    before: tuple[int, ...]
    after: tuple[int, ...]
    seconds: float


class Card(Spec):
    dataset: str
    digest: str
    source: str
    profile: Profile
    recipe: Recipe
    fields: tuple[Field, ...]
    outcome: Outcome
    trained: datetime
    versions: dict[str, str]


@cache
def library_versions() -> dict[str, str]:
    """Of those that a prediction could depend on."""
    libraries = ("numpy", "scikit-learn", "xgboost", "torch")
    return {"roadlens": __version__} | {each: version(each) for each in libraries}


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    card: Card
    parts: list[Part] = field(repr=False)
    trained_on: np.ndarray | None = field(default=None, repr=False)
    """Hashes of the training crashes. They stay in the workspace, so a loaded model may not know them."""

    @property
    def scale(self) -> Scale:
        return self.card.outcome.scale

    @property
    def fields(self) -> list[str]:
        return [each.id for each in self.card.fields]

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary(self.card.profile)

    @property
    def description(self) -> str:
        return f"{self.name} ({say(LEARNERS[self.card.recipe.learner].label)})"

    def require_skill(self) -> None:
        if not self.card.outcome.scores.skilled:
            raise UnsupportedError(
                t"“{self.name}” cannot be told from chance on the test records, so it has nothing to explain. "
                t"It needs more records, or more telling fields."
            )

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray:
        """Calibrated probabilities, a column a level. `frame` has a column for each of `fields`."""
        return self.predict(frame)[0]

    def predict(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Calibrated probabilities, and the level that the recipe's strategy picks."""
        return predict(self.parts, self.card.recipe, len(self.scale.levels), frame)

    def records(self, dataset: Dataset) -> Dataset:
        """A dataset's selected records in this model's unit, if they have most of its fields."""
        records = per_unit(dataset, self.card.recipe.unit)
        if len(lacking := list(map(self.glossary.label, self.lacking(records.table)))) > len(self.fields) / 2:
            raise UnsupportedError(t"“{dataset.name}” lacks fields that the model needs: {lacking:and}.")
        return records

    def lacking(self, frame: pd.DataFrame) -> list[str]:
        def fits(each: Field) -> bool:
            return each.id in frame and each.number == pd.api.types.is_numeric_dtype(frame[each.id])

        return [each.id for each in self.card.fields if not fits(each)]

    def frame(self, records: Dataset) -> pd.DataFrame:
        """The model's fields of some records; one that they lack is missing throughout."""
        lacking = self.lacking(records.table)
        return records.frame([each for each in self.fields if each not in lacking]).reindex(columns=self.fields)

    def unseen(self, dataset: Dataset) -> Dataset:
        """The selected records that took no part in training."""
        records = self.records(dataset)
        if self.trained_on is None:
            return records
        new = ~records[CRASH_KEY].isin(self.trained_on).to_numpy()
        if not new.any():
            raise UnsupportedError(t"The model was trained on every selected record. Widen the selection.")
        return records.where(new)


def shares_of_parts(parts: list[Part], recipe: Recipe, frame: pd.DataFrame) -> np.ndarray:
    """Records × parts. A record whose group has no part of its own gets all of them, by their size."""
    sizes = np.array([sum(part.layout.before) for part in parts], float)
    if recipe.split_by is None:
        return np.ones((len(frame), 1))
    cells = frame[recipe.split_by]
    groups = value_ids((str(part.layout.group) for part in parts), map(str, cells.dropna().unique()))
    own = np.column_stack([(cells == group).to_numpy() for group in groups])
    return np.where(own.any(axis=1, keepdims=True), own, sizes / sizes.sum())


def predict(
    parts: list[Part], recipe: Recipe, levels: int, frame: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """As `Model.predict`, from parts that are not yet a model."""
    probabilities, merits = np.zeros((2, len(frame), levels))
    for part, rows, share, x in encoded(parts, recipe, frame):
        raw, before = part.learner.probabilities(x), np.array(part.layout.before)
        calibrated, cells = part.layout.calibrator.apply(raw), np.ix_(rows, np.array(part.layout.levels))
        probabilities[cells] += share[:, None] * calibrated
        own = calibrated / (before / before.sum()) if recipe.balance == "threshold" else raw
        merits[cells] += share[:, None] * own
    return probabilities, merits.argmax(axis=1)


def encoded(
    parts: list[Part], recipe: Recipe, frame: pd.DataFrame
) -> Iterator[tuple[Part, np.ndarray, np.ndarray, np.ndarray]]:
    """Each part with some of its rows of `frame`, its share in each of those, and their encoded fields."""
    for part, share in zip(parts, shares_of_parts(parts, recipe, frame).T, strict=True):
        own = np.flatnonzero(share)
        for start in range(0, len(own), _ROWS_AT_ONCE):
            rows = own[start : start + _ROWS_AT_ONCE]
            cells = frame if len(rows) == len(frame) else frame.take(rows)
            yield part, rows, share[rows], part.layout.encoder.encode(cells)
