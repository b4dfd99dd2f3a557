"""Which months the records cover in full, and which two periods can fairly be compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import InputError, UnsupportedError
from core.language import say
from core.records.dataset import Dataset, Selection
from core.records.ids import DATE, MONTH, MONTHS, YEAR

# A run of days with no crash is taken for missing records once this many crashes were due in it (p < 0.01).
_DUE = 4.6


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


def month_index(dataset: Dataset) -> np.ndarray:
    """Each record's row in `coverage`, or -1."""
    whole = dataset.whole

    def positions() -> np.ndarray:
        codes, days = pd.factorize(whole[DATE])
        return np.append(_covered(whole).index.get_indexer(days.to_period("M")), -1).astype(np.int16)[codes]

    return dataset.of_whole(whole.remember("month index", positions))


def coverage(dataset: Dataset) -> pd.DataFrame:
    """For each month of the dataset: the `days` both recorded and selected, and if that is the `whole`."""
    months, chosen = _covered(dataset.whole), dataset.selection
    start = months["start"].clip(lower=pd.Timestamp(chosen.start)) if chosen.start else months["start"]
    end = months["end"].clip(upper=pd.Timestamp(chosen.end)) if chosen.end else months["end"]
    days = ((end - start).dt.days + 1).clip(lower=0).fillna(0).where(_selected(months.index, chosen), 0)
    return pd.DataFrame({"days": days, "whole": days == months.index.days_in_month})


def _selected(months: pd.PeriodIndex, chosen: Selection) -> np.ndarray:
    """Which months the filters on the year and the month let through."""
    years, names = months.year.astype(str), pd.Index(MONTHS)[months.month - 1]
    return years.isin(chosen.values.get(YEAR, years)) & names.isin(chosen.values.get(MONTH, names))


def years_covered(dataset: Dataset) -> float:
    """How long the selected records run, in years, less any gaps."""
    months = coverage(dataset)
    if not months["days"].any():
        raise UnsupportedError(t"The records do not cover this period, so there is no yearly rate.")
    return float((months["days"] / (365 + months.index.is_leap_year)).sum())


def comparable(dataset: Dataset) -> tuple[Span, Span]:
    """The latest whole months selected, and the same months a year before; failing that, two halves of them."""
    recorded, selected = coverage(dataset.whole)["whole"], coverage(dataset)["whole"]
    run = selected.index[selected]
    run = run[np.flatnonzero(np.append(True, np.diff(run.asi8) > 1))[-1] :]
    chosen = dataset.selection.start or dataset.selection.end or YEAR in dataset.selection.values
    for length in range(len(run) if chosen else min(len(run), 12), 0, -1):
        now = run[-length:]
        before = now - 12 * -(-length // 12)
        if recorded.reindex(before, fill_value=False).all():
            return Span(before[0], before[-1]), Span(now[0], now[-1])
    if half := len(run) // 2:
        return Span(run[-2 * half], run[-half - 1]), Span(run[-half], run[-1])
    raise UnsupportedError(
        t"A comparison needs two whole months of records. Incomplete periods are not compared."
    )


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


def within(dataset: Dataset, span: Span) -> np.ndarray:
    """Which records fall in a span that the dataset covers in full."""
    months = coverage(dataset.whole)
    if span.first > span.last or not months["whole"].reindex(span.months, fill_value=False).all():
        raise UnsupportedError(t"The records do not cover all of {span}. Incomplete periods are not compared.")
    if not _selected(span.months, dataset.selection).all():
        raise UnsupportedError(t"The filter on the month leaves out part of {span}. Choose another period.")
    return np.append(months.index.isin(span.months), False)[month_index(dataset)]


def at_any_time(dataset: Dataset) -> Dataset:
    """The selection without its period."""
    return dataset.select(dataset.selection.without(YEAR).but(start=None, end=None))


def _covered(whole: Dataset) -> pd.DataFrame:
    return whole.remember("coverage", lambda: _recorded_days(whole))


def _recorded_days(whole: Dataset) -> pd.DataFrame:
    daily = whole[DATE].value_counts().rename("crashes").rename_axis("day").reset_index()
    months = daily.groupby(daily["day"].dt.to_period("M")).agg(
        first=("day", "min"), last=("day", "max"), crashes=("crashes", "sum")
    )
    usual = float(np.median(np.repeat(months["crashes"], np.sqrt(months["crashes"]).astype(int))))
    months = months.reindex(pd.period_range(months.index[0], months.index[-1]))
    # A month far below the rest holds a mistyped date or two, or was never supplied.
    present = (months["crashes"].fillna(0) > usual / 20) | (usual < 2 * _DUE)
    start = pd.Series(months.index.start_time, months.index)
    end = pd.Series(months.index.end_time.normalize(), months.index)
    if whole.about.has_days:
        gap = pd.Timedelta(days=30 * _DUE / usual)
        start = start.mask(
            ~present.shift(1, fill_value=False) & (months["first"] - start > gap), months["first"]
        )
        end = end.mask(~present.shift(-1, fill_value=False) & (end - months["last"] > gap), months["last"])
    return pd.DataFrame({"start": start.where(present), "end": end.where(present)})
