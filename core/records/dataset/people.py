"""The people in a dataset's crashes, as a dataset of their own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.errors import UnsupportedError, require_choice
from core.records.dataset.scale import Scale
from core.records.dataset.table import Dataset
from core.records.ids import ADJUSTED, CRASH_KEY, HARM_COUNTS, IS_DRIVER, ROAD_USER, SEVERITY

UNITS = {"crash": t"Crash", "person": t"Person", "driver": t"Driver", "pedestrian": t"Pedestrian"}
UNITS |= {"cyclist": t"Cyclist", "motorcyclist": t"Motorcyclist"}


def units_of(dataset: Dataset) -> list[str]:
    """What this dataset can count and predict."""
    people = dataset.people
    if people is None:
        return ["crash"]
    users = people[ROAD_USER].cat.categories if ROAD_USER in people else []
    return [
        unit for unit in UNITS if unit in ("crash", "person", *users) or (unit == "driver" and unit in people)
    ]


def per_unit(dataset: Dataset, unit: str) -> Dataset:
    """The selected crashes, or one row for each of their people with that person's own severity."""
    require_choice(t"unit", unit, UNITS)
    if unit == dataset.unit:
        return dataset
    if unit not in units_of(dataset):
        raise UnsupportedError(
            t"This needs one row a person, showing each {unit:one}, which “{dataset.name}” lacks."
        )
    whole, owner = dataset.whole.remember(("people", unit), lambda: _everyone(dataset.whole, unit))
    if dataset.rows is None:
        return whole
    return dataset.remember(("people", unit), lambda: _within(whole, owner, dataset))


def _within(people: Dataset, owner: np.ndarray, crashes: Dataset) -> Dataset:
    selected = np.zeros(len(crashes.table), bool)
    selected[crashes.rows] = True
    if not selected[owner].any():
        raise UnsupportedError(t"The selected crashes hold no {people.units}. Widen the selection.")
    return replace(people.where(selected[owner]), selection=crashes.selection)


def _everyone(dataset: Dataset, unit: str) -> tuple[Dataset, np.ndarray]:
    people, about = dataset.people, dataset.about
    assert people is not None
    if unit != "person":
        people = people[people[IS_DRIVER] if unit == "driver" else people[ROAD_USER] == unit]
    owner = people[CRASH_KEY].to_numpy()
    # Each person's own columns stand beside, and before, those of their crash.
    people = people.drop(columns=CRASH_KEY).reset_index(drop=True)
    shared = dataset.table.drop(columns=[*HARM_COUNTS, ADJUSTED, *people], errors="ignore").take(owner)
    table = pd.concat([shared.reset_index(drop=True), people], axis=1)
    table[SEVERITY] = table[SEVERITY].cat.remove_unused_categories()
    used = list(table[SEVERITY].cat.categories)
    scale = Scale.of(about.profile.injury_levels or about.profile.levels, used, about.profile.severe_from)
    own = {field.id for field in about.person_fields}
    fields = (*about.person_fields, *(field for field in about.fields if field.id not in own))
    about = about.but(scale=scale, fields=fields, digest=f"{about.digest}-{unit}")
    return Dataset(dataset.name, about, table, districts=dataset.districts, unit=unit), owner
