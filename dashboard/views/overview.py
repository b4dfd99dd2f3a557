"""How many, how severe, when, and is the change real?"""

from typing import Any

import streamlit as st

from core.analysis.changes import headlines
from core.analysis.measures import COUNTS, measures_of
from core.language import figure, say
from core.records.ids import HOUR, MONTH, SEVERITY, WEEKDAY
from dashboard.widgets import session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import kept, open_tab, pick, row
from dashboard.widgets.text import heading, plain

records = session.records()
heading(t"Overview", t"How many, how severe, when, and is the change real?")

totals = headlines(records)
for total, column in zip(totals, st.columns(len(totals)), strict=True):
    change = None if total.change is None else total.change / 100
    delta = None if change is None else say(t"{change:+.1%}" if total.real else t"{change:+.1%}, within chance")
    colour: Any = "inverse" if total.real else "off"
    label, hint = plain(total.label), plain(total.meaning)
    column.metric(label, figure(total.total), delta, colour, help=hint, border=True, height="stretch")
if periods := totals[0].periods:
    st.caption(say(t"Totals are for the whole selection. Changes are {periods}."))

tab = open_tab("overview", trend=t"Trend", times=t"Time of day and year", crossed=t"Field against field")
with row():
    if tab == "crossed":
        fields = {field: records.label(field) for field in (*records.fields, SEVERITY)}
        rows, columns = (
            pick(t"Rows", fields, "light", **kept("rows")),
            pick(t"Columns", fields, SEVERITY, **kept("columns")),
        )
    count = pick(t"Count", measures_of(records, COUNTS), width=280, **kept("count"))
if tab == "trend":
    show("trend", count=count)
    show("change")
    show("severity")
elif tab == "times":
    show("week", count=count)
    for by in (HOUR, WEEKDAY, MONTH):
        show("timing", by=by, count=count, slot=by)
else:
    show("crosstab", rows=rows, columns=columns, count=count)
