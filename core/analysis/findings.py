"""The conditions that matter most: by how much harm they concern, and how sure that is."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from core.analysis.association import varied_fields
from core.analysis.intervals import ALPHA
from core.analysis.measures import deaths, measures_of, tally
from core.records import words
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DISTRICT, HOUR, OTHER, WEEKDAY, YES, involving

MOST = 6
_FEWEST = 10  # Of the harm, in one finding.
_ITS_OWN = 0.5  # The part of a finding that must be left once those before it are allowed for.
_RECORDED = 0.9  # A field that is often blank is filled in more often for bad crashes.
_MOST_STRATA = 200


def grave_count(dataset: Dataset) -> str | None:
    """What tells bad crashes from the rest: KSI, or deaths where every crash recorded is serious."""
    if not dataset.scale.levels[1:]:
        return None
    return (
        deaths(dataset)
        if dataset.gravest_only
        else next(iter(measures_of(dataset, ("ksi", "severe", "fatal"))))
    )


def findings(dataset: Dataset) -> pd.DataFrame:
    """By `field` and `value`, weightiest first: its `crashes`, its `harm`, and the `excess` that is sure.

    That is the lower limit of the harm beyond what like crashes give: those in the same district, on the same
    kind of road, and under the findings before it.
    """
    return dataset.remember("findings", lambda: _findings(dataset))


def _findings(dataset: Dataset) -> pd.DataFrame:
    rows, count = list[tuple[object, ...]](), grave_count(dataset)
    if count:
        harm, strata = np.asarray(tally(dataset, count).amounts, float), _strata(dataset)
        fields = {each: dataset.coded(each) for each in _fields(dataset)}
        z = -special.ndtri(ALPHA / 2 / max(sum(len(each.categories) for each in fields.values()), 1))
        first: dict[str, pd.DataFrame] = {}
        while fields and len(rows) < MOST:
            now = {field: _excesses(values, harm, strata, z) for field, values in fields.items()}
            first = first or now
            own = [table[table["usual"] > _ITS_OWN * first[field]["usual"]] for field, table in now.items()]
            if (sure := pd.concat(own, keys=list(now)).query("excess > 0")).empty:
                break
            field, value = sure["excess"].idxmax()
            rows.append((field, value, *sure.loc[(field, value), ["crashes", "harm", "excess"]]))
            strata = pd.factorize(2 * strata + (fields[field] == value))[0]
            fields = {each: fields[each] for each in sure.index.unique(0) if each != field}
    return pd.DataFrame(rows, columns=["field", "value", "crashes", "harm", "excess"])


def _fields(dataset: Dataset) -> list[str]:
    """More people in a crash are more to be hurt, so a count of them is no finding."""
    sizes = {each.id for each in dataset.about.profile.rollups if each.how == "count"}
    sizes |= {
        each.id
        for each in dataset.about.fields
        if each.number and words.names(each.id, "quantity") and not words.names(each.id, "age", "speed_limit")
    }
    own = [each for each in varied_fields(dataset) if each not in (*sizes, CONTEXT)]
    own = [
        each
        for each in own
        if YES in (cells := dataset.coded(each)).categories or cells.notna().mean() > _RECORDED
    ]
    users = [each for each in map(involving, dataset.about.road_users) if each in dataset]
    return list(
        dict.fromkeys([*users, *(f for f in own if dataset.fields[f].group != "time" or f in (HOUR, WEEKDAY))])
    )


def _strata(dataset: Dataset) -> np.ndarray:
    strata = np.zeros(len(dataset), int)
    for field in (each for each in (CONTEXT, DISTRICT) if each in dataset):
        if (size := len(dataset[field].cat.categories)) <= min(_MOST_STRATA, max(len(dataset.whole) / 200, 2)):
            strata = strata * (size + 1) + dataset[field].array.codes + 1
    return strata


@np.errstate(invalid="ignore", divide="ignore")
def _excesses(values: pd.Categorical, harm: np.ndarray, strata: np.ndarray, z: float) -> pd.DataFrame:
    width = len(values.categories) + 1
    cells, size = strata * width + values.codes + 1, (strata.max() + 1) * width
    every: list[Any] = [np.bincount(cells, each, size).reshape(-1, width) for each in (None, harm, harm * harm)]
    (crashes, harms), bounds = (each[:, 1:] for each in every[:2]), []
    # A field that is filled in only for bad crashes must not make each of its values look bad.
    for start in (0, 1):
        n, total, squares = (each[:, start:].sum(axis=1, keepdims=True) for each in every)
        gap = np.where(n > crashes, harms - crashes * (total - harms) / (n - crashes), 0).sum(axis=0)
        spread = (squares / n - (total / n) ** 2).clip(0)
        variance = np.where(n > crashes, crashes * spread * n / (n - crashes), 0).sum(axis=0)
        bounds.append((gap, gap - z * np.sqrt(variance)))
    usual, excess = np.min(bounds, axis=0)
    columns = {"crashes": crashes.sum(axis=0), "harm": harms.sum(axis=0), "usual": usual, "excess": excess}
    table = pd.DataFrame(columns, values.categories)
    vague = [
        words.among(each, "no") or each.lower().startswith((OTHER, "outr", "autre", "otr"))
        for each in table.index
    ]
    share = table["crashes"] / len(harm)
    told = (share <= 0.5) & (table["harm"] >= _FEWEST) & (table["harm"] > 1.1 * share * harm.sum())
    return table.assign(excess=table["excess"].where(told & ~np.array(vague, bool), 0))
