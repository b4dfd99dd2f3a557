"""An exhibit for publication, with its small counts hidden in its table, figure and words."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.analysis.disclosure import hidden_cells, hidden_rows
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.charts import MOST_VALUES, Figure
from core.exhibits.draw.mapview import NO_DATA, MapView
from core.exhibits.draw.palette import colour_of
from core.exhibits.exhibit import Exhibit, Sources, caption
from core.language import figure, lower_first, say

MOST_HIDDEN = 20
_GRIDS = {"severity", "timing", "week", "crosstab", "age-and-sex", "collisions", "confusion"}
_ROWS = {
    "change",
    "trend",
    "target",
    "casualties",
    "age-group",
    "district-map",
    "ranking",
    "funnel",
    "findings",
}
_ROWS |= {
    "change-map",
    "district-trend",
    "sites",
    "scheme-effect",
    "scheme-table",
    "severe-share",
    "odds-ratios",
}
# These count no small group of people, or leave such counts out themselves. Any other is withheld.
_SAFE = {"summary", "chapter", "receipt", "fields", "excluded", "site-check", "speed-change", "contrasts"}
_SAFE |= {"associations", "inflation", "rankings", "scores", "importance", "top-ten", "sweep", "training-time"}


def published(name: str, exhibit: Exhibit, sources: Sources) -> Exhibit:
    """The same, if it holds no count under `sources.hide_under`."""
    least, rows = sources.hide_under, exhibit.rows
    if len(sources.dataset) < least or name not in _GRIDS | _ROWS | _SAFE:
        raise UnsupportedError(
            t"This could give away counts under {least}, so it is withheld from publication."
        )
    if name in _SAFE:
        return exhibit
    numbers = rows.select_dtypes("number").drop(columns=say(t"Rank"), errors="ignore").astype(float)
    counts = numbers if name in _GRIDS else numbers.loc[:, (numbers.fillna(0) % 1 == 0).all()]
    counts = counts.drop(columns=[say(t"Path"), say(t"Area (km²)")], errors="ignore")
    hidden = (hidden_cells if name in _GRIDS else hidden_rows)(counts.to_numpy(), least)
    if not hidden.any():
        return exhibit
    counts, touched, table = counts.mask(hidden), hidden.any(axis=1), rows.copy()
    label, drawing = str(rows.select_dtypes(exclude="number").columns[0]), exhibit.map
    if name != "sites":
        # A rate, rank or verdict would give its count back. What is expected of a site does not.
        worked_out = [each for each in rows if name in _ROWS and _worked_out(rows[each])]
        table[worked_out] = rows[worked_out].mask(pd.Series(touched, rows.index), axis=0)
        drawing = drawing and _greyed(drawing, set(rows.index[touched]))
    table[counts.columns] = counts
    if exhibit.zones is not None and name != "sites":
        table = pd.concat([table[~touched], table[touched].sort_values(label)])
    names = rows.select_dtypes(exclude=["number", "bool"]).iloc[
        :, : 2 if name in ("casualties", "severe-share") else 1
    ]
    chart = exhibit.chart and _redrawn(
        table[counts.columns].set_axis(names.astype(str).agg(", ".join, axis=1)[table.index])
    )
    what = t"{[lower_first(each) for each in map(str, counts)]:and}" if counts.shape[1] <= 4 else t"counts"
    title = (
        t"By {label:lower}: {what}"
        if name != "sites" and any(map(str.isdigit, exhibit.title))
        else exhibit.title
    )
    note = t"Counts under {least} are hidden, with others that would give them back."
    return Exhibit(title, table, caption(sources.dataset), drawing or chart, note, zones=exhibit.zones)


def _worked_out(cells: pd.Series) -> bool:
    fractions = cells.dtype.kind == "f" and bool((cells % 1 > 0).any())
    return fractions or cells.name in map(say, (t"Rank", t"Verdict", t"p-value"))


def _greyed(view: MapView, hidden: set[str]) -> MapView:
    layers, word = [], say(t"Hidden")
    # Two maps side by side split each count further than the table does.
    for layer in view.layers:
        out = np.array([each in hidden or len(view.layers) > 1 for each in layer.names], bool)
        tips = [
            f"{name}\n{word}" if gone else tip
            for name, tip, gone in zip(layer.names, layer.tips, out, strict=True)
        ]
        colours = np.where(out, NO_DATA, layer.colours).tolist()
        layers.append(replace(layer, colours=colours, tips=tips, outlined=layer.outlined & ~out))
    legend = {label: colour for label, colour in view.legend.items() if colour != NO_DATA}
    return replace(view, layers=layers, legend=legend | {word: NO_DATA})


def _redrawn(counts: pd.DataFrame) -> Figure:
    """From the published table alone, so that the figure's file holds nothing more."""
    if counts.shape[1] > 4:
        shown = counts.iloc[:MOST_VALUES, :MOST_VALUES]
        return charts.grid(shown, unit=t"Count", texts=shown.map(figure).to_numpy())
    if len(counts) > MOST_VALUES and counts.index.str.match(r"\d{4}").all():
        look = {"mode": "lines+markers"}
        traces = [
            charts.line(counts.index, counts[c], name=str(c), series=at, **look) for at, c in enumerate(counts)
        ]
        return charts.chart(
            traces, charts.axis(type="category", nticks=8), charts.axis(t"Count", rangemode="tozero")
        )
    shown = counts.head(MOST_VALUES)
    panels = {
        str(name): [
            charts.bars(cells.fillna(0), colour_of("", at), cliponaxis=False, **charts.labelled(cells, ".0f"))
        ]
        for at, (name, cells) in enumerate(shown.items())
    }
    return charts.panels(
        panels, charts.axis(t"Count"), charts.listed(shown.index), charts.rows_height(len(shown), 22)
    )
