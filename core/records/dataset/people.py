"""The people in a dataset's crashes, as a dataset of their own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.errors import UnsupportedError, require_choice
from core.records.dataset.scale import Scale
from core.records.dataset.table import Dataset
from core.records.ids import (
    ADJUSTED,
    CASUALTIES,
    CRASH_KEY,
    HARM_COUNTS,
    IS_DRIVER,
    KILLED,
    ROAD_USER,
    SERIOUSLY_HURT,
    SEVERITY,
)
from core.records.profiles import HARMS, Harm, Level

UNITS = {"crash": t"Crash", "person": t"Person", "driver": t"Driver", "pedestrian": t"Pedestrian"}
UNITS |= {"cyclist": t"Cyclist", "motorcyclist": t"Motorcyclist"}


_GRADES = {"none": 0, "serious": 2, "fatal": 3}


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
    if dataset.rows is None:
        return _whole(dataset, unit)[0]
    found = dataset.remember(("people", unit), lambda: _within(dataset, unit, chosen(dataset)))
    if not len(found):
        raise UnsupportedError(t"The selected crashes hold no {found.units}. Widen the selection.")
    return found


def grades(dataset: Dataset) -> np.ndarray:
    """For each of the whole dataset's people: 0 if unhurt, 1 if hurt, 2 if seriously, and 3 if killed."""
    whole, profile = dataset.whole, dataset.about.profile

    def compute() -> np.ndarray:
        assert whole.people is not None
        levels = profile.injury_levels or profile.levels
        scale = Scale.of(levels, None, None)
        # Levels that were given without meanings go by their place on the scale.
        usual = [1 + (at >= scale.severe_from) + (at == len(levels) - 1) for at in range(len(levels))]
        known = {
            each.id: _GRADES.get(each.harm or "", 1 if each.harm else usual[at])
            for at, each in enumerate(levels)
        }
        cells = whole.people[SEVERITY].array
        return np.array([known[each] for each in cells.categories], np.int8)[cells.codes]

    return whole.remember("grades", compute)


def chosen(dataset: Dataset, road_user: str | None = None) -> np.ndarray | None:
    """Which of the whole dataset's people are casualties who fit the filters on people, if there are any."""
    filters = [*dataset.people_filters.items(), *([(ROAD_USER, (road_user,))] if road_user else [])]

    def compute() -> np.ndarray:
        everyone = per_unit(dataset.whole, "person")
        return np.all([grades(dataset) > 0, *(everyone.holding(*each) for each in filters)], axis=0)

    return dataset.whole.remember(("chosen", *filters), compute) if filters else None


def counted_user(dataset: Dataset) -> str | None:
    """The selected road user, if the records say which people were such."""
    return dataset.selection.road_user if dataset.people is not None and ROAD_USER in dataset.people else None


def casualties(dataset: Dataset) -> tuple[Dataset, np.ndarray]:
    """One row for each selected casualty, and their `grades`. Counts alone give rows that say no more."""

    def compute() -> tuple[Dataset, np.ndarray]:
        whole = dataset.whole if dataset.people is not None else _from_counts(dataset.whole)
        own = replace(whole, rows=dataset.rows, selection=dataset.selection, parent=whole)
        wanted = chosen(own, counted_user(own))
        found = _within(own, "person", grades(own) > 0 if wanted is None else wanted)
        return found, found.of_whole(grades(own))

    return dataset.remember("casualties", compute)


def _from_counts(whole: Dataset) -> Dataset:
    def compute() -> Dataset:
        if not any(each in whole for each in HARM_COUNTS):
            whole.require(CASUALTIES)
        counts = whole.table.reindex(columns=[CASUALTIES, SERIOUSLY_HURT, KILLED]).fillna(0).to_numpy(np.int32)
        counts = np.column_stack([(counts[:, 0] - counts[:, 1:].sum(axis=1)).clip(0), counts[:, 1:]])
        harms: list[Harm] = ["slight" if SERIOUSLY_HURT in whole else "injured", "serious", "fatal"]
        levels = [Level(label=HARMS[harm], harm=harm) for harm in harms]
        crash, level = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(levels))
        people = pd.DataFrame(
            {CRASH_KEY: crash, SEVERITY: pd.Categorical.from_codes(level, [each.id for each in levels])}
        )
        about = whole.about.but(profile=whole.about.profile.but(injury_levels=levels, severe_from=None))
        return replace(whole, about=about, people=people)

    return whole.remember("people from counts", compute)


def _whole(dataset: Dataset, unit: str) -> tuple[Dataset, np.ndarray]:
    return dataset.whole.remember(("people", unit), lambda: _everyone(dataset.whole, unit))


def _within(crashes: Dataset, unit: str, wanted: np.ndarray | None) -> Dataset:
    assert crashes.people is not None
    (people, rows), selected = _whole(crashes, unit), np.zeros(len(crashes.table), bool)
    selected[slice(None) if crashes.rows is None else crashes.rows] = True
    kept = selected[crashes.people[CRASH_KEY].to_numpy()] & (True if wanted is None else wanted)
    return replace(people.where(kept[rows]), selection=crashes.selection)


def _everyone(dataset: Dataset, unit: str) -> tuple[Dataset, np.ndarray]:
    """With each one's row among the people."""
    people, about = dataset.people, dataset.about
    assert people is not None
    if unit != "person":
        people = people[people[IS_DRIVER] if unit == "driver" else people[ROAD_USER] == unit]
    owner, rows = people[CRASH_KEY].to_numpy(), people.index.to_numpy()
    # Each person's own columns stand beside, and before, those of their crash.
    people = people.drop(columns=CRASH_KEY).reset_index(drop=True)
    shared = dataset.table.drop(columns=[*HARM_COUNTS, ADJUSTED, *people], errors="ignore").take(owner)
    table = pd.concat([shared.reset_index(drop=True), people], axis=1)
    table[SEVERITY] = table[SEVERITY].cat.remove_unused_categories()
    used = list(table[SEVERITY].cat.categories)
    scale = Scale.of(about.profile.injury_levels or about.profile.levels, used, about.profile.severe_from)
    own = {field.id for field in about.person_fields}
    # What gives away a person's severity does so through their crash's roll-ups too.
    telling = {rule.column for rule in about.profile.fields if rule.tells_injury}
    of_crash = (each.but(feature=False) if telling & set(each.sources) else each for each in about.fields)
    fields = (*about.person_fields, *(field for field in of_crash if field.id not in own))
    about = about.but(scale=scale, fields=fields, digest=f"{about.digest}-{unit}")
    return Dataset(dataset.name, about, table, districts=dataset.districts, unit=unit), rows
