"""Guessing which column of an unknown file plays each role, from names and values."""

from collections.abc import Callable
from typing import Any

import geopandas as gpd
import numpy as np

from core.geography.coordinates import from_degrees, is_on_land
from core.geography.placing import ENOUGH, country_named, match, share_matched
from core.records import words
from core.records.guess.columns import holds_numbers, spelt_as_dates
from core.records.guess.thresholds import MOST, MOST_CODES
from core.records.ids import NO, RURAL, URBAN, YES
from core.records.parse import YEARS, both_readings, degrees, numbers, read_months, split_clock, split_point
from core.records.parse.times import parse_times
from core.records.profiles import Mapping
from core.records.read import Column, Table
from core.text import name_key, value_key

_OF_A_COUNTRY, _MOST_DISTRICTS = range(5, 120), 1000  # Distinct cells under any name, and under a district's.
_SPELLINGS_A_DISTRICT = 20  # With more distinct cells for each outline, a column holds streets.
_FEWEST_ROADS = 12  # With fewer distinct cells, a column holds classes of road.
_CONTEXTS = 20  # Distinct cells in a column of urban and rural.
_LONG_FILE = 100  # Rows among which a day of the month is sure to pass 7.
# Meanings that rule a column out of a role, whatever else its name says.
RULED_OUT = {
    "key": ("person", "party", "easting", "northing", "grid"),
    "district": ("factor", "party", "context"),
    "year": ("party", "quantity", "birth"),
    "date": ("birth", "not_moment"),
} | dict.fromkeys(("time", "hour", "month", "day", "weekday"), ("outcome", "afterwards", "birth", "not_moment"))


def named(table: Table, role: str, fits: Callable[[Column], Any] = lambda _: True) -> str | None:
    """The best-named column for a role whose values fit it."""
    return next((header for header in suited_by_name(table, role) if fits(table[header].probe())), None)


def guess_dates(table: Table) -> Mapping:
    """The columns of the date and time, or of their parts."""
    found = Mapping(
        date=named(table, "date", _holds_dates) or _dated_by_values(table),
        hour=named(table, "hour", _holds_hours),
        weekday=named(table, "weekday", _holds_weekdays),
        time=named(table, "time", _holds_times),
    )
    if found.date:
        return found
    year = named(table, "year", lambda column: _mostly(numbers(column, ",") >= YEARS.start))
    month = named(table, "month", lambda column: _mostly(read_months(column) >= 0))
    return found.but(year=year, month=month, day=year and month and _day_of_month(table))


def guess_coordinates(table: Table, crs: int | None) -> Mapping:
    """The columns of degrees or of a national grid, and the grid if a name gives it."""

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
    crs = crs or (int(grid) if grid else None)
    return Mapping(longitude=lon, latitude=lat, easting=x, northing=y, point=point, crs=crs)


def guess_district(table: Table, boundaries: gpd.GeoDataFrame | None) -> str | None:
    """A column that names her boundaries or a country's bundled districts, or else the best-named one."""
    if boundaries is not None and (matching := matching_district(table, boundaries)):
        return matching
    found = [header for header in suited_by_name(table, "district") if table[header].filled.any()]
    # Under any other name, only a good many of one country's districts are no coincidence.
    others = (
        h for h in table.headers.values() if h not in found and not words.names(h, *RULED_OUT["district"])
    )
    worded = [h for h in others if len(table[h].values) in _OF_A_COUNTRY and _holds_names(table[h])]
    few = (header for header in found + worded if 2 < len(table[header].values) < _MOST_DISTRICTS)
    return next((header for header in few if country_named(table[header].counts)), next(iter(found), None))


def guess_road(table: Table) -> Mapping:
    """The columns of the road's name or number, and of the kilometre point along it."""
    road = named(table, "road", lambda column: len(column.values) > _FEWEST_ROADS)
    return Mapping(road=road, km=road and named(table, "km", holds_numbers))


def matching_district(table: Table, boundaries: gpd.GeoDataFrame) -> str | None:
    """The column that names most of her own boundaries."""
    found = {}
    for header in table.headers.values():
        column = table[header]
        if len(column.values) < _SPELLINGS_A_DISTRICT * (len(boundaries) + 1) and (
            words.names(header, "district") or not holds_numbers(column)
        ):
            rows = match(column.counts, boundaries)
            if share_matched(column.counts, rows) >= ENOUGH:
                found[header] = (len(set(rows)), not holds_numbers(column))
    return max(found, key=lambda header: found[header], default=None)


def guess_context(tables: list[Table]) -> str | None:
    """The column that tells urban from rural."""

    def worded(column: Column) -> bool:
        found = context_values("", column)
        known = column.counts[[*found.urban, *found.rural]].sum()
        return bool(found.urban and found.rural) and known > column.counts.sum() / 2

    for table in tables:
        few = [header for header in table.headers.values() if len(table[header].values) < _CONTEXTS]
        by_name = sorted(
            (h for h in few if words.names(h, "context")), key=lambda h: words.rank(h, "context") or 0
        )
        understood = [h for h in by_name if any(context_values(h, table[h]).chosen().values())]
        if found := understood or [header for header in few if worded(table[header])] or by_name:
            return found[0]
    return None


def context_values(header: str, column: Column) -> Mapping:
    """Which values are `urban` and which `rural`. Codes count only if a standard or the name settles them."""
    values = column.counts.index[:MOST_CODES]
    standard = words.vocabulary()["context_codes"].get(name_key(header))
    sides = {side: [v for v in values if words.meaning(v, "context") == side] for side in (URBAN, RURAL)}
    said = [side for side in sides if words.rank(header, side, "context") is not None]
    yes, no = ([value for value in values if words.among(value, answer)] for answer in (YES, NO))
    if standard and not any(sides.values()):
        sides = {side: [value for value in values if value_key(value) in standard[side]] for side in sides}
    elif len(said) == 1 and len(yes) + len(no) == len(values):
        sides = {side: yes if side == said[0] else no for side in sides}
    return Mapping().but(**sides)


def suited_by_name(table: Table, role: str) -> list[str]:
    """The columns whose names suit a role, best first. The date of the crash beats that of its report."""

    def demerits(header: str) -> tuple[bool, bool]:
        later = role != "key" and words.names(header, "afterwards", "not_moment")
        return later, role in ("date", "time") and not words.names(header, "crash")

    ranked = [
        (demerits(header), rank, len(header), name_key(header), header)
        for header in table.headers.values()
        if (rank := words.rank(header, role)) is not None and not words.names(header, *RULED_OUT.get(role, ()))
    ]
    return [header for *_, header in sorted(ranked)]


def _mostly(fits: np.ndarray) -> bool:
    return len(fits) > 0 and bool(fits.mean() >= MOST)


def _dated_by_values(table: Table) -> str | None:
    for header in table.headers.values():
        if not words.names(header, "person", "party", "birth", "identifier", "not_moment"):
            column = table[header].probe()
            if spelt_as_dates(column) and _holds_dates(column):
                return header
    return None


def _day_of_month(table: Table) -> str | None:
    header = named(table, "day", lambda column: _mostly(np.isin(numbers(column, "."), range(1, 32))))
    # A "day" that never passes 7 in a long file is the weekday.
    return (
        header if header and (len(table) < _LONG_FILE or np.nanmax(numbers(table[header], ".")) > 7) else None
    )


def _holds_names(column: Column) -> bool:
    return bool(column.values.str.match(r"\pL\D{3}").mean() > MOST)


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
