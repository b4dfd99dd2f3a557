"""The few chart forms, as plain Plotly dictionaries: those build in microseconds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.exhibits.draw.palette import (
    ACCENT,
    DASHES,
    GREY,
    RAMP,
    colour_of,
    ink_on,
    see_through,
    symbol_of,
)
from core.language import Text, figure, number, say
from core.language.formats import separators
from core.text import wrapped

type Figure = dict[str, Any]
type Trace = dict[str, Any]
MOST_VALUES = 24


def axis(title: Text = "", **settings: Any) -> dict[str, Any]:
    """An axis with plain numbers."""
    plain = {"automargin": True, "zeroline": False, "exponentformat": "none", "separatethousands": True}
    return {"title": {"text": wrapped(say(title), 70)}} | plain | settings


def listed(labels: Iterable[str], **settings: Any) -> dict[str, Any]:
    """An axis of labelled rows, the first on top. Marks are placed on it by position."""
    texts = [wrapped(str(label), 34, 2) for label in labels]
    ticks = {"tickmode": "array", "tickvals": list(range(len(texts))), "ticktext": texts}
    return axis("", range=[len(texts) - 0.5, -0.5], showgrid=False, **ticks) | settings


def ratio_axis(title: Text, low: float, high: float) -> dict[str, Any]:
    """A log axis with round ticks for ratios in a range."""
    wide, narrow = [0.01, 0.03, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100], [0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5]
    ticks = wide if high / low > 6 else narrow
    return axis(title, type="log", tickvals=ticks, ticktext=list(map(figure, ticks)), showgrid=True)


def month_axis(months: pd.PeriodIndex) -> dict[str, Any]:
    """A date axis with its own labels, as Plotly knows only English months. Points go on the 15th."""
    step = next((each for each in (1, 2, 3, 6, 12, 24) if len(months) <= 8 * each), 60)
    shown = [each for each in months if (12 * each.year + each.month - 1) % step == 0]
    texts = [say(t"{each.start_time:MMM y}") if step < 12 else str(each.year) for each in shown]
    ticks = {"tickvals": [each.strftime("%Y-%m-15") for each in shown], "ticktext": texts}
    return axis(type="date", hoverformat="%Y-%m") | ticks


def rows_height(rows: int, each: int = 28) -> int:
    """The pixels that a chart of labelled rows needs."""
    return 120 + each * max(rows, 3)


def chart(
    traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], height: int = 360, **layout: Any
) -> Figure:
    """A figure, with a legend below if several traces are named."""
    below = {"x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    legend = {"orientation": "h", "traceorder": "normal", **below}
    named = {trace["name"] for trace in traces if trace.get("name") and trace.get("showlegend", True)}
    base = {"xaxis": x, "yaxis": y, "height": height, "legend": legend, "showlegend": len(named) > 1}
    base["separators"] = separators()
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
    room = 10 + 56 // len(groups)
    for at, (name, own) in enumerate(groups.items()):
        suffix = str(at + 1) if at else ""
        traces += [trace | {"xaxis": f"x{suffix}"} for trace in own]
        domain = [at * width, min((at + 1) * width - 0.04, 1)]
        layout[f"xaxis{suffix}"] = x | {
            "domain": domain,
            "title": {"text": " " if x["title"]["text"] else ""},
            "anchor": "y",
        }
        layout[f"xaxis{suffix}"] |= {"matches": "x"} if at else {}
        titles.append(heading(wrapped(name, room, 1).replace(" (", "\n("), at * width))
        rules += [] if rule is None else [upright(rule, f"x{suffix}")]
    # One title under them all, in the room that their blank ones keep: one each overprints on a narrow screen.
    below = {"y": 0, "xanchor": "center", "yanchor": "top", "yshift": -28, "font": {"size": 13}}
    shared = heading(x["title"]["text"], 0.5) | below
    margin = {"l": 8, "r": 16, "t": 46 if any("\n" in each["text"] for each in titles) else 32, "b": 8}
    return chart(
        traces, x, y, height + 20, **layout, annotations=[*titles, shared], shapes=rules, margin=margin
    )


def heading(text: str, x: Any) -> dict[str, Any]:
    """A panel's title, starting a share `x` of the way across."""
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "align": "left", "font": {"size": 13, "weight": 600}} | place


