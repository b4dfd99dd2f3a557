"""The fields that a date and time give: hour, weekday, month, year, public holiday and daylight saving."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from importlib.resources import files
from zoneinfo import ZoneInfo

import holidays
import numpy as np
import pandas as pd

from core.records.build.fields import Columns, yes_or_no
from core.records.ids import DAYLIGHT_SAVING, HOLIDAY, HOUR, MONTH, MONTHS, WEEKDAY, WEEKDAYS, YEAR
from core.records.profiles import Mapping


def add_calendar(
    into: Columns,
    moments: pd.DataFrame,
    mapping: Mapping,
    *,
    exact: bool,
    country: str | None,
    centre: np.ndarray,
) -> None:
    """`exact` says that dates have days; `centre` (longitude, latitude) picks among time zones."""
    codes, stamps = pd.factorize(moments["date"])
    days = [stamp.date() for stamp in stamps]

    def by_day(value: Callable[[date], int]) -> np.ndarray:
        return np.array([*map(value, days), -1], np.int16)[codes]

    def categories(positions: np.ndarray, names: list[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(np.nan_to_num(positions, nan=-1).astype(np.int8), names)

    dated = mapping.date or mapping.month
    into.add(
        HOUR, np.floor(moments["minute"].to_numpy() / 60), mapping.time or mapping.hour or dated, group="time"
    )
    weekdays = categories(moments["weekday"].to_numpy(), WEEKDAYS)
    into.add(WEEKDAY, weekdays, (mapping.date or mapping.day) if exact else mapping.weekday, group="time")
    into.add(MONTH, categories(moments["month"].to_numpy(), MONTHS), dated, group="time")
    # Next year is never among the training years, so the year filters but does not predict.
    into.add(YEAR, moments["year"].to_numpy(), group="time", feature=False)
    if not (exact and country and days):
        return
    if country in holidays.list_supported_countries():
        # The United Kingdom's own list lacks the days that Scotland does not share.
        free = holidays.country_holidays(country, subdiv="ENG" if country == "GB" else None)
        into.add(HOLIDAY, yes_or_no(by_day(lambda day: day in free), codes >= 0), dated, group="time")
    if zone := _time_zone(country, centre):
        summer = by_day(lambda day: _is_summer_time(day, zone))
        into.add(DAYLIGHT_SAVING, yes_or_no(summer, codes >= 0), dated, group="time")


def _is_summer_time(day: date, zone: ZoneInfo) -> bool:
    # Offsets are compared because Ireland's law calls winter the exception.
    moments = (day, date(day.year, 1, 1), date(day.year, 7, 1))
    now, january, july = (datetime.combine(each, time(12), zone).strftime("%z") for each in moments)
    return int(now) > min(int(january), int(july))


def _time_zone(country: str, centre: np.ndarray) -> ZoneInfo | None:
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    zones = re.findall(rf"^{country}\t([-+]\d\d)\d+([-+]\d\d\d)\d+\t(\S+)", table, re.MULTILINE)
    if not zones:
        return None
    distances = [np.hypot(int(lon) - centre[0], int(lat) - centre[1]) for lat, lon, _ in zones]
    return ZoneInfo(zones[int(np.argmin(np.nan_to_num(distances)))][2])
