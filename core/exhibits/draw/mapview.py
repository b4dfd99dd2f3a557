"""A map described once, for `printmap` and `webmap` to draw."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from core.geography.coordinates import Bounds
from core.geography.towns import towns_in

NO_DATA, BORDER = "#D9DEE3", "#7D8894"
TOWNS_CREDIT = t"Towns: GeoNames"
_FEW_TOWNS = 5
_FEW_DISTRICTS = 30  # With more, the large towns are the better landmarks.


@dataclass(frozen=True)
class Layer:
    title: str
    shapes: np.ndarray
    names: list[str]
    colours: list[str]
    tips: list[str]
    outlined: np.ndarray
    """Shapes with a second mark besides colour, which `MapView.outline` explains."""
    named: bool = False
    """Its names are written on the map."""


NO_LAYER = Layer("", np.array([], object), [], [], [], np.array([], bool))


@dataclass(frozen=True)
class Dots:
    """Single crashes, the most severe last."""

    lon: np.ndarray
    lat: np.ndarray
    level: np.ndarray
    colours: list[str]
    """By level."""
    tips: list[str]


@dataclass(frozen=True)
class Heat:
    shades: np.ndarray
    """A position in the legend for each pixel, or NaN. Rows run north, evenly spaced on a Mercator map."""
    lon: np.ndarray
    lat: np.ndarray


@dataclass(frozen=True)
class MapView:
    """Everything that a map shows."""

    layers: list[Layer]
    """Side by side, on one scale."""
    legend_title: str
    legend: dict[str, str]
    """The meaning of each colour."""
    bounds: Bounds
    backdrop: np.ndarray
    outline: str = ""
    dashed: bool = True
    heat: Heat | None = None
    labels: list[tuple[float, float, str]] = field(default_factory=list)
    dots: Dots | None = None
    streets: np.ndarray = field(default_factory=lambda: np.array([], object))

    def place_names(self, most: int) -> list[tuple[float, float, str, bool]]:
        """Towns and, marked True, districts, in the order in which they get room."""
        towns = [
            (lon, lat, name, False)
            for name, lon, lat, _ in towns_in(self.bounds, most, 0.05).itertuples(index=False)
        ]
        layer = self.layers[0]
        # Foreign towns have no land drawn under them, and may have English names.
        known = shapely.STRtree(layer.shapes if layer.named else self.backdrop)
        own = set(
            known.query(shapely.points(np.reshape([each[:2] for each in towns], (-1, 2))), "intersects")[
                0
            ].tolist()
        )
        towns = [town for at, town in enumerate(towns) if at in own or len(own) < _FEW_TOWNS]
        points = (
            shapely.get_coordinates(shapely.point_on_surface(layer.shapes)).round(4).tolist()
            if layer.named
            else []
        )
        districts = [(lon, lat, name, True) for (lon, lat), name in zip(points, layer.names, strict=False)]
        first = 0 if len(districts) <= _FEW_DISTRICTS else _FEW_DISTRICTS
        return [*towns[:first], *districts, *(each for each in towns[first:] if each[2] not in layer.names)]

    def around(self, lon: float, lat: float) -> MapView:
        """The same map, framed on the streets around a point."""
        return replace(self, bounds=(lon - 0.012, lat - 0.007, lon + 0.012, lat + 0.007))
