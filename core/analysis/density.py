"""Crashes smoothed into a surface, on pixels that are evenly spaced on a Mercator map."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.ndimage import gaussian_filter

from core.analysis.measures import tally
from core.errors import UnsupportedError
from core.geography.coordinates import KM_PER_DEGREE, Bounds, inside
from core.records.dataset import Dataset
from core.records.ids import LAT, LON

_PIXELS, _BLUR, _FEWEST_PLACES = 360, 2.2, 50
_FINEST = 0.0004  # Degrees: a crash's position is not known better.


@dataclass(frozen=True)
class Surface:
    """A count per km² in each pixel. Rows run north."""

    label: str
    per_km2: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    pixel_km: np.ndarray
    """The side of a pixel in each row."""
    crashes: int

    @property
    def smoothed_km(self) -> float:
        return float(2 * _BLUR * self.pixel_km.mean())

    def area_km2(self, classes: np.ndarray, size: int) -> np.ndarray:
        """Of each class from 0, given each pixel's class or NaN."""
        codes = np.nan_to_num(classes, nan=-1).astype(int).ravel() + 1
        return np.bincount(codes, np.repeat(self.pixel_km**2, len(self.lon)), size + 1)[1:]


def surface(dataset: Dataset, count: str, bounds: Bounds) -> Surface:
    """The density of a count within some bounds."""
    (west, south, east, north), counted = bounds, tally(dataset, count)
    lon, lat = dataset[LON].to_numpy(), dataset[LAT].to_numpy()
    if len(np.unique((lon + 1j * lat)[inside(lon, lat, bounds)][:5000])) < _FEWEST_PLACES:
        raise UnsupportedError(t"A surface needs crashes at {_FEWEST_PLACES} or more different points.")
    low, high = _mercator(np.array([south, north]))
    step = max(max(east - west, high - low) / _PIXELS, _FINEST)
    width, height = max(round((east - west) / step), 2), max(round((high - low) / step), 2)
    rows, pixel = inside(lon, lat, bounds), np.full(len(lon), -1)
    across = ((lon[rows] - west) / (east - west) * width).astype(int)
    pixel[rows] = ((_mercator(lat[rows]) - low) / (high - low) * height).astype(int) * width + across
    totals = counted.by(pixel, width * height)[0][: width * height].reshape(height, width)
    lats = np.degrees(np.arctan(np.sinh(np.radians(low + (np.arange(height) + 0.5) * (high - low) / height))))
    km = KM_PER_DEGREE * step * np.cos(np.radians(lats))
    density = gaussian_filter(totals.astype(float), _BLUR, mode="constant") / km[:, None] ** 2
    if not density.any():
        raise UnsupportedError(t"There are no {counted.label:lower} with coordinates in this area.")
    lons = west + (np.arange(width) + 0.5) * (east - west) / width
    return Surface(counted.label, density, lons, lats, km, int(rows.sum()))


def _mercator(lat: np.ndarray) -> np.ndarray:
    return np.degrees(np.arcsinh(np.tan(np.radians(lat))))
