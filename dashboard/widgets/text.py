"""Showing text and errors."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import RoadlensError, UnsupportedError


def plain(text: object) -> str:
    """Text for anything that renders Markdown, so that a label from a file cannot become an image or a link."""
    # Addresses and :shortcodes: are recognised even when escaped; an invisible joiner breaks them up.
    unlinked = re.sub(r"(?i)(:(?=[a-z/+])|@|www(?=\.))", "\\1\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def advice(message: str) -> str:
    """A message without the command line's options, which mean nothing on a page."""
    return plain(re.sub(r" \(--[^)]*\)", "", message))


@contextmanager
def explained() -> Iterator[None]:
    """Show a failure as a message in place, and let the rest of the page go on."""
    try:
        yield
    except RoadlensError as error:
        message = advice(str(error))
        if isinstance(error, UnsupportedError):
            st.info(message, icon=":material/info:")
        else:
            st.error(message, icon=":material/error:")
    except MemoryError:
        st.error("There is not enough memory for this. Select fewer records.", icon=":material/error:")
    except Exception:
        logging.getLogger("roadlens").exception("A page failed")
        st.error("Something went wrong here. Nothing stored has changed; the details are in the server's log.")


def heading(title: str, question: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(title, anchor=False, width="content")
        st.caption(question, width="stretch")
