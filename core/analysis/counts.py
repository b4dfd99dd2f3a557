"""Counts by month and by field."""

import numpy as np
import pandas as pd

from core.analysis.groups import UNKNOWN, Groups
from core.analysis.measures import tally
from core.analysis.periods import coverage, month_index
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DATE, HOUR, MONTH, MONTHS, SEVERITY


def monthly(dataset: Dataset, count: str) -> pd.DataFrame:
    """The months that are selected and recorded: urban and rural where known, `all`, and if it is `whole`."""
    months, counted, index = coverage(dataset), tally(dataset, count), month_index(dataset)
    sides = dataset[CONTEXT].array if CONTEXT in dataset else pd.Categorical([])
    slots = len(sides.categories) + 1
    codes = (index.astype(np.int32) + 1) * slots + (sides.codes + 1 if slots > 1 else 0)
    grid = counted.by(codes, (len(months) + 1) * slots)[0].reshape(-1, slots)[1:]
    table = pd.DataFrame(grid[:, 1:], months.index, sides.categories).assign(
        all=grid.sum(axis=1), whole=months["whole"]
    )
    ruled_out = sides.categories.difference(dataset.selection.values.get(CONTEXT, sides.categories))
    return table[(months["days"] > 0) | (table["all"] > 0)].drop(columns=ruled_out)


def crossed(
    dataset: Dataset, rows: pd.Categorical, columns: pd.Categorical, count: str = "crashes"
) -> pd.DataFrame:
    """A count for each pair of values. Records that lack either are not in it."""
    width, height = len(columns.categories) + 1, len(rows.categories) + 1
    codes = (rows.codes.astype(np.int32) + 1) * width + (columns.codes + 1)
    grid = tally(dataset, count).by(codes, width * height)[0].reshape(height, width)[1:, 1:]
    return pd.DataFrame(grid, rows.categories, columns.categories)


def times(dataset: Dataset, by: str) -> pd.Categorical:
    """Each record's hour, weekday or month, among those that the selection and its period hold."""
    if by == HOUR:
        codes = np.nan_to_num(dataset[HOUR].to_numpy(), nan=-1).astype(np.int8)
        found = pd.Categorical.from_codes(codes, [f"{hour:02}" for hour in range(24)], validate=False)
        return found.remove_unused_categories() if HOUR in dataset.selection.values else found
    found = dataset.selected(by)
    if by == MONTH and DATE in dataset:
        held = {dataset.glossary.value(MONTH, MONTHS[at - 1]) for at in monthly(dataset, "crashes").index.month}
        return found.set_categories([month for month in found.categories if month in held])
    return found


def by_severity(dataset: Dataset, groups: Groups) -> pd.DataFrame:
    """Records of each level in each group, then under `UNKNOWN` any that are in no group."""
    table = crossed(dataset, groups.values, dataset.coded(SEVERITY))
    if len(unknown := dataset.level[groups.values.codes < 0]):
        table.loc[UNKNOWN] = np.bincount(unknown, minlength=table.shape[1])
    return table


def gapped(table: pd.DataFrame) -> pd.DataFrame:
    """A monthly table with a blank row for each month that it lacks, so that no line crosses the gap."""
    return table.reindex(pd.period_range(table.index[0], table.index[-1]))
