"""A map drawn with folium, which needs no internet unless background tiles are asked for."""

import base64
import json
import re
from functools import cache
from pathlib import Path
from typing import Any, cast

import folium
import numpy as np
import shapely
import xstatic.pkg.leaflet

from core.errors import InputError
from core.exhibits.draw.mapview import BORDER, TOWNS_CREDIT, Dots, Layer, MapView
from core.exhibits.draw.palette import ACCENT, GREY
from core.language import say

OPEN_STREET_MAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
STREET_ZOOM = 13
_TOOLTIP = folium.JsCode("(feature, layer) => layer.bindTooltip(feature.properties.tip, {sticky: true})")
_POPUP = folium.JsCode(
    "(f, dot) => dot.bindPopup(f.properties.tip).bindTooltip(f.properties.tip.split('<')[0])"
)
# After each move, as many of the names as fit without touching.
_NAMES = """e => {
    const map = e.target, size = map.getSize(), taken = [];
    map.attributionControl.setPrefix("CREDIT");
    (map.names ??= L.layerGroup().addTo(map)).clearLayers();
    for (const [lon, lat, html, district, letters] of PLACES) {
        const at = map.latLngToContainerPoint([lat, lon]), half = 3.4 * letters + 14;
        const seen = at.x > half && at.x < size.x - half && at.y > 8 && at.y < size.y - 8;
        const touches = ([x, y, h]) => Math.abs(x - at.x) < h + half && Math.abs(y - at.y) < 26;
        if (!seen || taken.some(touches)) continue;
        const className = district ? "name district" : "name";
        const icon = L.divIcon({html, className, iconSize: [2 * half, 14]});
        L.marker([lat, lon], {icon, interactive: false, keyboard: false}).addTo(map.names);
        if (taken.push([at.x, at.y, half]) > 24) break;
    }
}"""
_STYLE = """<style>
.leaflet-container { background: rgba(135,147,160,.10); border-radius: 8px; font: 13px sans-serif }
.streets path:not([fill-opacity="1"]) { fill-opacity: .15 }
.streets .leaflet-image-layer { opacity: .25 !important }
.leaflet-container .leaflet-control-scale-line { font: 11px sans-serif; border-width: 1px }
.name { font-size: 11px; text-align: center; white-space: nowrap; color: #1F2933 }
.name { text-shadow: 0 0 2px #fff, 0 0 2px #fff, 0 0 3px #fff, 0 0 3px #fff } .district { font-weight: 700 }
.leaflet-container .leaflet-control-attribution { font: 10px sans-serif }
.leaflet-interactive:focus { outline: none }
.leaflet-tooltip.number { font-size: 11px; font-weight: 700; padding: 0 4px }
</style>"""


def inert(text: str) -> str:
    """Text for a tooltip. It passes through Jinja, JavaScript and HTML, so only letters stay bare."""
    return re.sub(r"[^A-Za-z0-9 \n]", lambda found: f"&#{ord(found[0])};", text).replace("\n", "<br>")


def web_map(view: MapView, layer: Layer, *, tiles: str | None = None, streets: bool = False) -> folium.Map:
    """One layer of a view. With `streets`, its shading fades on zooming in."""
    zooming: dict[str, Any] = {"zoom_snap": 0.1, "scroll_wheel_zoom": False, "max_zoom": 19}
    drawn = folium.Map(tiles=None, control_scale=True, **zooming)
    drawn.default_js = _leaflet("leaflet.js", "text/javascript")
    drawn.default_css = _leaflet("leaflet.css", "text/css")
    cast(folium.Figure, drawn.get_root()).header.add_child(folium.Element(_STYLE))
    places = [(*place[:2], inert(place[2]), place[3], len(place[2])) for place in view.place_names(600)]
    names = _NAMES.replace("CREDIT", inert(say(TOWNS_CREDIT))).replace("PLACES", json.dumps(places))
    drawn.on(moveend=folium.JsCode(names))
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
    if len(view.streets):
        grey = [{"style": {"color": BORDER, "weight": 0.8, "opacity": 0.45}}]
        folium.GeoJson(
            _features(np.array([shapely.multilinestrings(view.streets)]), grey), interactive=False
        ).add_to(drawn)
    for lon, lat, label in view.labels:
        number = folium.Tooltip(
            inert(label), sticky=False, permanent=True, direction="right", class_name="number"
        )
        folium.CircleMarker([lat, lon], 1, color="#1F2933", tooltip=number).add_to(drawn)
    west, south, east, north = view.bounds
    drawn.fit_bounds([[south, west], [north, east]], padding=(8, 8))
    return drawn


def dot_group(dots: Dots) -> folium.FeatureGroup:
    """Crashes as dots that grow with severity. A click tells each one's story."""
    edge, group = {"color": "#1F2933", "weight": 0.8, "fillOpacity": 1}, folium.FeatureGroup()
    styles = [edge | {"fillColor": colour, "radius": 4 + 2 * at} for at, colour in enumerate(dots.colours)]
    properties = [
        {"tip": inert(tip), "style": styles[level]} for level, tip in zip(dots.level, dots.tips, strict=True)
    ]
    if properties:
        features = _features(shapely.points(dots.lon, dots.lat), properties)
        folium.GeoJson(features, marker=folium.CircleMarker(fill=True), on_each_feature=_POPUP).add_to(group)
    return group


def sketch(points: list[tuple[float, float]], outline: np.ndarray, crashes: np.ndarray) -> folium.FeatureGroup:
    """The points that she has clicked, and the area that they give, over some crashes' positions."""
    group, style = folium.FeatureGroup(), {"style": {"color": ACCENT, "weight": 2, "fillOpacity": 0.15}}
    if len(crashes):
        faint = [{"style": {"color": BORDER, "weight": 0, "fillOpacity": 0.6}}]
        marker = folium.CircleMarker(
            radius=2, fill=True, stroke=False, color=BORDER, fill_opacity=0.6, interactive=False
        )
        folium.GeoJson(_features(np.array([shapely.multipoints(crashes)]), faint), marker=marker).add_to(group)
    if len(outline):
        folium.GeoJson(_features(outline, [style] * len(outline)), interactive=False).add_to(group)
    for lon, lat in points:
        folium.CircleMarker([lat, lon], 3, color=ACCENT, interactive=False).add_to(group)
    return group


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
