"""Which way is it going, and is the change beyond the usual variation?"""

from itertools import pairwise
from string.templatelib import Template
from typing import Any

import pandas as pd

from core.analysis import trends
from core.analysis.breaks import Break
from core.analysis.changes import Changes, changes
from core.analysis.counts import gapped
from core.analysis.intervals import ALPHA, unevenness
from core.analysis.periods import spans_of
from core.errors import require_choice
from core.exhibits import charts
from core.exhibits.draw.charts import Trace
from core.exhibits.draw.palette import GREY
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.language import Text, say
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, RURAL, URBAN

VERDICTS = {
    "rose": t"Up, beyond the usual variation",
    "fell": t"Down, beyond the usual variation",
    "usual": t"Within the usual variation",
    "broken": t"Not comparable across a break",
    "missing": t"Missing from the records",
}
_MARKED = 30  # With more points than this, marks clutter a line.


def change(
    sources: Sources, before: str | None = None, after: str | None = None, count: str = "crashes"
) -> Exhibit:
    """Each count in two periods. The title is about one of them."""
    found = changes(sources.dataset, spans_of(before, after))
    require_choice(t"count", count, found.table.index)
    row, both = found.table.loc[count], found.table.loc["crashes", ["before", "after"]].sum()
    title = t"{row.label} went from {row.before:.0f} in {found.before} to {row.after:.0f} in {found.after}"
    if row.before == row.after:
        title = t"{row.label} numbered {row.before:.0f} in both {found.before} and {found.after}"
    if row.verdict == "broken":
        title = (
            t"{row.label} in {found.before} and {found.after} cannot be compared across a break in recording"
        )
    elif row.verdict == "usual":
        title = t"{title}, within the usual variation"
    else:
        amount = row.change / 100
        size = t"{amount:+.1%}" if found.same_season else t"{amount:+.1%} a day"
        title = t"{title} ({size})" if pd.notna(amount) else title
        title = t"{title}, beyond the usual variation"
    title = t"Leaving out {found.without:and 2}: {title:lower}" if found.without else title
    rows = change_table(found, t"Measure", found.table["label"])
    return Exhibit(
        title, rows, caption(sources.dataset, t"{both:crash} in the two periods"), None, *change_notes(found)
    )


def change_table(found: Changes, heading: Text, names: pd.Series | pd.Index) -> pd.DataFrame:
    """Counts before and after, with their test."""
    table = found.table.round({"before": 0, "after": 0, "change": 1, "low": 1, "high": 1})
    table = table.assign(name=names, verdict=[say(VERDICTS[each]) for each in table["verdict"]])
    columns = {"before": str(found.before), "after": str(found.after)}
    change = t"Change (%)" if found.same_season else t"Change a day (%)"
    return headed(table, name=heading, **columns, change=change, **INTERVAL, verdict=t"Verdict")


def change_notes(found: Changes) -> list[Template]:
    """How the periods were compared."""
    notes = [
        t"The usual variation is judged from how the months themselves vary. Going beyond it shows no cause."
    ]
    if set(found.before.months.month) != set(found.after.months.month):
        notes.append(t"The periods are different times of year, so the season counts as usual variation.")
    if found.without:
        notes.append(t"Missing from the records for part of these periods: {found.without:and}.")
    return notes + list(map(break_note, found.breaks))


def break_note(found: Break) -> Template:
    """What happened at a break."""
    month = found.month.start_time
    return t"From {month:MMMM y}, {found.reason}, so serious injuries before and after are not compared."


