"""Severity scales: from a column of words or codes, or from casualty counts."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from core.errors import InputError, require_choice
from core.records import words
from core.records.casualties import (
    NEARLY_ALL,
    added,
    counted_levels,
    is_answer,
    read_counts,
    share_within,
    worst_counted,
)
from core.records.dataset import Scale
from core.records.linking import Links
from core.records.profile import HARMS, PERSON, Harm, Level, Profile
from core.records.table import Column, Table
from core.text import listing, value_key, words_of

BLANK = "(blank)"
MOST_LEVELS = 5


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


def levels_from_words(column: Column) -> tuple[Level, ...]:
    """The values that say how severe they are, in order, under their commonest spelling."""
    harms = {value: words.harm_of(value) for value in column.counts.index[:100]}
    letters = words.vocabulary()["kabco"]
    given = {value.lower() for value in harms}
    if len(given) > 2 and given <= letters.keys() and ("o" in given or {"k", "a"} <= given):
        harms = {value: letters[value.lower()] for value in harms}
    grouped = {harm: tuple(value for value in harms if harms[value] == harm) for harm in HARMS}
    levels = [
        Level(label=_label(values, harm), values=values, harm=harm)
        for harm, values in grouped.items()
        if values
    ]
    return tuple(level for level in levels if len(levels) <= MOST_LEVELS or level.harm != "injured")


def _label(values: tuple[str, ...], harm: Harm) -> str:
    """“Minor” would misname a level that holds “Medical treatment” too."""
    return values[0] if all(words_of(values[0]) in words_of(value) for value in values) else HARMS[harm]


def levels_from_counts(table: Table) -> tuple[Level, ...]:
    """A level for each kind of casualty that columns count. Of several, the 30-day total is taken."""
    found: dict[str, dict[str, np.ndarray]] = {}
    for header in table.headers.values():
        harm = words.harm_of(header)
        if harm in (None, "none") or words.names(header, "age", "not_harm", "not_count"):
            continue
        if words.names(header, "severity") and not words.names(header, "quantity"):
            continue
        if is_count(table[header]) or is_answer(table[header]):
            counts = read_counts(table[header])
            # A fatality's serial number, or the hour of death, is mostly large.
            if (counts > 5).sum() <= max((counts > 0).sum() / 2, 3):
                found.setdefault(str(harm), {})[header] = counts
    parts = {harm: _parts(counts) for harm, counts in found.items()}
    if "injured" in parts:
        _settle_injured(parts, {harm: added([found[harm][h] for h in parts[harm]]) for harm in parts})
    return scale_from_counts(parts)


def _parts(counts: dict[str, np.ndarray]) -> tuple[str, ...]:
    """The columns that count everybody once: a total, or else the parts that add up to one."""
    merits = {h: (words.names(h, "thirty_days"), not words.names(h, "mixed_harm")) for h in counts}
    alike = [header for header in counts if merits[header] == max(merits.values())]
    # Beside "slightly injured", a bare "light" counts vehicles.
    explicit = [
        h for h in alike if words.names(h, "injury", "outcome") or words.rank(h, "injured", "harm") is not None
    ]
    if words.harm_of(alike[0]) != "fatal" and not all(words.names(header, "group") for header in explicit):
        alike = explicit
    first, *others = sorted(alike, key=lambda h: (-np.nansum(counts[h]), words.names(h, "group", "flag")))
    parts = [first]
    for header in others:
        group, groups = words.rank(header, "group"), [words.rank(part, "group") for part in parts]
        # In a short file, every passenger may have died beside a driver, so the names count first.
        sibling = None not in (group, groups[0]) and group not in groups
        enough = 0.3 if group is not None and groups == [None] else 0.8
        if sibling or share_within(counts[header], added([counts[part] for part in parts])) < enough:
            parts.append(header)
    return tuple(parts)


def _settle_injured(parts: dict[str, tuple[str, ...]], counts: dict[str, np.ndarray]) -> None:
    """Beside finer counts, "injured" may be a class of its own, a part, their total, or a larger total."""
    lesser = [harm for harm in ("possible", "slight") if harm in parts]
    if not lesser:
        return
    finer = added([counts[harm] for harm in parts if harm != "injured"])
    unexplained = (counts["injured"] > 0) & ~(finer > 0)
    if share_within(counts[lesser[-1]], counts["injured"]) < NEARLY_ALL:
        own_class = share_within(counts["injured"], finer) < NEARLY_ALL
        injured = parts.pop("injured")
        if own_class:
            parts["slight"] = parts.get("slight", ()) + injured
    elif "slight" in parts and unexplained.sum() <= 0.005 * (counts["injured"] > 0).sum():
        del parts["injured"]
    else:
        for harm in lesser:
            del parts[harm]


def merged_counts(wanted: Sequence[Level], counted: Sequence[Level]) -> tuple[Level, ...] | None:
    """Counted levels merged as she asks, or None if she names other values than their labels."""
    places = {value_key(level.label): at for at, level in enumerate(counted)}
    groups = [sorted(places.get(value_key(value), -1) for value in level.values) for level in wanted]
    order = [*group for group in groups]
    if not (order and all(groups) and min(order) >= 0 and counted[-1].count):
        return None
    if len(groups) < 2 or order != list(range(order[0], len(counted))):
        raise InputError(
            f"The levels that come from counts are {listing(level.label for level in counted)}. Keep that "
            "order and at least two levels. Neighbours may be merged, and only the lowest left out."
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
    return group[0].but(label=label, plus=headers[1:] if group[0].count else ())


def scale_from_counts(headers: Mapping[Any, tuple[str, ...]]) -> tuple[Level, ...]:
    """The levels that follow from the column, or columns, that count each kind of harm."""
    found = [
        Level(label=HARMS[harm], count=headers[harm][0], plus=headers[harm][1:], harm=harm)
        for harm in HARMS
        if harm in headers
    ]
    if not found:
        return ()
    # Without a count of the slightly hurt, a row of zeros does not show that nobody was.
    if headers.keys() & {"slight", "injured"}:
        return (Level(label="Damage only", harm="none"), *found)
    return (Level(label=f"Not {found[0].label.lower()}"), *found)


def is_count(column: Column) -> bool:
    if len(column.values) > 200:
        return False
    counts = column.counts
    return bool(counts[counts.index.str.fullmatch(r"\d{1,3}")].sum() >= 0.95 * counts.sum() > 0)


def level_of(column: Column, levels: Sequence[Level]) -> np.ndarray:
    """Each cell's position in the scale, or NaN."""
    keys = {"" if v == BLANK else value_key(v): at for at, level in enumerate(levels) for v in level.values}
    return column.each(lambda text: keys.get(value_key(text)), np.float32)


