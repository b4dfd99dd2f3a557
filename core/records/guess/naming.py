"""The columns whose names suit a role."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.records import words
from core.records.guess.thresholds import MOST
from core.records.read import Column, Table
from core.text import name_key

# Meanings that rule a column out of a role, whatever else its name says.
RULED_OUT = {
    "key": ("person", "party", "easting", "northing", "grid"),
    "district": ("factor", "party", "context"),
    "year": ("party", "quantity", "birth", "made"),
    "date": ("birth", "not_moment"),
} | dict.fromkeys(("time", "hour", "month", "day", "weekday"), ("outcome", "afterwards", "birth", "not_moment"))


def named(table: Table, role: str, fits: Callable[[Column], Any] = lambda _: True) -> str | None:
    """The best-named column for a role whose values fit it."""
    return next((header for header in suited_by_name(table, role) if fits(table[header].probe())), None)


def suited_by_name(table: Table, role: str) -> list[str]:
    """The columns whose names suit a role, best first. The date of the crash beats that of its report."""

    def demerits(header: str) -> tuple[bool, bool]:
        later = role != "key" and words.names(header, "afterwards", "not_moment")
        return later, role in ("date", "time") and not words.names(header, "crash")

    ranked = [
        (demerits(header), rank, len(header), name_key(header), header)
        for header in table.headers.values()
        if (rank := words.rank(header, role)) is not None and not words.names(header, *RULED_OUT.get(role, ()))
    ]
    return [header for *_, header in sorted(ranked)]


def mostly(fits: np.ndarray) -> bool:
    """Whether enough cells fit a role."""
    return len(fits) > 0 and bool(fits.mean() >= MOST)
