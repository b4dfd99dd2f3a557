"""Which of several tables are more of the same, and which describe the crashes' vehicles and people."""

import pandas as pd
import pyarrow.compute as pc

from core.errors import InputError
from core.notes import note, noting
from core.records import words
from core.records.guess.keys import guess_key
from core.records.guess.moments import guess_dates
from core.records.guess.naming import named
from core.records.guess.severity import guess_severity
from core.records.parse import bare_keys, read_keys
from core.records.profiles import ALIKE, CRASH, PERSON, VEHICLE
from core.records.read import Table, stack

_REPEATED = 0.1  # With more repeated ids than this, rows are vehicles or people and not crashes.
_SHARED = 0.05  # Fewer shared ids are chance; a year's people beside ten years' crashes share more.
_INJURY = 3  # A column of injuries says as much as this many other traits of a person.


def arrange(tables: list[Table], key: str | None = None) -> tuple[dict[str, Table], str | None, list[Table]]:
    """Stack tables with like headers and join the others on an id. Gives them by kind, the id, and the rest."""
    stacked = sorted(map(stack, _groups(tables)), key=_weight, reverse=True)
    if len(stacked) > 1 and (key := key or _shared_key(stacked)):
        # The crash table often calls plain "id" what the others call "crash id".
        stacked = [table.renamed({key: tuple(filter(None, [guess_key(table)]))}) for table in stacked]
        keyed = [table for table in stacked if table.has(key)]
        main = min(keyed, key=lambda table: _unlike_crashes(table, key), default=None)
        if main is not None and _repeats(main, key) < _REPEATED:
            joined = [table for table in keyed if table is not main and joins(main, table, key)]
            if joined:
                rest = [table for table in stacked if table not in (main, *joined)]
                return {CRASH: main} | _kinds(joined, key), key, rest
    return {CRASH: stacked[0]}, None, stacked[1:]


def joins(main: Table, other: Table, key: str | None) -> bool:
    """Whether two tables share enough ids to be about the same crashes."""
    ours, theirs = (bare_keys(read_keys(table, key)).drop_null().unique() for table in (main, other))
    return pc.sum(pc.is_in(theirs, ours), min_count=0).as_py() > _SHARED * min(len(ours), len(theirs))


def note_unused(names: list[str], others: list[Table], main: Table, key: str | None) -> None:
    """Say which files were not used. One that holds crashes of its own is never dropped quietly."""
    for name in names:
        note(t"“{name}” was not used: it holds no table of records.")
    for table in others:
        if joins(main, table, key):
            note(t"“{table.name}” was not used: it says more about the same crashes.")
            continue
        with noting():
            if _holds_crashes(table):
                raise InputError(
                    t"“{table.name}” holds crashes, but its columns differ from “{main.name}” and no id "
                    t"joins them. Give them the same headers, or import them separately."
                )
        note(t"“{table.name}” was not used: it holds no records that join the crashes.")


def _holds_crashes(table: Table) -> bool:
    severe, when = guess_severity([table]), guess_dates(table)
    # A summary sheet has years and casualty counts too, but neither dates nor a column of severities.
    return bool((severe.severity and when.role_columns) or (severe.levels and when.date))


def _groups(tables: list[Table]) -> list[list[Table]]:
    groups: list[list[Table]] = []
    for table in tables:
        group = next((group for group in groups if _alike(table, group[0])), None)
        if group is None:
            groups.append([table])
        else:
            group.append(table)
    return groups


def _alike(first: Table, second: Table) -> bool:
    ours, theirs = first.headers.keys(), second.headers.keys()
    return len(ours & theirs) > ALIKE * len(ours | theirs)


def _weight(table: Table) -> tuple[bool, int]:
    """A long code list must not be taken for the crashes."""
    return any(
        words.names(h, "severity") or words.harm_of(h) for h in table.headers.values()
    ), table.cells.nbytes


def _shared_key(tables: list[Table]) -> str | None:
    def holders(header: str) -> int:
        return sum(table.has(header) for table in tables)

    headers = [*table.headers.values() for table in tables]
    ranks = {header: words.rank(header, "key") for header in headers if not words.names(header, "party")}
    named = sorted((h for h, rank in ranks.items() if rank is not None), key=lambda h: (ranks[h], -holders(h)))
    shared = [h for h in ranks if holders(h) > 1 and words.names(h, "identifier")]
    return next(iter(named + sorted(shared, key=holders, reverse=True)), None)


def _unlike_crashes(table: Table, key: str | None) -> tuple[bool, bool, int]:
    return _repeats(table, key) > _REPEATED, not named(table, "date"), len(table)


def _repeats(table: Table, key: str | None) -> float:
    """The share of rows whose id has come before in the same file and year."""
    when = table[named(table, "date") or named(table, "year")].codes
    rows = pd.DataFrame({"key": pd.Series(read_keys(table, key), dtype="str"), "file": table.origin})
    rows = rows.assign(when=when).dropna()
    return float(rows.duplicated().sum() / max(len(rows), 1))


def _kinds(tables: list[Table], key: str) -> dict[str, Table]:
    kinds: dict[str, Table] = {}
    for at, table in enumerate(sorted(tables, key=_personal, reverse=True)):
        about_vehicles = any(words.names(header, "vehicle") for header in table.headers.values())
        if PERSON not in kinds and _personal(table) >= 2:
            kinds[PERSON] = table
        elif VEHICLE not in kinds and about_vehicles and _repeats(table, key):
            kinds[VEHICLE] = table
        else:
            kinds[f"detail-{at}"] = table
    return kinds


def _personal(table: Table) -> int:
    """How much a table's headers say that its rows are people."""
    headers = [header for header in table.headers.values() if not words.names(header, "vehicle")]
    traits = sum(words.names(header, "person") for header in headers)
    return traits + _INJURY * any(words.names(header, "severity", "injury") for header in headers)
