"""One district against the whole."""

import numpy as np
import pandas as pd

from core.analysis.counts import gapped, monthly
from core.analysis.districts import against_the_rest, with_whole
from core.analysis.measures import EACH
from core.exhibits import charts
from core.exhibits.draw.palette import GREY
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import SEVERITY, YES, involving


def district_trend(sources: Sources, district: str) -> Exhibit:
    """Its crashes by month, beside everyone's."""
    everywhere, own = with_whole(sources.dataset, district)
    both = {district: monthly(own, EACH), say(t"All districts"): monthly(everywhere, EACH)}
    table = pd.DataFrame({name: each["all"].where(each["whole"]) for name, each in both.items()})
    rows, table = headed(table.set_axis(table.index.astype(str)), t"Month"), gapped(table)
    months, mode = (
        table.index.strftime("%Y-%m-15").to_numpy(),
        "lines+markers" if len(rows) < max(4, len(table) / 2) else "lines",
    )
    traces = [
        charts.line(months, 100 * cells / cells.mean(), name=name, series=at, colour=GREY * at, mode=mode)
        for at, (name, cells) in enumerate(table.items())
    ]
    y = charts.axis(t"Crashes (average month = 100)", rangemode="tozero")
    drawn = charts.chart(traces, charts.month_axis(table.index), y)
    share = len(own) / len(everywhere)
    return Exhibit(t"{district} had {share:.1%} of the selected crashes", rows, caption(own), drawn)


def district_profile(sources: Sources, district: str) -> Exhibit:
    """The conditions in which it differs most."""
    everywhere, own = with_whole(sources.dataset, district)
    table = against_the_rest(everywhere, own)
    table, at = table.set_axis([_condition(own, *key) for key in table.index]), np.arange(len(table))
    mark = {"color": GREY, "symbol": "line-ns-open", "size": 14, "line": {"width": 2}}
    traces = [
        charts.dots(table, "share", at, name=district),
        charts.points(table["whole"], at, name=t"All districts", tips=None, **mark),
    ]
    x = charts.axis(t"Share of crashes (%)", rangemode="tozero", showgrid=True)
    drawn = charts.chart(traces, x, charts.listed(table.index), charts.rows_height(len(table)))
    rows = headed(table, t"Crashes", share=t"Here (%)", **INTERVAL, whole=t"All districts (%)")
    title = t"Crashes in {district} do not clearly differ from the rest"
    if len(gaps := (table["share"] - table["whole"]).abs()[table["clear"]].loc[lambda points: points >= 2]):
        most, (here, overall) = gaps.idxmax(), table.loc[gaps.idxmax(), ["share", "whole"]] / 100
        title = t"{district} differs most on “{most}”: {here:.0%} against {overall:.0%} overall"
    return Exhibit(title, rows, caption(own), drawn)


def _condition(dataset: Dataset, field: str, value: str) -> str:
    if field == SEVERITY:
        return dataset.scale.word.capitalize()
    alone = value == YES and field in map(involving, dataset.about.road_users)
    return dataset.label(field) if alone else dataset.glossary.pair(field, value)
