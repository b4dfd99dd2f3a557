"""Finding the severity in a file with no profile: a column of words, casualty counts, or codes to ask about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from core.notes import note
from core.records import words
from core.records.guess.counts import levels_from_counts
from core.records.guess.thresholds import MOST_SPELLINGS, NEARLY_ALL
from core.records.profiles import GRAVE, HARMS, MOST_LEVELS, Harm, Level, Mapping, Profile
from core.records.read import Column, Table, column_of
from core.text import name_key, value_key, words_of

_LONGEST_LABEL = 32  # Letters. More is a definition, and fits no chart.
_WORDED = 0.4  # Under any name, this share of cells that speak of injury is no accident.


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


def guess_severity(tables: list[Table]) -> Mapping:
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
    by_counts = Mapping(severity=None, levels=counted)
    if best is None:
        return by_counts
    by_column = Mapping(severity=best.header, levels=best.levels)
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
        if len(column.values) > MOST_SPELLINGS or column.counts.empty or words.names(header, "not_harm"):
            continue
        counts, levels = _by_crash(column.counts), levels_from_words(column, header)
        if counts.empty:
            continue
        understood = counts[[*level.values for level in levels]].sum() / counts.sum()
        by_name = words.names(header, "severity") or bool(
            levels and words.names(header, "injury") and siblings(table, header)
        )
        if by_name or (understood > _WORDED and _are_severities(levels)):
            detail = (len(levels), _mean_level(counts, levels))
            about_crash = not words.names(header, "party")
            complete = counts.sum() > NEARLY_ALL * table.usable.sum()
            yield _Candidate(understood, in_main, about_crash, complete, by_name, detail, header, levels)


def _by_crash(counts: pd.Series) -> pd.Series:
    """Cells by value, without deaths from natural causes."""
    return counts[[not words.names(value, "not_by_crash") for value in counts.index]]


def _are_severities(levels: tuple[Level, ...]) -> bool:
    """Whether values speak of injury by themselves, as "low" and "high" or "minor" and "major" do not."""
    grave = [value for level in levels if level.harm in GRAVE for value in level.values]
    return len(levels) > 1 and not all(words.names(value, "vague", "not_harm") for value in grave)


def _mean_level(counts: pd.Series, levels: tuple[Level, ...]) -> float:
    """A crash is at least as severe as any one of its casualties."""
    return sum(at * counts[list(level.values)].sum() for at, level in enumerate(levels)) / counts.sum()


def levels_from_words(column: Column, header: str = "") -> tuple[Level, ...]:
    """The values that say how severe they are, in order, under their commonest spelling.

    Codes say it only under a `header` that is one agency's own.
    """
    codes = words.vocabulary()["severity_codes"].get(name_key(header), {})
    if codes and set(column.counts.index) <= {*each for each in codes.values()}:
        return tuple(Level(label=HARMS[harm], values=tuple(each), harm=harm) for harm, each in codes.items())
    harms = {value: words.harm_of(value) for value in _by_crash(column.counts[:MOST_SPELLINGS]).index}
    letters = words.vocabulary()["kabco"]
    given = {value.lower() for value in harms}
    if len(given) > 2 and given <= letters.keys() and ("o" in given or {"k", "a"} <= given):
        harms = {value: letters[value.lower()] for value in harms}
    grouped = {harm: tuple(value for value in harms if harms[value] == harm) for harm in HARMS}
    levels = [Level(label=_label(each, harm), values=each, harm=harm) for harm, each in grouped.items() if each]
    return tuple(level for level in levels if len(levels) <= MOST_LEVELS or level.harm != "injured")


def _label(values: tuple[str, ...], harm: Harm) -> str:
    """“Minor” would misname a level that holds “Medical treatment” too."""
    fits = len(values[0]) <= _LONGEST_LABEL and all(words_of(values[0]) in words_of(each) for each in values)
    return values[0] if fits else HARMS[harm]


def siblings(table: Table, header: str | None) -> tuple[str, ...]:
    """The same column for a row's other people, as “driver 2 injury” beside “driver 1 injury”."""

    def unnumbered(name: str) -> str:
        return re.sub(r"(?<!\d)\d(?!\d)", "#", name_key(name))

    if header is None or not table.has(header) or "#" not in unnumbered(header):
        return ()
    others = (h for h in table.headers.values() if name_key(h) != name_key(header))
    return tuple(h for h in others if unnumbered(h) == unnumbered(header))


def with_siblings(profile: Profile, table: Table, *, chosen: bool) -> Profile:
    """The profile with the severity of each of a row's people. Their words join a scale not `chosen`."""
    if not (others := siblings(table, profile.severity)):
        return profile
    profile = profile.but(severity_also=others)
    return profile if chosen else profile.but(levels=levels_from_words(pooled([table], profile)))


def pooled(tables: list[Table], profile: Profile) -> Column:
    """The cells of all the severity columns."""
    headers = filter(None, (profile.severity, *profile.severity_also))
    return Column.of(pa.chunked_array([pa.array(column_of(tables, h).text(), pa.string()) for h in headers]))


def with_new_spellings(profile: Profile, tables: list[Table]) -> Profile:
    """Severity words that the profile has not met, such as the year's first “Fatal”, join its scale."""
    table = next((table for table in tables if table.has(profile.severity)), None)
    if table is None or not all(level.harm for level in profile.levels):
        return profile
    known = {value_key(value) for value in (*profile.ignored, *(*each.values for each in profile.levels))}
    levels = list(profile.levels)
    for found in levels_from_words(table[profile.severity]):
        if values := tuple(value for value in found.values if value_key(value) not in known):
            at = next((at for at, level in enumerate(levels) if level.harm == found.harm), None)
            if at is not None:
                levels[at] = levels[at].but(values=levels[at].values + values)
            elif len(levels) < MOST_LEVELS:
                levels.append(found.but(values=values))
    if levels != list(profile.levels):
        note(t"New words in “{profile.severity}” were put on the scale by their meaning.")
    if len(levels) > len(profile.levels):
        levels.sort(key=lambda level: [None, *HARMS].index(level.harm))
    return profile.but(levels=tuple(levels))
