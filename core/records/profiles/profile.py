"""An agency's format as data: how to recognise and join its tables, and what their columns mean."""

import tomllib
from functools import cache
from itertools import chain
from typing import Any, Literal, Self

from pydantic import Field

from core.base import DATA
from core.language import phrase
from core.records.ids import FieldId, Id, free_id
from core.spec import Spec
from core.text import name_key, slug

type Harm = Literal["none", "possible", "slight", "injured", "serious", "fatal"]
HARMS: dict[Harm, str] = {
    "none": phrase("No injury"),
    "possible": phrase("Possible injury"),
    "slight": phrase("Slight"),
    "injured": phrase("Injury"),
    "serious": phrase("Serious"),
    "fatal": phrase("Fatal"),
}
GRAVE = ("serious", "fatal")
MOST_LEVELS = 5  # As many as any agency's scale has, and as a chart can tell apart.
BLANK = "(blank)"
type Group = Literal["factor", "time", "place", "after"]
CRASH, VEHICLE, PERSON = "crash", "vehicle", "person"
# The header and the beginning of ids that are made for crashes with none.
MADE_KEY, MADE_ID = phrase("Time and place"), "AT"
ROLES = {
    **{"key": phrase("Crash id"), "severity": phrase("Severity column"), "date": phrase("Date")},
    **{
        "time": phrase("Time"),
        "year": phrase("Year"),
        "month": phrase("Month"),
        "day": phrase("Day of the month"),
    },
    **{"hour": phrase("Hour"), "weekday": phrase("Weekday"), "longitude": phrase("Longitude")},
    **{"latitude": phrase("Latitude"), "easting": phrase("Easting (X)"), "northing": phrase("Northing (Y)")},
    **{
        "point": phrase("Both coordinates"),
        "district": phrase("District"),
        "context": phrase("Urban or rural"),
    },
    **{"road": phrase("Road name or number"), "km": phrase("Kilometre point")},
}


SPELLINGS = ("date_order", "decimal", "weekday_one")
"""The settings that settle a file which can be read in two ways."""


class Level(Spec):
    """One step of a severity scale: some values of a column, or a count of casualties above zero."""

    label: str
    id: str = Field(default_factory=lambda given: slug(given["label"]))
    values: tuple[str, ...] = ()
    count: str | None = None
    harm: Harm | None = None
    plus: tuple[str, ...] = ()
    """Columns to add to `count`, where drivers, passengers and pedestrians are counted apart."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.count, *self.plus) if self.count else ()


class Mapping(Spec):
    """What an analyst confirms. What she leaves unset is guessed; None means there is no such column."""

    key: str | None = None
    severity: str | None = None
    levels: tuple[Level, ...] = ()
    ignored: tuple[str, ...] = ()
    """Severity values whose rows are left out."""
    severe_from: Id | None = None
    counts: dict[Harm, tuple[str, ...]] = {}
    """Columns that count casualties, where the levels do not give them."""
    date: str | None = None
    time: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    hour: str | None = None
    weekday: str | None = None
    weekday_one: Literal["sunday", "monday", "tuesday"] | None = None
    """Where weekdays are numbers, the day that 1 stands for."""
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None
    longitude: str | None = None
    latitude: str | None = None
    easting: str | None = None
    northing: str | None = None
    point: str | None = None
    """A column that holds both coordinates."""
    crs: int | None = None
    country: str | None = None
    district: str | None = None
    context: str | None = None
    urban: tuple[str, ...] = ()
    rural: tuple[str, ...] = ()
    urban_up_to: float | None = None
    """Where `context` is a speed limit, the highest that counts as urban."""
    road: str | None = None
    km: str | None = None
    merges: dict[str, dict[str, str]] = {}
    """By field, the name that she has given each of some values."""
    leave_out: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Columns to use as features although they look like outcomes, ids or free text."""

    def chosen(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Mapping.model_fields if self.gives(name)}

    def gives(self, setting: str) -> bool:
        return setting in self.model_fields_set

    def without(self, *settings: str) -> Mapping:
        return Mapping(**{name: value for name, value in self.chosen().items() if name not in settings})

    def __or__(self, other: Mapping) -> Self:
        return self.but(**other.chosen())

    @property
    def role_columns(self) -> dict[str, str]:
        return {role: header for role in ROLES if (header := getattr(self, role))}


class SavedMapping(Spec):
    """A confirmed mapping, with the headers by which next month's file is recognised."""

    headers: tuple[str, ...]
    mapping: Mapping
    profile: str = ""
    """The bundled profile that it adjusts, if any."""


class Match(Spec):
    column: str
    values: tuple[int | str, ...]


