"""The grid of a file's eastings and northings, from the places that it names."""

import geopandas as gpd
import numpy as np
import pandas as pd

from core.geography.districts import bundled
from core.geography.grids import Grid, grids_into, grids_near, usual_grids
from core.geography.placing import ENOUGH, country_named, match, share_matched
from core.language import say
from core.notes import note
from core.records import words
from core.records.parse import numbers
from core.records.profiles import Mapping
from core.records.read import Table

_PROBED = 200  # Crashes, which are projected once for every grid in use at a place.
_METRES = 1000  # A grid's coordinates are larger.
_MOST_COLUMNS = 3  # Of place names.


def with_grid(table: Table, roles: Mapping, boundaries: gpd.GeoDataFrame | None) -> Mapping:
    """The roles with the grid that a name or the recorded places settle. Otherwise the likely are noted."""
    if roles.gives("crs") or not roles.easting:
        return roles
    if code := words.meaning(roles.easting, "grids"):
        note(t"By its name, “{roles.easting}” was taken to be in the grid EPSG:{code}.")
        return roles.but(crs=int(code))
    if roles.longitude or roles.point:
        return roles
    grids, borne_out = likely_grids(table, roles, boundaries)
    if borne_out and len(grids) == 1:
        name, code = grids[0].name, str(grids[0].epsg)
        note(
            t"“{roles.easting}” and “{roles.northing}” were read in the grid {name} (EPSG:{code}), which puts "
            t"the crashes where they are recorded. If yours has an older datum, give its code (--crs)."
        )
        return roles.but(crs=grids[0].epsg)
    if grids:
        note(t"The grid of “{roles.easting}” and “{roles.northing}” may be {list(map(described, grids)):or}.")
    return roles


def likely_grids(table: Table, roles: Mapping, boundaries: gpd.GeoDataFrame | None) -> tuple[list[Grid], bool]:
    """The grids that might be the file's, and whether its places bear them out."""
    x, y = (numbers(table[header], roles.decimal or ".") for header in (roles.easting, roles.northing))
    rows = np.flatnonzero((abs(x) > _METRES) & (abs(y) > _METRES))
    if not len(rows := rows[:: len(rows) // _PROBED + 1]):
        return [], False
    recorded = table[roles.district]
    country = roles.country or country_named(recorded.counts)
    districts = bundled(country) if boundaries is None and country else boundaries
    if districts is not None:
        shapes, counts = districts.geometry.to_numpy(), recorded.counts.reindex(recorded.categories.categories)
        matched = match(counts, districts)
        own = np.append(matched, -1)[recorded.categories.codes[rows]]
        if share_matched(counts, matched) >= ENOUGH and (named := rows[own >= 0]).size:
            return grids_into(x[named], y[named], shapes, own[own >= 0]), True
        return grids_into(x[rows], y[rows], shapes), True
    places = [h for h in table.headers.values() if words.names(h, "district", "place") and _is_worded(table, h)]
    for header in sorted(places, key=lambda header: len(table[header].values))[:_MOST_COLUMNS]:
        if found := grids_near(x[rows], y[rows], pd.Series(table[header].take(rows).text())):
            return found, True
    return usual_grids(x[rows], y[rows]), False


def described(grid: Grid) -> str:
    """A grid by its name and code, and by where it puts the crashes."""
    name, code, town = grid.name, str(grid.epsg), grid.town
    return say(t"{name} (EPSG:{code}, near {town})" if town else t"{name} (EPSG:{code})")


def _is_worded(table: Table, header: str) -> bool:
    values = table[header].values
    return bool(len(values) > _MOST_COLUMNS and values.str.contains(r"\pL{3}").mean() > 0.5)
