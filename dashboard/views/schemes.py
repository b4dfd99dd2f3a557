"""Did the scheme work, and what is the next one worth?"""

from typing import Any

import pandas as pd
import streamlit as st

from core.analysis.measures import COUNTS, measures_of
from core.analysis.schemes.evaluation import evaluation_of
from core.analysis.sites.screening import KINDS, harm_count, kinds_of
from core.analysis.sites.worst import TOP, worst_sites
from core.language import say
from dashboard.widgets import session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.controls import kept, open_tab, pick, pick_any, row
from dashboard.widgets.costs import take_costs
from dashboard.widgets.schemes import take_schemes
from dashboard.widgets.text import heading, inform

records = session.records()
schemes = records.schemes.items
types = {each.type: each.type for each in schemes if each.type}
heading(t"Schemes", t"Did the scheme work, and what is the next one worth?")


def judge() -> None:
    """All the schemes, a type, or one."""
    with row():
        asked: dict[str, Any] = {
            "count": pick(t"Count", measures_of(records, COUNTS), width=260, **kept("judged"))
        }
        asked["type"] = pick_any(t"Type", types, t"All", width=200, **kept("type")) if types else None
        names = {each.place.name: each.place.name for each in schemes if asked["type"] in (None, each.type)}
        asked["scheme"] = pick_any(t"Scheme", names, t"All", width=300, **kept("scheme"))
    if show("scheme-effect", **asked):
        show("scheme-split", **asked)
        show("scheme-table", draw=grid, **asked)


def appraise() -> None:
    """One treatment at the first sites."""
    asked: dict[str, Any] = {}
    with row():
        asked["kind"] = pick(
            t"Sites", {each: KINDS[each] for each in kinds_of(records) or KINDS}, width=150, **kept("kind")
        )
        own = {"": say(t"All my schemes")} | types if schemes else {}
        if (like := pick_any(t"Effect", own, t"I will type it", width=190)) is None:
            hint = say(t"The crash modification factor: 0.8 is a fall of a fifth.")
            asked["factor"] = st.number_input(
                say(t"Factor"), 0.01, 3.0, 0.8, 0.05, help=hint, width=120, **kept("factor")
            )
            asked["error"] = st.number_input(
                say(t"Its standard error"), 0.0, 1.0, 0.1, 0.01, width=140, **kept("error")
            )
        else:
            effect = evaluation_of(records, harm_count(records), like or None).effect()
            asked |= {"factor": round(effect.ratio, 3), "error": round(effect.error, 3)}
    with row():
        usual = st.number_input(
            say(t"Cost of works at a site"), 1, None, 100_000, 10_000, width=170, **kept("works")
        )
        asked["years"] = st.number_input(say(t"Life (years)"), 1, 100, 20, width=120, **kept("life"))
        asked["rate"] = st.number_input(
            say(t"Discount rate (%)"), 0.0, 30.0, 3.5, 0.5, width=140, **kept("rate")
        )
        asked["budget"] = st.number_input(
            say(t"Budget"), 1, None, None, 100_000, placeholder=say(t"No limit"), width=170
        )
    with st.expander(say(t"A different cost for each site")):
        names, (site, cost) = (
            worst_sites(records, TOP, kind=asked["kind"]).table["name"],
            map(say, (t"Site", t"Cost")),
        )
        edited = st.data_editor(pd.DataFrame({site: names, cost: usual}), disabled=[site], alt=cost)
    show("appraisal", draw=grid, cost=edited[cost].fillna(usual).tolist(), **asked)


tab = open_tab(
    "schemes",
    own=t"Your schemes",
    judged=t"Did they work?",
    worth=t"The next one",
    speed=t"A change of speed",
    costs=t"Costs",
)
if tab == "own":
    take_schemes(records)
elif tab == "judged":
    judge()
elif tab == "costs":
    take_costs(records.whole)
elif tab == "speed":
    with row():
        roads = pick(
            t"Roads", {"urban": t"Urban", "rural": t"Rural or motorway"}, width=190, **kept("speed-roads")
        )
        before = st.number_input(say(t"Mean speed now"), 5, 200, 50, width=150, **kept("speed-now"))
        after = st.number_input(say(t"Mean speed after"), 5, 200, 45, width=150, **kept("speed-after"))
    show("speed-change", before=before, after=after, roads=roads)
elif records.costs is None:
    inform(t"First say what a crash or casualty costs, under Costs.")
else:
    appraise()
