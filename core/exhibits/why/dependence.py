"""How one field moves severity, in each group."""

from string.templatelib import Template
from typing import Unpack

import numpy as np
import pandas as pd

from core.errors import require_choice
from core.exhibits import charts
from core.exhibits.draw.charts import Figure, Trace
from core.exhibits.draw.palette import colour_of, symbol_of
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, headed
from core.exhibits.why.explanations import MEANING, Asked, explained, titled
from core.explain.explanation import CLOSE, GROUP, Explanation
from core.language import say
from core.records.ids import FieldId
from core.text import slug

_COUNTS = {"mode": "markers+text", "textposition": "top center", "textfont": {"size": 9}, "cliponaxis": False}


def dependence(
    sources: Sources, field: FieldId | None = None, colour: FieldId | None = None, **asked: Unpack[Asked]
) -> Exhibit:
    """Mean SHAP at each value of a field, by default the one that weighs most."""
    found, captioned = explained(sources, asked)
    field = field or found.weights().index[0]
    require_choice(t"field", field, [each for each in sources.model.fields if each in found.records])
    (points, table) = found.dependence(field, colour)
    label = found.glossary.label(field)
    numeric = found.records.fields[field].number
    table["value"] = table["x"] if numeric else [found.glossary.value(field, each) for each in table["band"]]
    axis = charts.axis(t"Influence on the {found.attribution.unit}", showgrid=True, zeroline=True)
    drawn = (
        _trend_panels(found, points, table, label, axis) if numeric else _interval_panels(found, table, axis)
    )
    title = _title(found, field, points)
    table["group"] = table["group"].astype(object).map(found.groups.labels)
    colours = {"colour": found.glossary.label(colour)} if colour and not numeric else {}
    rows = headed(
        table, group=t"Group", value=t"Value", **colours, size=t"Records", mean=t"Average influence", **INTERVAL
    )
    note = t"Intervals leave out the model's own error. Values with under {GROUP} records are not shown."
    return Exhibit(title, rows, captioned, drawn, MEANING, note, subject={"field": field})


def _title(found: Explanation, field: str, points: pd.DataFrame) -> Template:
    """Of both groups together: SHAP values cannot tell which side is higher, as they lack the model's error."""
    label, bands = found.glossary.label(field), points.groupby("band", observed=True)
    table = bands["shap"].agg(["mean", "size"]).assign(x=bands["x"].mean()).query("size >= 10")
    if len(table) < 2 or np.ptp(table["mean"]) < CLOSE * found.weights().to_numpy().max():
        return t"{label} makes little difference to the model"
    top = table.loc[table["mean"].idxmax()]
    value = t"about {top.x:.2g}" if found.is_banded(field) else t"“{found.glossary.value(field, top.name)}”"
    return t"By {label:lower}, the model's severity is highest at {value}"


def _trend_panels(
    found: Explanation, points: pd.DataFrame, table: pd.DataFrame, label: str, y: Trace
) -> Figure:
    panels, names = {}, sorted(set(points["colour"]))
    for at, group in enumerate(found.groups):
        own, colour, traces = table[table["group"] == group], colour_of(group, at), []
        for name, dots in (
            points[points["group"] == group].dropna().sort_values(["x", "shap"]).groupby("colour")
        ):
            # A mean across two speed limits would be a limit that does not exist.
            sets = dots.groupby(
                ["band", dots.groupby("band", observed=True).cumcount() // GROUP], observed=True
            )
            means = sets[["x", "shap"]].mean()[sets.size() == GROUP]
            style = {
                "color": colour_of(slug(name), names.index(name)) if name else colour,
                "symbol": symbol_of(names.index(name)),
            }
            trace = charts.points(means["x"], means["shap"], name=name, size=5, opacity=0.55, **style)
            traces.append(trace | {"showlegend": not at and bool(name), "legendgroup": name})
        traces.append(charts.band(own["x"], own["low"], own["high"], colour))
        panels[titled(found, group)] = [
            *traces,
            charts.line(own["x"], own["mean"], colour=colour, showlegend=False),
        ]
    return charts.panels(panels, charts.axis(label), y, 400)


def _interval_panels(found: Explanation, table: pd.DataFrame, x: Trace) -> Figure:
    table = table[table["value"].isin(charts.commonest(table.groupby("value")["size"].sum()))]
    order = table.groupby("value")["mean"].mean().sort_values(ascending=False).index
    panels, names = {}, sorted(set(table["colour"]))
    for at, group in enumerate(found.groups):
        traces = panels[titled(found, group)] = list[Trace]()
        for name, own in table[table["group"] == group].groupby("colour"):
            rows = order.get_indexer(own["value"]) + charts.offset(names.index(name), len(names))
            tips = [t"{row.value}: {row.mean:+.3f}, n = {row.size}" for row in own.itertuples()]
            style: Trace = {
                "name": name,
                "group": slug(name),
                "series": names.index(name),
                "showlegend": not at,
            }
            if not name:
                sizes = [say(t"  n = {n}") for n in own["size"]]
                style = {"group": group, "series": at, "showlegend": False, "text": sizes, **_COUNTS}
            traces.append(charts.dots(own, "mean", rows, tips=tips, **style))
    y = charts.listed(order, range=[len(order) - 0.5, -0.8])
    return charts.panels(panels, x, y, charts.rows_height(len(order), 38), rule=0)
