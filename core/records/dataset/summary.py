"""A dataset in figures: what `roadlens describe` prints and the receipt shows."""

from collections import Counter
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from core.language import say
from core.records.dataset.table import Dataset
from core.records.ids import (
    CASUALTIES,
    CONTEXT,
    DATE,
    DAYLIGHT_SAVING,
    DISTRICT,
    HOLIDAY,
    HOUR,
    KILLED,
    LON,
    MONTH,
    RURAL,
    SEVERITY,
    TIME,
    URBAN,
    WEEKDAY,
)
from core.text import name_key

_CALENDAR = (HOUR, WEEKDAY, MONTH, HOLIDAY, DAYLIGHT_SAVING)


def describe(dataset: Dataset) -> dict[str, Any]:
    """Totals and the receipt, as `roadlens describe --json` prints them."""
    about, receipt = dataset.about, dataset.about.receipt
    sides = dataset[CONTEXT].value_counts() if CONTEXT in dataset else pd.Series(dtype=int)
    urban, rural = int(sides.get(URBAN, 0)), int(sides.get(RURAL, 0))
    dates = dataset[DATE].dropna() if DATE in dataset and about.has_days else pd.Series(dtype=object)
    placed = int(dataset[DISTRICT].count()) if DISTRICT in dataset and dataset.districts is not None else 0
    sources = (name_key(source) for field in about.fields if field.feature for source in field.sources)
    return {
        "name": dataset.name,
        "profile": about.profile.title,
        "simulated": about.profile.simulated,
        "rows_read": receipt.rows_read,
        "crashes": len(dataset),
        "severity": dataset.banded(SEVERITY).value_counts().to_dict(),
        "severe": dataset.scale.names[dataset.scale.severe_from :],
        "context": {"urban": urban, "rural": rural, "unknown": len(dataset) - urban - rural},
        "located": int(np.isfinite(dataset[LON]).sum()) if LON in dataset else 0,
        "unplaced": len(dataset) - placed,
        "first_date": dates.min().date().isoformat() if len(dates) else None,
        "last_date": dates.max().date().isoformat() if len(dates) else None,
        **{name: int(dataset[name].sum()) if name in dataset else None for name in (KILLED, CASUALTIES)},
        "features": list(dict.fromkeys(receipt.columns[key] for key in sources if key in receipt.columns)),
        "excluded": {column: say(reason) for column, reason in receipt.excluded.items()},
        "impossible": {dataset.label(field): count for field, count in receipt.impossible.items()},
        "tables": [table.model_dump() for table in receipt.tables],
        "notes": list(map(say, receipt.notes)),
    }


def field_table(dataset: Dataset) -> pd.DataFrame:
    """For each feature: its `field` label, `sources`, `missing` per cent and `impossible` values."""
    fields, impossible = [dataset.fields[each] for each in dataset.features], dataset.about.receipt.impossible
    # The calendar's fields are read from the date or the time, and share their faults.
    read_from = {each.id: TIME if each.id == HOUR else DATE for each in fields if each.id in _CALENDAR}
    impossible = {field: impossible.get(source, 0) for field, source in read_from.items()} | impossible
    rows = [
        (dataset.label(f.id), ", ".join(f.sources), 100 * dataset[f.id].isna().mean(), impossible.get(f.id, 0))
        for f in fields
    ]
    return pd.DataFrame(rows, columns=["field", "sources", "missing", "impossible"])


def impossible_lines(dataset: Dataset, *, since: Dataset | None = None) -> list[Template]:
    """A sentence for each field that has impossible values, or has gained some `since` an earlier version."""
    counts = Counter(dataset.about.receipt.impossible) - Counter(
        since.about.receipt.impossible if since else {}
    )
    return [
        t"{dataset.label(field)}: {count:value} read as missing, being impossible or a placeholder."
        for field, count in counts.items()
    ]


def gained(before: Dataset, after: Dataset) -> dict[str, int]:
    """How many crashes some files `added`, and how many they `replaced`."""
    newer = after.about.receipt.tables[len(before.about.receipt.tables) :]
    return {"added": len(after) - len(before), "replaced": sum(table.replaced for table in newer)}
