"""A road network from a layer of lines, with what is known of each."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from core.errors import InputError, require_choice
from core.files import Source, Upload, gather
from core.geography.layers import LAYER_SUFFIXES, read_layer
from core.records import words
from core.records.parse import numbers
from core.records.read import Column

TRAITS = {
    "name": t"Road name",
    "class": t"Road class",
    "lanes": t"Lanes",
    "limit": t"Speed limit",
    "traffic": t"Traffic a day",
}
MOST_LINES, _MOST_BYTES = 1_000_000, 600 * 2**20
_NUMBERS = {"lanes": 20, "limit": 150, "traffic": 500_000}  # The most that each can be.


def read_lines(sources: Iterable[Source]) -> tuple[gpd.GeoDataFrame, int]:
    """A layer's sound lines with all its columns, and how many features were no such line."""
    uploads = gather(sources)
    layers = [each for each in uploads if each.suffix in (*LAYER_SUFFIXES, ".parquet")]
    if len(layers) != 1:
        raise InputError(t"A road network is one GeoPackage, shapefile or GeoJSON of lines.")
    name, megabytes = layers[0].name, _MOST_BYTES // 2**20
    too_large = InputError(
        t"“{name}” is too large: the most is {MOST_LINES} lines and {megabytes} MB. Cut it to your area."
    )
    if len(layers[0].data) > _MOST_BYTES or _stated_lines(layers[0], uploads) > MOST_LINES:
        raise too_large
    layer = read_layer(layers[0], uploads)
    parts = layer.explode(index_parts=False)
    shapes = shapely.force_2d(parts.geometry.to_numpy())
    sound = (shapely.get_dimensions(shapes) == 1) & shapely.is_valid(shapes) & (shapely.length(shapes) > 0)
    if len(parts) > MOST_LINES:
        raise too_large
    if not sound.any():
        kinds = set(shapely.get_dimensions(shapes).tolist())
        held = t"points" if 0 in kinds else t"polygons" if 2 in kinds else t"only empty or broken lines"
        raise InputError(t"“{name}” holds {held}. A road network needs lines along the roads.")
    return parts.set_geometry(shapes, crs=4326)[sound].reset_index(drop=True), len(layer) - parts.index[
        sound
    ].nunique()


def guess_traits(lines: gpd.GeoDataFrame) -> dict[str, str | None]:
    """The column for each of the `TRAITS`, by its name."""
    found: dict[str, str | None] = {}
    for trait in TRAITS:
        ranks = {each: words.rank(str(each), trait, "network") for each in lines if each not in found.values()}
        found[trait] = min(
            (each for each in ranks if ranks[each] is not None), key=lambda each: ranks[each] or 0, default=None
        )
    return found


def as_network(lines: gpd.GeoDataFrame, columns: dict[str, str | None]) -> gpd.GeoDataFrame:
    """The lines with a column for each of the `TRAITS`, blank where there is none."""
    traits = {}
    for trait in TRAITS:
        if not (header := columns.get(trait)):
            blank = pd.Categorical.from_codes(np.full(len(lines), -1), pd.Index([], dtype="str"))
            traits[trait] = np.full(len(lines), np.nan) if trait in _NUMBERS else blank
            continue
        require_choice(t"column", header, lines.columns.drop(lines.geometry.name))
        cells = Column.of(pa.array(lines[header].astype("str"), pa.string()))
        if trait in _NUMBERS:
            # Such as "30 mph" or "2;3".
            amounts = numbers(
                Column(cells.codes, cells.values.str.extract(r"([\d.,]*)")[0].fillna("")),
                "." if trait != "traffic" else None,
            )
            traits[trait] = np.where((amounts > 0) & (amounts <= _NUMBERS[trait]), amounts, np.nan)
        else:
            traits[trait] = cells.categories
    return gpd.GeoDataFrame(pd.DataFrame(traits), geometry=lines.geometry.array, crs=4326)


def _stated_lines(layer: Upload, uploads: list[Upload]) -> int:
    """As far as that shows without reading them."""
    index = [each for each in uploads if each.suffix == ".shx"]
    return len(index[0].data) // 8 - 13 if index else layer.data.count(b'LineString"')
