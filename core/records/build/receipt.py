"""What the receipt says of ids, of missing columns, and of why each column is not a feature."""

import numpy as np

from core.language import Message, phrase
from core.notes import note
from core.records.build.links import Links
from core.records.dataset import Field
from core.records.profiles import CRASH, MADE_ID, PERSON, ROLES, Profile
from core.records.read import Table
from core.text import name_key

_NAMED = 5
COORDINATES = phrase("Coordinates: the district stands for place")
_ROLE_REASONS = {"key": phrase("The crash's id"), "severity": phrase("The severity itself")}
_ROLE_REASONS |= dict.fromkeys(("longitude", "latitude", "easting", "northing", "point"), COORDINATES)


def note_ids(links: Links, profile: Profile) -> None:
    """Say where ids are missing, made or used twice, and where a stacked file lacks a column with a role."""
    main, ids = links.tables[CRASH], links.reference
    if links.home(profile.key) and (rows := ids.isna().sum()):
        note(t"{rows:row} had a blank or spreadsheet-rounded id. Each counts as one crash.")
    if not profile.key_is_unique and len(again := ids[ids.notna() & ids.duplicated()]):
        examples = list(again[:_NAMED])
        note(
            t"{again:crash} had the id of another with a different date, time, place or content. Each counts "
            t"as a crash of its own, so check such ids as {examples:and}."
        )
    if profile.person_rows and (made := ids.str.startswith(f"{MADE_ID} ").sum()):
        note(t"{made:crash} had no id. Their rows were joined by date, time and place.")
    # Such a column is often only headed otherwise.
    for header in filter(main.has, profile.role_columns.values()) if len(main.files) > 1 else ():
        for file in np.array(main.files)[~main.files_with(header)]:
            note(t"“{file}” has no column “{header}”.")
    if PERSON in links.tables and (alone := (links.count(PERSON) == 0).sum()):
        note(t"The table of people has no row for {alone:crash}.")


def exclusions(tables: dict[str, Table], profile: Profile, fields: list[Field]) -> dict[str, Message]:
    """The reason for each column that no feature comes from."""
    used = {name_key(source) for each in fields if each.feature for source in each.sources}
    given = {rule.column: Message.of(t"Never recorded") for rule in profile.fields}
    for name, header in profile.role_columns.items():
        role, fixed = ROLES[name], _ROLE_REASONS.get(name)
        given[header] = Message.fixed(fixed) if fixed else Message.of(t"Read as the {role:phrase}")
    counts = [*level.columns for level in profile.levels]
    later = [(column, Message.fixed(reason)) for column, reason in profile.excluded.items()]
    later += [(column, Message.of(t"Outcome: it gives the severity")) for column in counts]
    later += [(column, Message.of(t"You left it out")) for column in profile.leave_out]
    reasons = {name_key(column): reason for column, reason in [*given.items(), *later]}
    unused = Message.of(t"Not used by the {profile.title:name} profile")
    headers = [*table.headers.items() for table in tables.values()]
    return {header: reasons.get(key, unused) for key, header in headers if key not in used}
