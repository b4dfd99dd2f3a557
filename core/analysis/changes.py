"""Totals, and how they changed between two periods, like with like."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.analysis import intervals, variation
from core.analysis.breaks import Break, breaks
from core.analysis.gaps import by_month, district_months, month_index
from core.analysis.measures import COUNTS, MEASURES, Tally, adjusted, measures_of, tally
from core.analysis.periods import (
    SLIGHT,
    Span,
    at_any_time,
    comparable,
    coverage,
    missing_districts,
    require_whole,
)
from core.analysis.zones import district_zones
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import DISTRICT


@dataclass(frozen=True)
class Changes:
    """Some counts, or one count in some zones, in two periods."""

    before: Span
    after: Span
    table: pd.DataFrame
    """Each row's `label`, the columns of `variation.compare`, and `verdict`.

    That is `rose` or `fell` beyond the usual variation, `usual`, or, where nothing can be said, `broken` by a
    change of recording or `missing` from a period.
    """
    without: list[str]
    """Districts that are missing from part of either period, and so are left out of both."""
    breaks: list[Break]

    @property
    def same_season(self) -> bool:
        return list(self.before.months.month) == list(self.after.months.month)


def changes(dataset: Dataset, spans: tuple[Span, Span] | None = None) -> Changes:
    """Each count, by its name, in two whole periods: by default the latest and the same a year before."""

    def compute() -> Changes:
        records, found = _set_up(dataset, spans)
        records = among_the_rest(records, found.without)
        months = coverage(records)
        days = (months["days"] * (months["whole"] & (months["lacking"] < SLIGHT))).to_numpy()[:, None]
        counts = measures_of(records, COUNTS)
        return replace(
            found, table=pd.concat(_compared(records, each, found, days, 0) for each in counts).set_axis(counts)
        )

    return dataset.remember(("changes", spans), compute)


def district_changes(dataset: Dataset, count: str, spans: tuple[Span, Span] | None = None) -> Changes:
    """One count in each district, under false discovery control."""
    records, found = _set_up(dataset, spans)
    zones, months = district_zones(records), coverage(records)
    days = district_months(records.whole)[zones.ids].notna().mul(months["days"] * months["whole"], axis=0)
    table = _compared(records, count, found, days.to_numpy(), zones.index).set_axis(zones.ids)
    table.loc[table.index.isin(found.without), ["change", "low", "high", "p", "verdict"]] = [np.nan] * 4 + [
        "missing"
    ]
    for name, span in (("before", found.before), ("after", found.after)):
        table[name] = table[name].where(days.loc[span.months].all())
    return replace(found, table=table.sort_values("change"))


def among_the_rest(records: Dataset, without: list[str]) -> Dataset:
    """The selection less some districts."""
    if not without:
        return records
    if not (
        rest := [each for each in records.chosen_districts or records.labels(DISTRICT) if each not in without]
    ):
        raise UnsupportedError(t"No district is in the records for the whole of both periods.")
    return records.select(records.selection.only(DISTRICT, *rest))


def _set_up(dataset: Dataset, spans: tuple[Span, Span] | None) -> tuple[Dataset, Changes]:
    (before, after), records = spans or comparable(dataset), at_any_time(dataset)
    if before.months.isin(after.months).any():
        raise UnsupportedError(t"The two periods overlap. Choose separate ones.")
    for span in (before, after):
        require_whole(records, span)
    both = before.months.append(after.months)
    between = [each for each in breaks(records) if both.min() < each.month <= both.max()]
    return records, Changes(before, after, pd.DataFrame(), missing_districts(records, both), between)


def _compared(
    records: Dataset, count: str, found: Changes, days: np.ndarray, zone: np.ndarray | int
) -> pd.DataFrame:
    months, counted = coverage(records).index, tally(records, count)
    before, after = (
        range(months.get_loc(each.first), months.get_loc(each.last) + 1) for each in (found.before, found.after)
    )
    broken = MEASURES[count].graded and bool(found.breaks)
    if other := adjusted(records, count):
        amounts = np.asarray(other.amounts)
        own = amounts[np.isin(month_index(records), [*before, *after])]
        if np.isfinite(own).all() and (own % 1 > 0).any():
            unknown = by_month(records, Tally("", np.isnan(amounts)))[0] > 0
            counted, broken, days = Tally(other.label, np.nan_to_num(amounts)), False, days * ~unknown
    table = variation.compare(*by_month(records, counted, zone, days.shape[1]), days, before, after)
    beyond = intervals.discoveries(table["p"].where(days[[*before, *after]].any(axis=0), 1).to_numpy())
    verdict = np.where(beyond, np.where(table.pop("rose"), "rose", "fell"), "usual")
    if broken:
        table[["change", "low", "high", "p"]] = np.nan
    return table.assign(label=counted.label, verdict="broken" if broken else verdict)
