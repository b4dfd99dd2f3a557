"""Which columns hold the date and time, or their parts. Values decide, and names help."""

from datetime import date
from itertools import product

import numpy as np

from core.records import words
from core.records.guess.columns import spelt_as_dates
from core.records.guess.naming import RULED_OUT, mostly, named
from core.records.guess.thresholds import MOST, NEARLY_ALL
from core.records.parse import YEARS, both_readings, numbers, read_months, split_clock
from core.records.parse.dates import weekday_of
from core.records.parse.datetimes import from_parts
from core.records.parse.times import parse_times
from core.records.profiles import Mapping
from core.records.read import Column, Table

_LONG_FILE = 100  # Rows among which a day of the month is sure to pass 7.
_PROBED = 2000  # Rows on which columns are compared.
_FEWEST_DAYS = 15  # Distinct dates, with which no weekday column agrees by chance.
_MOST_PARTS = 70  # Distinct cells in a column of years, months or days, however they are padded.
_MOST_YEARS, _LATE_DAY, _MANY_MONTHS = 40, 28, 9
_NEAR = 2  # Columns. The parts of a date stand together, with at most a month's name between them.
_EVEN = 0.25  # No month of a whole year, and no day, has more of the crashes, as one code of a list does.
_BARE_HOURS, _FEWEST_TIMES = 0.1, 15
_NOT_THE_CRASH = ("birth", "made", "party", "person", "quantity", "outcome", "afterwards", "not_moment")

type Parts = dict[str, np.ndarray]


def guess_dates(table: Table) -> Mapping:
    """The columns of the date and time, or of their parts."""
    found = Mapping(
        date=named(table, "date", _holds_dates) or _dated_by_values(table),
        hour=named(table, "hour", _holds_hours),
        weekday=named(table, "weekday", _holds_weekdays) or _weekdays_by_values(table),
        time=named(table, "time", _holds_times),
    )
    if not (found.time or found.hour or split_clock(table[found.date].probe())[1].values.nunique() > _NEAR):
        found = found.but(time=_timed_by_values(table))
    if found.date:
        return found
    year = named(table, "year", lambda column: mostly(numbers(column, ",") >= YEARS.start))
    month = named(table, "month", lambda column: mostly(read_months(column) >= 0))
    found = found.but(year=year, month=month, day=year and month and _day_of_month(table))
    return found if found.day else found | _parts_by_values(table, found)


def order_by_parts(table: Table, header: str | None) -> str | None:
    """Whether the day or the month comes first, where a column of months, days or weekdays shows it."""
    rows = _some_rows(table)
    readings = both_readings(split_clock(_thinned(table[header], rows))[0])
    known = ~np.isnat(readings[0]) & ~np.isnat(readings[1])
    if (readings[0] == readings[1])[known].all():
        return None
    months = [each[known].astype("datetime64[M]").astype(int) % 12 for each in readings]
    given = read_months(table[named(table, "month")])[rows][known]
    weekdays = [each[known] for each in _weekday_columns(table, rows)]
    fits = [
        (month == given).mean() > NEARLY_ALL or _has_weekdays(dates[known], weekdays)
        for month, dates in zip(months, readings, strict=True)
    ]
    return None if fits[0] == fits[1] else "day-first" if fits[0] else "month-first"


def _parts_by_values(table: Table, known: Mapping) -> Mapping:
    """A year, month and day under any headings: those that a weekday bears out, or that stand together."""
    rows, order = _some_rows(table), list(table.headers.values())
    few = [h for h in order if len(table[h].values) < _MOST_PARTS and not words.names(h, *_NOT_THE_CRASH)]
    values = {header: numbers(table[header], ",")[rows] for header in few}
    years = [known.year] if known.year else [header for header in few if _are_years(values[header])]
    if not years:
        return Mapping()
    values |= {header: numbers(table[header], ",")[rows] for header in years}
    months = {h: read_months(table[h])[rows] for h in few if _within(values[h], 12) or _names_months(table[h])}
    months = {known.month: read_months(table[known.month])[rows]} if known.month else months
    days = [h for h in few if _within(values[h], 31) and np.nanmax(values[h]) > 12 and h != known.hour]
    weekdays, found = _weekday_columns(table, rows), []
    for year, month, day in product(years, months, days):
        dates = from_parts(values[year], months[month], values[day])
        if (exist := ~np.isnat(dates)).mean() < NEARLY_ALL:
            continue
        confirmed = _has_weekdays(dates[exist], [each[exist] for each in weekdays])
        span = int(np.ptp([order.index(each) for each in (year, month, day)]))
        whole = np.nanmax(values[day]) >= _LATE_DAY and _is_even(values[day], _MANY_MONTHS)
        likely = month == known.month or _names_months(table[month]) or _is_even(months[month], _MANY_MONTHS)
        # A named weekday that contradicts the dates outweighs their looks.
        if confirmed or (whole and not known.weekday and span <= (2 * _NEAR if likely else _NEAR)):
            found.append((not confirmed, not likely, span, Mapping(year=year, month=month, day=day)))
    if found:
        return min(found, key=lambda each: each[:-1])[-1]
    for year, month in product(years, months):
        beside = abs(order.index(year) - order.index(month)) <= _NEAR
        if beside and (month == known.month or _names_months(table[month]) or _is_even(months[month], 12)):
            return Mapping(year=year, month=month)
    return Mapping()


