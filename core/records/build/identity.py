"""A hash for each row of the main table that the rows of one crash share, and no others."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array, hash_pandas_object

from core.records.build.duplicates import day_numbers, held_already, set_apart
from core.records.parse import bare_keys, read_keys
from core.records.profiles import Profile
from core.records.read import Column, Table
from core.text import name_key

_MIX = np.uint64(0x9E3779B97F4A7C15)
_SPARE_BITS = 12  # Dropped from a hash, so that a float holds it exactly.
_INT64_DIGITS = 19


def identify(table: Table, profile: Profile, moments: pd.DataFrame) -> np.ndarray:
    """Each row's identity, which stays the same from one export to the next."""
    keys = bare_keys(read_keys(table, profile.key))
    keyless = keys.is_null().to_numpy()
    identity = _hash_ids(keys.fill_null(""))
    if profile.key_is_unique and not keyless.any():
        return identity
    day = day_numbers(moments["date"], moments["year"])
    district = _hash_cells(table[profile.district], "district") >> np.uint64(_SPARE_BITS)
    marks = pd.DataFrame({"day": day, "district": np.where(district > 0, district, np.nan)})
    marks["minute"] = moments["minute"]
    if profile.person_rows:
        ids = pd.factorize(identity + table.origin.astype(np.uint64))[0]
        marks = _of_whole_crash(marks, np.where(keyless, -1 - np.arange(len(ids)), ids))
    stamp = hash_pandas_object(marks.fillna(-1), index=False).to_numpy()
    if not profile.key_is_unique:
        identity += stamp * _MIX
    if keyless.any() or len(table.files) > 1:
        content = stamp + _hash_rows(table, profile, timed=marks["minute"].notna().any())
        turn = pd.Series(content[keyless]).groupby([table.origin[keyless], content[keyless]]).cumcount()
        identity[keyless] = hash_array(content[keyless] + turn.to_numpy(np.uint64) * _MIX)
        rows = {"reference": pd.Series(keys, dtype="str"), "day": marks["day"], "content": content}
        identity = _across_files(table, pd.DataFrame(rows).assign(identity=identity), profile)
    return identity


def _of_whole_crash(marks: pd.DataFrame, ids: np.ndarray) -> pd.DataFrame:
    """One time for all the people with one id, day and district."""
    place = ["day", "district"]
    # A crash's later rows may leave its cells blank.
    marks[place] = marks[place].groupby(ids).ffill().groupby(ids).bfill()
    crashes = marks["minute"].groupby([ids, marks["day"], marks["district"]], dropna=False)
    return marks.assign(minute=crashes.transform("min"))


def _across_files(table: Table, rows: pd.DataFrame, profile: Profile) -> np.ndarray:
    """Identities that agree between files where the crash is the same, and only there."""
    identity = rows["identity"].to_numpy(copy=True)
    dated = table.has(profile.date) or table.has(profile.day)
    held = None
    for file in range(len(table.files)):
        own = (table.origin == file) & table.usable
        if held is None:
            held = rows[own].drop_duplicates("identity") if len(table.files) > 1 else None
            continue
        crashes = rows[own].drop_duplicates("identity")
        found = held_already(held, crashes, unique_ids=profile.key_is_unique, dated=dated)
        known = held["identity"].to_numpy()
        settled = set_apart(crashes["identity"].to_numpy(), known)
        settled[found >= 0] = known[found[found >= 0]]
        identity[own] = settled[pd.factorize(identity[own])[0]]
        held = pd.concat([held, crashes.assign(identity=settled)[found < 0]], ignore_index=True)
    return identity


def _hash_ids(texts: pa.ChunkedArray) -> np.ndarray:
    """Short numeric ids are hashed as numbers, which is many times faster."""
    numeric = pc.and_(pc.ascii_is_decimal(texts), pc.less(pc.binary_length(texts), _INT64_DIGITS))
    hashes = hash_array(pc.if_else(numeric, texts, "0").cast(pa.int64()).to_numpy())
    others = pc.invert(numeric)
    hashes[others.to_numpy()] = hash_array(texts.filter(others).to_numpy(), categorize=False)
    return hashes


def _hash_rows(table: Table, profile: Profile, *, timed: bool) -> np.ndarray:
    """What each row says. Severity is often revised, so it counts only where no time tells crashes apart."""
    headers = [profile.longitude, profile.latitude, profile.easting, profile.northing, profile.point]
    headers += [profile.context, profile.month, profile.weekday, *(rule.column for rule in profile.fields)]
    if not timed:
        headers += [profile.severity, *(*level.columns for level in profile.levels)]
    content = np.zeros(len(table), np.uint64)
    for key, header in {name_key(header): header for header in headers if header}.items():
        hashes = _hash_cells(table[header], key)
        # A column that one of the files lacks would make every row of the others differ from it.
        if np.bincount(table.origin, hashes > 0).all():
            content += hashes
    return content


def _hash_cells(column: Column, key: str) -> np.ndarray:
    """Zero for an empty cell, and the same however a number is spelt."""
    texts = (
        column.values.str.lower().str.replace(",", ".").str.replace(r"(\.\d*[1-9])0+$|\.0+$", r"\1", regex=True)
    )
    hashes = hash_array((key + "=" + texts).to_numpy(object), categorize=False)
    return (hashes * (texts != "").to_numpy())[column.codes]
