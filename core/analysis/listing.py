"""The selected crashes one by one: as a table, and in words for a map."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.casualties import VEHICLES, groups_of, parties
from core.errors import UnsupportedError
from core.language import say, translate
from core.records.dataset import Dataset, Selection
from core.records.dataset.people import casualties
from core.records.ids import (
    AGE,
    CASUALTIES,
    CONTEXT,
    CRASH_KEY,
    DATE,
    DISTRICT,
    HARM_COUNTS,
    HOUR,
    KILLED,
    KM,
    LAT,
    LON,
    MODES,
    PARTIES,
    REFERENCE,
    ROAD,
    ROAD_USER,
    SERIOUSLY_HURT,
    SEVERITY,
    SEX,
)

_CONDITIONS = 8


def crash_list(dataset: Dataset, most: int | None = None) -> pd.DataFrame:
    """The latest first, under labels."""
    order = (
        np.argsort(dataset[DATE].to_numpy(), kind="stable")[::-1]
        if DATE in dataset
        else np.arange(len(dataset))
    )
    own, columns = dataset.where(order[:most]), dict[str, Any]()
    heads = {
        REFERENCE: t"Id",
        KILLED: t"Killed",
        SERIOUSLY_HURT: t"Seriously injured",
        CASUALTIES: t"Casualties",
        KM: t"Km",
    }
    factors = [
        each.id
        for each in dataset.about.fields
        if each.direct and each.group == "factor" and each.id != CONTEXT
    ]
    for name in (
        REFERENCE,
        DATE,
        HOUR,
        SEVERITY,
        *HARM_COUNTS,
        PARTIES,
        ROAD,
        KM,
        DISTRICT,
        CONTEXT,
        *factors[:_CONDITIONS],
    ):
        if name == PARTIES and name in own:
            columns[say(t"Involving")] = involved(own)
        elif name == DATE and name in own:
            columns[own.label(name)] = np.datetime_as_string(own[name], "D" if own.about.has_days else "M")
        elif name in own:
            columns[say(heads.get(name) or own.label(name))] = (
                own.banded(name) if own[name].dtype == "category" else own[name]
            )
    if LON in own:
        # As text, since a coordinate needs more digits than a rate.
        columns |= {
            say(label): own[name].round(5).astype("str")
            for name, label in ((LAT, t"Latitude"), (LON, t"Longitude"))
        }
    return pd.DataFrame(columns).replace({own.label(DATE): {"NaT": None}})


def involved(dataset: Dataset) -> np.ndarray:
    """Each crash's vehicles and pedestrians, as in “Car × 2, Bicycle”."""
    _, first, kind = np.unique(dataset[PARTIES], return_index=True, return_inverse=True)
    names = [translate(VEHICLES[each]) for each in MODES]
    texts = [
        ", ".join(name if n == 1 else f"{name} × {n}" for name, n in zip(names, counts, strict=True) if n)
        for counts in parties(dataset.where(first)).tolist()
    ]
    return np.array(texts, object)[kind]


def stories(dataset: Dataset) -> list[str]:
    """For each crash some lines: its severity and date, where it was, its vehicles, then each casualty."""
    lines = pd.DataFrame({"head": dataset.banded(SEVERITY).astype(object)})
    if DATE in dataset:
        days = {
            day: say(t", {day:d MMM y}" if dataset.about.has_days else t", {day:MMM y}")
            for day in dataset[DATE].dropna().unique()
        }
        lines["head"] += dataset[DATE].map(days).astype(object).fillna("")
    lines["road"] = dataset[ROAD] if ROAD in dataset else None
    lines["parties"] = involved(dataset) if PARTIES in dataset else None
    with suppress(UnsupportedError):
        people = casualties(replace(dataset, selection=Selection()))[0]
        traits = [
            pd.Series(people.banded(SEVERITY)),
            *(pd.Series(groups_of(people, each)) for each in (ROAD_USER, SEX)),
        ]
        if AGE in people:
            traits.append(
                people[AGE].map(
                    lambda age: age if isinstance(age, str) else say(t"aged {age}"), na_action="ignore"
                )
            )
        said = pd.Series(_joined(pd.concat(traits, axis=1), ", "), dtype=object)
        lines["people"] = dataset[CRASH_KEY].map(said.groupby(people[CRASH_KEY]).agg("\n".join))
    return _joined(lines, "\n")


def _joined(cells: pd.DataFrame, mark: str) -> list[str]:
    return [
        mark.join(each for each in row if isinstance(each, str) and each)
        for row in cells.to_numpy(object).tolist()
    ]
