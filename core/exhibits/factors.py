"""Which recorded factors go with severe outcomes?"""

import numpy as np

from core.analysis import association, factors
from core.analysis.sides import EVERYTHING, sides
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.districts import RECORDING
from core.exhibits.exhibit import Exhibit, Sources, caption, with_interval
from core.exhibits.overview import commonest
from core.records.dataset import CONTEXT, DISTRICT, Dataset
from core.records.people import per_unit
from core.text import counted, listing, lower_first

type Pair = tuple[str, ...]
_MATRIX_FIELDS = 16


def on(side: str, split: str | None = CONTEXT) -> str:
    """A side for the end of a sentence."""
    return (
        "overall" if side == EVERYTHING else f"on {side.lower()} roads" if split == CONTEXT else f"for “{side}”"
    )


def severe_share(
    sources: Sources,
    field: str | None = None,
    outcome: str = "Severe",
    split: str | None = CONTEXT,
    pair: Pair = (),
    unit: str = "crash",
) -> Exhibit:
    dataset = per_unit(sources.dataset, unit)
    events, side = factors.outcome_of(dataset, outcome), sides(dataset, split, pair)
    strongest = [field] if field else association.strongest_fields(dataset, events).index
    field = min(strongest, key=lambda label: label == split)
    table = factors.shares(dataset, dataset.banded(field), side, events)
    if table.empty:
        raise UnsupportedError(f"“{field}” is not recorded for any selected {unit}.")
    sums = (
        table.groupby("value", sort=False)[["records", "events"]]
        .sum()
        .reindex(dataset.banded(field).categories)
        .dropna()
    )
    sums = sums.loc[commonest(sums["records"])].assign(share=lambda each: each["events"] / each["records"])
    order = (
        sums.index
        if dataset.fields[field].number or dataset.fields[field].group == "time"
        else sums.sort_values("share", ascending=False).index
    )
    traces = []
    for at, name in enumerate(side.categories):
        own = table[(table["side"] == name) & table["value"].isin(order)]
        tips = [f"{r.value}, {name}: {r.share:.1f}% of {r.records:,}" for r in own.itertuples()]
        traces.append(
            charts.dots(
                own,
                "share",
                order.get_indexer(own["value"]) + charts.offset(at, len(side.categories)),
                name=name,
                series=at,
                tips=tips,
            )
        )
    names = [f"{value} ({n:,.0f})" for value, n in sums["records"][order].items()]
    x = charts.axis(f"{outcome} (% of {dataset.units})", rangemode="tozero", showgrid=True)
    solid = sums[sums["records"] >= min(30, sums["records"].max())]["share"]
    title = (
        f"{field}: from {solid.min():.1%} {outcome.lower()} ({solid.idxmin()}) to {solid.max():.1%} "
        f"({solid.idxmax()})"
    )
    rows = with_interval(
        table,
        {
            "side": "Group",
            "value": "Value",
            "records": dataset.units.capitalize(),
            "events": outcome,
            "share": "Share (%)",
            "low": "",
            "high": "",
        },
    )
    note = "Lines are 95% intervals, and brackets give the records. Nothing is adjusted for." + (
        f" {RECORDING}" if field == DISTRICT else ""
    )
    return Exhibit(
        title,
        rows,
        caption(dataset),
        charts.chart(traces, x, charts.listed(names), charts.rows_height(len(order), 34)),
        note=note,
    )


def associations(sources: Sources, split: str | None = None, pair: Pair = (), unit: str = "crash") -> Exhibit:
    dataset, within, labels = _one_side(sources, split, pair, unit)
    matrix = association.association_matrix(dataset, labels)
    pairs = matrix.where(np.tril(np.ones(matrix.shape, bool), -1)).stack().dropna()
    title = "Only one field varies"
    if len(pairs):
        title = f"“{pairs.idxmax()[1]}” and “{pairs.idxmax()[0]}” overlap most (Cramér's V {pairs.max():.2f})"
    figure = charts.grid(
        matrix,
        unit="Cramér's V",
        texts=matrix.map(lambda v: f"{v:.2f}".lstrip("0") if v < 0.995 else "1").to_numpy(),
        zmin=0,
        zmax=1,
    )
    note = (
        f"0 means unrelated and 1 that one field gives the other. These are the {len(labels)} fields most "
        "associated with severity."
    )
    return Exhibit(
        title, matrix.round(3).reset_index(names="Field "), caption(dataset, None, within), figure, note=note
    )


