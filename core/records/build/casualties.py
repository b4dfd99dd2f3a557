"""Counts of casualties, and the severity that follows from them."""

from collections.abc import Callable, Sequence

import numpy as np

from core.errors import InputError
from core.notes import note
from core.records import words
from core.records.build.links import Links
from core.records.ids import CASUALTIES, KILLED, SERIOUSLY_HURT
from core.records.parse import is_answer, read_counts
from core.records.profiles import CRASH, HARMS, PERSON, Harm, Level, Profile

# Agencies' totals disagree with their parts in a few rows.
NEARLY_ALL = 0.9
_FEWEST_DEAD = 10  # Fewer may fit within the injured by chance.
_COVERED = 0.995  # Counts from a table of people that misses more crashes than this would be too low.


def added(counts: Sequence[np.ndarray]) -> np.ndarray:
    """The sum of several counts, unknown only where all are."""
    if len(counts) == 1:
        return counts[0]
    stacked = np.stack(counts)
    return np.where(np.isnan(stacked).all(axis=0), np.nan, np.nansum(stacked, axis=0))


def share_within(part: np.ndarray, whole: np.ndarray) -> float:
    """The share of the people in one count whom another has room for."""
    part = np.nan_to_num(part)
    return float(np.minimum(part, np.nan_to_num(whole)).sum() / part.sum()) if part.any() else 1


def worst_counted(levels: Sequence[Level], read: Callable[[str], np.ndarray]) -> np.ndarray:
    """The level of each row. One with no casualty has the lowest, unless that too is counted."""
    counted = [(at, added([read(h) for h in level.columns])) for at, level in enumerate(levels) if level.count]
    worst = np.select([n > 0 for _, n in counted[::-1]], [at for at, _ in counted[::-1]], counted[0][0] - 1)
    # An unknown number of deaths could hide a fatal crash.
    unsure = [np.isnan(count) & (worst < at) for at, count in counted]
    return np.where(np.any(unsure, axis=0) | (worst < 0), np.nan, worst).astype(np.float32)


def counted_levels(links: Links, levels: Sequence[Level]) -> np.ndarray:
    """Each crash's level, from its counts of casualties."""
    headers = [header for level in levels for header in level.columns if links.home(header)]
    if not headers:
        raise InputError(t"These files lack the casualty counts, such as “{levels[-1].count}”.")
    worst, lowest = worst_counted(levels, lambda header: _of_crashes(links, header)), levels[0].label
    for level in (level for level in levels if level.plus):
        note(t"“{level.label}” adds up {level.columns:and}.")
    if levels[0].count:
        note(t"Crashes below “{lowest}” are left out, as having no severity.")
    return worst


def columns_by_harm(levels: Sequence[Level]) -> dict[Harm, tuple[str, ...]]:
    """The columns that a scale of counts reads."""
    return {level.harm: level.columns for level in levels if level.harm and level.count}


def casualty_counts(
    links: Links, profile: Profile, people: tuple[np.ndarray, Sequence[Level]] | None
) -> dict[str, np.ndarray]:
    """People killed, seriously hurt and hurt at all in each crash, as far as the files say."""
    by_harm, answers = {}, False
    for harm, given in (profile.counts or columns_by_harm(profile.levels)).items():
        headers = [header for header in given if links.home(header)]
        if any(is_answer(links.column(h)) or words.names(h, "flag") for h in headers):
            answers = True
        elif headers:
            by_harm[harm] = np.nan_to_num(added([_of_crashes(links, header) for header in headers]))
    # Beside answers, an empty column is an answer too.
    if answers and not any(counts.any() for counts in by_harm.values()):
        by_harm = {}
    within = _among_the_injured(by_harm)
    by_harm = by_harm or _people_by_harm(links, people)
    counts = {KILLED: by_harm.get("fatal"), SERIOUSLY_HURT: by_harm.get("serious")}
    if by_harm.keys() & {"slight", "injured"}:
        counts[CASUALTIES] = np.sum([n for harm, n in by_harm.items() if harm not in ("none", *within)], axis=0)
    elif links.home(profile.casualties):
        total, dead = np.nan_to_num(_of_crashes(links, profile.casualties)), by_harm.get("fatal", np.zeros(0))
        # Some agencies' "victims" are the survivors.
        if survivors := share_within(dead, total) < NEARLY_ALL:
            note(t"“{profile.casualties}” leaves out the dead, so they were added to the casualties.")
        counts[CASUALTIES] = total + dead if survivors else total
    return {name: count.astype(np.int32) for name, count in counts.items() if count is not None}


def _among_the_injured(by_harm: dict[Harm, np.ndarray]) -> list[Harm]:
    """Whom a count of the injured includes: mostly the seriously injured, and in some files the dead too."""
    within: list[Harm] = []
    for harm in ("serious", "fatal"):
        if {harm, "injured"} <= by_harm.keys() and (harm == "serious" or by_harm[harm].sum() >= _FEWEST_DEAD):
            others = by_harm["injured"] - sum(by_harm[each] for each in within)
            if share_within(by_harm[harm], others) >= NEARLY_ALL:
                within.append(harm)
                note(t"The count of the injured includes those under “{HARMS[harm]:phrase}”, who count once.")
    return within


def _people_by_harm(links: Links, people: tuple[np.ndarray, Sequence[Level]] | None) -> dict[Harm, np.ndarray]:
    if people is None or (links.count(PERSON) > 0).mean() <= _COVERED:
        return {}
    by_harm: dict[Harm, np.ndarray] = {}
    for at, level in enumerate(people[1]):
        if level.harm is None:
            return {}
        by_harm[level.harm] = by_harm.get(level.harm, 0) + links.count(PERSON, people[0] == at)
    return by_harm


def _of_crashes(links: Links, header: str | None) -> np.ndarray:
    kind = links.home(header)
    if kind is None:
        return np.zeros(len(links))
    table, owner = links.tables[kind], links.owner[kind]
    counts = read_counts(table[header], table.origin)
    most = links.reduce(kind, counts, np.fmax)
    # A crash's total may be repeated on each of its rows; counts that differ between rows are each row's own.
    if (kind != CRASH or PERSON in links.tables) and (
        differ := most > links.reduce(kind, counts, np.fmin)
    ).any():
        note(t"“{header}” differs between the rows of a crash, so they were added up.")
        total = np.bincount(owner + 1, np.nan_to_num(counts), len(links) + 1)[1:]
        file = table.origin[links.first_rows(kind)]
        return np.where(np.isnan(most) | ~np.isin(file, file[differ]), most, total)
    return most
