"""Logistic regression on the real records, for adjusted odds ratios.

Newton's method on a sparse design: with a hundred districts as controls, a dense one is twenty times slower.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from core.analysis.association import association, varied_fields
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY, DISTRICT, HEAVY_VEHICLE, ROAD_USER, involving

# Just enough to keep an empty cell finite, and a weak prior for the many small districts.
_RIDGE, _DISTRICT_RIDGE = 0.01, 0.5
FEWEST_EACH_WAY = 5
_MOST_FIELDS, _ENOUGH = 16, 60_000
_COST = 4  # What a term must add to the score statistic, against 1 by chance.
_REDUNDANT = 0.7


@dataclass(frozen=True)
class Regression:
    terms: pd.DataFrame
    """By field and value: reference, records, events, effect (a log odds ratio) and its standard error."""
    fitted: np.ndarray


def controls(
    dataset: Dataset,
    outcome: np.ndarray,
    *,
    first: str | None = None,
    without: Container[str] = (),
    groups: np.ndarray | None = None,
) -> list[str]:
    """Who was involved, then the fields that add most in any of some `groups` (codes from 0), one at a time.

    Near-duplicates are passed over, and there are ten events a term.
    """
    room, groups = (
        min(outcome.sum(), (~outcome).sum()) / 10,
        np.zeros(len(outcome), np.int8) if groups is None else groups,
    )
    fields = [each for each in candidates(dataset) if each not in without and each != first]
    users = [ROAD_USER, *map(involving, (*dataset.about.road_users, HEAVY_VEHICLE))]
    chosen = [first] if first else []
    # So many records show which fields matter as well as all would.
    some = slice(None, None, len(outcome) // _ENOUGH + 1)
    y, odds, side = outcome[some], np.zeros(len(outcome[some])), groups[some].astype(np.int32) + 1

    @cache
    def cells(field: str) -> np.ndarray:
        return (dataset.coded(field).codes[some] + np.int32(1)) * (side.max() + 1) + side

    def absorb(codes: np.ndarray) -> None:
        for _ in range(2):
            chance = expit(odds)
            steps = np.bincount(codes, y - chance) / (np.bincount(codes, chance * (1 - chance)) + 1)
            odds[:] += steps.clip(-2, 2)[codes]

    def gain(field: str, misses: np.ndarray, weights: np.ndarray) -> float:
        """The score statistic less its terms' cost, in the group where that is most."""
        sums, sizes = (np.bincount(cells(field), each) for each in (misses, weights))
        scores = np.where(sizes > 0, sums**2 / (sizes + 1) - _COST, 0)
        return float(np.bincount(np.arange(len(scores)) % (side.max() + 1), scores)[1:].max(initial=-1) + _COST)

    for codes in (side, side, *(cells(each) for each in (DISTRICT, first) if each and each in dataset)):
        absorb(codes)
    while fields and len(chosen) < _MOST_FIELDS:
        chance = expit(odds)
        gains = {each: np.inf for each in fields if each in users}
        gains = gains or {each: gain(each, y - chance, chance * (1 - chance)) for each in fields}
        if gains[best := max(gains, key=gains.__getitem__)] <= 0 and chosen:
            break
        fields = [each for each in fields if each != best and gains.get(each, 1) > -_COST]
        terms = len(dataset.coded(best).categories) - 1
        if (terms <= room or not chosen) and all(
            association(dataset, best, other) < _REDUNDANT for other in chosen
        ):
            chosen.append(best)
            room -= terms
            absorb(cells(best))
    return chosen


def candidates(dataset: Dataset) -> list[str]:
    """The fields that may be terms. Those found by an investigation depend on how severe the crash was."""
    found = [each for each in varied_fields(dataset) if dataset.fields[each].group != "after"]
    if not varied_fields(dataset):
        raise UnsupportedError(t"No field varies within the selection. Widen it, or import more columns.")
    return found


