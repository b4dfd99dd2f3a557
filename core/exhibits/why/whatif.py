"""How does severity change for one crash, or for all of them, under other conditions?"""

from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.groups import EVERYTHING, UNKNOWN
from core.analysis.zones import any_districts
from core.errors import UnsupportedError, require_choice
from core.exhibits import charts
from core.exhibits.draw.charts import MOST_VALUES, Trace
from core.exhibits.draw.palette import colour_of, severity_colours, symbol_of, up_or_down
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, headed, model_caption
from core.explain import case as cases
from core.explain.case import CAVEAT, Case
from core.explain.population import Change, expected_change, summed
from core.language import counted, number, quoted, say
from core.modelling.comparison import more_or_fewer
from core.records.ids import CONTEXT, DISTRICT, RURAL, SEVERE, URBAN, FieldId


def _caption(sources: Sources) -> str:
    unit = sources.model.card.recipe.unit
    return model_caption(sources.model, sources.dataset, t"1 hypothetical {unit:one}")


def _roads(sources: Sources) -> dict[str, str]:
    names = {road: sources.model.glossary.value(CONTEXT, road) for road in (URBAN, RURAL)}
    return names | {EVERYTHING: say(t"All roads"), UNKNOWN: say(t"Unknown")}


def scenarios(sources: Sources, named: dict[str, Case]) -> Exhibit:
    """Each level's chance for some cases, on urban and on rural roads."""
    model, scale, roads = sources.skilled_model, sources.model.scale, _roads(sources)
    table = cases.by_context(model, named, sources.dataset).set_axis(scale.names, axis=1)
    severe, panels, parts = table.iloc[:, scale.severe_from :].sum(axis=1), dict[str, list[Trace]](), []
    ends = {context: own.iloc[[0, -1]].tolist() for context, own in severe.groupby("context", sort=False)}
    moved = any(round(first, 3) != round(last, 3) for first, last in ends.values())
    for context, (first, last) in ends.items():
        traces, road = [], roads[context]
        for level, colour in zip(scale.names[::-1], severity_colours(len(scale.levels))[::-1], strict=True):
            chances = table.loc[context, level]
            texts = charts.within(number(each, ".0%") if each >= 0.08 else "" for each in chances)
            tips = [t"{level}: {chance:.1%}" for chance in chances]
            legend: Trace = {"name": level, "showlegend": not panels, "legendgroup": level}
            traces.append(charts.bars(100 * chances, colour, tips=tips, **legend, **texts))
        panels[road], amount = traces, t"{last:.1%}"
        if moved:
            same = round(first, 3) == round(last, 3)
            amount = t"stays at {last:.1%}" if same else t"goes from {first:.1%} to {last:.1%}"
        parts.append(_on(roads, context, amount))
    x = charts.axis(t"Probability (%)", range=[0, 100])
    drawn = charts.panels(panels, x, charts.listed(named), 130 + 44 * len(named))
    drawn["layout"]["barmode"] = "stack"
    title = t"The model's chance of {scale.word} is {parts:and}"
    title = t"The model's chance of {scale.word} {parts:and}" if moved else title
    table[say(t"All {scale.word}")] = severe
    table = (100 * table).round(1).rename(columns=lambda name: say(t"{name} (%)"))
    rows = table.rename(roads, level="context").reset_index(names=[say(t"Roads"), say(t"Scenario")])
    listed = list(named.values())
    rare = cases.rarity(model, sources.dataset, listed[0], listed[-1])
    return Exhibit(title, rows, _caption(sources), drawn, CAVEAT, findings=filter(None, [rare]))


def what_moved(sources: Sources, before: Case, after: Case) -> Exhibit:
    """Each edit's part in the change between two cases, on urban and on rural roads."""
    model, glossary, roads = sources.skilled_model, sources.model.glossary, _roads(sources)
    moved = 100 * cases.what_moved(model, sources.dataset, before, after)
    if moved.empty:
        raise UnsupportedError(t"Change a field to see what moves the probabilities.")
    moved = moved.loc[moved.abs().max(axis=1).sort_values(ascending=False).index]
    names = [
        f"{glossary.pair(field, before.get(field))} → {glossary.value(field, after.get(field))}"
        for field in moved.index
    ]
    panels = {
        roads[road]: [charts.bars(steps, up_or_down(steps), **charts.labelled(steps, "+.1f"))]
        for road, steps in moved.items()
    }
    x = charts.axis(t"Change in the chance of {model.scale.word} (points)")
    drawn = charts.panels(panels, x, charts.listed(names), 110 + 40 * len(names), rule=0)
    headings = {road: t"{roads[road]} (points)" for road in moved}
    rows = headed(moved.round(1).set_axis(names), t"Edit", **headings)
    amounts = [_on(roads, road, t"{points:+.1f} points") for road, points in moved.iloc[0].items()]
    label = glossary.label(moved.index[0])
    title = t"{label} moves it most, by {amounts:and}" if names[1:] else t"{label} moves it by {amounts:and}"
    title = title if moved.round(1).any(axis=None) else t"These edits do not move the model's chance"
    return Exhibit(title, rows, _caption(sources), drawn, CAVEAT)


def _on(roads: dict[str, str], context: str, amount: Template) -> str:
    road = roads[context]
    return say(amount if context == EVERYTHING else t"{amount} on {road:lower} roads")


