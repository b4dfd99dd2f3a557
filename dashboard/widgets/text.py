"""Showing text and errors."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from string.templatelib import Template
from typing import Any

import streamlit as st

from core.errors import RoadlensError, UnsupportedError
from core.language import Text, say, speaking


def plain(text: Text) -> str:
    """Text for anything that renders Markdown, so that a label from a file cannot become an image or a link."""
    # Addresses and :shortcodes: are recognised even when escaped; an invisible joiner breaks them up.
    unlinked = re.sub(r"(?i)(:(?=[a-z/+])|@|www(?=\.))", "\\1\u2060", " ".join(say(text).split()))
    return re.sub(r"([!-.:-@\[-`{-~])", r"\\\1", unlinked)


def advice(message: str) -> str:
    """A message without the command line's options, which mean nothing on a page."""
    return plain(re.sub(r" \(--[^)]*\)", "", message))


def write(text: Template) -> None:
    """A paragraph of our own, which may hold Markdown."""
    st.markdown(say(text))


def button(label: Text, icon: str | None = None, **settings: Any) -> bool:
    """A button with a Material icon, by its name."""
    return st.button(plain(label), icon=icon and f":material/{icon}:", **settings)


def inform(text: Text, icon: str = "info") -> None:
    """A message that is nobody's fault."""
    st.info(advice(say(text)), icon=f":material/{icon}:")


@contextmanager
def spoken() -> Iterator[None]:
    """Speak this visitor's language. Fragments, dialogs and callbacks run apart, and need it too."""
    with speaking(st.session_state.get("language")):
        yield


def dialog(title: Text, contents: Callable[..., None], *values: Any, width: Any = "small") -> None:
    """Open a dialog."""
    st.dialog(say(title), width=width)(spoken()(contents))(*values)


@contextmanager
def explained() -> Iterator[None]:
    """Show a failure as a message in place, and let the rest of the page go on."""
    with spoken():
        try:
            yield
        except Exception as error:
            _show(error)


def _show(error: Exception) -> None:
    if isinstance(error, UnsupportedError):
        inform(str(error))
    elif isinstance(error, RoadlensError):
        st.error(advice(str(error)), icon=":material/error:")
    elif isinstance(error, MemoryError):
        st.error(say(t"There is not enough memory for this. Select fewer records."), icon=":material/error:")
    else:
        logging.getLogger("roadlens").exception("A page failed")
        st.error(
            say(t"Something went wrong here. Nothing stored has changed; the details are in the server's log.")
        )


def heading(title: Text, question: Text) -> None:
    """A page's title and the question that it answers."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(say(title), anchor=False, width="content")
        st.caption(say(question), width="stretch")
