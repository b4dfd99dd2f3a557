"""Which recorded factors go with severe outcomes?"""

import numpy as np

from core.analysis import association, factors
from core.analysis.groups import OTHERS, two_groups
from core.analysis.intervals import ALPHA, unevenness
from core.analysis.rules import rules as find_rules
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.exhibits.where.districts import RECORDING
from core.language import Text, figure, lower_first, number, say
from core.modelling.ranking import SELECTORS
from core.records.dataset import Dataset, per_unit
from core.records.ids import CONTEXT, DISTRICT, SEVERE, FieldId, Id

type Pair = tuple[str, ...]
_MATRIX_FIELDS = 16


def severe_share(
    sources: Sources,
    field: FieldId | None = None,
    outcome: Id = SEVERE,
    split: FieldId | None = CONTEXT,
    pair: Pair = (),
    unit: str = "crash",
) -> Exhibit:
    """An outcome's share for each value of a field, by default the most telling."""
    dataset = per_unit(sources.dataset, unit)
    events, groups = factors.outcome_of(dataset, outcome), two_groups(dataset, split, pair)
    picked = field is None
    field = field or min(association.strongest_fields(dataset, events).index, key=lambda each: each == split)
    label, name, values = dataset.label(field), dataset.scale.outcomes()[outcome].label, dataset.selected(field)
    table = factors.shares(dataset, values, groups.values, events)
    if table.empty:
        raise UnsupportedError(t"“{label}” is not recorded for any selected {unit:one}.")
    sums, traces = factors.pooled(table, values.categories), []
    sums = sums.loc[charts.commonest(sums["records"])]
    ordered = dataset.fields[field].number or dataset.fields[field].group == "time"
    order = sums.index if ordered else sums.sort_values("share", ascending=False).index
    for at, group in enumerate(groups):
        own, side = table[(table["side"] == group) & table["value"].isin(order)], groups.labels[group]
        tips = [t"{row.value}, {side}: {row.share:.1f}% of {row.records}" for row in own.itertuples()]
        places = order.get_indexer(own["value"]) + charts.offset(at, len(groups))
        traces.append(charts.dots(own, "share", places, name=side, group=group, series=at, tips=tips))
    y = charts.listed(f"{value} ({figure(n)})" for value, n in sums["records"][order].items())
    x = charts.axis(t"{name} (% of {unit:many})", rangemode="tozero", showgrid=True)
    solid = sums[sums["records"] >= min(30, sums["records"].max())]["share"]
    low, least, high, most = solid.min(), solid.idxmin(), solid.max(), solid.idxmax()
    title = t"{label}: from {low:.1%} {name:lower} ({least}) to {high:.1%} ({most})"
    if high - low < 0.002 or not association.goes_with(dataset, field, events, picked=picked):
        title = t"The {name:lower} share does not clearly differ by {label:lower}"
    columns = {"side": t"Group", "value": t"Value", "records": dataset.units.capitalize(), "events": name}
    rows = headed(
        table.assign(side=table["side"].map(groups.labels)), **columns, share=t"Share (%)", **INTERVAL
    )
    note = t"Lines are 95% intervals, and brackets give the records. Nothing is adjusted for."
    drawn = charts.chart(traces, x, y, charts.rows_height(len(order), 34))
    notes = note, RECORDING if field == DISTRICT else None
    return Exhibit(title, rows, caption(dataset), drawn, *notes, subject={"field": field})


def associations(
    sources: Sources, split: FieldId | None = None, pair: Pair = (), unit: str = "crash"
) -> Exhibit:
    """How much the most telling fields overlap."""
    dataset, within, fields = _one_side(sources, split, pair, unit)
    matrix = association.association_matrix(dataset, fields).rename(index=dataset.label, columns=dataset.label)
    pairs = matrix.where(np.tril(np.ones(matrix.shape, bool), -1)).stack().dropna()
    title = t"Only one field varies"
    if len(pairs):
        (second, first), strength = pairs.idxmax(), pairs.max()
        title = t"“{first}” and “{second}” overlap most ({strength:.2f} on a scale of 0 to 1)"
        title = title if strength > 0.1 + 3 / len(dataset) ** 0.5 else t"No two fields clearly overlap"
    texts = matrix.map(lambda each: number(each, ".2f").lstrip("0") if each < 0.995 else "1").to_numpy()
    drawn = charts.grid(matrix, unit=t"Overlap", texts=texts, zmin=0, zmax=1)
    note = t"These {fields:field} go most with severity. 0 means unrelated, and 1 that one gives the other."
    return Exhibit(title, headed(matrix.round(3), t"Field "), caption(dataset, None, within), drawn, note)


