"""A row that stands for several identical crashes, as one row for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.files import within_limit
from core.notes import note
from core.records import words
from core.records.build.casualties import columns_by_harm
from core.records.parse import is_answer, read_counts, read_keys
from core.records.profiles import CRASH, HARMS, Profile
from core.records.read import Table
from core.text import name_key


def expanded(tables: dict[str, Table], profile: Profile) -> Table:
    """The main table, with each row as many times as a column that counts crashes says."""
    table = tables[CRASH]
    header = _counting_column(table, profile)
    if header is None:
        return _one_a_casualty(table, profile)
    times = np.where(table.usable, read_counts(table[header]), 1).astype(np.int64)
    rows, crashes = int(table.usable.sum()), int(times[table.usable].sum())
    within_limit(table.name, "rows", crashes)
    source = np.repeat(np.arange(len(table)), times)
    turn = np.arange(len(source)) - np.repeat(np.cumsum(times) - times, times)
    shares = _shared_out(table, profile, times, source, turn)
    if profile.person_rows or len(tables) > 1 or (shares is None and not profile.severity):
        raise InputError(
            t"By “{header}”, the {rows} rows of “{table.name}” stand for {crashes} crashes, and it is not "
            t"clear which casualties belong to which. Export one row a crash or, to count each row as one, "
            t"leave that column out (--leave-out)."
        )
    note(
        t"By “{header}”, the {rows} rows of “{table.name}” stand for {crashes} crashes, and each now has a row."
    )
    if shares:
        note(t"A row's casualties were shared evenly among its crashes.")
    result = _repeated(table, source)
    for name, counts in (shares or {}).items():
        result = result.with_column(name, pa.array(counts, from_pandas=True).cast(pa.string()).fill_null(""))
    if profile.key and table.has(profile.key):
        # Rows with one id would be taken for one crash given again.
        keys = read_keys(result, profile.key)
        numbered = pc.binary_join_element_wise(keys, pa.array(turn + 1).cast(pa.string()), "/")
        result = result.with_column(profile.key, pc.if_else(turn > 0, numbered, keys))
    return result


def _repeated(table: Table, source: np.ndarray) -> Table:
    unusable = {reason: np.searchsorted(source, found) for reason, found in table.unusable.items()}
    return Table(table.files, table.cells.take(source), table.origin[source], unusable, table.aliases)


def _one_a_casualty(table: Table, profile: Profile) -> Table:
    """Likewise a row that stands for several like casualties."""
    if not (profile.casualties_a_row and table.has(profile.casualties)):
        return table
    times = np.fmax(read_counts(table[profile.casualties]), 1).astype(np.int64)
    if (times == 1).all():
        return table
    within_limit(table.name, "rows", int(times.sum()))
    note(t"By “{profile.casualties}”, some rows stand for several casualties, and each now has a row.")
    return _repeated(table, np.repeat(np.arange(len(table)), times))


def _counting_column(table: Table, profile: Profile) -> str | None:
    settled = set(map(name_key, (*profile.keep, *profile.leave_out)))
    for header in table.headers.values():
        if words.names(header, "crash_count") and name_key(header) not in settled:
            crashes = read_counts(table[header])[table.usable]
            if (crashes >= 1).all() and (crashes > 1).any():
                return header
    return None


def _shared_out(
    table: Table, profile: Profile, times: np.ndarray, source: np.ndarray, turn: np.ndarray
) -> dict[str, np.ndarray] | None:
    """Each crash's part of its row's counts, or None if they are too small to be the totals of like crashes."""
    given = profile.counts or columns_by_harm(profile.levels)
    headers = [h for harm in reversed(HARMS) for h in given.get(harm, ())] or [profile.casualties or ""]
    counts = {
        h: read_counts(table[h], table.origin) for h in headers if table.has(h) and not is_answer(table[h])
    }
    total = np.nansum([np.zeros(len(table)), *counts.values()], axis=0)
    if ((total > 0) & (total < times)).any() and not all(words.names(header, "flag") for header in counts):
        return None
    shares, dealt, each = {}, np.zeros(len(source)), times[source]
    # Dealt like cards, worst first, so that no crash has two casualties before every one has one.
    for header, count in counts.items():
        shares[header] = count[source] // each + ((turn - dealt) % each < count[source] % each)
        dealt += np.nan_to_num(count[source])
    return shares
