"""Totals, and whether they changed between two periods by more than chance."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.analysis import intervals
from core.analysis.measures import COUNTS, Tally, measures_of, tally
from core.analysis.periods import Span, at_any_time, comparable, within
from core.analysis.zones import Zones
from core.errors import UnsupportedError
from core.language import say
from core.records.dataset import Dataset


@dataclass(frozen=True)
class Headline:
    label: str
    total: int
    meaning: str
    change: float | None = None
    real: bool = False
    periods: str | None = None


def headlines(dataset: Dataset) -> list[Headline]:
    """The main totals of the selection, each with its latest change where two whole periods allow one."""
    meanings = {
        "severe": t"The worst casualty was {dataset.scale.severe_meaning}. The total of the selection.",
        "killed": t"A count of people, not crashes. The total of the selection.",
    }
    counts = measures_of(dataset, ("crashes", "severe", "fatal", "killed"))
    usual = t"The total of the selection."
    found = [
        Headline(label, tally(dataset, count).total(len(dataset)), say(meanings.get(count, usual)))
        for count, label in counts.items()
    ]
    try:
        before, after, table = changes(dataset)
    except UnsupportedError:
        return found
    periods = say(t"{after} on {before}")
    return [
        replace(each, change=row.change, real=row.real, periods=periods) if row.before else each
        for each, row in zip(found, table.loc[list(counts)].itertuples(), strict=True)
    ]


def changes(dataset: Dataset, spans: tuple[Span, Span] | None = None) -> tuple[Span, Span, pd.DataFrame]:
    """Each count in two whole periods, and whether it changed by more than chance."""
    return dataset.remember(("changes", spans), lambda: _changes(dataset, *(spans or comparable(dataset))))


def _changes(dataset: Dataset, before: Span, after: Span) -> tuple[Span, Span, pd.DataFrame]:
    records = at_any_time(dataset)
    labels, period = measures_of(records, COUNTS), which_period(records, before, after)
    rows = [
        _compared(tally(records, count), np.zeros_like(period), 1, period, before, after) for count in labels
    ]
    table = pd.concat(rows).set_axis(list(labels))
    return before, after, table.assign(label=list(labels.values()), real=table["p"] < intervals.ALPHA)


def zone_changes(
    dataset: Dataset, zones_of: Callable[[Dataset], Zones], count: str, spans: tuple[Span, Span] | None
) -> tuple[Span, Span, pd.DataFrame]:
    """The same for one count in each zone, under false discovery control."""
    (before, after), records = spans or comparable(dataset), at_any_time(dataset)
    zones, period = zones_of(records), which_period(records, before, after)
    table = _compared(tally(records, count), zones.index, len(zones), period, before, after).set_axis(zones.ids)
    return before, after, table.assign(real=intervals.discoveries(table["p"].to_numpy())).sort_values("change")


@np.errstate(invalid="ignore", divide="ignore")
def _compared(counted: Tally, index: np.ndarray, size: int, period: np.ndarray, *spans: Span) -> pd.DataFrame:
    totals, squares = counted.by(
        np.where(period < 0, -1, index + np.int32(1) + period * np.int32(size + 1)), 2 * size + 2
    )
    (first, second), days = totals.reshape(2, -1)[:, 1:], lengths(*spans)
    p = intervals.change_p(first, second, lengths=days, squares=squares.reshape(2, -1)[:, 1:].sum(axis=0))
    change = np.where(first > 0, 100 * (second / first * days[0] / days[1] - 1), np.nan)
    return pd.DataFrame({"before": first, "after": second, "change": change, "p": p})


def which_period(records: Dataset, before: Span, after: Span) -> np.ndarray:
    """0 for records in `before`, 1 for those in `after`, else -1."""
    if before.months.isin(after.months).any():
        raise UnsupportedError(t"The two periods overlap. Choose separate ones.")
    return (within(records, before).view(np.int8) - 1) + 2 * within(records, after).view(np.int8)


def lengths(before: Span, after: Span) -> tuple[int, int]:
    """The same months of two years count as equally long, as in official statistics, leap day or not."""
    return (1, 1) if list(before.months.month) == list(after.months.month) else (before.days, after.days)
