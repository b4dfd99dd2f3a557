"""Which junctions and roads to treat first, and how well that list predicts."""

from contextlib import suppress
from string.templatelib import Template
from typing import Unpack

import numpy as np
import shapely

from core.analysis.sites import layouts
from core.analysis.sites.checking import check
from core.analysis.sites.screening import RANKINGS, harm_count, screen, settled_kind
from core.analysis.sites.worst import TOP, Ranking, worst_sites
from core.analysis.zones import Zones
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.frames import extent, shades, streets_in
from core.exhibits.draw.mapview import Layer, MapView
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.geography.areas import widened
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import LON

_ENOUGH = 20  # Later harm, below which a share caught says nothing.
_POINTS = 200


def site_list(
    sources: Sources, top: int | None = None, checked: bool = True, **ranking: Unpack[Ranking]
) -> Exhibit:
    """The ranked sites, on a map where there are coordinates. If `checked`, the title says how well they
    predict.
    """
    dataset, zones = sources.dataset, worst_sites(sources.dataset, top, **ranking)
    table, harm, by = zones.table, screen(dataset, **ranking).label, ranking.get("by", "expected")
    columns = {"name": t"Site"} | ({"length_km": t"Length (km)"} if "length_km" in table else {})
    columns |= {
        "crashes": t"Crashes",
        "harm": t"KSI" if harm_count(dataset) == "ksi" and by != "cost" else t"{harm}",
        "expected": t"Expected a year",
        **INTERVAL,
    }
    rows = table.round(dict.fromkeys(["length_km", "expected", "low", "high", "excess"], 2))
    rows = headed(rows, t"Rank", **columns, excess=t"Excess a year")
    what = _what(dataset, zones, ranking)
    title = t"{what}, by {RANKINGS[by]:lower}"
    with suppress(UnsupportedError):
        if checked and (found := check(dataset, **ranking)).harm >= _ENOUGH:
            caught = found.caught("ours", _size(dataset, zones, ranking))
            title = (
                t"{what}: a list made this way on {found.earlier} held "
                t"{100 * caught:.2g}% of {found.label:lower} in {found.later}"
            )
    note = (
        t"Ranked by {RANKINGS[by]:lower}. What is expected of {harm:lower} "
        t"weighs a site's own record, lesser crashes "
        t"included, against that of similar sites. No crash counts at two sites."
    )
    view = _map(dataset, zones, harm) if LON in dataset else None
    return Exhibit(title, rows, caption(dataset), view, note, zones=zones)


def site_check(sources: Sources, top: int | None = None, **ranking: Unpack[Ranking]) -> Exhibit:
    """The later harm caught by a ranking made on earlier years, beside the usual ranking's."""
    dataset, zones = sources.dataset, worst_sites(sources.dataset, top, **ranking)
    found, size, roads = check(dataset, **ranking), _size(dataset, zones, ranking), "length_km" in zones.table
    reach = min(2 * size, 0.5) if roads else max(5 * size, 100)
    steps = (
        np.linspace(0, reach, _POINTS + 1) if roads else np.unique(np.linspace(0, reach, _POINTS + 1).round())
    )
    names = {"ours": t"This ranking", "usual": t"By past {found.label:lower}"}
    table = found.at(steps).mul(100).set_axis(steps * 100 if roads else steps)
    traces = [
        charts.line(table.index, table[each], name=names[each], series=at) for at, each in enumerate(names)
    ]
    across = t"Share of road length (%)" if roads else t"Number of sites"
    drawn = charts.chart(
        traces,
        charts.axis(across),
        charts.axis(t"Later harm caught (%)", rangemode="tozero"),
        shapes=[charts.upright(size * 100 if roads else size)],
    )
    ours, usual = (found.caught(each, size) for each in names)
    which = t"{size * 100:.2g}% of road length" if roads else t"the top {size}"
    title = (
        t"Ranked on {found.earlier}, {which} held {100 * ours:.2g}% of "
        t"{found.label:lower} in {found.later}, against "
        t"{100 * usual:.2g}% when ranked by past counts"
    )
    if found.harm < _ENOUGH or not max(ours, usual):
        title = t"Too few {found.label:lower} in {found.later} ({found.harm}) to check the ranking"
    error = 100 * np.sqrt(max(ours * (1 - ours), 1 / max(found.harm, 1)) / max(found.harm, 1))
    note = (
        t"Shares are of {found.harm} on the roads screened, and chance alone moves one by about {error:.2g} "
        t"points. The later records had no part in either ranking."
    )
    rows = headed(
        table.iloc[:: max(len(table) // 20, 1)].round(2), across, **{k: t"{v} (%)" for k, v in names.items()}
    )
    return Exhibit(title, rows, caption(dataset), drawn, note)


def _size(dataset: Dataset, zones: Zones, ranking: Ranking) -> float:
    """The number of junctions, or the corridors' share of the roads' length."""
    if "length_km" not in zones.table:
        return len(zones)
    part = zones.table["length_km"].sum() / screen(dataset, **ranking).table["length_km"].sum()
    return ranking.get("share", 0.05) * part


def _what(dataset: Dataset, zones: Zones, ranking: Ranking) -> Template:
    if settled_kind(dataset, ranking.get("kind")) == "corridors":
        km, share = zones.table["length_km"].sum(), 100 * _size(dataset, zones, ranking)
        return t"The first {len(zones)} corridors ({km:.0f} km, {share:.2g}% of road length)"
    if dataset.network is None:
        return t"The first {len(zones)} clusters ({layouts.AROUND} m in radius)"
    return t"The first {len(zones)} junctions"


def _map(dataset: Dataset, zones: Zones, harm: str) -> MapView:
    # The worst are drawn last, on top.
    table = zones.table.dropna(subset="shape")[::-1]
    (bounds, backdrop), shapes, expected = (
        extent(dataset, None),
        table["shape"].to_numpy(),
        table["expected"].round(2),
    )
    if not len(table):
        raise UnsupportedError(t"No crash at these sites has coordinates.")
    west, south, east, north = shapely.total_bounds(shapes)
    # Sites that lie close together would be one blot on the whole area.
    if (size := max(east - west, north - south, 0.02)) < 0.3 * (bounds[3] - bounds[1]):
        lon, lat = (west + east) / 2, (south + north) / 2
        bounds = (lon - size, lat - 0.7 * size, lon + size, lat + 0.7 * size)
    colours, legend = shades(expected.to_numpy(), np.quantile(expected, [0, 0.25, 0.5, 0.75, 1]).round(2))
    # Wide enough to be seen from afar: a degree is about 111 km.
    drawn = widened(
        shapes,
        max(layouts.ON_THE_ROAD, 111_000 * (bounds[3] - bounds[1]) / (150 if "length_km" in table else 90)),
    )
    tips = [say(t"{row.Index}. {row.name}\n{row.expected:.2f} expected a year") for row in table.itertuples()]
    layer = Layer("", drawn, list(table["name"]), colours, tips, np.zeros(len(table), bool))
    middles = shapely.get_coordinates(shapely.point_on_surface(shapes[-TOP:])).tolist()
    labels = [(lon, lat, str(rank)) for (lon, lat), rank in zip(middles, table.index[-TOP:], strict=True)]
    return MapView(
        [layer],
        say(t"{harm} expected a year"),
        legend,
        bounds,
        backdrop,
        labels=labels,
        streets=streets_in(dataset, bounds),
    )
