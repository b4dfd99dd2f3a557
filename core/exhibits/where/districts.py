"""Which districts have most crashes, which are worse than expected, and which have changed?"""

from collections.abc import Iterator
from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis import districts
from core.analysis.changes import district_changes
from core.analysis.expected import against_expected
from core.analysis.groups import two_groups
from core.analysis.intervals import FEWEST_STABLE, apart
from core.analysis.measures import MEASURES, deaths
from core.analysis.periods import at_any_time, coverage, missing_districts, spans_of
from core.analysis.rates import Rates, class_edges, rates
from core.analysis.zones import any_districts, district_zones
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.charts import Trace
from core.exhibits.draw.frames import Frame, frame, framed, shades
from core.exhibits.draw.mapview import NO_DATA, MapView
from core.exhibits.draw.palette import DIVERGING, FALLS, GREY, RISES
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.exhibits.happened.trends import VERDICTS, break_note, change_notes, change_table
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DATE, KILLED

RECORDING = (
    t"Districts also differ in which crashes their police record, so a high severe share can mean that slight "
    t"crashes go unrecorded. Deaths are recorded everywhere: read them beside it."
)
_UNSTABLE = t"Fewer than {FEWEST_STABLE} cases: unstable"
_VERDICTS = {
    "usual": (t"As expected", GREY, "circle"),
    "better": (t"Better", FALLS, "triangle-down"),
    "worse": (t"Worse", RISES, "triangle-up"),
}
_CHANGES = {t"Down over 20%": -20, t"Down 5–20%": -5, t"Within 5%": 5, t"Up 5–20%": 20, t"Up over 20%": np.inf}


def district_map(
    sources: Sources,
    measure: str = "crashes",
    per: str = "km2",
    classes: str = "quantile",
    region: str | None = None,
    by_context: bool = False,
) -> Exhibit:
    """A measure in each district, on one map or on an urban and a rural one."""
    dataset, legend, layers = framed(sources.dataset, region), dict[str, str](), []
    found, area = districts.measure(dataset, measure, per), frame(dataset, region)
    parts, rows = {"": found}, _ranked(dataset, found, measure)
    if by_context:
        groups = two_groups(dataset, CONTEXT)
        parts = {
            groups.labels[g]: districts.measure(dataset.where(groups.rows(g)), measure, per) for g in groups
        }
        rows = rows.assign(
            **{say(t"{road}: {found.label:lower}"): part.table["value"] for road, part in parts.items()}
        )
    edges = class_edges(np.concatenate([part.table["value"] for part in parts.values()]), classes)
    for name, part in parts.items():
        table = part.table.loc[area.members]
        colours, key = shades(table["value"].to_numpy(), edges)
        legend |= key
        layers.append(area.layer(name, colours, _tips(table, part), table["unstable"]))
    ratio = MEASURES[measure].per_100
    view = MapView(layers, found.label, legend, area.bounds, area.backdrop, say(_UNSTABLE))
    notes = [t"Both maps divide by the figure for the whole district, so they add up to its rate."] * (
        len(parts) > 1 and per != "count"
    )
    notes += [
        t"Figures per km² mostly find cities, and say little about how risky a road is."
    ] * per.startswith("km2")
    notes = [*([RECORDING] if ratio else notes), *_beyond(area, len(found.table))]
    return Exhibit(_leader(found, measure), rows, _placed(dataset, found), view, *notes, zones=found.zones)


def ranking(
    sources: Sources, measure: str = "crashes", per: str = "km2", top: int = 15, region: str | None = None
) -> Exhibit:
    """The districts in order, with intervals."""
    found = districts.measure(dataset := framed(sources.dataset, region), measure, per)
    table = found.table.dropna(subset="value").head(top)
    trace = charts.dots(table, "value", np.arange(len(table)), tips=_tips(table, found), cliponaxis=False)
    y = charts.listed(f"{name} *" if unstable else name for name, unstable in table["unstable"].items())
    x = charts.axis(found.label, rangemode="tozero", showgrid=True)
    drawn = charts.chart([trace], x, y, charts.rows_height(len(table), 24))
    notes = [t"Each figure has a 95% interval."] + [t"* {_UNSTABLE}."] * bool(table["unstable"].any())
    notes += [RECORDING] * bool(MEASURES[measure].per_100)
    title = t"Districts ranked by {found.label:lower}" if len(table) > 1 else _leader(found, measure)
    rows = _ranked(dataset, found, measure)
    return Exhibit(title, rows, _placed(dataset, found), drawn, *notes, zones=found.zones)


