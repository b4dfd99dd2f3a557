"""Each row's date and time, from whichever columns hold them or their parts."""

import numpy as np
import pandas as pd

from core.errors import InputError
from core.notes import note
from core.records import words
from core.records.ids import WEEKDAYS
from core.records.parse.dates import parse_dates, read_months, read_years, split_clock, weekday_of
from core.records.parse.numbers import numbers
from core.records.parse.times import DAY_MINUTES, are_midnights, is_placeholder, parse_times
from core.records.profiles import Mapping
from core.records.read import Table

_MONTH_ALONE = r"(\d{4}[-/.]\d{1,2}|(19|20)\d\d[01]\d|(\d{1,2}|\pL+)[-/. ]\d{4})?"


def read_datetimes(table: Table, mapping: Mapping) -> pd.DataFrame:
    """Each row's `date`, `year`, `month` and `weekday` (both from 0) and `minute` of the day.

    With no day, the date is the month's first.
    """
    days, clocks = split_clock(table[mapping.date])
    named = table[mapping.weekday].each(lambda text: words.position(text, "weekdays"), float)
    dates = parse_dates(days, order=mapping.date_order, weekdays=named, name=mapping.date)
    stamped = parse_times(clocks)
    if shifted := are_midnights(clocks, stamped):
        note(t"“{mapping.date}” holds local midnights written in UTC, so it was read as dates alone.")
        dates = dates + (stamped > DAY_MINUTES / 2).astype("timedelta64[D]")
    elif shifted := is_placeholder(clocks, stamped):
        note(t"“{mapping.date}” has the same time of day throughout, so it was read as dates alone.")
    year, month = read_years(table[mapping.year]), read_months(table[mapping.month])
    if table.has(mapping.year) and table.has(mapping.month):
        day = numbers(table[mapping.day]) if table.has(mapping.day) else np.ones(len(table))
        dates = np.where(np.isnat(dates), from_parts(year, month, day), dates)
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
    weekday = np.where(exact, weekday_of(dates), np.fmax(named, _numbered_weekdays(table, mapping)))
    parts = {"year": year, "month": month, "weekday": weekday, "minute": minutes}
    return pd.DataFrame({"date": dates.astype("datetime64[s]"), **parts}, copy=False)


def has_days(table: Table, mapping: Mapping) -> bool:
    """Whether dates are exact, and not months alone."""
    if table.has(mapping.date):
        return not table[mapping.date].values.str.fullmatch(_MONTH_ALONE).all()
    return table.has(mapping.day)


def _numbered_weekdays(table: Table, mapping: Mapping) -> np.ndarray | float:
    """Exact dates give the weekday anyway. Without them, only she knows where the week starts."""
    if not table.has(mapping.weekday) or has_days(table, mapping):
        return np.nan
    codes = numbers(table[mapping.weekday], ".")
    known = np.isin(codes, range(len(WEEKDAYS) + 1))
    if not known.any():
        return np.nan
    if mapping.weekday_one is None:
        raise InputError(t"“{mapping.weekday}” numbers the weekdays. Say which day is 1 (--weekday-one).")
    return np.where(known, (codes - 1 + WEEKDAYS.index(mapping.weekday_one)) % len(WEEKDAYS), np.nan)


def from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The dates that exist. January is 0."""
    fits = ~np.isnan(year + month) & (day >= 1) & (day <= 31)
    months = np.where(fits, (year - 1970) * 12 + month, 0).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + np.where(fits, day - 1, 0).astype("timedelta64[D]")
    return np.where(fits & (dates.astype(months.dtype) == months), dates, np.datetime64("NaT", "D"))
