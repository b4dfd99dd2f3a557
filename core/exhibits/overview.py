"""How many, how severe, when, and is the change real?"""

import numpy as np
import pandas as pd

from core.analysis import counting
from core.analysis.periods import Span
from core.analysis.sides import EVERYTHING, sides
from core.errors import InputError
from core.exhibits import charts
from core.exhibits.exhibit import Exhibit, Sources, caption, p_text
from core.records.dataset import HOUR, SEVERITY, WEEKDAY, Dataset
from core.records.summary import describe, field_table
from core.text import counted, lower_first

MOST_VALUES = 24


def spans_of(before: str | None, after: str | None) -> tuple[Span, Span] | None:
    try:
        return (Span.parse(before), Span.parse(after)) if before and after else None
    except ValueError as error:
        raise InputError("Write a period as 2019, 2019-03 or 2019-03/2019-05.") from error


def change(sources: Sources, before: str | None = None, after: str | None = None) -> Exhibit:
    first, second, table = counting.changes(sources.dataset, spans_of(before, after))
    all_crashes = table.iloc[0]
    verdict = (
        f"a real {'fall' if all_crashes['change'] < 0 else 'rise'}"
        if all_crashes["real"]
        else "a change within chance"
    )
    title = (
        f"Crashes went from {all_crashes['before']:,} in {first} to {all_crashes['after']:,} in {second}: "
        f"{verdict}"
    )
    title += f" ({all_crashes['change']:+.1f}%)" if all_crashes["before"] else ""
    rows = pd.DataFrame(
        {
            "Measure": table["label"],
            str(first): table["before"],
            str(second): table["after"],
            "Change (%)": table["change"].round(1),
            "p-value": table["p"].map(p_text),
            "Real change": table["real"],
        }
    )
    note = (
        "A change is real if Poisson chance alone would give it less than once in twenty. Only whole "
        "months are compared."
    )
    if counting.lengths(first, second) != (1, 1):
        note += (
            " The periods are different times of year, so the season may explain a change; rates are per day."
        )
    n = f"{table['before'].iloc[0] + table['after'].iloc[0]:,} crashes in the two periods"
    return Exhibit(title, rows, caption(sources.dataset, n), note=note)


def trend(sources: Sources, count: str = "crashes") -> Exhibit:
    dataset = sources.dataset
    table, label = counting.monthly(dataset, count), counting.tally(dataset, count).label
    whole = table.pop("whole").to_numpy()
    months = table.index.strftime("%Y-%m-15").to_numpy()
    traces = []
    for at, name in enumerate(table.columns):
        colour = charts.GREY if name == "All" and len(table.columns) > 1 else None
        mode = "lines+markers" if len(table) < 30 else "lines"
        values = table[name].where(whole)
        traces.append(charts.line(months, values, name=name, series=at, colour=colour, mode=mode))
    if len(partial := np.flatnonzero(~whole & (table["All"] > 0))):
        traces.append(
            charts.points(
                months[partial],
                table["All"].iloc[partial],
                name="Incomplete month",
                symbol="circle-open",
                color=charts.GREY,
                size=9,
            )
        )
    title, totals = f"{label} by month", table["All"][whole]
    if len(totals) > 2:
        title = (
            f"{label} were most in {totals.idxmax().strftime('%B %Y')} ({totals.max():,}) and fewest in "
            f"{totals.idxmin().strftime('%B %Y')} ({totals.min():,})"
        )
    x = charts.axis(
        type="date",
        hoverformat="%b %Y",
        **({"dtick": "M1", "tickformat": "%b %Y", "tick0": months[0]} if 0 < len(table) < 8 else {}),
    )
    figure = charts.chart(traces, x, charts.axis(f"{label} a month", rangemode="tozero"), hovermode="x unified")
    rows = (
        table.assign(**{"Whole month": whole})
        .set_axis(table.index.strftime("%Y-%m"))
        .reset_index(names="Month")
    )
    return Exhibit(
        title,
        rows,
        caption(dataset),
        figure,
        note="" if whole.all() else "Months that the records cover only in part are not joined to the line.",
    )


def severity(sources: Sources) -> Exhibit:
    dataset, side = sources.dataset, sides(sources.dataset)
    table = counting.crossed(dataset, side, dataset[SEVERITY].array)
    if len(unknown := dataset.level[side.codes < 0]):
        table.loc["Not recorded"] = np.bincount(unknown, minlength=table.shape[1])
    share = 100 * table.div(table.sum(axis=1), axis=0)
    traces = []
    for level, colour in zip(table.columns, charts.severity_colours(table.shape[1]), strict=True):
        texts = [
            f"{level}\n{value:.0f}%" if value > 13 else f"{value:.0f}%" if value > 4 else ""
            for value in share[level]
        ]
        tips = [
            f"{name}, {level}: {n:,} ({value:.1f}%)"
            for name, n, value in zip(table.index, table[level], share[level], strict=True)
        ]
        traces.append(
            charts.bars(
                share[level],
                colour,
                name=level,
                tips=tips,
                text=texts,
                textposition="inside",
                insidetextanchor="middle",
                textangle=0,
            )
        )
    severe = share.iloc[:, dataset.scale.severe_from :].sum(axis=1).drop("Not recorded", errors="ignore")
    parts = [
        f"{value:.1f}% of {'' if name == EVERYTHING else name.lower() + ' '}crashes"
        for name, value in severe.items()
    ]
    title = (
        f"{' and '.join(parts)} were {dataset.scale.word}"
        if table.shape[1] > 1
        else f"Every crash was {lower_first(table.columns[0])}"
    )
    names = [f"{name} ({n:,})" for name, n in table.sum(axis=1).items()]
    figure = charts.chart(
        traces, charts.axis("Share of crashes (%)", range=[0, 100]), charts.listed(names), 300, barmode="stack"
    )
    return Exhibit(
        title,
        table.reset_index(names="Roads"),
        caption(dataset),
        figure,
        note="A crash takes the severity of its worst casualty.",
    )


