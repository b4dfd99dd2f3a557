"""Dates and times in any ordinary spelling. Day and month are never changed over on a guess."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from core.errors import InputError
from core.records import words
from core.records.numbers import numbers
from core.records.profile import Mapping
from core.records.table import Column, Table

_DAY, _DAYS = "datetime64[D]", "timedelta64[D]"
_CLOCK = r"\d{1,2} ?(?:[:h]\d{2}|시|h\b|[ap]m\b)"
# A clock time at the end, after a space or the T of ISO 8601.
_DATE_THEN_TIME = rf"(?i)^(.*?\d.*?)(?:,? (?:at |às |a las |um |à )?|T)({_CLOCK}.*|\d{{1,2}}\.\d{{2}})$"
_MONTH_ALONE = r"(\d{4}[-/.]\d{1,2}|(19|20)\d\d[01]\d|(\d{1,2}|\pL+)[-/. ]\d{4})?"
_EXCEL_ZERO = date(1899, 12, 30)
_YEARS = range(1950, 2100)


def read_moments(table: Table, mapping: Mapping) -> pd.DataFrame:
    """Each row's `date`, `year`, `month` and `weekday` (both from 0) and `minute` of the day.

    With no day, the date is the month's first.
    """
    days, clocks = split_clock(table[mapping.date])
    named = table[mapping.weekday].each(lambda text: words.position(text, "weekdays"), float)
    dates = parse_dates(days, order=mapping.date_order, weekdays=named, name=mapping.date)
    stamped = parse_times(clocks)
    if shifted := _are_midnights(clocks, stamped):
        dates = dates + (stamped > 12 * 60).astype(_DAYS)
    year, month = read_years(table[mapping.year]), read_months(table[mapping.month])
    if table.has(mapping.year) and table.has(mapping.month):
        day = numbers(table[mapping.day]) if table.has(mapping.day) else np.ones(len(table))
        dates = np.where(np.isnat(dates), _from_parts(year, month, day), dates)
    if table.has(mapping.date):
        months = np.where(np.isnat(dates), np.nan, dates.astype("datetime64[M]").astype(np.int64))
        year, month = np.where(np.isnan(months), [year, month], [1970 + months // 12, months % 12])
    minutes = parse_times(table[mapping.time])
    hours = np.full(len(table), np.nan)
    if table.has(mapping.hour):
        hours = numbers(table[mapping.hour])
        hours = np.where((hours >= 0) & (hours <= 24), hours % 24, np.nan)
    # A column of midnights holds dates alone. An hour of its own is local, which a timestamp may not be.
    if np.nansum(stamped) and not shifted:
        minutes = np.where(np.isnan(minutes) & ~(abs(stamped // 60 - hours) >= 1), stamped, minutes)
    minutes = np.where(np.isnan(minutes), hours * 60, minutes)
    exact = ~np.isnat(dates) & has_days(table, mapping)
    weekday = np.where(exact, (dates.astype(np.int64) + 3) % 7, named)
    parts = {"year": year, "month": month, "weekday": weekday, "minute": minutes}
    return pd.DataFrame({"date": dates.astype("datetime64[s]"), **parts}, copy=False)


def _are_midnights(clocks: Column, minutes: np.ndarray) -> bool:
    """Whether these are local midnights written in UTC, such as 05:00, or 23:00 the day before."""
    hours = pd.unique(minutes[~np.isnan(minutes)]) / 60 if len(clocks.values) < 6 else np.array([])
    if len(minutes) < 30 or len(hours) not in (1, 2) or (hours % 1).any():
        return False
    in_utc = clocks.values.str.contains(r"(?:Z|\+00(?::?00)?)$").any()
    # Summer time gives two neighbouring hours.
    return bool(np.ptp(hours) in (1, 23) if len(hours) == 2 else in_utc)


def read_years(column: Column) -> np.ndarray:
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
    some = column.values[:: len(column.values) // 5000 + 1].reset_index(drop=True)
    days = split_clock(Column(np.arange(len(some)), some))[0]
    day_first, month_first = (int((~np.isnat(dates)).sum()) for dates in both_readings(days))
    return None if day_first == month_first else "day-first" if day_first > month_first else "month-first"


def has_days(table: Table, mapping: Mapping) -> bool:
    if table.has(mapping.date):
        return not table[mapping.date].values.str.fullmatch(_MONTH_ALONE).all()
    return table.has(mapping.day)


def split_clock(column: Column) -> tuple[Column, Column]:
    """The date and the time of each cell, apart: a million timestamps hold few distinct dates."""
    texts = column.values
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
        seconds = np.select([amount < 1e5, amount > 1e11], [(amount - 25569) * 86400, amount / 1000], amount)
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

    if min(for_day, for_month) > 0.02 * (for_day + for_month):
        raise InputError(
            f"“{name}” mixes day-first dates (“{example(only_day)}”) with month-first ones "
            f"(“{example(only_month)}”). Save them all one way, or import the files one at a time."
        )
    if for_day == for_month and unsure.any():
        if order:
            return day_first if order == "day-first" else month_first
        if weekdays is not None:
            for_day, for_month = (((d.astype(int) + 3) % 7 == weekdays).sum() for d in (day_first, month_first))
        if for_day == for_month:
            raise InputError(
                f"“{example(unsure)}” in “{name}” may have the day or the month first. Say which "
                "(--dates day-first or --dates month-first)."
            )
    return day_first if for_day >= for_month else month_first


def both_readings(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The dates if days come first, and if months do."""
    parts = column.values.str.extract(r"^(\d\d)[-/.](\d\d)[-/.](\d\d)$").dropna().astype(int)
    # In 22-01-31 the year comes first if that number hardly changes while the last runs through a month.
    if parts[2].nunique() > max(14, 3 * parts[0].nunique()) and parts[2].max() <= 31:
        column = Column(column.codes, column.values.str.replace(r"^(\d\d[-/.])", r"20\1", regex=True))
    pairs = column.each(_readings, _DAY)
    return pairs[:, 0], pairs[:, 1]


