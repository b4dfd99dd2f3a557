"""Adjusted odds ratios, and where two groups differ in them."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from core.analysis import factors
from core.analysis.groups import two_groups
from core.exhibits import charts
from core.exhibits.draw.charts import Figure, Trace
from core.exhibits.draw.palette import GREY
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed, p_text
from core.exhibits.why.factors import Pair
from core.language import Text, say
from core.records.dataset import Dataset, per_unit
from core.records.ids import CONTEXT, DISTRICT, SEVERE, FieldId, Id

_FOREST_ROWS, _CONTRAST_ROWS = 22, 12
_TERM = {"field": t"Field", "value": t"Value", "reference": t"Against"}


def odds_ratios(
    sources: Sources,
    outcome: Id = SEVERE,
    split: FieldId | None = CONTEXT,
    pair: Pair = (),
    unit: str = "crash",
    top: PositiveInt = _FOREST_ROWS,
) -> Exhibit:
    """Each value's odds of an outcome against its field's reference, in each group."""
    dataset = per_unit(sources.dataset, unit)
    table = _worded(factors.odds_ratios(dataset, outcome, split, pair), dataset)
    groups, name, traces = two_groups(dataset, split, pair), dataset.scale.outcomes()[outcome].label, []
    shown = table[table["term"].isin(table.groupby("term")["evidence"].max().nlargest(top).index)]
    order = pd.Index(shown["term"].iloc[np.argsort(pd.factorize(shown["field"])[0], kind="stable")].unique())
    for at, group in enumerate(present := table["side"].unique()):
        own, side = shown[shown["side"] == group], groups.labels[group]
        tips = [t"{row.term}\n{side}: {_ratio(row, row.ratio)}" for row in own.itertuples()]
        places = order.get_indexer(own["term"]) + charts.offset(at, len(present))
        traces.append(charts.dots(own, "ratio", places, name=side, group=group, series=at, tips=tips))
    title = t"No value clearly raises the odds of a {name:lower} outcome"
    if len(raised := shown[shown["clear"] & (shown["low"] > 1)]):
        most = raised.loc[raised["low"].idxmax()]
        where = groups.where(most["side"])
        what, times, other = most[["condition", "ratio", "reference"]]
        title = t"“{what}” has {times:.1f} times the odds of a {name:lower} outcome {where}, against “{other}”"
    table = table.assign(p=table["p"].map(p_text), side=table["side"].map(groups.labels))
    test = {"p": t"p-value", "records": dataset.units.capitalize()}
    rows = headed(table, side=t"Group", **_TERM, ratio=t"Odds ratio", **INTERVAL, **test)
    note = (
        t"Above 1, a {name:lower} outcome is likelier than with the reference. The clearest ratios are drawn."
    )
    drawn = _forest(traces, t"Times the odds of a {name:lower} outcome, other things equal", shown, order, 34)
    return Exhibit(title, rows, caption(dataset), drawn, note, _adjusted(dataset))


def contrasts(
    sources: Sources, outcome: Id = SEVERE, split: FieldId = CONTEXT, pair: Pair = (), unit: str = "crash"
) -> Exhibit:
    """One group's odds ratios divided by the other's."""
    dataset = per_unit(sources.dataset, unit)
    table = _worded(factors.contrasts(dataset, outcome, split, pair), dataset)
    groups = two_groups(dataset, split, pair)
    name, shown, traces = (
        dataset.scale.outcomes()[outcome].label,
        table.head(max(_CONTRAST_ROWS, table["claimed"].sum())),
        [],
    )
    (first, second), (there, here) = (
        list(map(word, groups)) for word in (groups.labels.__getitem__, groups.where)
    )
    for claimed, own in shown.groupby("claimed"):
        tips = [t"{row.term}\n{_ratio(row, row.times)}" for row in own.itertuples()]
        verdict = t"A clear difference" if claimed else t"Within chance"
        traces.append(charts.dots(own, "times", own.index, name=verdict, tips=tips))
        if not claimed:
            traces[-1]["marker"] |= {"symbol": "circle-open", "color": GREY}
            traces[-1]["error_x"]["color"] = GREY
    findings = [_finding(row, name, there, here) for row in table[table["claimed"]].itertuples()]
    title = t"{first} and {second:lower} do not clearly differ on any of {table:factor} tested"
    title = (
        t"{first} and {second:lower} differ on {len(findings)} of {table:factor} tested" if findings else title
    )
    columns = {"ratio_first": t"Odds ratio, {first}", "ratio_second": t"Odds ratio, {second}"}
    columns["times"] = t"Their ratio"
    rows = headed(table, **_TERM, **columns, **INTERVAL, claimed=t"Clear difference")
    note = t"A difference is claimed only if it stands after allowing for the many comparisons."
    drawn = _forest(traces, t"How many times as strong {here} as {there}", shown, shown["term"], 36)
    return Exhibit(title, rows, caption(dataset), drawn, note, _adjusted(dataset), findings=findings)


def _worded(table: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With labels for ids, each value's `condition`, and its `term` for an axis."""
    glossary, fields = dataset.glossary, table["field"]
    labels = {
        each: list(map(glossary.value, fields, table[each], strict=True)) for each in ("value", "reference")
    }
    conditions = list(map(glossary.pair, fields, table["value"], strict=True))
    table = table.assign(condition=conditions, field=fields.map(glossary.label), **labels)
    return table.assign(term=[say(t"{row.condition}\nagainst {row.reference}") for row in table.itertuples()])


def _forest(traces: list[Trace], axis: Text, shown: pd.DataFrame, terms: Sequence[str], height: int) -> Figure:
    texts = [
        "\n".join(line if len(line) < 54 else line[:52] + "…" for line in term.split("\n")) for term in terms
    ]
    x = charts.ratio_axis(axis, shown["low"].min(), shown["high"].max())
    y = charts.listed(terms, ticktext=texts, tickfont={"size": 11})
    return charts.chart(traces, x, y, charts.rows_height(len(terms), height), shapes=[charts.upright(1)])


def _ratio(row: Any, ratio: float) -> Template:
    return t"{ratio:.2f} (95% interval {row.low:.2f} to {row.high:.2f})"


def _adjusted(dataset: Dataset) -> Template:
    if DISTRICT in dataset:
        return t"Adjusted for the district and the other fields in the table, on the real records."
    return t"Adjusted for the other fields in the table, on the real records."


def _finding(row: Any, outcome: str, *places: str) -> Template:
    both = zip((row.ratio_first, row.ratio_second), places, strict=True)
    (weak, there), (strong, here) = sorted(both, key=lambda pair: abs(np.log(pair[0])))
    opposite = (weak - 1) * (strong - 1) < 0 and abs(np.log(weak)) > 0.1
    claim = t"“{row.condition}” goes with higher odds, and more so {here}."
    claim = claim if strong > 1 else t"“{row.condition}” goes with lower odds, and more so {here}."
    claim = t"“{row.condition}” goes opposite ways." if opposite else claim
    return (
        t"{claim} Against “{row.reference}”, the odds of a {outcome:lower} "
        t"outcome are {strong:.2f} times as high {here} "
        t"and {weak:.2f} times {there}."
    )
