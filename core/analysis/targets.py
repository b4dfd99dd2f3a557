"""A target to cut a count by some year, and whether the records are on the straight path to it."""

from dataclasses import dataclass

import pandas as pd

from core.analysis.changes import Changes, changes
from core.analysis.periods import Span, choices, coverage
from core.errors import InputError, UnsupportedError, require_choice
from core.records.dataset import Dataset


@dataclass(frozen=True)
class Progress:
    label: str
    changes: Changes
    """The latest twelve whole months against the baseline."""
    baseline: float
    """A year."""
    latest: float
    due: float
    """Where the path stands at the latest."""
    verdict: str
    """`ahead` or `behind` if the path lies outside the latest figure's interval, and otherwise `close`."""
    path: pd.Series
    """By year."""


def whole_years(dataset: Dataset) -> list[Span]:
    """Those that the selection covers in full."""
    return [
        each
        for each in choices(dataset)
        if len(each.months) == 12 and coverage(dataset)["whole"][each.months].all()
    ]


def progress(dataset: Dataset, count: str, baseline: Span | None, cut: float, year: int) -> Progress:
    """`cut` is in per cent. Without a `baseline`, the first whole year serves."""
    if not 0 < cut <= 100:
        raise InputError(t"A cut is over 0 and at most 100 per cent.")
    years, recorded = whole_years(dataset), coverage(dataset)["whole"]
    ends = recorded.index[recorded.rolling(12).sum() == 12]
    if not (baseline := baseline or next(iter(years), None)) or not len(ends) or ends[-1] - 11 <= baseline.last:
        raise UnsupportedError(
            t"A target needs whole years for its baseline, and twelve whole months after them."
        )
    if (baseline.first.month, baseline.last.month) != (1, 12) or year <= baseline.last.year:
        raise InputError(
            t"Give the baseline in whole years, such as 2017/2019, and a later year for the target."
        )
    found = changes(dataset, (baseline, Span(ends[-1] - 11, ends[-1])))
    require_choice(t"count", count, found.table.index)
    row, start = found.table.loc[count], baseline.last.year
    if row["verdict"] == "broken":
        raise UnsupportedError(
            t"A break in recording lies between the baseline and now. Choose a later baseline, or deaths."
        )
    level = row["before"] * 12 / len(baseline.months)

    def path(years: float) -> float:
        return float(level * (1 - cut / 100 * min(years / (year - start), 1)))

    due = path((ends[-1] - baseline.last).n / 12)
    low, high = (level * (1 + row[end] / 100) for end in ("low", "high"))
    verdict = "ahead" if high < due else "behind" if low > due else "close"
    steps = pd.Series({each: path(each - start) for each in range(start, year + 1)})
    return Progress(row["label"], found, level, row["after"], due, verdict, steps)
