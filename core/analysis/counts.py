"""Counts by month and by field."""

import numpy as np
import pandas as pd

from core.analysis.groups import UNKNOWN, Groups
from core.analysis.measures import tally
from core.analysis.periods import coverage, month_index
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, HOUR, SEVERITY


def monthly(dataset: Dataset, count: str) -> pd.DataFrame:
    """A column for urban and for rural where known, `all`, and whether each month is `whole`."""
    months, counted, index = coverage(dataset), tally(dataset, count), month_index(dataset)
    sides = dataset[CONTEXT].array if CONTEXT in dataset else pd.Categorical([])
    slots = len(sides.categories) + 1
    codes = (index.astype(np.int32) + 1) * slots + (sides.codes + 1 if slots > 1 else 0)
    grid = counted.by(codes, (len(months) + 1) * slots)[0].reshape(-1, slots)[1:]
    table = pd.DataFrame(grid[:, 1:], months.index, sides.categories).assign(
        all=grid.sum(axis=1), whole=months["whole"]
    )
    covered = np.flatnonzero(months["days"] > 0)
    return table.iloc[covered[0] : covered[-1] + 1] if len(covered) else table[table["all"] > 0]


def crossed(
    dataset: Dataset, rows: pd.Categorical, columns: pd.Categorical, count: str = "crashes"
) -> pd.DataFrame:
    """A count for each pair of values. Records that lack either are not in it."""
    width, height = len(columns.categories) + 1, len(rows.categories) + 1
    codes = (rows.codes.astype(np.int32) + 1) * width + (columns.codes + 1)
    grid = tally(dataset, count).by(codes, width * height)[0].reshape(height, width)[1:, 1:]
    return pd.DataFrame(grid, rows.categories, columns.categories)


def hours(dataset: Dataset) -> pd.Categorical:
    """Each record's hour, with all 24 as categories."""
    codes = np.nan_to_num(dataset[HOUR].to_numpy(), nan=-1).astype(np.int8)
    return pd.Categorical.from_codes(codes, [f"{hour:02}" for hour in range(24)], validate=False)


def by_severity(dataset: Dataset, groups: Groups) -> pd.DataFrame:
    """Records of each level in each group, then under `UNKNOWN` any that are in no group."""
    table = crossed(dataset, groups.values, dataset.coded(SEVERITY))
    if len(unknown := dataset.level[groups.values.codes < 0]):
        table.loc[UNKNOWN] = np.bincount(unknown, minlength=table.shape[1])
    return table
