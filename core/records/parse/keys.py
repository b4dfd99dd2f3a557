"""Crash ids, as spreadsheets leave them."""

import pyarrow as pa
import pyarrow.compute as pc

from core.records.read import Table


def read_keys(table: Table, header: str | None) -> pa.ChunkedArray:
    """Crash ids, or null. An id that a spreadsheet has rounded to `2.01914E+12` identifies nothing."""
    if header is None or not table.has(header):
        return pa.chunked_array([pa.nulls(len(table), pa.string())])
    keys = table.raw(header)
    if not pc.all(pc.ascii_is_decimal(keys)).as_py():
        keys = pc.utf8_upper(pc.utf8_trim(keys, " \t\"'=\u00a0"))
        keys = pc.replace_substring_regex(keys, r"^(\d+)[.,]0{1,2}$", r"\1")
        ruined = pc.match_substring_regex(keys, r"^(\d([.,]\d+)?E\+\d+|#?N/?A|NULL|NAN|UNKNOWN|-1?|)$")
        keys = pc.if_else(ruined, None, keys)
    return keys


def bare_keys(keys: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids without the leading zeros that a spreadsheet drops."""
    return pc.utf8_ltrim(keys, "0") if pc.any(pc.starts_with(keys, "0")).as_py() else keys
