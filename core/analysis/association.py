"""How strongly fields go with severity and with each other."""

import numpy as np
import pandas as pd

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
        known[key] = cramers_v(*(dataset.banded(label).codes + np.int32(1) for label in (first, second)))
    return known[key]


def strongest_fields(dataset: Dataset, outcome: np.ndarray) -> pd.Series:
    """Cramér's V of each road, vehicle, people and time field with an outcome, largest first."""
    varied = (label for label in dataset.features if dataset.fields[label].group != "place")
    codes = {label: dataset.banded(label).codes for label in varied}
    found = {
        label: cramers_v(each + np.int32(1), outcome.view(np.int8))
        for label, each in codes.items()
        if each.max() >= 0 and (each != each[0]).any()
    }
    if not found:
        raise UnsupportedError("No field varies within the selection. Widen it, or import more columns.")
    return pd.Series(found).sort_values(ascending=False, kind="stable")


def association_matrix(dataset: Dataset, labels: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        [[association(dataset, a, b) if a != b else 1.0 for b in labels] for a in labels], labels, labels
    )


def variance_inflation(dataset: Dataset, labels: list[str]) -> pd.Series:
    """Fox and Monette's generalised VIF to the power 1/df, which for a yes/no field is the ordinary VIF."""
    # Two fields that are missing together do not repeat each other, so missing counts as the commonest value.
    filled = {label: pd.Series(dataset.banded(label)) for label in labels}
    indicators = {label: pd.factorize(cells.fillna(cells.mode()[0]))[0] for label, cells in filled.items()}
    owner = np.repeat(labels, [codes.max() for codes in indicators.values()])
    blocks = [[contingency(a, b)[1:, 1:] for b in indicators.values()] for a in indicators.values()]
    joint = np.block(blocks) / len(dataset)
    covariance = joint - np.outer(np.diag(joint), np.diag(joint))
    spread = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spread, spread) + 1e-6 * np.eye(len(owner))
    inverse = np.linalg.inv(correlation)

    def inflation(rows: np.ndarray) -> float:
        logs = (np.linalg.slogdet(matrix[np.ix_(rows, rows)])[1] for matrix in (correlation, inverse))
        return float(np.exp(sum(logs) / rows.sum()))

    return pd.Series({label: inflation(owner == label) for label in labels if label in owner}, dtype=float)