def funnel(sources: Sources) -> Exhibit:
    """Each district's severe crashes against those that its mix of crashes gives elsewhere."""
    dataset = sources.dataset
    found = dataset.remember("expected", lambda: against_expected(dataset))
    table, word = found.table, dataset.scale.word
    sizes = np.geomspace(table["expected"].min() * 0.9, table["expected"].max() * 1.1, 60)
    traces = [charts.guide(sizes[[0, -1]], [1, 1], dash="solid")]
    for level, dash in zip(found.levels, ("dot", "dash"), strict=True):
        (low, high), percent = found.limits(sizes, level), 100 * level
        traces.append(charts.guide([*sizes, None, *sizes], [*low, None, *high], t"{percent:.5g}% limits", dash))
    for verdict, (name, colour, symbol) in _VERDICTS.items():
        if len(own := table[table["verdict"] == verdict]):
            tips = [
                t"{row.Index}\n{row.observed} {word}, {row.expected:.0f} expected" for row in own.itertuples()
            ]
            mark: Trace = {"color": colour, "symbol": symbol, "size": 8}
            traces.append(charts.points(own["expected"], own["ratio"], name=name, tips=tips, **mark))
    worse = table.index[table["verdict"] == "worse"]
    title = t"No district had clearly more {word} crashes than expected, given how districts differ"
    title = t"{worse:and 3} had far more {word} crashes than expected" if len(worse) else title
    x = charts.axis(
        t"Expected {word} crashes", type="log", tickvals=np.outer(10.0 ** np.arange(-1, 6), [1, 2, 5]).ravel()
    )
    y = charts.axis(t"Observed ÷ expected", range=[0, max(2, min(table["ratio"].max() * 1.1, 5))])
    table = table.assign(verdict=[say(_VERDICTS[each][0]) for each in table["verdict"]])
    columns = {"crashes": t"Crashes", "observed": word.capitalize(), "expected": t"Expected"}
    columns["shrunk"] = t"Ratio, shrunk"
    dead = t"Deaths" if KILLED in dataset else t"Worst level"
    rows = headed(table, t"District", **columns, **INTERVAL, deaths=dead, verdict=t"Verdict")
    note = (
        t"Expected is what the district's mix of roads, vehicles and people gives elsewhere. Ratios in the "
        t"table are shrunk towards 1 where crashes are few. The limits allow for how ordinary districts differ."
    )
    drawn = charts.chart(traces, x, y, 420)
    return Exhibit(title, rows, caption(dataset), drawn, note, RECORDING, zones=any_districts(dataset))


