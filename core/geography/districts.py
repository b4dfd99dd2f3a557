"""District outlines: the bundled ones, or an analyst's own.

Either way a frame of `code`, `name`, `area_km2` and `geometry`. Any other column is another way to spell them.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from core.base import DATA
from core.errors import InputError, reading, require_choice
from core.files import Source, gather
from core.geography.layers import LAYER_SUFFIXES, holds_polygons, read_layer
from core.text import words_of

EQUAL_AREA = 6933
MAIN_REGION = "main"
# Corsica is this close to the French coast, and belongs on its map; the Azores do not belong on Portugal's.
_REGION_GAP_DEGREES = 3


@cache
def world() -> gpd.GeoDataFrame:
    """Every bundled outline."""
    outlines = gpd.read_parquet(DATA / "districts.parquet").drop(columns="area_source")
    renamed = tomllib.loads((DATA / "district_names.toml").read_text(encoding="utf-8"))
    pairs = zip(outlines["country_code"], outlines["name"], strict=True)
    names = pd.Series([renamed.get(country, {}).get(name, name) for country, name in pairs], outlines.index)
    others = (names + "|" + outlines["name"] + "|" + outlines["other_names"].fillna("")).str.rstrip("|")
    outlines = outlines.assign(name=names.str.replace(r"\|.*", "", regex=True), other_names=others)
    return outlines.assign(code=outlines["code"].fillna(outlines["iso_code"]))


def countries() -> dict[str, str]:
    """Names by ISO code."""
    known = world().query("country_code != '-1'").sort_values("country")
    return dict(zip(known["country_code"], known["country"], strict=True))


def bundled(country: str) -> gpd.GeoDataFrame:
    """One country's first-level districts, by its ISO code."""
    require_choice(t"country code", country, countries())
    outlines = world()[world()["country_code"] == country]
    return _named(_with_cities(outlines.drop(columns=["country", "country_code"])))


def together(parts: Iterable[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Several countries' districts in one frame, in order."""
    return _named(pd.concat(parts, ignore_index=True))


def _with_cities(outlines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A city drawn apart from its county, under the same name and code, is made part of it."""
    areas = outlines["area_km2"]
    largest = areas.groupby([outlines["iso_code"], outlines["name"]]).transform("idxmax")
    outlines, cities = outlines.copy(), largest[areas < 0.1 * largest.map(areas)]
    for city, county in cities.items():
        outlines.loc[county, "geometry"] = outlines.geometry[[city, county]].make_valid().union_all()
        outlines.loc[county, "area_km2"] += areas[city]
    return outlines.drop(cities.index)


def read_boundaries(sources: Iterable[Source]) -> gpd.GeoDataFrame:
    """An analyst's own districts, from one layer of polygons."""
    uploads = gather(sources)
    layers = [read_layer(each, uploads) for each in uploads if each.suffix in (*LAYER_SUFFIXES, ".parquet")]
    if len(layers) != 1 or not holds_polygons(layers[0]):
        raise InputError(t"The boundaries must be one GeoJSON, GeoPackage or shapefile of district polygons.")
    with reading(uploads[0].name, t"district boundaries"):
        return as_districts(layers[0])


def as_districts(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A layer with its likeliest name and code columns, and areas in km²."""
    layer = layer[layer.geom_type.isin(["Polygon", "MultiPolygon"]) & ~layer.is_empty].reset_index(drop=True)
    shapes = layer.geometry.force_2d().make_valid(method="structure", keep_collapsed=False)
    cells = layer.drop(columns=layer.geometry.name).fillna("").astype(str)
    name = _best_column(cells, r"\b(name|nom|nome|nombre|ad|adi)\b|nm$|name$", wordy=True)
    code = _best_column(cells.drop(columns=name or []), r"cod|cd$|sigla|iso|key|\bid\b", wordy=False)
    numbers = pd.Series(range(1, len(layer) + 1)).astype(str)
    codes = cells[code] if code else numbers
    columns = {"code": codes, "name": cells[name] if name else codes}
    others = {f"as {column}": cells[column] for column in cells}
    areas = shapes.to_crs(EQUAL_AREA).area / 1e6
    districts = gpd.GeoDataFrame(columns | others | {"area_km2": areas}, geometry=shapes)
    if not (areas > 0).any():
        raise InputError(t"The boundary file holds no polygon with an area.")
    return _named(districts[areas > 0])


def merge_by(districts: gpd.GeoDataFrame, column: str) -> gpd.GeoDataFrame:
    """Larger districts from their parts, such as counties from a file of municipalities."""
    merged = districts.dissolve(column, aggfunc={"area_km2": "sum"}).reset_index(names="name")
    return merged.assign(code=merged["name"])


def regions(districts: gpd.GeoDataFrame, crashes: np.ndarray) -> pd.Series:
    """Each district's frame, main or named by its first district, so that overseas ones shrink no map."""
    group = _chains(main_bounds(districts), _REGION_GAP_DEGREES)
    names = districts["name"].groupby(group).first()
    names[np.bincount(group, crashes).argmax()] = MAIN_REGION
    return pd.Series(names[group].to_numpy(), districts.index)


def _chains(bounds: np.ndarray, gap: float) -> np.ndarray:
    """A number from 0 for each box, shared by those that steps of at most `gap` connect."""
    group = np.zeros(len(bounds), int)
    # Without these annotations, mypy never finishes the loops.
    left: Any = np.arange(len(bounds))
    reached: list[int]
    for number in count():
        if not len(left):
            break
        # Only boxes not yet reached are measured: listing all near pairs grows with the square.
        reached, left = [left[0]], left[1:]
        for box in reached:
            others = bounds[left]
            apart = np.maximum(others[:, :2] - bounds[box, 2:], bounds[box, :2] - others[:, 2:]).clip(0)
            near = np.hypot(*apart.T) <= gap
            reached += left[near].tolist()
            left = left[~near]
        group[reached] = number
    return group


def main_bounds(districts: gpd.GeoDataFrame) -> np.ndarray:
    """West, south, east and north of each district's largest part, so that a remote islet does not count."""
    parts, owner = shapely.get_parts(districts.geometry.to_numpy(), return_index=True)
    return shapely.bounds(parts[pd.Series(shapely.area(parts)).groupby(owner).idxmax()])


def _best_column(cells: pd.DataFrame, pattern: str, *, wordy: bool) -> str | None:
    def merit(column: str) -> tuple[bool, bool, float]:
        distinct = cells[column].nunique() / len(cells)
        return distinct > 0.8, bool(re.search(pattern, words_of(str(column)))), distinct

    def fits(column: str) -> bool:
        return cells[column].str.contains(r"\pL{3}").mean() > 0.8 if wordy else all(merit(column)[:2])

    return max(filter(fits, cells), key=merit, default=None)


def _named(districts: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The name identifies a district everywhere, so namesakes are told apart."""
    districts = districts.reset_index(drop=True)
    name = districts["name"]
    shown = name.mask(name.duplicated(keep=False), name + " (" + districts["code"] + ")")
    shown = shown.mask(shown.duplicated(), shown + " " + districts.index.astype(str))
    return districts.assign(**{"name": shown, "as named": name})
