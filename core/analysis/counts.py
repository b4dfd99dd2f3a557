"""Counts by month and by field."""

import numpy as np
import pandas as pd

from core.analysis.gaps import blank_months, by_month
from core.analysis.groups import UNKNOWN, Groups
from core.analysis.measures import COUNTS, EACH, Tally, measures_of, tally
from core.analysis.periods import SLIGHT, coverage
from core.language import translate
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DATE, HOUR, MONTH, MONTHS, SEVERITY
from core.records.profiles import HARMS, Harm


def monthly(dataset: Dataset, counted: Tally) -> pd.DataFrame:
    """The months that are selected and recorded: urban and rural where known, `all`, and if it is `whole`."""
    months, table = coverage(dataset), pd.DataFrame(index=coverage(dataset).index)
    if CONTEXT in dataset:
        sides = dataset[CONTEXT].array
        table[list(sides.categories)] = by_month(dataset, counted, sides.codes, len(sides.categories))[0]
        table = table[[each for each in table if each in dataset.selection.values.get(CONTEXT, table.columns)]]
        table = table.mask(pd.Series(blank_months(dataset.whole, CONTEXT), months.index), axis=0)
    whole = months["whole"] & (months["lacking"] < SLIGHT)
    table = table.assign(all=by_month(dataset, counted)[0][:, 0], whole=whole)
    return table[(months["days"] > 0) | (table["all"] > 0)]


def crossed(
    dataset: Dataset, rows: pd.Categorical, columns: pd.Categorical, count: str = "crashes"
) -> pd.DataFrame:
    """A count for each pair of values. Records that lack either are not in it."""
    width, height = len(columns.categories) + 1, len(rows.categories) + 1
    codes = (rows.codes.astype(np.int32) + 1) * width + (columns.codes + 1)
    grid = tally(dataset, count).by(codes, width * height)[0].reshape(height, width)[1:, 1:]
    return pd.DataFrame(grid, rows.categories, columns.categories)


def by_own_severity(dataset: Dataset, values: pd.Categorical, count: str) -> pd.DataFrame:
    """A count of people for each value, by how badly each was hurt and not by the worst in their crash."""
    steps: list[str] = [
        each for each in ("killed", "ksi", "casualties") if each in measures_of(dataset, COUNTS)
    ]
    sums = [
        tally(dataset, each).by(values.codes, len(values.categories))[0]
        for each in steps[: steps.index(count) + 1]
    ]
    harms: dict[str, Harm] = {
        "killed": "fatal",
        "ksi": "serious",
        "casualties": "slight" if "ksi" in steps else "injured",
    }
    names = [translate(HARMS[harms[each]]) for each in steps[: len(sums)]]
    return pd.DataFrame(np.diff(sums, axis=0, prepend=0).T, values.categories, names).iloc[:, ::-1]


def exposure_of(dataset: Dataset, by: str, values: pd.Index) -> np.ndarray:
    """How many times the selected period holds each hour, weekday or month, on one scale."""
    if by != MONTH or DATE not in dataset:
        return np.ones(len(values))
    months = coverage(dataset)
    times = (months["days"] / months.index.days_in_month).groupby(months.index.month).sum()
    return times.rename(lambda at: dataset.glossary.value(MONTH, MONTHS[at - 1])).reindex(values).to_numpy()


def times(dataset: Dataset, by: str) -> pd.Categorical:
    """Each record's hour, weekday or month, among those that the selection and its period hold."""
    if by == HOUR:
        codes = np.nan_to_num(dataset[HOUR].to_numpy(), nan=-1).astype(np.int8)
        found = pd.Categorical.from_codes(codes, [f"{hour:02}" for hour in range(24)], validate=False)
        return found.remove_unused_categories() if HOUR in dataset.selection.values else found
    found = dataset.selected(by)
    if by == MONTH and DATE in dataset:
        held = {dataset.glossary.value(MONTH, MONTHS[at - 1]) for at in monthly(dataset, EACH).index.month}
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
