"""Reading Excel workbooks, once it is known that they will fit in memory."""

import io
import re
from collections import Counter
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook

from core.errors import InputError
from core.files import LIMITS, Upload, member_bytes, open_zip, room_for, within_limit
from core.records.read.layout import table_from_rows
from core.records.read.table import Table

ZIP_START, XLS_START = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_ALWAYS_FITS = 2_000_000  # Cells that any computer can hold, however small the file.
_OPENING = 500  # Bytes within which a part names its root element.


def read_workbook(upload: Upload) -> list[Table]:
    """A table for each sheet that is not empty."""
    if upload.data.startswith(ZIP_START):
        _check_sheets(upload)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(upload.data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
        }
    except BaseException as error:
        # The reader is written in Rust, whose panics are not Exceptions and have no class to import.
        if type(error).__name__ != "PanicException":
            raise
        raise ValueError(error) from error
    sheets = {name: rows for name, rows in sheets.items() if rows}
    names = {name: f"{upload.name} ({name})" if len(sheets) > 1 else upload.name for name in sheets}
    return [
        table_from_rows(names[name], (list(map(cell_text, row)) for row in sheets[name])) for name in sheets
    ]


def cell_text(cell: Any) -> str:
    """A cell as a CSV file would have it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell)


def _check_sheets(upload: Upload) -> None:
    archive = open_zip(upload)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(t"“{upload.name}” is not an Excel workbook. Save it as .xlsx or CSV.")
    parts = [member_bytes(archive, member) for member in archive.infolist()]
    sheets = [part for part in parts if b"sheetData" in part]
    # The reader fills in the whole rectangle, so one cell at XFD1048576 would take all the memory.
    room = min(LIMITS["workbook cells"], max(_ALWAYS_FITS, sum(map(len, sheets))))
    within_limit(upload.name, "workbook cells", sum(map(_rectangle, sheets)), room)
    # It also copies a shared text into every cell that refers to it.
    lengths = [
        len(text) for part in parts if b"<sst" in part[:_OPENING] for text in re.split(rb"<si\b", part)[1:]
    ]
    if max(lengths, default=0) * sum(sheet.count(b"<v>") for sheet in sheets) > room_for(upload):
        uses = Counter(at for sheet in sheets for at in re.findall(rb"t=[\"']s[\"'][^<]*<v>(\d+)", sheet))
        size = sum(lengths[int(at)] * count for at, count in uses.items())
        within_limit(upload.name, "unpacked bytes", size, room_for(upload))


def _rectangle(sheet: bytes) -> int:
    """Cells from A1 to the furthest one that a sheet names."""
    # The attribute `r`, which may follow another with no space, but not `xmlns:r`.
    columns = set(re.findall(rb"r(?<![\w:]r)\s*=\s*[\"']([A-Za-z]+)", sheet))
    rows = set(re.findall(rb"r(?<![\w:]r)\s*=\s*[\"'][A-Za-z]*(\d+)", sheet))
    return max(map(int, rows), default=0) * max(map(_column_number, columns), default=1)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + letter - ord("A") + 1
    return number
