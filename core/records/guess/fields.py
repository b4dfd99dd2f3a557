"""The fields, roll-ups and road users that a guessed profile proposes for the columns with no role."""

import numpy as np
import pandas as pd

from core.geography.placing import country_named
from core.language import phrase
from core.records import words
from core.records.build.severity import level_of, row_levels
from core.records.dataset import Scale
from core.records.guess.columns import field_rule, holds_numbers, is_yes_or_no
from core.records.guess.exclusions import reason_against
from core.records.guess.leaks import Outcome
from core.records.guess.thresholds import MOST_CODES, MOST_SPELLINGS, SLIPS
from core.records.ids import COMMON_FIELDS, free_id
from core.records.parse import is_count, read_keys
from core.records.profiles import CRASH, VEHICLE, FieldRule, Match, Profile, Rollup
from core.records.read import Column, Table
from core.text import name_key, plain_label, slug

_COMMON_VALUES = 5  # Each gets a roll-up, and more would drown the other fields.
_MOST_TYPES = 500  # Distinct cells in a column of vehicle or person types, with makes and slips.
_MOST_USERS = 20  # A larger count of pedestrians or riders is a placeholder.
_USERS = ("road_users", "occupants")
_VEHICLES = phrase("Number of vehicles")


def with_fields(profile: Profile, tables: dict[str, Table], *, own_boundaries: bool) -> Profile:
    """The profile with a rule for each usable column, and a reason for each other."""
    usable, excluded = _screen(profile, tables)
    several = [kind for kind in tables if profile.person_rows or kind != CRASH]
    groups = {kind: crash_groups(tables[kind], profile) for kind in several}
    fields, rollups, taken = [], [], set(COMMON_FIELDS)
    users: dict[str, list[Match]] = {user: [] for section in _USERS for user in words.vocabulary()[section]}
    for header, kind in usable.items():
        column = tables[kind][header]
        rule = field_rule(header, column, profile.decimal, taken)
        taken.add(rule.id)
        if kind in groups and _varies(column, groups[kind]):
            rule = rule.but(each=True)
            rollups += _rollups(rule, column, taken)
        fields.append(rule)
        for user, values in _road_users(header, column).items():
            users[user].append(Match(column=header, values=values))
    if profile.district and not own_boundaries and _is_finer(tables[CRASH], profile):
        label = plain_label(profile.district)
        fields.append(FieldRule(column=profile.district, label=label, id=free_id(label, taken), group="place"))
    of_vehicles = [rule.id for rule in fields if usable.get(rule.column) == VEHICLE]
    if of_vehicles and slug(_VEHICLES) not in taken:
        rollups.append(Rollup(label=_VEHICLES, field=of_vehicles[0], how="count"))
    total = next((h for h in excluded if words.names(h, "casualties") and is_count(tables[CRASH][h])), None)
    found = {user: matches for user, matches in users.items() if matches}
    kinds = {each: {user: found[user] for user in words.vocabulary()[each] if user in found} for each in _USERS}
    return profile.but(fields=fields, rollups=rollups, excluded=excluded, casualties=total, **kinds)


def crash_groups(table: Table, profile: Profile) -> np.ndarray:
    """A number shared by the rows of one crash in one file."""
    keys = pd.factorize(pd.Series(read_keys(table, profile.key)))[0]
    keys = np.where(keys < 0, -np.arange(1, len(keys) + 1), keys)
    when = table[profile.date or profile.year]
    # A crash's later rows may leave its date blank.
    dates = pd.Series(when.codes).where(when.filled).ffill().fillna(-1)
    return dates.groupby([table.origin, keys, dates], sort=False).ngroup().to_numpy()


def differing(column: Column, groups: np.ndarray) -> np.ndarray:
    """Which rows record another value than the first of their crash."""
    codes = column.categories.codes
    first = np.empty(groups.max() + 1, codes.dtype)
    first[groups[::-1]] = codes[::-1]
    return (codes != first[groups]) & (codes >= 0)


def _is_finer(table: Table, profile: Profile) -> bool:
    """Whether coordinates will put crashes in bundled districts that are not the ones the file names."""
    column = table[profile.district]
    if not (profile.longitude or profile.point or profile.crs) or not 2 < len(column.values) < MOST_CODES:
        return False
    return len(column.counts) > 1 and not holds_numbers(column) and not country_named(column.counts)


def _varies(column: Column, groups: np.ndarray) -> bool:
    later_rows = len(groups) - groups.max() - 1
    return bool(differing(column, groups).sum() > SLIPS * later_rows)


def _screen(profile: Profile, tables: dict[str, Table]) -> tuple[dict[str, str], dict[str, str]]:
    """The kind of table of each column that may be a feature, and the reason for each that may not."""
    taken = set(map(name_key, profile.role_columns.values()))
    taken |= {name_key(header) for level in profile.levels for header in level.columns}
    # A speed limit that stands in for urban and rural, or codes not yet explained, are still a factor.
    if profile.context and (profile.urban_up_to or not (profile.urban or profile.rural)):
        taken.discard(name_key(profile.context))
    kept = {name_key(header) for header in profile.keep}
    usable, excluded = {}, {}
    for kind, table in tables.items():
        outcomes = _outcomes(table, tables, profile)
        for key, header in table.headers.items():
            if key in taken:
                continue
            taken.add(key)
            reason = None if key in kept else reason_against(header, table[header], profile, outcomes)
            if reason:
                excluded[header] = reason
            else:
                usable[header] = kind
    if profile.injury in usable:
        excluded[profile.injury] = phrase("Outcome: each person's severity")
        del usable[profile.injury]
    return usable, excluded


def _outcomes(table: Table, tables: dict[str, Table], profile: Profile) -> list[Outcome]:
    """The severities that go with a table's rows: their own or their crash's, and each person's."""
    found = []
    level = row_levels(table, profile)
    for other in tables.values():
        if level is None and (theirs := row_levels(other, profile)) is not None:
            worst = pd.Series(theirs).groupby(pd.Series(read_keys(other, profile.key))).max()
            level = worst.reindex(pd.Series(read_keys(table, profile.key))).to_numpy()
    if level is not None and profile.levels:
        found.append((level, profile.levels))
    if profile.injury_levels and table.has(profile.injury):
        found.append((level_of(table[profile.injury], profile.injury_levels), profile.injury_levels))
    return [
        Outcome(rows, Scale.of(levels, None, profile.severe_from).severe_from, levels[0].harm == "none")
        for rows, levels in found
    ]


def _rollups(rule: FieldRule, column: Column, taken: set[str]) -> list[Rollup]:
    def rollup(name: str, **settings: object) -> Rollup:
        taken.add(made := free_id(name, taken))
        return Rollup(id=made, field=rule.id, how="any").but(**settings)

    if rule.number:
        return [rollup(f"lowest-{rule.id}", how="min"), rollup(f"highest-{rule.id}", how="max")]
    common = list(rule.labels) or column.counts.index[:_COMMON_VALUES]
    return [rollup(f"{rule.id}-any-{value}", values=(value,)) for value in common]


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
