"""Dates, times, places and people that a file seems to have, and that its dataset would lack."""

from collections.abc import Callable

from core.notes import note
from core.records import words
from core.records.guess.columns import spelt_as_dates
from core.records.guess.naming import suited_by_name
from core.records.guess.thresholds import MOST
from core.records.parse import split_clock
from core.records.profiles import CRASH, PERSON, Mapping, Profile
from core.records.read import Column, Table

_PROBED = 400  # Distinct cells.
_YEARS = r"(19[5-9]|20[0-4])\d|"
_COORDINATES = r"-?\d{1,3}[.,]\d{5,}|.*\d[.,]\d{4,}[ ,;]+-?\d+[.,]\d{4}.*"


def note_suspects(tables: dict[str, Table], profile: Profile, chosen: Mapping) -> None:
    """Name the columns, and the option that settles each doubt. A role that she has answered is in no doubt."""
    main = tables[CRASH]
    if not (profile.date or profile.day or any(map(chosen.gives, ("date", "year", "month", "day")))):
        parts = [profile.year, profile.month]
        found = _suspected(main, profile, ("date", "year", "month", "day"), _looks_dated)
        if found := found if all(parts) else [*filter(None, parts), *found] if found or profile.month else []:
            note(
                t"The crashes have no full dates, though {found:and} may hold them. Name the column of the "
                t"date (--column date=COL), or those of the year, month and day."
            )
    timed = profile.time or profile.hour or split_clock(main[profile.date].probe())[1].filled.any()
    if not (timed or chosen.gives("time")) and (found := _suspected(main, profile, ("time", "hour"))):
        note(
            t"The crashes have no time of day, as {found:and} could not be read as one for certain. Write "
            t"times as 17:05, or name their column (--column time=COL)."
        )
    roles = ("longitude", "latitude", "easting", "northing", "point")
    if not any(getattr(profile, role) or chosen.gives(role) for role in roles):
        for table in tables.values():
            named = _suspected(table, profile, roles, lambda column: _matches(column, _COORDINATES))
            if found := [header for header in named if _matches(table[header], r"\D{0,12}\d.*\d{3}.*")]:
                note(
                    t"The crashes have no coordinates, though {found:and} may hold them. Name their columns "
                    t"(--column longitude=COL and latitude=COL, or easting and northing, or point for both)."
                )
    _note_people(tables, profile, chosen)


def _note_people(tables: dict[str, Table], profile: Profile, chosen: Mapping) -> None:
    people = tables.get(PERSON, tables[CRASH])
    found = [h for h in people.headers.values() if words.names(h, "age", "sex") and people[h].filled.any()]
    if profile.injury or not found:
        return
    if profile.person_rows or PERSON in tables:
        note(
            t"The rows with {found:and} are people, but no column was understood as each one's injury, so "
            t"casualties cannot be told apart. If there is one, make it the severity (--severity)."
        )
    elif not (profile.key or chosen.gives("key") or profile.severity_also):
        note(
            t"Each row counts as a crash, though {found:and} may describe people. If a crash can have several "
            t"rows, name its id (--column key=COL)."
        )
    elif profile.key and not chosen.gives("key") and (own := [h for h in found if not words.names(h, "party")]):
        note(
            t"Each row counts as a crash, as no “{profile.key}” is repeated, though {own:and} may describe "
            t"people. If that column numbers the people, name the crash's id (--column key=COL)."
        )


def _suspected(
    table: Table, profile: Profile, roles: tuple[str, ...], looks: Callable[[Column], bool] = lambda _: False
) -> list[str]:
    """The filled columns with no role that are named or look like one of these."""
    named = {*suited_by_name(table, role) for role in roles}
    free = (h for h in table.headers.values() if h not in profile.role_columns.values())
    own = (h for h in free if not words.names(h, "birth", "made", "party", "weekday", "quantity"))
    return [h for h in own if (h in named or looks(table[h])) and table[h].filled.any()]


def _looks_dated(column: Column) -> bool:
    return _matches(column, _YEARS) or spelt_as_dates(column.probe())


def _matches(column: Column, pattern: str) -> bool:
    texts = column.values[:_PROBED]
    return bool(texts[texts != ""].str.fullmatch(pattern).mean() > MOST)
