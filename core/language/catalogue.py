"""Which language is being spoken, and its catalogue: a gettext file in `assets/locales`."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

lazy from babel.messages.mofile import write_mo
lazy from babel.messages.pofile import read_po

from core.base import ASSETS

LOCALES = ASSETS / "locales"
ENGLISH = "en_GB"
_SPOKEN = ContextVar("language", default=ENGLISH)


def current() -> str:
    """The code of the language being spoken, which is also its locale for numbers and dates."""
    return _SPOKEN.get()


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Say everything inside the block in a language. Other threads keep their own."""
    with _SPOKEN.set(language):
        yield


def phrase(text: str) -> str:
    """Mark fixed English text that is stored, so that catalogues list it. Show it with `translate`."""
    return text


def translate(text: str) -> str:
    """Fixed text in the language being spoken, or as it is if the catalogue lacks it."""
    return text and catalogue(current()).gettext(text)


@cache
def catalogue(language: str) -> gettext.NullTranslations:
    """A language's translations. The source is written in English, which needs none."""
    if language == ENGLISH:
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    write_mo(compiled, read_po(io.BytesIO((LOCALES / f"{language}.po").read_bytes())))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