def row_levels(table: Table, profile: Profile) -> np.ndarray | None:
    """Each row's level, if this table gives severity."""
    if any(table.has(level.count) for level in profile.levels):
        return worst_counted(profile.levels, lambda header: read_counts(table[header]))
    return level_of(table[profile.severity], profile.levels) if table.has(profile.severity) else None


def crash_levels(links: Links, profile: Profile) -> tuple[np.ndarray, list[str]]:
    """Each crash's level, or NaN: that of its worst casualty. Also notes for the receipt."""
    levels = profile.levels
    if any(level.count for level in levels):
        return counted_levels(links, levels)
    kind = links.home(profile.severity)
    if kind is None:
        raise InputError(_no_column(links, profile))
    column = links.tables[kind][profile.severity]
    _check_values(column, profile)
    # She knows what she merged herself, but not what the words did.
    worded = [value for value in column.counts.index[:100] if words.harm_of(value)]
    held = {each.label: [f"“{v}”" for v in worded if v in each.values] for each in levels}
    notes = [f"“{label}” holds {listing(held[label])}." for label in HARMS.values() if held.get(label, [])[1:]]
    return links.reduce(kind, level_of(column, levels), np.fmax), notes


def person_levels(links: Links, profile: Profile) -> tuple[np.ndarray, Sequence[Level]] | None:
    """Each person's level and their scale, if the files give them."""
    people = links.tables.get(PERSON)
    if people and people.has(profile.injury):
        levels = profile.injury_levels or profile.levels
        return level_of(people[profile.injury], levels), levels
    return None


def scale_of(levels: Sequence[Level], used: Sequence[str], severe_from: str | None) -> Scale:
    """The scale of the levels that occur. Some level is always below "severe", unless there is only one."""
    labels = [level.label for level in levels]
    if severe_from in labels[1:]:
        start = labels.index(severe_from)
    elif all(level.harm for level in levels[1:]):
        start = next(
            (at for at, level in enumerate(levels) if level.harm in ("serious", "fatal")), len(levels) - 1
        )
    else:
        start = max(len(levels) - 2, 1)
    kept = [label for label in labels if label in used]
    below = sum(labels.index(label) < start for label in kept)
    return Scale(levels=tuple(kept), severe_from=min(max(below, 1), len(kept) - 1))


def unlisted(column: Column, levels: Sequence[Level]) -> tuple[str, ...]:
    """The recorded values that no level holds."""
    keys = {value_key(value) for level in levels for value in level.values}
    return tuple(value for value in column.counts.index if value_key(value) not in keys)


def check_levels(column: Column, levels: Sequence[Level], severe_from: str | None) -> None:
    """Refuse a scale that an analyst has mistyped."""
    labels = [level.label for level in levels]
    keys = [value_key(value) for level in levels for value in level.values]
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise InputError(
            f"A severity scale has two to five levels, not {len(levels)}. Merge values or add some."
        )
    if len(set(labels)) < len(labels) or len(set(keys)) < len(keys):
        raise InputError("Each severity value and each level's name may be given only once.")
    present = {value_key(value) for value in column.values.tolist()} | {BLANK}
    for value in (*level.values for level in levels):
        # A level that this month lacks is fine; one beside a value left over is a slip of the keyboard.
        if value_key(value) not in present and unlisted(column, levels):
            require_choice("severity value", value, column.counts.index)
    if severe_from:
        require_choice("level to count as severe", severe_from, labels[1:])


def _check_values(column: Column, profile: Profile) -> None:
    left_out = Level(label="Left out", values=profile.ignored)
    if unknown := [f"“{value}”" for value in unlisted(column, [*profile.levels, left_out])]:
        problem = (
            f"It is not clear how severe {listing(unknown)} in “{profile.severity}” should count."
            if profile.levels
            else f"The order of {listing(unknown)} in “{profile.severity}” is never guessed."
        )
        raise InputError(
            f"{problem} Give the levels from least to most severe (--levels); others are left out."
        )


def _no_column(links: Links, profile: Profile) -> str:
    if profile.severity:
        return f"These files lack the severity column “{profile.severity}”. Add the table that holds it."
    headers = listing((*table.headers.values() for table in links.tables.values()), most=30)
    return f"No column of severity or casualty counts was found. Choose one (--severity) from {headers}."