def timing(sources: Sources, by: str = HOUR, count: str = "crashes") -> Exhibit:
    dataset = sources.dataset
    values, label = (
        counting.hours(dataset) if by == HOUR else dataset.banded(by),
        counting.tally(dataset, count).label,
    )
    table = counting.crossed(dataset, values, sides(dataset), count)
    short = [str(name)[:3] for name in table.index]
    groups = {name: [charts.columns(short, table[name], charts.colour_of(name), name)] for name in table}
    peaks = {name: table[name].idxmax() for name in table}
    words = {HOUR: "at {}:00", WEEKDAY: "on {}s"}.get(by, "in {}")
    where = [f"{words.format(peak)} on {name.lower()} roads" for name, peak in peaks.items()]
    if len(set(peaks.values())) == 1:
        where = [words.format(peaks[table.columns[0]])]
    ticks = {"dtick": 3, "tickangle": 0} if by == HOUR else {}
    figure = charts.panels(groups, charts.axis(by, type="category", **ticks), charts.axis(label), 280)
    return Exhibit(f"{label} peak {' and '.join(where)}", table.reset_index(names=by), caption(dataset), figure)


def week(sources: Sources, count: str = "crashes") -> Exhibit:
    dataset = sources.dataset
    table, label = (
        counting.crossed(dataset, dataset[WEEKDAY].array, counting.hours(dataset), count),
        counting.tally(dataset, count).label,
    )
    day, hour = table.stack().idxmax()
    title = (
        f"The worst hour of the week is {day} from {hour}:00, with {table.loc[day, hour]:,} "
        f"{lower_first(label)}"
    )
    return Exhibit(
        title, table.reset_index(names=WEEKDAY), caption(dataset), charts.grid(table, unit=label, x="Hour")
    )


def crosstab(sources: Sources, rows: str, columns: str = SEVERITY, count: str = "crashes") -> Exhibit:
    dataset = sources.dataset
    table, label = (
        counting.crossed(dataset, dataset.banded(rows), dataset.banded(columns), count),
        counting.tally(dataset, count).label,
    )
    shown = table.loc[commonest(table.sum(axis=1)), commonest(table.sum())]
    texts = shown.map("{:,}".format).to_numpy() if shown.shape[1] <= 12 else None
    note = (
        ""
        if shown.shape == table.shape
        else f"The chart shows the {MOST_VALUES} commonest values; the table has all."
    )
    title = f"{label} by {lower_first(rows)} and {lower_first(columns)}"
    listed = table.rename(columns={rows: f"{rows} "}).reset_index(names=rows)
    return Exhibit(title, listed, caption(dataset), charts.grid(shown, unit=label, texts=texts), note=note)


def receipt(sources: Sources) -> Exhibit:
    dataset = sources.dataset.whole
    found = dataset.about.receipt
    left = sum(sum(table.left_out.values()) for table in found.tables)
    title = (
        f"{sum(table.read for table in found.tables):,} rows read gave {dataset.size}; "
        f"{left or 'none':{',' if left else ''}} left out"
    )
    wrong = tuple(
        f"{label}: {counted(count, 'impossible or placeholder value')}, read as missing."
        for label, count in found.impossible.items()
    )
    return Exhibit(title, found.lines(), caption(dataset), findings=(*found.notes, *wrong, *_gaps(dataset)))


def fields(sources: Sources) -> Exhibit:
    dataset = sources.dataset.whole
    table = field_table(dataset)
    return Exhibit(f"{len(table)} fields can be used as features", table.round(1), caption(dataset))


def excluded(sources: Sources) -> Exhibit:
    dataset = sources.dataset.whole
    table = pd.DataFrame(dataset.about.receipt.excluded.items(), columns=["Column", "Why"])
    return Exhibit(f"{len(table)} columns are kept out of the features", table, caption(dataset))


def commonest(sizes: pd.Series) -> pd.Index:
    """As many values as a chart can show, in their own order."""
    return sizes.index[sizes.index.isin(sizes.nlargest(MOST_VALUES).index)]


def _gaps(dataset: Dataset) -> list[str]:
    found = describe(dataset)
    gaps = {
        "In no mapped district": found["unplaced"],
        "Without coordinates": len(dataset) - found["located"],
        "Not known to be urban or rural": found["context"]["unknown"],
    }
    return [f"{what}: {counted(count, 'crash')}." for what, count in gaps.items() if count]
