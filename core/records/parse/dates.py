"""Dates in any ordinary spelling. Day and month are never changed over on a guess."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from core.errors import InputError
from core.notes import note
from core.records import words
from core.records.parse.times import DAY_MINUTES
from core.records.read import Column

_CLOCK = r"\d{1,2} ?(?:[:h]\d{2}|시|h\b|[ap]m\b)"
# A clock time at the end, after a space or the T of ISO 8601.
_DATE_THEN_TIME = (
    rf"(?i)^(.*?\d.*?)(?:,? (?:at |às |a las |um |à |alle |om )?|,?T|[,;_])({_CLOCK}.*|\d{{1,2}}\.\d{{2}})$"
)
_EXCEL_ZERO = date(1899, 12, 30)
_EXCEL_1970 = (date(1970, 1, 1) - _EXCEL_ZERO).days
_MOST_DAYS, _MOST_SECONDS = 1e5, 1e11  # No crash is dated later, so a larger count is of a smaller unit.
YEARS = range(1950, 2100)  # Any other year is a placeholder or a slip.
_MIXED = 0.02  # More dates than this in the other order are another file's, not typing errors.
_PROBED = 5000  # Enough distinct dates to meet a day after the 12th.
_LONGEST = 80  # Letters of a cell that can be its date.
_MANY_DAYS, _TIMES_THE_YEARS = 14, 3  # More distinct values than a file has years or months.
_FORMATS = [
    # Tried in turn on a cell's numbers, after an M if it names a month. `a` and `b` are day and month in
    # either order.
    r"M (?P<day>\d{1,2}) (?P<year>\d+)",  # 31 Jan 2024; Jan 31, 24
    r"M (?P<year>\d{3,}) (?P<day>\d+)",  # 2024 Jan 31
    r"M (?P<year>\d{4})",  # January 2024
    r"(?P<year>(19|20)\d\d)(?P<month>0[1-9]|1[0-2])",  # 202401
    r"(?P<serial>\d{5})",  # 45322, from a spreadsheet
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",  # 20240131
    r"(?P<a>\d{1,2})(?P<b>\d\d)(?P<year>\d{4})",  # 31012024
    r"(?P<year>\d{4}) (?P<month>\d{1,2})",  # 2024-01
    r"(?P<month>\d{1,2}) (?P<year>\d{4})",  # 01/2024
    r"(M )?(?P<year>\d{4}) (?P<month>\d+) (?P<day>\d+)",  # 2024-01-31
    r"(M )?(?P<a>\d+) (?P<b>\d+) (?P<year>\d+)",  # 31/01/24
]


def read_years(column: Column) -> np.ndarray:
    """Each cell's year, or NaN."""

    def year(text: str) -> int | None:
        digits = re.fullmatch(r"(\d{1,2}|\d[ ,.']?\d{3})(?:[.,]0{1,2})?", text)
        first_day = _date(re.sub(r"\D", "", digits[1]), 1, 1) if digits else None
        return first_day.year if first_day else None

    return column.each(year, float)


def read_months(column: Column) -> np.ndarray:
    """January is 0."""

    def month(text: str) -> int | None:
        number = re.match(r"0?(1[0-2]|[1-9])(?!\d)", text)
        return int(number[1]) - 1 if number else words.position(text, "months")

    return column.each(month, float)


