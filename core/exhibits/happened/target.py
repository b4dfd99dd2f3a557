"""Are we on course for the target?"""

import pandas as pd

from core.analysis import trends
from core.analysis.changes import among_the_rest
from core.analysis.headlines import target_count
from core.analysis.measures import tally
from core.analysis.periods import Span
from core.analysis.targets import progress
from core.exhibits import charts
from core.exhibits.draw.palette import ACCENT
from core.exhibits.exhibit import Exhibit, Sources, caption, headed


def target(
    sources: Sources, count: str | None = None, baseline: str | None = None, cut: float = 50, year: int = 2030
) -> Exhibit:
    """A count by year, beside the straight path from a baseline to a cut in per cent."""
    dataset, count = sources.dataset, count or target_count(sources.dataset)
    found = progress(dataset, count, Span.parse(baseline) if baseline else None, cut, year)
    before, after, without = found.changes.before, found.changes.after, found.changes.without
    records = among_the_rest(dataset.select(dataset.selection.but(start=None)), without)
    years = trends.trend(records, count, "year").table.query("whole")
    counts = years["adjusted" if found.label != tally(dataset, count).label else "all"].dropna()
    table = pd.DataFrame({"count": counts.set_axis(counts.index.year), "path": found.path.round()})
    traces = [
        charts.line(table.index, table["count"], name=found.label, mode="lines+markers"),
        charts.guide(table.index, table["path"], t"Path to the target", "dash"),
        charts.guide(
            [before.first.year - 0.3, before.last.year + 0.3], [found.baseline] * 2, t"Baseline", "solid"
        ),
    ]
    if after.last.month != 12:
        at = after.last.year - 1 + after.last.month / 12
        traces.append(
            charts.points([at], [found.latest], name=str(after), color=ACCENT, symbol="circle-open", size=9)
        )
    drawn = charts.chart(
        traces,
        charts.axis(separatethousands=False, tickformat="d"),
        charts.axis(t"{found.label} a year", rangemode="tozero"),
    )
    goal = t"the path to {cut / 100:.0%} fewer {found.label:lower} by {str(year)}"
    title = t"Ahead of {goal}" if found.latest <= found.due else t"Behind {goal}"
    title = t"{title}, but within the usual variation" if found.verdict == "close" else title
    title = t"{title}: {found.latest:.0f} in {after}, against {found.due:.0f} due"
    title = t"Leaving out {without:and 2}: {title:lower}" if without else title
    rows = headed(table.set_axis(table.index.astype(str)), t"Year", count=found.label, path=t"Path")
    note = (
        t"The path runs straight from {found.baseline:.0f} a year in {before}. "
        t"The verdict allows for the usual variation."
    )
    return Exhibit(
        title, rows, caption(dataset), drawn, note, subject={"count": count, "baseline": before.code}
    )
