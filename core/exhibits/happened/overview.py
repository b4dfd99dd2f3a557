"""How many, how severe, when, and is the change real?"""

import pandas as pd

from core.analysis import counts
from core.analysis.changes import changes, lengths
from core.analysis.groups import EVERYTHING, two_groups
from core.analysis.measures import tally
from core.analysis.periods import Span, spans_of
from core.exhibits import charts
from core.exhibits.draw.charts import MOST_VALUES, Trace
from core.exhibits.draw.palette import GREY, colour_of, severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed, p_text
from core.language import Text, figure, number, say
from core.records.ids import CONTEXT, HOUR, SEVERITY, WEEKDAY, FieldId


def change(sources: Sources, before: str | None = None, after: str | None = None) -> Exhibit:
    """Each count in two periods."""
    first, second, table = changes(sources.dataset, spans_of(before, after))
    was, now, percent, real = table.iloc[0][["before", "after", "change", "real"]]
    verdict = t"a change within chance" if not real else t"a real fall" if percent < 0 else t"a real rise"
    verdict = t"{verdict} ({percent / 100:+.1%})" if was else verdict
    title, both = t"Crashes went from {was} in {first} to {now} in {second}: {verdict}", was + now
    note = t"A change is real if Poisson chance would give it under once in twenty. Whole months only."
    season = t"The periods are different times of year, so the season may explain a change; rates are per day."
    rows = change_table(table.set_index("label"), t"Measure", first, second)
    captioned = caption(sources.dataset, t"{both:crash} in the two periods")
    return Exhibit(title, rows, captioned, None, note, season if lengths(first, second) != (1, 1) else None)


def change_table(table: pd.DataFrame, heading: Text, first: Span, second: Span) -> pd.DataFrame:
    """Counts before and after, with their test."""
    table = table.assign(change=table["change"].round(1), p=table["p"].map(p_text))
    test = {"change": t"Change (%)", "p": t"p-value", "real": t"Real change"}
    return headed(table, heading, before=str(first), after=str(second), **test)


def trend(sources: Sources, count: str = "crashes") -> Exhibit:
    """A count by month, urban beside rural."""
    dataset = sources.dataset
    table, label = counts.monthly(dataset, count), tally(dataset, count).label
    names = {each: dataset.glossary.value(CONTEXT, each) for each in table.columns[:-2]} | {"all": say(t"All")}
    if CONTEXT in dataset.selection.values and len(names) == 2:
        del names["all"]
    whole, months, traces = table["whole"].to_numpy(), table.index.strftime("%Y-%m-15").to_numpy(), []
    line = counts.gapped(table.drop(columns="whole").where(table["whole"], axis=0))
    mode = "lines+markers" if len(table) < 30 or len(line) > 2 * len(table) else "lines"
    for at, (group, name) in enumerate(names.items()):
        style: Trace = {
            "colour": GREY if at and group == "all" else "",
            "mode": mode,
            "group": group,
            "series": at,
        }
        traces.append(charts.line(line.index.strftime("%Y-%m-15"), line[group], name=name, **style))
    if (part := ~whole & (table["all"] > 0).to_numpy()).any():
        mark: Trace = {"name": t"Incomplete month", "symbol": "circle-open", "color": GREY, "size": 9}
        traces.append(charts.points(months[part], table["all"][part], **mark))
    title, totals = t"{label} by month", table["all"][whole].to_timestamp()
    if len(totals) > 2:
        peak, most, dip, fewest = totals.idxmax(), totals.max(), totals.idxmin(), totals.min()
        title = t"{label} were most in {peak:MMMM y} ({most}) and fewest in {dip:MMMM y} ({fewest})"
    ticks = {"dtick": "M1", "tickformat": "%b %Y", "tick0": months[0]} if len(line) < 8 else {}
    x = charts.axis(type="date", hoverformat="%b %Y", **ticks)
    y = charts.axis(t"{label} a month", rangemode="tozero")
    rows = headed(table.set_axis(table.index.astype(str)), t"Month", **names, whole=t"Whole month")
    note = None if whole.all() else t"Months that the records cover only in part are not joined to the line."
    return Exhibit(title, rows, caption(dataset), charts.chart(traces, x, y, hovermode="x unified"), note)


