"""A map drawn with folium, which needs no internet unless background tiles are asked for."""

import base64
import json
import re
from functools import cache
from pathlib import Path
from typing import Any, cast

import folium
import numpy as np
import pandas as pd
import shapely
import xstatic.pkg.leaflet

from core.errors import InputError
from core.exhibits.draw.mapview import BORDER, Layer, MapView
from core.exhibits.draw.palette import GREY, severity_colours
from core.geography.coordinates import Bounds
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import DATE, LAT, LON

OPEN_STREET_MAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
STREET_ZOOM = 13
MOST_POINTS = 3000
_TOOLTIP = folium.JsCode("(feature, layer) => layer.bindTooltip(feature.properties.tip, {sticky: true})")
_STYLE = """<style>
.leaflet-container { background: rgba(135,147,160,.10); border-radius: 8px; font: 13px sans-serif }
.streets path:not([fill-opacity="1"]) { fill-opacity: .15 }
.streets .leaflet-image-layer { opacity: .25 !important }
.leaflet-container .leaflet-control-scale-line { font: 11px sans-serif; border-width: 1px }
.leaflet-interactive:focus { outline: none }
.leaflet-tooltip.number { font-size: 11px; font-weight: 700; padding: 0 4px }
</style>"""


def inert(text: str) -> str:
    """Text for a tooltip. It passes through Jinja, JavaScript and HTML, so only letters stay bare."""
    return re.sub(r"[^A-Za-z0-9 \n]", lambda found: f"&#{ord(found[0])};", text).replace("\n", "<br>")


def web_map(view: MapView, layer: Layer, *, tiles: str | None = None, streets: bool = False) -> folium.Map:
    """One layer of a view. With `streets`, its shading fades on zooming in."""
    zooming: dict[str, Any] = {"zoom_snap": 0.1, "scroll_wheel_zoom": False, "max_zoom": 19}
    drawn = folium.Map(tiles=None, control_scale=True, attribution_control=bool(tiles), **zooming)
    drawn.default_js = _leaflet("leaflet.js", "text/javascript")
    drawn.default_css = _leaflet("leaflet.css", "text/css")
    cast(folium.Figure, drawn.get_root()).header.add_child(folium.Element(_STYLE))
    if streets:
        # Among the streets, the shading steps back for the single crashes.
        near = f"e => e.target.getContainer().classList.toggle('streets', e.target.getZoom() >= {STREET_ZOOM})"
        drawn.on(zoomend=folium.JsCode(near))
    if tiles:
        if not re.fullmatch(r"https?://(?:[\w.:/?&=@%~+-]|\{[sxyzr]\})+", tiles) or "{z}" not in tiles:
            example = "https://tiles.example.org/{z}/{x}/{y}.png"
            raise InputError(t"A tile server's address looks like {example}.")
        folium.TileLayer(
            tiles,
            attr=say(t"© OpenStreetMap contributors" if tiles == OPEN_STREET_MAP else t"Your tile server"),
        ).add_to(drawn)
    if len(view.backdrop):
        quiet = {
            "style": {"color": BORDER, "weight": 0.6, "opacity": 0.7, "fillColor": GREY, "fillOpacity": 0.08}
        }
        folium.GeoJson(_features(view.backdrop, [quiet] * len(view.backdrop)), interactive=False).add_to(drawn)
    if view.heat:
        _heat(view).add_to(drawn)
    if len(layer.shapes):
        plain = {"color": BORDER, "weight": 0.6 if len(layer.shapes) < 700 else 0}
        marked = {"color": "#1F2933", "weight": 1.2, "dashArray": "3" if view.dashed else None}
        properties, opacity = [], 0.55 if tiles else 0.92
        for at, colour in enumerate(layer.colours):
            style = (marked if layer.outlined[at] else plain) | {"fillColor": colour, "fillOpacity": opacity}
            properties.append({"at": at, "tip": inert(layer.tips[at]), "style": style})
        folium.GeoJson(_features(layer.shapes, properties), on_each_feature=_TOOLTIP).add_to(drawn)
    for lon, lat, label in view.labels:
        number = folium.Tooltip(
            inert(label), sticky=False, permanent=True, direction="right", class_name="number"
        )
        folium.CircleMarker([lat, lon], 1, color="#1F2933", tooltip=number).add_to(drawn)
    west, south, east, north = view.bounds
    drawn.fit_bounds([[south, west], [north, east]], padding=(8, 8))
    return drawn


def single_crashes(dataset: Dataset, bounds: Bounds) -> tuple[folium.FeatureGroup, int]:
    """The crashes in view as dots that grow with severity, and their number. The worst are always drawn."""
    west, south, east, north = bounds
    inside = dataset.where((dataset[LON].between(west, east) & dataset[LAT].between(south, north)).to_numpy())
    shown = inside.where(np.argsort(inside.level, kind="stable")[-MOST_POINTS:])
    levels, colours = dataset.scale.names, severity_colours(len(dataset.scale.levels))
    days = shown[DATE] if DATE in shown else pd.Series(pd.NaT, range(len(shown)))
    dated = {
        day: t"{day:d MMM y}" if dataset.about.has_days else t"{day:MMM y}" for day in days.dropna().unique()
    }
    dates = days.map({day: f", {say(text)}" for day, text in dated.items()}).astype(object).fillna("")
    edge = {"color": "#1F2933", "weight": 0.8, "fillOpacity": 1}
    styles = [edge | {"fillColor": colour, "radius": 3 + 2 * at} for at, colour in enumerate(colours)]
    pairs = zip(shown.level.tolist(), dates, strict=True)
    properties = [{"tip": inert(levels[level] + day), "style": styles[level]} for level, day in pairs]
    group = folium.FeatureGroup()
    if properties:
        features = _features(shapely.points(shown[LON], shown[LAT]), properties)
        folium.GeoJson(features, marker=folium.CircleMarker(fill=True), on_each_feature=_TOOLTIP).add_to(group)
    return group, len(inside)


def _features(shapes: np.ndarray, properties: list[dict[str, Any]]) -> dict[str, Any]:
    geometries = map(json.loads, shapely.to_geojson(shapely.transform(shapes, lambda xy: xy.round(5))))
    pairs = zip(geometries, properties, strict=True)
    return {
        "type": "FeatureCollection",
        "features": [{"type": "Feature", "geometry": g, "properties": p} for g, p in pairs],
    }


def _heat(view: MapView) -> folium.raster_layers.ImageOverlay:
    assert view.heat
    palette = np.array(
        [[*bytes.fromhex(colour[1:]), 215] for colour in view.legend.values()] + [[0] * 4], np.uint8
    )
    image = palette[np.nan_to_num(view.heat.shades, nan=-1).astype(int)][::-1]
    west, south, east, north = view.bounds
    return folium.raster_layers.ImageOverlay(image, [[south, west], [north, east]], pixelated=False)


@cache
def _leaflet(name: str, kind: str) -> list[tuple[str, str]]:
    data = (Path(xstatic.pkg.leaflet.BASE_DIR) / name).read_bytes()
    return [(name, f"data:{kind};base64,{base64.b64encode(data).decode()}")]
