"""The stable ids of a dataset's columns and values. `dataset.glossary` has the labels to show for them.

A value that a profile decodes has an id. Any other is the file's own text, which nothing rewords.
"""

from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from core.text import slug, value_key

SEVERITY, DATE, LON, LAT = "severity", "date", "lon", "lat"
CRASH_KEY, REFERENCE, IS_DRIVER = "crash", "reference", "driver"
KILLED, SERIOUSLY_HURT, CASUALTIES = "killed", "seriously hurt", "casualties"
HARM_COUNTS = (KILLED, SERIOUSLY_HURT, CASUALTIES)
ADJUSTED = "adjusted severe"
ROAD, KM = "road name", "road km"
PARTIES = "parties involved"
"""How many of each of the `MODES` a crash had, as one digit each, the first mode's last."""
ROLE_COLUMNS = (
    SEVERITY,
    ADJUSTED,
    ROAD,
    KM,
    PARTIES,
    DATE,
    LON,
    LAT,
    CRASH_KEY,
    REFERENCE,
    IS_DRIVER,
    *HARM_COUNTS,
)

TIME = "time"
CONTEXT, DISTRICT, ROAD_USER = "urban-or-rural", "district", "road-user"
HOUR, WEEKDAY, MONTH, YEAR = "hour", "weekday", "month", "year"
HOLIDAY, DAYLIGHT_SAVING, DAY_OR_NIGHT = "public-holiday", "daylight-saving", "day-or-night"
COMMON_FIELDS = (CONTEXT, DISTRICT, ROAD_USER, HOUR, WEEKDAY, MONTH, YEAR, HOLIDAY, DAYLIGHT_SAVING)

URBAN, RURAL, YES, NO, OTHER, SEVERE = "urban", "rural", "yes", "no", "other", "severe"
AGE, SEX = "age", "sex"
MODES = ["pedestrian", "cyclist", "motorcyclist", "car-occupant", "goods", "bus", OTHER]
"""Ways of travelling, lightest first."""
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
]


HEAVY_VEHICLE = "heavy-vehicle"


def involving(road_user: str) -> str:
    """The field that says whether a crash had such a road user."""
    return f"{road_user}-involved"


def free_id(label: str, taken: Container[str] = ROLE_COLUMNS) -> str:
    """An id for a new field."""
    found = slug(label)
    while found in taken or found in ROLE_COLUMNS:
        found += "-as-recorded"
    return found


def field_id(name: str) -> str:
    """A column's id, from that or from the label that the id was made from."""
    return name if name in ROLE_COLUMNS else free_id(name)


def value_ids(texts: Iterable[str], known: Iterable[str]) -> list[str]:
    """The known value that each text names, in any spelling or by its first label; else the text."""
    spelt = _spellings(tuple(known))
    return [spelt.get(text) or spelt.get(value_key(text)) or spelt.get(slug(text), text) for text in texts]


@lru_cache(maxsize=256)
def _spellings(values: tuple[str, ...]) -> dict[str, str]:
    """Kept, as every prediction asks again for each field."""
    return {key(value): value for key in (slug, value_key, str) for value in values}


def _checked(name: str, checking: ValidationInfo) -> str:
    return checking.context.field_named(name) if checking.context else field_id(name)


type FieldId = Annotated[str, AfterValidator(_checked)]
"""A setting that names a field. A label will do, and becomes the id."""
type Id = Annotated[str, AfterValidator(slug)]
"""Likewise for a level, an outcome or a road user."""
