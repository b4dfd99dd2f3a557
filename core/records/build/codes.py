"""An agency's codes as the ids of their labels."""

import numpy as np
import pandas as pd

from core.records.profiles import FieldRule
from core.records.read import Table
from core.text import unspaced, value_key


def labelled(rule: FieldRule, table: Table) -> pd.Categorical:
    """Each row's value. A column whose words are mostly not the rule's keeps its own."""
    column, none = table[rule.column], len(rule.codes)
    if not rule.codes:
        return column.categories
    # Some exports hold the labels in place of the codes.
    keys = {
        value_key(str(code)): at for at, pair in enumerate(rule.codes.items()) for code in (pair[0], *pair[1])
    }

    def position(text: str) -> int:
        parts = text.split(rule.separator) if rule.separator else [text]
        return min(keys.get(value_key(part), keys.get("*", none) if part else none) for part in parts)

    lookup = np.array(list(map(position, column.values.tolist())), np.int16)
    wordy = column.values.str.contains(r"\pL{3}").to_numpy() & (lookup == none)
    if not rule.separator and column.uses[wordy].sum() > column.uses[lookup < none].sum():
        return column.categories
    found = lookup[column.codes]
    for header in filter(table.has, rule.also):
        found = np.minimum(found, table[header].each(position, np.int16))
    return pd.Categorical.from_codes(np.where(found == none, -1, found), list(rule.labels), validate=False)


def merged(values: pd.Categorical, names: dict[str, str]) -> pd.Categorical:
    """Values under the names that she has given them, in whatever spelling they come."""
    given = {
        unspaced(value_key(old)): new for old, new in [*((new, new) for new in names.values()), *names.items()]
    }
    codes, kept = pd.factorize(
        pd.Index([given.get(unspaced(value_key(each)), each) for each in values.categories], dtype="str")
    )
    return pd.Categorical.from_codes(np.append(codes, -1)[values.codes], kept)
