"""Reading GeoJSON, GeoPackage, GeoParquet and shapefiles without letting them reach anything else.

GDAL follows a file's contents, not its name, and some contents tell it to open other files or URLs.
So GeoJSON never goes to GDAL, and the two binary formats go only once they are proved to be what they say.
"""

import io
import json
import math
import re
import sqlite3
import warnings
import zipfile
from contextlib import closing
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from core.errors import InputError, reading
from core.files import Upload, as_utf8, open_parquet, within_limit

LAYER_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp")
COMPANION_SUFFIXES = (".dbf", ".shx", ".prj", ".cpg")


def read_layer(upload: Upload, others: list[Upload]) -> gpd.GeoDataFrame:
    """A layer in longitude and latitude. `others` may hold a shapefile's companions."""
    with reading(upload.name, t"a map layer"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if upload.suffix == ".shp":
            layer = _shapefile(upload, others)
        elif upload.suffix == ".gpkg":
            layer = _geopackage(upload)
        elif upload.suffix == ".parquet":
            layer = _geoparquet(upload)
        else:
            layer = _geojson(upload)
        if holds_polygons(layer):
            within_limit(upload.name, "polygon points", int(layer.count_coordinates().sum()))
        return _in_degrees(layer, upload.name)


def holds_polygons(layer: gpd.GeoDataFrame) -> bool:
    """Whether a layer is of districts, and not of crashes."""
    return bool(layer.geom_type.isin(["Polygon", "MultiPolygon"]).mean() > 0.5)


def _geojson(upload: Upload) -> gpd.GeoDataFrame:
    data = as_utf8(upload)
    if b'Polygon"' in data:
        # Each point opens a bracket, so an oversized outline is refused before it is parsed.
        within_limit(upload.name, "polygon points", data.count(b"["))
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(
            t"“{upload.name}” is not valid GeoJSON at line {error.lineno}. Export it again."
        ) from error
    features = document.get("features", [document])
    shapes = [_shape(each["geometry"]) for each in features]
    properties = pd.DataFrame([each.get("properties") or {} for each in features], dtype=object)
    # Only a code is taken from `crs`: the old specification also allows a link, which is never followed.
    grid = re.search(r"EPSG\D*(\d{4,6})\b", json.dumps(document.get("crs")), re.IGNORECASE)
    return gpd.GeoDataFrame(properties, geometry=shapes, crs=int(grid[1]) if grid else None)


def _shape(geometry: dict[str, Any] | None) -> shapely.Geometry | None:
    """A crash whose position is not a pair of numbers is still a crash."""
    if geometry and geometry["type"] == "Point":
        try:
            x, y = map(float, geometry["coordinates"][:2])
        except TypeError, ValueError:
            return None
        return shapely.Point(x, y) if math.isfinite(x + y) else None
    return shapely.geometry.shape(geometry) if geometry else None


def _geoparquet(upload: Upload) -> gpd.GeoDataFrame:
    return gpd.read_parquet(io.BytesIO(upload.data), columns=open_parquet(upload).column_names)


def _geopackage(upload: Upload) -> gpd.GeoDataFrame:
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 ask for a write-ahead log, which a database in memory cannot have.
        data = upload.data[:18] + b"\1\1" + upload.data[20:]
        database.deserialize(data)
        computed = database.execute("select sql from sqlite_master where type != 'trigger' and rootpage = 0")
        index = r'CREATE VIRTUAL TABLE "?[\w -]+"? USING rtree\([\w, ]+\)'
        if not all(re.fullmatch(index, sql, re.IGNORECASE) for (sql,) in computed):
            raise InputError(t"“{upload.name}” holds views or linked tables. Export the layer by itself.")
        names = database.execute("select table_name from gpkg_contents where data_type = 'features'").fetchall()
    if len(names) != 1:
        raise InputError(t"“{upload.name}” holds {len(names)} layers. Export the one you need by itself.")
    return gpd.read_file(io.BytesIO(data), layer=names[0][0])


def _shapefile(upload: Upload, others: list[Upload]) -> gpd.GeoDataFrame:
    parts = {other.suffix: other.data for other in others if other.stem.lower() == upload.stem.lower()}
    if not {".dbf", ".shx"} <= parts.keys():
        raise InputError(t"“{upload.name}” needs its .dbf, .shx and .prj files. Upload them together.")
    if not upload.data.startswith(b"\0\0\x27\x0a"):
        raise InputError(t"“{upload.name}” is not a shapefile.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for suffix in parts.keys() & {".shp", *COMPANION_SUFFIXES}:
            archive.writestr(f"layer{suffix}", parts[suffix])
    return gpd.read_file(io.BytesIO(packed.getvalue()))


def _in_degrees(layer: gpd.GeoDataFrame, name: str) -> gpd.GeoDataFrame:
    if layer.crs is None:
        if (layer.bounds.abs() > 360).any(axis=1).mean() > 0.5:
            raise InputError(t"“{name}” does not say which grid it uses. Export it again in WGS 84.")
        return layer.set_crs(4326)
    # A home-made projection can name correction files anywhere on the host.
    if re.search(r"PARAMETERFILE|grids\s*=|file\s*=|init\s*=|PROJ ", layer.crs.to_wkt()):
        raise InputError(t"The projection of “{name}” refers to other files. Export it again in WGS 84.")
    return layer.to_crs(4326)
