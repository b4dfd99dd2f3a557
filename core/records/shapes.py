"""An uploaded layer or table of places, such as schools or schemes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import shapely

from core.errors import InputError
from core.files import Source, gather
from core.geography import coordinates
from core.geography.layers import LAYER_SUFFIXES, read_layer
from core.records import words
from core.records.dataset.place import Place
from core.records.guess.naming import named
from core.records.guess.roles import guess_coordinates
from core.records.parse import degrees, numbers, split_point
from core.records.read import Table, read_files, table_from_frame

_MOST_POINTS = 200_000  # A place is stored whole in each chart that is pinned with it.


def read_shapes(sources: Iterable[Source], crs: int | None = None) -> tuple[Table, np.ndarray]:
    """Its columns as text, and each row's shape in degrees, or None. `crs` is the grid of a table's X and Y."""
    uploads = gather(sources)
    if not (layers := [each for each in uploads if each.suffix in LAYER_SUFFIXES]):
        table = read_files(uploads).tables[0]
        lon, lat = _coordinates(table, crs)
        return table, np.where(np.isfinite(lon), shapely.points(lon, lat), np.array(None))
    if layers[1:]:
        raise InputError(t"Give one layer at a time.")
    layer = read_layer(layers[0], uploads)
    if layer.count_coordinates().sum() > _MOST_POINTS:
        raise InputError(t"“{layers[0].name}” has over {_MOST_POINTS} points. Simplify it, or give part of it.")
    cells = pd.DataFrame(layer.drop(columns=layer.geometry.name))
    table = table_from_frame(layers[0].name, cells.assign(row=range(1, len(cells) + 1)))
    return table, np.where(layer.is_empty, np.array(None), layer.geometry.to_numpy())


def read_place(sources: Iterable[Source], metres: float = 0, name: str = "", crs: int | None = None) -> Place:
    """All the shapes of a layer or table as one place."""
    table, shapes = read_shapes(sources, crs)
    shapes = shapes[table.usable]
    if lacking := int(shapely.is_missing(shapes).sum()):
        raise InputError(
            t"“{table.name}” gives no position for {lacking:row} of {len(shapes)}. Complete or remove them."
        )
    return Place.of(shapes, metres, name or table.name.rsplit(".", 1)[0])


def _coordinates(table: Table, crs: int | None) -> coordinates.Points:
    roles = guess_coordinates(table)
    grid = int(words.meaning(roles.easting or "", "grids") or crs or 0)
    if roles.easting and not roles.longitude and grid:
        return coordinates.from_grid(
            numbers(table[roles.easting], "."), numbers(table[roles.northing], "."), grid
        )
    # Whole degrees would not pass for a crash's position, but here the name is enough.
    pair = [
        table[roles.longitude or named(table, "longitude")],
        table[roles.latitude or named(table, "latitude")],
    ]
    return coordinates.from_degrees(*map(degrees, split_point(table[roles.point]) if roles.point else pair))
