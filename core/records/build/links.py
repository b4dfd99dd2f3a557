"""Which rows, of which tables, belong to which crash."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.language import phrase
from core.records import words
from core.records.build.identity import identify
from core.records.dataset import TableCount
from core.records.parse import bare_keys, read_keys
from core.records.profiles import CRASH, PERSON, Profile
from core.records.read import Column, Table

REPEATED = phrase("The same crash is given again later")
ORPHANED = phrase("No crash has its id")
WHY, FILE = phrase("Left out because"), phrase("From file")


@dataclass
class Links:
    tables: dict[str, Table]
    identity: np.ndarray
    """A hash for each crash that stays the same from one export to the next."""
    reference: pd.Series
    heads: np.ndarray
    """Each crash's row in the main table."""
    crash_of_row: np.ndarray
    """For each row of the main table, its crash, even where a later row replaces it."""
    owner: dict[str, np.ndarray]
    """For each row of each table, its crash, or -1 if the row is left out."""
    reasons: dict[str, dict[str, np.ndarray]]
    _firsts: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.heads)

    def home(self, column: str | None, *, each: bool = False) -> str | None:
        """The kind of table that holds a column: the main one first, or last if it is about `each` person."""
        kinds = sorted(self.tables, key=lambda kind: (kind == CRASH) == each)
        return next((kind for kind in kinds if self.tables[kind].has(column)), None)

    def first_rows(self, kind: str) -> np.ndarray:
        """Each crash's first row in a table, or -1."""
        if kind == CRASH:
            return self.heads
        if kind not in self._firsts:
            self._firsts[kind] = _first_rows(self.owner[kind], len(self))
        return self._firsts[kind]

    def column(self, header: str | None) -> Column:
        """A column with one cell a crash."""
        kind = self.home(header)
        return self.tables[kind][header].take(self.first_rows(kind)) if kind else Column.blank(len(self))

    def count(self, kind: str, rows: np.ndarray | None = None) -> np.ndarray:
        """How many of these rows each crash has."""
        owner = self.owner[kind] if rows is None else self.owner[kind][rows]
        return np.bincount(owner + 1, minlength=len(self) + 1)[1:]

    def reduce(self, kind: str, values: np.ndarray, how: np.ufunc) -> np.ndarray:
        """`np.fmin` or `np.fmax` of each crash's rows; NaN where it has none."""
        known = np.flatnonzero(~np.isnan(values))
        result = np.full(len(self) + 1, np.nan, np.float32)
        how.at(result, self.owner[kind][known], values[known].astype(np.float32))
        return result[:-1]

    def account(self, dropped: dict[str, np.ndarray]) -> tuple[list[TableCount], pd.DataFrame]:
        """The receipt's counts and the rows left out, once some crashes are `dropped` (masks by reason)."""
        counts, frames = [], []
        for kind, table in self.tables.items():
            if kind == PERSON and table is self.tables[CRASH]:
                continue
            reasons = self.reasons[kind] | {
                reason: np.flatnonzero(np.append(crashes, False)[self.owner[kind]])
                for reason, crashes in dropped.items()
            }
            left = {reason: len(rows) for reason, rows in reasons.items() if len(rows)}
            kept = len(self) - sum(int(crashes.sum()) for crashes in dropped.values()) if kind == CRASH else 0
            merged = len(table) - kept - sum(left.values())
            counts.append(
                TableCount(name=table.name, kind=kind, read=len(table), kept=kept, merged=merged, left_out=left)
            )
            for reason in left:
                rows = reasons[reason]
                files = np.array(table.files)[table.origin[rows]]
                about = {WHY: reason, FILE: files}
                cells = table.frame(rows).drop(columns=list(about), errors="ignore")
                frames.append(pd.concat([pd.DataFrame(about), cells], axis=1))
        return counts, pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def link(tables: dict[str, Table], profile: Profile, moments: pd.DataFrame, *, merge: bool = True) -> Links:
    """Join the tables. Without `merge`, rows that repeat a crash each stay a crash of their own."""
    main = tables[CRASH]
    identity = identify(main, profile, moments)
    rows = np.flatnonzero(main.usable)
    crash_of_row = np.full(len(main), -1)
    if merge or profile.person_rows or len(tables) > 1:
        crash_of_row[rows], distinct = pd.factorize(identity[rows])
    else:
        crash_of_row[rows], distinct = np.arange(len(rows)), identity[rows]

    if profile.person_rows:
        stale = _superseded(main, crash_of_row)
    else:
        last = np.full(len(distinct) + 1, -1)
        last[crash_of_row] = np.arange(len(main))
        stale = (last[crash_of_row] != np.arange(len(main))) & main.usable
    owner = {CRASH: np.where(stale, -1, crash_of_row)}
    reasons = {CRASH: _once(main.unusable) | {REPEATED: np.flatnonzero(stale)}}
    heads = _first_rows(owner[CRASH], len(distinct))
    keys = read_keys(main, profile.key)
    reference = pd.Series(keys.take(heads), dtype="str")

    others = {kind: table for kind, table in tables.items() if kind != CRASH}
    with ThreadPoolExecutor() as pool:
        joined = list(pool.map(lambda table: _join(main, keys, crash_of_row, table, profile), others.values()))
    for (kind, table), crash in zip(others.items(), joined, strict=True):
        stale = _superseded(table, crash)
        owner[kind] = np.where(stale, -1, crash)
        orphans = np.flatnonzero((crash < 0) & table.usable)
        reasons[kind] = _once(table.unusable) | {REPEATED: np.flatnonzero(stale), ORPHANED: orphans}
    if profile.person_rows:
        tables, owner[PERSON] = tables | {PERSON: main}, owner[CRASH]
    return Links(tables, distinct, reference, heads, crash_of_row, owner, reasons)


