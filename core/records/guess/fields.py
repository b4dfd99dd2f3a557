"""The fields, roll-ups and road users that a guessed profile proposes for the columns with no role."""

import numpy as np

from core.geography.placing import country_named
from core.records import words
from core.records.guess.columns import field_rule, holds_numbers, is_yes_or_no
from core.records.guess.grouping import crash_groups, differing
from core.records.guess.rollups import rollups_of
from core.records.guess.screening import screen
from core.records.guess.thresholds import MOST_CODES, MOST_SPELLINGS, SLIPS
from core.records.ids import COMMON_FIELDS, free_id
from core.records.parse import is_count
from core.records.profiles import CRASH, FieldRule, Match, Profile
from core.records.read import Column, Table
from core.text import plain_label

_MOST_TYPES = 500  # Distinct cells in a column of vehicle or person types, with makes and slips.
_MOST_USERS = 20  # A larger count of pedestrians or riders is a placeholder.
_USERS = ("road_users", "occupants")


def with_fields(profile: Profile, tables: dict[str, Table], *, own_boundaries: bool) -> Profile:
    """The profile with a rule for each usable column, and a reason for each other."""
    usable, excluded, telling = screen(profile, tables)
    several = [kind for kind in tables if profile.person_rows or kind != CRASH]
    groups = {kind: crash_groups(tables[kind], profile) for kind in several}
    fields, taken = [], set(COMMON_FIELDS)
    users: dict[str, list[Match]] = {user: [] for section in _USERS for user in words.vocabulary()[section]}
    for header, kind in usable.items():
        column = tables[kind][header]
        rule = field_rule(header, column, profile.decimal, taken)
        taken.add(rule.id)
        if kind in groups and _varies(column, groups[kind]):
            rule = rule.but(each=True, tells_injury=header in telling)
        fields.append(rule)
        for user, values in _road_users(header, column).items():
            users[user].append(Match(column=header, values=values))
    if profile.district and not own_boundaries and _is_finer(tables[CRASH], profile):
        label = plain_label(profile.district)
        fields.append(FieldRule(column=profile.district, label=label, id=free_id(label, taken), group="place"))
    rollups = rollups_of(profile.but(fields=fields), {h: (kind, tables[kind][h]) for h, kind in usable.items()})
    total = next((h for h in excluded if words.names(h, "casualties") and is_count(tables[CRASH][h])), None)
    found = {user: matches for user, matches in users.items() if matches}
    kinds = {each: {user: found[user] for user in words.vocabulary()[each] if user in found} for each in _USERS}
    return profile.but(fields=fields, rollups=rollups, excluded=excluded, casualties=total, **kinds)


def _is_finer(table: Table, profile: Profile) -> bool:
    """Whether coordinates will put crashes in bundled districts that are not the ones the file names."""
    column = table[profile.district]
    if not (profile.longitude or profile.point or profile.crs) or not 2 < len(column.values) < MOST_CODES:
        return False
    return len(column.counts) > 1 and not holds_numbers(column) and not country_named(column.counts)


def _varies(column: Column, groups: np.ndarray) -> bool:
    later_rows = len(groups) - groups.max() - 1
    return bool(differing(column, groups).sum() > SLIPS * later_rows)


def _road_users(header: str, column: Column) -> dict[str, tuple[str, ...]]:
    """The values of a column that show each way of travelling."""
    if len(column.values) > _MOST_TYPES or words.names(header, "after_the_fact", "facility"):
        return {}
    values = column.counts.index[:MOST_SPELLINGS]
    if user := words.meaning(header, "road_users"):
        present = tuple(
            v for v in values if words.among(v, "yes") or (v.isdecimal() and 0 < int(v) < _MOST_USERS)
        )
        if present and (is_count(column) or is_yes_or_no(column)):
            return {user: present}
    if not words.names(header, "person", "vehicle"):
        return {}
    meanings = {
        value: words.meaning(value, "road_users") or words.meaning(value, "occupants") for value in values
    }
    return {user: tuple(v for v in values if meanings[v] == user) for user in meanings.values() if user}
