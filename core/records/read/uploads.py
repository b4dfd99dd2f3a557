"""From uploads to tables of text and district outlines."""

import codecs
import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from core.errors import InputError, reading, require_choice
from core.files import ENCODINGS, Source, Upload, gather, open_parquet
from core.geography.districts import as_districts
from core.geography.layers import COMPANION_SUFFIXES, LAYER_SUFFIXES, holds_polygons, read_layer
from core.language import phrase
from core.records.read.delimited import read_delimited
from core.records.read.layout import table_from_columns
from core.records.read.table import Table
from core.records.read.workbooks import XLS_START, ZIP_START, cell_text, read_workbook

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", "", ".xlsx", ".xlsm", ".xls")


@dataclass
class Contents:
    """What a set of uploads holds."""

    tables: list[Table] = field(default_factory=list)
    boundaries: gpd.GeoDataFrame | None = None
    passed_over: list[str] = field(default_factory=list)


def read_files(sources: Iterable[Source], *, encoding: str | None = None) -> Contents:
    """The tables and boundaries in some files or archives."""
    if encoding:
        _check_encoding(encoding)
    uploads = gather(sources)
    contents = Contents()
    wanted = [upload for upload in uploads if upload.suffix not in COMPANION_SUFFIXES]

    def read(upload: Upload) -> list[Table] | gpd.GeoDataFrame:
        with reading(upload.name, t"a table"):
            return _read(upload, uploads, encoding)

    # Arrow frees the interpreter, so one file is checked while another is parsed.
    with ThreadPoolExecutor(2) as pool:
        readings = list(pool.map(read, wanted) if len(wanted) > 1 else map(read, wanted))
    pa.default_memory_pool().release_unused()
    for upload, found in zip(wanted, readings, strict=True):
        with reading(upload.name, t"a table"):
            if isinstance(found, gpd.GeoDataFrame):
                if contents.boundaries is not None:
                    raise InputError(t"“{upload.name}” is a second boundary file. Give only one.")
                contents.boundaries = as_districts(found)
            elif tables := [table for table in found if table.usable.any()]:
                contents.tables += tables
            else:
                contents.passed_over.append(upload.name)
    if not contents.tables:
        names = ", ".join(upload.name for upload in uploads)
        raise InputError(
            t"No rows of records were found in “{names}”. Roadlens "
            t"reads a header and rows from CSV, TSV, Excel, Parquet, GeoJSON, GeoPackage and shapefiles."
        )
    return contents


def table_from_frame(name: str, frame: pd.DataFrame) -> Table:
    """A frame's cells as text."""
    return table_from_columns(
        name, list(map(str, frame.columns)), [_texts(cells) for _, cells in frame.items()]
    )


def _texts(cells: pd.Series) -> pa.ChunkedArray:
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iu" or cells.dtype == float:
        return pa.chunked_array(pa.array(cells)).cast(pa.string())
    return pa.chunked_array(pa.array(map(cell_text, cells), pa.string()))


def _check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(encoding)
    except LookupError:
        require_choice(t"encoding", encoding, ENCODINGS)


def _read(upload: Upload, others: list[Upload], encoding: str | None) -> list[Table] | gpd.GeoDataFrame:
    if upload.suffix in SHEET_SUFFIXES:
        # Many systems name their text exports .xls, and people rename workbooks to .csv.
        is_workbook = upload.data.startswith((ZIP_START, XLS_START)) or upload.suffix in (".xlsx", ".xlsm")
        return read_workbook(upload) if is_workbook else read_delimited(upload, encoding)
    if upload.suffix == ".parquet":
        if b"geo" not in (pyarrow.parquet.read_metadata(io.BytesIO(upload.data)).metadata or {}):
            return [_parquet(upload)]
    elif upload.suffix not in LAYER_SUFFIXES:
        return []
    layer = read_layer(upload, others)
    return layer if holds_polygons(layer) else [_points(upload.name, layer)]


def _parquet(upload: Upload) -> Table:
    cells = open_parquet(upload)
    binary = (pa.binary(), pa.large_binary())
    # pandas stores its row labels under a name that begins with two underscores.
    textual = (each.name for each in cells.schema if getattr(each.type, "value_type", each.type) not in binary)
    names = [name for name in textual if not name.startswith("__")]
    columns = [cells[name].cast(pa.string()) for name in names]
    for column in columns:
        column.validate(full=True)
    return table_from_columns(upload.name, names, columns)


def _points(name: str, layer: gpd.GeoDataFrame) -> Table:
    cells = pd.DataFrame(layer.drop(columns=layer.geometry.name))
    points = layer.geometry.representative_point()
    if points.notna().any():
        cells = pd.concat(
            [pd.DataFrame({phrase("Longitude"): points.x, phrase("Latitude"): points.y}), cells], axis=1
        )
    return table_from_frame(name, cells)