def severity(sources: Sources) -> Exhibit:
    """The share of each level, urban beside rural."""
    dataset, scale, groups = sources.dataset, sources.dataset.scale, two_groups(sources.dataset)
    table = counts.by_severity(dataset, groups).rename(columns=dataset.labels(SEVERITY))
    share, traces, roads = table.div(table.sum(axis=1), axis=0), [], table.index.map(groups.labels)
    for level, colour in zip(table, severity_colours(table.shape[1]), strict=True):
        texts = [f"{level}\n" * (each > 0.13) + number(each, ".0%") * (each > 0.04) for each in share[level]]
        tips = [
            t"{name}, {level}: {n} ({part:.1%})"
            for name, n, part in zip(roads, table[level], share[level], strict=True)
        ]
        traces.append(charts.bars(100 * share[level], colour, name=level, tips=tips, **charts.within(texts)))
    parts = []
    for group, part in share.iloc[: len(groups), scale.severe_from :].sum(axis=1).items():
        road = groups.labels[group]
        parts.append(
            say(t"{part:.1%} of crashes" if group == EVERYTHING else t"{part:.1%} of {road:lower} crashes")
        )
    title = t"{parts:and} were {scale.word}" if scale.levels[1:] else t"Every crash was {scale.names[0]:lower}"
    names = [f"{name} ({figure(n)})" for name, n in zip(roads, table.sum(axis=1), strict=True)]
    drawn = charts.chart(
        traces, charts.axis(t"Share of crashes (%)", range=[0, 100]), charts.listed(names), 300, barmode="stack"
    )
    note = t"A crash takes the severity of its worst casualty."
    return Exhibit(title, headed(table.set_axis(roads), t"Roads"), caption(dataset), drawn, note)


def timing(sources: Sources, by: FieldId = HOUR, count: str = "crashes") -> Exhibit:
    """A count by hour, weekday or month, urban beside rural."""
    dataset, groups = sources.dataset, two_groups(sources.dataset)
    table = counts.crossed(dataset, counts.times(dataset, by), groups.values, count)
    label, short, peaks = tally(dataset, count).label, [name[:3] for name in table.index], {}
    for group, peak in table.idxmax().items():
        peaks[groups.where(group)] = say({HOUR: t"at {peak}:00", WEEKDAY: t"on {peak}s"}.get(by, t"in {peak}"))
    times = list(set(peaks.values()))
    times = [say(t"{when} {where}") for where, when in peaks.items()] if times[1:] else times
    panels = {
        groups.labels[g]: [charts.columns(short, table[g], colour_of(g), groups.labels[g])] for g in groups
    }
    x = charts.axis(dataset.label(by), type="category", **{"dtick": 3, "tickangle": 0} if by == HOUR else {})
    rows = headed(table.rename(columns=groups.labels), dataset.label(by))
    return Exhibit(
        t"{label} peak {times:and}", rows, caption(dataset), charts.panels(panels, x, charts.axis(label), 280)
    )


def week(sources: Sources, count: str = "crashes") -> Exhibit:
    """A count by weekday and hour."""
    dataset, label = sources.dataset, tally(sources.dataset, count).label
    table = counts.crossed(dataset, counts.times(dataset, WEEKDAY), counts.times(dataset, HOUR), count)
    (day, hour), most = table.stack().idxmax(), table.to_numpy().max()
    title = t"The worst hour of the week is {day} from {hour}:00, with {most} {label:lower}"
    return Exhibit(
        title, headed(table, t"Weekday"), caption(dataset), charts.grid(table, unit=label, x=t"Hour")
    )


def crosstab(sources: Sources, rows: FieldId, columns: FieldId = SEVERITY, count: str = "crashes") -> Exhibit:
    """A count by any two fields."""
    dataset, label = sources.dataset, tally(sources.dataset, count).label
    table = counts.crossed(dataset, dataset.selected(rows), dataset.selected(columns), count)
    shown = table.loc[charts.commonest(table.sum(axis=1)), charts.commonest(table.sum())]
    drawn = charts.grid(shown, unit=label, texts=shown.map(figure).to_numpy() if shown.shape[1] <= 12 else None)
    cut = t"The chart shows the {MOST_VALUES} commonest values; the table has all."
    note = None if shown.shape == table.shape else cut
    down, across = dataset.label(rows), dataset.label(columns)
    return Exhibit(
        t"{label} by {down:lower} and {across:lower}", headed(table, down), caption(dataset), drawn, note
    )
