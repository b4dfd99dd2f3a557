"""Towns from the bundled gazetteer, to label maps and name places with no internet."""

from functools import cache

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree

from core.base import DATA
from core.geography.coordinates import KM_PER_DEGREE, Bounds, inside

_CANDIDATES, _FURTHEST_KM = 8, 30


@cache
def gazetteer() -> pd.DataFrame:
    """Each town's `name`, `lon`, `lat` and `population`, largest first."""
    return pd.read_parquet(DATA / "towns.parquet").astype({"lon": float, "lat": float}).round(3)


def towns_in(bounds: Bounds, most: int, margin: float = 0) -> pd.DataFrame:
    """The largest within some bounds."""
    towns = gazetteer()
    return towns.iloc[
        np.flatnonzero(inside(towns["lon"].to_numpy(), towns["lat"].to_numpy(), bounds, margin))[:most]
    ]


def nearest_towns(lon: np.ndarray, lat: np.ndarray, reach_km: float = 1) -> list[str]:
    """The town by which each point is best known, or none. Within `reach_km`, size counts and distance does
    not.
    """
    if not np.isfinite(lon).any():
        return [""] * len(lon)
    towns = towns_in(
        (np.nanmin(lon) - 1, np.nanmin(lat) - 1, np.nanmax(lon) + 1, np.nanmax(lat) + 1), len(gazetteer())
    )
    if towns.empty:
        return [""] * len(lon)
    scale = KM_PER_DEGREE * np.array([np.cos(np.radians(np.nanmedian(lat))), 1])
    tree, points = (
        KDTree(towns[["lon", "lat"]].to_numpy() * scale),
        np.nan_to_num(np.column_stack([lon, lat]), nan=999),
    )
    km, rows = tree.query(
        points * scale, int(_CANDIDATES * max(reach_km, 1) ** 1.5), distance_upper_bound=_FURTHEST_KM
    )
    pull = np.append(towns["population"].to_numpy(float) + 1, 0)[rows] / np.maximum(km, reach_km) ** 3
    return np.append(towns["name"].to_numpy(object), "")[
        rows[np.arange(len(rows)), pull.argmax(axis=1)]
    ].tolist()
