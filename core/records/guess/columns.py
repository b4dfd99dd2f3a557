"""What kind of thing a column holds: numbers, codes, answers or dates."""

from collections.abc import Container

import numpy as np

from core.errors import InputError
from core.language import phrase
from core.records import words
from core.records.guess.thresholds import FEW_VALUES, MOST_CODES, NEARLY_ALL
from core.records.ids import AGE, free_id
from core.records.parse import numbers
from core.records.profiles import FieldRule
from core.records.read import Column
from core.text import plain_label

_VALID = {"age": (0, 110), "speed_limit": (5, 150)}
_DATE = (
    r"^\D{0,12}(\d{1,4}[-/. ]+\pL{3,10}[-/., ]+\d{2}|\d{1,4}[-/.]\d{1,2}[-/.]\d{2}"
    r"|\d{4}\D+\d+\D+\d|\pL{3} \d+, \d{4})"
)

UNNAMED_CODES = 20  # So few whole numbers are codes, even where the name does not say so.
_BORN = range(1900, 2100)
_STRAY = 0.01  # The share of other cells that a column of answers may have.
_DATED = 0.4  # Of distinct cells, many of which may be remarks.


def field_rule(header: str, column: Column, decimal: str | None, taken: Container[str]) -> FieldRule:
    """How to read a column as a field, under an id that is not `taken`."""
    rule = FieldRule(column=header, label=plain_label(header), id=free_id(plain_label(header), taken))
    if words.names(header, "after_the_fact"):
        rule = rule.but(group="after")
    elif words.names(header, "hour", "weekday", "month"):
        rule = rule.but(group="time")
    quantity = words.names(header, "quantity", "speed_limit")
    if is_yes_or_no(column) and not (quantity and holds_numbers(column)):
        answers = words.vocabulary()
        return rule.but(codes={phrase("No"): answers["no"], phrase("Yes"): answers["yes"]})
    values = as_numbers(column, decimal)
    if values is None or rule.group == "after":
        return rule
    distinct = np.unique(values[~np.isnan(values)])
    # Whole numbers under a name that is no quantity are an agency's codes, unless there are many.
    most_codes = MOST_CODES if words.names(header, "code") else UNNAMED_CODES
    if not quantity and len(distinct) <= most_codes and not (distinct % 1).any():
        return rule
    if words.names(header, "birth") and int(np.median(distinct)) in _BORN:
        return rule.but(
            number=True, birth_year=True, valid=_VALID["age"], label=phrase("Age"), id=free_id(AGE, taken)
        )
    valid = next((span for name, span in _VALID.items() if words.names(header, name)), None)
    return rule.but(number=True, valid=valid, missing=(-1,) if set(distinct[distinct < 0]) == {-1} else ())


def is_yes_or_no(column: Column) -> bool:
    """Whether a column holds answers, but for a stray cell. A rare 2 is no stray: it shows a count."""
    if len(column.values) > FEW_VALUES:
        return False
    counts = column.counts
    others = counts[[not words.among(value, "yes", "no") for value in counts.index]]
    counting = others.index.str.fullmatch(r"[2-7]").any()
    return bool(others.sum() < _STRAY * counts.sum() and not counting)


def spelt_as_dates(column: Column) -> bool:
    """Whether many cells look like dates, whatever the column is called."""
    return bool(column.values.str.contains(_DATE).mean() > _DATED)


def holds_numbers(column: Column) -> bool:
    """Whether nearly all recorded cells are numbers."""
    return as_numbers(column, ".") is not None


def as_numbers(column: Column, decimal: str | None) -> np.ndarray | None:
    """The column's numbers, if nine in ten recorded cells are numbers."""
    recorded = ~column.values.str.lower().isin(words.vocabulary()["missing"]).to_numpy()
    if (
        column.uses[recorded & column.values.str.contains(r"\d")].sum()
        < NEARLY_ALL * column.uses[recorded].sum()
    ):
        return None
    try:
        values = numbers(column, decimal)
    except InputError:
        if decimal:
            return None
        raise
    return values if np.isfinite(values).sum() >= max(NEARLY_ALL * column.uses[recorded].sum(), 1) else None
