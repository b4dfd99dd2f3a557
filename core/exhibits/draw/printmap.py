"""A map drawn for print."""

import numpy as np
import shapely

from core.exhibits import charts
from core.exhibits.draw.charts import Figure, Trace
from core.exhibits.draw.mapview import BORDER, TOWNS_CREDIT, MapView
from core.geography.coordinates import KM_PER_DEGREE, inside
from core.language import say
from core.text import wrapped

_MOST_NAMES = 20


def print_map(view: MapView) -> Figure:
    """On plain axes in kilometres: a vector figure that needs no tiles, no network and no graphics card."""
    west, south, east, north = view.bounds
    scale = KM_PER_DEGREE * np.array([np.cos(np.radians((south + north) / 2)), 1])
    width, height = np.array([east - west, north - south]) * scale
    margin = 0.03 * max(width, height)
    frame = (*((west, south) - margin / scale), *((east, north) + margin / scale))

    def area(shapes: np.ndarray, shift: float, **style: object) -> Trace:
        parts = shapely.get_parts(shapely.orient_polygons(shapely.clip_by_rect(shapes, *frame)))
        lines = parts[shapely.get_dimensions(parts) == 1]
        xy, ring = shapely.get_coordinates(np.append(shapely.get_rings(parts), lines), return_index=True)
        km = ((xy - (west, south)) * scale + (shift, 0)).round(3)
        xy = np.insert(km, np.flatnonzero(np.diff(ring)) + 1, np.nan, axis=0)
        base = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False}
        return base | {"x": xy[:, 0].astype(np.float32), "y": xy[:, 1].astype(np.float32)} | style

    # Plotly draws a heat layer beneath all shapes, so the land must not cover it.
    land = "rgba(135,147,160,0.1)"
    traces, notes, step = [], [], width + 0.1 * max(width, height)
    for at, layer in enumerate(view.layers):
        coast = {"color": "#B9C1C9", "width": 0.5}
        traces.append(area(view.backdrop, at * step, fill="toself", fillcolor=land, line=coast))
        edge = {"color": BORDER, "width": 0.4 if len(layer.shapes) < 700 else 0}
        for colour in view.legend.values():
            if len(shapes := layer.shapes[np.array(layer.colours, object) == colour]):
                traces.append(area(shapes, at * step, fill="toself", fillcolor=colour, line=edge))
        traces.append(area(view.streets, at * step, line={"color": "rgba(90,102,115,0.3)", "width": 0.5}))
        traces.append(area(layer.shapes[layer.outlined], at * step, line=_outline(view)))
        if 0 < len(layer.shapes) < 700:
            xy = (shapely.get_coordinates(shapely.point_on_surface(layer.shapes)) - (west, south)) * scale
            traces.append(
                charts.points(xy[:, 0] + at * step, xy[:, 1], tips=layer.tips, opacity=0)
                | {"showlegend": False}
            )
        if layer.title:
            above = {"yanchor": "bottom", "font": {"size": 14, "weight": 600}}
            notes.append(_text(layer.title, at * step + width / 2, height + margin, **above))
    if view.heat:
        traces.append(_heat(view, scale))
    if dots := view.dots:
        marks: Trace = {"color": np.array(dots.colours)[dots.level], "size": 6 + 3 * dots.level}
        marks["line"] = {"color": "#1F2933", "width": 0.5}
        xy = (np.column_stack([dots.lon, dots.lat]) - (west, south)) * scale
        traces.append(charts.points(*xy.T, **marks) | {"showlegend": False, "hoverinfo": "skip"})
    notes += _names(view, scale, max(width * len(view.layers), height) / 340)
    points = (np.reshape([each[:2] for each in view.labels], (-1, 2)) - (west, south)) * scale
    for (lon, lat, label), (ax, ay) in zip(
        view.labels, _offsets(points, max(width, height) / 400), strict=True
    ):
        arrow = {"showarrow": True, "ax": ax, "ay": -ay, "arrowwidth": 1, "arrowhead": 0}
        pointer = arrow | {"bgcolor": "rgba(255,255,255,0.85)"}
        notes.append(_text(label, (lon - west) * scale[0], (lat - south) * scale[1], **pointer))

    across = width + step * (len(view.layers) - 1)
    bar, below = _round_length(across / 5), -margin - 0.035 * max(height, across / 2)
    traces.append(charts.guide([0, bar], [below] * 2) | {"line": {"color": "#333", "width": 3}})
    notes.append(_text(say(t" {bar:g} km"), bar, below, xanchor="left"))
    notes.append(_text(say(TOWNS_CREDIT), across, below, xanchor="right", font={"size": 9, "color": BORDER}))
    x = {"visible": False, "range": [-margin, across + margin], "constrain": "domain"}
    y = x | {"range": [1.4 * below, height * 1.06 + margin], "scaleanchor": "x"}
    beside = {"x": 1, "y": 0.5, "yanchor": "middle", "traceorder": "normal", "itemclick": False}
    legend = {"title": {"text": wrapped(view.legend_title, 22)}} | beside
    tall = int(np.clip(520 * height / across, 300, 600))
    return charts.chart(traces + _key(view), x, y, tall, annotations=notes, legend=legend, showlegend=True)


