"""The table of crashes, and views of it."""

from calendar import monthrange
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy import geopandas as gpd

from core.errors import InputError, UnsupportedError, require_choice
from core.language import counted, current, listing, lower_first, phrase, say, speaking, translate
from core.memo import Memo
from core.records import ids
from core.records.dataset.bands import band, in_range
from core.records.dataset.glossary import Glossary
from core.records.dataset.receipt import Receipt
from core.records.dataset.scale import Scale
from core.records.dataset.schemes import Costs, Schemes
from core.records.dataset.selection import Selection
from core.records.profiles import GRAVE, Group, Profile
from core.spec import Spec
from core.text import slug
lazy from core.records.dataset import people as persons

_NEEDS = {
    ids.DATE: t"a date column",
    ids.LON: t"coordinates (and, for a national grid, its EPSG code)",
    ids.CONTEXT: t"an urban/rural column or a speed limit to stand in for one",
    ids.DISTRICT: t"a district column or coordinates",
    ids.HOUR: t"a time column",
    ids.ROAD: t"a column of road names or numbers",
    ids.KM: t"a column of kilometre points",
    ids.PARTIES: t"a table of vehicles",
    ids.WEEKDAY: t"a date or weekday column",
    ids.KILLED: t"a count of people killed, or one row a casualty",
    ids.SERIOUSLY_HURT: t"a count of people seriously injured, or one row a casualty",
    ids.CASUALTIES: t"a count of casualties, or one row a casualty",
}
_SAMPLES = phrase("sample"), phrase("simulated-portugal")
_RESULTS, _SELECTIONS = 96, 8  # How many are kept. A selection holds copies of the columns read from it.


def title_of(name: str) -> str:
    """A dataset's name, which is hers and stays as typed, unless it is a sample's."""
    return translate(name) if name in _SAMPLES else name


class Field(Spec):
    id: str
    """Also its column in the table."""
    sources: tuple[str, ...] = ()
    direct: bool = False
    """It is its one source column, decoded."""
    group: Group = "factor"
    number: bool = False
    feature: bool = True
    rolled_up: bool = False

    def name(self, glossary: Glossary) -> str:
        """For scripts: the source column where the field is that column, else the label."""
        return self.sources[0] if self.direct else glossary.label(self.id)


