"""Reading CSV and its relatives, whatever their separator."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.errors import InputError
from core.files import LIMITS, Upload, as_utf8
from core.records.read.layout import (
    FIRST_ROWS,
    OVERLONG,
    check_size,
    header_row,
    table_from_columns,
    table_from_rows,
    usual_size,
)
from core.records.read.table import Table, joined, spelt_out

_FIRST_BYTES = 1_000_000  # Holds the first rows of any table within the limits.
_BLOCK_BYTES = 1 << 22  # A row must fit in one of the reader's blocks.
_CODED, _REPEATS = pa.dictionary(pa.int32(), pa.string()), 4
_QUOTED = 60  # Letters of a cell that a message shows.


def read_delimited(upload: Upload, encoding: str | None, *, unwrap: bool = True) -> list[Table]:
    """The table in a text file, if it holds one."""
    data = as_utf8(upload, encoding)
    start = data[:_FIRST_BYTES].decode(errors="ignore")
    separator = _separator(start)
    rows, ends = _first_rows(start, separator)
    if not any(len(row) > 1 for row in rows):
        if not (unwrap and start.startswith('"')):
            return []
        # A spreadsheet that took each line for one cell has saved it in quotation marks.
        cells = _rows(io.StringIO(data.decode(), newline=""), separator)
        return read_delimited(
            Upload(upload.name, "\n".join(map("".join, cells)).encode()), "utf-8", unwrap=False
        )
    at = header_row(rows)
    lines = data.count(b"\n" if "\n" in start else b"\r")
    check_size(upload.name, lines, len(rows[at]))
    quoted = b'"' in data
    try:
        body = pa.py_buffer(data).slice(len(start[: ends[at]].encode()))
        table = table_from_columns(upload.name, rows[at], _columns(body, rows[at:], separator, quoted))
    except pa.ArrowInvalid:
        # The fast reader takes only rows of one length.
        stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        table = table_from_rows(upload.name, _rows(stream, separator))
    if quoted and len(table) + at + 1 < lines + (not data.endswith((b"\n", b"\r"))):
        _refuse_open_quote(table, separator)
    return [table]


def _columns(body: pa.Buffer, first: list[list[str]], separator: str, quoted: bool) -> list[pa.ChunkedArray]:
    """A column that repeats itself in the `first` rows is read as codes, in less time and memory than text."""
    types = {
        str(at): _CODED if _REPEATS * len({*row[at : at + 1] for row in first}) < len(first) else pa.string()
        for at in range(len(first[0]))
    }
    columns = pyarrow.csv.read_csv(
        body,
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
        pyarrow.csv.ConvertOptions(column_types=types),
    ).columns
    for at, column in enumerate(columns):
        if column.type == _CODED:
            columns[at] = pa.chunked_array([joined(column)])
    # Arrow keeps what it has freed, which NumPy then cannot use.
    pa.default_memory_pool().release_unused()
    return columns


def _rows(stream: io.TextIOBase, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(LIMITS["bytes"])
    return csv.reader(stream, delimiter=separator, skipinitialspace=True)


def _first_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and where in the text each ends."""
    stream = io.StringIO(text, newline="")
    found = [(row, stream.tell()) for row in islice(_rows(stream, separator), FIRST_ROWS)]
    return [row for row, _ in found], [end for _, end in found]


def _separator(text: str) -> str:
    """The mark that gives the widest usual row, unless it only splits values, as decimal commas do."""
    widths, split = {}, {}
    for mark in ",;\t|":
        rows, ends = _first_rows(text, mark)
        widths[mark] = usual_size(len(row) for row in rows if len(row) > 1)
        split[mark] = [end for row, end in zip(rows, ends, strict=True) if len(row) == widths[mark][1] > 1]

    def misses_header(mark: str) -> bool:
        """Whether another mark splits the same rows, and one more above them."""
        return bool(split[mark]) and any(set(split[mark]) <= set(rows[1:]) for rows in split.values())

    return max(widths, key=lambda mark: (bool(split[mark]) and not misses_header(mark), widths[mark]))


def _refuse_open_quote(table: Table, separator: str) -> None:
    """A quotation mark that is never closed swallows the rows after it into one cell."""
    overlong = set(table.unusable.get(OVERLONG, ()))
    for column in map(spelt_out, table.cells.columns):
        for row in pc.indices_nonzero(pc.match_substring_regex(column, r"[\r\n]")).to_pylist():
            first, *rest = column[row].as_py().splitlines()
            start = first[:_QUOTED]
            # A mark in the next row closes the cell early, and the rest of that row spills past the header.
            if row in overlong or any(line.count(separator) >= len(table.headers) - 1 for line in rest):
                raise InputError(
                    t"“{table.name}” has a quotation mark that is never closed, before “{start}”. "
                    t"Remove or close it."
                )
