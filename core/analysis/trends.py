"""A count through time: by month, over rolling twelve months, or by year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.analysis.breaks import Break, breaks
from core.analysis.counts import gapped, monthly
from core.analysis.measures import adjusted, tally
from core.errors import UnsupportedError, require_choice
from core.records.dataset import Dataset
from core.records.ids import MONTH

STEPS = {"month": t"Each month", "rolling": t"Rolling twelve months", "year": t"Each year"}
_FOR_ROLLING, _FOR_YEARS = 36, 72  # Months of records from which each is the clearer picture.


@dataclass(frozen=True)
class Trend:
    label: str
    step: str
    table: pd.DataFrame
    """By period: urban and rural where known, `all`, `adjusted` if the agency gives it, and if it is `whole`.
    """
    breaks: list[Break]

    @property
    def comparable(self) -> pd.Series:
        """The whole periods that were recorded alike: all if adjusted, or else those since the last break."""
        table = self.table[self.table["whole"]]
        if "adjusted" in table:
            return table["adjusted"].dropna()
        begins = table.index.asfreq("M", "start") - 11 * (self.step == "rolling")
        return table["all"][begins >= self.breaks[-1].month] if self.breaks else table["all"]


def trend(dataset: Dataset, count: str, step: str | None = None) -> Trend:
    """Without a `step`, the one that suits the length of the records."""
    counted = tally(dataset, count)
    table = monthly(dataset, counted)
    if table.empty:
        raise UnsupportedError(t"No selected crash has a date.")
    usual = ("month", "rolling", "year")[np.searchsorted([_FOR_ROLLING, _FOR_YEARS], len(table), "right")]
    # With only some months of each year selected, their sum is no year's total.
    require_choice(t"step", step := step or ("month" if MONTH in dataset.selection.values else usual), STEPS)
    if (other := adjusted(dataset, count)) and not (amounts := monthly(dataset, other)["all"]).isna().all():
        table.insert(len(table.columns) - 1, "adjusted", amounts.reindex(table.index, fill_value=0))
    counts, whole = table.drop(columns="whole"), table["whole"]
    if step == "year":
        years = table.index.asfreq("Y")
        table = counts.groupby(years).sum(skipna=False).assign(whole=whole.groupby(years).sum() == 12)
    elif step == "rolling":
        table = (
            gapped(counts)
            .rolling(12)
            .sum()
            .assign(whole=gapped(whole.to_frame()).eq(True).rolling(12).sum() == 12)
        )
        if (table := table.dropna(subset="all")).empty:
            raise UnsupportedError(t"A rolling total needs twelve months of records in a row.")
    first, last = counts.index[[0, -1]]
    return Trend(
        counted.label,
        step,
        table.round(),
        [each for each in breaks(dataset, count) if first < each.month <= last],
    )
