"""Comparing names as people type them, and wording results."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

lazy import pandas as pd

_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,]0{1,2})?")


def _bare(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    # Only Latin accents go: in other scripts a mark makes a different word.
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """A name as lower-case words without accents: `Nº_Veículos` gives `no veiculos`."""
    return " ".join(re.findall(r"[^\W_]+", _bare(_CAMEL.sub(" ", name))))


def name_key(name: str) -> str:
    """What two spellings of one column or district name have in common."""
    return words_of(name).replace(" ", "") or name


def value_key(value: str) -> str:
    """What two spellings of one cell have in common. Signs are kept, so `<18` is not `>18`."""
    if number := _WHOLE_NUMBER.fullmatch(value):
        return number[1] + number[2]
    return _bare(value).replace("_", " ").lstrip().rstrip(". ")


def plain_label(column: str) -> str:
    # Python lowers the Turkish İ to an i with a second dot.
    return (
        " ".join(_CAMEL.sub(" ", column).replace("_", " ").split()).capitalize().replace("i\u0307", "i")
        or "Unnamed"
    )


def lower_first(label: str) -> str:
    """A label for the middle of a sentence; abbreviations such as `A road` or `HGV` keep their case."""
    if not label[1:2].islower():
        return label
    return label.lower() if label.istitle() else label[0].lower() + label[1:]


def listing(items: Iterable[object], *, last: str = "and", most: int = 8) -> str:
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts) or "none"


def counted(count: float, noun: str) -> str:
    """`1 crash`, `1,200 crashes`."""
    return f"{count:,.0f} {noun if round(count) == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return "people" if noun == "person" else noun + ("es" if noun.endswith(("sh", "s")) else "s")


def figure(value: float) -> str:
    """A number with the digits that a report needs: 10,336, 98.06, 1.612, 0.0213."""
    size = abs(value)
    if size >= 1000 or float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:.4g}" if size >= 1 else f"{value:.3g}" if size >= 1e-4 else f"{value:.6f}"


def significant(values: pd.Series) -> pd.Series:
    """Numbers cut to the digits that `figure` shows."""
    finite = values.where(values.abs() < float("inf"))
    return finite.map(lambda value: float(figure(value).replace(",", "")), na_action="ignore")


def wrapped(text: str, width: int, lines: int = 9) -> str:
    return textwrap.fill(text, width, max_lines=lines, placeholder="…")
