"""Which column is the crash's id, and whether rows with none are people."""

import numpy as np
import pandas as pd

from core.records import words
from core.records.build.person_rows import mark_headers
from core.records.guess.naming import RULED_OUT, suited_by_name
from core.records.guess.thresholds import MOST, MOST_CODES, SLIPS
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


def addresses(table: Table) -> tuple[str, ...]:
    """The columns that say where a crash was in words, and seldom twice in the same way."""
    named = (header for header in table.headers.values() if words.names(header, "address"))
    return tuple(h for h in named if len(table[h].values) > min(_FEWEST_IDS * len(table), MOST_CODES))


def following_rows(table: Table, profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    """Rows of people with no id that repeat another's time and place, if many do, and those others."""
    personal = any(words.names(header, "person", "party") for header in table.headers.values())
    marks = _marks(table, profile, addresses(table)) if personal and not profile.key else np.array([], int)
    # A time alone recurs by chance, so it counts only in the very next row.
    order = np.argsort(marks, kind="stable") if _is_placed(table, profile) else np.arange(len(marks))
    at = np.flatnonzero((marks[order][1:] == marks[order][:-1]) & (marks[order][1:] >= 0))
    at = at if len(at) >= max(_FOLLOWING * len(marks), _FEWEST_FOLLOWING) else at[:0]
    return order[at + 1], order[at]


def _is_placed(table: Table, roles: Mapping) -> bool:
    """Whether rows have a day and an exact place."""
    where = (roles.longitude, roles.easting, roles.point, *addresses(table))
    return bool(roles.date or roles.day) and any(table[header].filled.mean() > MOST for header in where)


def _marks(table: Table, roles: Mapping, further: tuple[str, ...] = ()) -> np.ndarray:
    """A number shared by rows with one date, time and place, or -1."""
    headers, marks = mark_headers(table, roles, further), np.zeros(len(table), np.int64)
    for header in headers:
        marks = pd.factorize(marks * (len(table[header].values) + 1) + table[header].codes + 1)[0]
    return np.where(table.usable & bool(headers), marks, -1)


def marks_for_ids(tables: dict[str, Table], profile: Profile) -> tuple[str, ...] | None:
    """If rows with no id are people, what else tells their crashes apart.

    People agree on road and weather where they share a time and place, and separate crashes do not.
    """
    main = tables[CRASH]
    if len(tables) > 1 or not len((pairs := following_rows(main, profile))[0]):
        return None

    def agreement(header: str) -> float:
        return float((main[header].codes[pairs[0]] == main[header].codes[pairs[1]]).mean())

    shared = [rule.column for rule in profile.fields if not words.names(rule.column, "person", "party")]
    agree = [agreement(h) >= 1 - SLIPS for h in shared if main[h].uses.max() < _NEARLY_CONSTANT * len(main)]
    personal = any(agreement(h) < 1 for h in main.headers.values() if words.names(h, "person"))
    if sum(agree) < max(0 if personal and _is_placed(main, profile) else 2, len(agree) / 2):
        return None
    scene = (h for h in main.headers.values() if words.names(h, "scene") and agreement(h) > MOST)
    return tuple(dict.fromkeys([*addresses(main), *scene]))
