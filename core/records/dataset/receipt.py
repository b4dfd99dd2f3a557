"""The account of what became of every row."""

from collections import Counter

import pandas as pd

from core.language import Message, say
from core.spec import Spec


class TableCount(Spec):
    """`read` = `kept` + `replaced` + `merged` + the sum of `left_out`."""

    name: str
    kind: str
    read: int
    kept: int
    """Rows that became a crash."""
    replaced: int = 0
    """Rows that took the place of a crash from an earlier file."""
    merged: int
    """Rows of people, vehicles or places that were joined to a crash."""
    left_out: dict[str, int]


class Receipt(Spec):
    tables: tuple[TableCount, ...]
    columns: dict[str, str] = {}
    """Each header as the files spell it, by its key."""
    impossible: dict[str, int] = {}
    """Cells that were read as missing because they cannot be right, by field id."""
    excluded: dict[str, Message] = {}
    """Why each column that is not a feature is not."""
    notes: tuple[Message, ...] = ()

    @property
    def rows_read(self) -> int:
        return sum(table.read for table in self.tables if table.kind == "crash")

    def lines(self) -> pd.DataFrame:
        rows = []
        for table in self.tables:
            fates = [(t"Read", table.read), (t"Kept as crashes", table.kept)]
            fates.append((t"Replaced a crash already held", table.replaced))
            fates.append((t"Merged into their crash", table.merged))
            fates += [(t"Left out: {reason:phrase}", count) for reason, count in table.left_out.items()]
            rows += [(table.name, say(fate), count) for fate, count in fates if count]
        return pd.DataFrame(rows, columns=list(map(say, [t"File", t"What happened", t"Rows"])))


def by_field(faults: pd.DataFrame | None) -> Counter[str]:
    """How many impossible cells each field has."""
    return Counter() if faults is None else Counter(faults["field"].value_counts(sort=False).to_dict())
