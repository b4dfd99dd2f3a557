"""What Roadlens proposes for some files: a bundled profile with her choices, or a guessed one."""

from dataclasses import dataclass, field
from functools import partial

import geopandas as gpd
import numpy as np

from core.errors import InputError
from core.language import Message
from core.notes import note, noting
from core.records.build.casualties import added, columns_by_harm
from core.records.build.person_rows import by_person
from core.records.build.severity import row_levels
from core.records.guess.choices import (
    checked,
    holder_of,
    in_codes,
    merged_levels,
    with_checked_levels,
    with_values,
)
from core.records.guess.columns import field_rule
from core.records.guess.counts import levels_from_counts
from core.records.guess.fields import with_fields
from core.records.guess.grids import with_grid
from core.records.guess.grouping import crash_groups
from core.records.guess.keys import following_rows, guess_key, key_by_values, marks_for_ids
from core.records.guess.moments import guess_dates, order_by_parts
from core.records.guess.naming import named
from core.records.guess.people import counts_each_row, has_person_rows, with_people
from core.records.guess.roles import (
    guess_context,
    guess_coordinates,
    guess_district,
    guess_road,
    matching_district,
)
from core.records.guess.severity import guess_severity, with_siblings
from core.records.guess.suspects import note_suspects
from core.records.guess.tables import arrange
from core.records.ids import COMMON_FIELDS
from core.records.parse import evident_decimal, evident_order, read_counts
from core.records.profiles import CRASH, GRAVE, MADE_KEY, PERSON, Harm, Mapping, Profile, by_kind, respelt
from core.records.read import Table, column_of, stack
from core.text import name_key

_COUNTED = 0.7  # A count of the dead or seriously hurt is above zero in at least this share of such crashes.


@dataclass(frozen=True)
class Proposal:
    """A profile, and all that applying it needs."""

    profile: Profile
    tables: list[Table]
    chosen: Mapping
    """The analyst's choices, completed so that they can be saved."""
    unused: list[Table] = field(default_factory=list)
    reasons: list[Message] = field(default_factory=list)
    """What was assumed, for the receipt."""


def propose(tables: list[Table], chosen: Mapping, boundaries: gpd.GeoDataFrame | None) -> Proposal:
    """A profile for files that have none. Whatever the analyst has not `chosen` is guessed, once."""
    kinds, joined_on, unused = arrange(tables, chosen.key)
    main, everything = kinds[CRASH], list(kinds.values())
    severity = Mapping() if chosen.severity else guess_severity(everything)
    chosen, merged = checked(chosen, everything), merged_levels(chosen, severity.levels)
    if chosen.levels and not chosen.gives("severity") and not merged.levels:
        chosen = chosen.but(severity=holder_of(chosen.levels, everything, severity.severity))
    roles = Mapping() if chosen.gives("severity") else severity
    roles |= guess_dates(main) | guess_coordinates(main)
    roles = roles.but(
        district=guess_district(main, boundaries), context=guess_context(everything)
    ) | guess_road(main)
    roles = roles.but(decimal=evident_decimal(main)) | chosen | merged
    if joined_on or not chosen.gives("key"):
        roles = roles.but(key=joined_on or guess_key(main) or key_by_values(main, roles))
    # Next month's file may end before the 13th, and a record to be scored stands alone.
    order = evident_order(main[roles.date]) or roles.date_order or order_by_parts(main, roles.date)
    roles = with_values(roles.but(date_order=order), everything)
    with noting() as reasons:
        roles = with_grid(main, roles, boundaries)
    _require_header(main, roles)
    made = partial(_profile, own_boundaries=boundaries is not None, own_levels=bool(chosen.levels))
    profile = made(kinds, roles)
    if not chosen.gives("key") and (marks := marks_for_ids(kinds, profile)) is not None:
        kinds = {CRASH: by_person(main, profile.but(key=MADE_KEY, person_rows=True, marks=marks))}
        profile = made(kinds, roles.but(key=MADE_KEY)).but(marks=marks)
    profile, chosen = with_checked_levels(profile, chosen, everything)
    return Proposal(profile, list(kinds.values()), chosen, unused, reasons + _reasons(kinds, profile, chosen))


