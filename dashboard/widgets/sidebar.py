"""The dataset and the filters. They live in the address, so they survive navigation and reload."""

from math import ceil, floor
from typing import Any

import streamlit as st

from core.language import figure, say
from core.records.dataset import Dataset, Selection
from core.records.dataset.table import title_of
from core.records.ids import CONTEXT, DATE, DISTRICT, HOUR, ROAD_USER, SEVERITY, YEAR
from core.workspace.workspace import Workspace
from dashboard.widgets import session
from dashboard.widgets.controls import by_label, pick, pick_any, pick_some
from dashboard.widgets.text import button, explained, plain

_CLEARED: dict[str, Any] = {
    "from": None,
    "to": None,
    "district": [],
    "roads": None,
    "user": None,
    "place": None,
    "filters": [],
}
_BOUND: dict[str, Any] = {"bind": "query-params"}


def choose(workspace: Workspace) -> bool:
    """Draw the sidebar, and say whether it selects any records."""
    names, before = workspace.dataset_names(), st.session_state.get("records")
    wanted = st.query_params.get("dataset") if before is None else before.name
    if session.take_choice("dataset"):
        _clear()
    elif wanted and wanted not in (*names, *map(title_of, names)):
        gone = t"“{wanted}” has been deleted or renamed, so “{names[0]}” is shown in its place."
        st.warning(plain(gone), icon=":material/delete:")
        _clear()
    name = st.sidebar.selectbox(
        say(t"Dataset"), names, format_func=title_of, key="dataset", on_change=_clear, **_BOUND
    )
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
        heading = say(t"Roads (speed-limit proxy)") if dataset.about.profile.urban_up_to else say(t"Roads")
        sides = dataset.labels(CONTEXT)
        roads = st.segmented_control(
            heading, sides, format_func=sides.__getitem__, key="roads", width="stretch", **_BOUND
        )
        values[CONTEXT] = [roads] if roads else []
    if dataset.about.road_users:
        users = {each: dataset.glossary.value(ROAD_USER, each) for each in dataset.about.road_users}
        user = pick_any(t"Involving", users, t"Any road user", key="user", **_BOUND)
    places, place = session.workspace().places, None
    if names := places.names():
        session.take_choice("place")
        place = pick_any(t"Place", by_label(names, str), t"Anywhere", key="place", **_BOUND)
    people = {each.id for each in dataset.about.person_fields} - dataset.fields.keys()

    def label(field: str) -> str:
        return say(t"Casualty: {dataset.label(field):lower}") if field in people else dataset.label(field)

    others = by_label({*dataset.fields, *people, SEVERITY} - {DISTRICT, CONTEXT}, label)
    for field in pick_some(t"More filters", others, None, t"Choose fields", key="filters", **_BOUND):
        values[field] = _values(dataset.holder(field), field, others[field])
    chosen = {field: tuple(each) for field, each in values.items() if each}
    return Selection(
        start=start, end=end, road_user=user, values=chosen, place=places.load(place) if place else None
    )


def _values(dataset: Dataset, field: str, label: str) -> list[str]:
    """Values of a field, or a range of its numbers."""
    settings = {"key": f"only-{field}", **_BOUND}
    if dataset[field].dtype == "category" or field == YEAR:
        return pick_some(label, dataset.labels(field), None, t"All", **settings)
    if field == HOUR:
        starts, ends = (
            {f"{hour:02}:{minute}": f"{hour:02}:{minute}" for hour in range(24)} for minute in ("00", "59")
        )
        with st.container(horizontal=True):
            first = pick(t"From the hour", starts, key="from-hour", **_BOUND)
            last = pick(t"Until", ends, "23:59", key="until", **_BOUND)
        return [f"{first}..{last}"] * ((first, last) != ("00:00", "23:59"))
    least, most = dataset.remember(
        ("range", field), lambda: (floor(dataset[field].min()), ceil(dataset[field].max()))
    )
    with st.container(horizontal=True):
        low = st.number_input(
            plain(t"{label}, from"),
            value=None,
            placeholder=figure(least),
            key=f"least-{field}",
            step=1.0,
            format="%g",
            **_BOUND,
        )
        high = st.number_input(
            say(t"To"),
            value=None,
            placeholder=figure(most),
            key=f"most-{field}",
            step=1.0,
            format="%g",
            **_BOUND,
        )
    return (
        [] if low is high is None else ["..".join("" if end is None else f"{end:.10g}" for end in (low, high))]
    )
