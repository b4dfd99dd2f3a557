"""What drives severity, urban beside rural?"""

import streamlit as st

from core.explain import case
from core.explain.shapley import outcomes_of
from core.language import say
from dashboard.widgets import jobs, session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import (
    by_label,
    kept,
    open_tab,
    pick_any,
    pick_outcome,
    row,
    split_settings,
)
from dashboard.widgets.text import heading, inform

records = session.records()
heading(t"Explain", t"What drives severity, urban beside rural?")
names = jobs.models_or_stop()

with row():
    name = jobs.choose_model(names)
    model = session.workspace().models.load(name)
    outcome = pick_outcome(outcomes_of(model))
    split = split_settings(model.records(records))
model.require_skill()
asked = {"model": name, "outcome": outcome, **split}

tab = open_tab(
    "explain", weights=t"What weighs most", differ=t"Where they differ", field=t"One field", crash=t"One crash"
)
if tab == "weights":
    if show("importance", **asked):
        show("beeswarm", **asked)
        show("top-ten", **asked)
elif tab == "differ":
    if split["split"] is None:
        inform(t"Choose two groups to set side by side.")
    else:
        show("contrasts", outcome=outcome, unit=model.card.recipe.unit, **split)
elif tab == "field":
    with row():
        fields = by_label(model.fields, model.glossary.label)
        field = pick_any(t"Field", fields, t"The one that weighs most", width=300, **kept("factor"))
        colour = pick_any(t"Colour by", fields, t"Nothing", width=300, **kept("colour"))
    show("dependence", field=field, colour=colour, **asked)
else:
    cases = case.starting_points(model, records)
    show(
        "waterfall",
        model=name,
        outcome=outcome,
        case=cases[st.selectbox(say(t"Crash"), cases, width=360, **kept("crash"))],
    )
