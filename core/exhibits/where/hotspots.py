"""Where are the hot spots?"""

from functools import cache, partial
from itertools import pairwise, starmap
from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis.density import surface
from core.analysis.hotspots import HotSpots, hot_spots
from core.analysis.zones import hexagon_size
from core.exhibits.draw.frames import extent, framed, shades, streets_in
from core.exhibits.draw.mapview import NO_LAYER, Heat, Layer, MapView
from core.exhibits.draw.palette import RAMP
from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.geography.coordinates import inside
from core.geography.hexagons import width_km
from core.language import figure, number, rounded, say
from core.records.dataset import Dataset
from core.records.ids import DISTRICT, LAT, LON

MOST_CELLS = 6000
_HEAT = np.array([0.004, 0.015, 0.04, 0.1, 0.25, 0.5, 1])
_METHOD = (
    t"A hexagon is hot if, alone or with its neighbours, it holds far "
    t"more than is usual for one with any crash."
)


def hexagon_map(
    sources: Sources, count: str = "crashes", resolution: int | None = None, region: str | None = None
) -> Exhibit:
    """A count in each hexagon, with the hot ones outlined."""
    dataset = framed(sources.dataset, region)
    found, (bounds, backdrop) = hot_spots(dataset, count, resolution), extent(dataset, region)
    cells, spots, label = found.cells, found.spots.head(10), found.label
    within = cells[inside(cells[LON], cells[LAT], bounds, 0.03) & ((cells["count"] > 0) | cells["hot"])]
    drawn = within.sort_values(["hot", "count"]).tail(MOST_CELLS)
    # Counts in cells span orders of magnitude, and quantiles would spend most colours on ones and twos.
    edges = np.unique(np.ceil(np.geomspace(1, max(cells["count"].max(), 1) + 1, len(RAMP) + 1)).astype(int))
    colours, key = shades(drawn["count"].to_numpy() + 0.5, edges)
    classes = [" – ".join(map(figure, dict.fromkeys([low, high - 1]))) for low, high in pairwise(edges)]
    tips = list(starmap(cache(partial(_tip, label)), drawn[["count", "hot"]].itertuples(index=False)))
    layer = Layer(
        "", found.zones.outlines(drawn.index), list(drawn.index), colours, tips, drawn["hot"].to_numpy()
    )
    names = found.names(dataset)
    labels = [
        (row.lon, row.lat, f"{figure(row.rank)} {names[row.rank - 1]}")
        for row in spots[inside(spots[LON], spots[LAT], bounds)].itertuples()
    ]
    legend = dict(zip(classes, key.values(), strict=True))
    view = MapView(
        [layer],
        say(t"{label} a hexagon"),
        legend,
        bounds,
        backdrop,
        say(t"Hot spot"),
        False,
        labels=labels,
        streets=streets_in(dataset, bounds),
    )
    test = {"around": t"With neighbours", "z": t"Clustering score", "hot": t"Hot", "rank": t"Hot spot's rank"}
    rows = headed(cells.assign(rank=found.ranks), found.zones.heading, count=label, **test, **_place(found))
    fullest = t"The map draws the {MOST_CELLS} fullest hexagons; the table has all."
    cut = fullest if len(within) > MOST_CELLS else None
    return Exhibit(
        _headline(found), rows, _caption(dataset, found, resolution), view, _METHOD, cut, zones=found.zones
    )


def hot_spot_list(
    sources: Sources, count: str = "crashes", resolution: int | None = None, region: str | None = None
) -> Exhibit:
    """The hot spots in order, with their coordinates."""
    found = hot_spots(dataset := framed(sources.dataset, region), count, resolution)
    # As text, since a coordinate needs more digits than a rate.
    spots = found.spots.assign(
        **{name: found.spots[name].map(lambda each: number(each, ".5f")) for name in (LAT, LON)}
    )
    columns = {"count": found.label, "cells": t"Hexagons", "z": t"Highest clustering score"}
    columns |= {LAT: t"Latitude", LON: t"Longitude"}
    rows = headed(
        spots.assign(name=found.names(dataset)), rank=t"Rank", name=t"Place", **_place(found), **columns
    )
    note = t"Hot hexagons that touch form one hot spot."
    title = t"The largest hot spot is {rows.iloc[0, 1]}" if len(spots) else _headline(found)
    return Exhibit(title, rows, _caption(dataset, found, resolution), None, note, zones=found.spot_zones)


def heat_map(sources: Sources, count: str = "crashes", region: str | None = None) -> Exhibit:
    """A count's smoothed density."""
    bounds, backdrop = extent(dataset := framed(sources.dataset, region), region)
    found = surface(dataset, count, bounds)
    peak, heading = found.per_km2.max(), say(t"{found.label} per km²")
    edges = peak * _HEAT
    legend = shades(edges, np.array([rounded(edge, 2) for edge in edges]))[1]
    classes = np.where(found.per_km2 < edges[0], np.nan, np.searchsorted(edges[1:-1], found.per_km2))
    view = MapView(
        [NO_LAYER],
        heading,
        legend,
        bounds,
        backdrop,
        heat=Heat(classes, found.lon, found.lat),
        streets=streets_in(dataset, bounds),
    )
    rows = pd.DataFrame({heading: list(legend), say(t"Area (km²)"): found.area_km2(classes, len(RAMP))})
    title = t"{found.label} reach {peak:.2g} per km² at their densest"
    note = t"Smoothed over about {found.smoothed_km:.2g} km. It shows density, and tests nothing."
    return Exhibit(title, rows, caption(dataset, t"{found.crashes:crash} in the frame"), view, note)


def _tip(label: str, count: int, hot: bool) -> str:
    return say(t"{label}: {count}\nPart of a hot spot" if hot else t"{label}: {count}")


def _place(found: HotSpots) -> dict[str, Template]:
    return {DISTRICT: t"Mostly in"} if DISTRICT in found.cells else {}


def _headline(found: HotSpots) -> Template:
    if found.spots.empty:
        return t"No place clearly stands out for {found.label:lower}"
    share = found.spots["count"].sum() / found.cells["count"].sum()
    area = found.cells["hot"].mean()
    return (
        t"{share:.0%} of mapped {found.label:lower} are in {found.spots:hot spot}, "
        t"on {area:.1%} of the hexagons with a crash"
    )


def _caption(dataset: Dataset, found: HotSpots, resolution: int | None) -> str:
    located, km = found.zones.crashes.sum(), width_km(hexagon_size(dataset, resolution))
    return caption(
        dataset, t"{located:crash} with coordinates, of {len(dataset)}", t"Hexagons are {km:.2g} km across"
    )
