"""A profile's fields: decoding columns, and rolling vehicles and people up to their crash."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from core.notes import note
from core.records import words
from core.records.build.codes import labelled, merged
from core.records.build.links import Links
from core.records.dataset import Field
from core.records.ids import (
    CRASH_KEY,
    IS_DRIVER,
    MODES,
    NO,
    OTHER,
    PARTIES,
    ROAD_USER,
    YES,
    involving,
    value_ids,
)
from core.records.parse import numbers
from core.records.profiles import CRASH, PERSON, VEHICLE, FieldRule, Match, Profile, Rollup
from core.records.read import Column
from core.text import name_key, value_key

type Values = pd.Categorical | np.ndarray


def yes_or_no(flags: np.ndarray, known: np.ndarray | bool = True) -> pd.Categorical:
    """Flags as categories, missing where not `known`."""
    return pd.Categorical.from_codes(np.where(known, flags.astype(np.int8), np.int8(-1)), [NO, YES])


def take(values: Values, rows: np.ndarray) -> Values:
    """Missing where a row is -1."""
    if isinstance(values, pd.Categorical):
        return pd.Categorical.from_codes(
            np.append(values.codes, np.int8(-1))[rows], dtype=values.dtype, validate=False
        )
    return np.append(values, np.float32("nan"))[rows]


@dataclass
class Columns:
    """Fields as they are gathered, with their values."""

    fields: list[Field] = field(default_factory=list)
    values: dict[str, Values] = field(default_factory=dict)

    def add(
        self, column: str, values: Values, *sources: str | None, direct: bool = False, **about: object
    ) -> None:
        """Add a field, unless it is never recorded. A `direct` field is its one source column, decoded."""
        if column not in self.values and not pd.isna(values).all():
            number = not isinstance(values, pd.Categorical)
            named = tuple(filter(None, sources))
            self.fields.append(Field(id=column, sources=named, direct=direct, number=number).but(**about))
            self.values[column] = values.astype(np.float32, copy=False) if number else values

    def merge(self, merges: dict[str, dict[str, str]]) -> None:
        for name, values in self.values.items():
            if name in merges and isinstance(values, pd.Categorical):
                self.values[name] = merged(values, merges[name])

    def leave_out(self, headers: tuple[str, ...]) -> None:
        """Fields that a role or a road user needs stay as filters, but do not predict."""
        keys = set(map(name_key, headers))
        self.fields = [
            each.but(feature=False) if keys & set(map(name_key, each.sources)) else each for each in self.fields
        ]


@dataclass
class Decoder:
    links: Links
    profile: Profile
    years: np.ndarray
    """Each crash's year, for ages."""
    _faults: dict[str, pd.DataFrame] = field(default_factory=dict)

    def fault(self, name: str, cells: Column, wrong: np.ndarray, owner: np.ndarray) -> None:
        """Keep the cells of a field that were filled in but cannot be right. `owner` is each one's crash."""
        if len(rows := np.flatnonzero(wrong & (owner >= 0))):
            texts = cells.values.take(cells.codes[rows]).array
            self._faults[name] = pd.DataFrame({CRASH_KEY: owner[rows], "field": name, "text": texts})

    def faults(self, keep: np.ndarray | None = None) -> pd.DataFrame | None:
        """Those cells of the crashes to `keep`: each one's crash by its identity, its `field` and `text`."""
        if not self._faults:
            return None
        found = pd.concat(dict(sorted(self._faults.items())), ignore_index=True)
        found = found if keep is None else found[keep[found[CRASH_KEY]]].reset_index(drop=True)
        return found.assign(**{CRASH_KEY: self.links.identity[found[CRASH_KEY]]})

    def crash_fields(self, into: Columns) -> None:
        for rule, kind, values in self._decoded.values():
            if not rule.each:
                own = take(values, self.links.first_rows(kind))
                into.add(rule.id, own, rule.column, direct=True, group=rule.group)
        for rollup in self.profile.rollups:
            if {rollup.field, *rollup.where} <= self._decoded.keys():
                rule = self._decoded[rollup.field][0]
                about = {"group": rollup.group or rule.group, "rolled_up": True, "feature": rollup.feature}
                into.add(rollup.id, self._roll_up(rollup), rule.column, *rule.also, direct=False, **about)
        for user, matches in self.profile.road_users.items():
            self._add_involvement(into, user, matches)

    def _add_involvement(self, into: Columns, user: str, matches: tuple[Match, ...]) -> None:
        hits = self._hits(matches)
        flags = np.any([self.links.count(kind, rows) > 0 for kind, rows in hits], axis=0)
        if flags.any():
            known = np.any([self.links.first_rows(kind) >= 0 for kind, _ in hits], axis=0)
            sources = [match.column for match in matches if self.links.home(match.column)]
            # A flag made from a crash's own columns only repeats them, and serves as a filter.
            new = any(kind != CRASH for kind, _ in hits)
            into.add(involving(user), yes_or_no(flags, known), *sources, feature=new, rolled_up=True)

    def person_fields(self) -> tuple[Columns, dict[str, np.ndarray]]:
        """Each person's own fields and their vehicle's, and their roles."""
        people = Columns()
        for rule, kind, values in self._decoded.values():
            if rule.each and kind in (PERSON, VEHICLE):
                own = values if kind == PERSON else take(values, self._vehicle_rows)
                people.add(
                    rule.id, own, rule.column, direct=True, group=rule.group, feature=not rule.tells_injury
                )
        users = self.profile.road_users | self.profile.occupants
        if users:
            flags = [self._of_people(matches) for matches in users.values()]
            codes = np.select(flags, np.arange(len(users), dtype=np.int8), np.int8(len(users)))
            people.add(ROAD_USER, pd.Categorical.from_codes(codes, [*users, OTHER]))
        people.merge(self.profile.merges)
        drivers = self.profile.drivers
        return people, {IS_DRIVER: self._of_people((drivers,))} if drivers else {}

    def parties(self) -> dict[str, np.ndarray]:
        """Each crash's vehicles and pedestrians, where there is a table of vehicles."""
        links, users = self.links, self.profile.road_users | self.profile.occupants
        if VEHICLE not in links.tables or not self.profile.occupants:
            return {}
        mode = np.full(len(links.tables[VEHICLE]), MODES.index(OTHER), np.int8)
        for at, user in enumerate(MODES):
            for rows in (rows for kind, rows in self._hits(users.get(user, ())) if kind == VEHICLE):
                mode[rows & (mode == MODES.index(OTHER))] = at
        counts = [links.count(VEHICLE, mode == at) for at in range(len(MODES))]
        if PERSON in links.tables:
            counts[0] = np.maximum(counts[0], links.count(PERSON, self._of_people(users.get(MODES[0], ()))))
        return {PARTIES: (10 ** np.arange(len(MODES)) @ np.minimum(counts, 9)).astype(np.int32)}

    @cached_property
    def _decoded(self) -> dict[str, tuple[FieldRule, str, Values]]:
        """By id. Each file is decoded by the rule for its own generation of headers."""
        wanted, left_out = [], set(map(name_key, self.profile.leave_out))
        for rule in self.profile.fields:
            kind = self.links.home(rule.column, each=rule.each)
            if kind and name_key(rule.column) not in left_out:
                having = self.links.tables[kind].files_with
                if (
                    files := having(rule.column) & having(rule.needs or rule.column) & ~having(rule.unless)
                ).any():
                    wanted.append((rule, kind, files))

        def decode(rule: FieldRule, kind: str) -> Values:
            column = self.links.tables[kind][rule.column]
            return self._numbers(rule, column, kind) if rule.number else labelled(rule, self.links.tables[kind])

        with ThreadPoolExecutor() as pool:
            decoded = [pool.submit(decode, rule, kind) for rule, kind, _ in wanted]
        found: dict[str, tuple[FieldRule, str, Values]] = {}
        for (rule, kind, files), each in zip(wanted, decoded, strict=True):
            values, table = each.result(), self.links.tables[kind]
            if (
                rule.codes
                and isinstance(values, pd.Categorical)
                and list(values.categories) != list(rule.labels)
            ):
                note(
                    t"“{rule.column}” holds other words than the profile's codes, which were kept as they are."
                )
            if rule.not_for or not files.all():
                meant = (
                    ~table[rule.not_for.column].isin(map(str, rule.not_for.values)) if rule.not_for else True
                )
                values = take(values, np.where(files[table.origin] & meant, np.arange(len(table)), -1))
            found[rule.id] = rule, kind, _either(values, found[rule.id][2]) if rule.id in found else values
        return found

    def _numbers(self, rule: FieldRule, column: Column, kind: str) -> np.ndarray:
        values = numbers(column, self.profile.decimal).astype(np.float32)
        values[np.isin(values, rule.missing)] = np.nan
        if rule.birth_year:
            values = take(self.years, self.links.owner[kind]) - values
        low, high = rule.valid or (-np.inf, np.inf)
        wrong = (values < low) | (values > high)
        texts = column.values.iloc[np.unique(column.codes[np.isnan(values)])]
        garbled = [at for at, text in texts.items() if not _is_number_or_missing(text)]
        if garbled or wrong.any():
            self.fault(rule.id, column, wrong | np.isin(column.codes, garbled), self.links.owner[kind])
        values[wrong] = np.nan
        return values

    def _roll_up(self, rollup: Rollup) -> Values:
        _, kind, values = self._decoded[rollup.field]
        rows = np.ones(len(values), bool)
        for other, allowed in rollup.where.items():
            _, home, cells = self._decoded[other]
            rows &= _among(cells if home == kind else take(cells, self._vehicle_rows), allowed)
        if rollup.how == "count":
            counts = self.links.count(kind, rows)
            return np.where(counts > 0, counts, np.nan)
        if isinstance(values, np.ndarray):
            return self.links.reduce(
                kind, np.where(rows, values, np.nan), np.fmin if rollup.how == "min" else np.fmax
            )
        rows &= values.codes >= 0
        if rollup.how == "any":
            hits = self.links.count(kind, rows & _among(values, rollup.values))
            return yes_or_no(hits > 0, self.links.count(kind, rows) > 0)
        if rollup.values:
            values = values.set_categories(value_ids(rollup.values, values.categories))
            rows &= values.codes >= 0
        none = len(values.categories)
        first = np.full(len(self.links) + 1, none, values.codes.dtype)
        np.minimum.at(first, self.links.owner[kind], np.where(rows, values.codes, none))
        return pd.Categorical.from_codes(np.where(first == none, -1, first)[:-1], dtype=values.dtype)

    def _hits(self, matches: tuple[Match, ...]) -> list[tuple[str, np.ndarray]]:
        homes = [(self.links.home(match.column, each=True), match) for match in matches]
        return [(kind, self.links.tables[kind][m.column].isin(map(str, m.values))) for kind, m in homes if kind]

    def _of_people(self, matches: tuple[Match, ...]) -> np.ndarray:
        flags = np.zeros(len(self.links.tables[PERSON]), bool)
        for kind, rows in self._hits(matches):
            if kind in (PERSON, VEHICLE):
                flags |= rows if kind == PERSON else np.append(rows, False)[self._vehicle_rows]
        return flags

    @cached_property
    def _vehicle_rows(self) -> np.ndarray:
        """Each person's row in the vehicle table, or -1. Vehicle numbers start again in every crash."""
        links, key = self.links, self.profile.vehicle_key
        if not (links.tables[VEHICLE].has(key) and links.tables[PERSON].has(key)):
            return np.full(len(links.tables[PERSON]), -1)
        known = pd.Index(links.tables[VEHICLE][key].values.map(value_key).unique())

        def pairs(kind: str) -> np.ndarray:
            column = links.tables[kind][key]
            number = known.get_indexer(column.values.map(value_key))[column.codes]
            return links.owner[kind].astype(np.int64) * (len(known) + 1) + number + 1

        # Both tables come nearly in crash order, in which a sorted search is quicker than hashing.
        vehicles, people = pairs(VEHICLE), pairs(PERSON)
        order = np.argsort(vehicles, kind="stable")
        places = np.searchsorted(vehicles[order], people)
        rows = order[places.clip(max=len(order) - 1)]
        return np.where(vehicles[rows] == people, rows, -1)


def _either(later: Values, earlier: Values) -> Values:
    if isinstance(later, pd.Categorical) and isinstance(earlier, pd.Categorical):
        both = earlier.categories.union(later.categories, sort=False)
        later, earlier = later.set_categories(both), earlier.set_categories(both)
        return pd.Categorical.from_codes(np.where(later.codes < 0, earlier.codes, later.codes), both)
    return np.where(np.isnan(later), earlier, later)


def _is_number_or_missing(text: str) -> bool:
    return words.among(text, "missing") or text.lstrip("-")[:1].isdigit()


def _among(values: pd.Categorical, allowed: tuple[str, ...]) -> np.ndarray:
    return np.append(values.categories.isin(value_ids(allowed, values.categories)), False)[values.codes]