def evident_order(column: Column) -> str | None:
    """`day-first` or `month-first`, where some dates can be read only one way."""
    some = column.values[:: len(column.values) // _PROBED + 1].reset_index(drop=True)
    days = split_clock(Column(np.arange(len(some)), some))[0]
    day_first, month_first = (int((~np.isnat(dates)).sum()) for dates in both_readings(days))
    return None if day_first == month_first else "day-first" if day_first > month_first else "month-first"


def split_clock(column: Column) -> tuple[Column, Column]:
    """The date and the time of each cell, apart: a million timestamps hold few distinct dates."""
    # 20200131, which a spreadsheet shows as 20,200,131.
    texts = column.values.str.replace(r"^(19|20)[ ,.'](\d{3})[ ,.'](\d{3})$", r"\1\2\3", regex=True)
    # 202001311745, or ISO 8601's basic form 20200131T174500.
    texts = texts.str.replace(
        r"^((?:19|20)\d\d[01]\d[0-3]\d)[T ]?([0-2]\d)([0-5]\d)(\d\d)?Z?$", r"\1 \2:\3", regex=True
    )
    # 2020013117, which as seconds since 1970 would be in 2034.
    texts = texts.str.replace(r"^(20\d\d[01]\d[0-3]\d)([0-2]\d)$", r"\1 \2:00", regex=True)
    timed = texts.str.match(_DATE_THEN_TIME)
    days = texts.str.replace(_DATE_THEN_TIME, r"\1", regex=True)
    clocks = texts.str.replace(_DATE_THEN_TIME, r"\2", regex=True).where(timed, "")
    counted = texts.str.fullmatch(r"\d{5}[.,]\d+|\d{9,10}|\d{12,13}")
    if counted.any():
        # Days since 1900 from a spreadsheet, or seconds or milliseconds since 1970 from a map server.
        amount = texts[counted].str.replace(",", ".").astype(float)
        scales = [amount < _MOST_DAYS, amount > _MOST_SECONDS]
        seconds = np.select(scales, [(amount - _EXCEL_1970) * DAY_MINUTES * 60, amount / 1000], amount)
        stamps = pd.Series(np.round(seconds).astype("datetime64[s]"), amount.index).astype(str)
        days, clocks = days.mask(counted, stamps.str[:10]), clocks.mask(counted, stamps.str[11:])
    first, second = (Column.of(pa.array(part)).take(column.codes) for part in (days, clocks))
    return first, second


def parse_dates(
    column: Column, *, order: str | None = None, weekdays: np.ndarray | None = None, name: str | None = None
) -> np.ndarray:
    """One order for the whole column: the one that parses most, else `order`, else what the weekdays say."""
    day_first, month_first = both_readings(column)
    only_day = ~np.isnat(day_first) & np.isnat(month_first)
    only_month = np.isnat(day_first) & ~np.isnat(month_first)
    unsure = (day_first != month_first) & ~np.isnat(day_first) & ~np.isnat(month_first)
    for_day, for_month = int(only_day.sum()), int(only_month.sum())

    def example(rows: np.ndarray) -> str:
        return str(column.values.iloc[column.codes[rows.argmax()]])

    if min(for_day, for_month) > _MIXED * (for_day + for_month):
        raise InputError(
            t"“{name}” mixes day-first dates (“{example(only_day)}”) with month-first ones "
            t"(“{example(only_month)}”). Save them all one way, or import the files one at a time."
        )
    if for_day == for_month and unsure.any():
        if order:
            return day_first if order == "day-first" else month_first
        if weekdays is not None:
            for_day, for_month = ((weekday_of(each) == weekdays).sum() for each in (day_first, month_first))
            note(t"The weekdays settled whether “{name}” has the day or the month first.")
        if for_day == for_month:
            raise InputError(
                t"“{example(unsure)}” in “{name}” may have the day or the month first. Say which "
                t"(--dates day-first or --dates month-first)."
            )
    return day_first if for_day >= for_month else month_first


def both_readings(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The dates if days come first, and if months do."""
    parts = column.values.str.extract(r"^(\d\d)[-/.](\d\d)[-/.](\d\d)$").dropna().astype(int)
    # In 22-01-31 the year comes first if that number hardly changes while the last runs through a month.
    if parts[2].nunique() > max(_MANY_DAYS, _TIMES_THE_YEARS * parts[0].nunique()) and parts[2].max() <= 31:
        note(t"Dates such as 22-01-31 were read with the year first, as that number hardly changes.")
        column = Column(column.codes, column.values.str.replace(r"^(\d\d[-/.])", r"20\1", regex=True))
    pairs = column.each(_readings, "datetime64[D]")
    return pairs[:, 0], pairs[:, 1]


def weekday_of(dates: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (dates.astype(np.int64) + date(1970, 1, 1).weekday()) % 7


def _readings(text: str) -> tuple[date | None, date | None]:
    """A date with the day first and with the month first: the same twice where the spelling settles it."""
    text = text[:_LONGEST].removesuffix(".0")
    # From the end, because a weekday such as "mardi" can pass for a month.
    months = (words.position(word, "months") for word in re.findall(r"[^\W\d]{3,}", text)[::-1])
    named = next((at + 1 for at in months if at is not None), 0)
    shape = " ".join(["M"] * bool(named) + re.findall(r"\d+", text))
    # One number among other marks, as in "ref 20240131", is no date.
    for found in filter(None, (re.fullmatch(each, shape if " " in shape else text) for each in _FORMATS)):
        match found.groupdict():
            case {"serial": days}:
                serial = _EXCEL_ZERO + timedelta(int(days))
                return (serial if serial.year in YEARS else None,) * 2
            case {"year": year, "a": first, "b": second}:
                return _date(year, second, first), _date(year, first, second)
            case {"year": year, **parts} if day := _date(year, parts.get("month", named), parts.get("day", 1)):
                return day, day
    return None, None


def _date(year: str, month: int | str, day: int | str) -> date | None:
    number = int(year)
    if len(year) <= 2:
        number += 2000 if number <= date.today().year % 100 + 1 else 1900
    try:
        return date(number, int(month), int(day)) if number in YEARS else None
    except ValueError, OverflowError:
        return None