def trend(sources: Sources, count: str = "crashes", step: str | None = None) -> Exhibit:
    """A count through time, urban beside rural. No line crosses a gap or a break in the records."""
    dataset, found = sources.dataset, trends.trend(sources.dataset, count, step)
    table, yearly = found.table, found.step == "year"
    names = {each: dataset.glossary.value(CONTEXT, each) for each in (URBAN, RURAL) if each in table}
    names |= {} if len(names) == 1 and CONTEXT in dataset.selection.values else {"all": say(t"All")}
    names |= {"adjusted": say(t"All, adjusted")} if "adjusted" in table else {}
    line, traces = gapped(table[list(names)].where(table["whole"], axis=0)), []
    cuts = [line.index.searchsorted(each.month.asfreq(line.index.freq)) for each in found.breaks]
    mode = (
        "lines+markers"
        if len(table) < _MARKED or line["all" if "all" in line else line.columns[0]].isna().any()
        else "lines"
    )
    for at, (group, name) in enumerate(names.items()):
        style: Trace = {
            "colour": GREY if at and group == "all" else "",
            "mode": mode,
            "group": group,
            "series": at,
        }
        for start, stop in pairwise([0, *([] if group == "adjusted" else cuts), len(line)]):
            own = line[group][start:stop]
            traces.append(charts.line(_dates(own.index), own, name=name, showlegend=not start, **style))
    if len(part := table[~table["whole"] & (table["all"] > 0)]):
        mark: Trace = {"name": t"Incomplete", "symbol": "circle-open", "color": GREY, "size": 9}
        traces.append(charts.points(_dates(part.index), part["all"], **mark))

    years = charts.axis(type="date", hoverformat="%Y", tickformat="%Y", dtick=f"M{12 * (len(line) // 15 + 1)}")
    units = {"month": t"{found.label} a month", "rolling": t"{found.label} in twelve months"}
    y = charts.axis(units.get(found.step, t"{found.label} a year"), rangemode="tozero")
    drawn = charts.chart(traces, years if yearly else charts.month_axis(line.index), y, hovermode="x unified")
    drawn["layout"] |= break_marks(found.breaks, half_a_year=yearly)
    heading = {"month": t"Month", "rolling": t"Twelve months to", "year": t"Year"}[found.step]
    rows = headed(table.set_axis(table.index.astype(str)), heading, **names, whole=t"Complete")
    notes = [t"Periods that lack some months or districts are not joined to the line."] * bool(len(part))
    notes += [t"The adjusted line is the agency's estimate under today's recording."] * ("adjusted" in table)
    return Exhibit(
        _title(dataset, found), rows, caption(dataset), drawn, *notes, *map(break_note, found.breaks)
    )


def break_marks(found: list[Break], *, half_a_year: bool = False) -> dict[str, Any]:
    """A labelled rule at each break. A year is drawn at its 1 January, so its rule comes earlier."""
    days = [str((each.month - 6 * half_a_year).start_time.date()) for each in found]
    look = {"xref": "x", "yanchor": "top", "font": {"size": 11}}
    return {
        "shapes": list(map(charts.upright, days)),
        "annotations": [charts.heading(say(t" Break in recording"), day) | look for day in days],
    }


def _dates(periods: pd.PeriodIndex) -> list[str]:
    return list(periods.strftime("%Y-%m-15" if periods.freqstr == "M" else "%Y-01-01"))


def _title(dataset: Dataset, found: trends.Trend) -> Template:
    counts, label = found.comparable, found.label
    label = say(t"{label} (adjusted)") if "adjusted" in found.table else label
    if len(counts) < 2 + (found.step == "month"):
        return t"{label}, {trends.STEPS[found.step]:lower}"
    (first, last), (was, now) = counts.index[[0, -1]].start_time, counts.iloc[[0, -1]]
    if found.step == "year":
        title = t"{label} went from {was} in {first:y} to {now} in {last:y}"
    elif found.step == "rolling":
        title = t"{label} went from {was} in the year to {first:MMM y} to {now} in the year to {last:MMM y}"
    elif (
        unevenness(counts, counts.index.days_in_month, clump=1.5) >= ALPHA or (counts == counts.max()).sum() > 1
    ):
        usual = counts.mean()
        title = t"{label} averaged {usual:.2g} a month, and no one month stands out"
    else:
        peak, most, dip, fewest = (
            counts.idxmax().start_time,
            counts.max(),
            counts.idxmin().start_time,
            counts.min(),
        )
        title = t"{label} were most in {peak:MMMM y} ({most})"
        title = t"{title} and fewest in {dip:MMMM y} ({fewest})" if (counts == fewest).sum() == 1 else title
    return (
        t"Since a break in recording, {title:lower}"
        if found.breaks and "adjusted" not in found.table
        else title
    )
