"""Finding the severity in a file with no profile: a column of words, casualty counts, or codes to ask about."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from core.records import words
from core.records.profile import Level
from core.records.severity import levels_from_counts, levels_from_words
from core.records.table import Table


class _Candidate(NamedTuple):
    """A column that may hold the severity, with its merits in the order in which they count."""

    understood: float
    in_main: bool
    about_crash: bool
    complete: bool
    by_name: bool
    detail: tuple[int, float]
    header: str
    levels: tuple[Level, ...]


def guess_severity(tables: list[Table]) -> dict[str, Any]:
    """Words that are all understood come first, then casualty counts, then a column that needs explaining."""
    candidates = [each for table in tables for each in _severity_columns(table, table is tables[0])]
    worded = [each for each in candidates if each.understood == 1]
    unclear = [each for each in candidates if each.understood < 1]
    counted = max(map(levels_from_counts, tables), key=len)
    best = max(worded or unclear, key=lambda each: each[:-2], default=None)
    if best and best.in_main and not best.about_crash:
        # One driver's injury in words is no reason to pass over the crash's own codes beside it.
        own = (each for each in unclear if each.in_main and each.about_crash and each.by_name)
        best = next(own, best)
    by_counts = {"severity": None, "levels": counted}
    if best is None:
        return by_counts
    by_column = {"severity": best.header, "levels": best.levels}
    if best.understood < 1 or not best.about_crash:
        return by_counts if len(counted) > 2 else by_column
    # Words are the agency's own scale, unless they lack levels that the counts have.
    lacking = {level.harm for level in counted} - {level.harm for level in best.levels}
    # "Worst injury" may be blank where nobody was hurt, and those crashes would be lost.
    poorer = len(counted) > 2 and ("serious" in lacking or ("none" in lacking and not best.complete))
    return by_counts if poorer or len(best.levels) < len(counted) - 1 else by_column


def _severity_columns(table: Table, in_main: bool) -> Iterator[_Candidate]:
    for header in table.headers.values():
        column = table[header]
        if len(column.values) > 100 or column.counts.empty or words.names(header, "not_harm"):
            continue
        counts, levels = column.counts, levels_from_words(column)
        understood = counts[[*level.values for level in levels]].sum() / counts.sum()
        by_name = words.names(header, "severity")
        if by_name or (understood > 0.4 and _are_severities(levels)):
            detail = (len(levels), _mean_level(counts, levels))
            about_crash, complete = not words.names(header, "party"), counts.sum() > 0.9 * table.usable.sum()
            yield _Candidate(understood, in_main, about_crash, complete, by_name, detail, header, levels)


def _are_severities(levels: tuple[Level, ...]) -> bool:
    """Whether values speak of injury by themselves, as "low" and "high" or "minor" and "major" do not."""
    grave = [value for level in levels if level.harm in ("serious", "fatal") for value in level.values]
    return len(levels) > 1 and not all(words.names(value, "vague", "not_harm") for value in grave)


def _mean_level(counts: pd.Series, levels: tuple[Level, ...]) -> float:
    """A crash is at least as severe as any one of its casualties."""
    return sum(at * counts[list(level.values)].sum() for at, level in enumerate(levels)) / counts.sum()
