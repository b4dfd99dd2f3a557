"""Making a place to select: a point and a radius, a drawn shape, a road, or an uploaded layer."""

import re
from functools import partial
from typing import Any

import numpy as np
import shapely
import streamlit as st

from core.errors import InputError
from core.exhibits.draw.frames import extent
from core.exhibits.draw.mapview import NO_LAYER, MapView
from core.language import say
from core.records.dataset import Dataset
from core.records.dataset.place import Place
from core.records.ids import KM, LON, ROAD
from core.records.shapes import read_place
from core.workspace.storage import clean_name
from dashboard.widgets import maps, session
from dashboard.widgets.controls import delete_button, pick, row
from dashboard.widgets.text import button, explained, plain
from dashboard.widgets.uploads import once, uploaded


def select_a_place() -> None:
    """The form, and her saved places."""
    whole, workspace = session.records().whole, session.workspace()
    kinds = (
        {"point": t"Around a point", "shape": t"A drawn shape", "layer": t"An uploaded layer"}
        if LON in whole
        else {}
    )
    kinds |= {"road": t"A named road"} if ROAD in whole else {}
    if not kinds:
        whole.require(LON)
    kind = st.segmented_control(
        say(t"The place is"),
        kinds,
        default=next(iter(kinds)),
        format_func=lambda each: say(kinds[each]),
        required=True,
    )
    controls, saving, place = row(), st.container(), None
    with explained():
        place = {"road": _road, "layer": _layer}.get(kind, partial(_on_the_map, closed=kind == "shape"))(
            whole, controls
        )
    with saving, st.form("place", border=False), explained():
        with row():
            name = st.text_input(
                say(t"Name the place"), placeholder=place.name if place else "", max_chars=80, width=320
            )
            keep = st.form_submit_button(say(t"Save and select it"), type="primary")
            if place:
                st.caption(say(t"It holds {place.holds(whole.__getitem__).sum():crash}."))
        if keep and not place:
            raise InputError(t"Mark the place first.")
        if keep and place:
            workspace.places.save(name := clean_name(name or place.name[:80]), place.but(name=name))
            st.session_state.pop("clicks", None)
            session.choose_next("place", name)
            session.choose_next("map", say(t"Crashes"))
            st.rerun()
    if current := st.session_state.get("place"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(t"Selected now: {workspace.places.load(current).describe()}."), width="content")
            delete_button("place", current, lambda: session.choose_next("place", None))


def _on_the_map(whole: Dataset, controls: Any, *, closed: bool) -> Place | None:
    clicks: list[tuple[float, float]] = st.session_state.setdefault("clicks", [])
    # The map's last click is still there on later runs, so each is taken once.
    point = (st.session_state.get("sketch") or {}).get("last_clicked")
    if point and point != st.session_state.get("last click"):
        clicks.append((point["lng"], point["lat"]))
        st.session_state["last click"] = point
    with controls:
        bounds, backdrop = extent(session.records(), None)
        view = maps.searched(MapView([NO_LAYER], "", {}, bounds, backdrop))
        if closed:
            button(t"Start again", "undo", on_click=clicks.clear)
            place = (
                Place.of(np.array([shapely.Polygon(clicks)]), 0, say(t"Drawn shape"))
                if len(clicks) > 2
                else None
            )
        else:
            typed = st.text_input(
                say(t"Latitude, longitude"), placeholder=say(t"Type them, or click the map"), width=240
            )
            metres = st.number_input(say(t"Radius (metres)"), 5, 100_000, 200, 50, width=160)
            del clicks[:-1]
            place = Place.near(*(_point(typed) if typed else clicks[0]), metres) if typed or clicks else None
            view = view.around(*_point(typed)) if typed else view
        maps.tile_settings()
    st.caption(say(t"Click each corner in turn." if closed else t"Click the middle of the place."))
    maps.sketched(view, clicks, place.outline() if place else np.array([]))
    return place


def _point(typed: str) -> tuple[float, float]:
    numbers = re.findall(r"-?\d+(?:[.,]\d+)?", typed.replace("−", "-"))
    if len(numbers) != 2:
        raise InputError(t"Type the latitude and then the longitude in degrees, as in 53.8008, -1.5491.")
    lat, lon = (float(each.replace(",", ".")) for each in numbers)
    return lon, lat


def _road(whole: Dataset, controls: Any) -> Place:
    with controls:
        road = pick(t"Road", {each: each for each in whole[ROAD].value_counts().index[:5000]}, width=320)
        ends = [
            st.number_input(say(label), 0.0, value=None, width=140)
            for label in (t"From km", t"To km")
            if KM in whole
        ]
    if not any(end is not None for end in ends):
        return Place.along(road)
    return Place.along(road, (ends[0] or 0, float(whole[KM].max()) if ends[1] is None else ends[1]))


def _layer(whole: Dataset, controls: Any) -> Place | None:
    with controls:
        files, mark = uploaded(t"Places", t"GeoJSON, GeoPackage, a shapefile, or a table with coordinates.")
        metres = st.number_input(say(t"With metres around"), 0, 100_000, 200, 50, width=180)
    return (
        once("layer", (mark, metres), lambda: read_place(files, metres, crs=whole.about.profile.crs))
        if files
        else None
    )
