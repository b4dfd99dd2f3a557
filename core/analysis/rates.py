"""A measure in each of some zones, as a count or a rate, with its interval."""

from dataclasses import dataclass
from string.templatelib import Template
from typing import Any

import jenkspy
import numpy as np
import pandas as pd

from core.analysis import intervals
from core.analysis.exposure import EXPOSURES
from core.analysis.measures import MEASURES, label_of, tally
from core.analysis.periods import years_covered
from core.analysis.zones import Zones
from core.errors import UnsupportedError, require_choice
from core.language import Text, rounded, say
from core.records.dataset import Dataset
from core.records.ids import DATE

PER = {"km2": t"per km²", "km2-year": t"per km² a year", "count": t"as a count"}
CLASSES = {"quantile": t"Equal numbers of districts", "natural": t"Natural breaks", "equal": t"Equal steps"}


@dataclass(frozen=True)
class Rates:
    """One measure over some zones."""

    label: str
    counted: str
    """What the `events` are."""
    table: pd.DataFrame
    """By zone, largest first: its own columns, crashes, events, value, low, high and unstable."""
    unplaced: int
    zones: Zones


def denominators_of(dataset: Dataset) -> dict[str, Template]:
    """What a count can be divided by, with labels."""
    if dataset.selection.place:
        return {"count": PER["count"]}
    found = {name: label for name, label in PER.items() if name != "km2-year" or DATE in dataset}
    return found | {
        name: EXPOSURES[name].label for name in ([] if dataset.exposure is None else dataset.exposure)
    }


def rates(dataset: Dataset, zones: Zones, what: str = "crashes", per: str = "km2") -> Rates:
    """A ratio such as the severe share ignores `per`."""
    require_choice(t"measure", what, MEASURES)
    require_choice(t"denominator", per, (*PER, *EXPOSURES))
    ratio = MEASURES[what].per_100
    counted, crashes = tally(dataset, ratio or what), zones.crashes
    (events, squares), is_share = zones.count(counted), ratio and MEASURES[ratio].unit == "crash"
    if is_share:
        label, values = label_of(dataset, MEASURES[what]), 100 * np.array(intervals.share(events, crashes))
    else:
        hundreds = t"per 100 crashes", np.where(crashes > 0, crashes / 100, np.nan)
        unit, exposure = hundreds if ratio else _exposure(dataset, zones, per)
        label = (
            label_of(dataset, MEASURES[what])
            if ratio and dataset.gravest_only
            else say(t"{counted.label} {unit}").strip()
        )
        values = np.array(intervals.rate(events, exposure, squares=squares))
    table = zones.table.assign(crashes=crashes, events=events, value=values[0], low=values[1], high=values[2])
    # A few dear crashes are most of a cost, so it rests on fewer cases than there are crashes.
    cases = events**2 / np.maximum(squares, 1) if what == "cost" else events
    table["unstable"] = (crashes if is_share else cases) < intervals.FEWEST_STABLE
    ranked = table.sort_values("value", ascending=False, kind="stable")
    return Rates(label, counted.label, ranked, len(dataset) - int(crashes.sum()), zones)


def class_edges(values: np.ndarray, method: str = "quantile", classes: int = 6) -> np.ndarray:
    """Rising edges, round but for the ends. Quantiles keep one dense capital from flattening the rest."""
    require_choice(t"kind of classes", method, CLASSES)
    values = values[np.isfinite(values)]
    distinct = np.unique(values)
    if not len(distinct):
        raise UnsupportedError(t"No district has a value for this measure.")
    classes = min(classes, len(distinct))
    if method == "natural" and classes > 1:
        # Each break is the top of a class, and an edge is the bottom of the next.
        tops = np.searchsorted(distinct, jenkspy.jenks_breaks(values, classes)[1:-1], "right")
        edges = distinct[[0, *tops.clip(max=len(distinct) - 1), -1]]
    elif method == "equal":
        edges = np.linspace(distinct[0], distinct[-1], classes + 1)
    else:
        edges = np.quantile(values, np.linspace(0, 1, classes + 1))
    inner = np.unique([rounded(edge, 2) for edge in edges[1:-1]])
    return np.concatenate([edges[:1], inner[(inner > edges[0]) & (inner <= edges[-1])], edges[-1:]])


def _exposure(dataset: Dataset, zones: Zones, per: str) -> tuple[Text, Any]:
    if per == "count":
        return "", 1
    if dataset.selection.place:
        raise UnsupportedError(
            t"The selected place is only part of its district, so it has a count but no such rate."
        )
    if per in PER:
        return PER[per], zones.table["area_km2"].to_numpy() * (
            years_covered(dataset, zones.ids) if per == "km2-year" else 1
        )
    kind = EXPOSURES[per]
    if dataset.exposure is None or per not in dataset.exposure:
        raise UnsupportedError(
            t"A rate {kind.label} needs an exposure table with each district's {kind.column}."
        )
    amounts = dataset.exposure[per].reindex(zones.ids).to_numpy() / kind.unit
    if DATE not in dataset and not kind.yearly:
        return kind.label, amounts
    return kind.label if kind.yearly else t"{kind.label} a year", amounts * years_covered(dataset, zones.ids)
