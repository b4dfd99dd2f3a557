"""Logistic regression on the real records, for adjusted odds ratios.

Newton's method on a sparse design: with a hundred districts as controls, a dense one is twenty times slower.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from core.analysis.association import association, strongest_fields
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY, DISTRICT

# Just enough to keep an empty cell finite, and a weak prior for the many small districts.
_RIDGE, _DISTRICT_RIDGE = 0.01, 0.5
FEWEST_EACH_WAY = 5
_MOST_FIELDS = 14
_REDUNDANT = 0.7


@dataclass(frozen=True)
class Regression:
    terms: pd.DataFrame
    """By field and value: reference, records, events, effect (a log odds ratio) and its standard error."""
    fitted: np.ndarray


def controls(
    dataset: Dataset, outcome: np.ndarray, *, first: str | None = None, without: set[str] | None = None
) -> list[str]:
    """The fields most associated with the outcome, less near-duplicates, as far as ten events a term allow."""
    room = min(outcome.sum(), (~outcome).sum()) / 10
    chosen = [first] if first else []
    for field in strongest_fields(dataset, outcome).index:
        terms = len(dataset.coded(field).categories) - 1
        free = field not in (*chosen, *(without or ())) and len(chosen) < _MOST_FIELDS
        fits = free and (terms <= room or not chosen)
        if fits and all(association(dataset, field, other) < _REDUNDANT for other in chosen):
            chosen.append(field)
            room -= terms
    return chosen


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
