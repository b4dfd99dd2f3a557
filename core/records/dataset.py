"""The Dataset: an immutable table with named roles. Nothing past here knows an agency's column names."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy import geopandas as gpd

from core.base import Spec
from core.errors import UnsupportedError, require_choice
from core.memo import Memo
from core.records.profile import Group, Profile
from core.records.receipt import Receipt
from core.text import counted, figure, listing, lower_first, plural

# Roles are in lower case and fields are capitalised, so no file's column can collide with a role.
SEVERITY, DATE, LON, LAT = "severity", "date", "lon", "lat"
CRASH_KEY, REFERENCE = "crash", "reference"
KILLED, SERIOUSLY_HURT, CASUALTIES = "killed", "seriously hurt", "casualties"
IS_DRIVER = "driver"
CONTEXT, DISTRICT, ROAD_USER = "Urban or rural", "District", "Road user"
HOUR, WEEKDAY, MONTH, YEAR = "Hour", "Weekday", "Month", "Year"
URBAN, RURAL = "Urban", "Rural"

_NEEDS = {
    DATE: "a date column",
    LON: "coordinates (and, for a national grid, its EPSG code)",
    CONTEXT: "an urban/rural column or a speed limit to stand in for one",
    DISTRICT: "a district column or coordinates",
    HOUR: "a time column",
    WEEKDAY: "a date or weekday column",
    KILLED: "a count of people killed, or one row a casualty",
    SERIOUSLY_HURT: "a count of people seriously injured, or one row a casualty",
    CASUALTIES: "a count of casualties, or one row a casualty",
}


class Field(Spec):
    label: str
    """The plain name, which is also its column in the table."""
    name: str
    """For scripts: the source column where the field is that column, else the label."""
    sources: tuple[str, ...] = ()
    group: Group = "factor"
    number: bool = False
    feature: bool = True
    rolled_up: bool = False


class Scale(Spec):
    """Severity levels, least severe first, and the first that counts as severe."""

    levels: tuple[str, ...]
    severe_from: int

    @property
    def severe_meaning(self) -> str:
        return listing(map(lower_first, self.levels[self.severe_from :]), last="or")

    @property
    def word(self) -> str:
        """What to call the severe side in a sentence: "fatal" where that is all it holds."""
        return (
            "severe"
            if self.severe_meaning.isdigit() or self.severe_from < len(self.levels) - 1
            else self.severe_meaning
        )

    def outcomes(self) -> dict[str, range]:
        """What can be explained, with the levels that each covers."""
        single = {label: range(at, at + 1) for at, label in reversed(list(enumerate(self.levels)))}
        return {"Severe": range(self.severe_from, len(self.levels))} | {
            f"{label} alone" if label == "Severe" else label: span for label, span in single.items()
        }


class Selection(Spec):
    start: date | None = None
    end: date | None = None
    values: dict[str, tuple[str, ...]] = {}
    """Allowed values by field. For a number, the labels of its bands."""
    road_user: str | None = None

    def describe(self) -> str:
        parts = [f"{label}: {listing(values, last='or', most=4)}" for label, values in self.values.items()]
        if self.start or self.end:
            ends = (f"{day.day} {day:%b %Y}" if day else "…" for day in (self.start, self.end))
            parts.insert(0, " to ".join(ends))
        if self.road_user:
            parts.append(f"involving a {lower_first(self.road_user)}")
        return "; ".join(parts) or "all records"


class About(Spec):
    """Everything about a dataset but its rows."""

    profile: Profile
    scale: Scale
    fields: tuple[Field, ...]
    person_scale: Scale | None = None
    person_fields: tuple[Field, ...] = ()
    hurt_from: int = 0
    """The first level of `person_scale` that is a casualty."""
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
    unit: str = "crash"
    selection: Selection = field(default_factory=Selection)
    rows: np.ndarray | None = field(default=None, repr=False)
    """The selected rows of `table`. Columns are copied only when read, which keeps filters quick."""
    parent: Dataset | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def __getitem__(self, column: str) -> pd.Series:
        self.require(column)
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
        return {each.label: each for each in self.about.fields}

    @property
    def features(self) -> list[str]:
        return [label for label, each in self.fields.items() if each.feature]

    @property
    def level(self) -> np.ndarray:
        return self[SEVERITY].array.codes

    @property
    def severe(self) -> np.ndarray:
        return self.level >= self.scale.severe_from

    @property
    def units(self) -> str:
        return plural(self.unit)

    @property
    def size(self) -> str:
        return counted(len(self), self.unit)

    @property
    def source(self) -> str:
        profile = self.about.profile
        return f"{self.name} ({profile.credit})" if profile.credit else self.name

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self.table:
                need = _NEEDS.get(column, f"the field “{column}”")
                raise UnsupportedError(f"This needs {need}, which “{self.name}” lacks.")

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
        keep = np.ones(len(self), bool)
        if selection.start:
            # Records dated by month alone belong to any period that touches their month.
            start = selection.start if self.about.has_days else selection.start.replace(day=1)
            keep &= self[DATE].to_numpy() >= np.datetime64(start, "s")
        if selection.end:
            keep &= self[DATE].to_numpy() <= np.datetime64(selection.end, "s")
        wanted = dict(selection.values)
        if selection.road_user:
            require_choice("road user", selection.road_user, self.about.road_users)
            wanted[involving(selection.road_user)] = ("Yes",)
        for label, values in wanted.items():
            found = self.banded(label)
            if self.fields[label].number and label != YEAR:
                # Bands follow each dataset's quantiles, so one from a stored report may not be among these.
                for value in values:
                    require_choice(f"band of “{label}”", value, found.categories)
            keep &= np.append(found.categories.isin(values), False)[found.codes]
        if not keep.any():
            raise UnsupportedError(f"No {self.units} fit this selection ({selection.describe()}). Widen it.")
        return replace(self.where(keep), selection=selection)

    def banded(self, label: str) -> pd.Categorical:
        """A field as categories. A number is cut at round quantiles of the whole dataset."""
        if isinstance(self.table.dtypes.get(label), pd.CategoricalDtype):
            return self[label].array
        bands = self.whole.remember(("bands", label), lambda: band(self.whole[label].to_numpy(), label))
        return bands if self.rows is None else bands.take(self.rows)

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """A result that several exhibits share. It lives with this object, so users never share one."""
        return self._memo.get(key, compute)

    @cached_property
    def _memo(self) -> Memo:
        return Memo(96)

    @cached_property
    def _selections(self) -> Memo:
        # Each holds copies of the columns read from it, so few are kept.
        return Memo(8)

    @cached_property
    def _taken(self) -> dict[str, pd.Series]:
        return {}


def involving(road_user: str) -> str:
    return f"{road_user} involved"


def band(values: np.ndarray, label: str) -> pd.Categorical:
    counts = pd.Series(values).value_counts().sort_index()
    distinct = counts.index.to_numpy()
    if label == HOUR:
        starts = np.arange(0, 24, 3)
        names = [f"{start:02}:00–{start + 2:02}:59" for start in starts]
    elif len(distinct) <= 8 or label == YEAR:
        starts, names = (
            distinct,
            [f"{value:.0f}" if label == YEAR else figure(float(value)) for value in distinct],
        )
    else:
        reached = counts.cumsum().to_numpy() / counts.sum()
        usual = distinct[counts.to_numpy() > 0.02 * counts.sum()]
        # Speed limits and lane counts keep their usual values; ages and measures are cut at quantiles.
        few = len(usual) <= 8 and counts[usual].sum() > 0.9 * counts.sum()
        cuts = usual if few else distinct[np.searchsorted(reached, [0.1, 0.3, 0.5, 0.7, 0.9])]
        starts = np.unique([distinct[0], *cuts[int(few) :]])
        ends = np.append(distinct[np.searchsorted(distinct, starts[1:]) - 1], distinct[-1])
        names = [
            "–".join(dict.fromkeys(map(figure, pair))) for pair in np.column_stack([starts, ends]).tolist()
        ]
    if len(set(names)) < len(names):
        names = [f"From {start}" for start in starts]
    codes = np.where(np.isnan(values), -1, np.searchsorted(starts, values, "right") - 1)
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"))


def content_digest(*frames: pd.DataFrame | None, scale: Scale) -> str:
    digest = hashlib.sha256(scale.model_dump_json().encode())
    for frame in (frame for frame in frames if frame is not None):
        for label in sorted(set(frame.columns) - {REFERENCE}):
            cells = frame[label].array
            coded = isinstance(cells, pd.Categorical)
            digest.update(repr((label, list(cells.categories) if coded else None)).encode())
            digest.update(np.ascontiguousarray(cells.codes if coded else cells.to_numpy()).tobytes())
    return digest.hexdigest()[:24]