def _offsets(points: np.ndarray, pixel: float) -> list[list[float]]:
    """Pixels from each point to its label: the first place that is clear of points and other labels."""
    turns = np.pi / 4 * np.arange(1, 9)
    ways = np.concatenate([reach * np.column_stack([np.cos(turns), np.sin(turns)]) for reach in (20, 34, 48)])
    taken, found = list(points / pixel), []
    for point in points / pixel:
        room = abs((point + ways)[:, None] - np.array(taken)).max(axis=2).min(axis=1)
        taken.append(point + (way := ways[room.clip(max=14).round(1).argmax()]))
        found.append(way.round().tolist())
    return found


def _names(view: MapView, scale: np.ndarray, pixel: float) -> list[dict[str, object]]:
    """As many as fit, without touching each other or a label. `pixel` is about the km that one covers."""
    found, corner = list[dict[str, object]](), np.array(view.bounds[:2])
    taken = [(*((lon, lat) - corner) * scale, 3.4 * len(label) + 30) for lon, lat, label in view.labels]
    for lon, lat, name, district in view.place_names(100):
        (x, y), half = ((lon, lat) - corner) * scale, 3.2 * len(name) + 8
        free = all(abs(x - a) > (half + h) * pixel or abs(y - b) > 22 * pixel for a, b, h in taken)
        if free and len(found) < _MOST_NAMES and inside(np.array(lon), np.array(lat), view.bounds):
            taken.append((x, y, half))
            font = {"size": 10, "color": "#1F2933", "weight": 700 if district else 400}
            found.append(_text(name, x, y, font=font, bgcolor="rgba(255,255,255,0.6)", borderpad=0))
    return found


def _outline(view: MapView) -> dict[str, object]:
    return {"color": "#1F2933", "width": 0.9, "dash": "2px,2px" if view.dashed else "solid"}


def _key(view: MapView) -> list[Trace]:
    swatch = {"symbol": "square", "size": 14, "line": {"color": BORDER, "width": 0.5}}
    key = [
        charts.points([None], [None], name=label, color=colour, **swatch)
        for label, colour in view.legend.items()
    ]
    if any(layer.outlined.any() for layer in view.layers):
        key.append(charts.line([None], [None], name=wrapped(view.outline, 18), line=_outline(view)))
    return key


def _heat(view: MapView, scale: np.ndarray) -> Trace:
    assert view.heat
    colours = list(view.legend.values())
    steps = [[(at + end) / len(colours), colour] for at, colour in enumerate(colours) for end in (0, 1)]
    where = {"x": (view.heat.lon - view.bounds[0]) * scale[0], "y": (view.heat.lat - view.bounds[1]) * scale[1]}
    shades = view.heat.shades.astype(np.float32)
    shading = {"z": shades, "zmin": -0.5, "zmax": len(colours) - 0.5, "colorscale": steps}
    return {"type": "heatmap", "showscale": False, "hoverinfo": "skip"} | where | shading


def _text(text: str, x: float, y: float, **style: object) -> dict[str, object]:
    return {"text": text, "x": float(x), "y": float(y), "showarrow": False, "font": {"size": 11}} | style


def _round_length(km: float) -> float:
    power = 10 ** np.floor(np.log10(km))
    return float(power * max(step for step in (1, 2, 5) if step * power <= km))
