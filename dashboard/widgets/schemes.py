"""Upload, type and remove schemes."""

from collections.abc import Callable
from datetime import date

import pandas as pd
import streamlit as st

from core.analysis.sites.screening import KINDS, kinds_of
from core.analysis.sites.worst import worst_sites
from core.language import say
from core.records.dataset import Dataset
from core.records.dataset.schemes import Scheme, Schemes
from core.records.schemes import read_schemes
from dashboard.widgets import session
from dashboard.widgets.controls import pick, pick_some, row
from dashboard.widgets.text import button, explained, plain, write
from dashboard.widgets.uploads import forget_uploads, uploaded


def take_schemes(dataset: Dataset) -> None:
    """The stored schemes, under the two ways to add more."""
    write(
        t"Upload a table with **name**, **longitude**, **latitude**, "
        t"**radius_m**, **started** and **finished**, and "
        t"if you like **type** and **cost**. A layer needs no coordinates."
    )
    if files := uploaded(t"Table or layer of schemes")[0]:
        orders = {"": t"Work it out", "day-first": t"1 February", "month-first": t"January 2"}
        new = read_schemes(
            files, dataset.about.profile.crs, pick(t"A date like 01/02", orders, width=170) or None
        )
        _list(new)
        _replaces(dataset, [each.place.name for each in new])
        if button(t"Add these schemes", type="primary"):
            _store(dataset, lambda old: old.added(*new))
        return
    if st.toggle(say(t"Add one at a saved place or ranked site")):
        with st.container(border=True), explained():
            _type_one(dataset)
    if own := dataset.schemes.items:
        _list(list(own))
        with row():
            names = pick_some(t"Remove", [each.place.name for each in own], None, t"Choose schemes", width=400)
            if button(t"Remove them", "delete", disabled=not names):
                _store(dataset, lambda old: old.without(*names))


def _type_one(dataset: Dataset) -> None:
    shelf = session.workspace().places
    with row():
        kind = pick(
            t"Among", {"": t"Saved places"} | {each: KINDS[each] for each in kinds_of(dataset)}, width=160
        )
        places = list(
            worst_sites(dataset, 100, kind=kind).table["place"] if kind else map(shelf.load, shelf.names())
        )
        if not places:
            write(t"Save a place, or a stretch of road, on the Map page first.")
            return
        place = places[pick(t"Where", {at: each.name for at, each in enumerate(places)}, width=420)]
    with row():
        started, finished = (
            st.date_input(say(label), None, date(1950, 1, 1), date(2100, 1, 1), format="YYYY-MM-DD", width=140)
            for label in (t"Works started", t"Works finished")
        )
        sort, cost = (
            st.text_input(say(t"Type (optional)"), width=170),
            st.number_input(say(t"Cost (optional)"), 0, value=None, width=150),
        )
        _replaces(dataset, [place.name])
        if button(t"Add it", type="primary", disabled=not (started and finished)) and started and finished:
            new = Scheme(place=place, started=started, finished=finished).but(type=sort.strip(), cost=cost)
            _store(dataset, lambda old: old.added(new))


def _replaces(dataset: Dataset, names: list[str]) -> None:
    if old := [each.place.name for each in dataset.schemes.items if each.place.name in names]:
        st.caption(plain(t"This replaces {old:and 5}."))


def _list(schemes: list[Scheme]) -> None:
    rows = [
        (each.place.name, each.place.metres or None, each.started, each.finished, each.type, each.cost)
        for each in schemes
    ]
    heads = list(map(say, (t"Scheme", t"Metres around", t"Started", t"Finished", t"Type", t"Cost")))
    st.dataframe(pd.DataFrame(rows, columns=heads), hide_index=True, placeholder="", alt=say(t"Schemes"))


def _store(dataset: Dataset, change: Callable[[Schemes], Schemes]) -> None:
    session.workspace().schemes.update(dataset.name, change, default=Schemes())
    forget_uploads()
    st.rerun()