def regress(
    dataset: Dataset,
    outcome: np.ndarray,
    fields: dict[str, pd.Categorical],
    *,
    references: dict[str, str] | None = None,
    by_district: bool = True,
    offset: np.ndarray | float = 0,
) -> Regression:
    """Each value of each field against the field's reference, which is by default its commonest value.

    With an `offset`, the log-odds that something else predicts, the effects are what that leaves unexplained.
    """
    if by_district and DISTRICT in dataset:
        fields = {DISTRICT: dataset[DISTRICT].array} | fields
    columns = [np.zeros(len(outcome), np.int32)]
    terms: list[tuple[object, ...]] = [("", None, None, len(outcome), outcome.sum(), True)]
    for field, values in fields.items():
        codes, names = values.codes + np.int32(1), [None, *values.categories]
        records, events = (np.bincount(codes, weights, len(names)) for weights in (None, outcome))
        reference = (references or {}).get(field)
        base = int(records[1:].argmax()) + 1 if reference is None else names.index(reference)
        kept = [at for at in np.flatnonzero(records) if at != base]
        enough = np.minimum(events, records - events) >= FEWEST_EACH_WAY
        lookup = np.full(len(names), -1, np.int32)
        lookup[kept] = len(terms) + np.arange(len(kept))
        columns.append(lookup[codes])
        terms += [
            (field, names[at], names[base], records[at], events[at], enough[at] & enough[base]) for at in kept
        ]
    table = pd.DataFrame(terms, columns=["field", "value", "reference", "records", "events", "enough"])
    cells = np.column_stack(columns)
    starts = np.append(0, np.cumsum((cells >= 0).sum(axis=1)))
    design = sparse.csr_array(
        (np.ones(starts[-1]), cells[cells >= 0], starts), shape=(len(outcome), len(table))
    )
    ridge = np.where(table["field"] == DISTRICT, _DISTRICT_RIDGE, _RIDGE)
    effects, covariance = _newton(design, outcome, ridge, np.broadcast_to(offset, len(outcome)))
    fitted = expit(offset + design @ effects)
    errors = np.sqrt(np.diag(covariance))
    if dataset.unit != "crash":
        # People in one crash are not independent, so the errors are clustered by crash.
        crash = pd.factorize(dataset[CRASH_KEY])[0]
        sums = sparse.csr_array((outcome - fitted, (crash, np.arange(len(crash))))) @ design
        errors = np.maximum(errors, np.sqrt(abs(np.diag(covariance @ (sums.T @ sums).toarray() @ covariance))))
    table = table.assign(effect=effects, error=errors, events=table["events"].astype(int))
    shown = table["enough"] & table["value"].notna() & (table["field"] != DISTRICT) & (errors < 2)
    return Regression(table[shown].drop(columns="enough").set_index(["field", "value"]), fitted)


def _newton(
    design: sparse.csr_array, outcome: np.ndarray, ridge: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # A tenth of the records gives a start from which all of them need only a few steps.
    effects = np.zeros(len(ridge))
    if len(outcome) > 20_000:
        effects = _newton(design[::10], outcome[::10], ridge + 0.5, offset[::10])[0]
    across = design.T.tocsr()

    def loss(trial: np.ndarray) -> float:
        odds = offset + design @ trial
        return float(np.logaddexp(0, odds).sum() - odds[outcome].sum() + ridge @ trial**2 / 2)

    now = loss(effects)
    for _ in range(40):
        fitted = expit(offset + design @ effects)
        weighted = sparse.csr_array(
            (np.repeat(fitted * (1 - fitted), np.diff(design.indptr)), design.indices, design.indptr),
            design.shape,
        )
        covariance = np.linalg.inv((across @ weighted).toarray() + np.diag(ridge))
        slope = across @ (outcome - fitted) - ridge * effects
        step = covariance @ slope
        while (then := loss(effects + step)) > now + 1e-6:
            step /= 2
        effects, now = effects + step, then
        if step @ slope < 0.01:
            break
    return effects, covariance
