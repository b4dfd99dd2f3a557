"""Screening a road network for corridors, on a made-up grid of any size."""

import tempfile
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from shapely.ops import substring

from benchmarks.timing import Timing, timed
from core.analysis.sites.screening import screen
from core.records.dataset import Dataset
from core.records.importing import import_files
from core.records.network import as_network

_BLOCK, _GRID, _CORNER = 120, 32631, (400_000, 5_300_000)


def _town(segments: int, crashes: int) -> tuple[Dataset, gpd.GeoDataFrame]:
    random, side = np.random.default_rng(0), round((segments / 2) ** 0.5)
    one, part = (each.ravel() for each in np.indices((side, side)))
    ends = np.stack([np.column_stack([part, one]), np.column_stack([part + 1, one])], axis=1) * _BLOCK
    ends, street = np.concatenate([ends, ends[..., ::-1]]) + _CORNER, np.append(one, one + side)
    lines = gpd.GeoDataFrame({"name": street.astype(str)}, geometry=shapely.linestrings(ends), crs=_GRID)
    risk = random.gamma(0.5, size=2 * side)[street] * random.gamma(1, size=len(street))
    at = random.choice(len(street), crashes, p=risk / risk.sum())
    xy = (
        ends[at, 0]
        + random.random((crashes, 1)) * (ends[at, 1] - ends[at, 0])
        + random.normal(0, 5, (crashes, 2))
    )
    points = gpd.GeoSeries.from_xy(*xy.T, crs=_GRID).to_crs(4326)
    table = {"Longitude": points.x, "Latitude": points.y}
    table["Date"] = pd.Timestamp("2018-01-01") + pd.to_timedelta(random.integers(0, 1826, crashes), "D")
    table["Severity"] = random.choice(["Slight", "Serious", "Fatal"], crashes, p=[0.9, 0.09, 0.01])
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(table).to_parquet(path := Path(folder, "crashes.parquet"))
        return import_files([path], "grid"), lines.to_crs(4326)


def sliding_window(segments: int, crashes: int) -> Timing:
    """The usual way: 800 m windows every 100 m, buffered and joined to the crashes, then the best that fit."""
    dataset, lines = _town(segments, crashes)

    def work() -> list[shapely.LineString]:
        points = gpd.GeoDataFrame(
            {"severe": dataset.severe}, geometry=gpd.points_from_xy(dataset["lon"], dataset["lat"]), crs=4326
        )
        roads = lines.to_crs(_GRID).dissolve("name").line_merge().explode()
        rows = [
            (road, start, substring(line, start, start + 800))
            for road, line in enumerate(roads)
            for start in range(0, max(int(line.length) - 700, 1), 100)
        ]
        windows = gpd.GeoDataFrame(rows, columns=["road", "start", "geometry"], crs=_GRID)
        joined = windows.set_geometry(windows.buffer(25)).sjoin(points.to_crs(_GRID))
        windows["severe"], taken, chosen = joined.groupby(level=0)["severe"].sum(), set(), []
        for road, start, line, _ in windows.sort_values("severe", ascending=False).itertuples(index=False):
            if 800 * len(chosen) >= 0.05 * segments * _BLOCK:
                break
            if not taken & (steps := {(road, start + each) for each in range(0, 800, 100)}):
                taken |= steps
                chosen.append(line)
        return chosen

    return Timing(timed(work)[1])


def screening(segments: int, crashes: int) -> Timing:
    dataset, lines = _town(segments, crashes)
    import statsmodels.genmod.generalized_linear_model  # noqa: F401

    return Timing(
        timed(lambda: screen(replace(dataset, network=as_network(lines, {"name": "name"})), "corridors"))[1]
    )