def parse_times(column: Column) -> np.ndarray:
    """Minutes since midnight, or NaN."""
    if column.values.str.fullmatch(r"\d{3}").any():
        # Beside 905, a spreadsheet may show 1905 as 1,905.
        column = Column(column.codes, column.values.str.replace(r"^([12])[ ,.'](\d{3})$", r"\1\2", regex=True))
    texts = column.values[column.uses > 0]
    plain = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").dropna()
    # Bare numbers are hours (9), fractions of a day (0.38), or hours and minutes run together (905).
    if plain.empty or (plain > 99).any():
        unit = None
    elif (plain <= 1).all() and (plain % 1).any():
        unit = 1440
    else:
        unit = None if (plain % 1).any() else 60
    return column.each(lambda text: _minutes(text, unit), float)


def _minutes(text: str, unit: int | None) -> float | None:
    if re.fullmatch(r"\d{1,2}([.,]\d+)?", text, re.ASCII) and unit:
        amount = round(float(text.replace(",", ".")) * unit)
        return amount % 1440 if amount <= 1440 else None
    # A spreadsheet shows 17:58:00.000 as 58:00.0, and the hour is lost.
    if re.fullmatch(r"\d\d:\d\d[.,]\d", text):
        return None
    if digits := re.fullmatch(r"'?(\d{1,6})(\.0)?", text):
        padded = digits[1].zfill(4 if len(digits[1]) <= 4 else 6)
        text = f"{padded[:2]}:{padded[2:4]}"
    found = re.search(r"(?<!\d)(\d{1,2})(?: ?[:h시] ?(\d{1,2})?|[.,](\d{1,2})$|(?= ?[ap]\.? ?m))", text, re.I)
    if not found:
        return None
    hour, minute = int(found[1]), int(found[2] or (found[3] or "0").ljust(2, "0"))
    if (half := re.search(r"([ap])\.? ?m\b", text, re.I)) and hour <= 12:
        hour = hour % 12 + (12 if half[1].lower() == "p" else 0)
    return hour % 24 * 60 + minute if hour <= 24 and minute < 60 else None


def _readings(text: str) -> tuple[date | None, date | None]:
    """A date with the day first and with the month first: the same twice where the spelling settles it."""
    text = text[:80].removesuffix(".0")
    parts = re.findall(r"\d+", text)
    # From the end, because a weekday such as "mardi" can pass for a month.
    months = (words.position(word, "months") for word in re.findall(r"[^\W\d]{3,}", text)[::-1])
    month = next((at + 1 for at in months if at is not None), None)
    if month and len(parts) == 2:
        day, year = parts if len(parts[0]) <= 2 else parts[::-1]
        return (_date(year, month, day),) * 2
    if re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])", text):
        return (_date(text[:4], text[4:], 1),) * 2
    if re.fullmatch(r"\d{5}", text):
        serial = _EXCEL_ZERO + timedelta(int(text))
        return (serial if serial.year in _YEARS else None,) * 2
    if re.fullmatch(r"\d{7,8}", text):
        if found := _date(text[:4], text[4:6], text[6:]) if len(text) == 8 else None:
            return found, found
        parts = [text[:-6], text[-6:-4], text[-4:]]
    if month and len(parts) == 1 and len(parts[0]) == 4:
        return (_date(parts[0], month, 1),) * 2
    if len(parts) == 2 and sorted(map(len, parts))[1] == 4:
        return (_date(max(parts, key=len), min(parts, key=len), 1),) * 2
    if len(parts) != 3:
        return None, None
    first, second, third = parts
    if len(first) == 4:
        return (_date(first, second, third),) * 2
    return _date(third, second, first), _date(third, first, second)


def _date(year: str, month: int | str, day: int | str) -> date | None:
    number = int(year)
    if len(year) <= 2:
        number += 2000 if number <= date.today().year % 100 + 1 else 1900
    try:
        return date(number, int(month), int(day)) if number in _YEARS else None
    except ValueError, OverflowError:
        return None


def _from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    fits = ~np.isnan(year + month) & (day >= 1) & (day <= 31)
    months = np.where(fits, (year - 1970) * 12 + month, 0).astype("datetime64[M]")
    dates = months.astype(_DAY) + np.where(fits, day - 1, 0).astype(_DAYS)
    return np.where(fits & (dates.astype(months.dtype) == months), dates, np.datetime64("NaT", "D"))
