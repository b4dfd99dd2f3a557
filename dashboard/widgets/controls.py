"""Small controls that several pages share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st

from core.analysis.groups import splits_of, two_groups, values_of
from core.language import Text, current, say
from core.language.catalogue import ENGLISH
from core.records.dataset import Dataset, Levels
from core.records.ids import CONTEXT
from core.workspace import naming
from dashboard.widgets import session
from dashboard.widgets.text import button, dialog, explained, plain


def kept(key: str) -> dict[str, Any]:
    """Settings by which a control keeps its value through tabs, pages and reloads."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def pick[K](label: Text, options: Mapping[K, Text], default: K | None = None, **settings: Any) -> K:
    """One key, chosen by its label."""
    names = {key: say(name) for key, name in options.items()}
    at = list(names).index(default) if default in names else 0
    if "width" in settings:
        # Other languages run longer.
        settings["width"] = max(settings["width"], min(60 + 7 * max(map(len, names.values()), default=0), 280))
    return st.selectbox(plain(label), list(names), at, format_func=names.__getitem__, **settings)


def pick_any[K](label: Text, options: Mapping[K, str], none: Text, **settings: Any) -> K | None:
    """One key or, at first, none."""
    return st.selectbox(
        plain(label), list(options), None, options.__getitem__, placeholder=say(none), **settings
    )


def pick_some(
    label: Text, options: Mapping[Any, Text] | Iterable[str], default: Any, none: Text, **settings: Any
) -> list[Any]:
    """Any number of keys, or of texts that are their own labels."""
    names = {key: say(options[key] if isinstance(options, Mapping) else key) for key in options}
    # Streamlit's "Select all" has no translation.
    settings |= {} if current() == ENGLISH else {"select_all": False}
    return st.multiselect(
        plain(label), list(names), default, names.__getitem__, placeholder=say(none), **settings
    )


def pills(label: Text, options: Mapping[str, Text], default: Any, **settings: Any) -> list[str]:
    """The same, with every option in view."""
    settings |= {"default": default, "format_func": lambda key: say(options[key])}
    return st.pills(say(label), list(options), selection_mode="multi", **settings)


def by_label(ids: Iterable[str], label: Callable[[str], str]) -> dict[str, str]:
    """Options in the alphabet of their labels."""
    return {each: label(each) for each in sorted(ids, key=label)}


def labels_of(table: Mapping[str, Any]) -> dict[str, Text]:
    """Options from a table of things that have labels."""
    return {key: each.label for key, each in table.items()}


def pick_outcome(outcomes: Mapping[str, Levels]) -> str:
    """Where only one level is severe, the two are offered once."""
    distinct = {each.levels: key for key, each in reversed(list(outcomes.items()))}
    labels = {key: each.label for key, each in outcomes.items() if key in distinct.values()}
    return pick(t"Outcome", labels, width=170, **kept("outcome"))


def row() -> Any:
    """Controls side by side."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def open_tab(key: str, **labels: Text) -> str:
    """Tabs of which only the open one is worked out. Gives its name; its contents are drawn below them."""
    session.take_choice(key)
    tabs = st.tabs(list(map(say, labels.values())), key=key, on_change="rerun", bind="query-params")
    return next((name for name, tab in zip(labels, tabs, strict=True) if tab.open), next(iter(labels)))


def split_settings(dataset: Dataset) -> dict[str, Any]:
    """`split` and `pair`: which two groups stand side by side."""
    splits: dict[str, Text] = {"": t"No split", **splits_of(dataset)}
    split = pick(t"Side by side", splits, CONTEXT, width=200, **kept("split")) or None
    values = values_of(dataset, split).labels if split else {}
    if len(values) <= 2:
        return {"split": split, "pair": ()}
    look = {
        "max_selections": 2,
        "help": say(t"With one value, the other side is everything else."),
        "width": 300,
    }
    pair = pick_some(t"Which two", values, None, t"The two commonest", **look, **kept("pair"))
    # Named, so that a pinned chart stays about these two.
    return {"split": split, "pair": tuple(pair or two_groups(dataset, split))}


def rename_button(kind: str, name: str) -> None:
    """The control called `kind` then shows it under its new name."""
    if button(t"Rename", "edit", key=f"rename {kind}"):
        dialog(t"Rename", _rename, kind, name)


def _rename(kind: str, name: str) -> None:
    with st.form(f"rename {kind} {name}", border=False), explained():
        new = st.text_input(say(t"New name"), name, max_chars=80)
        if st.form_submit_button(say(t"Rename it"), type="primary"):
            session.choose_next(kind, naming.rename(session.workspace(), kind, name, new))
            st.rerun()


def delete_button(kind: str, name: str, then: Callable[[], None] = lambda: None) -> None:
    """Asks first, and names what uses the thing."""
    if button(t"Delete", "delete", key=f"delete {kind}"):
        dialog(t"Delete for good?", _confirm, kind, name, then)


def _confirm(kind: str, name: str, then: Callable[[], None]) -> None:
    with explained():
        dependents = naming.dependents(session.workspace(), kind, name)
        used = t"It is used by {dependents:and 20}." if dependents else t"Nothing else uses it."
        st.markdown(plain(t"The {kind:phrase} “{name}” cannot be brought back. {used}"))
        if button(t"Delete the {kind:phrase}", type="primary"):
            naming.delete(session.workspace(), kind, name)
            then()
            st.rerun()
