"""What drives severity, urban beside rural?"""

from functools import cache, partial
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from core.exhibits import charts
from core.exhibits.draw.charts import Trace
from core.exhibits.draw.palette import GREY, colour_of, up_or_down
from core.exhibits.exhibit import Exhibit, Sources, headed, model_caption
from core.exhibits.why.factors import Pair
from core.explain import case as cases
from core.explain.attribution import background, explain
from core.explain.case import Case
from core.explain.explanation import CLOSE, Explanation
from core.explain.shapley import attribute
from core.language import counted, figure, listing, quoted, say
from core.records.ids import FieldId, Id

_TOP = 12
MEANING = (
    t"A field's influence is how far it moves the model's output for one record, up or down from the average."
)
_PLACE = t"Place and local recording"
_HIGH = {"colorscale": [[0, "#7CC4BC"], [0.5, "#8E6BBF"], [1, "#C2185B"]], "cmin": 0, "cmax": 1, "size": 5}


class Asked(TypedDict, total=False):
    """The settings of `explain`."""

    outcome: Id | None
    split: FieldId | None
    pair: Pair
    rows: int | None


def explained(sources: Sources, asked: Asked) -> tuple[Explanation, str]:
    """With its caption."""
    found = explain(sources.model, sources.dataset, **asked)
    counts = found.groups.values.value_counts().rename(found.groups.labels)
    each = [say(t"{n} {group:lower}") for group, n in counts.items()]
    sizes = listing(each) if len(each) > 1 else figure(counts.sum())
    records = counted(found.available, found.records.unit)
    method = t"worked out exactly" if found.attribution.exact else t"estimated by sampling"
    n = t"{sizes} of {records} kept for testing ({method})"
    n = t"{sizes} of {records} ({method})" if sources.model.trained_on is None else n
    return found, model_caption(sources.model, sources.dataset, n)


def titled(found: Explanation, group: str) -> str:
    """A panel's heading."""
    label, n = found.groups.labels[group], found.groups.rows(group).sum()
    return say(t"{label} (n = {n})")


def importance(sources: Sources, **asked: Unpack[Asked]) -> Exhibit:
    """Each field's mean |SHAP| in each group, with the district apart."""
    found, captioned = explained(sources, asked)
    table, panels = found.weights().rename(found.glossary.label), {}
    shown = table.head(_TOP)
    leaders = {found.groups.where(group): found.leaders(group) for group in found.groups}
    if found.places:
        table.loc[say(_PLACE)] = found.place_weights()
    for at, group in enumerate(table):
        tips = [t"{label}: {value:.3f}" for label, value in table[group].items()]
        traces = [charts.bars(shown[group], colour_of(group, at), tips=tips[: len(shown)])]
        traces += [charts.bars(table[group][-1:], GREY, at=[len(shown) + 1], tips=tips[-1:])] * bool(
            found.places
        )
        panels[titled(found, group)] = traces
    names = [*shown.index, *["", say(_PLACE)] * bool(found.places)]
    x = charts.axis(t"Average influence on the {found.attribution.unit}")
    drawn = charts.panels(panels, x, charts.listed(names), charts.rows_height(len(names)))
    drawn["layout"]["barmode"] = "overlay"
    if shared := [each for each in found.weights().index if all(each in own for own in leaders.values())]:
        leaders = {listing(leaders): shared}
    named = {where: [quoted(found.glossary.label(each)) for each in own] for where, own in leaders.items()}
    title = "; ".join(
        say(t"{names:and 3} weigh most {where}" if names[1:] else t"{names[0]} weighs most {where}")
        for where, names in named.items()
    )
    control = t"The district is a control, shown apart: it also reflects which crashes each force records."
    rows = headed(table.rename(columns=found.groups.labels), t"Field")
    return Exhibit(title, rows, captioned, drawn, MEANING, control if found.places else None)


def top_ten(sources: Sources, **asked: Unpack[Asked]) -> Exhibit:
    """The ten fields that weigh most in each group."""
    found, captioned = explained(sources, asked)
    ranks = found.importance().rank(ascending=False, method="first").astype(int)
    table = pd.DataFrame({group: ranks[group].nsmallest(10).index for group in ranks}).rename(lambda at: at + 1)
    if ranks.shape[1] == 1:
        return Exhibit(t"The fields that weigh most", headed(table, t"Rank"), captioned)
    first, second = ranks.columns
    moves, shared = (ranks[first] - ranks[second])[table[second]], table[first].isin(table[second]).sum()
    table[say(t"Against {first:lower}")] = [
        say(t"same" if not n else t"▲ up {n}" if n > 0 else t"▼ down {-n}") for n in moves
    ]
    title = t"{first} and {second:lower} share {shared} of their top {table:field}"
    title = (
        title if len(ranks) > 1.5 * len(table) else t"The fields by weight, {first:lower} beside {second:lower}"
    )
    note = t"A change of rank is a description, not a test: a field also ranks higher where it varies more."
    return Exhibit(title, headed(table, t"Rank"), captioned, None, note)


