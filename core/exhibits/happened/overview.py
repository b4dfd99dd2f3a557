"""How severe, when, and in what conditions?"""

import numpy as np

from core.analysis import counts
from core.analysis.groups import EVERYTHING, two_groups
from core.analysis.intervals import ALPHA, FEWEST_STABLE, clear_peaks, unevenness
from core.analysis.measures import MEASURES, tally
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.charts import MOST_VALUES
from core.exhibits.draw.palette import colour_of, severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.language import figure, number, say
from core.records.ids import HOUR, SEVERITY, WEEKDAY, FieldId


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
    for group, counted in table[: len(groups)].iterrows():
        road, some, total = groups.labels[group], counted[scale.severe_from :].sum(), counted.sum()
        part = t"{some / total:.1%} of" if total >= FEWEST_STABLE else t"{some} of {total}"
        parts.append(say(t"{part} crashes" if group == EVERYTHING else t"{part} {road:lower} crashes"))
    title = t"{parts:and} were {scale.word}"
    if not scale.levels[1:]:
        title = t"The records hold only {scale.names[0]:lower} crashes"
    elif dataset.gravest_only:
        some, total = int(dataset.severe.sum()), len(dataset)
        title = t"Of {total} {dataset.gravest_only} crashes, {some} were {scale.word}"
    names = [f"{name} ({figure(n)})" for name, n in zip(roads, table.sum(axis=1), strict=True)]
    drawn = charts.chart(
        traces, charts.axis(t"Share of crashes (%)", range=[0, 100]), charts.listed(names), 300, barmode="stack"
    )
    note = t"A crash takes the severity of its worst casualty."
    return Exhibit(title, headed(table.set_axis(roads), t"Roads"), caption(dataset), drawn, note)


def timing(sources: Sources, by: FieldId = HOUR, count: str = "crashes") -> Exhibit:
    """A count by hour, weekday or month, urban beside rural."""
    dataset, groups, counted = sources.dataset, two_groups(sources.dataset), tally(sources.dataset, count)
    table = counts.crossed(dataset, counts.times(dataset, by), groups.values, count)
    label, often, peaks = counted.label, counts.exposure_of(dataset, by, table.index), {}
    for group, cells in table.items():
        if peak := clear_peaks(cells, often, counted.clump):
            words = {HOUR: t"at {peak:and}", WEEKDAY: t"on {peak:and}"}.get(by, t"in {peak:and}")
            peaks[groups.where(group)] = say(words if by != HOUR else t"at {_clock(peak):and}")
    times = list(set(peaks.values()))
    times = (
        [say(t"{when} {where}") for where, when in peaks.items()]
        if times[1:] or len(peaks) < len(groups)
        else times
    )
    title = t"{label} peak {times:and}" if peaks else t"{label} have no clear peak by {dataset.label(by):lower}"
    if not peaks and unevenness(table.sum(axis=1), often, clump=counted.clump) < ALPHA:
        title = t"{label} vary by {dataset.label(by):lower}, with no single peak"
    if np.ptp(often) > 0.1:
        # A month that the period holds twice would otherwise stand out for that alone.
        table, label = (
            table.div(np.where(often > 0, often, np.nan), axis=0).round(1),
            say(t"{label} in an average month"),
        )
    short = [name[: 4 if name.startswith("jui") else 3] for name in table.index]  # Both juin and juillet.
    panels = {
        groups.labels[g]: [charts.columns(short, table[g], colour_of(g), groups.labels[g])] for g in groups
    }
    x = charts.axis(dataset.label(by), type="category", **{"dtick": 3, "tickangle": 0} if by == HOUR else {})
    rows = headed(table.rename(columns=groups.labels), dataset.label(by))
    return Exhibit(title, rows, caption(dataset), charts.panels(panels, x, charts.axis(label), 280))


def _clock(hours: list[str]) -> list[str]:
    return [say(t"{hour}:00") for hour in hours]


def week(sources: Sources, count: str = "crashes") -> Exhibit:
    """A count by weekday and hour."""
    dataset, counted = sources.dataset, tally(sources.dataset, count)
    table = counts.crossed(dataset, counts.times(dataset, WEEKDAY), counts.times(dataset, HOUR), count)
    label, cells = counted.label, table.stack()
    title = t"{label} by weekday and hour: no one hour clearly has most"
    if peaks := clear_peaks(cells, np.ones(len(cells)), counted.clump):
        hours = [say(t"{day} from {hour}:00") for day, hour in peaks]
        title = t"{label} peak on {hours:and}"
    return Exhibit(
        title, headed(table, t"Weekday"), caption(dataset), charts.grid(table, unit=label, x=t"Hour")
    )


def crosstab(sources: Sources, rows: FieldId, columns: FieldId = SEVERITY, count: str = "crashes") -> Exhibit:
    """A count by any two fields."""
    dataset, label = sources.dataset, tally(sources.dataset, count).label
    if MEASURES[count].unit == "person" and SEVERITY in (rows, columns):
        table = counts.by_own_severity(dataset, dataset.selected(columns if rows == SEVERITY else rows), count)
        table = table.T if rows == SEVERITY else table
    else:
        table = counts.crossed(dataset, dataset.selected(rows), dataset.selected(columns), count)
    if table.empty:
        raise UnsupportedError(t"No selected crash has a value for both fields.")
    shown = table.loc[charts.commonest(table.sum(axis=1)), charts.commonest(table.sum())]
    drawn = charts.grid(shown, unit=label, texts=shown.map(figure).to_numpy() if shown.shape[1] <= 12 else None)
    cut = t"The chart shows the {MOST_VALUES} commonest values; the table has all."
    note = None if shown.shape == table.shape else cut
    down, across = dataset.label(rows), dataset.label(columns)
    return Exhibit(
        t"{label} by {down:lower} and {across:lower}", headed(table, down), caption(dataset), drawn, note
    )
