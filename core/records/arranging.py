"""Which of several tables are more of the same, and which describe the crashes' vehicles and people."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.records import roles, words
from core.records.grading import guess_severity
from core.records.identity import bare_keys, read_keys
from core.records.profile import CRASH, MADE_ID, MADE_KEY, PERSON, VEHICLE, Profile
from core.records.reading import Contents
from core.records.table import Table, stack

_ALIKE = 0.7


def sort_tables(tables: list[Table], profile: Profile) -> tuple[dict[str, Table], list[Table]]:
    """A profile's tables by kind, stacked, and those that are none of its own."""
    found: dict[str, list[Table]] = {kind: [] for kind in profile.tables}
    others: list[Table] = []
    # A guessed profile lists every header, of which next month's file may lack a few.
    needed = 1 if profile.key_is_unique else _ALIKE
    for table in (table.renamed(profile.aliases) for table in tables):
        kind, share = likeliest_kind(table, profile)
        (found[kind] if share >= needed else others).append(respelt(table, profile))
    return {kind: stack(group) for kind, group in found.items() if group}, others


def likeliest_kind(table: Table, profile: Profile) -> tuple[str, float]:
    """The kind of table whose headers this one has most of, and the share that it has."""
    shares = {kind: float(np.mean([table.has(h) for h in headers])) for kind, headers in profile.tables.items()}
    return max(shares.items(), key=lambda pair: pair[1])


def respelt(table: Table, profile: Profile) -> Table:
    """Each file by itself, because department 10 of one year is department 01 of the next."""
    for rule in profile.respellings:
        for header in filter(table.has, rule.columns) if table.has(rule.needs) else ():
            texts = table[header].values
            if texts[texts != ""].str.fullmatch(rule.fit).all():
                for old, new in rule.changes.items():
                    texts = texts.str.replace(old, new, regex=True)
                table = table.with_column(header, pa.array(texts.take(table[header].codes), pa.string()))
    return table


def with_joined_rows(profile: Profile, tables: dict[str, Table]) -> Profile:
    """A bundled profile for a file in which the crashes have been joined to their people or vehicles."""
    parts = (
        profile.tables[kind] for kind in (PERSON, VEHICLE) if kind in profile.tables.keys() - tables.keys()
    )
    if PERSON in tables or not any(all(map(tables[CRASH].has, headers)) for headers in parts):
        return profile
    # Such rows do not show how many vehicles there were.
    return profile.but(person_rows=True, rollups=[each for each in profile.rollups if each.how != "count"])


def arrange(tables: list[Table], key: str | None = None) -> tuple[dict[str, Table], str | None, list[Table]]:
    """Stack tables with like headers and join the others on an id. Gives them by kind, the id, and the rest."""
    stacked = sorted(map(stack, _groups(tables)), key=_weight, reverse=True)
    if len(stacked) > 1 and (key := key or _shared_key(stacked)):
        # The crash table often calls plain "id" what the others call "crash id".
        stacked = [table.renamed({key: tuple(filter(None, [roles.guess_key(table)]))}) for table in stacked]
        keyed = [table for table in stacked if table.has(key)]
        main = min(keyed, key=lambda table: _unlike_crashes(table, key), default=None)
        if main is not None and _repeats(main, key) < 0.1:
            joined = [table for table in keyed if table is not main and joins(main, table, key)]
            if joined:
                rest = [table for table in stacked if table not in (main, *joined)]
                return {CRASH: main} | _kinds(joined, key), key, rest
    return {CRASH: stacked[0]}, None, stacked[1:]


def lacks_ids(tables: dict[str, Table], profile: Profile) -> bool:
    """Whether rows with no id are people, who agree on road and weather if they share a time and place."""
    main = tables[CRASH]
    rows = roles.following_rows(main, profile) if len(tables) == 1 else np.array([], int)
    if not len(rows):
        return False
    agree = []
    for rule in profile.fields:
        column = main[rule.column]
        if not words.names(rule.column, "person", "party") and column.uses.max() < 0.8 * len(main):
            agree.append((column.codes[rows] == column.codes[rows - 1]).mean() >= 0.98)
    return bool(sum(agree) >= max(2, len(agree) / 2))


def by_person(tables: dict[str, Table], profile: Profile) -> dict[str, Table]:
    """A table of people, with an id for every crash and each person once."""
    if not profile.person_rows:
        return tables
    return tables | {CRASH: _each_once(with_ids(tables[CRASH], profile), profile)}