class About(Spec):
    """Everything about a dataset but its rows."""

    profile: Profile
    scale: Scale
    fields: tuple[Field, ...]

    person_fields: tuple[Field, ...] = ()

    road_users: tuple[str, ...] = ()
    has_days: bool = False
    own_boundaries: bool = False
    receipt: Receipt
    digest: str = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    about: About
    table: pd.DataFrame = field(repr=False)
    people: pd.DataFrame | None = field(default=None, repr=False)
    """One row a person; `crash` is the position of their crash in `table`."""
    districts: gpd.GeoDataFrame | None = field(default=None, repr=False)
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    exposure: pd.DataFrame | None = field(default=None, repr=False)
    """Population, road length or traffic, by district name."""
    network: gpd.GeoDataFrame | None = field(default=None, repr=False)
    """Road lines with their name, class, lanes, limit and traffic."""
    costs: Costs | None = field(default=None, repr=False)
    schemes: Schemes = field(default_factory=Schemes, repr=False)
    faults: pd.DataFrame | None = field(default=None, repr=False)
    """Each impossible cell's crash, `field` and `text`, so that a corrected crash takes its own away."""
    unit: str = "crash"
    selection: Selection = field(default_factory=Selection)
    rows: np.ndarray | None = field(default=None, repr=False)
    """The selected rows of `table`. Columns are copied only when read, which keeps filters quick."""
    parent: Dataset | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def __contains__(self, column: str) -> bool:
        return self._id(column) in self.table

    def __getitem__(self, column: str) -> pd.Series:
        self.require(column := self._id(column))
        if self.rows is None:
            return self.table[column]
        if column not in self._taken:
            self._taken[column] = pd.Series(self.table[column].array.take(self.rows), name=column, copy=False)
        return self._taken[column]

    def __getstate__(self) -> dict[str, Any]:
        # A cluster's workers get the records, not this process's caches.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def whole(self) -> Dataset:
        return self if self.parent is None else self.parent

    @property
    def scale(self) -> Scale:
        return self.about.scale

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {each.id: each for each in self.about.fields}

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary(self.about.profile) if self.parent is None else self.parent.glossary

    def label(self, field: str) -> str:
        return self.glossary.label(field)

    @property
    def features(self) -> list[str]:
        return [each.id for each in self.about.fields if each.feature]

    @property
    def level(self) -> np.ndarray:
        return self[ids.SEVERITY].array.codes

    @property
    def severe(self) -> np.ndarray:
        return self.level >= self.scale.severe_from

    @property
    def gravest_only(self) -> str | None:
        """Such as “serious or fatal”, if nothing milder is recorded. Such records have no severe share."""
        harms = {level.id: level.harm for level in self.about.profile.levels}
        if self.unit == "crash" and harms.get(self.scale.levels[0]) in GRAVE:
            return listing(map(lower_first, self.scale.names), last="or")
        return None

    @property
    def units(self) -> str:
        return say(t"{self.unit:many}")

    @property
    def size(self) -> str:
        return counted(len(self), self.unit)

    @property
    def source(self) -> str:
        credit, name = translate(self.about.profile.credit), self.title
        return f"{name} ({credit})" if credit else name

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def stored_source(self) -> str:
        """As a model or comparison keeps it."""
        with speaking("en"):
            return self.source

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self:
                need = _NEEDS.get(column, t"the field “{self.label(column)}”")
                raise UnsupportedError(t"This needs {need}, which “{self.title}” lacks.")

    def of_whole(self, values: np.ndarray) -> np.ndarray:
        """These records' entries in an array that has one for each of the whole dataset."""
        return values if self.rows is None else values[self.rows]

    def frame(self, columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame({column: self[column] for column in columns}, index=range(len(self)), copy=False)

    def where(self, rows: np.ndarray) -> Dataset:
        """Some of these records, by mask or position."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(self, rows=rows if self.rows is None else self.rows[rows], parent=self.whole)

    def select(self, selection: Selection) -> Dataset:
        """The records of the whole dataset that fit a selection."""
        whole = self.whole
        if selection == Selection():
            return whole
        return whole._selections.get(selection.model_dump_json(), lambda: whole._select(selection))

    def _select(self, selection: Selection) -> Dataset:
        keep, selection = np.ones(len(self), bool), self.settled(selection)
        if selection.start:
            keep &= self[ids.DATE].to_numpy() >= np.datetime64(selection.start, "s")
        if selection.end:
            keep &= self[ids.DATE].to_numpy() <= np.datetime64(selection.end, "s")
        wanted = dict(selection.values)
        if selection.road_user:
            require_choice(t"road user", selection.road_user, self.about.road_users)
            wanted[ids.involving(selection.road_user)] = (ids.YES,)
        for column, values in wanted.items():
            keep &= self.holding(column, values) if self.holder(column) is self else True
        if (chosen := persons.chosen(replace(self, selection=selection, parent=self))) is not None:
            assert self.people is not None
            keep &= np.bincount(self.people[ids.CRASH_KEY][chosen], minlength=len(self)) > 0
        if place := selection.place:
            keep &= self.remember(place, lambda: place.holds(self.__getitem__))
        if not keep.any():
            described = selection.describe(self.glossary)
            raise UnsupportedError(t"No {self.units} fit this selection ({described}). Widen it.")
        return replace(self.where(keep), selection=selection)

    def holder(self, field: str) -> Dataset:
        """These records or, for a field that only people have, everyone in the dataset."""
        of_people = self.people is not None and field not in self and self._id(field) in self.people
        return persons.per_unit(self.whole, "person") if of_people else self

    @property
    def people_filters(self) -> dict[str, tuple[str, ...]]:
        return {field: each for field, each in self.selection.values.items() if self.holder(field) is not self}

    @property
    def chosen_districts(self) -> tuple[str, ...] | None:
        """Those that the selection names, or that its place has crashes in."""
        if self.selection.place and ids.DISTRICT in self:
            return tuple(self[ids.DISTRICT].dropna().unique()) or None
        return self.selection.values.get(ids.DISTRICT)

    def holding(self, field: str, values: Sequence[str]) -> np.ndarray:
        """Which records have one of some values. For a number, each is one of its bands or any range."""
        found = self.coded(field)
        rows = np.append(found.categories.isin(values), False)[found.codes]
        for value in values if field in self.fields and self.fields[field].number else ():
            if value not in found.categories:
                if (within := in_range(self[field].to_numpy(), field, value)) is None:
                    raise InputError(t"“{value}” is no range of “{self.label(field)}”. Write one as 18..24.")
                rows |= within
        return rows

    def coded(self, field: str) -> pd.Categorical:
        """A field as categories, by id. A number is cut at round quantiles of the whole dataset."""
        if isinstance(self.table.dtypes.get(field := self._id(field)), pd.CategoricalDtype):
            return self[field].array
        bands = self.whole.remember(("bands", field), lambda: band(self.whole[field].to_numpy(), field))
        return bands if self.rows is None else bands.take(self.rows)

    def labels(self, field: str) -> dict[str, str]:
        """The label of each of those categories."""
        if (field := self._id(field)) == ids.SEVERITY:
            return dict(zip(self.scale.levels, self.scale.names, strict=True))
        return {value: self.glossary.value(field, value) for value in self.whole.coded(field).categories}

    def banded(self, field: str) -> pd.Categorical:
        """A field as categories under their labels, to be shown."""
        return self.coded(field).rename_categories(self.labels(field))

    def values_named(self, field: str, texts: Iterable[str]) -> tuple[str, ...]:
        """The ids of a field's values, from those or from their labels."""
        known = {label: value for value, label in self.labels(field).items()}
        found = [known.get(text, text) for text in ids.value_ids(texts, [*known, *known.values()])]
        return tuple(map(slug, found) if field in self.fields and self.fields[field].number else found)

    def settled(self, selection: Selection) -> Selection:
        """A selection as it applies here: by ids, and in whole months if records are dated by month alone."""
        start, end = selection.start, selection.end
        if not self.about.has_days:
            start, end = (
                start and start.replace(day=1),
                end and end.replace(day=monthrange(end.year, end.month)[1]),
            )
        values = {
            self._id(f): self.holder(f).values_named(self._id(f), each) for f, each in selection.values.items()
        }
        return selection.but(values=values, start=start, end=end)

    def selected(self, field: str) -> pd.Categorical:
        """A field under its labels, less the values that the selection rules out: those are not zeros."""
        found, wanted = self.banded(field), self.selection.values.get(field := self._id(field))
        if not wanted:
            return found
        labels, used = self.labels(field), found.remove_unused_categories().categories
        return found.set_categories(
            [label for value, label in labels.items() if value in wanted or label in used]
        )

    def _id(self, name: str) -> str:
        return name if name in self.table or name in ids.COMMON_FIELDS else self.glossary.field_named(name)

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """A result that several exhibits share. It lives with this object, so users never share one."""
        return self._memo.get((current(), key), compute)

    @cached_property
    def _memo(self) -> Memo:
        return Memo(_RESULTS)

    @cached_property
    def _selections(self) -> Memo:
        return Memo(_SELECTIONS)

    @cached_property
    def _taken(self) -> dict[str, pd.Series]:
        return {}
