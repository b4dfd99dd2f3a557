"""Merging and renaming a field's values."""

import streamlit as st

from core.language import say
from core.records.adding import mergeable, with_merged
from core.records.dataset import Dataset
from dashboard.widgets import session
from dashboard.widgets.controls import by_label, kept, pick, pick_some
from dashboard.widgets.text import explained, inform


@explained()
def merge_values(own: Dataset | None) -> None:
    """The form for a dataset of her own, beside the values as they are."""
    if own is None or not mergeable(own):
        inform(t"Values can be merged in a dataset of your own that has a column of categories.")
        return
    left, right = st.columns(2)
    with left:
        field = pick(t"Field", by_label(mergeable(own), own.label), **kept("merging"))
        counts = own.holder(field).banded(field).value_counts().sort_values(ascending=False, kind="stable")
        with st.form(f"merge {field}", clear_on_submit=True):
            values = pick_some(t"These values", list(counts.index), None, t"Type to find them")
            name = st.text_input(say(t"Become"), placeholder=say(t"The first of them"), max_chars=80)
            st.caption(say(t"It applies to files that you add later, and Undo takes it back."))
            if st.form_submit_button(say(t"Merge"), type="primary"):
                new = name or next(iter(values), "")
                session.workspace().change(own.name, lambda now: with_merged(now, field, values, new))
                st.rerun()
    table = counts.rename_axis(own.label(field)).rename(say(t"Records"))
    right.dataframe(table, alt=say(t"The values of this field"))