def with_ids(table: Table, profile: Profile) -> Table:
    """Where a person's crash has no id, its date, time and place stand in."""
    keys, headers = read_keys(table, profile.key), roles.mark_headers(table, dict(profile))
    if not (
        profile.key and headers and keys.null_count and (table.has(profile.key) or profile.key == MADE_KEY)
    ):
        return table
    known = table[profile.date or profile.day or profile.year].filled & keys.is_null().to_numpy()
    # Fewer digits than a spreadsheet keeps, so that a file saved again gives the same ids.
    cells = (table[header].text().str.replace(r"[.,](\d{5})\d+$", r".\1", regex=True) for header in headers)
    made = pc.binary_join_element_wise(MADE_ID, *(pa.array(each, pa.string()) for each in cells), " ")
    given = table.raw(profile.key) if table.has(profile.key) else ""
    return table.with_column(profile.key, pc.if_else(known, made, given))


def _each_once(table: Table, profile: Profile) -> Table:
    """Set aside rows that give a person again, as for each cause of the crash, or the dead count twice."""
    header = roles.named(table, "person_key")
    if header is None or header == profile.key:
        return table
    keys = {name: pd.Series(bare_keys(read_keys(table, name)), dtype="str") for name in (header, profile.key)}
    rows = pd.DataFrame(keys).assign(file=table.origin)[table.usable].dropna()
    rows = rows[rows[header] != ""]
    again = rows.duplicated()
    if not again.any():
        return table
    if rows[~again].duplicated([header, "file"]).mean() > 0.01:
        # Numbers may start again in each vehicle, so the rows must agree on age, sex and the like too.
        own = (
            h for h in table.headers.values() if not (words.names(h, "vehicle") or words.meaning(h, "roles"))
        )
        traits = {h: table[h].codes[rows.index] for h in own if words.names(h, "person")}
        if len(traits) < 2 or rows.assign(**traits).duplicated().sum() < 0.98 * again.sum():
            return table
    unusable = table.unusable | {"The same person is given in an earlier row": rows.index[again].to_numpy()}
    return Table(table.files, table.cells, table.origin, unusable, table.aliases)


def joins(main: Table, other: Table, key: str | None) -> bool:
    """Whether two tables share enough ids to be about the same crashes."""
    ours, theirs = (bare_keys(read_keys(table, key)).drop_null().unique() for table in (main, other))
    return pc.sum(pc.is_in(theirs, ours), min_count=0).as_py() > 0.05 * min(len(ours), len(theirs))


def passed_over(
    contents: Contents, others: list[Table], tables: dict[str, Table], key: str | None
) -> list[str]:
    """Notes on files that were not used. One that holds crashes of its own is never dropped quietly."""
    notes = [f"“{name}” was not used: it holds no table of records." for name in contents.passed_over]
    for table in others:
        if joins(tables[CRASH], table, key):
            notes.append(f"“{table.name}” was not used: it says more about the same crashes.")
        elif _holds_crashes(table):
            raise InputError(
                f"“{table.name}” holds crashes, but its columns differ from those of “{tables[CRASH].name}” "
                "and no id joins them. Give them the same headers, or import them separately."
            )
        else:
            notes.append(f"“{table.name}” was not used: it holds no records that join the crashes.")
    return notes


def _holds_crashes(table: Table) -> bool:
    severe = guess_severity([table])
    moments = roles.guess_moments(table)
    # A summary sheet has years and casualty counts too, but neither dates nor a column of severities.
    return bool((severe["severity"] and any(moments.values())) or (severe["levels"] and moments["date"]))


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
    return len(ours & theirs) > _ALIKE * len(ours | theirs)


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
    return _repeats(table, key) > 0.1, not roles.named(table, "date"), len(table)


def _repeats(table: Table, key: str | None) -> float:
    """The share of rows whose id has come before in the same file and year."""
    when = table[roles.named(table, "date") or roles.named(table, "year")].codes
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
            kinds[f"detail {at}"] = table
    return kinds


def _personal(table: Table) -> int:
    """How much a table's headers say that its rows are people."""
    headers = [header for header in table.headers.values() if not words.names(header, "vehicle")]
    traits = sum(words.names(header, "person") for header in headers)
    return traits + 3 * any(words.names(header, "severity", "injury") for header in headers)
