"""What a recipe asks of a dataset: which records, which target, and which of them are held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.util import hash_array

from core.errors import UnsupportedError, require_choice
from core.language import listing, lower_first, phrase
from core.modelling.recipe import Recipe
from core.records.dataset import Dataset, Field, Scale, per_unit
from core.records.ids import CRASH_KEY, DATE, DISTRICT, SEVERE

FEWEST_RECORDS = 40
_FOLDS = 5
_FEWEST_A_LEVEL = 50  # Ten are then held out, and eight are left to calibrate on.


@dataclass(frozen=True)
class Fold:
    """Positions of records. People from one crash are always in the same part."""

    fit: np.ndarray
    check: np.ndarray
    """Training records kept back for early stopping, tuning, calibration and choosing between arms."""
    test: np.ndarray


@dataclass(frozen=True)
class Problem:
    records: Dataset
    y: np.ndarray
    scale: Scale
    fields: list[Field]
    folds: list[Fold]


def pose(dataset: Dataset, recipe: Recipe) -> Problem:
    """A recipe's records, target, fields and split, or why it cannot be trained."""
    records = per_unit(dataset.select(recipe.selection), recipe.unit)
    if len(records) < FEWEST_RECORDS:
        raise UnsupportedError(
            t"A model needs at least {FEWEST_RECORDS} records; the selection has {records.size}."
        )
    y, scale = target_of(records, recipe.target)
    for named in (*recipe.leave_out, *filter(None, [recipe.split_by])):
        require_choice(t"field", named, records.fields)
    wanted = (records.fields[f] for f in records.features if f not in (*recipe.leave_out, recipe.split_by))
    fields = [field for field in wanted if recipe.after_the_fact or field.group != "after"]
    if not fields:
        raise UnsupportedError(
            t"There is no field to learn from. Import the file with some columns besides severity."
        )
    return Problem(records, y, scale, fields, _folds(records, y, recipe))


def target_of(records: Dataset, target: str) -> tuple[np.ndarray, Scale]:
    """Each record's place on the scale that a target gives, and that scale."""
    level, whole = records.level, records.scale
    if target == "levels":
        y, scale = _learnable(level, whole)
    elif target == SEVERE:
        y, scale = records.severe.astype(int), Scale.either(SEVERE, phrase("Severe"))
    else:
        y = (level == len(whole.levels) - 1).astype(int)
        scale = Scale.either(whole.levels[-1], whole.labels[-1])
    severe = int((y >= scale.severe_from).sum())
    if level.min() == level.max():
        only = whole.names[level[0]]
        raise UnsupportedError(
            t"Every selected {records.unit:one} is “{only}”, so there is no severity to tell apart."
        )
    if min(severe, len(y) - severe) < 5:
        raise UnsupportedError(
            t"A model needs at least five records on each side of “severe”; the selection has {severe} severe "
            t"of {len(y)}. Widen it, or change what counts as severe."
        )
    return y, scale


def pooled_levels(sizes: np.ndarray, severe_from: int, fewest: int) -> list[list[int]]:
    """Runs of the levels that occur, in which a rare one joins its neighbour on the same side of “severe”."""
    runs = list[list[int]]()
    for at in np.flatnonzero(sizes).tolist():
        same_side = runs and (runs[-1][0] >= severe_from) == (at >= severe_from)
        if same_side and min(sizes[at], sizes[runs[-1]].sum()) < fewest:
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs


def _learnable(level: np.ndarray, whole: Scale) -> tuple[np.ndarray, Scale]:
    """A level too rare to learn joins its neighbour on the same side of “severe”, under the milder one's id."""
    runs = pooled_levels(np.bincount(level), whole.severe_from, _FEWEST_A_LEVEL)
    labels = [
        listing([whole.names[first], *(lower_first(whole.names[at]) for at in rest)], last="or")
        if rest
        else whole.labels[first]
        for first, *rest in runs
    ]
    starts = [each[0] for each in runs]
    return np.searchsorted(starts, level, "right") - 1, whole.only(starts).but(labels=labels)


def share_kept_back(records: float) -> float:
    """Small data needs a larger share for its calibration to mean anything."""
    return 0.1 if records > 20_000 else 0.2


def _folds(records: Dataset, y: np.ndarray, recipe: Recipe) -> list[Fold]:
    crashes = records[CRASH_KEY].to_numpy()
    kept_back = share_kept_back(len(y))
    place = _shuffled(crashes, y, recipe.seed)
    if recipe.validation == "kfold":
        # The records that choose between arms are never scored, in any fold.
        check = place >= 1 - kept_back
        fold = np.where(check, -1, (place / (1 - kept_back) * _FOLDS).astype(int))
        masks = [(~check & (fold != at), check, fold == at) for at in range(_FOLDS)]
    else:
        test = place < 0.2 if recipe.validation == "holdout" else _apart(records, recipe)
        check = np.zeros(len(y), bool)
        check[~test] = _shuffled(crashes[~test], y[~test], recipe.seed + 1) < kept_back
        masks = [(~test & ~check, check, test)]
    folds = [Fold(*map(np.flatnonzero, parts)) for parts in masks]
    if not all(len(fold.test) and len(fold.check) for fold in folds):
        raise UnsupportedError(t"This validation leaves no records to test on. Choose a random fifth instead.")
    return folds


def _shuffled(crashes: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """A place from 0 to 1 for each crash, even within each level. Hashing makes it independent of row order."""
    index, distinct = pd.factorize(crashes)
    worst = np.zeros(len(distinct), int)
    np.maximum.at(worst, index, y)
    order = np.lexsort((hash_array(distinct + hash_array(np.array([seed]))), worst))
    sizes = np.bincount(worst)
    place = np.empty(len(distinct))
    starts, level = np.cumsum(sizes) - sizes, worst[order]
    turn = np.arange(len(order)) - starts[level]
    place[order] = (turn + 0.5) / sizes[level]
    return place[index]


def _apart(records: Dataset, recipe: Recipe) -> np.ndarray:
    if recipe.validation == "later":
        return (records[DATE] > records[DATE].quantile(0.8)).to_numpy()
    districts = records[DISTRICT].array
    present = np.unique(districts.codes[districts.codes >= 0])
    if len(present) < 3:
        raise UnsupportedError(t"Holding districts out needs at least three of them.")
    names = np.asarray(districts.categories[present], object) + str(recipe.seed)
    return np.isin(districts.codes, present[np.argsort(hash_array(names))[: max(len(present) // 5, 1)]])
