"""How many were killed or seriously injured, and which way is it going?"""

import pandas as pd
import streamlit as st

from core.analysis.headlines import headlines, target_count
from core.analysis.measures import COUNTS, measures_of
from core.analysis.targets import whole_years
from core.analysis.trends import STEPS
from core.exhibits.happened.trends import VERDICTS
from core.language import figure, say
from core.records.dataset.people import counted_user
from core.records.ids import HOUR, MONTH, SEVERITY, WEEKDAY
from dashboard.widgets import session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import kept, open_tab, pick, pick_any, row
from dashboard.widgets.text import heading, plain

KSI = t"Killed or seriously injured"

records = session.records()
heading(t"Overview", t"How many were killed or seriously injured, and which way is it going?")


def _change(row: pd.Series) -> str:
    """Its own two figures, since the total above it is for another period."""
    if row.verdict == "broken":
        return f":small[{plain(VERDICTS[row.verdict])}]"
    colour, amount = {"rose": "red", "fell": "green"}.get(row.verdict, "gray"), row.change / 100
    figures = (
        t"{row.before:.0f} → {row.after:.0f}"
        if pd.isna(amount)
        else t"{row.before:.0f} → {row.after:.0f} ({amount:+.1%})"
    )
    verdict = t"within the usual variation" if row.verdict == "usual" else t"beyond the usual variation"
    return f":{colour}-badge[{plain(figures)}] :small[{plain(verdict)}]"


totals, latest = headlines(records)
for total, column in zip(totals, st.columns(len(totals)), strict=True):
    with column.container(border=True, height="stretch", gap="xxsmall"):
        label = KSI if total.count == "ksi" and not counted_user(records) else total.label
        # A metric's own label is cut short, where this wraps.
        st.markdown(f":small[{plain(label)}]")
        st.metric(plain(total.label), figure(total.total), label_visibility="collapsed")
        if total.by_road:
            st.caption(plain(" · ".join(f"{road} {figure(count)}" for road, count in total.by_road.items())))
        if total.latest is not None:
            st.markdown(_change(total.latest))
if latest:
    without = t" They leave out {latest.without:and}, missing from part of them." if latest.without else ""
    st.caption(
        plain(t"Totals are for the whole selection. Changes are {latest.after} on {latest.before}.{without}")
    )

tab = open_tab(
    "overview", trend=t"Trend", target=t"Target", times=t"Time of day and year", crossed=t"Field against field"
)
with row():
    if tab == "crossed":
        fields = {field: records.label(field) for field in (*records.fields, SEVERITY)}
        rows, columns = (
            pick(t"Rows", fields, "light", **kept("rows")),
            pick(t"Columns", fields, SEVERITY, **kept("columns")),
        )
    count = pick(t"Count", measures_of(records, COUNTS), target_count(records), width=280, **kept("total"))
    step = (
        pick_any(
            t"Step",
            {each: say(label) for each, label in STEPS.items()},
            t"Automatic",
            width=220,
            **kept("step"),
        )
        if tab == "trend"
        else None
    )
if tab == "trend":
    show("trend", count=count, step=step)
    show("change", count=count)
    show("severity")
elif tab == "target":
    years = {str(each): str(each) for each in whole_years(records)}
    with row():
        first = pick_any(t"Baseline from", years, next(iter(years), ""), width=150, **kept("baseline"))
        last = pick_any(t"To", years, first or next(iter(years), ""), width=150, **kept("baseline-to"))
        cut = st.number_input(say(t"Cut (%)"), 1, 100, 50, 5, width=150, **kept("cut"))
        year = st.number_input(say(t"By the year"), 1980, 2100, 2030, width=150, **kept("by-year"))
    first = first or next(iter(years), None)
    show("target", count=count, baseline=first and f"{first}/{last or first}", cut=cut, year=year)
elif tab == "times":
    show("week", count=count)
    for by in (HOUR, WEEKDAY, MONTH):
        show("timing", by=by, count=count, slot=by)
else:
    show("crosstab", rows=rows, columns=columns, count=count)
