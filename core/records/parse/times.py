"""Times of day in any ordinary spelling."""

import re

import numpy as np
import pandas as pd

from core.records.read import Column

DAY_MINUTES = 24 * 60
_FEWEST_MIDNIGHTS = 30  # Fewer rows at one hour may be chance.
_MIDNIGHT_SPELLINGS = 6  # Winter's and summer's, each with or without seconds, and the blank.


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
        unit = DAY_MINUTES
    else:
        unit = None if (plain % 1).any() else 60
    return column.each(lambda text: _minutes(text, unit), float)


def _minutes(text: str, unit: int | None) -> float | None:
    if re.fullmatch(r"\d{1,2}([.,]\d+)?", text, re.ASCII) and unit:
        amount = round(float(text.replace(",", ".")) * unit)
        return amount % DAY_MINUTES if amount <= DAY_MINUTES else None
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


def are_midnights(clocks: Column, minutes: np.ndarray) -> bool:
    """Whether these are local midnights written in UTC, such as 05:00, or 23:00 the day before."""
    few = len(clocks.values) < _MIDNIGHT_SPELLINGS
    hours = pd.unique(minutes[~np.isnan(minutes)]) / 60 if few else np.array([])
    if len(minutes) < _FEWEST_MIDNIGHTS or len(hours) not in (1, 2) or (hours % 1).any():
        return False
    in_utc = clocks.values.str.contains(r"(?:Z|\+00(?::?00)?)$").any()
    # Summer time gives two neighbouring hours.
    return bool(np.ptp(hours) in (1, 23) if len(hours) == 2 else in_utc)


def is_placeholder(clocks: Column, minutes: np.ndarray) -> bool:
    """Whether every time is the last minute of a day, in whatever zone: a database's way to say “that day”."""
    if len(minutes) < _FEWEST_MIDNIGHTS or len(clocks.values) >= _MIDNIGHT_SPELLINGS:
        return False
    known = minutes[~np.isnan(minutes)]
    return len(known) > 0 and bool((known % 60 == 59).all())
