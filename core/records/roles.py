"""Guessing which column of an unknown file plays each role, from names and values."""

from collections.abc import Callable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from core.geography.coordinates import from_degrees, is_on_land
from core.geography.placing import country_named, match, share_matched
from core.records import words
from core.records.identity import read_keys
from core.records.locating import degrees, split_point
from core.records.moments import both_readings, parse_times, read_months, split_clock
from core.records.numbers import numbers
from core.records.profile import ROLES, Profile
from core.records.screening import holds_numbers, spelt_as_dates
from core.records.table import Column, Table
from core.text import name_key, value_key

type Guess = dict[str, Any]
_PROBE = 400
_SAMPLE = 20_000
# Meanings that rule a column out of a role, whatever else its name says.
_NOT = {
    "key": ("person", "party", "easting", "northing", "grid"),
    "district": ("factor", "party", "context"),
    "year": ("party", "quantity", "birth"),
    "date": ("birth", "not_moment"),
} | dict.fromkeys(("time", "hour", "month", "day", "weekday"), ("outcome", "afterwards", "birth", "not_moment"))


def named(table: Table, role: str, fits: Callable[[Column], Any] = lambda _: True) -> str | None:
    """The best-named column for a role whose values fit it."""
    return next((header for header in _by_name(table, role) if fits(_probe(table[header]))), None)


def guess_key(table: Table) -> str | None:
    for header in _by_name(table, "key"):
        keys = read_keys(table, header).drop_null()
        if len(keys.unique()) > 0.1 * len(keys):
            return header
    return None


def key_by_values(table: Table, guess: Guess) -> str | None:
    """An id under any name: a code whose rows are those that share a date, time and place."""
    marks = _marks(table, guess)
    rows = np.flatnonzero(marks >= 0)[:_SAMPLE]
    if len(np.unique(marks[rows])) >= 0.97 * len(rows):
        return None
    taken = {name_key(header) for role in ROLES if (header := guess.get(role))}
    for header in table.headers.values():
        if name_key(header) in taken or words.names(header, *_NOT["key"], "date", "time", "place", "point"):
            continue
        keys = pd.Series(read_keys(table, header).take(rows), dtype="str")
        if keys.str.fullmatch(r"[^\s.,:]*\d[^\s.,:]*").mean() > 0.7:
            pairs = pd.DataFrame({"key": keys, "mark": marks[rows]}).dropna()
            both = len(pairs.drop_duplicates())
            if both < 0.97 * len(pairs) and min(pairs.nunique()) >= 0.97 * both:
                return header
    return None


def following_rows(table: Table, profile: Profile) -> np.ndarray:
    """Rows of people or vehicles with no id that have the time and place of the row before, if many do."""
    personal = any(words.names(header, "person", "party") for header in table.headers.values())
    marks = _marks(table, dict(profile)) if personal and not profile.key else np.array([])
    rows = np.flatnonzero((marks[1:] == marks[:-1]) & (marks[1:] >= 0)) + 1
    return rows if len(rows) >= max(0.05 * len(marks), 5) else rows[:0]


def mark_headers(table: Table, guess: Guess) -> list[str]:
    """The columns of date, time and place, if they are enough to tell crashes apart."""
    when = [guess.get(role) for role in ("date", "year", "month", "day", "time", "hour")]
    where = [guess.get(role) for role in ("longitude", "latitude", "easting", "northing", "point")]
    dated = guess.get("date") or guess.get("day")
    timed = guess.get("time") or split_clock(_probe(table[guess.get("date")]))[1].values.nunique() > 24
    enough = (any(when) and any(where)) or (dated and timed)
    return [header for header in (*when, *where, guess.get("district")) if header and enough]


def _marks(table: Table, guess: Guess) -> np.ndarray:
    """A number shared by rows with one date, time and place, or -1."""
    headers, marks = mark_headers(table, guess), np.zeros(len(table), np.int64)
    for header in headers:
        marks = pd.factorize(marks * (len(table[header].values) + 1) + table[header].codes + 1)[0]
    return np.where(table.usable & bool(headers), marks, -1)


def guess_moments(table: Table) -> Guess:
    date = named(table, "date", _holds_dates) or _dated_by_values(table)
    guess = {
        "date": date,
        "hour": named(table, "hour", _holds_hours),
        "weekday": named(table, "weekday", _holds_weekdays),
        "time": named(table, "time", _holds_times),
    }
    if not date:
        guess["year"] = named(table, "year", lambda column: _mostly(numbers(column, ",") >= 1950))
        guess["month"] = named(table, "month", lambda column: _mostly(read_months(column) >= 0))
        guess["day"] = guess["year"] and guess["month"] and _day_of_month(table)
    return guess


def guess_coordinates(table: Table, crs: int | None) -> Guess:
    def pair(x: str, y: str, fits: Callable[[Column], bool]) -> tuple[str | None, str | None]:
        found = named(table, x, fits), named(table, y, fits)
        return found if all(found) and found[0] != found[1] else (None, None)

    lon, lat = pair("longitude", "latitude", _holds_degrees)
    if not lon:
        lon, lat = pair("easting", "northing", _holds_degrees)
        # Any two measures may be headed X and Y, but they seldom fall on land together.
        if lon and not is_on_land(*from_degrees(degrees(table[lon]), degrees(table[lat]))):
            lon = lat = None
    x, y = pair("easting", "northing", lambda column: holds_numbers(column) and not _holds_degrees(column))
    if not x and not lon:
        x, y = pair("longitude", "latitude", holds_numbers)
    grid = words.meaning(x, "grids") if x else None
    point = None if lon else named(table, "point", lambda column: _holds_degrees(split_point(column)[0]))
    guess = {"longitude": lon, "latitude": lat, "easting": x, "northing": y, "point": point}
    return guess | {"crs": crs or (int(grid) if grid else None)}


