"""A place to select: shapes with a distance around them, or a road."""

from collections.abc import Callable
from string.templatelib import Template
from typing import Annotated

import numpy as np
import pandas as pd
import pydantic
import shapely

from core.errors import InputError
from core.geography.areas import pairs_within, widened
from core.language import say
from core.records.ids import DISTRICT, KM, LAT, LON, ROAD
from core.spec import Spec
from core.text import name_key


class Place(Spec):
    """It holds its own shapes, so a report or model that uses one depends on nothing else.

    >>> len(core.sample().select(core.Selection(place=core.Place.near(2.295, 48.8738, 200))))
    82
    """

    name: str
    shapes: str = ""
    """Well-known text, in degrees."""
    metres: Annotated[float, pydantic.Field(ge=0, le=200_000)] = 0
    road: str | None = None
    km: tuple[float, float] | None = None
    """From and to, both included."""
    district: str | None = None
    """Where a road's kilometres start again in each."""

    @classmethod
    def near(cls, lon: float, lat: float, metres: float, name: str = "") -> Place:
        if not (abs(lon) <= 180 and abs(lat) <= 90):
            raise InputError(t"A point is a longitude up to 180 and a latitude up to 90, in degrees.")
        return cls.of(np.array([shapely.Point(lon, lat)]), metres, name or f"{lat:.5f}, {lon:.5f}")

    @classmethod
    def of(cls, shapes: np.ndarray, metres: float, name: str) -> Place:
        if not metres and (shapely.get_dimensions(shapes) < 2).any():
            raise InputError(t"Points and lines need a distance around them, in metres (--around).")
        text = shapely.to_wkt(
            shapely.GeometryCollection(list(shapely.make_valid(shapes))), 7, output_dimension=2
        )
        return cls(name=name, shapes=text).but(metres=metres)

    @classmethod
    def along(cls, road: str, km: tuple[float, float] | None = None, name: str = "") -> Place:
        km = km and (min(km), max(km))
        return cls(name=name or (say(t"{road}, km {km[0]:g} to {km[1]:g}") if km else road), road=road, km=km)

    @property
    def geometry(self) -> np.ndarray:
        return shapely.get_parts(shapely.get_parts(shapely.from_wkt(self.shapes or "GEOMETRYCOLLECTION EMPTY")))

    def outline(self) -> np.ndarray:
        """The polygons that it covers. A road has none."""
        return widened(self.geometry, self.metres) if self.metres else self.geometry

    def describe(self) -> Template:
        if self.road:
            return t"on {self.name}"
        return t"within {self.metres} m of {self.name}" if self.metres else t"in {self.name}"

    def holds(self, column: Callable[[str], pd.Series]) -> np.ndarray:
        """Which records are in it, given a way to get their columns."""
        if self.road:
            roads, km = column(ROAD).array, np.float32(self.km or (0, 0))
            named = roads.categories.map(name_key) == name_key(self.road)
            rows = np.append(named, False)[roads.codes] & (
                column(KM).between(*km).to_numpy() if self.km else True
            )
            return rows & (column(DISTRICT) == self.district).to_numpy() if self.district else rows
        rows = np.zeros(len(lon := column(LON).to_numpy()), bool)
        rows[pairs_within(lon, column(LAT).to_numpy(), self.geometry, self.metres)[1]] = True
        return rows
