"""The people hurt, each by their own severity, in groups."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from core.errors import InputError
from core.language import figure, phrase, say, translate
from core.records import words
from core.records.build.codes import merged
from core.records.dataset import Dataset
from core.records.dataset.people import casualties, grades
from core.records.ids import AGE, MODES, OTHER, PARTIES, ROAD_USER, SERIOUSLY_HURT, SEX

AGES = (0, 16, 25, 35, 45, 55, 65, 75)
CHILDREN_UNDER, OLDER_FROM = 16, 65
OTHER_PARTY, UNRECORDED = "other-party", t"Not recorded"
VEHICLES = {
    **{"pedestrian": phrase("Pedestrian"), "cyclist": phrase("Bicycle"), "motorcyclist": phrase("Motorcycle")},
    **{"car-occupant": phrase("Car"), "goods": phrase("Van or lorry"), "bus": phrase("Bus or coach")},
    OTHER: phrase("Other vehicle"),
}
_SEXES = {"male": t"Male", "female": t"Female"}


def breakdown(dataset: Dataset, by: Sequence[str] = (), ages: Sequence[int] = AGES) -> pd.DataFrame:
    """`total`, `killed`, `serious` and `ksi` for each group, under its labels. What is not counted is NaN."""
    people, grade = casualties(dataset)
    groups = [_filled(groups_of(people, each, ages)) for each in by] or [
        pd.Categorical.from_codes(grade * 0, [say(t"All")])
    ]
    if np.prod(shape := [len(each.categories) for each in groups], dtype=float) > 10**6:
        raise InputError(t"These fields give too many groups. Choose fewer.")
    codes = np.ravel_multi_index([each.codes for each in groups], shape)
    counts = np.bincount(codes * 4 + grade, minlength=4 * int(np.prod(shape))).reshape(-1, 4)
    index = pd.MultiIndex.from_product([each.categories for each in groups], names=list(by) or None)
    table = pd.DataFrame({"total": counts.sum(axis=1), "killed": counts[:, 3], "serious": counts[:, 2]}, index)
    if not tells_serious(dataset):
        table["serious"] = np.nan
    # Age bands stay, even empty, so that one selection can be read beside another.
    keep = (table["total"] > 0) | (list(by) == [AGE]) & (index.get_level_values(0) != say(UNRECORDED))
    return table.assign(ksi=table["killed"] + table["serious"])[keep]


def tells_serious(dataset: Dataset) -> bool:
    """Whether the records count the seriously injured apart."""
    return SERIOUSLY_HURT in dataset or (dataset.people is not None and bool((grades(dataset) == 2).any()))


def groups_of(people: Dataset, field: str, ages: Sequence[int] = AGES) -> pd.Categorical:
    """Each casualty's group, by label. Any file has age, sex and road user, if only as unrecorded."""
    if field == OTHER_PARTY:
        return _other_party(people)
    if field in (AGE, SEX, ROAD_USER) and field not in people:
        return pd.Categorical.from_codes(np.full(len(people), -1), [])
    if field == AGE:
        return _age_bands(people, ages)
    found = people.selected(field)
    if field == SEX:
        return merged(
            found,
            {each: say(_SEXES[sex]) for each in found.categories if (sex := words.meaning(each, "sexes"))},
        )
    if field == ROAD_USER:
        labels = people.labels(field)
        return found.set_categories(
            [labels[each] for each in dict.fromkeys([*MODES, *labels]) if each in labels]
        )
    return found


def has_ages(dataset: Dataset) -> bool:
    """Whether each casualty's age is known in years."""
    return (people := dataset.holder(AGE)) is not dataset and people[AGE].dtype != "category"


def parties(dataset: Dataset) -> np.ndarray:
    """For each record's crash, how many of each of the `MODES` it had."""
    return (
        np.nan_to_num(dataset[PARTIES].to_numpy()).astype(np.int32)[:, None]
        // 10 ** np.arange(len(MODES), dtype=np.int32)
        % 10
    )


def _age_bands(people: Dataset, ages: Sequence[int]) -> pd.Categorical:
    cells = people[AGE]
    if cells.dtype == "category":
        # The agency's own bands cannot be cut again, only put in order.
        def ends(label: str) -> list[int]:
            numbers = list(map(int, re.findall(r"\d+", label))) or [999]
            return [0, *numbers] if words.names(label, "under") else numbers

        return people.banded(AGE).reorder_categories(sorted(people.labels(AGE).values(), key=ends))
    if any(not 0 <= age <= 120 for age in ages):
        raise InputError(t"Give the age at which each band starts, from 0 to 120, as in 0,16,25,65.")
    starts = sorted({0, *ages})
    labels = ["–".join(map(figure, dict.fromkeys([low, high - 1]))) for low, high in pairwise(starts)]
    codes = np.where(cells.isna(), -1, np.searchsorted(starts, cells, "right") - 1)
    return pd.Categorical.from_codes(codes, [*labels, say(t"{starts[-1]} and over")])


def _other_party(people: Dataset) -> pd.Categorical:
    """The heaviest vehicle in the crash besides one's own, or else a pedestrian."""
    others, own = parties(people), people.coded(ROAD_USER).set_categories(MODES).codes
    known = others.any(axis=1)
    others[np.arange(len(own)), own] -= 1
    others[own == 0, 0] = 0
    order = [
        MODES.index(each)
        for each in ("goods", "bus", "car-occupant", OTHER, "motorcyclist", "cyclist", "pedestrian")
    ]
    codes = np.select((others[:, order] > 0).T, order, len(MODES))
    return pd.Categorical.from_codes(
        np.where(known, codes, -1), [*(translate(VEHICLES[each]) for each in MODES), say(t"Nobody else")]
    )


def _filled(values: pd.Categorical) -> pd.Categorical:
    names = values.categories.union([say(UNRECORDED)], sort=False)
    return pd.Categorical.from_codes(
        np.where(values.codes < 0, names.get_loc(say(UNRECORDED)), values.codes), names
    )
