"""Columns that count people, or say whether there were any."""

import numpy as np

from core.records import words
from core.records.parse.numbers import numbers
from core.records.read import Column

_MOST_ANSWERS, _MOST_COUNTS = 20, 200  # Distinct cells; with more, a column is text or a measure.
_COUNTING = 0.95  # The share of its cells that are small whole numbers, allowing for stray words.
_IMPOSSIBLE = 1e6  # A placeholder, not a count of people.


def is_answer(column: Column) -> bool:
    """Whether a column says in words that somebody was so hurt, and not how many were."""
    if len(column.values) > _MOST_ANSWERS or column.counts.empty:
        return False
    return all(not value.isdigit() and words.among(value, "yes", "no") for value in column.counts.index)


def read_counts(column: Column, origin: np.ndarray | None = None) -> np.ndarray:
    """Each cell's count, or NaN. "Yes" is one. `origin` is each cell's file, where several are stacked."""
    counts = numbers(column, ".")
    if is_answer(column):
        answers = [column.isin(words.vocabulary()[answer]) for answer in ("no", "yes")]
        counts = np.select(answers, [0, 1], np.nan)
    # Some files leave a count blank for none. Each shows that by itself, whatever is imported with it.
    if np.isnan(counts).any():
        origin = np.zeros(len(counts), int) if origin is None else origin
        writes_zero = np.bincount(origin, counts == 0) > 0
        counts = np.where(column.isin(["", "-"]) & ~writes_zero[origin], 0, counts)
    return np.where((counts >= 0) & (counts < _IMPOSSIBLE), counts, np.nan)


def is_count(column: Column) -> bool:
    """Whether a column holds small whole numbers."""
    if len(column.values) > _MOST_COUNTS:
        return False
    counts = column.counts
    return bool(counts[counts.index.str.fullmatch(r"\d{1,3}")].sum() >= _COUNTING * counts.sum() > 0)
