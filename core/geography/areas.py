"""Which points lie in, or within so many metres of, some shapes."""

import numpy as np
import pyproj
import shapely

from core.geography.coordinates import KM_PER_DEGREE

_EARTH = pyproj.Geod(ellps="WGS84")


class Plane:
    """Metres east and north of the middle of some places. Distances hold to 0.2% within 500 km of it."""

    def __init__(self, lon: np.ndarray, lat: np.ndarray) -> None:
        self._projection = pyproj.Proj(
            proj="stere", lon_0=np.nanmedian(lon), lat_0=np.nanmedian(lat), ellps="WGS84"
        )

    def points(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return np.column_stack(self._projection(lon, lat))

    def flat(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, lambda xy: self.points(*xy.T))

    def in_degrees(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(
            shapes, lambda xy: np.column_stack(self._projection(xy[:, 0], xy[:, 1], inverse=True))
        )


def pairs_within(
    lon: np.ndarray, lat: np.ndarray, shapes: np.ndarray, metres: np.ndarray | float
) -> np.ndarray:
    """Two rows: a shape's position, and that of a point within its `metres`. Around a point it is geodesic."""
    metres, (west, south, east, north) = np.broadcast_to(metres, len(shapes)), shapely.bounds(shapes).T
    up = 1.01 * metres / 1000 / KM_PER_DEGREE + 1e-9
    across = up / np.cos(np.radians(np.minimum(np.maximum(abs(south), abs(north)) + up, 89.9)))
    west, south, east, north = west - across, south - up, east + across, north + up
    rows = np.flatnonzero(
        (lon >= west.min()) & (lon <= east.max()) & (lat >= south.min()) & (lat <= north.max())
    )
    if len(shapes) == 1:
        shape, near = np.zeros(len(rows), int), rows
    else:
        shape, at = shapely.STRtree(shapely.points(lon[rows], lat[rows])).query(
            shapely.box(west, south, east, north)
        )
        near = rows[at]
    inside, is_point = (
        np.zeros(len(near), bool),
        (shapely.get_type_id(shapes) == shapely.GeometryType.POINT)[shape],
    )
    x, y = shapely.get_coordinates(shapely.centroid(shapes))[shape[is_point]].T
    inside[is_point] = _EARTH.inv(x, y, lon[near[is_point]], lat[near[is_point]])[2] <= metres[shape[is_point]]
    if (rest := ~is_point).any():
        plane = Plane((west + east) / 2, (south + north) / 2)
        flat, points = (
            plane.flat(shapely.segmentize(shapes, 0.01)),
            plane.points(lon[near[rest]], lat[near[rest]]),
        )
        shapely.prepare(flat)
        inside[rest] = shapely.dwithin(flat[shape[rest]], shapely.points(points), metres[shape[rest]])
    return np.array([shape[inside], near[inside]])


def widened(shapes: np.ndarray, metres: np.ndarray | float) -> np.ndarray:
    """The areas that those distances cover, to be drawn."""
    plane = Plane(*shapely.get_coordinates(shapely.centroid(shapes)).T)
    return plane.in_degrees(shapely.buffer(plane.flat(shapes), metres))
