"""The palette and the few chart forms, as plain Plotly dictionaries: those build in microseconds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.text import wrapped

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# Okabe and Ito's colours, and ramps that rise in darkness. All read on light and dark backgrounds.
ACCENT, GREY = "#14897F", "#8793A0"
RISES, FALLS = "#C2417F", "#14897F"
_CONTEXT = {"Urban": "#2A85C7", "Rural": "#E69F00"}
SERIES = [ACCENT, "#8E6BBF", "#D55E00", "#56B4E9", "#CC79A7", GREY, "#A6A12B", "#8C564B"]
_SEVERITY = ["#D5DBE1", "#B4C0CB", "#9AABBA", "#DD8FB8", "#A32A6C"]
RAMP = ["#FCE8C8", "#F9BF8F", "#F08A6C", "#D4556B", "#9C2A69", "#5B1F6B"]
DIVERGING = ["#0B6B63", "#7CC4BC", "#E4E7EA", "#E3A1C3", "#9C2A69"]
SYMBOLS = ["circle", "diamond", "square", "triangle-up", "cross", "x", "star", "triangle-down"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"]


def colour_of(name: str, at: int = 0) -> str:
    """Urban and rural keep their colours everywhere."""
    return _CONTEXT.get(name, SERIES[at % len(SERIES)])


def severity_colours(levels: int) -> list[str]:
    return _SEVERITY[-levels:] if levels > 2 else [_SEVERITY[2], _SEVERITY[4]][-levels:]


def ink_on(colour: str) -> str:
    return "#FFFFFF" if sum(bytes.fromhex(colour[1:])) < 430 else "#111820"


def see_through(colour: str, opacity: float) -> str:
    return f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:], 16)},{opacity})"


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": wrapped(title, 70)},
        "automargin": True,
        "zeroline": False,
        "exponentformat": "none",
        "separatethousands": True,
    } | settings


def listed(labels: Iterable[str], **settings: Any) -> dict[str, Any]:
    """An axis of labelled rows, the first on top. Marks are placed on it by position."""
    texts = [wrapped(str(label), 34, 2) for label in labels]
    ticks = {"tickmode": "array", "tickvals": list(range(len(texts))), "ticktext": texts}
    return axis("", range=[len(texts) - 0.5, -0.5], showgrid=False, **ticks) | settings


def ratio_axis(title: str, low: float, high: float) -> dict[str, Any]:
    ticks = (
        [0.01, 0.03, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100]
        if high / low > 6
        else [0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5]
    )
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:g}" for tick in ticks], showgrid=True)


def rows_height(rows: int, each: int = 28) -> int:
    return 120 + each * max(rows, 3)


def chart(
    traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], height: int = 360, **layout: Any
) -> Figure:
    legend = {
        "orientation": "h",
        "x": 0,
        "y": 0,
        "yref": "container",
        "yanchor": "bottom",
        "traceorder": "normal",
    }
    named = {trace["name"] for trace in traces if trace.get("name") and trace.get("showlegend", True)}
    base = {"xaxis": x, "yaxis": y, "height": height, "legend": legend, "showlegend": len(named) > 1}
    return {"data": list(traces), "layout": base | {"margin": {"l": 8, "r": 16, "t": 12, "b": 8}} | layout}


def panels(
    groups: dict[str, list[Trace]],
    x: dict[str, Any],
    y: dict[str, Any],
    height: int = 360,
    *,
    rule: float | None = None,
) -> Figure:
    """Titled panels side by side on shared axes, with an upright `rule` in each."""
    traces, layout, titles, rules = [], {}, [], []
    width = (1 + 0.04) / len(groups)
    room = 56 // len(groups)
    for at, (name, own) in enumerate(groups.items()):
        suffix = str(at + 1) if at else ""
        traces += [trace | {"xaxis": f"x{suffix}"} for trace in own]
        title = {"text": wrapped(x["title"]["text"].replace("\n", " "), room)}
        layout[f"xaxis{suffix}"] = x | {
            "domain": [at * width, min((at + 1) * width - 0.04, 1)],
            "title": title,
            "anchor": "y",
        }
        layout[f"xaxis{suffix}"] |= {"matches": "x"} if at else {}
        titles.append(heading(wrapped(name, room + 10, 1), at * width))
        rules += [] if rule is None else [upright(rule, f"x{suffix}")]
    margin = {"l": 8, "r": 16, "t": 32, "b": 8}
    return chart(traces, x, y, height + 20, **layout, annotations=titles, shapes=rules, margin=margin)


def heading(text: str, x: float) -> dict[str, Any]:
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "font": {"size": 13, "weight": 600}} | place


def upright(x: float, reference: str = "x") -> dict[str, Any]:
    line = {"color": GREY, "width": 1, "dash": "dot"}
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "xref": reference,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": line,
    }


def bars(values: Any, colour: Any, *, name: str = "", at: Any = None, tips: Any = None, **more: Any) -> Trace:
    """Level bars on a `listed` axis."""
    rows = np.arange(len(values)) if at is None else at
    ink = ink_on(colour) if isinstance(colour, str) else list(map(ink_on, colour))
    return (
        {
            "type": "bar",
            "orientation": "h",
            "x": values,
            "y": rows,
            "name": name,
            "marker": {"color": colour},
            "insidetextfont": {"color": ink},
        }
        | _tips(tips)
        | more
    )


def columns(labels: Any, values: Any, colour: str, name: str = "") -> Trace:
    return {
        "type": "bar",
        "x": labels,
        "y": values,
        "name": name,
        "marker": {"color": colour},
        "showlegend": False,
    }


def dots(
    table: pd.DataFrame, value: str, at: Any, *, name: str = "", series: int = 0, tips: Any = None, **more: Any
) -> Trace:
    """Points on a `listed` axis with the interval from the table's `low` to its `high`."""
    colour = colour_of(name, series)
    spread = {"array": table["high"] - table[value], "arrayminus": table[value] - table["low"]}
    return (
        {
            "type": "scatter",
            "mode": "markers",
            "x": table[value],
            "y": at,
            "name": name,
            "marker": {"color": colour, "size": 8, "symbol": SYMBOLS[series % len(SYMBOLS)]},
            "error_x": spread | {"color": colour, "thickness": 1.5, "width": 0},
        }
        | _tips(tips)
        | more
    )