class FieldRule(Spec):
    column: str
    label: str
    id: str = Field(default_factory=lambda given: free_id(given["label"]))
    """To reword a label, give the id that it had."""
    group: Group = "factor"
    number: bool = False
    codes: dict[str, tuple[int | str, ...]] = {}
    """Codes by label. Any other code is missing. Empty where the values are labels already."""
    also: tuple[str, ...] = ()
    separator: str | None = None
    """Where further columns or a list in one cell give several codes, the earliest label wins. `*` is any."""
    not_for: Match | None = None
    """Rows for which it means nothing, such as a pedestrian's seat belt."""
    ids: dict[str, str] = {}
    """Likewise the ids of reworded values, by their new labels."""
    valid: tuple[float, float] | None = None
    missing: tuple[float, ...] = ()
    birth_year: bool = False
    each: bool = False
    """Describes each vehicle or person, and reaches the crash only through roll-ups."""
    tells_injury: bool = False
    """Gives away each person's severity but not the crash's, so that only crash models use it."""
    needs: str | None = None
    unless: str | None = None
    """A column whose presence shows that this code list is for another header generation."""

    @property
    def labels(self) -> dict[str, str]:
        """Each value's label by its id, in the order of `codes`."""
        return {self.ids.get(label) or slug(label): label for label in self.codes}


class Rollup(Spec):
    """A crash's field from those of its vehicles or people. `first` goes by `values`, or else the codes."""

    label: str = ""
    """Without one, it is named after its field."""
    id: str = Field(default_factory=lambda given: free_id(given["label"]))
    field: FieldId
    how: Literal["any", "min", "max", "first", "count"]
    values: tuple[str, ...] = ()
    where: dict[FieldId, tuple[str, ...]] = {}
    feature: bool = True
    group: Group | None = None


class Respelling(Spec):
    """Turns another generation's cells into today's, in a file that has `needs` and whose cells all `fit`."""

    columns: tuple[str, ...]
    needs: str
    fit: str = ".*"
    changes: dict[str, str]
    """Regular expressions and their replacements, applied in order."""


class Reform(Spec):
    """A month from which the agency has told serious from slight in another way."""

    month: str
    reason: str


class Profile(Mapping):
    id: str = ""
    """Of a bundled profile, its file's name."""
    title: str = phrase("Your own columns")
    credit: str = ""
    simulated: bool = False
    tables: dict[str, tuple[str, ...]]
    """Headers that identify each kind of table."""
    aliases: dict[str, tuple[str, ...]] = {}
    respellings: tuple[Respelling, ...] = ()
    key_is_unique: bool = True
    """False where ids may start again in each file, so that the date and time must agree too."""
    vehicle_key: str | None = None
    person_key: str | None = None
    person_rows: bool = False
    """The main table has one row a person."""
    marks: tuple[str, ...] = ()
    """Columns that tell apart crashes with no id, beside their date, time and coordinates."""
    severity_also: tuple[str, ...] = ()
    """Where a row has a severity column for each of its people, the others. The worst counts."""
    injury: str | None = None
    injury_levels: tuple[Level, ...] = ()
    """Each person's own severity, where the crash has a column of its own."""
    casualties: str | None = None
    casualties_a_row: bool = False
    """`casualties` counts the like people that a row stands for, and not all those of its crash."""
    adjusted: str | None = None
    adjusted_injury: str | None = None
    """The agency's chance that a crash, or a person's injury, would be serious under today's recording."""
    breaks: tuple[Reform, ...] = ()
    road_users: dict[Id, tuple[Match, ...]] = {}
    occupants: dict[Id, tuple[Match, ...]] = {}
    """The other ways of travelling. They sort casualties, and give a crash no field."""
    road_class: str | None = None
    road_prefixes: dict[str, str] = {}
    """What goes before a road's number, by the code in `road_class`, or `*` for all. Any other has no name."""
    drivers: Match | None = None
    fields: tuple[FieldRule, ...] = ()
    rollups: tuple[Rollup, ...] = ()
    excluded: dict[str, str] = {}

    @property
    def outcomes(self) -> list[str]:
        """The columns that give severity, which records to be scored may lack."""
        counts = [*level.columns for level in self.levels]
        given = [header for header, reason in self.excluded.items() if reason.startswith("Outcome:")]
        return list(
            filter(None, [self.severity, *self.severity_also, self.injury, self.casualties, *counts, *given])
        )

    @property
    def headers(self) -> set[str]:
        """The key of every column that it knows."""
        named = [*self.role_columns.values(), *self.outcomes, *self.excluded, *(f.column for f in self.fields)]
        return set(map(name_key, chain(named, *self.tables.values(), *self.aliases.values())))


def bundled_profiles() -> dict[str, Profile]:
    """The profiles in `data/profiles`, by their files' names."""
    return {name: bundled_profile(name) for name in bundled_names()}


@cache
def bundled_names() -> list[str]:
    """The ids of the bundled profiles."""
    return sorted(path.stem for path in (DATA / "profiles").glob("*.toml"))


@cache
def bundled_profile(name: str) -> Profile:
    """One bundled profile, by its id."""
    text = (DATA / "profiles" / f"{name}.toml").read_text(encoding="utf-8")
    return Profile.model_validate(tomllib.loads(text) | {"id": name})
