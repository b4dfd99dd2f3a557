"""Which profile fits some files best, and which of its tables each file is."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from core.notes import note
from core.records.profiles.profile import CRASH, Profile, SavedMapping, bundled_profiles
from core.records.read import Table
from core.text import name_key

ALIKE = 0.7  # The share of headers that next month's file keeps, though it drops or adds a few.
_REMEMBERED = 0.8  # Stricter, since a saved choice is applied with no question asked.
_RECOGNISABLE = 0.5  # Records to be scored may have been cut down to what the model needs.


def best_match(
    tables: list[Table], saved: Sequence[SavedMapping]
) -> tuple[Profile | None, SavedMapping | None]:
    """The bundled profile or saved mapping that knows most of the headers. A mapping brings its profile."""
    headers = {*table.headers for table in tables}
    fitting = {name: each for name, each in bundled_profiles().items() if CRASH in by_kind(tables, each)[0]}
    found: list[tuple[set[str], Profile | None, SavedMapping | None]] = []
    for each in saved:
        known, base = set(map(name_key, each.headers)), fitting.get(each.profile)
        needed = set(map(name_key, each.mapping.role_columns.values()))
        if needed <= headers and len(known & headers) >= _REMEMBERED * len(known | headers):
            found += (
                [(known | (base.headers if base else set()), base, each)] if base or not each.profile else []
            )
    found.sort(key=lambda each: len(each[0] - headers))
    found += [(profile.headers, profile, None) for profile in fitting.values()]
    return max(found, key=lambda each: len(each[0] & headers), default=(set(), None, None))[1:]


def signatures(profile: Profile, *, outcomes: bool = True) -> dict[str, list[str]]:
    """The headers that identify each kind of table."""
    absent = set() if outcomes else set(map(name_key, profile.outcomes))
    kept = {kind: [h for h in headers if name_key(h) not in absent] for kind, headers in profile.tables.items()}
    return {kind: headers or list(profile.tables[kind]) for kind, headers in kept.items()}


def by_kind(
    tables: list[Table], profile: Profile, *, outcomes: bool = True
) -> tuple[dict[str, list[Table]], list[Table]]:
    """Each table under the kind whose headers it has most of, and those that are none of the profile's.

    Without `outcomes` they are records to be scored, which need no column that gives severity.
    """
    wanted, others = signatures(profile, outcomes=outcomes), list[Table]()
    found: dict[str, list[Table]] = {kind: [] for kind in wanted}
    # A guessed profile lists every header, and a bundled one only those that it cannot do without.
    needed = _RECOGNISABLE if not outcomes else 1 if profile.key_is_unique else ALIKE
    for table in (table.renamed(profile.aliases) for table in tables):
        shares = {kind: np.mean(list(map(table.has, headers))) for kind, headers in wanted.items()}
        kind = max(shares, key=lambda kind: (shares[kind], len(profile.tables[kind])))
        if not outcomes and len(tables) == 1:
            found[CRASH].append(table)
        else:
            (found[kind] if shares[kind] >= needed else others).append(table)
    return {kind: group for kind, group in found.items() if group}, others


def respelt(table: Table, profile: Profile) -> Table:
    """Each file by itself, because department 10 of one year is department 01 of the next."""
    for rule in profile.respellings:
        for header in filter(table.has, rule.columns) if table.has(rule.needs) else ():
            texts = table[header].values
            if texts[texts != ""].str.fullmatch(rule.fit).all():
                note(t"“{header}” is spelt as in older files, and was brought up to date.")
                for old, new in rule.changes.items():
                    texts = texts.str.replace(old, new, regex=True)
                table = table.with_column(header, pa.array(texts.take(table[header].codes), pa.string()))
    return table
