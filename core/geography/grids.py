"""Which grid some eastings and northings are in, judged by where each would put them."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyproj
import shapely
from pyproj.aoi import AreaOfInterest
from pyproj.database import query_crs_info
from pyproj.enums import PJType
lazy from scipy.spatial import KDTree

from core.geography.coordinates import KM_PER_DEGREE, Bounds, Points, inside
from core.geography.towns import gazetteer, nearest_towns
from core.text import name_key

# The grids that agencies use most. They are tried where nothing says which country it is, and are preferred
# to others that give nearly the same places on an older or a newer datum.
USUAL = (
    *(
        27700,
        2157,
        29903,
        2154,
        28992,
        31370,
        2056,
        21781,
        3763,
        2180,
        5514,
        3006,
        3067,
        2100,
        2039,
        2193,
        3414,
    ),
    *(
        2326,
        3826,
        5179,
        3116,
        32188,
        2263,
        3435,
        3111,
        *range(25829, 25836),
        *range(28350, 28357),
        31982,
        31983,
    ),
    3857,
)
_NEAR_KM = 12  # Few roads are further from a town, and few crashes from the one that they are recorded under.
_MARGIN = 0.03  # Degrees by which a generalised outline may be off.
_ENOUGH, _AS_GOOD = 0.8, 0.1  # The share of points that a grid must place, and the gap that is a tie.
_SAME_KM = 0.5  # Grids that agree so nearly differ in their datum alone.
_FEWEST_TOWNS, _OFFERED = 3, 6


class Grid(NamedTuple):
    """A grid, and where it puts some crashes."""

    epsg: int
    name: str
    lon: np.ndarray
    lat: np.ndarray
    share: float
    """Of the crashes that it puts where they should be."""

    @property
    def town(self) -> str:
        lon, lat = np.nanmedian([self.lon, self.lat], axis=1, keepdims=True)
        return nearest_towns(lon, lat, _NEAR_KM)[0]


def grids_into(x: np.ndarray, y: np.ndarray, shapes: np.ndarray, rows: np.ndarray | None = None) -> list[Grid]:
    """The grids that put each point in its row of `shapes` or, without `rows`, in any of them. Best first."""
    tree = shapely.STRtree(shapely.buffer(shapely.simplify(shapes, _MARGIN / 3), _MARGIN, quad_segs=1))

    def share(lon: np.ndarray, lat: np.ndarray) -> float:
        point, shape = tree.query(shapely.points(lon, lat), "intersects")
        return len(np.unique(point if rows is None else point[shape == rows[point]])) / len(lon)

    used = shapes if rows is None else shapes[np.unique(rows)]
    return _fitting(x, y, _used_in(tuple(shapely.total_bounds(used))), share)


def grids_near(x: np.ndarray, y: np.ndarray, names: pd.Series) -> list[Grid]:
    """The grids that put each point near a town of the name that it is recorded under. Best first."""
    towns = _towns_by_name()
    pairs = names.map(name_key).rename("key").reset_index(drop=True).reset_index().merge(towns, on="key")
    # Names recur around the world, so the place is where most of them are found together.
    cells = pairs.groupby([pairs["lon"] // 2, pairs["lat"] // 2])
    if pairs.empty or cells["key"].nunique().max() < _FEWEST_TOWNS:
        return []
    lon, lat = cells.get_group(cells["key"].nunique().idxmax())[["lon", "lat"]].median()
    known = pairs["index"][inside(pairs["lon"], pairs["lat"], (lon - 4, lat - 4, lon + 4, lat + 4))].unique()

    def share(lon: np.ndarray, lat: np.ndarray) -> float:
        km = _km((lon[pairs["index"]], lat[pairs["index"]]), (pairs["lon"].to_numpy(), pairs["lat"].to_numpy()))
        return float(np.isin(known, pairs["index"][km < _NEAR_KM]).mean())

    return _fitting(x, y, _used_in((lon, lat, lon, lat)), share)


def usual_grids(x: np.ndarray, y: np.ndarray) -> list[Grid]:
    """The widely used grids that put the points among towns, where they are meant for. Best first."""
    return _fitting(x, y, USUAL, share_near_towns, own_area=True)


def share_near_towns(lon: np.ndarray, lat: np.ndarray) -> float:
    """The share of points that have a town nearby."""
    rows = np.flatnonzero((abs(lon) <= 180) & (abs(lat) <= 90) & (lat != 0))
    rows = rows[:: len(rows) // 200 + 1]
    degrees = _town_tree().query(np.column_stack([lon[rows], lat[rows]]))[0]
    return float((degrees * KM_PER_DEGREE < _NEAR_KM).sum() / max(len(rows), 1))


def _fitting(
    x: np.ndarray, y: np.ndarray, codes: Iterable[int], share: Callable[..., float], *, own_area: bool = False
) -> list[Grid]:
    """Those that do about as well as the best, without any that only repeats a better one."""
    found = []
    for code in codes:
        try:
            crs = pyproj.CRS.from_epsg(code)
            # Choosing a datum shift takes far longer than projecting, and moves a point by a street or two.
            project = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
        except pyproj.exceptions.ProjError:
            continue
        # Some exports have their X and Y changed over.
        for pair in ((x, y),) if own_area else ((x, y), (y, x)):
            lon, lat = np.nan_to_num(project(*pair), posinf=0, neginf=0)
            meant = not own_area or (
                crs.area_of_use and inside(lon, lat, crs.area_of_use.bounds).mean() > _ENOUGH
            )
            if meant and (placed := share(lon, lat)) >= _ENOUGH:
                found.append(Grid(code, crs.name, lon, lat, placed))
                break
    best, kept = max((each.share for each in found), default=0), list[Grid]()
    for grid in (each for each in found if each.share >= best - _AS_GOOD):
        if all(np.median(_km((grid.lon, grid.lat), (each.lon, each.lat))) > _SAME_KM for each in kept):
            kept.append(grid)
    return sorted(kept, key=lambda each: -each.share)[:_OFFERED]


def _used_in(bounds: Bounds) -> list[int]:
    """The grids meant for a place: the usual ones, then those on today's satellite datums, then the rest."""
    found = query_crs_info("EPSG", PJType.PROJECTED_CRS, AreaOfInterest(*bounds))
    modern = ("WGS 84", "ETRS89", "SIRGAS 2000", "NAD83 /", "GDA")

    def merit(each: pyproj.database.CRSInfo) -> tuple[bool, bool, int]:
        return int(each.code) not in USUAL, not each.name.startswith(modern), int(each.code)

    local = (e for e in found if int(e.code) in USUAL or (e.area_of_use and e.area_of_use.west != -180))
    return [int(each.code) for each in sorted(local, key=merit)]


def _km(first: Points, second: Points) -> np.ndarray:
    across = (first[0] - second[0]) * np.cos(np.radians(first[1]))
    return np.asarray(KM_PER_DEGREE * np.hypot(across, first[1] - second[1]))


@cache
def _town_tree() -> KDTree:
    return KDTree(gazetteer()[["lon", "lat"]].to_numpy(), balanced_tree=False)


@cache
def _towns_by_name() -> pd.DataFrame:
    towns = gazetteer()
    keys = towns["name"].str.normalize("NFKD").str.lower().str.replace(r"[^\pL\d]", "", regex=True)
    return towns[["lon", "lat"]].assign(key=keys)
