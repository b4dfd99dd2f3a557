"""The analyst's own choices: remembered from earlier files, checked, and completed."""

from collections.abc import Sequence

from core.errors import InputError, require_choice
from core.language import listing, phrase, say, translate
from core.records import words
from core.records.build.casualties import columns_by_harm
from core.records.build.severity import unlisted
from core.records.guess.levels import check_levels, merged_counts, named_in_words
from core.records.guess.naming import named
from core.records.guess.roles import context_values
from core.records.guess.severity import levels_from_words, pooled
from core.records.guess.thresholds import MOST_SPELLINGS
from core.records.profiles import BLANK, ROLES, Level, Mapping, Profile, SavedMapping, bundled_profile
from core.records.read import Column, Table, column_of
from core.text import name_key, value_key

# What she said of one column's values does not carry over to another column or scale.
_FOLLOWERS = {
    "severity": ("levels", "ignored", "severe_from", "counts"),
    "levels": ("ignored", "severe_from", "counts"),
    "context": ("urban", "rural", "urban_up_to"),
    "urban": ("urban_up_to",),
    "urban_up_to": ("context", "urban", "rural"),
}


_SETTINGS = {
    **{"levels": phrase("Levels"), "ignored": phrase("Severities left out"), "counts": phrase("Counts of")},
    **{"severe_from": phrase("Severe from"), "date_order": phrase("Dates"), "decimal": phrase("Decimal mark")},
    **{"weekday_one": phrase("Weekday 1"), "crs": phrase("Grid"), "country": phrase("Country")},
    **{"urban": phrase("Urban"), "rural": phrase("Rural"), "urban_up_to": phrase("Urban up to")},
    **{"leave_out": phrase("Left out"), "keep": phrase("Used after all"), "merges": phrase("Values merged in")},
}


def remembered(saved: SavedMapping, chosen: Mapping, tables: list[Table]) -> Mapping:
    """Her choices, over those that she made for an earlier file with these headers."""
    earlier, headers = saved.mapping, {*table.headers for table in tables}
    for name in filter(earlier.gives, ("leave_out", "keep")):
        earlier = earlier.but(
            **{name: [header for header in getattr(earlier, name) if name_key(header) in headers]}
        )
    changed = [
        name for name in filter(chosen.gives, _FOLLOWERS) if getattr(chosen, name) != getattr(earlier, name)
    ]
    return earlier.without(*[*_FOLLOWERS[name] for name in changed]) | chosen


def checked(chosen: Mapping, tables: list[Table]) -> Mapping:
    """Her choices, once no column in them is mistyped, with the speed limit that a proxy needs."""
    for header in (*chosen.role_columns.values(), *chosen.leave_out, *chosen.keep):
        column_of(tables, header)
    if chosen.context or not chosen.urban_up_to:
        return chosen
    if limit := next(filter(None, (named(table, "speed_limit") for table in tables)), None):
        return chosen.but(context=limit)
    raise InputError(t"No speed limit column was found to stand in for urban and rural. Name it (--context).")


def with_values(chosen: Mapping, tables: list[Table]) -> Mapping:
    """Choices with the levels and urban values that follow from a chosen column."""
    if chosen.severity and not chosen.levels:
        chosen = chosen.but(levels=levels_from_words(column_of(tables, chosen.severity), chosen.severity))
    if chosen.context and not (chosen.urban or chosen.rural):
        chosen |= context_values(chosen.context, column_of(tables, chosen.context))
    return chosen


def merged_levels(chosen: Mapping, counted: Sequence[Level]) -> Mapping:
    """The settings for levels that she gave in the labels of those that come from counts."""
    levels = not chosen.severity and counted and merged_counts(chosen.levels, counted)
    return Mapping(levels=tuple(levels), counts=columns_by_harm(counted)) if levels else Mapping()


def with_checked_levels(profile: Profile, chosen: Mapping, tables: list[Table]) -> tuple[Profile, Mapping]:
    """Both, once her levels are known to fit, with the values that those leave out."""
    if profile.severity and any(level.values for level in chosen.levels):
        column = column_of(tables, profile.severity)
        column = pooled(tables, profile) if profile.severity_also else column
        own = bundled_profile(profile.id) if profile.id else None
        same = own and name_key(own.severity or "") == name_key(profile.severity)
        profile = named_in_words(profile, own.levels if own and same else ())
        check_levels(column, profile.levels, profile.severe_from)
        chosen = Mapping(ignored=unlisted(column, profile.levels)) | chosen
        return profile.but(ignored=chosen.ignored), chosen
    if profile.severe_from and profile.levels:
        require_choice(
            t"level to count as severe", profile.severe_from, [each.id for each in profile.levels[1:]]
        )
    return profile, chosen


def holder_of(levels: Sequence[Level], tables: list[Table], guessed: str | None) -> str | None:
    """The severity column, where only its levels were given."""
    values = {value_key(value) for level in levels for value in level.values if value != BLANK}
    if not values:
        return None
    names = [guessed] if guessed else []
    held = {}
    for table in tables:
        for header in (
            header for header in table.headers.values() if len(table[header].values) < MOST_SPELLINGS
        ):
            held[header] = len(values & set(map(value_key, table[header].counts.index)))
            # Small numbers are found in many columns, so for them the name must fit too.
            if words.names(header, "severity") or (held[header] > 1 and not all(map(str.isdigit, values))):
                names.append(header)
    if not names:
        raise InputError(t"Say which column holds these levels (--severity).")
    return max(names, key=lambda header: held.get(header, 0))


def in_codes(level: Level, profile: Profile, column: Column) -> Level:
    """A level that was given in a bundled profile's labels, such as `Serious+Fatal`, in the files' codes."""
    present = set(map(value_key, column.counts.index))
    found = {each: [value for value in each.values if value_key(value) in present] for each in profile.levels}
    codes = {value_key(each.label): values or each.values[:1] for each, values in found.items()}
    return level.but(
        values=tuple(code for value in level.values for code in codes.get(value_key(value), [value]))
    )


def in_words(chosen: Mapping) -> str:
    """Her choices, to be shown."""
    parts = []
    for name, value in chosen.chosen().items():
        if name == "levels":
            value = [each.label for each in value]
        if name in ROLES or (name in _SETTINGS and value):
            label = translate(ROLES.get(name) or _SETTINGS[name])
            shown = listing(value) if isinstance(value, tuple | list | dict) else str(value)
            parts.append(say(t"{label:lower} “{shown}”" if value else t"no {label:lower}"))
    return "; ".join(parts)
