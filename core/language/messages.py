"""Sentences with named values, said now or stored to be said later."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from string import Formatter
from string.templatelib import Template
from typing import Any

from pydantic_core import to_jsonable_python

from core.language.catalogue import ENGLISH, current, speaking, translate
from core.language.formats import written


@dataclass(frozen=True)
class Message:
    """A sentence that has no language yet, and can be stored as JSON."""

    pattern: str
    values: dict[str, Any]

    @classmethod
    def of(cls, text: Template) -> Message:
        pattern, values = _parts(text)
        return cls(pattern, to_jsonable_python(values, fallback=lambda each: each.tolist()))

    @classmethod
    def fixed(cls, text: str) -> Message:
        return cls(pattern_of((text,), ()), {})


type Text = str | Template | Message
"""A string is already in its words, or is the analyst's own, and is never translated."""


def say(text: Text) -> str:
    """Text in the language being spoken."""
    if isinstance(text, str):
        return text
    pattern, values = (text.pattern, text.values) if isinstance(text, Message) else _parts(text)
    return "".join(
        _joined(words, "" if name is None else written(_said(values[name]), style or ""))
        for words, name, style, _ in Formatter().parse(translate(pattern))
    )


def english(text: Text) -> str:
    """Text in English, whatever is being spoken."""
    with speaking(ENGLISH):
        return say(text)


def quoted(text: str) -> str:
    """In the language's own quotation marks."""
    return say(t"“{text}”")


@cache
def name_of(expression: str) -> str:
    """What a catalogue calls a value: `dataset.name` is `dataset_name`."""
    return "_".join(re.findall(r"[a-z0-9]+", expression.lower()))


@cache
def pattern_of(strings: tuple[str, ...], slots: tuple[tuple[str, str], ...]) -> str:
    """A sentence's key in a catalogue, from its words and each value's expression and style."""
    fields = (f"{{{name_of(expression)}{style and ':'}{style}}}" for expression, style in slots)
    words = (each.replace("{", "{{").replace("}", "}}") for each in strings)
    return "".join(map("".join, zip_longest(words, fields, fillvalue="")))


def _parts(text: Template) -> tuple[str, dict[str, Any]]:
    slots = tuple((each.expression, each.format_spec) for each in text.interpolations)
    return pattern_of(text.strings, slots), {name_of(e.expression): e.value for e in text.interpolations}


def _said(value: Any) -> Any:
    return say(value) if isinstance(value, Template | Message) else value


def _joined(words: str, value: str) -> str:
    """French drops the e of `de` and `que` before a vowel, which only the value can show."""
    if words.endswith("e ") and current() == "fr" and re.match("(?i)[aeiouàâéèêîô]|heure", value):
        words = re.sub(r"(?i)\b(d|qu)e $", r"\1’", words)
    return words + value
