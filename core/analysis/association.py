"""How strongly fields go with severity and with each other."""

import numpy as np
import pandas as pd

from core.analysis.intervals import ALPHA, unevenness
from core.errors import UnsupportedError
from core.modelling.ranking import chi_square, contingency
from core.records.dataset import Dataset


def cramers_v(first: np.ndarray, second: np.ndarray) -> float:
    """Cramér's V of two arrays of codes from 0, with Bergsma's correction for many small categories."""
    table = contingency(first, second)
    records, (statistic, freedom) = table.sum(), chi_square(table)
    if not freedom or records <= max(table.shape):
        return 0
    sides = [size - 1 - (size - 1) ** 2 / (records - 1) for size in table.shape]
    return float(np.sqrt(max(statistic / records - freedom / (records - 1), 0) / min(sides)))


def association(dataset: Dataset, first: str, second: str) -> float:
    """Cramér's V of two fields, with "not recorded" as a value."""
    key = ("association", *sorted([first, second]))
    known = dataset.remember("associations", dict)
    if key not in known:
        known[key] = cramers_v(*(dataset.coded(field).codes + np.int32(1) for field in (first, second)))
    return known[key]


def varied_fields(dataset: Dataset) -> list[str]:
    """The road, vehicle, people and time fields that take more than one value."""

    def varies(field: str) -> bool:
        codes = dataset.coded(field).codes
        return bool(codes.min() < codes.max())

    fields = (each for each in dataset.features if dataset.fields[each].group != "place")
    return list(dataset.remember("varied fields", lambda: list(filter(varies, fields))))


def strongest_fields(dataset: Dataset, outcome: np.ndarray) -> pd.Series:
    """Cramér's V of each of those with an outcome, largest first."""
    codes = {field: dataset.coded(field).codes + np.int32(1) for field in varied_fields(dataset)}
    if not codes:
        raise UnsupportedError(t"No field varies within the selection. Widen it, or import more columns.")
    found = {field: cramers_v(each, outcome.view(np.int8)) for field, each in codes.items()}
    return pd.Series(found).sort_values(ascending=False, kind="stable")


def goes_with(dataset: Dataset, field: str, outcome: np.ndarray, *, picked: bool) -> bool:
    """Whether an outcome's share differs between a field's values. One `picked` as the best must clear more."""
    codes = dataset.coded(field).codes
    events, records = (np.bincount(codes + 1, each)[1:] for each in (outcome, None))
    return unevenness(events, records, shares=True) * (len(varied_fields(dataset)) if picked else 1) < ALPHA


def association_matrix(dataset: Dataset, ids: list[str]) -> pd.DataFrame:
    """Cramér's V of every pair of fields."""
    return pd.DataFrame([[association(dataset, a, b) if a != b else 1.0 for b in ids] for a in ids], ids, ids)


def variance_inflation(dataset: Dataset, ids: list[str]) -> pd.Series:
    """Fox and Monette's generalised VIF to the power 1/df, which for a yes/no field is the ordinary VIF."""
    # Two fields that are missing together do not repeat each other, so missing counts as the commonest value.
    filled = {field: pd.Series(dataset.coded(field)) for field in ids}
    indicators = {field: pd.factorize(cells.fillna(cells.mode()[0]))[0] for field, cells in filled.items()}
    owner = np.repeat(ids, [codes.max() for codes in indicators.values()])
    blocks = [[contingency(a, b)[1:, 1:] for b in indicators.values()] for a in indicators.values()]
    joint = np.block(blocks) / len(dataset)
    covariance = joint - np.outer(np.diag(joint), np.diag(joint))
    spread = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spread, spread) + 1e-6 * np.eye(len(owner))
    inverse = np.linalg.inv(correlation)

    def inflation(rows: np.ndarray) -> float:
        logs = (np.linalg.slogdet(matrix[np.ix_(rows, rows)])[1] for matrix in (correlation, inverse))
        return float(np.exp(sum(logs) / rows.sum()))

    return pd.Series({field: inflation(owner == field) for field in ids if field in owner}, dtype=float)