def inflation(sources: Sources, split: FieldId | None = None, pair: Pair = (), unit: str = "crash") -> Exhibit:
    """How far each of them repeats all the others."""
    dataset, within, fields = _one_side(sources, split, pair, unit)
    if len(dataset) < 100:
        raise UnsupportedError(t"Among so few {dataset.units}, any field seems to repeat the others.")
    found = association.variance_inflation(dataset, fields).sort_values(ascending=False).rename(dataset.label)
    high, title = found.index[found > 5], t"No field merely repeats the others"
    if len(high):
        title = t"{high:and} largely repeats other fields"
        title = t"{high:and 3} largely repeat other fields" if len(high) > 1 else title
    texts = [number(each, ".1f") if each < 20 else say(t"over 20") for each in found]
    trace = charts.bars(found.clip(upper=20), text=texts, textposition="auto", hoverinfo="skip")
    x, y = charts.axis(t"How far it repeats the other fields"), charts.listed(found.index)
    drawn = charts.chart([trace], x, y, charts.rows_height(len(found)), shapes=[charts.upright(5)])
    note = (
        t"1 means independent of the other fields; above 5, a field's own effect is hard to tell from theirs."
    )
    rows = headed(found.to_frame("factor"), t"Field", factor=t"Repetition")
    return Exhibit(title, rows, caption(dataset, None, within), drawn, note)


def rankings(sources: Sources, split: FieldId | None = None, pair: Pair = (), unit: str = "crash") -> Exhibit:
    """The fields as each feature selector ranks them."""
    dataset, within, _ = _one_side(sources, split, pair, unit)
    table = factors.rankings(dataset)
    ids, table = table.index, table.rename(index=dataset.label, columns=lambda each: say(SELECTORS[each].label))
    drawn = charts.grid(
        table.head(15), unit=t"Rank", texts=table.head(15).map(figure).to_numpy(), reversescale=True
    )
    best = [
        lower_first(dataset.label(each))
        for each in ids[:3]
        if association.goes_with(dataset, each, dataset.severe, picked=True)
    ]
    note = t"Each column ranks the fields its own way; 1 is the most telling."
    title = (
        t"Highest across six methods: {best:and}" if best else t"No field at the top clearly goes with severity"
    )
    return Exhibit(title, headed(table, t"Field"), caption(dataset, None, within), drawn, note)


def rules(
    sources: Sources, outcome: Id = SEVERE, split: FieldId | None = None, pair: Pair = (), unit: str = "crash"
) -> Exhibit:
    """A few rules that sort the records by an outcome's share."""
    dataset, within, _ = _one_side(sources, split, pair, unit)
    table, name = find_rules(dataset, outcome), dataset.scale.outcomes()[outcome].label
    low, high, measured = table["share"].min() / 100, table["share"].max() / 100, table["records"].sum()
    title = t"{table:rule} sort {unit:many} from {low:.0%} to {high:.0%} {name:lower}"
    if unevenness(table["events"], table["records"], shares=True) >= ALPHA or high - low < 0.01:
        title = t"No simple rule clearly sorts {unit:many} by how many are {name:lower}"
    rows = headed(
        table.round(1), rule=t"Condition", records=dataset.units.capitalize(), share=t"{name} (%)", **INTERVAL
    )
    note = t"A small decision tree, grown on half the records. The shares are measured on the other half."
    return Exhibit(title, rows, caption(dataset, t"{measured} of {dataset.size}", within), None, note)


def _one_side(sources: Sources, split: str | None, pair: Pair, unit: str) -> tuple[Dataset, Text, list[str]]:
    """The records of the first value of `pair`, or all; their description; and their strongest fields."""
    dataset, within = per_unit(sources.dataset, unit), ""
    if split and pair:
        groups = two_groups(dataset, split, pair[:1])
        label, name = dataset.label(split), groups.labels[first := next(iter(groups))]
        if first == OTHERS:
            raise UnsupportedError(t"No selected {unit:one} has that value of “{label}”.")
        dataset, within = dataset.where(groups.rows(first)), say(t"{label}: {name} only")
    return dataset, within, list(association.strongest_fields(dataset, dataset.severe).index[:_MATRIX_FIELDS])
