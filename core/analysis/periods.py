"""Which months the records cover in full, and which two periods can fairly be compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.gaps import blank_months, district_months, recorded_months, runs
from core.errors import InputError, UnsupportedError
from core.language import say
from core.records.dataset import Dataset, Selection
from core.records.ids import DATE, DISTRICT, LON, MONTH, MONTHS, ROAD, YEAR, involving

SLIGHT = 0.02
"""Districts with under this share of the crashes may be missing from a month that still counts as complete."""


@dataclass(frozen=True)
class Span:
    """Whole months, both ends included."""

    first: pd.Period
    last: pd.Period

    @classmethod
    def parse(cls, text: str) -> Span:
        """`2019`, `2019-03` or `2019-03/2019-05`."""
        ends = text.split("/")
        try:
            return cls(pd.Period(ends[0]).asfreq("M", "start"), pd.Period(ends[-1]).asfreq("M", "end"))
        except ValueError as error:
            raise InputError(t"Write a period as 2019, 2019-03 or 2019-03/2019-05.") from error

    @property
    def months(self) -> pd.PeriodIndex:
        return pd.period_range(self.first, self.last)

    @property
    def days(self) -> int:
        return int(self.months.days_in_month.to_numpy().sum())

    @property
    def code(self) -> str:
        """What `parse` reads."""
        return f"{self.first}/{self.last}"

    def __str__(self) -> str:
        if (self.first.month, self.last.month) == (1, 12):
            return "–".join(dict.fromkeys([str(self.first.year), str(self.last.year)]))
        first, last = self.first.start_time, self.last.start_time
        if first.year != last.year:
            return say(t"{first:MMM y}–{last:MMM y}")
        return say(t"{last:MMM y}" if first == last else t"{first:MMM}–{last:MMM y}")


def spans_of(before: str | None, after: str | None) -> tuple[Span, Span] | None:
    """Two periods, if both are given."""
    return (Span.parse(before), Span.parse(after)) if before and after else None


def period_of(dataset: Dataset) -> Span | None:
    """From the first month that is selected and recorded to the last, if there are dates."""
    months = coverage(dataset).query("days > 0").index if DATE in dataset else []
    return Span(months[0], months[-1]) if len(months) else None


def coverage(dataset: Dataset) -> pd.DataFrame:
    """For each month of the dataset: the `days` both recorded and selected, and if that is the `whole`.

    `lacking` is the usual share of the selected districts that are missing from it.
    """
    return dataset.remember(
        "coverage", lambda: _coverage(dataset.whole, dataset.selection, dataset.chosen_districts)
    )


def _coverage(whole: Dataset, chosen: Selection, districts: tuple[str, ...] | None) -> pd.DataFrame:
    months, lacking = recorded_months(whole), 0.0
    start = months["start"].clip(lower=pd.Timestamp(chosen.start)) if chosen.start else months["start"]
    end = months["end"].clip(upper=pd.Timestamp(chosen.end)) if chosen.end else months["end"]
    known = _selected(months.index, chosen)
    for field in {*chosen.values, *([involving(chosen.road_user)] if chosen.road_user else [])} - {MONTH, YEAR}:
        known &= ~blank_months(whole, field) if field in whole else True
    if chosen.place:
        known &= ~blank_months(whole, ROAD if chosen.place.road else LON)
    if DISTRICT in whole:
        counts = district_months(whole)
        counts = counts.loc[:, counts.columns.isin(districts or counts.columns)]
        lacking = counts.isna() @ counts.mean() / counts.mean().sum()
        known &= counts.notna().any(axis=1).to_numpy()
    days = ((end - start).dt.days + 1).clip(lower=0).fillna(0).where(known, 0)
    full = (days == months.index.days_in_month) & ~months["thin"]
    return pd.DataFrame({"days": days, "whole": full, "lacking": lacking})


def years_covered(dataset: Dataset, districts: pd.Index | None = None) -> Any:
    """How long the selected records run, in years, less any gaps: overall, or for each of some districts."""
    months = coverage(dataset)
    if not months["days"].any():
        raise UnsupportedError(t"The records do not cover this period, so there is no yearly rate.")
    years = months["days"] / (365 + months.index.is_leap_year)
    if districts is None:
        return float(years.sum())
    own = years @ district_months(dataset.whole).notna()
    return own.reindex(districts).fillna(years.sum()).replace(0, np.nan).to_numpy(float)


def missing_districts(dataset: Dataset, months: pd.PeriodIndex) -> list[str]:
    """The selected districts that the records lack in any of some months, largest first."""
    if DISTRICT not in dataset or DATE not in dataset:
        return []
    counts = district_months(dataset.whole)
    sizes = counts.mean()[counts.loc[counts.index.isin(months)].isna().any()].sort_values(ascending=False)
    return [each for each in sizes.index if each in (dataset.chosen_districts or sizes.index)]


def comparable(dataset: Dataset) -> tuple[Span, Span]:
    """The latest whole months selected, and the same months a year before."""
    recorded, selected = coverage(at_any_time(dataset))["whole"], coverage(dataset)["whole"]
    run = selected.index[selected]
    run = run[np.flatnonzero(np.append(True, np.diff(run.asi8) > 1))[-1] :]
    chosen = dataset.selection.start or dataset.selection.end or YEAR in dataset.selection.values
    for length in [len(run)] * bool(chosen and len(run)) + list(range(min(len(run), 12), 0, -1)):
        now = run[-length:]
        if recorded.reindex(before := now - 12 * -(-length // 12), fill_value=False).all():
            return Span(before[0], before[-1]), Span(now[0], now[-1])
    raise UnsupportedError(
        t"To say how things have changed, the records must hold the same whole months in two years running."
    )


def require_whole(dataset: Dataset, span: Span) -> None:
    """Refuse a span that the records, or a filter on the month, cover only in part."""
    if not _selected(span.months, dataset.selection).all():
        raise UnsupportedError(t"The filter on the month leaves out part of {span}. Choose another period.")
    if span.first > span.last or not coverage(dataset)["whole"].reindex(span.months, fill_value=False).all():
        raise UnsupportedError(t"The records do not cover all of {span}. Incomplete periods are not compared.")


def _selected(months: pd.PeriodIndex, chosen: Selection) -> np.ndarray:
    """Which months the filters on the year and the month let through."""
    years, names = months.year.astype(str), pd.Index(MONTHS)[months.month - 1]
    return years.isin(chosen.values.get(YEAR, years)) & names.isin(chosen.values.get(MONTH, names))


def choices(dataset: Dataset) -> list[Span]:
    """The years, quarters and months that the dataset covers in full, and no filter on the month cuts."""
    whole = coverage(at_any_time(dataset))["whole"]
    groups = (
        whole.groupby(whole.index.asfreq(length)).sum() == months
        for length, months in (("Y", 12), ("Q", 3), ("M", 1))
    )
    return [
        Span(each.asfreq("M", "start"), each.asfreq("M", "end")) for full in groups for each in full.index[full]
    ]


def at_any_time(dataset: Dataset) -> Dataset:
    """The selection without its period."""
    return dataset.select(dataset.selection.without(YEAR).but(start=None, end=None))


def spans_in(months: pd.PeriodIndex) -> list[str]:
    """Some months in words, run by run."""
    return [str(Span(*each)) for each in runs(months)]
