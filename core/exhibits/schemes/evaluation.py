"""Did the schemes work?"""

from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis.breaks import breaks
from core.analysis.measures import MEASURES
from core.analysis.schemes.evaluation import MOST_MONTHS, SOUGHT, Evaluation, evaluation_of
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.palette import ACCENT, up_or_down
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption_of, headed
from core.language import say
from core.records.dataset import Dataset

_LONGEST_WAIT = 10  # Years.


def scheme_effect(
    sources: Sources, count: str = "crashes", type: str | None = None, scheme: str | None = None
) -> Exhibit:
    """Observed against expected, by year before and after the works."""
    found = evaluation_of(sources.dataset, count, type, scheme)
    table = found.by_year.round(1)
    names = [say(t"{-year} before" if year < 0 else t"{year} after") for year in table.index]
    traces = [
        charts.columns(names, table["observed"], ACCENT, t"Observed") | {"showlegend": True},
        charts.line(
            names, table["expected"], name=t"Expected without the works", colour="#D55E00", mode="lines+markers"
        ),
    ]
    drawn = charts.chart(
        traces,
        charts.axis(t"Years from the works", type="category"),
        charts.axis(found.label),
        shapes=[charts.upright((table.index < 0).sum() - 0.5)],
    )
    rows = headed(table.set_axis(names), t"Year", observed=t"Observed", expected=t"Expected")
    note = (
        t"What is expected allows for chance and for the trend at untreated places of the same size, on up to "
        t"{MOST_MONTHS} months each side. The months of works are left out, and the outer years may be partial."
    )
    if MEASURES[count].graded and breaks(sources.dataset.whole):
        note += (
            t" The recording of injuries changed in these years, and is taken to have "
            t"changed alike everywhere in a scheme's area."
        )
    findings = [*_wait(found), *(t"Not judged: {name}. {reason}" for name, reason in found.left_out.items())]
    return Exhibit(_verdict(found), rows, _caption(sources.dataset, found), drawn, note, findings=findings)


def scheme_split(
    sources: Sources, count: str = "crashes", type: str | None = None, scheme: str | None = None
) -> Exhibit:
    """The plain before-and-after change, in its three parts."""
    found = evaluation_of(sources.dataset, count, type, scheme)
    steps = found.table[["pro_rata", "with_trend", "expected", "after"]].sum().to_numpy()
    if not steps[0]:
        raise UnsupportedError(
            t"There were no {found.label:lower} before the works, so there is no change to split."
        )
    names = list(map(say, (t"The area's trend", t"A bad run ending", t"Left for the works and chance")))
    parts = pd.DataFrame({"count": np.diff(steps), "points": 100 * np.diff(steps) / steps[0]}, names).round(1)
    bars = charts.bars(parts["points"], up_or_down(parts["points"]), **charts.labelled(parts["points"], "+.0f"))
    drawn = charts.chart(
        [bars],
        charts.axis(t"Percentage points", zeroline=True),
        charts.listed(names),
        charts.rows_height(3, 36),
    )
    title = (
        t"Of the plain change of {100 * (found.naive_ratio - 1):+.0f}%, {parts['points'].iloc[2]:+.0f} "
        t"points are left for the works and chance"
    )
    note = t"Places are often treated after a bad run, which would have ended anyway."
    rows = headed(parts, t"Part", count=found.label, points=t"Percentage points")
    return Exhibit(title, rows, _caption(sources.dataset, found), drawn, note)


def scheme_table(
    sources: Sources, count: str = "crashes", type: str | None = None, scheme: str | None = None
) -> Exhibit:
    """Each scheme by itself."""
    found = evaluation_of(sources.dataset, count, type, scheme)
    effects = [(each.ratio, *each.interval) for each in map(found.effect, found.table.index)]
    table = found.table.join(pd.DataFrame(effects, found.table.index, ["ratio", "low", "high"]).round(2)).round(
        {"expected": 1}
    )
    rows = headed(
        table,
        t"Scheme",
        before=t"Before",
        after=t"After",
        expected=t"Expected after",
        ratio=t"Ratio",
        **INTERVAL,
    )
    note = (
        t"A ratio under 1 is a fall. About one interval in twenty misses 1 by "
        t"chance. Overlapping schemes are judged as one."
    )
    return Exhibit(
        t"{found.label} at each scheme, against those expected without it",
        rows,
        _caption(sources.dataset, found),
        None,
        note,
    )


def _verdict(found: Evaluation) -> Template:
    effect = found.effect()
    (low, high), where = (
        effect.interval,
        found.table.index[0] if len(found.table) == 1 else t"{len(found.table)} schemes",
    )
    span = t"95% interval {100 * (low - 1):+.0f}% to {100 * (high - 1):+.0f}%"
    if high < 1:
        return (
            t"{found.label} at {where} were {1 - effect.ratio:.0%} below what "
            t"was expected without the works ({span})"
        )
    if low > 1:
        return (
            t"{found.label} at {where} were {effect.ratio - 1:.0%} above what "
            t"was expected without the works ({span})"
        )
    return (
        t"No effect can be shown on {found.label:lower} at {where}: {effect.observed:.0f} "
        t"against {effect.expected:.0f} expected ({span})"
    )


def _wait(found: Evaluation) -> list[Template]:
    (low, high), years = found.effect().interval, found.years_to_tell
    if not low < 1 - SOUGHT or high < 1:
        return []
    if years is None or years > _LONGEST_WAIT:
        return [t"Waiting is unlikely to show a fall of {SOUGHT:.0%}. Judge more schemes together."]
    return [
        t"It is too early to tell. A fall of {SOUGHT:.0%} would take about "
        t"{max(round(12 * years), 2)} more months to show."
    ]


def _caption(dataset: Dataset, found: Evaluation) -> str:
    chosen, total = dataset.selection.but(place=None, start=None, end=None), found.table.sum()
    n = t"{total['before']:.0f} before and {total['after']:.0f} after"
    return caption_of(dataset.source, chosen.describe(dataset.glossary), n, dataset.scale)
