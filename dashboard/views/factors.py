"""Which recorded factors go with severe outcomes?"""

import streamlit as st

from core.analysis.groups import EVERYTHING, OTHERS, two_groups
from core.analysis.measures import require_levels
from core.language import say
from core.records.dataset import UNITS, per_unit, units_of
from dashboard.widgets import session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import (
    by_label,
    kept,
    open_tab,
    pick,
    pick_any,
    pick_outcome,
    row,
    split_settings,
)
from dashboard.widgets.text import heading, plain

records = session.records()
heading(
    t"Factors",
    t"Which recorded factors go with severe outcomes? No trained model is needed.",
)
require_levels(records)

with row():
    unit = pick(t"For each", {unit: UNITS[unit] for unit in units_of(records)}, width=150, **kept("unit"))
    records = per_unit(records, unit)
    outcome = pick_outcome(records.scale.outcomes())
    split = split_settings(records)

tab = open_tab(
    "factors",
    shares=t"Shares",
    odds=t"Odds ratios",
    rules=t"Rules",
    rankings=t"Rankings",
    overlap=t"Overlap between fields",
)
if tab == "shares":
    field = pick_any(
        t"Field", by_label(records.fields, records.label), t"The most telling", width=320, **kept("factor")
    )
    show("severe-share", field=field, outcome=outcome, unit=unit, **split)
elif tab == "odds":
    show("odds-ratios", outcome=outcome, unit=unit, **split)
else:
    groups = two_groups(records, **split)
    names = {each: plain(groups.labels[each]) for each in groups if each not in (EVERYTHING, OTHERS)}
    group = (
        st.segmented_control(say(t"Within"), names, format_func=names.__getitem__, **kept("within"))
        if names
        else None
    )
    within = {"split": split["split"], "pair": (group,), "unit": unit} if group else {"unit": unit}
    if tab == "rules":
        show("rules", outcome=outcome, **within)
    elif tab == "rankings":
        show("rankings", **within)
    elif show("associations", **within):
        show("inflation", **within)
