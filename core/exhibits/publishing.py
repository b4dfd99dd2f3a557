"""An exhibit for publication, with its small counts hidden in its table, figure and words."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.analysis.disclosure import hidden_cells, hidden_rows
from core.errors import InputError, UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.charts import MOST_VALUES, Figure
from core.exhibits.draw.mapview import NO_DATA, MapView
from core.exhibits.draw.palette import colour_of
from core.exhibits.exhibit import Exhibit, Sources, caption
from core.language import Text, figure, lower_first, say

MOST_HIDDEN, _MOST_PANELS = 20, 4
_TOO_BARE = 0.9
_VERDICTS = t"Rank", t"Verdict", t"p-value"
_GIVEN = t"Rank", t"Path", t"Area (km²)"  # Numbers that count nobody.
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


def require_publishable(name: str, sources: Sources) -> None:
    """Refuse what cannot be made safe."""
    if not 0 <= (least := sources.hide_under) <= MOST_HIDDEN:
        raise InputError(t"Counts can be hidden under a number of at most {MOST_HIDDEN}.")
    if least and (len(sources.dataset) < least or name not in _GRIDS | _ROWS | _SAFE):
        raise UnsupportedError(
            t"This could give away counts under {least}, so it is withheld from publication."
        )


def published(name: str, exhibit: Exhibit, sources: Sources) -> Exhibit:
    """The same, if it holds no count under `sources.hide_under`."""
    if name in _SAFE or not sources.hide_under:
        return exhibit
    least, table = sources.hide_under, exhibit.rows.copy()
    numbers = [str(each) for each in table.select_dtypes("number") if each not in map(say, _GIVEN)]
    counts = [each for each in numbers if name in _GRIDS or _is_count(table[each])]
    hidden = (hidden_cells if name in _GRIDS else hidden_rows)(table[counts].to_numpy(float), least)
    if not hidden.any():
        return exhibit
    if hidden.mean() > _TOO_BARE and name != "sites":
        raise UnsupportedError(t"Nearly every count here is under {least}, so it is withheld from publication.")
    table[counts], touched, view = np.where(hidden, np.nan, table[counts]), hidden.any(axis=1), exhibit.map
    counts, every = [each for each in counts if table[each].notna().any()], counts
    labels = [
        each for each in table.select_dtypes(exclude=["number", "bool"]) if each not in map(say, _VERDICTS)
    ]
    title: Text = exhibit.title
    # What is expected of a site gives no count back, as a rate, a rank, a verdict or a title would.
    if name != "sites":
        for each in table.columns.intersection([*numbers, *map(say, _VERDICTS)]).difference(every):
            table[each] = table[each].mask(touched)
        view = view and _greyed(view, set(table.index[touched]))
        if exhibit.zones is not None:
            table = pd.concat([table[~touched], table[touched].sort_values(labels[0])])
        what = t"{list(map(lower_first, counts)):and}" if len(counts) <= _MOST_PANELS else t"counts"
        title = t"By {labels[0]:lower}: {what}" if any(map(str.isdigit, exhibit.title)) else title
    names = table[labels[: 1 if exhibit.zones is not None else 3]].astype(str).agg(", ".join, axis=1)
    chart = exhibit.chart and _redrawn(table[counts].set_axis(names))
    table = table.drop(columns=[each for each in every if each not in counts])
    note = t"Counts under {least} are hidden, with others that would give them back."
    return Exhibit(title, table, caption(sources.dataset), view or chart, note, zones=exhibit.zones)


def _is_count(cells: pd.Series) -> bool:
    return "%" not in str(cells.name) and not (cells % 1 > 0).any()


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
    if counts.shape[1] > _MOST_PANELS:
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
