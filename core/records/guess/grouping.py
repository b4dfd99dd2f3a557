"""Which rows belong to one crash, before anything is built."""

import numpy as np
import pandas as pd

from core.records.parse import read_keys
from core.records.profiles import Profile
from core.records.read import Column, Table


def crash_groups(table: Table, profile: Profile) -> np.ndarray:
    """A number shared by the rows of one crash in one file."""
    keys = pd.factorize(pd.Series(read_keys(table, profile.key)))[0]
    keys = np.where(keys < 0, -np.arange(1, len(keys) + 1), keys)
    when = table[profile.date or profile.year]
    # A crash's later rows may leave its date blank.
    dates = pd.Series(when.codes).where(when.filled).ffill().fillna(-1)
    return dates.groupby([table.origin, keys, dates], sort=False).ngroup().to_numpy()


def differing(column: Column, groups: np.ndarray) -> np.ndarray:
    """Which rows record another value than the first of their crash."""
    codes = column.categories.codes
    first = np.empty(groups.max() + 1, codes.dtype)
    first[groups[::-1]] = codes[::-1]
    return (codes != first[groups]) & (codes >= 0)