def _some_rows(table: Table) -> np.ndarray:
    return np.flatnonzero(table.usable)[:: len(table) // _PROBED + 1]


def _thinned(column: Column, rows: np.ndarray) -> Column:
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return Column(codes, column.values.iloc[[*used, -1]].reset_index(drop=True))


def _within(values: np.ndarray, highest: int) -> bool:
    return len(values) > 0 and bool(np.isin(values, range(1, highest + 1)).mean() > NEARLY_ALL)


def _are_years(values: np.ndarray) -> bool:
    fits = np.isin(values, range(YEARS.start, date.today().year + 1))
    return bool(fits.any() and fits.mean() > NEARLY_ALL and np.ptp(values[fits]) < _MOST_YEARS)


def _is_even(values: np.ndarray, fewest: int) -> bool:
    counts = np.unique_counts(values[~np.isnan(values)]).counts
    return bool(len(counts) >= fewest and counts.max() < _EVEN * counts.sum())


def _names_months(column: Column) -> bool:
    return _names(column, "months")


def _names(column: Column, entry: str) -> bool:
    """Whether cells are the names of different months or weekdays, and not words that begin like one."""
    if not _NEAR < len(column.values) < _MOST_PARTS:
        return False
    places = [words.position(value, entry) for value in column.counts.index]
    return None not in places and len(set(places)) == len(places) > _NEAR + 1


def _weekdays_by_values(table: Table) -> str | None:
    headers = (h for h in table.headers.values() if not words.names(h, *RULED_OUT["weekday"]))
    return next((header for header in headers if _names(table[header], "weekdays")), None)


def _weekday_columns(table: Table, rows: np.ndarray) -> list[np.ndarray]:
    """The codes of each column that has about seven values, in whatever language or numbering."""
    few = (table[header] for header in table.headers.values() if len(table[header].values) < _FEWEST_DAYS)
    return [column.categories.codes[rows] for column in few if len(column.counts) in (5, 6, 7, 8)]


def _has_weekdays(dates: np.ndarray, columns: list[np.ndarray]) -> bool:
    """Whether some column has one value for each weekday of these dates."""
    if len(np.unique(dates)) < _FEWEST_DAYS:
        return False
    for codes in columns:
        pairs = np.zeros((7, codes.max() + 2))
        np.add.at(pairs, (weekday_of(dates), codes + 1), 1)
        if min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum()) > NEARLY_ALL * len(dates):
            return True
    return False


def _dated_by_values(table: Table) -> str | None:
    for header in table.headers.values():
        if not words.names(header, "person", "party", "birth", "identifier", "not_moment"):
            column = table[header].probe()
            compact = column.values.str.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d|").all()
            if (compact or spelt_as_dates(column)) and _holds_dates(column):
                return header
    return None


def _timed_by_values(table: Table) -> str | None:
    for header in table.headers.values():
        column = table[header]
        clocks = column.values[:_PROBED].str.fullmatch(r"(?i)\d\d?[:h]\d\d(:\d\d)?( ?[ap]m)?")
        if (
            clocks.mean() > MOST
            and not words.names(header, *RULED_OUT["time"])
            and _holds_times(column.probe())
        ):
            return header
    return None


def _day_of_month(table: Table) -> str | None:
    header = named(table, "day", lambda column: mostly(np.isin(numbers(column, "."), range(1, 32))))
    # A "day" that never passes 7 in a long file is the weekday.
    return (
        header if header and (len(table) < _LONG_FILE or np.nanmax(numbers(table[header], ".")) > 7) else None
    )


def _holds_dates(column: Column) -> bool:
    day_first, month_first = both_readings(split_clock(column)[0])
    return mostly(~(np.isnat(day_first) & np.isnat(month_first)))


def _holds_times(column: Column) -> bool:
    minutes = parse_times(column)
    return mostly(~np.isnan(minutes)) and bool(np.nansum(minutes)) and not _lost_its_mark(column)


def _lost_its_mark(column: Column) -> bool:
    """22.30 that has lost its point and its last zero is 223, which may as well be 2.23."""
    values = numbers(Column(column.codes, column.values.str.replace(r"[ ,.'](\d{3})$", r"\1", regex=True)), ".")
    long = np.unique(values[values >= 100])
    return bool(len(long) >= _FEWEST_TIMES and (values < 100).mean() > _BARE_HOURS and (long % 10).all())


def _holds_hours(column: Column) -> bool:
    return mostly(abs(numbers(column, ".") - 12) <= 12)


def _holds_weekdays(column: Column) -> bool:
    return mostly(column.each(lambda text: words.position(text, "weekdays") is not None, bool))