def _first_rows(owner: np.ndarray, crashes: int) -> np.ndarray:
    rows = np.full(crashes + 1, -1)
    rows[owner[::-1]] = np.arange(len(owner))[::-1]
    return rows[:-1]


def _join(
    main: Table, keys: pa.ChunkedArray, crash_of_row: np.ndarray, table: Table, profile: Profile
) -> np.ndarray:
    """The crash of each row of another table, or -1."""
    ours, theirs = bare_keys(keys), bare_keys(read_keys(table, profile.key))
    if not profile.key_is_unique and _is_reused(ours, crash_of_row):
        for scopes in _scopes(main, table):
            pair = [pc.binary_join_element_wise(k, s, "|") for k, s in zip((ours, theirs), scopes, strict=True)]
            if not _is_reused(pair[0], crash_of_row) and pc.all(pc.is_in(scopes[1], scopes[0])).as_py():
                ours, theirs = pair
                break
        else:
            raise InputError(
                t"“{profile.key}” is used again for different crashes, so “{table.name}” cannot be joined on "
                t"it. Put the year in each file's name, or import one year and add the others one at a time."
            )
    # Most ids are numbers, which match in half the time and memory.
    with suppress(pa.ArrowInvalid):
        ours, theirs = ours.cast(pa.int64()), theirs.cast(pa.int64())
    # A crash's rows usually stand together, so each run of one id is looked up once.
    runs = pc.run_end_encode(pa.chunked_array(theirs).combine_chunks())
    found = pc.index_in(runs.values, ours, skip_nulls=True).fill_null(-1).to_numpy()
    found = np.repeat(found, np.diff(runs.run_ends.to_numpy(), prepend=0))
    return np.where(table.usable & (found >= 0), crash_of_row[found], -1)


def _is_reused(keys: pa.ChunkedArray, crash_of_row: np.ndarray) -> bool:
    pairs = pd.DataFrame({"key": pd.Series(keys, dtype="str"), "crash": crash_of_row})[crash_of_row >= 0]
    return bool(pairs.dropna().drop_duplicates()["key"].duplicated().any())


def _scopes(*tables: Table) -> Iterator[list[pa.Array]]:
    """What may tell apart crashes with one id: a shared year or date, or the digits in the files' names."""
    for header in tables[0].headers.values():
        if words.names(header, "year", "date") and tables[1].has(header):
            yield [pa.array(table[header].text(), pa.string()) for table in tables]
    yield [pa.array([re.sub(r"\D", "", name) for name in table.files]).take(table.origin) for table in tables]


def _superseded(table: Table, crash: np.ndarray) -> np.ndarray:
    """Rows of a crash that a later file gives again."""
    if len(table.files) == 1:
        return np.zeros(len(table), bool)
    latest = np.zeros(crash.max() + 2, np.int16)
    np.maximum.at(latest, crash, table.origin)
    return (table.origin < latest[crash]) & (crash >= 0)


def _once(unusable: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each row under one reason only."""
    found: dict[str, np.ndarray] = {}
    for reason, rows in unusable.items():
        found[reason] = np.setdiff1d(rows, np.concatenate([rows[:0], *found.values()]))
    return found