def inflation(sources: Sources, split: str | None = None, pair: Pair = (), unit: str = "crash") -> Exhibit:
    dataset, within, labels = _one_side(sources, split, pair, unit)
    found = association.variance_inflation(dataset, labels).sort_values(ascending=False)
    high = found.index[found > 5]
    title = (
        f"{listing(high, most=3)} largely {'repeats' if len(high) == 1 else 'repeat'} other fields"
        if len(high)
        else "No field merely repeats the others"
    )
    trace = charts.bars(
        found.clip(upper=20),
        charts.ACCENT,
        text=[f"{v:.1f}" if v < 20 else "over 20" for v in found],
        textposition="auto",
        hoverinfo="skip",
    )
    figure = charts.chart(
        [trace],
        charts.axis("Variance inflation factor"),
        charts.listed(found.index),
        charts.rows_height(len(found)),
        shapes=[charts.upright(5)],
    )
    note = "1 means independent of the other fields; above 5, a field's own effect is hard to tell from theirs."
    return Exhibit(
        title,
        found.rename("Variance inflation").reset_index().rename(columns={"index": "Field"}),
        caption(dataset, None, within),
        figure,
        note=note,
    )


def rankings(sources: Sources, split: str | None = None, pair: Pair = (), unit: str = "crash") -> Exhibit:
    dataset, within, _ = _one_side(sources, split, pair, unit)
    table = factors.rankings(dataset)
    shown = table.head(15)
    figure = charts.grid(shown, unit="Rank", texts=shown.astype(str).to_numpy(), reversescale=True)
    title = f"Across six methods, {listing(map(lower_first, table.index[:3]))} rank highest"
    return Exhibit(
        title,
        table.reset_index(names="Field"),
        caption(dataset, None, within),
        figure,
        note="Each column ranks the fields its own way; 1 is the most telling.",
    )


def rules(
    sources: Sources, outcome: str = "Severe", split: str | None = None, pair: Pair = (), unit: str = "crash"
) -> Exhibit:
    dataset, within, _ = _one_side(sources, split, pair, unit)
    table = factors.rules(dataset, outcome)
    title = (
        f"{counted(len(table), 'rule')} sort {dataset.units} from {table['share'].min():.0f}% to "
        f"{table['share'].max():.0f}% {outcome.lower()}"
    )
    rows = with_interval(
        table.round(1),
        {
            "rule": "When",
            "records": dataset.units.capitalize(),
            "share": f"{outcome} (%)",
            "low": "",
            "high": "",
        },
    )
    note = "A small decision tree, grown on half the records. The shares are measured on the other half."
    return Exhibit(
        title, rows, caption(dataset, f"{table['records'].sum():,} of {dataset.size}", within), note=note
    )


def _one_side(sources: Sources, split: str | None, pair: Pair, unit: str) -> tuple[Dataset, str, list[str]]:
    """The records of the first value of `pair`, or all; their description; and their strongest fields."""
    dataset, within = per_unit(sources.dataset, unit), ""
    if split and pair:
        side = sides(dataset, split, pair[:1])
        if pair[0] not in side.categories:
            raise UnsupportedError(f"No selected {unit} is “{pair[0]}”.")
        dataset, within = dataset.where(side.codes == 0), f"{split}: {pair[0]} only"
    strongest = association.strongest_fields(dataset, dataset.severe)
    return dataset, within, list(strongest.index[:_MATRIX_FIELDS])
