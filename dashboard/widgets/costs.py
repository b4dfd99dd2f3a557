"""Type or upload what a crash or casualty costs."""

import streamlit as st

from core.analysis.measures import costed
from core.errors import InputError
from core.language import say
from core.records.dataset import Dataset
from core.records.dataset.schemes import Costs
from core.records.schemes import read_costs
from dashboard.widgets import session
from dashboard.widgets.controls import pick, row
from dashboard.widgets.text import button, inform, plain, write
from dashboard.widgets.uploads import forget_uploads, uploaded


def take_costs(dataset: Dataset) -> None:
    """A form that starts from the stored costs, or from an uploaded table."""
    if old := dataset.costs:
        inform(old.describe(), "payments")
    write(t"Use your country's official values. Cost can then be counted, mapped and ranked like crashes.")
    per = pick(t"Cost of", {"crash": t"A crash", "casualty": t"A casualty"}, str(old and old.per), width=170)
    labels, (files, _) = (
        costed(dataset, per),
        uploaded(t"Table of costs (optional)", t"A severity and a cost on each row."),
    )
    start = read_costs(files, labels) if files else old.values if old and old.per == per else {}
    with row():
        values = {
            each: st.number_input(plain(label), 0.0, None, start.get(each), format="%.0f", width=170)
            for each, label in labels.items()
        }
    with row():
        about = {
            "currency": st.text_input(say(t"Currency"), old.currency if old else "", 12, width=110).strip(),
            "price_year": st.number_input(
                say(t"Price year"), 1950, 2100, old.price_year if old else None, width=130
            ),
            "source": st.text_input(say(t"Source"), old.source if old else "", 200, width=380).strip(),
        }
    if button(t"Use these costs", type="primary"):
        if None in values.values() or not any(values.values()) or not all(about.values()):
            raise InputError(t"Fill in every cost, the currency, the price year and the source.")
        session.workspace().costs.save(dataset.name, Costs().but(per=per, values=values, **about), replace=True)
        forget_uploads()
        st.rerun()
