"""Who was hurt, and in which crashes?"""

import re

import streamlit as st

from core.analysis.casualties import AGES, CHILDREN_UNDER, OLDER_FROM, has_ages
from core.analysis.measures import measures_of
from core.language import Text, say
from core.records.dataset.people import casualties
from core.records.ids import AGE, CONTEXT, ROAD_USER, SEX
from dashboard.widgets import session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.controls import by_label, kept, open_tab, pick, pick_any, row
from dashboard.widgets.text import heading

records = session.records()
heading(t"Casualties", t"Who was hurt, and in which crashes? Each person counts by their own severity.")
people = casualties(records)[0]
fields = by_label(
    {*people.fields} - {AGE, SEX, *(records.glossary.field_named(each) for each in (AGE, SEX))}, records.label
)
own: dict[str, Text] = {ROAD_USER: t"Road user", AGE: t"Age", SEX: t"Sex"}
fields = {each: say(label) for each, label in own.items() if each in people} | fields
counts = measures_of(records, ("ksi", "killed", "casualties"))


def age_bands() -> tuple[int, ...]:
    """The same on every tab, and for every selection."""
    if not has_ages(records):
        return AGES
    typed = st.text_input(say(t"Age bands start at"), ", ".join(map(str, AGES)), width=260, **kept("ages"))
    return tuple(map(int, re.findall(r"\d+", typed)))


tab = open_tab(
    "casualties",
    who=t"Who",
    ages=t"Age and sex",
    groups=t"Children and older people",
    hit=t"In collision with",
    rates=t"Per head",
)
if tab == "who":
    with row():
        first = pick(t"By", fields, CONTEXT if ROAD_USER not in fields else ROAD_USER, width=240, **kept("by"))
        second = pick_any(t"Split by", fields, t"Nothing", width=240, **kept("and"))
        by = list(filter(None, [first, second]))
        ages = age_bands() if AGE in by else AGES
    if found := show("casualties", by=by, ages=ages):
        grid(found)
elif tab == "ages":
    with row():
        count, ages = pick(t"Count", counts, width=280, **kept("people")) if counts else None, age_bands()
    show("age-and-sex", count=count, ages=ages)
elif tab == "groups":
    with row():
        under = st.number_input(say(t"Children are under"), 1, 25, CHILDREN_UNDER, width=170, **kept("under"))
        older = st.number_input(say(t"Older people are from"), 50, 100, OLDER_FROM, width=170, **kept("older"))
    show("age-group", age=under)
    if has_ages(records):
        show("age-group", group="older", age=older, slot="older")
elif tab == "hit":
    show("collisions", count=pick(t"Count", counts, width=280, **kept("people")) if counts else None)
else:
    count = pick(t"Count", counts, width=280, **kept("people")) if counts else "casualties"
    if not show("ranking", measure=count, per="population"):
        st.caption(say(t"Add each district's population under “Exposure” on the Data page."))
