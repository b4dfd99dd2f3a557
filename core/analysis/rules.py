"""A few plain rules that sort records by their share of severe outcomes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.tree import DecisionTreeClassifier

from core.analysis import intervals
from core.analysis.association import strongest_fields
from core.analysis.factors import outcome_of
from core.errors import UnsupportedError
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY, SEVERE

type Ranges = dict[int, tuple[float, float]]


def rules(dataset: Dataset, outcome: str = SEVERE, *, depth: int = 3) -> pd.DataFrame:
    """The leaves of a small decision tree. It is grown on half the records and measured on the other half."""
    events = outcome_of(dataset, outcome)
    if len(dataset) < 100:
        raise UnsupportedError(t"Rules need at least 100 {dataset.units}. Widen the selection.")
    grown = pd.util.hash_array(dataset[CRASH_KEY].to_numpy()) % 2 == 0
    orders, columns = {}, []
    for field in strongest_fields(dataset.where(grown), events[grown]).index[:15]:
        values = dataset.banded(field)
        codes, names = values.codes + np.int32(1), np.array([say(t"unrecorded"), *values.categories], object)
        records = np.bincount(codes[grown], minlength=len(names))
        risk = (np.bincount(codes[grown], events[grown], len(names)) + 20 * events.mean()) / (records + 20)
        order = np.arange(len(names)) if dataset.fields[field].number else np.argsort(risk, kind="stable")
        orders[dataset.label(field)] = pd.Series(np.bincount(codes, minlength=len(names))[order], names[order])
        columns.append(np.argsort(order)[codes].astype(np.float32))
    x = np.column_stack(columns)
    tree = DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=max(20, int(grown.sum() * 0.02)), random_state=0
    )
    leaf = tree.fit(x[grown], events[grown]).apply(x)
    rows = []
    for node, bounds in _leaves(tree.tree_, 0, {}):
        measured = (leaf == node) & ~grown
        conditions = [
            _condition(list(orders)[at], orders[list(orders)[at]], *each) for at, each in bounds.items()
        ]
        rows.append(("; ".join(conditions) or say(t"All records"), measured.sum(), events[measured].sum()))
    table = pd.DataFrame(rows, columns=["rule", "records", "events"]).query("records > 0")
    share, low, high = 100 * np.array(intervals.share(table["events"], table["records"]))
    return table.assign(share=share, low=low, high=high).sort_values("share", ascending=False)


def _leaves(tree: Any, node: int, bounds: Ranges) -> Iterator[tuple[int, Ranges]]:
    if tree.children_left[node] < 0:
        yield node, bounds
        return
    field, cut = tree.feature[node], tree.threshold[node]
    low, high = bounds.get(field, (-1, np.inf))
    yield from _leaves(tree, tree.children_left[node], bounds | {field: (low, cut)})
    yield from _leaves(tree, tree.children_right[node], bounds | {field: (cut, high)})


def _condition(field: str, sizes: pd.Series, low: float, high: float) -> str:
    inside = (np.arange(len(sizes)) > low) & (np.arange(len(sizes)) <= high)
    within, outside = (sizes[side & (sizes > 0)].index for side in (inside, ~inside))
    if len(within) <= max(len(outside), 4):
        return say(t"{field} is {within:or 6}")
    return say(t"{field} is anything but {outside:or 6}")
