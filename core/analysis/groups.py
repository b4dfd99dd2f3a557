"""Two groups of records to set side by side: urban and rural, or any other split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.errors import UnsupportedError, require_choice
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DAY_OR_NIGHT, HOUR, OTHER, ROAD_USER, YES, involving, value_ids

EVERYTHING, OTHERS, UNKNOWN = "all-records", "all-others", "not-recorded"
_LABELS = {EVERYTHING: t"All records", OTHERS: t"All others", UNKNOWN: t"Not recorded"}
_DAY = range(7, 20)


@dataclass(frozen=True)
class Groups:
    """Each record's group by id, or none. Iterating gives the ids."""

    split: str | None
    values: pd.Categorical
    labels: dict[str, str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values.categories)

    def __len__(self) -> int:
        return len(self.values.categories)

    def rows(self, group: str) -> np.ndarray:
        return np.asarray(self.values == group)

    def take(self, rows: np.ndarray) -> Groups:
        return replace(self, values=self.values.take(rows).remove_unused_categories())

    def where(self, group: str) -> str:
        """A group for the end of a sentence."""
        label = self.labels[group]
        if group == EVERYTHING:
            return say(t"overall")
        return say(t"on {label:lower} roads" if self.split == CONTEXT else t"for “{label}”")


def splits_of(dataset: Dataset) -> dict[str, str]:
    """What the records can be split by, with labels."""
    first = {CONTEXT: CONTEXT in dataset, DAY_OR_NIGHT: HOUR in dataset, ROAD_USER: dataset.about.road_users}
    others = [each.id for each in dataset.about.fields if not each.number and each.id not in first]
    return {split: dataset.label(split) for split in [*filter(first.get, first), *others]}


def values_of(dataset: Dataset, split: str) -> Groups:
    """A group for every value of a split."""
    if split == DAY_OR_NIGHT:
        hour = dataset[HOUR].to_numpy()
        codes = np.where(np.isnan(hour), -1, (hour < _DAY.start) | (hour >= _DAY.stop))
        labels = {"day": say(t"Day (07–20 h)"), "night": say(t"Night (20–07 h)")}
    elif split == ROAD_USER and ROAD_USER not in dataset and (users := dataset.about.road_users):
        # A crash goes under its most vulnerable road user.
        codes = np.select(
            [(dataset[involving(user)] == YES).to_numpy() for user in users], range(len(users)), len(users)
        )
        labels = {user: dataset.glossary.value(ROAD_USER, user) for user in users} | {
            OTHER: say(t"Other road users")
        }
    else:
        return Groups(split, dataset.coded(split), dataset.labels(split))
    return Groups(split, pd.Categorical.from_codes(codes, list(labels)), labels)


def two_groups(dataset: Dataset, split: str | None = CONTEXT, pair: tuple[str, ...] = ()) -> Groups:
    """At most two. One value of `pair` stands against all others; with none, the two commonest are used.

    Records with no urban/rural column form one group.
    """
    labels = {group: say(label) for group, label in _LABELS.items()}
    if split is None or (split == CONTEXT and CONTEXT not in dataset):
        alike = pd.Categorical.from_codes(np.zeros(len(dataset), np.int8), [EVERYTHING], validate=False)
        return Groups(split, alike, labels)
    every = values_of(dataset, split)
    values, label, ids = every.values, dataset.label(split), {name: each for each, name in every.labels.items()}
    sizes = pd.Series(np.bincount(values.codes + 1, minlength=len(every) + 1)[1:], values.categories)
    wanted = [ids.get(each, each) for each in value_ids(pair, [*ids, *every])]
    for value in wanted:
        require_choice(t"“{label}” value", value, every, every.labels.values())
    names = list(dict.fromkeys(wanted))[:2] or [name for name in every if name in sizes.nlargest(2).index]
    lookup = np.array([names.index(name) if name in names else 1 if len(pair) == 1 else -1 for name in every])
    used = [side for side in (0, 1) if sizes[lookup == side].sum()]
    if not used:
        raise UnsupportedError(t"No selected record has a value for “{label}”.")
    codes = np.array([*(used.index(side) if side in used else -1 for side in lookup.tolist()), -1], np.int8)[
        values.codes
    ]
    found = pd.Categorical.from_codes(codes, [[*names, OTHERS][side] for side in used], validate=False)
    return Groups(split, found, labels | every.labels)


def made_from(dataset: Dataset, split: str | None) -> set[str]:
    """The fields that define a split, and so cannot differ within it."""
    if split == ROAD_USER:
        return {ROAD_USER, *map(involving, dataset.about.road_users)}
    return {split} if split else set()
