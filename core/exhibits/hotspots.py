"""Where are the hot spots?"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
lazy from scipy.ndimage import gaussian_filter

from core.analysis.counting import tally
from core.analysis.hotspots import HotSpots, hot_spots
from core.errors import UnsupportedError
from core.exhibits.charts import RAMP
from core.exhibits.exhibit import Exhibit, Sources, caption
from core.exhibits.frames import frame, shades
from core.exhibits.mapview import Bounds, Heat, Layer, MapView
from core.geography import hexagons
from core.records.dataset import DISTRICT, LAT, LON, Dataset
from core.text import counted, figure, lower_first

MOST_CELLS = 6000
_PIXELS, _BLUR = 360, 2.2
_METHOD = (
    "A hexagon is hot if it and its neighbours hold more than chance allows (Getis-Ord Gi*, false "
    "discovery rate 5%)."
)


def hexagon_map(
    sources: Sources, count: str = "crashes", resolution: int | None = None, region: str | None = None
) -> Exhibit:
    dataset = sources.dataset
    found, (bounds, backdrop) = _found(dataset, count, resolution), _extent(dataset, region)
    lat, lon = hexagons.centres(found.cells.index.to_numpy()).T
    cells = found.cells[_inside(lon, lat, bounds, 0.03) & ((found.cells["count"] > 0) | found.cells["hot"])]
    drawn = cells.sort_values(["hot", "count"]).tail(MOST_CELLS)
    top = max(found.cells["count"].max(), 1)
    # Counts in cells span orders of magnitude, and quantiles would spend most colours on ones and twos.
    edges = np.unique(np.ceil(np.geomspace(1, top + 1, len(RAMP) + 1)).astype(int))
    colours, key = shades(drawn["count"].to_numpy() + 0.5, edges)
    names = [f"{a:,}" if a == b - 1 else f"{a:,} – {b - 1:,}" for a, b in pairwise(edges)]
    tips = [
        f"{r.count:,} {lower_first(found.label)}\nGi* z = {r.z:.1f}{', hot' if r.hot else ''}"
        for r in drawn.itertuples()
    ]
    cell_names = [f"{cell:x}" for cell in drawn.index]
    layer = Layer(
        "",
        np.array(hexagons.outlines(drawn.index.to_numpy()), object),
        cell_names,
        colours,
        tips,
        drawn["hot"].to_numpy(),
    )
    spots = _spots(found)
    labels = [
        (r.Longitude, r.Latitude, str(r.Rank))
        for r in spots.head(10).itertuples()
        if _inside(r.Longitude, r.Latitude, bounds)
    ]
    view = MapView(
        [layer],
        f"{found.label} a hexagon",
        dict(zip(names, key.values(), strict=True)),
        bounds,
        backdrop,
        "Hot spot",
        dashed=False,
        labels=labels,
    )
    columns = {
        "count": found.label,
        "around": "With neighbours",
        "z": "Gi* z",
        "hot": "Hot",
        "district": "Mostly in",
    }
    rows = (
        found.cells.rename(index="{:x}".format)
        .filter(list(columns))
        .rename(columns=columns)
        .reset_index(names="Hexagon")
    )
    note = _METHOD + (
        f" The map draws the {MOST_CELLS:,} fullest hexagons; the table has all."
        if len(cells) > MOST_CELLS
        else ""
    )
    return Exhibit(_headline(found, spots), rows, _caption(dataset, found), map=view, note=note)


def hot_spot_list(sources: Sources, count: str = "crashes", resolution: int | None = None) -> Exhibit:
    found = _found(sources.dataset, count, resolution)
    spots = _spots(found)
    # As text, since a coordinate needs more digits than a rate.
    rows = spots.assign(**{name: spots[name].map("{:.5f}".format) for name in ("Latitude", "Longitude")})
    return Exhibit(
        "Hot spots, ranked" if len(spots) else _headline(found, spots),
        rows,
        _caption(sources.dataset, found),
        note="Hot hexagons that touch form one hot spot.",
    )


def heat_map(sources: Sources, count: str = "crashes", region: str | None = None) -> Exhibit:
    dataset = sources.dataset
    (west, south, east, north), backdrop = _extent(dataset, region)
    lon, lat, counted_ = dataset[LON].to_numpy(), dataset[LAT].to_numpy(), tally(dataset, count)
    low, high = _mercator(np.array([south, north]))
    step = max(east - west, high - low) / _PIXELS
    width, height = max(round((east - west) / step), 2), max(round((high - low) / step), 2)
    inside = _inside(lon, lat, (west, south, east, north))
    pixel = np.full(len(lon), -1)
    pixel[inside] = ((_mercator(lat[inside]) - low) / (high - low) * height).astype(int) * width + (
        (lon[inside] - west) / (east - west) * width
    ).astype(int)
    totals = counted_.by(pixel, width * height)[0][: width * height].reshape(height, width)
    rows = np.degrees(np.arctan(np.sinh(np.radians(low + (np.arange(height) + 0.5) * (high - low) / height))))
    km = 111.2 * step * np.cos(np.radians(rows))
    density = gaussian_filter(totals.astype(float), _BLUR, mode="constant") / km[:, None] ** 2
    if not density.any():
        raise UnsupportedError(f"There are no {lower_first(counted_.label)} with coordinates in this area.")
    edges = density.max() * np.array([0.004, 0.015, 0.04, 0.1, 0.25, 0.5, 1])
    legend = shades(edges, np.array([float(f"{edge:.2g}") for edge in edges]))[1]
    columns = west + (np.arange(width) + 0.5) * (east - west) / width
    heat = Heat(np.where(density < edges[0], np.nan, np.searchsorted(edges[1:-1], density)), columns, rows)
    nothing = Layer("", np.array([], object), [], [], [], np.array([], bool))
    view = MapView(
        [nothing], f"{counted_.label} per km²", legend, (west, south, east, north), backdrop, heat=heat
    )
    area = np.bincount(
        np.nan_to_num(heat.shades, nan=-1).astype(int).ravel() + 1, np.repeat(km**2, width), len(RAMP) + 1
    )[1:]
    table = pd.DataFrame({view.legend_title: list(legend), "Area (km²)": area})
    title = f"{counted_.label} reach {figure(float(f'{density.max():.2g}'))} per km² at their densest"
    note = (
        f"Smoothed over about {figure(float(f'{2 * _BLUR * km.mean():.2g}'))} km. It shows density, and "
        "tests nothing."
    )
    return Exhibit(
        title, table, caption(dataset, f"{counted(inside.sum(), 'crash')} in the frame"), map=view, note=note
    )


def zoomed(view: MapView, lon: float, lat: float) -> MapView:
    """The same map, framed on the streets around a point."""
    return replace(view, bounds=(lon - 0.012, lat - 0.007, lon + 0.012, lat + 0.007))


def _found(dataset: Dataset, count: str, resolution: int | None) -> HotSpots:
    return dataset.remember(("hot spots", count, resolution), lambda: hot_spots(dataset, count, resolution))


def _spots(found: HotSpots) -> pd.DataFrame:
    hot = found.cells[found.cells["hot"]].sort_values("count", ascending=False).reset_index(names="cell")
    spots = hot.groupby("spot").agg(
        cell=("cell", "first"),
        total=("count", "sum"),
        cells=("count", "size"),
        z=("z", "max"),
        **({"Mostly in": ("district", "first")} if "district" in hot else {}),
    )
    spots = spots.sort_values("total", ascending=False)
    lat, lon = hexagons.centres(spots["cell"].to_numpy()).T
    spots = spots.assign(Rank=np.arange(1, len(spots) + 1), Latitude=lat, Longitude=lon)
    columns = ["Rank", "Mostly in", "total", "cells", "z", "Latitude", "Longitude"]
    return spots.filter(columns).rename(
        columns={"total": found.label, "cells": "Hexagons", "z": "Highest Gi* z"}
    )


def _headline(found: HotSpots, spots: pd.DataFrame) -> str:
    if spots.empty:
        return f"No place has more {lower_first(found.label)} than chance allows"
    share = spots[found.label].sum() / found.cells["count"].sum()
    return f"Of all {lower_first(found.label)}, {share:.0%} are in {counted(len(spots), 'hot spot')}"


def _caption(dataset: Dataset, found: HotSpots) -> str:
    size = f"Hexagons are {hexagons.width_km(found.resolution):.2g} km across"
    return caption(dataset, f"{found.located:,} crashes with coordinates, of {len(dataset):,}", size)


def _inside(lon: np.ndarray, lat: np.ndarray, bounds: Bounds, margin: float = 0) -> np.ndarray:
    west, south, east, north = bounds
    pad = margin * (east - west)
    return (lon >= west - pad) & (lon < east + pad) & (lat >= south - pad) & (lat < north + pad)


def _mercator(lat: np.ndarray) -> np.ndarray:
    return np.degrees(np.arcsinh(np.tan(np.radians(lat))))


def _extent(dataset: Dataset, region: str | None) -> tuple[Bounds, np.ndarray]:
    """The region's frame, or the crashes' own where they fill little of it; and the outlines behind them."""
    lon, lat = (dataset[column].to_numpy()[:: len(dataset) // 50_000 + 1] for column in (LON, LAT))
    area = frame(dataset, region) if dataset.districts is not None and DISTRICT in dataset else None
    inside = _inside(lon, lat, area.bounds if area else (-180, -90, 180, 90))
    if not inside.any():
        raise UnsupportedError("No selected crash has coordinates in this area.")
    (west, east), (south, north) = (np.quantile(each[inside], [0.002, 0.998]) for each in (lon, lat))
    pad = 0.04 * max(east - west, north - south, 0.02)
    own = (float(west - pad), float(south - pad), float(east + pad), float(north + pad))
    if area is None:
        return own, np.array([], object)
    fills = (east - west) * (north - south) > 0.5 * (area.bounds[2] - area.bounds[0]) * (
        area.bounds[3] - area.bounds[1]
    )
    return area.bounds if fills else own, area.shapes.to_numpy()
