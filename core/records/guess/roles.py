"""Guessing which column of an unknown file plays each role, from names and values."""

from collections.abc import Callable
from itertools import pairwise

import geopandas as gpd
import numpy as np

from core.geography.coordinates import from_degrees, is_on_land
from core.geography.grids import share_near_towns
from core.geography.placing import ENOUGH, country_named, match, share_matched
from core.records import words
from core.records.guess.columns import holds_numbers
from core.records.guess.naming import RULED_OUT, mostly, named, suited_by_name
from core.records.guess.thresholds import MOST, MOST_CODES
from core.records.ids import NO, RURAL, URBAN, YES
from core.records.parse import degrees, split_point
from core.records.profiles import Mapping
from core.records.read import Column, Table
from core.text import name_key, value_key

_OF_A_COUNTRY, _MOST_DISTRICTS = range(5, 120), 1000  # Distinct cells under any name, and under a district's.
_SPELLINGS_A_DISTRICT = 20  # With more distinct cells for each outline, a column holds streets.
_FEWEST_ROADS = 12  # With fewer distinct cells, a column holds classes of road.
_CONTEXTS = 20  # Distinct cells in a column of urban and rural.
_NEAR_TOWNS = 0.7  # The share of crashes near a town that shows two columns with any names to be degrees.
_WIDEST = 15  # Degrees between the quartiles of one agency's crashes.


def guess_coordinates(table: Table) -> Mapping:
    """The columns of degrees or of a national grid."""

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
    point = None if lon else named(table, "point", lambda column: _holds_degrees(split_point(column)[0]))
    if not (lon or point):
        lon, lat = _degrees_by_values(table)
        point = None if lon else _point_by_values(table)
    return Mapping(longitude=lon, latitude=lat, easting=x, northing=y, point=point)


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


def _holds_names(column: Column) -> bool:
    return len(column.counts) > 0 and bool(column.counts.index.str.match(r"\pL\D{3}").mean() > MOST)


def _holds_degrees(column: Column) -> bool:
    values = degrees(column)
    values = values[values != 0]
    return mostly(abs(values) <= 180) and bool((values % 1 > 0).any())


def _degrees_by_values(table: Table) -> tuple[str | None, str | None]:
    """Neighbouring columns of fine decimals that fall among towns one way round, longitude first."""
    fine = {
        h: table[h].values[:_MOST_DISTRICTS].str.fullmatch(r"-?\d{1,3}[.,]\d{4,}")
        for h in table.headers.values()
    }
    for pair in pairwise(fine):
        if all(fine[header].mean() > MOST for header in pair):
            first, second = (degrees(table[header]) for header in pair)
            if max(np.ptp(np.nanquantile(each, [0.25, 0.75])) for each in (first, second)) < _WIDEST:
                shares = share_near_towns(first, second), share_near_towns(second, first)
                if max(shares) > _NEAR_TOWNS > min(shares):
                    return pair if shares[0] > shares[1] else (pair[1], pair[0])
    return None, None


def _point_by_values(table: Table) -> str | None:
    for header in table.headers.values():
        paired = table[header].values[:_MOST_DISTRICTS].str.contains(r"\d\.\d{3,}[ ,;]+-?\d+\.\d{3}")
        if paired.mean() > MOST and is_on_land(
            *from_degrees(*map(degrees, split_point(table[header].probe())))
        ):
            return header
    return None
