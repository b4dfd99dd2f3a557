"""Numbers with either decimal mark and any thousands mark."""

import numpy as np
import pandas as pd

from core.errors import InputError
from core.records.read import Column, Table

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_UNIT = r"^([-+\d.,]+) ?(km/?hr?|kph|mph|km|m|cc|years?|anos?|años|ans|세|°|%)$"


_LARGEST = 1e30  # Beyond this, single precision overflows.
_PROBED, _NUMERIC = 500, 0.9  # Values looked at, and the share that makes a column one of numbers.


def numbers(column: Column, decimal: str | None = None) -> np.ndarray:
    """Each cell's number, or NaN. `decimal` settles values such as 1.234 where the column does not."""
    texts = column.values
    if texts.str.contains(r"[^\d.,\-]|\d-").any():
        texts = _bare(texts)
    marks = [mark for mark in ",." if texts.str.contains(mark, regex=False).any()]
    either = texts.str.fullmatch(_EITHER)
    for mark in marks:
        other = "," if mark == "." else "."
        grouped = texts.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?")
        if (grouped & either).any() and not _marks_thousands(texts, either, grouped, mark, decimal):
            grouped &= ~either
        if grouped.any():
            texts = texts.mask(grouped, texts[grouped].str.replace(mark, "", regex=False))
    if "," in marks:
        texts = texts.str.replace(",", ".", regex=False)
    plain = texts.where(texts.str.fullmatch(_PLAIN))
    values = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return np.where(abs(values) < _LARGEST, values, np.nan)[column.codes]


def evident_decimal(table: Table) -> str | None:
    """The decimal mark, if the numbers that can be read only one way all have the same."""
    found = set()
    for header in table.headers.values():
        texts = table[header].values[:_PROBED]
        if texts.str.fullmatch(r"[-\d.,]*").mean() > _NUMERIC:
            sure = texts[~texts.str.fullmatch(_EITHER)]
            found |= {mark for mark in ".," if sure.str.fullmatch(rf"-?\d+\{mark}\d+").any()}
    return found.pop() if len(found) == 1 else None


def _bare(texts: pd.Series) -> pd.Series:
    """Numbers without a unit or spaces between thousands, and with any minus as a sign in front."""
    texts = texts.str.replace("−", "-").str.replace(_UNIT, r"\1", regex=True)
    texts = texts.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    spaced = texts.str.fullmatch(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
    return texts.mask(spaced, texts[spaced].str.replace("[ '’]", "", regex=True))


def _marks_thousands(
    texts: pd.Series, either: pd.Series, grouped: pd.Series, mark: str, decimal: str | None
) -> bool:
    if (grouped & ~either).any():
        return True
    if (texts.str.fullmatch(rf"[-+]?\d*\{mark}\d+") & ~either).any() or texts.str.fullmatch(r"\d{4,}").any():
        return False
    if decimal is None:
        example = texts[grouped].iloc[0]
        raise InputError(
            t"“{example}” may be a decimal or a number of thousands. Say which mark is the "
            t"decimal one (--decimal)."
        )
    return decimal != mark
