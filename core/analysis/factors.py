"""Which recorded factors go with severe outcomes. No trained model is needed."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from core.analysis import intervals
from core.analysis.association import goes_with, strongest_fields, varied_fields
from core.analysis.groups import made_from, two_groups
from core.analysis.measures import require_levels
from core.analysis.regression import candidates, controls, regress
from core.errors import UnsupportedError, require_choice
from core.modelling.encoding import Batch, fit_encoder
from core.modelling.problem import target_of
from core.modelling.ranking import SELECTORS, rank
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, SEVERE


def outcome_of(dataset: Dataset, outcome: str = SEVERE) -> np.ndarray:
    """Which records have an outcome, if some do and some do not."""
    require_levels(dataset)
    require_choice(t"outcome", outcome, dataset.scale.outcomes())
    name, levels = dataset.scale.outcomes()[outcome]
    found = (dataset.level >= levels.start) & (dataset.level < levels.stop)
    if found.all():
        raise UnsupportedError(t"Every selected {dataset.unit:one} is {name:lower}. Widen the selection.")
    if not found.any():
        raise UnsupportedError(t"No selected {dataset.unit:one} is {name:lower}. Widen the selection.")
    return found


def shares(dataset: Dataset, values: pd.Categorical, side: pd.Categorical, outcome: np.ndarray) -> pd.DataFrame:
    """The outcome's share for each value on each side, in per cent."""
    index = pd.MultiIndex.from_product([side.categories, values.categories], names=["side", "value"])
    known = (values.codes >= 0) & (side.codes >= 0)
    cell = side.codes[known].astype(np.int32) * len(values.categories) + values.codes[known]
    records = np.bincount(cell, minlength=len(index))
    events = np.bincount(cell[outcome[known]], minlength=len(index))
    share, low, high = 100 * np.array(intervals.share(events, records))
    table = pd.DataFrame(
        {"records": records, "events": events, "share": share, "low": low, "high": high}, index
    )
    return table[records > 0].reset_index()


def odds_ratios(
    dataset: Dataset, outcome: str = SEVERE, split: str | None = CONTEXT, pair: tuple[str, ...] = ()
) -> pd.DataFrame:
    """A regression on each side, with the same fields and references, adjusted for district."""
    return dataset.remember(
        ("odds ratios", outcome, split, pair), lambda: _odds_ratios(dataset, outcome, split, pair)
    )


def _odds_ratios(dataset: Dataset, outcome: str, split: str | None, pair: tuple[str, ...]) -> pd.DataFrame:
    events, side = outcome_of(dataset, outcome), two_groups(dataset, split, pair).values
    groups = {name: np.flatnonzero(side.codes == at) for at, name in enumerate(side.categories)}
    chosen = controls(dataset, events, without=made_from(dataset, split), groups=side.codes)
    # What an investigation found is adjusted for the rest, but is no control for them.
    apart = {*candidates(dataset), *made_from(dataset, split)}
    later = [f for f in varied_fields(dataset) if f not in apart and goes_with(dataset, f, events, picked=True)]
    fields = {field: dataset.coded(field) for field in (*chosen, *later)}
    references = {}
    for field, values in fields.items():
        # The reference must be common on both sides, or one side's ratios would rest on a handful of records.
        sizes = np.array([values.take(rows).value_counts().to_numpy() for rows in groups.values()])
        vague = values.categories.str.lower().str.startswith("other")
        references[field] = values.categories[int((np.log1p(sizes).mean(axis=0) - 2 * vague).argmax())]
    tables = {}
    for name, rows in groups.items():
        own = {field: values.take(rows) for field, values in fields.items()}
        fit = partial(regress, dataset.where(rows), events[rows], references=references)
        extra = [fit({f: own[f] for f in (*chosen, each)}).terms for each in later]
        extra = [terms[terms.index.get_level_values("field").isin(later)] for terms in extra]
        tables[name] = pd.concat([fit({field: own[field] for field in chosen}).terms, *extra])
    table = pd.concat(tables, names=["side"]).reset_index()
    if table.empty:
        name = dataset.scale.outcomes()[outcome].label
        raise UnsupportedError(
            t"There are too few {name:lower} {dataset.units} for odds ratios. Widen the selection."
        )

    table = table.assign(**_as_ratios("ratio", table["effect"], table["error"]))
    # The fields were picked for standing out, so every value that might have been counts as a test.
    tests = len(groups) * sum(len(dataset.coded(each).categories) - 1 for each in varied_fields(dataset))
    return table.assign(clear=table["p"] * max(tests, 1) < intervals.ALPHA)


def _as_ratios(name: str, effect: pd.Series, error: pd.Series) -> dict[str, Any]:
    ends = {"low": np.exp(effect - intervals.Z * error), "high": np.exp(effect + intervals.Z * error)}
    return {
        name: np.exp(effect),
        **ends,
        "p": intervals.two_sided(effect / error),
        "evidence": abs(effect / error),
    }


def contrasts(
    dataset: Dataset, outcome: str = SEVERE, split: str = CONTEXT, pair: tuple[str, ...] = ()
) -> pd.DataFrame:
    """Where two sides' odds ratios differ, strongest evidence first. `claimed` is corrected for the many tests.

    An interval from SHAP values alone would leave out the model's own error, and find differences in noise.
    """
    if split == CONTEXT:
        dataset.require(CONTEXT)
    ratios = odds_ratios(dataset, outcome, split, pair).set_index(["field", "value", "reference"])
    names, name = list(ratios["side"].unique()), dataset.scale.outcomes()[outcome].label
    if len(names) < 2:
        raise UnsupportedError(
            t"A contrast needs enough {name:lower} {dataset.units} on both sides of “{dataset.label(split)}”."
        )
    first, second = (ratios[ratios["side"] == name] for name in names)
    both = first.add_suffix("_first").join(second.add_suffix("_second"), how="inner")
    gap = both["effect_second"] - both["effect_first"]
    error = np.hypot(both["error_first"], both["error_second"])

    table = both.assign(**_as_ratios("times", gap, error))
    table["claimed"] = intervals.discoveries(table["p"].to_numpy(), "holm")
    if table.empty:
        raise UnsupportedError(
            t"No value has enough {name:lower} {dataset.units} on both sides to be compared."
        )
    return table.sort_values("evidence", ascending=False).reset_index()


def rankings(dataset: Dataset) -> pd.DataFrame:
    """Each field's rank by each selector, best on average first. The district is a control, and is left out."""
    y, scale = target_of(dataset, "levels")
    ids = list(strongest_fields(dataset, dataset.severe).index)
    frame = dataset.frame(ids)
    encoder = fit_encoder(frame, [dataset.fields[field] for field in ids], y >= scale.severe_from)
    batch = Batch(encoder.encode(frame), y)
    ranks = {name: np.argsort(rank(name, batch, encoder)) + 1 for name in SELECTORS}
    table = pd.DataFrame(ranks, ids)
    return table.loc[table.mean(axis=1).sort_values(kind="stable").index]


def pooled(table: pd.DataFrame, order: pd.Index) -> pd.DataFrame:
    """From `shares`, each value's records, events and share from 0 to 1 on both sides together."""
    sums = table.groupby("value", sort=False)[["records", "events"]].sum().reindex(order).dropna()
    return sums.assign(share=sums["events"] / sums["records"])
