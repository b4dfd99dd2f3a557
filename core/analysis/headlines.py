"""The few totals that a summary leads with: the dead and the seriously injured first."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from core.analysis.changes import Changes, changes
from core.analysis.measures import COUNTS, measures_of, tally
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import CONTEXT


@dataclass(frozen=True)
class Headline:
    count: str
    label: str
    total: int
    """Of the whole selection."""
    by_road: dict[str, int]
    latest: pd.Series | None = None
    """Its row of `Changes.table`."""


def leading_counts(dataset: Dataset) -> list[str]:
    """People where the records count them, and otherwise the crashes that come nearest."""
    known = measures_of(dataset, COUNTS)
    choices = ("killed", "fatal"), ("ksi", "severe"), ("casualties",), ("crashes",)
    return [found[0] for each in choices if (found := [count for count in each if count in known])]


def target_count(dataset: Dataset) -> str:
    """What targets and titles go by: KSI, or the nearest to it."""
    return min(leading_counts(dataset), key=("ksi", "severe", "killed", "casualties", "crashes", "fatal").index)


def headlines(dataset: Dataset) -> tuple[list[Headline], Changes | None]:
    """Each with its latest change, where two whole periods allow one."""
    found, roads = [], dataset.selected(CONTEXT) if CONTEXT in dataset else pd.Categorical([])
    for count in leading_counts(dataset):
        counted = tally(dataset, count)
        parts = counted.by(roads.codes, len(roads.categories))[0].tolist() if len(roads.categories) > 1 else []
        by_road = dict(zip(roads.categories, parts, strict=False))
        found.append(Headline(count, counted.label, counted.total(len(dataset)), by_road))
    with suppress(UnsupportedError):
        latest = changes(dataset)
        return [replace(each, latest=latest.table.loc[each.count]) for each in found], latest
    return found, None
