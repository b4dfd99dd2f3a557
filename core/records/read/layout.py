"""Finding the table in a sheet: its header, and the rows that are not records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.files import within_limit
from core.language import english, phrase
from core.records import words
from core.records.read.table import Table, spelt_out, tidy
from core.text import name_key

FIRST_ROWS = 200  # Enough to see the usual width below any titles.
_LAST_ROWS = 5  # Where totals and footnotes stand.
_BATCH_CELLS = 500_000  # Bounds the memory that rows as Python lists take.
_NEARLY_FULL = 0.8  # A header may leave a few columns unnamed; a title fills fewer cells.
_REPETITIVE = 0.6  # Column names differ, so a row with fewer distinct cells holds group names.
OVERLONG = phrase("More cells than the header")
_MOST_OVERLONG = 0.2  # More overlong rows than this are a wrong separator, not stray typing.
_LONGEST_TITLE, _QUOTED = 200, 80  # Letters of a header that are kept, and of a row that are shown.
_UNIT = r"[(\[]?([-–%€$£°]|°[CF]|k?m|km/h|mph|min|years)[)\]]?"
TOTALS = phrase("A totals row")


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    within_limit(name, "rows", rows)
    within_limit(name, "columns", columns)
    within_limit(name, "cells", rows * columns)


def usual_size(sizes: Iterable[int]) -> tuple[bool, int]:
    """Whether more than a stray row has the commonest size, and that size."""
    rows, size = max(((rows, size) for size, rows in Counter(sizes).items()), default=(0, 0))
    return rows > 1, size


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is nearly as full as most, which passes over titles."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    _, usual = usual_size(len(row) for row in filled if len(row) > 1)
    at = next((at for at, row in enumerate(filled) if len(row) >= max(_NEARLY_FULL * usual, 2)), 0)
    # Group names repeated above the column names fill a row too.
    grouped = len(set(filled[at])) < _REPETITIVE * len(filled[at])
    return at + 1 if grouped and at + 2 < len(rows) else at


def table_from_rows(name: str, rows: Iterable[list[str]]) -> Table:
    """A table from rows of any length, with whatever stands above the header."""
    rows = iter(rows)
    first = list(islice(rows, FIRST_ROWS))
    at = header_row(first)
    header, body = first[at], chain(first[at + 1 :], rows)
    width = len(header)
    check_size(name, 0, width)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    lengths: list[int] = []
    example = ""
    while batch := list(islice(body, _BATCH_CELLS // (width + 1))):
        # Empty cells past the header's end are only trailing separators.
        batch = [row if len(row) <= width or any(map(str.strip, row[width:])) else row[:width] for row in batch]
        example = example or next((", ".join(row)[:_QUOTED] for row in batch if len(row) > width), "")
        lengths += map(len, batch)
        check_size(name, len(lengths), width)
        for column, cells in zip(chunks, zip_longest(header, *batch), strict=False):
            column.append(pa.array(cells[1:], pa.string()))
    long = np.array(lengths) > width
    if long.sum() > max(_MOST_OVERLONG * len(lengths), 2):
        raise InputError(
            t"{long.sum()} rows of “{name}” have more cells than its header, such as “{example}”. A value "
            t"probably holds the separator: save the file again from a spreadsheet."
        )
    # Spreadsheets drop empty cells at the end of a row, but a row half as long is a footnote or cut off.
    short = np.array(lengths) <= width / 2
    faults = {OVERLONG: long, phrase("Too few cells"): short}
    return table_from_columns(name, header, [pa.chunked_array(each, pa.string()) for each in chunks], faults)


def table_from_columns(
    name: str, header: list[str], columns: list[pa.ChunkedArray], faults: dict[str, np.ndarray] | None = None
) -> Table:
    """Drop empty rows and empty unnamed columns, and mark totals, notes and repeated headers."""
    check_size(name, len(columns[0]) if columns else 0, len(columns))
    cells = pa.table(_titled(header, columns))
    filled = np.ones(len(cells), bool)
    filled[_rows_where(cells, lambda _: "")] = False
    if not filled.all():
        # Encoded, a column would keep the values of the rows that are dropped.
        cells = pa.table(list(map(spelt_out, cells.filter(filled).columns)), cells.column_names)
    unusable = {reason: np.flatnonzero(rows[filled]) for reason, rows in (faults or {}).items()}
    if len(cells):
        unusable[TOTALS] = _totals(cells)
        unusable[phrase("The header again")] = _rows_where(cells, lambda title: title)
        unusable[phrase("A note, not a record")] = _notes(cells)
        unusable[phrase("A row of units")] = _units(cells)
    found = {reason: rows for reason, rows in unusable.items() if len(rows)}
    return Table([name], cells, np.zeros(len(cells), np.int16), found)


def _titled(header: list[str], columns: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """The columns, each under a title that no other has."""
    named: dict[str, tuple[str, pa.ChunkedArray]] = {}
    for at, (title, column) in enumerate(zip(tidy(pd.Series(header, dtype="str")), columns, strict=True), 1):
        if title or not _equal(column, "").all():
            title = title[:_LONGEST_TITLE] or english(t"Unnamed {at}")
            while name_key(title) in named:
                title = f"{title} ({at})"
            named[name_key(title)] = title, column
    return dict(named.values())


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(spelt_out(column).fill_null(""), " \t\r\n\u00a0\ufeff\x1a")


def _equal(column: pa.ChunkedArray, text: str) -> np.ndarray:
    return pc.equal(_trimmed(column), text).to_numpy()


def _rows_where(cells: pa.Table, expected: Callable[[str], str]) -> np.ndarray:
    """Rows in which every cell holds what is `expected` under its title."""
    rows = np.arange(len(cells))
    for title, column in zip(cells.column_names, cells.columns, strict=True):
        if len(rows):
            rows = rows[_equal(column if len(rows) == len(cells) else column.take(rows), expected(title))]
    return rows


def _last_rows(cells: pa.Table) -> dict[int, list[str]]:
    """The filled cells of the last few rows."""
    rows = range(max(len(cells) - _LAST_ROWS, 0), len(cells))
    texts = {row: [(column[row].as_py() or "").strip() for column in cells.columns] for row in rows}
    return {row: [text for text in texts[row] if text] for row in rows}


def _totals(cells: pa.Table) -> np.ndarray:
    """Rows that begin with "Total", and last rows whose only word it is."""
    labels = [
        spell(word) for word in words.vocabulary()["totals"] for spell in (str, str.upper, str.capitalize)
    ]
    found = pc.is_in(cells.column(0), pa.array(labels)).to_numpy().copy()
    for row, texts in _last_rows(cells).items():
        wordy = [text for text in texts if re.search(r"[^\W\d]{2}", text)]
        found[row] |= len(wordy) == 1 and words.among(wordy[0], "totals")
    return np.flatnonzero(found)


def _units(cells: pa.Table) -> np.ndarray:
    """A first row that holds only dashes and units, as some spreadsheets have under their header."""
    texts = [text for column in cells.columns if (text := (column[0].as_py() or "").strip())]
    units = len(texts) > 1 and len(cells) > 1 and all(re.fullmatch(_UNIT, text) for text in texts)
    return np.flatnonzero([units])


def _notes(cells: pa.Table) -> np.ndarray:
    """Last rows that hold one phrase and nothing else, such as "Source: police records"."""
    alone = {row: texts[0] for row, texts in _last_rows(cells).items() if len(texts) == 1}
    return np.array([row for row, text in alone.items() if " " in text and not words.harm_of(text)], int)
