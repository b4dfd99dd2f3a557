"""An exhibit's map on a page."""

import html
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st
from streamlit_folium import st_folium

from core.analysis.naming import searchable
from core.exhibits.draw import webmap
from core.exhibits.draw.mapview import MapView
from core.exhibits.exhibit import Exhibit
from core.exhibits.where.crashes import dots_in
from core.geography.coordinates import inside
from core.language import say
from core.records.ids import LAT, LON
from dashboard.widgets import session
from dashboard.widgets.controls import pick_any
from dashboard.widgets.text import explained

_HEIGHT = 520
_LANDMARKS = 2500  # Crashes drawn faintly under a sketch. With no street map, they show where the roads are.


def tile_settings() -> None:
    """Whether a street map is fetched, and from where."""
    with st.popover(say(t"Background"), icon=":material/layers:"):
        st.toggle(say(t"Show a street map behind"), key="tiles", persist_state="session")
        st.caption(say(t"Off by default: the tile server learns where you look, though none of your records."))
        default = os.environ.get("ROADLENS_TILES", webmap.OPEN_STREET_MAP)
        st.text_input(say(t"Tile server"), default, key="tile server", persist_state="session")


def areas(on_click: Callable[[str], None] | None = None) -> Callable[[Exhibit], None]:
    """Draws a map's layers side by side. `on_click` gets the name of the shape that is clicked."""

    def draw(exhibit: Exhibit) -> None:
        view = exhibit.map
        assert view is not None
        _legend(view)
        for at, (layer, column) in enumerate(zip(view.layers, st.columns(len(view.layers)), strict=True)):
            key = f"map {at} {view.legend_title}"

            def chosen(key: str = key, names: list[str] = layer.names) -> None:
                shape = (st.session_state.get(key) or {}).get("last_active_drawing") or {}
                if on_click and (row := shape.get("properties", {}).get("at")) in range(len(names)):
                    on_click(names[row])

            with column:
                if layer.title:
                    st.markdown(f"**{layer.title}**")
                wanted = ["last_active_drawing"] if on_click else []
                _draw(view, at, key, returned_objects=wanted, on_change=chosen)

    return draw


def streets(exhibit: Exhibit) -> None:
    """Draws a map that can be zoomed to the streets, or to any place by its name."""
    assert exhibit.map is not None
    _with_single_crashes(searched(exhibit.map))


def single_crashes(exhibit: Exhibit) -> None:
    """Draws a map's own crashes and no others."""
    assert exhibit.map is not None and exhibit.map.dots
    _legend(exhibit.map)
    _draw(exhibit.map, 0, "site", returned_objects=[], feature_group_to_add=webmap.dot_group(exhibit.map.dots))


def searched(view: MapView) -> MapView:
    """The map, framed on the label, town, district or road that she has looked up."""
    frames = {label: view.around(lon, lat).bounds for lon, lat, label in view.labels}
    frames |= searchable(session.records().whole)
    hint = t"Type a town, district or road"
    name = pick_any(t"Go to", {each: each for each in frames}, hint, width=320)
    return replace(view, bounds=frames[name]) if name else view


def sketched(view: MapView, points: list[tuple[float, float]], outline: np.ndarray) -> None:
    """Draws a map with her sketch on it. Its state, under `sketch`, has the point that she last clicked."""
    whole = session.records().whole
    around = whole.frame([LON, LAT]).to_numpy()[
        inside(whole[LON].to_numpy(), whole[LAT].to_numpy(), view.bounds, 0.5)
    ]
    around = around[:: len(around) // _LANDMARKS + 1]
    _draw(
        view,
        0,
        "sketch",
        returned_objects=["last_clicked"],
        feature_group_to_add=webmap.sketch(points, outline, around),
    )


@st.fragment
@explained()
def _with_single_crashes(view: MapView) -> None:
    """A map that shows each crash once it is zoomed to the streets, or at once if it is a map of them."""
    state, dots = st.session_state.get("streets") or {}, view.dots
    note = (
        t"Click a crash for its people and vehicles."
        if dots
        else t"Zoom in to the streets to see single crashes."
    )
    if state.get("zoom") and (dots or state["zoom"] >= webmap.STREET_ZOOM):
        low, high = state["bounds"]["_southWest"], state["bounds"]["_northEast"]
        if low["lng"] is not None:
            dots, count = dots_in(session.records(), (low["lng"], low["lat"], high["lng"], high["lat"]))
            note = (
                t"{len(dots.tips)} of the {count:crash} in view are drawn, larger "
                t"if more severe. Click one for its people."
            )
    _legend(view)
    _draw(
        view,
        0,
        "streets",
        returned_objects=["zoom", "bounds"],
        feature_group_to_add=dots and webmap.dot_group(dots),
    )
    st.caption(say(note))


def _draw(view: MapView, layer: int, key: str, **settings: Any) -> None:
    tiles = st.session_state.get("tile server") if st.session_state.get("tiles") else None
    drawn = webmap.web_map(view, view.layers[layer], tiles=tiles, streets=key == "streets")
    st_folium(drawn, key, _HEIGHT, use_container_width=True, **settings)


def _legend(view: MapView) -> None:
    looks = {label: f"background:{colour}" for label, colour in view.legend.items()}
    if any(layer.outlined.any() for layer in view.layers):
        looks[view.outline] = f"border:1.5px {'dashed' if view.dashed else 'solid'} currentColor"
    swatch = (
        "display:inline-block;width:14px;height:14px;border-radius:3px;margin-right:5px;vertical-align:-2px"
    )
    keys = "".join(
        f'<span><i style="{swatch};{look}"></i>{html.escape(label)}</span>' for label, look in looks.items()
    )
    st.html(
        '<div style="display:flex;flex-wrap:wrap;gap:4px 14px;font-size:13px">'
        f"<b>{html.escape(view.legend_title)}</b>{keys}</div>"
    )