def points(x: Any, y: Any, *, name: str = "", tips: Any = None, **marker: Any) -> Trace:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker} | _tips(tips)


def line(x: Any, y: Any, *, name: str = "", series: int = 0, colour: str | None = None, **more: Any) -> Trace:
    style = {"color": colour or colour_of(name, series), "width": 2.2, "dash": DASHES[series % len(DASHES)]}
    marker = {"symbol": SYMBOLS[series % len(SYMBOLS)], "size": 7}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "name": name,
        "line": style,
        "marker": marker,
    } | more


def guide(x: Any, y: Any, name: str = "", dash: str = "dot") -> Trace:
    return line(
        x,
        y,
        name=name,
        line={"color": GREY, "width": 1.2, "dash": dash},
        hoverinfo="skip",
        showlegend=bool(name),
    )


def band(x: Any, low: Any, high: Any, colour: str) -> Trace:
    outline = {"x": np.append(x, np.flip(x)), "y": np.append(low, np.flip(high)), "line": {"width": 0}}
    fill = {"fill": "toself", "fillcolor": see_through(colour, 0.22)}
    return {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False} | outline | fill


def grid(
    table: pd.DataFrame, *, unit: str, texts: Any = None, x: str = "", y: str = "", **scale: Any
) -> Figure:
    """A table as shaded cells."""
    ramp = [[at / (len(RAMP) - 1), colour] for at, colour in enumerate(RAMP)]
    tips = [
        [f"{row}, {column}: {value:,.4g}" for column, value in cells.items()] for row, cells in table.iterrows()
    ]
    trace = {"type": "heatmap", "z": table.to_numpy(float), "colorscale": ramp, "xgap": 2, "ygap": 2} | _tips(
        tips
    )
    trace |= {"colorbar": {"title": {"text": wrapped(unit, 14)}, "thickness": 10, "outlinewidth": 0}} | scale
    if texts is not None:
        trace |= {
            "text": texts,
            "texttemplate": "%{text}",
            "textfont": {"size": 12 if table.shape[1] < 9 else 9},
            "showscale": False,
        }
    names = [
        wrapped(str(name), 16 if table.shape[1] < 7 else 30, 3 if table.shape[1] < 7 else 1)
        for name in table.columns
    ]
    across = axis(x, tickmode="array", tickvals=list(range(len(names))), ticktext=names, showgrid=False)
    slanted = table.shape[1] >= 7 and max(map(len, names)) > 3
    across["tickangle"] = -45 if slanted else 0
    height = rows_height(len(table), 30 if len(table) > 5 else 58) + 100 * slanted
    return chart([trace], across, listed(table.index, title={"text": y}), height)


def offset(series: int, count: int) -> float:
    """How far a series sits from its row's centre, so that intervals do not hide each other."""
    return (series - (count - 1) / 2) * min(0.28, 0.7 / count)


def _tips(tips: Any) -> Trace:
    return {} if tips is None else {"hovertext": list(tips), "hoverinfo": "text"}
