"""A severity scale from the columns that count casualties."""

from collections import abc
from typing import Any

import numpy as np

from core.language import phrase
from core.records import words
from core.records.build.casualties import NEARLY_ALL, added, share_within
from core.records.dataset import Scale
from core.records.parse import is_answer, is_count, read_counts
from core.records.profiles import HARMS, Level
from core.records.read import Table

_LARGE, _STRAY_LARGE = 5, 3  # A count is seldom above the first, and may be so in this many rows.
_WITHIN_TOTAL, _WITHIN_PART = 0.3, 0.8  # A column's people who must fit within another's to be counted there.
_UNEXPLAINED = 0.005  # The share of injury crashes with no finer count that is only slips.


def levels_from_counts(table: Table) -> tuple[Level, ...]:
    """A level for each kind of casualty that columns count. Of several, the 30-day total is taken."""
    found: dict[str, dict[str, np.ndarray]] = {}
    empty: dict[str, dict[str, np.ndarray]] = {}
    for header in table.headers.values():
        harm = words.harm_of(header)
        if harm in (None, "none") or words.names(header, "age", "not_harm", "not_count"):
            continue
        if words.names(header, "severity") and not words.names(header, "quantity"):
            continue
        if words.names(header, "vague") and not table[header].isin(["0", ""]).any():
            continue
        if is_count(table[header]) or is_answer(table[header]):
            counts = read_counts(table[header])
            # A fatality's serial number, or the hour of death, is mostly large.
            if (counts > _LARGE).sum() <= max((counts > 0).sum() / 2, _STRAY_LARGE):
                found.setdefault(str(harm), {})[header] = counts
        elif not table[header].filled.any():
            empty[str(harm)] = {header: np.zeros(len(table))}
    # Where a blank means none, an empty column of deaths is a month without any, and the next may have some.
    if found and not any(table[h].isin(["0", "no", "n"]).any() for counts in found.values() for h in counts):
        found = empty | found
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
        enough = _WITHIN_TOTAL if group is not None and groups == [None] else _WITHIN_PART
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
    elif "slight" in parts and unexplained.sum() <= _UNEXPLAINED * (counts["injured"] > 0).sum():
        del parts["injured"]
    else:
        for harm in lesser:
            del parts[harm]


def scale_from_counts(headers: abc.Mapping[Any, tuple[str, ...]]) -> tuple[Level, ...]:
    """The levels that follow from the column, or columns, that count each kind of harm."""
    given = {harm: headers[harm] for harm in HARMS if harm in headers}
    found = [Level(label=HARMS[harm], count=each[0], plus=each[1:], harm=harm) for harm, each in given.items()]
    if not found:
        return ()
    # Without a count of the slightly hurt, a row of zeros does not show that nobody was.
    if headers.keys() & {"slight", "injured"}:
        return (Level(label=phrase("Damage only"), harm="none"), *found)
    return (Level(label=Scale.either(found[0].id, found[0].label).labels[0]), *found)