def change_map(
    sources: Sources,
    count: str = "crashes",
    before: str | None = None,
    after: str | None = None,
    region: str | None = None,
) -> Exhibit:
    """How a count changed in each district between two periods."""
    zones = district_zones(at_any_time(dataset := framed(sources.dataset, region)))
    found, area = district_changes(dataset, count, spans_of(before, after)), frame(dataset, region)
    table, first, second = found.table, found.before, found.after
    own, label = table.reindex(area.members), table["label"].iloc[0]
    if (table["verdict"] == "broken").any():
        raise UnsupportedError(
            t"{label} in {first} and {second} cannot be compared. {break_note(found.breaks[-1])}"
        )
    classes = np.searchsorted(list(_CHANGES.values()), own["change"])
    colours = [DIVERGING[at] if at < len(DIVERGING) else NO_DATA for at in classes]
    tips = [
        t"{row.Index}\n{row.before:.0f} to {row.after:.0f}\n{VERDICTS[row.verdict]}" for row in own.itertuples()
    ]
    layer = area.layer("", colours, tips, own["verdict"].isin(["rose", "fell"]))
    legend = dict(zip(map(say, _CHANGES), DIVERGING, strict=True))
    legend |= {say(t"Too few, or missing"): NO_DATA} if NO_DATA in colours else {}
    heading, marked = say(t"{label}, {second} on {first}"), say(t"Beyond the usual variation")
    view = MapView([layer], heading, legend, area.bounds, area.backdrop, marked, dashed=False)

    fell, rose = ((table["verdict"] == each).sum() for each in ("fell", "rose"))
    moves = [say(t"fell in {fell:district}")] * bool(fell) + [say(t"rose in {rose:district}")] * bool(rose)
    title = t"{label} stayed within their usual variation in every district, {second} on {first}"
    title = t"{label} {moves:and} by more than the usual variation, {second} on {first}" if moves else title
    title = t"Leaving out {found.without:and 2}: {title:lower}" if found.without else title
    notes = (
        t"At most about one in twenty of those marked will be chance.",
        *change_notes(found),
        *_beyond(area, len(table)),
    )
    total = table[["before", "after"]].sum().sum()
    captioned = caption(dataset, t"{total:.0f} in the two periods")
    return Exhibit(title, change_table(found, zones.heading, table.index), captioned, view, *notes, zones=zones)


def _beyond(area: Frame, districts: int) -> list[Template]:
    rest = districts - len(area.members)
    return [t"The title and the table also cover {rest:district} outside this frame."] * bool(rest)


def _tips(table: pd.DataFrame, found: Rates) -> Iterator[Template]:
    for row in table.itertuples():
        value = t"{found.label}: {row.value}\n95% interval {row.low} to {row.high}"
        value = t"{value}\n{found.counted}: {row.events}"
        yield t"{row.Index}\n{value}" if np.isfinite(row.value) else t"{row.Index}\nNo figure"


def _leader(found: Rates, measure: str) -> Template:
    """A count is what happened. A share stands for more than that, so its lead must be clear."""
    known = found.table.dropna(subset="value")
    stable = known[~known["unstable"]]
    if known.empty:
        raise UnsupportedError(t"No district has a value for this measure.")
    if len(known) == 1:
        return t"{found.label} in {known.index[0]}: {known.value.iloc[0]}"
    if len(stable) < 2:
        return t"{found.label} by district: the cases are too few for a ranking"
    top, ratio = stable.iloc[0], MEASURES[measure].per_100
    level = [
        name for name, row in stable.iterrows() if row.value == top.value or (ratio and not apart(top, row))
    ]
    title = t"{top.name} is highest for {found.label:lower}, at {top.value}"
    title = t"{level:and 3} are too close to rank at the top for {found.label:lower}" if level[1:] else title
    return title if top.name == known.index[0] else t"{title}, among districts with a stable figure"


def _ranked(dataset: Dataset, found: Rates, measure: str) -> pd.DataFrame:
    table = found.table.assign(rank=np.arange(1, len(found.table) + 1), name=found.table.index)
    columns = {"rank": t"Rank", "name": found.zones.heading, "value": found.label, **INTERVAL}
    columns["events"] = found.counted
    if measure == "severe-share":
        dead = rates(dataset, found.zones, deaths(dataset), "count")
        table["dead"], columns["dead"] = dead.table["events"], f"{dead.label} "
    return headed(
        table, **columns, crashes=t"Crashes", area_km2=t"Area (km²)", unstable=t"Unstable", code=t"Code"
    )


def _placed(dataset: Dataset, found: Rates) -> str:
    placed = len(dataset) - found.unplaced
    months = coverage(dataset).query("days > 0").index if DATE in dataset else pd.PeriodIndex([], freq="M")
    short = (
        t"Missing for part of the period: {gaps:and}" if (gaps := missing_districts(dataset, months)) else None
    )
    return caption(dataset, t"{dataset.size}: {placed} placed, {found.unplaced} unplaced", short)
