"""Importing files: recognise or guess their profile, apply the analyst's choices, and build."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd

from core.errors import InputError, require_choice
from core.files import Source
from core.geography.districts import read_boundaries
from core.records import roles, words
from core.records.arranging import arrange, by_person, lacks_ids, passed_over, sort_tables, with_joined_rows
from core.records.building import build
from core.records.casualties import columns_by_harm, read_counts
from core.records.dataset import Dataset
from core.records.grading import guess_severity
from core.records.guessing import column_of, guess_profile, with_values
from core.records.profile import (
    CRASH,
    HARMS,
    MADE_KEY,
    ROLES,
    Level,
    Mapping,
    Profile,
    SavedMapping,
    bundled_profiles,
)
from core.records.proposing import with_free_label
from core.records.reading import Contents, read_files
from core.records.screening import field_rule
from core.records.severity import BLANK, check_levels, levels_from_words, merged_counts, unlisted
from core.records.table import Column, Table
from core.text import name_key, value_key

# What she said of one column's values does not carry over to another column or scale.
_FOLLOWERS = {
    "severity": ("levels", "ignored", "severe_from", "counts"),
    "levels": ("ignored", "severe_from", "counts"),
    "context": ("urban", "rural", "urban_up_to"),
    "urban": ("urban_up_to",),
    "urban_up_to": ("context", "urban", "rural"),
}


@dataclass(frozen=True)
class Draft:
    """Files and their profile, ready to be confirmed and built."""

    tables: dict[str, Table]
    profile: Profile
    boundaries: gpd.GeoDataFrame | None
    notes: list[str]
    mapping: Mapping
    """What the analyst has chosen, now or for an earlier file with these headers."""

    def build(self, name: str) -> Dataset:
        _require_single_crashes(self.tables[CRASH], self.profile)
        return build(name, self.tables, self.profile, self.boundaries, self.notes)

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys([*table.headers.values() for table in self.tables.values()]))


def import_files(
    sources: Iterable[Source], name: str, *, boundaries: Iterable[Source] = (), **choices: Any
) -> Dataset:
    """A dataset from crash files. `choices` are settings of `Mapping`; the rest is recognised or guessed."""
    outlines = list(boundaries)
    own = read_boundaries(outlines) if outlines else None
    return draft(read_files(sources), Mapping().but(**choices), boundaries=own).build(name)


def draft(
    contents: Contents,
    mapping: Mapping,
    *,
    boundaries: gpd.GeoDataFrame | None = None,
    saved: Sequence[SavedMapping] = (),
) -> Draft:
    boundaries = contents.boundaries if boundaries is None else boundaries
    chosen = _remembered(contents.tables, saved, mapping.chosen())
    known = _recognise(contents.tables)
    if known:
        tables, others = sort_tables(contents.tables, known)
        key = None
    else:
        tables, key, others = arrange(contents.tables, chosen.get("key"))
    everything = list(tables.values())
    named = [*map(chosen.get, ROLES), *chosen.get("leave_out", ()), *chosen.get("keep", ())]
    for header in filter(None, named):
        column_of(everything, header)  # Refuses a mistyped name.
    if chosen.get("urban_up_to") and not chosen.get("context"):
        chosen["context"] = _speed_limit(everything)
    merged = _merged(known, everything, chosen)
    if known:
        profile = _adjusted(with_joined_rows(known, tables), chosen | merged, tables, boundaries)
    else:
        if "severity" not in chosen and chosen.get("levels") and not merged:
            chosen["severity"] = _holder(everything, chosen["levels"])
        profile = guess_profile(tables, chosen | merged | ({"key": key} if key else {}), boundaries)
        if "key" not in chosen and lacks_ids(tables, profile):
            tables = by_person(tables, profile.but(key=MADE_KEY, person_rows=True))
            profile = guess_profile(tables, chosen | merged | {"key": MADE_KEY}, boundaries)
    tables = by_person(tables, profile)
    if profile.severity and any(level.values for level in chosen.get("levels", ())):
        column = column_of(everything, profile.severity)
        check_levels(column, profile.levels, profile.severe_from)
        profile = profile.but(ignored=chosen.setdefault("ignored", unlisted(column, profile.levels)))
    elif profile.severe_from and profile.levels:
        labels = [level.label for level in profile.levels]
        require_choice("level to count as severe", profile.severe_from, labels[1:])
    notes = passed_over(contents, others, tables, profile.key)
    return Draft(tables, profile, boundaries, notes, Mapping().but(**chosen))


def _recognise(tables: list[Table]) -> Profile | None:
    return next((each for each in bundled_profiles().values() if CRASH in sort_tables(tables, each)[0]), None)


def _remembered(tables: list[Table], saved: Sequence[SavedMapping], chosen: dict[str, Any]) -> dict[str, Any]:
    """Her choices, over those that she made for an earlier file with these headers."""
    headers = {*table.headers for table in tables}

    def likeness(each: SavedMapping) -> float:
        known = {name_key(header) for header in each.headers}
        needed = {name_key(header) for name in ROLES if (header := getattr(each.mapping, name))}
        return len(known & headers) / len(known | headers) if needed <= headers else 0

    best = max(saved, key=likeness, default=None)
    if best is None or likeness(best) < 0.8:
        return chosen
    earlier: dict[str, Any] = best.mapping.chosen()
    for name in earlier.keys() & {"leave_out", "keep"}:
        earlier[name] = tuple(header for header in earlier[name] if name_key(header) in headers)
    changed = [name for name in _FOLLOWERS if name in chosen and chosen[name] != earlier.get(name)]
    stale = {*_FOLLOWERS[name] for name in changed}
    return {name: value for name, value in earlier.items() if name not in stale} | chosen


def _merged(known: Profile | None, tables: list[Table], chosen: dict[str, Any]) -> dict[str, Any]:
    """The settings for levels that she gave in the labels of those that come from counts."""
    if chosen.get("severity") or not chosen.get("levels"):
        return {}
    counted = known.levels if known else guess_severity(tables)["levels"]
    levels = merged_counts(chosen["levels"], counted)
    return {"levels": levels, "counts": columns_by_harm(counted)} if levels else {}


def _require_single_crashes(table: Table, profile: Profile) -> None:
    """A row that stands for several crashes would be counted as one."""
    settled = set(map(name_key, (*profile.keep, *profile.leave_out)))
    for header in table.headers.values():
        if words.names(header, "crash_count") and name_key(header) not in settled:
            crashes = read_counts(table[header])[table.usable]
            if (crashes >= 1).all() and (crashes > 1).any():
                raise InputError(
                    f"By “{header}”, the {len(crashes):,} rows of “{table.name}” stand for "
                    f"{crashes.sum():,.0f} crashes. Export one row a crash or, to count each row as one, leave "
                    "that column out (--leave-out)."
                )


def _speed_limit(tables: list[Table]) -> str:
    for table in tables:
        if header := roles.named(table, "speed_limit"):
            return header
    raise InputError("No speed limit column was found to stand in for urban and rural. Name it (--context).")


def _holder(tables: list[Table], levels: Sequence[Level]) -> str | None:
    """The severity column, where only its levels were given."""
    values = {value_key(value) for level in levels for value in level.values if value != BLANK}
    if not values:
        return None
    guessed = guess_severity(tables)["severity"]
    names = [guessed] if guessed else []
    held = {}
    for table in tables:
        for header in (header for header in table.headers.values() if len(table[header].values) < 100):
            held[header] = len(values & set(map(value_key, table[header].counts.index)))
            # Small numbers are found in many columns, so for them the name must fit too.
            if words.names(header, "severity") or (held[header] > 1 and not all(map(str.isdigit, values))):
                names.append(header)
    if not names:
        raise InputError("Say which column holds these levels (--severity).")
    return max(names, key=lambda header: held.get(header, 0))


def _adjusted(
    profile: Profile, chosen: dict[str, Any], tables: dict[str, Table], boundaries: gpd.GeoDataFrame | None
) -> Profile:
    """A bundled profile with the choices that differ from it."""
    spelt = {name_key(other): name for name, others in profile.aliases.items() for other in others}

    def is_new(name: str, value: Any) -> bool:
        if name not in ROLES or not value:
            return True
        return name_key(spelt.get(name_key(value), value)) != name_key(getattr(profile, name) or "")

    changes = {name: value for name, value in chosen.items() if is_new(name, value)}
    if boundaries is not None and "district" not in chosen:
        changes["district"] = roles.matching_district(tables[CRASH], boundaries) or profile.district
    if changes.get("levels") and profile.injury not in (None, profile.severity):
        changes["injury_levels"] = profile.injury_levels or profile.levels
    if changes.get("levels") and profile.severity and "severity" not in changes:
        column = column_of(list(tables.values()), profile.severity)
        changes["levels"] = tuple(_in_codes(level, profile, column) for level in changes["levels"])
    everything = list(tables.values())
    profile = profile.but(**with_values(changes, everything))
    if "severity" in changes:
        profile = profile.but(leave_out=(*profile.leave_out, profile.severity or ""))
    used = {name_key(rule.column) for rule in profile.fields}
    labels = {rule.label for rule in profile.fields}
    for header in (header for header in profile.keep if name_key(header) not in used):
        rule = with_free_label(field_rule(header, column_of(everything, header), profile.decimal), labels)
        profile = profile.but(fields=(*profile.fields, rule))
    return with_new_spellings(profile, everything)


def _in_codes(level: Level, profile: Profile, column: Column) -> Level:
    """A level that was given in a bundled profile's labels, such as `Serious+Fatal`, in the files' codes."""
    present = set(map(value_key, column.counts.index))
    codes = {
        value_key(each.label): [value for value in each.values if value_key(value) in present]
        or each.values[:1]
        for each in profile.levels
    }
    return level.but(
        values=tuple(code for value in level.values for code in codes.get(value_key(value), [value]))
    )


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
            if at is None:
                levels.append(found.but(values=values))
            else:
                levels[at] = levels[at].but(values=levels[at].values + values)
    if len(levels) > len(profile.levels):
        levels.sort(key=lambda level: [None, *HARMS].index(level.harm))
    return profile.but(levels=tuple(levels))
