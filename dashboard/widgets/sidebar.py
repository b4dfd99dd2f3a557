"""The dataset and the filters. They live in the address, so they survive navigation and reload."""

from functools import partial
from typing import Any

import streamlit as st

from core.language import say
from core.records.dataset import Dataset, Selection
from core.records.ids import CONTEXT, DATE, DISTRICT, ROAD_USER
from core.workspace.workspace import Workspace
from dashboard.widgets import session
from dashboard.widgets.controls import by_label, pick_any, pick_some
from dashboard.widgets.text import button, explained, plain

_CLEARED: dict[str, Any] = {
    "from": None,
    "to": None,
    "district": [],
    "roads": None,
    "user": None,
    "field": None,
    "values": [],
}
_BOUND: dict[str, Any] = {"bind": "query-params"}


def choose(workspace: Workspace) -> bool:
    """Draw the sidebar, and say whether it selects any records."""
    names, before = workspace.dataset_names(), st.session_state.get("records")
    wanted = st.query_params.get("dataset") if before is None else before.name
    if session.take_choice("dataset"):
        _clear()
    elif wanted and wanted not in names:
        gone = t"“{wanted}” has been deleted or renamed, so “{names[0]}” is shown in its place."
        st.warning(plain(gone), icon=":material/delete:")
        _clear()
    name = st.sidebar.selectbox(say(t"Dataset"), names, key="dataset", on_change=_clear, **_BOUND)
    st.session_state["records"] = None
    with explained():
        with st.spinner(say(t"Opening the dataset")):
            dataset = st.session_state["records"] = workspace.dataset(name)
        if dataset.about.profile.simulated:
            invented = t"These records are **simulated**. They show how the methods work, not Portugal's roads."
            st.warning(say(invented), icon=":material/science:")
        with st.sidebar:
            count = st.empty()
            count.caption(say(t"None selected"))
            chosen = _filters(dataset)
            if chosen != Selection():
                button(t"Clear the filters", "filter_alt_off", on_click=_clear, type="tertiary")
        selected = st.session_state["records"] = dataset.select(chosen)
        count.markdown(say(t"**{len(selected)}** of {dataset.size}"))
        return True
    return False


def _clear() -> None:
    st.session_state.update(_CLEARED)


def _filters(dataset: Dataset) -> Selection:
    values: dict[str, Any] = {}
    start = end = user = None
    if DATE in dataset:
        first, last = dataset.remember(
            "dates", lambda: (dataset[DATE].min().date(), dataset[DATE].max().date())
        )
        first, last = first.replace(month=1, day=1), last.replace(month=12, day=31)
        limits = {"min_value": first, "max_value": last, "format": "YYYY-MM-DD"}
        start = st.date_input(say(t"From"), None, key="from", **limits, **_BOUND)
        end = st.date_input(say(t"To"), None, key="to", **limits, **_BOUND)
    if DISTRICT in dataset:
        values[DISTRICT] = pick_some(
            t"District", dataset.labels(DISTRICT), None, t"All", key="district", **_BOUND
        )
    if CONTEXT in dataset:
        label = say(t"Roads (speed-limit proxy)") if dataset.about.profile.urban_up_to else say(t"Roads")
        names = dataset.labels(CONTEXT)
        roads = st.segmented_control(
            label, names, format_func=names.__getitem__, key="roads", width="stretch", **_BOUND
        )
        values[CONTEXT] = [roads] if roads else []
    if dataset.about.road_users:
        users = {each: dataset.glossary.value(ROAD_USER, each) for each in dataset.about.road_users}
        user = pick_any(t"Involving", users, t"Any road user", key="user", **_BOUND)
    others = by_label(dataset.fields.keys() - {DISTRICT, CONTEXT}, dataset.label)
    clear = {"values": list[str]()}
    if field := pick_any(
        t"Another field",
        others,
        t"None",
        key="field",
        on_change=partial(st.session_state.update, clear),
        **_BOUND,
    ):
        values[field] = pick_some(t"Its values", dataset.labels(field), None, t"All", key="values", **_BOUND)
    chosen = {field: tuple(each) for field, each in values.items() if each}
    return Selection(start=start, end=end, road_user=user, values=chosen)
