"""Who is looking, at which workspace and which records."""

from pathlib import Path

import streamlit as st

from core.errors import InputError
from core.records.dataset import Dataset
from core.workspace.workspace import Workspace, default_root
from dashboard import gate
from dashboard.widgets.text import plain


@st.cache_resource(max_entries=32, show_spinner=False)
def _open(root: Path) -> Workspace:
    """One object a folder. It holds every cache, so people with different folders share nothing."""
    opened = Workspace(root)
    for jobs in opened.jobs.values():
        jobs.resume_interrupted()
    return opened


def sign_in() -> Workspace:
    """This visitor's workspace. The gate has already turned away those who have none."""
    root: Path | None = default_root()
    if team := gate.team():
        root = team.workspace_of(st.user, default_root())
        st.sidebar.button(plain(t"Sign out {st.user.get('email', '')}"), on_click=st.logout, type="tertiary")
    if root is None:
        raise InputError(t"Your sign-in could not be confirmed. Sign out, then sign in again.")
    st.session_state["workspace"] = _open(root)
    return workspace()


def workspace() -> Workspace:
    """This visitor's."""
    return st.session_state["workspace"]


def records() -> Dataset:
    """The sidebar's dataset, with its filters applied."""
    return st.session_state["records"]


def choose_next(key: str, value: object) -> None:
    """Set a widget that is already drawn: it takes the value on the next run."""
    st.session_state[f"next {key}"] = value


def take_choice(key: str) -> bool:
    """Call before drawing a widget that `choose_next` may have set."""
    if waiting := f"next {key}" in st.session_state:
        st.session_state[key] = st.session_state.pop(f"next {key}")
    return waiting
