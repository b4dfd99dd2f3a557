"""Numbers, dates, lists and counts as the language being spoken writes them."""

import math
import re
from collections.abc import Iterable, Sized
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

from babel import Locale
from babel.lists import format_list
from babel.numbers import format_decimal, get_decimal_symbol, get_group_symbol
lazy from babel.dates import format_date, format_datetime

from core.language.catalogue import ENGLISH, catalogue, current, phrase, translate

NOUNS = {
    **{noun: f"{noun}s" for noun in ("row", "id", "district", "hot spot", "factor", "rule", "field", "column")},
    **{noun: f"{noun}s" for noun in ("driver", "pedestrian", "cyclist", "motorcyclist", "value", "death")},
    **{"crash": "crashes", "person": "people", "casualty": "casualties", "serious injury": "serious injuries"},
    **{"combination": "combinations"},
}
"""What can be counted, with its plural."""
_MORE = phrase("{count} more")
_NONE = phrase("none")
_COUNTED = phrase("{count} {things}")


def written(value: Any, style: str = "") -> str:
    """One value of a sentence, in the style after its colon.

    | Style | Gives |
    |---|---|
    | none | Text as it is; a number as `figure` has it |
    | `.1f`, `+.1f`, `.0%`, `.2g` | A number, as in Python but with thousands marked |
    | `d MMM y` | A date, by a Babel pattern |
    | `lower`, `phrase` | A label, or a stored `phrase`, for the middle of a sentence |
    | `name` | A stored `phrase`, with its capitals |
    | `and`, `or`, `or 4` | A list, of at most 8 or as many as it says |
    | a noun, such as `crash` | A count, or a collection's size, with that noun |
    | `one`, `many` | A noun in the singular or plural |
    | `plural` | For translators: a label in lower case, in its plural if the catalogue has one |
    """
    if not style:
        return figure(value) if isinstance(value, Real) else str(value)
    if style in NOUNS:
        return counted(len(value) if isinstance(value, Sized) else value, style)
    if style == "name":
        return translate(value)
    if style in ("lower", "phrase"):
        return lower_first(str(value) if style == "lower" else translate(value))
    if style == "plural":
        return catalogue(current()).pgettext(style, lower_first(str(value)))
    if style in ("one", "many"):
        return _noun(value, 1 if style == "one" else 2)
    if style.startswith(("and", "or")):
        last, _, most = style.partition(" ")
        return listing(value, last=last, most=int(most or 8))
    if isinstance(value, date):
        # Britain's own short months have "Sept", where the axes of charts have "Sep".
        locale = current().replace(ENGLISH, "en")
        return (format_datetime if isinstance(value, datetime) else format_date)(value, style, locale=locale)
    return number(value, style)


def number(value: float | None, style: str = ".0f") -> str:
    """A number in a style such as `.1f`, `+.1f`, `.0%` or `.2g`. A dash stands for no number."""
    if value is None or not math.isfinite(value):
        return "–"
    places, kind = int(style.lstrip("+.")[:-1] or 6), style[-1]
    if kind == "g":
        value = rounded(value, places)
        places = decimals(value)
    # Adding zero turns -0 into 0.
    shown = round(float(value) * (100 if kind == "%" else 1), places) + 0.0
    return _localised(shown, places, style[0] == "+", kind == "%", current())


@lru_cache(maxsize=20_000)
def _localised(value: float, places: int, signed: bool, percent: bool, language: str) -> str:
    digits = f"#,##0.{'0' * places}".rstrip(".")
    if percent:
        digits = re.sub("[#,0]+", digits, Locale.parse(language).percent_formats[None].pattern)
    pattern = f"+{digits};-{digits}" if signed else digits
    return format_decimal(Decimal(repr(value)).scaleb(-2 * percent), pattern, language)


def figure(value: Any) -> str:
    """A number with the digits that a report needs: 10,336, 98.06, 1.612, 0.0213."""
    return number(significant(value), ".15g")


def significant(value: float) -> float:
    """A number cut to the digits that `figure` shows."""
    size = abs(value := float(value))
    if not math.isfinite(value):
        return math.nan
    if size >= 1000 or size < 1e-4:
        return round(value, 0 if size >= 1000 else 6) + 0.0
    return rounded(value, 4 if size >= 1 else 3)


def rounded(value: float, digits: int) -> float:
    """A number cut to so many significant digits."""
    return round(float(value), digits - 1 - Decimal(float(value)).adjusted()) if value else 0.0


def decimals(value: float) -> int:
    """How many decimal places a rounded number has."""
    return max(-int(Decimal(repr(value)).normalize().as_tuple().exponent), 0)


def counted(count: float, noun: str) -> str:
    """`1 crash`, `1,200 crashes`."""
    return translate(_COUNTED).format(count=number(count), things=_noun(noun, round(count)))


def _noun(noun: str, count: int) -> str:
    return catalogue(current()).npgettext("noun", noun, NOUNS.get(noun, f"{noun}s"), count)


def listing(items: Iterable[object], *, last: str = "and", most: int = 8) -> str:
    """`a, b and c`, or with `last="or"` `a, b or c`. Several past the `most` are counted."""
    texts = [str(item) for item in items] or [translate(_NONE)]
    if len(texts) > most + 1:
        texts = [*texts[:most], translate(_MORE).format(count=number(len(texts) - most))]
    return format_list(texts, "or" if last == "or" else "standard", current())


def lower_first(label: str) -> str:
    """A label for the middle of a sentence; abbreviations such as `A road` or `HGV` keep their case."""
    if not label[1:2].islower():
        return label
    return label.lower() if label.istitle() else label[0].lower() + label[1:]


def separators() -> str:
    """The decimal mark and the thousands mark, for Plotly's axes."""
    return get_decimal_symbol(current()) + get_group_symbol(current())
