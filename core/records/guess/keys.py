"""Which column is the crash's id, and whether rows with none are people."""

import numpy as np
import pandas as pd

from core.records import words
from core.records.build.person_rows import mark_headers
from core.records.guess.roles import RULED_OUT, suited_by_name
from core.records.guess.thresholds import MOST, SLIPS
from core.records.parse import read_keys
from core.records.profiles import CRASH, Mapping, Profile
from core.records.read import Table
from core.text import name_key

_SAMPLE = 20_000  # Rows in which to look for an id.
_FEWEST_IDS = 0.1  # Distinct ids a row: no crash has more than ten people on average.
_ONE_TO_ONE = 0.97  # How nearly an id must go with a date, time and place.
_FOLLOWING, _FEWEST_FOLLOWING = 0.05, 5  # The share and number of repeated rows that chance does not give.

_NEARLY_CONSTANT = 0.8  # A field with one value in so many rows agrees between any two.


def guess_key(table: Table) -> str | None:
    """The best-named column whose values could be crash ids."""
    for header in suited_by_name(table, "key"):
        keys = read_keys(table, header).drop_null()
        if len(keys.unique()) > _FEWEST_IDS * len(keys):
            return header
    return None


def key_by_values(table: Table, roles: Mapping) -> str | None:
    """An id under any name: a code whose rows are those that share a date, time and place."""
    marks = _marks(table, roles)
    rows = np.flatnonzero(marks >= 0)[:_SAMPLE]
    if len(np.unique(marks[rows])) >= _ONE_TO_ONE * len(rows):
        return None
    taken = set(map(name_key, roles.role_columns.values()))
    for header in table.headers.values():
        if name_key(header) in taken or words.names(
            header, *RULED_OUT["key"], "date", "time", "place", "point"
        ):
            continue
        keys = pd.Series(read_keys(table, header).take(rows), dtype="str")
        if keys.str.fullmatch(r"[^\s.,:]*\d[^\s.,:]*").mean() > MOST:
            pairs = pd.DataFrame({"key": keys, "mark": marks[rows]}).dropna()
            both = len(pairs.drop_duplicates())
            if both < _ONE_TO_ONE * len(pairs) and min(pairs.nunique()) >= _ONE_TO_ONE * both:
                return header
    return None


def following_rows(table: Table, profile: Profile) -> np.ndarray:
    """Rows of people or vehicles with no id that have the time and place of the row before, if many do."""
    personal = any(words.names(header, "person", "party") for header in table.headers.values())
    marks = _marks(table, profile) if personal and not profile.key else np.array([])
    rows = np.flatnonzero((marks[1:] == marks[:-1]) & (marks[1:] >= 0)) + 1
    return rows if len(rows) >= max(_FOLLOWING * len(marks), _FEWEST_FOLLOWING) else rows[:0]


def _marks(table: Table, roles: Mapping) -> np.ndarray:
    """A number shared by rows with one date, time and place, or -1."""
    headers, marks = mark_headers(table, roles), np.zeros(len(table), np.int64)
    for header in headers:
        marks = pd.factorize(marks * (len(table[header].values) + 1) + table[header].codes + 1)[0]
    return np.where(table.usable & bool(headers), marks, -1)


def lacks_ids(tables: dict[str, Table], profile: Profile) -> bool:
    """Whether rows with no id are people, who agree on road and weather if they share a time and place."""
    main = tables[CRASH]
    rows = following_rows(main, profile) if len(tables) == 1 else np.array([], int)
    if not len(rows):
        return False
    agree = []
    for rule in profile.fields:
        column = main[rule.column]
        if not words.names(rule.column, "person", "party") and column.uses.max() < _NEARLY_CONSTANT * len(main):
            agree.append((column.codes[rows] == column.codes[rows - 1]).mean() >= 1 - SLIPS)
    return bool(sum(agree) >= max(2, len(agree) / 2))
