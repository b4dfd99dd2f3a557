"""Which language is being spoken, and its catalogue: a gettext file in `assets/locales`."""

import gettext
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from babel import Locale
lazy from babel.messages.mofile import write_mo
lazy from babel.messages.pofile import read_po

from core.base import ASSETS

LOCALES = ASSETS / "locales"
ENGLISH = "en_GB"
_SPOKEN: ContextVar[str | None] = ContextVar("language", default=None)


def current() -> str:
    """The code of the language being spoken, which is also its locale for numbers and dates."""
    return _SPOKEN.get() or _usual()


@cache
def _usual() -> str:
    return locale_of(os.environ.get("ROADLENS_LANGUAGE", "")) or ENGLISH


def languages() -> dict[str, str]:
    """Each language's own name for itself, by its short code."""
    locales = map(Locale.parse, _locales())
    return {each.language: str(each.language_name).capitalize() for each in locales}


def locale_of(language: str) -> str | None:
    """`pt_PT` for `pt`, if there is such a catalogue."""
    return next((each for each in _locales() if language in (each, each.split("_")[0])), None)


def _locales() -> list[str]:
    return [ENGLISH, *sorted(path.stem for path in LOCALES.glob("*.po"))]


@contextmanager
def speaking(language: str | None) -> Iterator[None]:
    """Say everything inside the block in a language, such as `fr`. Other threads keep their own.

    >>> with core.speaking("fr"):
    ...     core.sample().label("light")
    'Luminosité'
    """
    with _SPOKEN.set(locale_of(language or "") or current()):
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
