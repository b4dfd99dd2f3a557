"""Whether rows are people, and which columns give their injury, role and vehicle."""

import numpy as np

from core.records import words
from core.records.guess.grouping import crash_groups, differing
from core.records.guess.severity import levels_from_words
from core.records.guess.thresholds import FEW_VALUES, MOST, SLIPS
from core.records.profiles import CRASH, VEHICLE, Match, Profile
from core.records.read import Table

_DIFFERING = 0.05  # More rows than this that differ under one id are not a crash given again with corrections.


def has_person_rows(table: Table, profile: Profile) -> bool:
    """Whether rows with one id are different people, and not one crash given twice."""
    if not table.has(profile.key):
        return False
    groups = crash_groups(table, profile)
    if groups.max() + 1 > (1 - SLIPS) * len(groups):
        return False
    headers = [header for header in table.headers.values() if not words.names(header, "row_number")]
    changed = {header: differing(table[header], groups) for header in headers}
    personal = any(rows.any() for header, rows in changed.items() if words.names(header, "person", "party"))
    return personal or bool(np.any(list(changed.values()), axis=0).sum() > _DIFFERING * len(groups))


def counts_each_row(table: Table, profile: Profile) -> bool:
    """Whether a count of casualties is mostly 1 where a crash has several, and so is not its total."""
    all_hurt = all(level.harm not in (None, "none") for level in profile.injury_levels or profile.levels)
    if not (profile.person_rows and profile.injury and profile.casualties and all_hurt):
        return False
    groups = crash_groups(table, profile)
    several = np.bincount(groups)[groups] > 1
    return bool(several.any() and table[profile.casualties].isin(["1"])[several].mean() > MOST)


def with_people(profile: Profile, people: Table, tables: dict[str, Table]) -> Profile:
    """The profile with the columns of each person's injury, role and vehicle."""
    few = [header for header in people.headers.values() if len(people[header].values) < FEW_VALUES]
    own = [header for header in few if words.names(header, "severity", "injury") and header != profile.severity]
    scales = {header: levels_from_words(people[header]) for header in own}
    known = {header: sum(len(level.values) for level in levels) for header, levels in scales.items()}
    understood = [(h, levels) for h, levels in scales.items() if known[h] == len(people[h].counts) > 1]
    if understood:
        profile = profile.but(injury=understood[0][0], injury_levels=understood[0][1])
    elif people.has(profile.severity):
        if profile.person_rows:
            each_their_own = bool(differing(people[profile.severity], crash_groups(people, profile)).any())
        else:
            each_their_own = not tables[CRASH].has(profile.severity)
        profile = profile.but(injury=profile.severity if each_their_own else None)
    for header in (header for header in few if words.names(header, "person")):
        if drivers := tuple(value for value in people[header].counts.index if words.meaning(value, "roles")):
            profile = profile.but(drivers=Match(column=header, values=drivers))
    if VEHICLE in tables:
        shared = (h for h in people.headers.values() if tables[VEHICLE].has(h) and words.names(h, "vehicle"))
        profile = profile.but(vehicle_key=next(shared, None))
    return profile
