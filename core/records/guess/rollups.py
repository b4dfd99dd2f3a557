"""What a guessed profile makes of a crash's several vehicles and people. None of it looks at severity."""

from core.language import phrase
from core.records import words
from core.records.ids import COMMON_FIELDS, free_id
from core.records.profiles import CRASH, PERSON, VEHICLE, FieldRule, Profile, Rollup
from core.records.read import Column

_COMMON_VALUES = 5  # Each gets a roll-up, and more would drown the other fields.
_ROLES = 3  # The commonest kinds of person, each of which gets its own ages.
_COUNTED = {VEHICLE: phrase("Number of vehicles"), PERSON: phrase("Number of people")}


def rollups_of(profile: Profile, columns: dict[str, tuple[str, Column]]) -> list[Rollup]:
    """`columns` has the kind of table and the cells of each field's column."""
    taken, found = {*COMMON_FIELDS, *(rule.id for rule in profile.fields)}, list[Rollup]()
    rules = [rule for rule in profile.fields if rule.column in columns]

    def add(name: str, rule: FieldRule, how: str, **settings: object) -> None:
        taken.add(made := free_id(name, taken))
        found.append(Rollup(id=made, field=rule.id, how="any").but(how=how, **settings))

    role = next((r for r in rules if r.each and profile.drivers and r.column == profile.drivers.column), None)
    for rule in (rule for rule in rules if rule.each):
        kind, column = columns[rule.column]
        if rule.number:
            add(f"lowest-{rule.id}", rule, "min")
            add(f"highest-{rule.id}", rule, "max")
            if (
                role
                and kind == columns[role.column][0]
                and (rule.birth_year or words.names(rule.column, "age"))
            ):
                for who in columns[role.column][1].counts.index[:_ROLES]:
                    add(f"lowest-{rule.id}-{who}", rule, "min", where={role.id: (who,)})
            continue
        values = list(rule.labels) or list(column.counts.index)
        for value in values[:_COMMON_VALUES]:
            add(f"{rule.id}-any-{value}", rule, "any", values=(value,))
        # What sets a crash apart is its lorry or its tree, and not the car that nearly every crash has.
        if len(values) > _COMMON_VALUES:
            add(f"rarest-{rule.id}", rule, "first", values=tuple(values[::-1]))
    for kind, label in _COUNTED.items():
        own = [rule for rule in rules if columns[rule.column][0] == kind != CRASH]
        if own and free_id(label) not in taken and (kind == VEHICLE or _lists_the_unhurt(profile)):
            found.append(Rollup(label=label, field=own[0].id, how="count"))
    return found


def _lists_the_unhurt(profile: Profile) -> bool:
    """A count of casualties alone would be an outcome."""
    levels = profile.injury_levels or (profile.levels if profile.injury else ())
    return any(level.harm == "none" for level in levels)