def guess_district(table: Table, boundaries: gpd.GeoDataFrame | None) -> str | None:
    """A column that names her boundaries or a country's bundled districts, or else the best-named one."""
    if boundaries is not None and (matching := matching_district(table, boundaries)):
        return matching
    found = [header for header in _by_name(table, "district") if table[header].filled.any()]
    # Under any other name, only a good many of one country's districts are no coincidence.
    others = (h for h in table.headers.values() if h not in found and not words.names(h, *_NOT["district"]))
    worded = [h for h in others if 4 < len(table[h].values) < 120 and _holds_names(table[h])]
    few = (header for header in found + worded if 2 < len(table[header].values) < 1000)
    return next((header for header in few if country_named(table[header].counts)), next(iter(found), None))


def matching_district(table: Table, boundaries: gpd.GeoDataFrame) -> str | None:
    """The column that names most of her own boundaries."""
    found = {}
    for header in table.headers.values():
        column = table[header]
        if len(column.values) < 20 * len(boundaries) + 20 and (
            words.names(header, "district") or not holds_numbers(column)
        ):
            rows = match(column.counts, boundaries)
            if share_matched(column.counts, rows) >= 0.8:
                found[header] = (len(set(rows)), not holds_numbers(column))
    return max(found, key=lambda header: found[header], default=None)


def guess_context(tables: list[Table]) -> str | None:
    def worded(column: Column) -> bool:
        urban, rural = context_values("", column).values()
        return bool(urban and rural) and column.counts[[*urban, *rural]].sum() > 0.5 * column.counts.sum()

    for table in tables:
        few = [header for header in table.headers.values() if len(table[header].values) < 20]
        by_name = sorted(
            (h for h in few if words.names(h, "context")), key=lambda h: words.rank(h, "context") or 0
        )
        understood = [header for header in by_name if any(context_values(header, table[header]).values())]
        if found := understood or [header for header in few if worded(table[header])] or by_name:
            return found[0]
    return None


def context_values(header: str, column: Column) -> dict[str, tuple[str, ...]]:
    """Which values are `urban` and which `rural`. Codes count only if a standard or the name settles them."""
    values = column.counts.index[:50]
    sides = {
        side: tuple(v for v in values if words.meaning(v, "context") == side) for side in ("urban", "rural")
    }
    if any(sides.values()):
        return sides
    if standard := words.vocabulary()["context_codes"].get(name_key(header)):
        return {side: tuple(v for v in values if value_key(v) in standard[side]) for side in sides}
    said = [side for side in sides if words.rank(header, side, "context") is not None]
    yes, no = (tuple(value for value in values if words.among(value, answer)) for answer in ("yes", "no"))
    if len(said) == 1 and len(yes) + len(no) == len(values):
        return {side: yes if side == said[0] else no for side in sides}
    return sides


def _by_name(table: Table, role: str) -> list[str]:
    """The columns whose names suit a role, best first. The date of the crash beats that of its report."""

    def demerits(header: str) -> tuple[bool, bool]:
        later = role != "key" and words.names(header, "afterwards", "not_moment")
        return later, role in ("date", "time") and not words.names(header, "crash")

    ranked = [
        (demerits(header), rank, len(header), name_key(header), header)
        for header in table.headers.values()
        if (rank := words.rank(header, role)) is not None and not words.names(header, *_NOT.get(role, ()))
    ]
    return [header for *_, header in sorted(ranked)]


def _probe(column: Column) -> Column:
    """Enough of a column's filled cells to judge it by."""
    rows = np.flatnonzero(column.filled)
    probed = column.codes[rows[:: len(rows) // _PROBE + 1]]
    used, codes = np.unique(probed, return_inverse=True)
    values = column.values.iloc[[*used, -1]].reset_index(drop=True)
    recorded = np.array([not words.among(value, "missing") for value in values])
    return Column(codes[recorded[codes]], values)


def _mostly(fits: np.ndarray) -> bool:
    return len(fits) > 0 and bool(fits.mean() >= 0.7)


def _dated_by_values(table: Table) -> str | None:
    for header in table.headers.values():
        if not words.names(header, "person", "party", "birth", "identifier", "not_moment"):
            column = _probe(table[header])
            if spelt_as_dates(column) and _holds_dates(column):
                return header
    return None


def _day_of_month(table: Table) -> str | None:
    header = named(table, "day", lambda column: _mostly(abs(numbers(column, ".") - 16) < 16))
    # A "day" that never passes 7 in a long file is the weekday.
    return header if header and (len(table) < 100 or np.nanmax(numbers(table[header], ".")) > 7) else None


def _holds_names(column: Column) -> bool:
    return bool(column.values.str.match(r"\pL\D{3}").mean() > 0.7)


def _holds_degrees(column: Column) -> bool:
    values = degrees(column)
    values = values[values != 0]
    return _mostly(abs(values) <= 180) and bool((values % 1 > 0).any())


def _holds_dates(column: Column) -> bool:
    day_first, month_first = both_readings(split_clock(column)[0])
    return _mostly(~(np.isnat(day_first) & np.isnat(month_first)))


def _holds_times(column: Column) -> bool:
    minutes = parse_times(column)
    return _mostly(~np.isnan(minutes)) and bool(np.nansum(minutes))


def _holds_hours(column: Column) -> bool:
    return _mostly(abs(numbers(column, ".") - 12) <= 12)


def _holds_weekdays(column: Column) -> bool:
    return _mostly(column.each(lambda text: words.position(text, "weekdays") is not None, bool))
