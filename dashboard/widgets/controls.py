"""Small controls that several pages share."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from core.analysis.sides import splits_of, values_of
from core.records.dataset import CONTEXT, Dataset
from core.text import listing
from dashboard.widgets import session
from dashboard.widgets.text import explained, plain


def pick[K](label: str, options: Mapping[K, str], default: K | None = None, **settings: Any) -> K:
    """One key, chosen by its label."""
    keys = list(options)
    return st.selectbox(
        label, keys, keys.index(default) if default in keys else 0, format_func=options.__getitem__, **settings
    )


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom")


def open_tab(*labels: str, key: str) -> str:
    """Tabs of which only the open one is worked out. Its contents are drawn below them."""
    tabs = st.tabs(labels, key=key, on_change="rerun", bind="query-params")
    return next((label for label, tab in zip(labels, tabs, strict=True) if tab.open), labels[0])


def split_settings(dataset: Dataset) -> dict[str, Any]:
    """`split` and `pair`: which two groups stand side by side."""
    splits = {"": "No split"} | {name: name for name in splits_of(dataset)}
    split = pick("Side by side", splits, CONTEXT, width=200) or None
    values = values_of(dataset, split).categories if split else []
    if len(values) <= 2:
        return {"split": split, "pair": ()}
    hint = "With one value, the other side is everything else."
    return {
        "split": split,
        "pair": tuple(
            st.multiselect(
                "Which two", values, max_selections=2, placeholder="The two commonest", help=hint, width=300
            )
        ),
    }


def delete_button(kind: str, name: str, then: Callable[[], None] = lambda: None) -> None:
    if st.button("Delete", key=f"delete {kind}", icon=":material/delete:"):
        _confirm(kind, name, then)


@st.dialog("Delete for good?")
def _confirm(kind: str, name: str, then: Callable[[], None]) -> None:
    with explained():
        dependents = session.workspace().dependents(kind, name)
        used = f"It is used by {listing(dependents, most=20)}." if dependents else "Nothing else uses it."
        st.markdown(plain(f"The {kind} “{name}” cannot be brought back. {used}"))
        if st.button(f"Delete the {kind}", type="primary"):
            session.workspace().delete(kind, name)
            then()
            st.rerun()