def upright(x: Any, reference: str = "x") -> dict[str, Any]:
    """A dotted rule at one value."""
    line = {"color": GREY, "width": 1, "dash": "dot"}
    ends = {"x0": x, "x1": x, "xref": reference, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", "line": line} | ends


def bars(
    values: Any, colour: Any = ACCENT, *, name: Text = "", at: Any = None, tips: Any = None, **more: Any
) -> Trace:
    """Level bars on a `listed` axis."""
    rows = np.arange(len(values)) if at is None else at
    ink = ink_on(colour) if isinstance(colour, str) else list(map(ink_on, colour))
    look = {"orientation": "h", "marker": {"color": colour}, "insidetextfont": {"color": ink}}
    return _trace("bar", values, rows, name, tips) | look | more


def columns(labels: Any, values: Any, colour: str, name: Text = "") -> Trace:
    """Upright bars."""
    return _trace("bar", labels, values, name) | {"marker": {"color": colour}, "showlegend": False}


def dots(
    table: pd.DataFrame,
    value: str,
    at: Any,
    *,
    name: Text = "",
    group: str = "",
    series: int = 0,
    tips: Any = None,
    **more: Any,
) -> Trace:
    """Points on a `listed` axis with the interval from the table's `low` to its `high`."""
    colour = colour_of(group, series)
    spread = {"array": table["high"] - table[value], "arrayminus": table[value] - table["low"]}
    marks = points(table[value], at, name=name, tips=tips, color=colour, size=8, symbol=symbol_of(series))
    return marks | {"error_x": spread | {"color": colour, "thickness": 1.5, "width": 0}} | more


def points(x: Any, y: Any, *, name: Text = "", tips: Any = None, **marker: Any) -> Trace:
    """A scatter; `marker` holds Plotly's settings for the marks."""
    return _trace("scatter", x, y, name, tips) | {"mode": "markers", "marker": marker}


def line(
    x: Any, y: Any, *, name: Text = "", group: str = "", series: int = 0, colour: str = "", **more: Any
) -> Trace:
    """A line in its group's colour, dashed by its place in the series."""
    style = {"color": colour or colour_of(group, series), "width": 2.2, "dash": DASHES[series % len(DASHES)]}
    marker = {"symbol": symbol_of(series), "size": 7}
    return _trace("scatter", x, y, name) | {"mode": "lines", "line": style, "marker": marker} | more


def guide(x: Any, y: Any, name: Text = "", dash: str = "dot") -> Trace:
    """A thin grey line to compare with."""
    style = {"color": GREY, "width": 1.2, "dash": dash}
    return line(x, y, name=name, line=style, hoverinfo="skip", showlegend=bool(name))


def band(x: Any, low: Any, high: Any, colour: str) -> Trace:
    """A shaded interval."""
    outline = {"x": np.append(x, np.flip(x)), "y": np.append(low, np.flip(high)), "line": {"width": 0}}
    fill = {"fill": "toself", "fillcolor": see_through(colour, 0.22)}
    return {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False} | outline | fill


def grid(
    table: pd.DataFrame, *, unit: Text, texts: Any = None, x: Text = "", y: Text = "", **scale: Any
) -> Figure:
    """A table as shaded cells."""
    ramp = [[at / (len(RAMP) - 1), colour] for at, colour in enumerate(RAMP)]
    tips = [
        [f"{row}, {column}: {figure(value)}" for column, value in cells.items()]
        for row, cells in table.iterrows()
    ]
    trace = {"type": "heatmap", "z": table.to_numpy(float), "colorscale": ramp, "xgap": 2, "ygap": 2}
    trace |= {"hovertext": tips, "hoverinfo": "text"}
    trace |= {
        "colorbar": {"title": {"text": wrapped(say(unit), 14)}, "thickness": 10, "outlinewidth": 0}
    } | scale
    if texts is not None:
        font = {"size": 12 if table.shape[1] < 9 else 9}
        trace |= {"text": texts, "texttemplate": "%{text}", "textfont": font, "showscale": False}
    names = [
        wrapped(str(name), 16 if table.shape[1] < 7 else 30, 3 if table.shape[1] < 7 else 1)
        for name in table.columns
    ]
    across = axis(x, tickmode="array", tickvals=list(range(len(names))), ticktext=names, showgrid=False)
    slanted = table.shape[1] >= 7 and max(map(len, names)) > 3
    across["tickangle"] = -45 if slanted else 0
    height = rows_height(len(table), 30 if len(table) > 5 else 58) + 100 * slanted
    return chart([trace], across, listed(table.index, title={"text": say(y)}), height)


def labelled(values: Iterable[float], style: str, position: str = "auto") -> Trace:
    """Settings that write each bar's number on it, in place of a tooltip."""
    return {"text": [number(value, style) for value in values], "textposition": position, "hoverinfo": "skip"}


def within(texts: Iterable[str]) -> Trace:
    """Settings that write in the middle of stacked bars."""
    return {"text": list(texts), "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}


def commonest(sizes: pd.Series) -> pd.Index:
    """As many values as a chart can show, in their own order."""
    return sizes.index[sizes.index.isin(sizes.nlargest(MOST_VALUES).index)]


def offset(series: int, count: int) -> float:
    """How far a series sits from its row's centre, so that intervals do not hide each other."""
    return (series - (count - 1) / 2) * min(0.28, 0.7 / count)


def _trace(kind: str, x: Any, y: Any, name: Text, tips: Any = None) -> Trace:
    trace = {"type": kind, "x": x, "y": y, "name": say(name)}
    return trace if tips is None else trace | {"hovertext": list(map(say, tips)), "hoverinfo": "text"}
