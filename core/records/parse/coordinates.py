"""Degrees in any ordinary spelling, in two columns or one."""

import numpy as np
import pyarrow as pa

from core.records.parse.numbers import numbers
from core.records.read import Column

_PAIR = r"^\D*?(-?\d+\.\d+)[ ,;]+(-?\d+\.\d+)\D*$"
_SEXAGESIMAL = r"(?i)^(-?)(\d+) ?[°o] ?(\d+(?:\.\d+)?) ?['′’]? ?(?:(\d+(?:\.\d+)?)[\"'′” ]*)?([NSEWO]?)$"


def degrees(column: Column) -> np.ndarray:
    """Decimal degrees, also from `38°42'50"N` and `9.14 W`. No mark in them stands for thousands."""
    texts = column.values.str.replace(",", ".", regex=False)
    values = numbers(Column(np.arange(len(texts)), texts), ".")
    if len(others := texts[np.isnan(values)]) > 1:
        parts = others.str.extract(_SEXAGESIMAL).dropna(subset=1)
        sizes = parts[[1, 2, 3]].astype(float).fillna(0) @ [1, 1 / 60, 1 / 3600]
        values[parts.index] = np.where((parts[0] + parts[4]).str.contains("[-SWOswo]"), -sizes, sizes)
        parts = others.str.extract(r"(?i)^(\d+\.\d+) ?°? ?([NSEWO])$").dropna()
        values[parts.index] = parts[0].astype(float) * np.where(parts[1].str.contains("[NEne]"), 1, -1)
    return values[column.codes]


def split_point(column: Column) -> list[Column]:
    """Longitude and latitude from `POINT (2.35 48.85)`, or from `(48.85, 2.35)`, where latitude comes first."""
    texts = column.values.where(column.values.str.match(_PAIR), "")
    order = (r"\1", r"\2") if texts.str.contains("POINT|coordinates", case=False).any() else (r"\2", r"\1")
    return [
        Column.of(pa.array(texts.str.replace(_PAIR, part, regex=True))).take(column.codes) for part in order
    ]
