"""Severity levels as an analyst gives them: typed, merged and checked."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from core.errors import InputError, require_choice
from core.language import listing, phrase, translate
from core.records import words
from core.records.build.severity import unlisted
from core.records.profiles import BLANK, MOST_LEVELS, Level, Profile
from core.records.read import Column
from core.text import slug, value_key

_LEAST, _LESS, _MIDDLE = phrase("Least severe"), phrase("Less severe"), phrase("Moderately severe")
_MORE, _MOST = phrase("More severe"), phrase("Most severe")
# Codes give an order and no meaning: the worst of a month's may be a serious injury, and not a death.
_BY_PLACE = {
    2: (_LESS, _MORE),
    3: (_LEAST, _MIDDLE, _MOST),
    4: (_LEAST, _LESS, _MORE, _MOST),
    5: (_LEAST, _LESS, _MIDDLE, _MORE, _MOST),
}


def parse_levels(text: str) -> tuple[Level, ...]:
    """Levels as typed on the command line: `3,2,1`, or named and merged, as in `Slight=1+2,Serious=3`."""
    levels = []
    for part in text.split(","):
        label, _, values = part.strip().rpartition("=")
        found = tuple(value.strip() for value in re.split(r"\+(?=.)", values))
        levels.append(
            Level(label=label.strip() or found[0].replace("_", " "), values=found).but(harm=words.harm_of(part))
        )
    return tuple(levels)


def named_in_words(profile: Profile, known: Sequence[Level] = ()) -> Profile:
    """Levels given as bare numbers are named as their code is among those `known`, or else by their place."""
    levels, severe_from = list(profile.levels), profile.severe_from
    for at, (level, label) in enumerate(zip(profile.levels, _BY_PLACE.get(len(levels), ()), strict=False)):
        if re.fullmatch(r"-?\d+", level.label) and slug(label) not in {each.id for each in levels}:
            same = next((each for each in known if set(level.values) <= set(each.values)), None)
            levels[at] = same.but(values=level.values) if same else level.but(label=label, id=slug(label))
            severe_from = levels[at].id if severe_from == level.id else severe_from
    return profile if levels == list(profile.levels) else profile.but(levels=levels, severe_from=severe_from)


def merged_counts(wanted: Sequence[Level], counted: Sequence[Level]) -> tuple[Level, ...] | None:
    """Counted levels merged as she asks, or None if she names other values than their labels."""
    places = {level.id: at for at, level in enumerate(counted)}
    groups = [sorted(places.get(slug(value), -1) for value in level.values) for level in wanted]
    order = [*group for group in groups]
    if not (order and all(groups) and min(order) >= 0 and counted[-1].count):
        return None
    if len(groups) < 2 or order != list(range(order[0], len(counted))):
        labels = [translate(level.label) for level in counted]
        raise InputError(
            t"The levels that come from counts are {labels:and}. Keep that "
            t"order and at least two levels. Neighbours may be merged, and only the lowest left out."
        )
    return tuple(
        _as_one([counted[at] for at in group], level.label) for level, group in zip(wanted, groups, strict=True)
    )


def merged_downwards(counted: Sequence[Level], labels: Collection[str]) -> tuple[Level, ...]:
    """Counted levels, with those of these labels each merged into the one below."""
    starts = [at for at, level in enumerate(counted) if level.label not in labels]
    groups = [counted[start:end] for start, end in pairwise([*starts, len(counted)])]
    return tuple(_as_one(g, listing((each.label for each in g), last="or").capitalize()) for g in groups)


def _as_one(group: Sequence[Level], label: str) -> Level:
    headers = tuple(header for level in group for header in level.columns)
    return group[0].but(label=label, id=slug(label), plus=headers[1:] if group[0].count else ())


def check_levels(column: Column, levels: Sequence[Level], severe_from: str | None) -> None:
    """Refuse a scale that an analyst has mistyped."""
    ids = [level.id for level in levels]
    keys = [value_key(value) for level in levels for value in level.values]
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise InputError(
            t"A severity scale has two to five levels, not {len(levels)}. Merge values or add some."
        )
    if len(set(ids)) < len(ids) or len(set(keys)) < len(keys):
        raise InputError(t"Each severity value and each level's name may be given only once.")
    present = {value_key(value) for value in column.values.tolist()} | {BLANK}
    for value in (*level.values for level in levels):
        # A level that this month lacks is fine; one beside a value left over is a slip of the keyboard.
        if value_key(value) not in present and unlisted(column, levels):
            require_choice(t"severity value", value, column.counts.index)
    if severe_from:
        require_choice(t"level to count as severe", severe_from, ids[1:])
