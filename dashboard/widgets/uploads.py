"""Files from the browser."""

from collections.abc import Callable, Hashable

import streamlit as st

from core.files import Upload
from core.language import Text, english, say
from dashboard.widgets.controls import pick

_SPELLINGS = {
    "date_order": (t"A date like 01/02", {"day-first": t"1 February", "month-first": t"January 2"}),
    "decimal": (t"A number like 1.234", {".": t"A decimal", ",": t"Over a thousand"}),
    "weekday_one": (t"Weekday number 1", {"sunday": t"Sunday", "monday": t"Monday", "tuesday": t"Tuesday"}),
}


def uploaded(label: Text, hint: Text = "") -> tuple[list[Upload], Hashable]:
    """The files, and a mark that changes when they do."""
    key = f"{english(label)} {st.session_state.get('uploads', 0)}"
    files = st.file_uploader(say(label), accept_multiple_files=True, key=key, help=say(hint) or None)
    return [Upload(file.name, file.getvalue()) for file in files], tuple(file.file_id for file in files)


def spellings() -> dict[str, str]:
    """Her answers to what a file may leave open."""
    answers = {
        name: pick(label, {"": t"Work it out"} | options, width=150)
        for name, (label, options) in _SPELLINGS.items()
    }
    return {name: answer for name, answer in answers.items() if answer}


def forget_uploads() -> None:
    """Empty every upload box."""
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.session_state.pop("read", None)


def once[T](slot: str, mark: Hashable, compute: Callable[[], T]) -> T:
    """Work on an upload, done again only when `mark` changes. It lasts for this visit and is nobody else's."""
    results = st.session_state.setdefault("read", {})
    if slot not in results or results[slot][0] != mark:
        results[slot] = mark, compute()
    return results[slot][1]
