"""A map described once, for `printmap` and `webmap` to draw."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.geography.coordinates import Bounds

NO_DATA, BORDER = "#D9DEE3", "#7D8894"


@dataclass(frozen=True)
class Layer:
    title: str
    shapes: np.ndarray
    names: list[str]
    colours: list[str]
    tips: list[str]
    outlined: np.ndarray
    """Shapes with a second mark besides colour, which `MapView.outline` explains."""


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

    def around(self, lon: float, lat: float) -> MapView:
        """The same map, framed on the streets around a point."""
        return replace(self, bounds=(lon - 0.012, lat - 0.007, lon + 0.012, lat + 0.007))
