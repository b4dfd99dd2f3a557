"""A profile for files that have none."""

from typing import Any

import geopandas as gpd
import numpy as np

from core.errors import InputError
from core.records import roles, words
from core.records.casualties import added, columns_by_harm, read_counts
from core.records.grading import guess_severity
from core.records.moments import evident_order
from core.records.numbers import evident_decimal
from core.records.profile import CRASH, PERSON, VEHICLE, Harm, Match, Profile
from core.records.proposing import crash_groups, differing, with_fields
from core.records.severity import levels_from_counts, levels_from_words, row_levels
from core.records.table import Column, Table
from core.text import listing, name_key


def guess_profile(
    tables: dict[str, Table], chosen: dict[str, Any], boundaries: gpd.GeoDataFrame | None
) -> Profile:
    """Fill in whatever the analyst has not `chosen`."""
    main, everything = tables[CRASH], list(tables.values())
    guess = roles.guess_moments(main) | roles.guess_coordinates(main, chosen.get("crs"))
    guess |= {"district": roles.guess_district(main, boundaries), "context": roles.guess_context(everything)}
    if "severity" not in chosen:
        guess |= guess_severity(everything)
    guess["decimal"] = evident_decimal(main)
    if "key" not in chosen:
        guess["key"] = roles.guess_key(main) or roles.key_by_values(main, guess | chosen)
    signatures = {kind: tuple(table.headers.values()) for kind, table in tables.items()}
    profile = Profile(tables=signatures, key_is_unique=False).but(**guess | chosen)
    _require_header(main, profile)
    if profile.key and (others := _other_names(profile.key, everything)):
        profile = profile.but(aliases={profile.key: others})
    # Next month's file may end before the 13th, and a record to be scored stands alone.
    profile = profile.but(date_order=evident_order(main[profile.date]) or profile.date_order)
    profile = profile.but(person_rows=len(tables) == 1 and _has_person_rows(main, profile))
    profile = profile.but(**with_values(profile.chosen(), everything))
    if profile.severity:
        profile = profile.but(counts=_counts_beside(main, profile))
    people = main if profile.person_rows else tables.get(PERSON)
    if people:
        profile = _with_people(profile, people, tables)
    return with_fields(profile, tables, own_boundaries=boundaries is not None)


def with_values(chosen: dict[str, Any], tables: list[Table]) -> dict[str, Any]:
    """Choices with the levels and urban values that follow from a chosen column."""
    found = dict(chosen)
    if chosen.get("severity") and not chosen.get("levels"):
        found["levels"] = levels_from_words(column_of(tables, chosen["severity"]))
    if chosen.get("context") and not (chosen.get("urban") or chosen.get("rural")):
        found |= roles.context_values(chosen["context"], column_of(tables, chosen["context"]))
    return found


def column_of(tables: list[Table], header: str) -> Column:
    for table in tables:
        if table.has(header):
            return table[header]
    headers = (*table.headers.values() for table in tables)
    raise InputError(f"There is no column “{header}”. The columns are {listing(headers, most=40)}.")


def _require_header(table: Table, profile: Profile) -> None:
    """A first record taken for the header would be a crash lost."""
    numeric = sum(not any(map(str.isalpha, header)) for header in table.headers.values())
    if numeric and profile.severity and table[profile.severity].isin([profile.severity]).any():
        raise InputError(f"“{table.name}” begins with a record. Add a first row that names its columns.")


def _counts_beside(table: Table, profile: Profile) -> dict[Harm, tuple[str, ...]]:
    """The casualty counts beside a severity column, less any that misses crashes: "cyclists killed", say."""
    counts = columns_by_harm(levels_from_counts(table))
    rows = row_levels(table, profile) if counts else None
    if rows is None:
        return counts
    groups = crash_groups(table, profile) if profile.person_rows else np.arange(len(table))
    for at, level in enumerate(profile.levels):
        if level.harm in ("serious", "fatal") and level.harm in counts and (rows == at).any():
            people = np.bincount(groups, added([read_counts(table[h]) for h in counts[level.harm]]) > 0)
            if (people[groups[rows == at]] > 0).mean() < 0.7:
                return {}
    return counts


def _other_names(key: str, tables: list[Table]) -> tuple[str, ...]:
    spelt = {table.headers[table.key(key)] for table in tables if table.has(key)}
    return tuple(sorted(header for header in spelt if name_key(header) != name_key(key)))


def _has_person_rows(table: Table, profile: Profile) -> bool:
    """Whether rows with one id are different people, and not one crash given twice."""
    if not table.has(profile.key):
        return False
    groups = crash_groups(table, profile)
    if groups.max() + 1 > 0.98 * len(groups):
        return False
    headers = [header for header in table.headers.values() if not words.names(header, "row_number")]
    changed = {header: differing(table[header], groups) for header in headers}
    personal = any(rows.any() for header, rows in changed.items() if words.names(header, "person", "party"))
    return personal or bool(np.any(list(changed.values()), axis=0).sum() > 0.05 * len(groups))


def _with_people(profile: Profile, people: Table, tables: dict[str, Table]) -> Profile:
    few = [header for header in people.headers.values() if len(people[header].values) < 30]
    own = [header for header in few if words.names(header, "severity", "injury") and header != profile.severity]
    scales = {header: levels_from_words(people[header]) for header in own}
    understood = [
        (header, levels)
        for header, levels in scales.items()
        if sum(len(level.values) for level in levels) == len(people[header].counts) > 1
    ]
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