def adjust(
    profile: Profile, tables: list[Table], chosen: Mapping, boundaries: gpd.GeoDataFrame | None
) -> Proposal:
    """A bundled profile with the choices that differ from it."""
    kinds = by_kind(tables, profile)[0]
    everything = list(map(stack, kinds.values()))
    chosen, merged = checked(chosen, everything), merged_levels(chosen, profile.levels)
    own, hers = profile.role_columns, chosen.role_columns
    same = [role for role in hers if any(t.key(hers[role]) == t.key(own.get(role, "")) for t in everything)]
    changes = chosen.without(*same) | merged
    if boundaries is not None and not chosen.gives("district"):
        main = stack([respelt(table, profile) for table in kinds[CRASH]])
        changes = changes.but(district=matching_district(main, boundaries) or profile.district)
    if changes.levels and profile.injury not in (None, profile.severity):
        profile = profile.but(injury_levels=profile.injury_levels or profile.levels)
    if changes.levels and profile.severity and not changes.gives("severity"):
        column = column_of(everything, profile.severity)
        changes = changes.but(levels=[in_codes(level, profile, column) for level in changes.levels])
    profile |= with_values(changes, everything)
    if changes.gives("severity"):
        profile = profile.but(leave_out=(*profile.leave_out, profile.severity or ""))
    for header in profile.keep:
        if name_key(header) not in {name_key(rule.column) for rule in profile.fields}:
            taken = [*COMMON_FIELDS, *(f.id for f in profile.fields), *(r.id for r in profile.rollups)]
            rule = field_rule(header, column_of(everything, header), profile.decimal, taken)
            profile = profile.but(fields=(*profile.fields, rule))
    profile, chosen = with_checked_levels(profile, chosen, everything)
    return Proposal(profile, tables, chosen)


def _profile(tables: dict[str, Table], roles: Mapping, *, own_boundaries: bool, own_levels: bool) -> Profile:
    """All that follows from the roles."""
    main, headers = tables[CRASH], {kind: tuple(table.headers.values()) for kind, table in tables.items()}
    profile = Profile(tables=headers, key_is_unique=False, person_key=named(main, "person_key")) | roles
    if profile.key and (others := _other_names(profile.key, list(tables.values()))):
        profile = profile.but(aliases={profile.key: others})
    profile = profile.but(person_rows=len(tables) == 1 and has_person_rows(main, profile))
    if profile.severity:
        profile = with_siblings(profile, main, chosen=own_levels)
        profile = profile.but(counts=_counts_beside(main, profile))
    if people := main if profile.person_rows else tables.get(PERSON):
        profile = with_people(profile, people, tables)
    profile = with_fields(profile, tables, own_boundaries=own_boundaries)
    return profile.but(casualties_a_row=counts_each_row(main, profile))


def _reasons(tables: dict[str, Table], profile: Profile, chosen: Mapping) -> list[Message]:
    again = following_rows(tables[CRASH], profile)[0]
    with noting() as reasons:
        note_suspects(tables, profile, chosen)
        if telling := [rule.column for rule in profile.fields if rule.tells_injury]:
            note(t"Models of people leave out what gives away a person's own severity: {telling:and}.")
        if len(again):
            note(
                t"No column gives a crash id, and {len(again):row} repeat the date, time and place of an "
                t"earlier row. Each counts as a crash. If they are people, name their crash's id "
                t"(--column key=COL)."
            )
    return reasons


def _require_header(table: Table, profile: Mapping) -> None:
    """A first record taken for the header would be a crash lost."""
    numeric = sum(not any(map(str.isalpha, header)) for header in table.headers.values())
    if numeric and profile.severity and table[profile.severity].isin([profile.severity]).any():
        raise InputError(t"“{table.name}” begins with a record. Add a first row that names its columns.")


def _counts_beside(table: Table, profile: Profile) -> dict[Harm, tuple[str, ...]]:
    """The casualty counts beside a severity column, less any that misses crashes: "cyclists killed", say."""
    counts = columns_by_harm(levels_from_counts(table))
    rows = row_levels(table, profile) if counts else None
    if rows is None:
        return counts
    groups = crash_groups(table, profile) if profile.person_rows else np.arange(len(table))
    for at, level in enumerate(profile.levels):
        if level.harm in GRAVE and level.harm in counts and (rows == at).any():
            people = np.bincount(groups, added([read_counts(table[h]) for h in counts[level.harm]]) > 0)
            if (people[groups[rows == at]] > 0).mean() < _COUNTED:
                return {}
    return counts


def _other_names(key: str, tables: list[Table]) -> tuple[str, ...]:
    spelt = {table.headers[table.key(key)] for table in tables if table.has(key)}
    return tuple(sorted(header for header in spelt if name_key(header) != name_key(key)))
