"""Which recorded factors go with severe outcomes. No trained model is needed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.tree import DecisionTreeClassifier

from core.analysis import intervals
from core.analysis.association import strongest_fields
from core.analysis.counting import require_levels
from core.analysis.regression import controls, regress
from core.analysis.sides import made_from, sides
from core.errors import UnsupportedError, require_choice
from core.modelling.encoding import Batch, fit_encoder
from core.modelling.problem import target_of
from core.modelling.ranking import SELECTORS, rank
from core.records.dataset import CONTEXT, CRASH_KEY, Dataset
from core.text import listing


def outcome_of(dataset: Dataset, outcome: str = "Severe") -> np.ndarray:
    require_levels(dataset)
    outcomes = dataset.scale.outcomes()
    require_choice("outcome", outcome, outcomes)
    found = (dataset.level >= outcomes[outcome].start) & (dataset.level < outcomes[outcome].stop)
    if found.all() or not found.any():
        which = "Every" if found.any() else "No"
        raise UnsupportedError(f"{which} selected {dataset.unit} is {outcome.lower()}. Widen the selection.")
    return found


def shares(dataset: Dataset, values: pd.Categorical, side: pd.Categorical, outcome: np.ndarray) -> pd.DataFrame:
    """The outcome's share for each value on each side, in per cent."""
    index = pd.MultiIndex.from_product([side.categories, values.categories], names=["side", "value"])
    known = (values.codes >= 0) & (side.codes >= 0)
    cell = side.codes[known].astype(np.int32) * len(values.categories) + values.codes[known]
    records, events = (
        np.bincount(cell, minlength=len(index)),
        np.bincount(cell[outcome[known]], minlength=len(index)),
    )
    share, low, high = 100 * np.array(intervals.share(events, records))
    table = pd.DataFrame(
        {"records": records, "events": events, "share": share, "low": low, "high": high}, index
    )
    return table[records > 0].reset_index()


def odds_ratios(
    dataset: Dataset, outcome: str = "Severe", split: str | None = CONTEXT, pair: tuple[str, ...] = ()
) -> pd.DataFrame:
    """A regression on each side, with the same fields and references, adjusted for district."""
    return dataset.remember(
        ("odds ratios", outcome, split, pair), lambda: _odds_ratios(dataset, outcome, split, pair)
    )


def _odds_ratios(dataset: Dataset, outcome: str, split: str | None, pair: tuple[str, ...]) -> pd.DataFrame:
    events, side = outcome_of(dataset, outcome), sides(dataset, split, pair)
    groups = {name: np.flatnonzero(side.codes == at) for at, name in enumerate(side.categories)}
    fields = {
        label: dataset.banded(label) for label in controls(dataset, events, without=made_from(dataset, split))
    }
    references = {}
    for label, values in fields.items():
        # The reference must be common on both sides, or one side's ratios would rest on a handful of records.
        sizes = np.array([values.take(rows).value_counts().to_numpy() for rows in groups.values()])
        vague = values.categories.str.lower().str.startswith("other")
        references[label] = values.categories[int((np.log1p(sizes).mean(axis=0) - 2 * vague).argmax())]
    tables = {}
    for name, rows in groups.items():
        own = {label: values.take(rows) for label, values in fields.items()}
        tables[name] = regress(dataset.where(rows), events[rows], own, references=references).terms
    table = pd.concat(tables, names=["side"]).reset_index()
    if table.empty:
        raise UnsupportedError(
            f"There are too few {outcome.lower()} {dataset.units} for odds ratios. Widen the selection."
        )
    margin = intervals.Z * table["error"]
    return table.assign(
        ratio=np.exp(table["effect"]),
        low=np.exp(table["effect"] - margin),
        high=np.exp(table["effect"] + margin),
        p=intervals.two_sided(table["effect"] / table["error"]),
    )


