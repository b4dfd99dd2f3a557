"""An exhibit's map on a page."""

import html
import os
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from streamlit_folium import st_folium

from core.exhibits.draw import webmap
from core.exhibits.draw.mapview import MapView
from core.exhibits.exhibit import Exhibit
from core.language import figure, say
from dashboard.widgets import session
from dashboard.widgets.controls import pick_any
from dashboard.widgets.text import explained

_HEIGHT, _MOST_SPOTS = 520, 50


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

            def clicked(key: str = key, names: list[str] = layer.names) -> None:
                shape = (st.session_state.get(key) or {}).get("last_active_drawing") or {}
                if on_click and (row := shape.get("properties", {}).get("at")) in range(len(names)):
                    on_click(names[row])

            with column:
                if layer.title:
                    st.markdown(f"**{layer.title}**")
                wanted = ["last_active_drawing"] if on_click else []
                _draw(view, at, key, returned_objects=wanted, on_change=clicked)

    return draw


def streets(exhibit: Exhibit, spots: Callable[[], pd.DataFrame] = pd.DataFrame) -> None:
    """Draws a map that can be zoomed to the streets, or to one of the first hot spots."""
    assert exhibit.map is not None
    places = {row.rank: (row.lon, row.lat) for row in spots().head(_MOST_SPOTS).itertuples()}
    rank = places and pick_any(
        t"Zoom to hot spot", {each: figure(each) for each in places}, t"Its number", width=180
    )
    _with_single_crashes(exhibit.map.around(*places[rank]) if rank else exhibit.map)


@st.fragment
@explained()
def _with_single_crashes(view: MapView) -> None:
    """A map that shows each crash once it is zoomed to the streets."""
    state, crashes = st.session_state.get("streets") or {}, None
    note = t"Zoom in to the streets to see single crashes."
    if (state.get("zoom") or 0) >= webmap.STREET_ZOOM:
        corners = state["bounds"]["_southWest"], state["bounds"]["_northEast"]
        crashes, count = webmap.single_crashes(
            session.records(), (corners[0]["lng"], corners[0]["lat"], corners[1]["lng"], corners[1]["lat"])
        )
        drawn = min(count, webmap.MOST_POINTS)
        note = t"Each dot is a crash, larger if more severe: {drawn} of the {count} in view."
    _legend(view)
    _draw(view, 0, "streets", returned_objects=["zoom", "bounds"], feature_group_to_add=crashes)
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
