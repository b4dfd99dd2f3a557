"""Longitude and latitude from whatever two numbers a file holds."""

from collections import Counter

import numpy as np
import pyproj
import shapely

from core.errors import InputError
from core.geography.districts import world
from core.notes import note

type Points = tuple[np.ndarray, np.ndarray]
type Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
KM_PER_DEGREE = 111.2
_SAMPLE = 500
_MOSTLY_AT_SEA, _MOSTLY_ON_LAND = 0.3, 0.8
_METRES = 1000
_ABROAD, _FEWEST_ABROAD = 0.02, 3
_BORDER_DEGREES = 0.05  # The bundled borders may be so far off.


def from_degrees(lon: np.ndarray, lat: np.ndarray) -> Points:
    """Valid points, with the columns changed over if only that puts them on land."""
    straight, swapped = _valid(lon, lat), _valid(lat, lon)
    if _share_on_land(*straight) < _MOSTLY_AT_SEA and _share_on_land(*swapped) > _MOSTLY_ON_LAND:
        note(t"Longitude and latitude were changed over, as only that puts the crashes on land.")
        return swapped
    return straight


def from_grid(x: np.ndarray, y: np.ndarray, epsg: int) -> Points:
    """Points of a national grid, with X and Y changed over if only that puts them where the grid is used."""
    try:
        grid = pyproj.CRS.from_epsg(epsg)
        project = pyproj.Transformer.from_crs(grid, 4326, always_xy=True).transform
    except pyproj.exceptions.ProjError as error:
        raise InputError(t"EPSG:{str(epsg)} is not a known coordinate system.") from error
    west, south, east, north = grid.area_of_use.bounds if grid.area_of_use else (-180, -90, 180, 90)
    # 418.241 with no other clue reads as a decimal, but a grid's metres run to five digits or more.
    small = [
        grid.is_projected and (abs(each) > 0).any() and not (abs(each) >= _METRES).any() for each in (x, y)
    ]
    if any(small):
        note(t"Grid coordinates were multiplied by {_METRES}, as none reached that many metres.")
        x, y = (each * _METRES if wanted else each for each, wanted in zip((x, y), small, strict=True))

    def inside(first: np.ndarray, second: np.ndarray) -> Points:
        lon, lat = project(first, second)
        # Agencies stretch one UTM zone over a whole country.
        fits = (lon > west - 7) & (lon < east + 7) & (lat > south - 1) & (lat < north + 1)
        fits &= (abs(first) > 1) & (abs(second) > 1)
        return np.where(fits, lon, np.nan), np.where(fits, lat, np.nan)

    straight = inside(x, y)
    if np.isfinite(straight[0]).sum() >= 0.5 * np.isfinite(x).sum():
        return straight
    if np.isfinite((swapped := inside(y, x))[0]).sum() <= np.isfinite(straight[0]).sum():
        return straight
    note(t"Easting and northing were changed over, as only that puts the crashes where their grid is used.")
    return swapped


def inside(lon: np.ndarray, lat: np.ndarray, bounds: Bounds, margin: float = 0) -> np.ndarray:
    """Which points are within some bounds, widened by a share of their width."""
    west, south, east, north = bounds
    pad = margin * (east - west)
    return (lon >= west - pad) & (lon < east + pad) & (lat >= south - pad) & (lat < north + pad)


def is_on_land(lon: np.ndarray, lat: np.ndarray) -> bool:
    """Whether most points are."""
    return _share_on_land(lon, lat) > 0.5


def country_of(lon: np.ndarray, lat: np.ndarray) -> str | None:
    """The ISO code of the country that holds most points."""
    found = world()["country_code"].iloc[_land_under(*_some(lon, lat))]
    return None if found.empty or found.mode()[0] == "-1" else str(found.mode()[0])


def countries_of(lon: np.ndarray, lat: np.ndarray) -> list[str]:
    """The countries that hold more than a stray few of the points, or than a rough border would give them."""
    lon, lat = _some(lon, lat)
    points, land = shapely.points(lon, lat), world()
    district, point = shapely.STRtree(points).query(land.geometry.to_numpy(), "contains")
    codes = land["country_code"].to_numpy()[district]
    found: list[str] = []
    for code, count in Counter(codes[codes != "-1"]).most_common():
        if found and count >= (enough := max(_ABROAD * len(points), _FEWEST_ABROAD)):
            known = shapely.STRtree(land.geometry[land["country_code"].isin(found)].to_numpy())
            count -= len(set(known.query(points[point[codes == code]], "dwithin", _BORDER_DEGREES)[0]))
            found += [str(code)] if count >= enough else []
        elif not found:
            found.append(str(code))
    return found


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
