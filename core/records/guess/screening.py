"""Each column judged against what will be predicted: the crash's severity, and each person's."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.errors import InputError
from core.language import phrase
from core.records.build.severity import level_of, row_levels
from core.records.dataset import Scale
from core.records.guess.exclusions import REPEATS_DATE, gives_away, reason_against
from core.records.guess.grouping import crash_groups
from core.records.guess.leaks import Outcome
from core.records.guess.thresholds import MOST_CODES, SLIPS
from core.records.parse import numbers, read_keys
from core.records.parse.datetimes import read_datetimes
from core.records.profiles import CRASH, Level, Profile
from core.records.read import Table
from core.text import name_key

_PROBED = 2000  # Rows on which a column is compared with the date.
_FEWEST_PARTS = 5  # Distinct values, with which a column does not equal a part of the date by chance.
_EXCEL_ZERO = pd.Timestamp("1899-12-30")
_ROLES = 4  # The commonest kinds of person, each of which is judged apart.


class Screened(NamedTuple):
    usable: dict[str, str]
    """The kind of table of each column that may be a feature."""
    excluded: dict[str, str]
    """The reason for each that may not."""
    telling: set[str]
    """The usable columns that give away a person's severity."""


def screen(profile: Profile, tables: dict[str, Table]) -> Screened:
    """Sort the columns that have no role."""
    taken = set(map(name_key, profile.role_columns.values()))
    taken |= {name_key(header) for level in profile.levels for header in level.columns}
    # A speed limit that stands in for urban and rural, or codes not yet explained, are still a factor.
    if profile.context and (profile.urban_up_to or not (profile.urban or profile.rural)):
        taken.discard(name_key(profile.context))
    kept = {name_key(header) for header in profile.keep}
    found = Screened({}, {}, set())
    injuries = {name_key(header) for header in (profile.injury, *profile.severity_also) if header}
    repeated = _parts_of_the_date(tables[CRASH], profile)
    for kind, table in tables.items():
        of_crash, of_people = _crash_outcomes(kind, tables, profile), _person_outcomes(table, profile)
        for key, header in ((key, header) for key, header in table.headers.items() if key not in taken):
            taken.add(key)
            reason = None if key in kept else reason_against(header, table[header], profile, of_crash)
            if not reason and key in injuries:
                reason = phrase("Outcome: each person's severity")
            if not reason and key not in kept and header in repeated:
                reason = REPEATS_DATE
            if reason:
                found.excluded[header] = reason
                continue
            found.usable[header] = kind
            if key not in kept and gives_away(header, table[header], of_people):
                found.telling.add(header)
    return found


def _outcome(rows: np.ndarray, levels: tuple[Level, ...], profile: Profile) -> Outcome:
    severe_from = Scale.of(levels, None, profile.severe_from).severe_from
    return Outcome(rows, severe_from, tuple(level.harm for level in levels))


def _crash_outcomes(kind: str, tables: dict[str, Table], profile: Profile) -> list[Outcome]:
    """The severity of each row's crash, if the files give one."""
    table = tables[kind]
    level = row_levels(table, profile)
    for other in tables.values():
        if level is None and (theirs := row_levels(other, profile)) is not None:
            worst = pd.Series(theirs).groupby(pd.Series(read_keys(other, profile.key))).max()
            level = worst.reindex(pd.Series(read_keys(table, profile.key))).to_numpy()
    if level is None or not profile.levels:
        return []
    if kind == CRASH and not profile.person_rows:
        return [_outcome(level, profile.levels, profile)]
    crash = crash_groups(table, profile)
    worst = np.full(crash.max() + 1, np.nan)
    np.fmax.at(worst, crash, level)
    return [_outcome(worst[crash], profile.levels, profile)._replace(crash=crash)]


def _person_outcomes(table: Table, profile: Profile) -> list[Outcome]:
    """People's own severities, a role at a time: that pedestrians are hurt and drivers are not is no leak."""
    levels = profile.injury_levels or profile.levels
    if not (levels and table.has(profile.injury)):
        return []
    level = level_of(table[profile.injury], levels)
    role = table[profile.drivers.column if profile.drivers else None]
    groups = [role.isin([value]) for value in role.counts.index[:_ROLES]] or [table.usable]
    return [_outcome(np.where(rows, level, np.nan), levels, profile) for rows in groups]


def _parts_of_the_date(table: Table, profile: Profile) -> set[str]:
    """The columns that hold the crash's day of the month, minute or the like, whatever they are called."""
    rows = np.flatnonzero(table.usable)[:: len(table) // _PROBED + 1]
    some, found = Table(table.files, table.cells.take(rows), table.origin[rows], {}, table.aliases), set()
    # Building asks whatever the dates leave open.
    with suppress(InputError):
        moments = read_datetimes(some, profile)
        dates, minute = moments["date"].dt, moments["minute"]
        parts = [moments["year"], moments["month"] + 1, minute // 60, minute % 60, dates.day, dates.day_of_year]
        parts += [dates.isocalendar().week.astype(float), (moments["date"] - _EXCEL_ZERO).dt.days]
        parts.append(10_000 * dates.year + 100 * dates.month + dates.day)
        for header in table.headers.values():
            column = some[header]
            if (
                len(column.values) > _FEWEST_PARTS
                and column.values.str.fullmatch(r"\d{0,8}([.,]0+)?|\d{5}[.,]\d+|\D*").all()
            ):
                values = np.floor(numbers(column, ","))
                if any((part == values)[part.notna()].mean() > 1 - SLIPS for part in parts):
                    found.add(header)
            if _FEWEST_PARTS < len(column.values) < MOST_CODES and _renames(column.codes, moments):
                found.add(header)
    return found


def _renames(codes: np.ndarray, moments: pd.DataFrame) -> bool:
    """Whether a column has one value for each weekday, or for each month."""
    for part in ("weekday", "month"):
        values = moments[part].to_numpy()
        pairs = np.column_stack([codes, values])[~np.isnan(values)]
        distinct = np.unique(pairs, axis=0)
        if _FEWEST_PARTS <= len(distinct) == min(len(set(each)) for each in distinct.T) <= len(pairs) / 3:
            return True
    return False