def beeswarm(sources: Sources, **asked: Unpack[Asked]) -> Exhibit:
    """The spread of the weightiest fields' SHAP values."""
    found, captioned = explained(sources, asked)
    fields, summary = found.weights().index[:10], []
    step, panels = np.ptp(found.attribution.values[fields].to_numpy()) / 60 or 1, dict[str, list[Trace]]()
    ends = [say(t"Low, no"), say(t"High, yes")]
    bar = {"tickvals": [0, 1], "ticktext": ends, "thickness": 8, "len": 0.5, "outlinewidth": 0}
    for group in found.groups:
        parts = []
        for at, field in enumerate(fields):
            dots = found.swarm(group, field)
            stacked = dots.groupby((dots["shap"] / step).round()).cumcount()
            spread = np.where(stacked % 2, 1, -1) * ((stacked + 1) // 2)
            tips = list(map(cache(partial(found.glossary.pair, field)), dots["value"]))
            parts.append(dots.assign(y=at + 0.38 * spread / max(abs(spread).max(), 6), tip=tips))
            summary.append(
                (group, found.glossary.label(field), *found.on(group)[field].quantile([0.05, 0.5, 0.95]))
            )
        dots = pd.concat(parts)
        ordered, plain = dots[dots["high"].notna()], dots[dots["high"].isna()]
        keyed = not panels and len(ordered) > 0
        scale: Trace = _HIGH | {"color": ordered["high"], "colorbar": bar, "showscale": keyed}
        grey: Trace = {"color": GREY, "size": 5, "symbol": "diamond", "opacity": 0.8}
        kinds = (plain, grey), (ordered, scale)
        panels[titled(found, group)] = [charts.points(d["shap"], d["y"], tips=d["tip"], **m) for d, m in kinds]
    x, y = (
        charts.axis(t"Influence on the {found.attribution.unit}"),
        charts.listed(map(found.glossary.label, fields)),
    )
    table = pd.DataFrame(summary, columns=["group", "field", "low", "median", "high"])
    reach, table["group"] = (
        table.groupby("field")["high"].mean().nlargest(3),
        table["group"].map(found.groups.labels),
    )
    top = [quoted(each) for each in reach.index[reach >= (1 - CLOSE) * reach.max()]]
    rows = headed(
        table, group=t"Group", field=t"Field", low=t"5th percentile", median=t"Median", high=t"95th percentile"
    )
    note = (
        t"Each dot is a small group of like records; to the right, the field raises their severity. Grey "
        t"diamonds are categories or missing values."
    )
    drawn = charts.panels(panels, x, y, charts.rows_height(len(fields), 40), rule=0)
    return Exhibit(t"The model's severity is pushed up furthest by {top:and}", rows, captioned, drawn, note)


def waterfall(sources: Sources, case: Case | None = None, outcome: Id | None = None) -> Exhibit:
    """From the average to one case, a field at a time."""
    model, dataset = sources.skilled_model, sources.dataset
    case = case or cases.typical(model, dataset)
    frame = cases.as_frame(model, [case])
    found = attribute(model, frame, background(model, dataset), outcome)
    values = found.values.iloc[0].sort_values(key=abs, ascending=False)
    average = found.base[0]
    output = found.output[0]
    steps = values.head(_TOP).rename(lambda field: model.glossary.pair(field, case.get(field)))
    rest = values.iloc[_TOP:]
    if len(rest):
        steps[say(t"{len(rest)} other fields")] = rest.sum()
    starts, unit = average + steps.cumsum() - steps, found.unit.capitalize()
    trace = charts.bars(
        steps, up_or_down(steps), base=starts, cliponaxis=False, **charts.labelled(steps, "+.2f", "outside")
    )
    ends = np.append(starts, output)
    span = [ends.min() - np.ptp(ends) / 6, ends.max() + np.ptp(ends) / 6]
    x = charts.axis(t"{unit}: from the average, {average:.2f}, to {output:.2f}", range=span)
    y = charts.listed(steps.index)
    drawn = charts.chart(
        [trace], x, y, charts.rows_height(len(steps), 32), shapes=[charts.upright(float(average))]
    )
    chance, top = cases.risk(model, frame)[0], model.glossary.label(values.index[0])
    title = t"The model puts this case's chance of {model.scale.word} at {chance:.0%}; {top:lower} counts most"
    table = pd.concat(
        [pd.Series({say(t"Average"): average}), steps, pd.Series({say(t"Model's output"): output})]
    )
    captioned = model_caption(model, dataset, counted(1, model.card.recipe.unit))
    note = t"The title's chance is corrected to match real shares; the bars are not."
    return Exhibit(title, headed(table.to_frame(unit), t"Stage"), captioned, drawn, MEANING, note)
