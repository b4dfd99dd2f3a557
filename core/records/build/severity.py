"""Each crash's and each person's place on a severity scale."""

from collections.abc import Sequence

import numpy as np

from core.errors import InputError
from core.notes import note
from core.records import words
from core.records.build.casualties import counted_levels, worst_counted
from core.records.build.links import Links
from core.records.ids import ADJUSTED
from core.records.parse import numbers, read_counts
from core.records.profiles import BLANK, GRAVE, HARMS, PERSON, Level, Profile
from core.records.read import Column, Table
from core.text import value_key


def level_of(column: Column, levels: Sequence[Level]) -> np.ndarray:
    """Each cell's position in the scale, or NaN."""
    keys = {"" if v == BLANK else value_key(v): at for at, level in enumerate(levels) for v in level.values}
    return column.each(lambda text: keys.get(value_key(text)), np.float32)


def row_levels(table: Table, profile: Profile) -> np.ndarray | None:
    """Each row's level, if this table gives severity."""
    if any(table.has(level.count) for level in profile.levels):
        return worst_counted(profile.levels, lambda header: read_counts(table[header]))
    if not table.has(profile.severity):
        return None
    return np.fmax.reduce(
        [level_of(table[h], profile.levels) for h in (profile.severity, *profile.severity_also)]
    )


def crash_levels(links: Links, profile: Profile) -> np.ndarray:
    """Each crash's level, or NaN: that of its worst casualty."""
    levels = profile.levels
    if any(level.count for level in levels):
        return counted_levels(links, levels)
    kind = links.home(profile.severity)
    if kind is None:
        raise _no_column(links, profile)
    column = links.tables[kind][profile.severity]
    for header in (profile.severity, *profile.severity_also):
        _check_values(links.tables[kind][header], profile)
    if profile.severity_also:
        headers = [profile.severity, *profile.severity_also]
        note(t"Each crash has the worst severity in {headers:and}.")
    for value in (value for value in unlisted(column, levels) if words.names(value, "not_by_crash")):
        note(t"“{value}” is not a death caused by the crash, so it was left out in {column.counts[value]:row}.")
    # She knows what she merged herself, but not what the words did.
    for level in (each for each in levels if each.label in HARMS.values()):
        held = [f"“{value}”" for value in column.counts.index if value in level.values and words.harm_of(value)]
        if len(held) > 1:
            note(t"“{level.label}” holds {held:and}.")
    rows = row_levels(links.tables[kind], profile)
    assert rows is not None
    return links.reduce(kind, rows, np.fmax)


def person_levels(links: Links, profile: Profile) -> tuple[np.ndarray, Sequence[Level]] | None:
    """Each person's level and their scale, if the files give them."""
    people = links.tables.get(PERSON)
    if people and people.has(profile.injury):
        levels = profile.injury_levels or profile.levels
        return level_of(people[profile.injury], levels), levels
    return None


def unlisted(column: Column, levels: Sequence[Level]) -> tuple[str, ...]:
    """The recorded values that no level holds."""
    keys = {value_key(value) for level in levels for value in level.values}
    return tuple(value for value in column.counts.index if value_key(value) not in keys)


def _check_values(column: Column, profile: Profile) -> None:
    left_out = Level(label="", values=profile.ignored)
    others = unlisted(column, [*profile.levels, left_out])
    if unknown := [f"“{value}”" for value in others if not words.names(value, "not_by_crash")]:
        problem = (
            t"It is not clear how severe {unknown:and} in “{profile.severity}” should count."
            if profile.levels
            else t"The order of {unknown:and} in “{profile.severity}” is never guessed."
        )
        raise InputError(
            t"{problem} Give the levels from least to most severe (--levels); others are left out."
        )


def _no_column(links: Links, profile: Profile) -> InputError:
    if profile.severity:
        return InputError(
            t"These files lack the severity column “{profile.severity}”. Add the table that holds it."
        )
    headers = [*table.headers.values() for table in links.tables.values()]
    return InputError(
        t"No column of severity or casualty counts was found. Choose one (--severity) from {headers:and 30}."
    )


def chance_of_severe(column: Column, level: np.ndarray, levels: Sequence[Level]) -> dict[str, np.ndarray]:
    """Each row's chance of being severe under today's recording, if the agency gives it. Death is certain."""
    if [each.harm for each in levels[-2:]] != list(GRAVE) or not column.filled.any():
        return {}
    chance = numbers(column, None)
    chance = np.where(level == len(levels) - 1, 1, np.where((chance >= 0) & (chance <= 1), chance, np.nan))
    return {ADJUSTED: chance.astype(np.float32)}
