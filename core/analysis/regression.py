"""Logistic regression on the real records, for adjusted odds ratios."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
lazy from scipy import sparse
lazy from scipy.special import expit

from core.analysis import newton
from core.analysis.association import cramers_v, varied_fields
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY, DISTRICT, HEAVY_VEHICLE, ROAD_USER, involving

# Just enough to keep an empty cell finite, and a weak prior for the many small districts.
_RIDGE, _DISTRICT_RIDGE = 0.01, 0.5
_PINNED = 1e12  # Holds the reference district's effect at zero.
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

    sides = side.max() + 1

    @cache
    def values(field: str) -> np.ndarray:
        return dataset.coded(field).codes[some] + np.int32(1)

    @cache
    def cells(field: str) -> np.ndarray:
        return values(field).astype(np.intp) * sides + side

    def absorb(codes: np.ndarray) -> None:
        for _ in range(2):
            chance = expit(odds)
            steps = np.bincount(codes, y - chance) / (np.bincount(codes, chance * (1 - chance)) + 1)
            odds[:] += steps.clip(-2, 2)[codes]

    def gain(field: str, misses: np.ndarray, weights: np.ndarray) -> float:
        """The score statistic less its terms' cost, in the group where that is most."""
        sums, sizes = (np.bincount(cells(field), each) for each in (misses, weights))
        scores = np.where(sizes > 0, sums**2 / (sizes + 1) - _COST, 0)
        return float(np.bincount(np.arange(len(scores)) % sides, scores)[1:].max(initial=-1) + _COST)

    for codes in (side, side, *(cells(each) for each in (DISTRICT, first) if each and each in dataset)):
        absorb(codes)
    while fields and len(chosen) < _MOST_FIELDS:
        chance = expit(odds)
        misses, weights = y - chance, chance * (1 - chance)
        gains = {each: np.inf for each in fields if each in users}
        gains = gains or {each: gain(each, misses, weights) for each in fields}
        if gains[best := max(gains, key=gains.__getitem__)] <= 0 and chosen:
            break
        fields = [each for each in fields if each != best and gains.get(each, 1) > -_COST]
        terms = len(dataset.coded(best).categories) - 1
        if (terms <= room or not chosen) and all(
            cramers_v(values(best), values(other)) < _REDUNDANT for other in chosen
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
    factors = [newton.Factor(np.zeros(len(outcome), np.int32), np.ones((1, 1)))]
    terms: list[tuple[object, ...]] = [("", None, None, len(outcome), outcome.sum(), True)]
    for field, values in fields.items():
        codes, names = values.codes + np.int32(1), [None, *values.categories]
        lesser, events = np.bincount(2 * codes + outcome, minlength=2 * len(names)).reshape(-1, 2).T
        records = lesser + events
        reference = (references or {}).get(field)
        base = int(records[1:].argmax()) + 1 if reference is None else names.index(reference)
        kept = [at for at in np.flatnonzero(records) if at != base]
        enough = np.minimum(events, lesser) >= FEWEST_EACH_WAY
        factors.append(newton.Factor(codes, np.equal.outer(range(len(names)), kept).astype(float)))
        terms += [
            (field, names[at], names[base], records[at], events[at], enough[at] & enough[base]) for at in kept
        ]
    table = pd.DataFrame(terms, columns=["field", "value", "reference", "records", "events", "enough"])
    district = np.zeros(len(outcome), np.int32)
    if by_district and DISTRICT in dataset:
        district += dataset[DISTRICT].array.codes + np.int32(1)
    sizes = np.bincount(district)
    ridge = np.repeat([_RIDGE, _DISTRICT_RIDGE], [len(table), len(sizes)])
    ridge[len(table) + (sizes[1:].argmax() + 1 if district.any() else 0)] = _PINNED
    design = newton.Design.of(factors, district, len(sizes))
    effects, covariance = newton.fit(design, outcome, ridge, np.broadcast_to(offset, len(outcome)))
    fitted = expit(offset + design.odds(effects))
    errors = np.sqrt(np.diag(covariance))
    if dataset.unit != "crash":
        # People in one crash are not independent, so the errors are clustered by crash.
        crash = pd.factorize(dataset[CRASH_KEY])[0]
        sums = sparse.csr_array((outcome - fitted, (crash, np.arange(len(crash))))) @ design.matrix()
        errors = np.maximum(errors, np.sqrt(abs((covariance @ (sums.T @ sums) * covariance).sum(axis=1))))
    table = table.assign(effect=effects[: len(table)], error=errors, events=table["events"].astype(int))
    shown = table["enough"] & table["value"].notna() & (errors < 2)
    return Regression(table[shown].drop(columns="enough").set_index(["field", "value"]), fitted)