def contrasts(
    dataset: Dataset, outcome: str = "Severe", split: str = CONTEXT, pair: tuple[str, ...] = ()
) -> pd.DataFrame:
    """Where two sides' odds ratios differ, strongest evidence first. `claimed` is corrected for the many tests.

    An interval from SHAP values alone would leave out the model's own error, and find differences in noise.
    """
    if split == CONTEXT:
        dataset.require(CONTEXT)
    ratios = odds_ratios(dataset, outcome, split, pair).set_index(["field", "value", "reference"])
    names = list(ratios["side"].unique())
    if len(names) < 2:
        raise UnsupportedError(
            f"A contrast needs enough {outcome.lower()} {dataset.units} on both sides of “{split}”."
        )
    first, second = (ratios[ratios["side"] == name] for name in names)
    both = first.add_suffix("_first").join(second.add_suffix("_second"), how="inner")
    gap, error = (
        both["effect_second"] - both["effect_first"],
        np.hypot(both["error_first"], both["error_second"]),
    )
    p = intervals.two_sided(gap / error)
    table = both.assign(
        times=np.exp(gap),
        low=np.exp(gap - intervals.Z * error),
        high=np.exp(gap + intervals.Z * error),
        p=p,
        claimed=intervals.discoveries(np.asarray(p), strict=True),
        evidence=abs(gap / error),
    )
    if table.empty:
        raise UnsupportedError(
            f"No value has enough {outcome.lower()} {dataset.units} on both sides to be compared."
        )
    return table.sort_values("evidence", ascending=False).reset_index()


def rankings(dataset: Dataset) -> pd.DataFrame:
    """Each field's rank by each selector, best on average first. The district is a control, and is left out."""
    y, scale = target_of(dataset, "levels")
    labels = list(strongest_fields(dataset, dataset.severe).index)
    frame = dataset.frame(labels)
    encoder = fit_encoder(frame, [dataset.fields[label] for label in labels], y >= scale.severe_from)
    batch = Batch(encoder.encode(frame), y)
    ranks = {each.label: np.argsort(rank(name, batch, encoder)) + 1 for name, each in SELECTORS.items()}
    table = pd.DataFrame(ranks, labels)
    return table.loc[table.mean(axis=1).sort_values(kind="stable").index]


def rules(dataset: Dataset, outcome: str = "Severe", *, depth: int = 3) -> pd.DataFrame:
    """The leaves of a small decision tree. It is grown on half the records and measured on the other half."""
    events = outcome_of(dataset, outcome)
    if len(dataset) < 100:
        raise UnsupportedError(f"Rules need at least 100 {dataset.units}. Widen the selection.")
    grown = pd.util.hash_array(dataset[CRASH_KEY].to_numpy()) % 2 == 0
    orders, columns = {}, []
    for label in strongest_fields(dataset.where(grown), events[grown]).index[:15]:
        values = dataset.banded(label)
        codes, names = values.codes + np.int32(1), np.array(["unrecorded", *values.categories], object)
        records = np.bincount(codes[grown], minlength=len(names))
        risk = (np.bincount(codes[grown], events[grown], len(names)) + 20 * events.mean()) / (records + 20)
        order = np.arange(len(names)) if dataset.fields[label].number else np.argsort(risk, kind="stable")
        orders[label] = pd.Series(np.bincount(codes, minlength=len(names))[order], names[order])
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
        rows.append(("; ".join(conditions) or "All records", measured.sum(), events[measured].sum()))
    table = pd.DataFrame(rows, columns=["rule", "records", "events"]).query("records > 0")
    share, low, high = 100 * np.array(intervals.share(table["events"], table["records"]))
    return table.assign(share=share, low=low, high=high).sort_values("share", ascending=False)


type Bounds = dict[int, tuple[float, float]]


def _leaves(tree: Any, node: int, bounds: Bounds) -> Iterator[tuple[int, Bounds]]:
    if tree.children_left[node] < 0:
        yield node, bounds
        return
    field, cut = tree.feature[node], tree.threshold[node]
    low, high = bounds.get(field, (-1, np.inf))
    yield from _leaves(tree, tree.children_left[node], bounds | {field: (low, cut)})
    yield from _leaves(tree, tree.children_right[node], bounds | {field: (cut, high)})


def _condition(label: str, sizes: pd.Series, low: float, high: float) -> str:
    inside = (np.arange(len(sizes)) > low) & (np.arange(len(sizes)) <= high)
    within, outside = (sizes[side & (sizes > 0)].index for side in (inside, ~inside))
    if len(within) <= max(len(outside), 4):
        return f"{label} is {listing(within, last='or', most=6)}"
    return f"{label} is anything but {listing(outside, last='or', most=6)}"
