"""Longitude and latitude from whatever two numbers a file holds."""

import numpy as np
import pyproj
import shapely

from core.errors import InputError
from core.geography.districts import world

type Points = tuple[np.ndarray, np.ndarray]
_SAMPLE = 500


def from_degrees(lon: np.ndarray, lat: np.ndarray) -> Points:
    """Valid points, with the columns changed over if only that puts them on land."""
    straight, swapped = _valid(lon, lat), _valid(lat, lon)
    on_land = _share_on_land(*straight)
    return swapped if on_land < 0.3 and _share_on_land(*swapped) > 0.8 else straight


def from_grid(x: np.ndarray, y: np.ndarray, epsg: int) -> Points:
    """Points of a national grid, with X and Y changed over if only that puts them where the grid is used."""
    try:
        grid = pyproj.CRS.from_epsg(epsg)
        project = pyproj.Transformer.from_crs(grid, 4326, always_xy=True).transform
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"EPSG:{epsg} is not a known coordinate system.") from error
    west, south, east, north = grid.area_of_use.bounds if grid.area_of_use else (-180, -90, 180, 90)
    # 418.241 with no other clue reads as a decimal, but a grid's metres run to five digits or more.
    x, y = (each * 1000 if grid.is_projected and not (abs(each) >= 1000).any() else each for each in (x, y))

    def inside(first: np.ndarray, second: np.ndarray) -> Points:
        lon, lat = project(first, second)
        # Agencies stretch one UTM zone over a whole country.
        fits = (lon > west - 7) & (lon < east + 7) & (lat > south - 1) & (lat < north + 1)
        fits &= (abs(first) > 1) & (abs(second) > 1)
        return np.where(fits, lon, np.nan), np.where(fits, lat, np.nan)

    straight = inside(x, y)
    if np.isfinite(straight[0]).sum() >= 0.5 * np.isfinite(x).sum():
        return straight
    return max(straight, inside(y, x), key=lambda points: np.isfinite(points[0]).sum())


def is_on_land(lon: np.ndarray, lat: np.ndarray) -> bool:
    return _share_on_land(lon, lat) > 0.5


def country_of(lon: np.ndarray, lat: np.ndarray) -> str | None:
    found = world()["country_code"].iloc[_land_under(*_some(lon, lat))]
    return None if found.empty or found.mode()[0] == "-1" else str(found.mode()[0])


def _valid(lon: np.ndarray, lat: np.ndarray) -> Points:
    placeholder = (lat == 0) | ((lon == lat) & (lon == np.round(lon)))
    # A longitude of zero is real only for files from near Greenwich.
    placeholder |= (lon == 0) & ((abs(lon) < 1).sum() <= 2 * (lon == 0).sum())
    fits = (abs(lon) <= 180) & (abs(lat) <= 85) & ~placeholder
    return np.where(fits, lon, np.nan), np.where(fits, lat, np.nan)


def _some(lon: np.ndarray, lat: np.ndarray) -> Points:
    rows = np.flatnonzero(np.isfinite(lon))
    rows = rows[:: len(rows) // _SAMPLE + 1]
    return lon[rows], lat[rows]


def _land_under(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    points = shapely.STRtree(shapely.points(lon, lat))
    return points.query(world().geometry.to_numpy(), "contains")[0]


def _share_on_land(lon: np.ndarray, lat: np.ndarray) -> float:
    lon, lat = _some(lon, lat)
    return len(_land_under(lon, lat)) / max(len(lon), 1)
