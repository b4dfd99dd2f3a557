"""H3 hexagon cells over a set of points."""

from dataclasses import dataclass

import h3.api.basic_int as h3
import numpy as np
import pandas as pd
import shapely
lazy from scipy import sparse

RESOLUTIONS = range(4, 11)
_COMFORTABLE_CELLS = 5000

# An alias is not looked at until it is used, so a dataclass does not load SciPy for it.
type Neighbours = sparse.csr_array


@dataclass(frozen=True)
class Hexagons:
    """The cells that hold a point: empty countryside has no roads, and is no evidence of safe ones."""

    cells: np.ndarray
    index: np.ndarray
    """Each point's position in `cells`, or -1."""
    neighbours: Neighbours
    """Binary weights: a cell and those that touch it."""


def cover(lon: np.ndarray, lat: np.ndarray, resolution: int) -> Hexagons:
    """The cells of an H3 resolution under some points."""
    located = np.isfinite(lon)
    index = np.full(len(lon), -1, np.int32)
    index[located], cells = pd.factorize(_cells(lon[located], lat[located], resolution))
    rings = pd.Series([h3.grid_disk(cell, 1) for cell in cells.tolist()]).explode().astype(np.int64)
    other = pd.Index(cells).get_indexer(rings)
    pairs = rings.index[other >= 0], other[other >= 0]
    return Hexagons(cells, index, sparse.csr_array((np.ones(len(pairs[1])), pairs), shape=(len(cells),) * 2))


def suitable_resolution(lon: np.ndarray, lat: np.ndarray) -> int:
    """The finest cells that a map can show and that hold a few crashes each."""
    rows = np.flatnonzero(np.isfinite(lon))
    some = rows[:: len(rows) // 30_000 + 1]
    most = min(_COMFORTABLE_CELLS, len(rows) / 3)
    for resolution in RESOLUTIONS[1:]:
        if len(np.unique(_cells(lon[some], lat[some], resolution))) > most:
            return resolution - 1
    return RESOLUTIONS[-1]


def width_km(resolution: int) -> float:
    """The distance across an average cell."""
    return float(h3.average_hexagon_edge_length(resolution) * np.sqrt(3))


def outlines(cells: np.ndarray) -> np.ndarray:
    """Each cell's polygon, in degrees."""
    rings = (np.array(h3.cell_to_boundary(cell))[:, ::-1] for cell in cells.tolist())
    return np.array(list(map(shapely.Polygon, rings)), object)


def centres(cells: np.ndarray) -> np.ndarray:
    """Latitude and longitude of each cell."""
    return np.array([h3.cell_to_latlng(cell) for cell in cells.tolist()]).reshape(-1, 2)


def _cells(lon: np.ndarray, lat: np.ndarray, resolution: int) -> np.ndarray:
    points = zip(lat.tolist(), lon.tolist(), strict=True)
    return np.array([h3.latlng_to_cell(y, x, resolution) for y, x in points], np.int64)
