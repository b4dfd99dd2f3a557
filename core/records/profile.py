"""An agency's format as data: how to recognise and join its tables, and what their columns mean."""

import tomllib
from functools import cache
from typing import Literal

from core.base import DATA, Spec

type Harm = Literal["none", "possible", "slight", "injured", "serious", "fatal"]
HARMS: dict[Harm, str] = {
    "none": "No injury",
    "possible": "Possible injury",
    "slight": "Slight",
    "injured": "Injury",
    "serious": "Serious",
    "fatal": "Fatal",
}
type Group = Literal["factor", "time", "place", "after"]
CRASH, VEHICLE, PERSON = "crash", "vehicle", "person"
# The header and the beginning of ids that are made for crashes with none.
MADE_KEY, MADE_ID = "Time and place", "AT"
ROLES = (
    *("key", "severity", "date", "time", "year", "month", "day", "hour", "weekday"),
    *("longitude", "latitude", "easting", "northing", "point", "district", "context"),
)


class Level(Spec):
    """One step of a severity scale: some values of a column, or a count of casualties above zero."""

    label: str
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
    severe_from: str | None = None
    counts: dict[Harm, tuple[str, ...]] = {}
    """Columns that count casualties, where the levels do not give them."""
    date: str | None = None
    time: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    hour: str | None = None
    weekday: str | None = None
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
    leave_out: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Columns to use as features although they look like outcomes, ids or free text."""

    def chosen(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.model_fields_set & Mapping.model_fields.keys()}


class SavedMapping(Spec):
    """A confirmed mapping, with the headers by which next month's file is recognised."""

    headers: tuple[str, ...]
    mapping: Mapping


class FieldRule(Spec):
    column: str
    label: str
    group: Group = "factor"
    number: bool = False
    codes: dict[str, tuple[int | str, ...]] = {}
    """Codes by label. Any other code is missing. Empty where the values are labels already."""
    valid: tuple[float, float] | None = None
    missing: tuple[float, ...] = ()
    birth_year: bool = False
    each: bool = False
    """Describes each vehicle or person, and reaches the crash only through roll-ups."""
    needs: str | None = None
    unless: str | None = None
    """A column whose presence shows that this code list is for another header generation."""


class Rollup(Spec):
    """A crash's field from those of its vehicles or people. `first` takes the code list's earliest label."""

    label: str
    field: str
    how: Literal["any", "min", "max", "first", "count"]
    values: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = {}


class Match(Spec):
    column: str
    values: tuple[int | str, ...]


class Respelling(Spec):
    """Turns another generation's cells into today's, in a file that has `needs` and whose cells all `fit`."""

    columns: tuple[str, ...]
    needs: str
    fit: str = ".*"
    changes: dict[str, str]
    """Regular expressions and their replacements, applied in order."""


class Profile(Mapping):
    title: str = "Your own columns"
    credit: str = ""
    simulated: bool = False
    tables: dict[str, tuple[str, ...]]
    """Headers that identify each kind of table."""
    aliases: dict[str, tuple[str, ...]] = {}
    respellings: tuple[Respelling, ...] = ()
    key_is_unique: bool = True
    """False where ids may start again in each file, so that the date and time must agree too."""
    vehicle_key: str | None = None
    person_rows: bool = False
    """The main table has one row a person."""
    injury: str | None = None
    injury_levels: tuple[Level, ...] = ()
    """Each person's own severity, where the crash has a column of its own."""
    casualties: str | None = None
    road_users: dict[str, tuple[Match, ...]] = {}
    drivers: Match | None = None
    fields: tuple[FieldRule, ...] = ()
    rollups: tuple[Rollup, ...] = ()
    excluded: dict[str, str] = {}


@cache
def bundled_profiles() -> dict[str, Profile]:
    paths = sorted((DATA / "profiles").glob("*.toml"))
    return {
        path.stem: Profile.model_validate(tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths
    }
