"""Tables as CSV, Excel and map layers, in which text stays text."""

import codecs
import io
import re
from collections.abc import Sequence

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import xlsxwriter

from core.errors import UnsupportedError
from core.exhibits.exhibit import Exhibit
from core.language import say, translate
from core.records.dataset import Dataset
from core.records.simulation import SIMULATED

_FORMULA = r"^[\s\v\x1c-\x1f\x85\pZ]*[=+\-@]|^[\t\r]"
_ROWS_AT_ONCE = 100_000
_NUMBER = r"^\s*[-+]?[\d.,]*\s*$"


def to_csv(table: pd.DataFrame) -> bytes:
    """A cell that a spreadsheet would run as a formula gets an apostrophe first."""
    parts = [",".join(_as_fields(pd.Series(table.columns, dtype="str")).to_pylist()).encode() + b"\n"]
    # pandas writes a cell at a time, which takes ten times as long.
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = [_as_fields(cells) for _, cells in table.iloc[start : start + _ROWS_AT_ONCE].items()]
        # A row of one empty cell would be a blank line, which readers skip.
        lines = pc.binary_join_element_wise(*columns, ",")
        parts.append("".join(f"{line or '""'}\n" for line in lines.to_pylist()).encode())
    # Excel needs the mark to read accents, and scripts are better off without it.
    return b"".join(parts if all(part.isascii() for part in parts) else [codecs.BOM_UTF8, *parts])


def _as_fields(cells: pd.Series) -> pa.Array:
    """Each cell as a CSV file holds it."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _as_fields(cells.cat.categories.to_series()).take(pa.array(cells).indices).fill_null("")
    if pd.api.types.is_float_dtype(cells):
        return pa.array(cells).cast(pa.string()).fill_null("")
    texts = pa.chunked_array(pa.array(cells.astype("str"))).cast(pa.string()).combine_chunks().fill_null("")
    if pd.api.types.is_numeric_dtype(cells):
        return texts
    runs = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, r'[,"\r\n]'), quoted, texts)


def exhibit_csv(exhibit: Exhibit) -> bytes:
    """A CSV has no room for a caption, but invented figures must never travel unmarked."""
    mark = {say(t"Source"): each for each in (SIMULATED, translate(SIMULATED)) if each in exhibit.caption}
    return to_csv(exhibit.table.assign(**mark))


def numbered(number: int, exhibit: Exhibit) -> str:
    """A name for a sheet or file: the number, then the title's words."""
    return " ".join([f"{number:02}", *re.findall(r"[^\W_]+", exhibit.title)])[:60].strip()


def to_excel(exhibits: Sequence[Exhibit]) -> bytes:
    """A sheet for each exhibit, under its title and caption."""
    packed = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(packed, options) as book:
        bold = book.add_format({"bold": True, "font_size": 13})
        header = book.add_format({"bold": True, "bottom": 1})
        for number, exhibit in enumerate(exhibits, 1):
            sheet = book.add_worksheet(numbered(number, exhibit)[:31].strip())
            sheet.write_string(0, 0, exhibit.title, bold)
            sheet.write_string(1, 0, exhibit.caption)
            sheet.write_string(2, 0, exhibit.note)
            for at, (name, cells) in enumerate(exhibit.table.items()):
                sheet.set_column(
                    at, at, min(max([len(str(name)), *map(len, map(str, cells.head(200)))]) + 2, 60)
                )
                sheet.write_string(4, at, str(name), header)
                for row, cell in cells.dropna().items():
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row + 5, at, cell)
            sheet.freeze_panes(5, 0)
    return packed.getvalue()


def to_layer(exhibit: Exhibit, dataset: Dataset, driver: str) -> bytes:
    """A map's whole table on full outlines, for QGIS."""
    if exhibit.zones is None:
        raise UnsupportedError(t"Only a table of districts, hexagons or sites can be saved as a map layer.")
    shapes = exhibit.zones.outlines(exhibit.rows.index)
    table = exhibit.table.assign(**{say(t"Source"): dataset.source})
    packed = io.BytesIO()
    layer = gpd.GeoDataFrame(table, geometry=shapes, crs=4326)
    layer.to_file(packed, driver=driver, layer="roadlens")
    return packed.getvalue()
