"""The vocabulary in `data/words.toml`, as questions about a name or a value."""

import re
import tomllib
from functools import cache
from typing import Any

from core.base import DATA
from core.text import value_key, words_of

_LONGEST = 200  # Letters that are searched, so that a long cell cannot stall a pattern.


@cache
def vocabulary() -> dict[str, Any]:
    """The languages' words, then the headers of agencies that have no whole profile."""
    found, agencies = (
        tomllib.loads((DATA / name).read_text(encoding="utf-8"))
        for name in ("words.toml", "profiles/partial/headers.toml")
    )
    for agency in agencies.values():
        for section, entries in agency.items():
            for entry, patterns in entries.items():
                known = found.setdefault(section, {}).get(entry)
                # A role's generic names, such as "id", come last in its list and must stay behind these.
                found[section][entry] = [known[0], *patterns, *known[1:]] if known else patterns
    return found


@cache
def _patterns(section: str, entry: str) -> list[re.Pattern[str]]:
    texts = vocabulary()[section][entry]
    return [re.compile(r"\b(?:" + re.sub(r"(?<!\.)\*", r"\\w*", text) + r")\b") for text in texts]


@cache
def _any_of(section: str, entry: str) -> re.Pattern[str]:
    """An entry as one pattern, which is many times quicker where the order does not matter."""
    return re.compile(
        r"\b(?:" + "|".join(each.pattern.removeprefix(r"\b") for each in _patterns(section, entry)) + ")"
    )


def rank(text: str, entry: str, section: str = "names") -> int | None:
    """How early in an entry's list the text matches, or None."""
    words = words_of(text[:_LONGEST])
    return next((at for at, pattern in enumerate(_patterns(section, entry)) if pattern.search(words)), None)


def names(text: str, *entries: str) -> bool:
    """Whether a column's name has one of these meanings."""
    words = words_of(text[:_LONGEST])
    return any(_any_of("names", entry).search(words) for entry in entries)


def meaning(text: str, section: str) -> str | None:
    """The first entry of a section that the text matches."""
    words = words_of(text[:_LONGEST])
    return next((entry for entry in vocabulary()[section] if _any_of(section, entry).search(words)), None)


def harm_of(text: str) -> str | None:
    """`none`, `possible`, `slight`, `injured`, `serious` or `fatal`, if the words say."""
    plain = words_of(text[:_LONGEST])
    for aside in _patterns("names", "aside"):
        plain = aside.sub("", plain)
    harm = meaning(plain, "harm") or meaning(text, "harm")
    return harm and harm.split("_")[0]


def among(value: str, *entries: str) -> bool:
    """Whether a whole cell is in one of the plain lists: `missing`, `totals`, `yes` or `no`."""
    return any(value_key(value) in vocabulary()[entry] for entry in entries)


def position(text: str, entry: str) -> int | None:
    """Which of the `months` or `weekdays` a word names, from 0."""
    # Some agencies put a number first, so that the names sort.
    words = re.sub(r"^\d+ ", "", words_of(text))
    return next((at for at, starts in enumerate(vocabulary()[entry]) if re.match(starts, words)), None)