def field_sweep(sources: Sources, case: Case, field: FieldId) -> Exhibit:
    """One case under every value of a field."""
    model, word, roads = sources.skilled_model, sources.model.scale.word, _roads(sources)
    table, label = 100 * cases.sweep(model, sources.dataset, case, field), model.glossary.label(field)
    chance = charts.axis(t"Chance of {word} (%)", rangemode="tozero", showgrid=True)
    if isinstance(table.index[0], str):
        table, traces = table.rename(lambda value: model.glossary.value(field, value)), []
        shown = table.loc[table.mean(axis=1).nlargest(MOST_VALUES).index]
        for at, (road, cells) in enumerate(shown.items()):
            mark: Trace = {"color": colour_of(road), "symbol": symbol_of(at), "size": 9}
            tips = [number(each / 100, ".1%") for each in cells]
            traces.append(charts.points(cells, np.arange(len(shown)), name=roads[road], tips=tips, **mark))
        drawn = charts.chart(
            traces, chance, charts.listed(shown.index, showgrid=True), charts.rows_height(len(shown))
        )
    else:
        traces = [
            charts.line(table.index, table[road], name=roads[road], group=road, series=at)
            for at, road in enumerate(table)
        ]
        drawn = charts.chart(traces, charts.axis(label), chance)
    ends = zip(table.columns, table.min() / 100, table.max() / 100, strict=True)
    ranges = [
        _on(roads, road, t"from {low:.1%} to {high:.1%}") for road, low, high in ends if high - low > 0.001
    ]
    title = t"By {label:lower} alone, the model's chance of {word} runs {ranges:and}"
    title = title if ranges else t"{label} does not move the model's chance of {word} for this case"
    rows = headed(table.round(1).rename(columns=roads).rename(columns=lambda name: say(t"{name} (%)")), label)
    return Exhibit(title, rows, _caption(sources), drawn, CAVEAT)


def all_crashes(
    sources: Sources, field: FieldId, old: tuple[str | float, ...], new: str | float, by: str = "context"
) -> Exhibit:
    """The expected change if every selected record with some values had another."""
    require_choice(t"breakdown", by, ("context", DISTRICT))
    model, unit, everything = sources.skilled_model, sources.model.card.recipe.unit, say(t"All")
    change = Change(field=field, old=old, new=new).on(model, sources.dataset)
    found = expected_change(model, sources.dataset, change)
    found = found.assign(
        outcome=found["outcome"].map(
            {model.scale.levels[-1]: model.scale.names[-1], SEVERE: model.scale.word.capitalize()}
        ),
        context=found["context"].map(_roads(sources) | {EVERYTHING: say(t"All records")}),
        district=found[DISTRICT].replace({UNKNOWN: say(t"Unplaced"), EVERYTHING: everything}),
    )
    totals = summed(found, []).assign(**{by: everything})
    parts = summed(found, [by]).sort_values("gap", key=abs, ascending=False)
    table = pd.concat([totals, *[parts] * (parts[by].nunique() > 1)], ignore_index=True)
    order, panels = pd.Index(table[by].unique()[int(by == DISTRICT and len(table) > len(totals)) :][:15]), {}
    for outcome, own in table[table[by].isin(order)].groupby("outcome", sort=False):
        tips = [number(gap, "+.1f") for gap in own["gap"]]
        panels[outcome] = [charts.dots(own, "gap", order.get_indexer(own[by]), tips=tips)]
    x = charts.axis(t"Difference in {unit:many}", showgrid=True)
    drawn = charts.panels(panels, x, charts.listed(order), charts.rows_height(len(order)), rule=0)
    # Deaths are far fewer than severe crashes, and need a scale of their own.
    drawn["layout"].get("xaxis2", {}).pop("matches", None)
    title, changed = _verdict(sources, change, totals.iloc[0]), counted(totals.iloc[0]["changed"], unit)
    label = model.glossary.label(field)
    title = t"The same comparison of {label:lower}, by district" if by == DISTRICT else title
    columns = {"outcome": t"Outcome", by: t"District" if by == DISTRICT else t"Roads", "changed": t"Compared"}
    rows = headed(
        table.round(1), **columns, before=t"As they are", after=t"Like ones", gap=t"Difference", **INTERVAL
    )
    captioned = model_caption(
        model, sources.dataset, t"{changed} for which like ones were recorded under the other value"
    )
    zones = any_districts(sources.dataset) if by == DISTRICT else None
    findings = map(_expected, totals.itertuples())
    return Exhibit(title, rows.set_axis(table[by]), captioned, drawn, CAVEAT, findings=findings, zones=zones)


def _verdict(sources: Sources, change: Change, total: pd.Series) -> Template:
    """A comparison and no more. A limit is set because of the road, so its figure is kept out of the title."""
    glossary, unit, word = sources.model.glossary, sources.model.card.recipe.unit, total.outcome
    new, old = (
        glossary.pair(change.field, change.new),
        [quoted(glossary.value(change.field, each)) for each in change.old],
    )
    if not (total.low > 0 or total.high < 0):
        return (
            t"The records cannot tell whether like {unit:many} are more often "
            t"{word:lower} with “{new}” or {old:or 3}"
        )
    if "speed" in change.field:
        return (
            t"Roads with “{new}” differ from those with {old:or 3}; the records "
            t"cannot tell what changing a limit does"
        )
    than, amount = t"more often" if total.gap > 0 else t"less often", more_or_fewer(total.gap)
    return (
        t"Like {unit:many} are {than} {word:lower} with “{new}” than with "
        t"{old:or 3}: {amount} in {total.changed}"
    )


def _expected(row: Any) -> Template:
    doubt = t"95% interval {row.low:+.0f} to {row.high:+.0f}"
    doubt = doubt if np.isfinite(row.low) else t"too few like records for an interval"
    outcome, now, then, gap = row.outcome, row.before, row.after, row.gap
    return (
        t"{outcome}: {now:.0f} as they are and {then:.0f} among like "
        t"ones, a difference of {gap:+.0f} ({doubt})."
    )
