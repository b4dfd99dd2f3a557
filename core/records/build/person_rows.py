"""A main table with one row a person: an id for every crash, and each person once."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.language import phrase
from core.records import words
from core.records.parse import bare_keys, read_keys, split_clock
from core.records.profiles import MADE_ID, MADE_KEY, Mapping, Profile
from core.records.read import Table

_RESTARTED = 0.01  # With more ids than this in several crashes, people are numbered within each.
_AGREEING = 0.98  # The share of repeated rows that must describe one person, allowing for slips.
_HOURS = 24  # A date column with more distinct times than hours holds real times.


def by_person(table: Table, profile: Profile) -> Table:
    """The main table, made ready if its rows are people."""
    return _each_once(_with_ids(table, profile), profile) if profile.person_rows else table


def mark_headers(table: Table, roles: Mapping, further: Sequence[str] = ()) -> list[str]:
    """The columns of date, time and place, and some `further` ones, if they can tell crashes apart."""
    when = [roles.date, roles.year, roles.month, roles.day, roles.time, roles.hour]
    where = [roles.longitude, roles.latitude, roles.easting, roles.northing, roles.point]
    timed = roles.time or split_clock(table[roles.date].probe())[1].values.nunique() > _HOURS
    addressed = any(words.names(header, "address") for header in further)
    enough = (any(when) and any(where)) or ((roles.date or roles.day) and (timed or addressed))
    return [header for header in (*when, *where, roles.district, *further) if header and enough]


def _with_ids(table: Table, profile: Profile) -> Table:
    """Where a person's crash has no id, its date, time and place stand in."""
    keys, headers = read_keys(table, profile.key), mark_headers(table, profile, profile.marks)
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
    header = table.spelt(profile.person_key)
    if header is None or header == profile.key:
        return table
    keys = {name: pd.Series(bare_keys(read_keys(table, name)), dtype="str") for name in (header, profile.key)}
    rows = pd.DataFrame(keys).assign(file=table.origin)[table.usable].dropna()
    rows = rows[rows[header] != ""]
    again = rows.duplicated()
    if not again.any():
        return table
    if rows[~again].duplicated([header, "file"]).mean() > _RESTARTED:
        # Numbers may start again in each vehicle, so the rows must agree on age, sex and the like too.
        own = (
            h for h in table.headers.values() if not (words.names(h, "vehicle") or words.meaning(h, "roles"))
        )
        traits = {h: table[h].codes[rows.index] for h in own if words.names(h, "person")}
        if len(traits) < 2 or rows.assign(**traits).duplicated().sum() < _AGREEING * again.sum():
            return table
    unusable = table.unusable | {
        phrase("The same person is given in an earlier row"): rows.index[again].to_numpy()
    }
    return Table(table.files, table.cells, table.origin, unusable, table.aliases)
