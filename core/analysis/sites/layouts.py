"""The three ways in. Each lays the roads out as units that crashes fall in, with what is known of each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
lazy from scipy.spatial import KDTree

from core.errors import UnsupportedError
from core.geography.areas import Plane
from core.geography.roads import CELL, Roads, peaks, roads_from
from core.language import say
from core.records.dataset import Dataset
from core.records.dataset.place import Place
from core.records.ids import DISTRICT, KM, LAT, LON, ROAD

ON_THE_ROAD, AT_A_JUNCTION, AROUND = 25, 40, 50
"""Metres within which a crash is on a road, at a junction, or in a cluster."""
SHORTEST = 400
_ROUTE_CELL, _ROUTE_WINDOW, _ROUTE_REACH = 200, 5, 25  # Metres; then cells in a stretch, and around a crash.
_AS_NEAR = 15  # Metres. At a junction, the busier road takes a crash that a side street is barely nearer to.
_SURROUNDINGS = 400


@dataclass(frozen=True, eq=False)
class Points:
    """Junctions, or clusters of crashes."""

    table: pd.DataFrame
    """`lon`, `lat` and, from a network, `name` and `class`."""
    traits: pd.DataFrame
    index: np.ndarray
    """For each crash of the whole dataset, its point or -1."""
    metres: float


@dataclass(frozen=True, eq=False)
class Lines:
    """Roads as runs of cells."""

    cells: pd.DataFrame
    """In order: `stroke`, `metres`, `name` and `class`."""
    traits: Callable[[np.ndarray], pd.DataFrame]
    """Of some cells."""
    index: np.ndarray
    """For each crash of the whole dataset, its own cell or -1."""
    pairs: pd.DataFrame
    """Each `point`, a crash, with each `cell` that it lies on. At a junction there are several."""
    window: int
    """Cells in the shortest corridor."""
    place: Callable[[int, int], Place]
    """From one cell to another."""


def has_routes(dataset: Dataset) -> bool:
    """Whether crashes have a road and a kilometre point."""
    return KM in dataset


def roads_selected(records: Dataset) -> Dataset:
    """The whole dataset, but with only the roads of the selected districts or place."""
    whole, place, districts = records.whole, records.selection.place, records.chosen_districts

    def compute() -> Dataset:
        own = place.holds(whole.__getitem__) if place else np.ones(len(whole), bool)
        own = own & whole[DISTRICT].isin(districts).to_numpy() if districts else own
        if whole.network is None or LON not in whole:
            return (
                replace(whole, table=whole.table.assign(**{KM: whole[KM].where(own)})) if KM in whole else whole
            )
        # A road lies where its nearest crash does, which needs no outlines.
        points, middles = (
            _SPHERE.points(whole[LON].to_numpy(), whole[LAT].to_numpy()),
            shapely.centroid(whole.network.geometry.to_numpy()),
        )
        located = np.isfinite(points[:, 0])
        kept = own[located][
            KDTree(points[located]).query(_SPHERE.points(*shapely.get_coordinates(middles).T))[1]
        ]
        if not kept.any():
            raise UnsupportedError(t"The road network does not reach the selected area.")
        return replace(whole, network=whole.network[kept].reset_index(drop=True))

    return whole.remember(("roads selected", place, districts), compute) if place or districts else whole


def network_of(whole: Dataset) -> Roads:
    """Its network, made ready once."""
    lines = whole.network
    assert lines is not None
    return whole.remember(
        "roads", lambda: roads_from(lines.geometry.to_numpy(), lines["name"].array.codes.astype(int))
    )


def along_network(whole: Dataset) -> Lines:
    """Each crash goes to the nearest road."""

    def compute() -> Lines:
        roads, network = network_of(whole), whole.network
        assert network is not None
        pairs = roads.near(roads.plane.points(whole[LON].to_numpy(), whole[LAT].to_numpy()), ON_THE_ROAD)
        cells = roads.cells.join(network[["name", "class"]], on="segment")
        lengths = np.bincount(cells["stroke"], cells["metres"])
        busy = (np.bincount(pairs["stroke"], minlength=len(lengths)) / (lengths + SHORTEST))[pairs["stroke"]]
        close = pairs["distance"] <= pairs.groupby("point")["distance"].transform("min") + _AS_NEAR
        own, index = pairs.iloc[np.argsort(np.where(close, busy, -1), kind="stable")], np.full(len(whole), -1)
        index[own["point"]] = own["cell"]

        def place(first: int, last: int) -> Place:
            name = _stretch_name(roads, cells["name"], first, last)
            return Place.of(np.array([roads.line(first, last)]), ON_THE_ROAD, name)

        segments = cells["segment"].to_numpy()
        return Lines(
            cells, lambda some: _traits(network.iloc[segments[some]]), index, pairs, SHORTEST // CELL, place
        )

    return whole.remember("along the network", compute)


def junctions(whole: Dataset) -> Points:
    """Forks that lie close together, as on a dual carriageway, are one junction."""

    def compute() -> Points:
        roads, lines = network_of(whole), along_network(whole)
        if not len(roads.forks):
            raise UnsupportedError(
                t"No lines of this network meet, so it has no junctions. Look at its corridors."
            )
        xy = roads.forks[np.unique(peaks(roads.forks, np.ones(len(roads.forks)), AT_A_JUNCTION * 0.75))]
        arms, load = (
            roads.near(xy, ON_THE_ROAD),
            np.bincount(lines.pairs["stroke"], minlength=roads.cells["stroke"].max() + 1),
        )
        arms = arms.assign(
            load=load[arms["stroke"]], name=lines.cells["name"].array.take(arms["cell"].to_numpy())
        )
        arms = arms.sort_values("load", ascending=False, kind="stable").drop_duplicates(["point", "name"])
        major, minor = (
            arms.groupby("point").nth(at).set_index("point").reindex(range(len(xy))) for at in (0, 1)
        )
        # A fork whose arms all have one name has no second road, and one far from every cell has none.
        cells = [each["cell"].fillna(major["cell"]).fillna(0).to_numpy(int) for each in (major, minor)]
        first, second = (each["name"].astype(object).fillna("") for each in (major, minor))
        table = _in_degrees(roads.plane, xy).assign(name=(first + " / " + second).str.strip(" /"))
        table["class"] = lines.cells["class"].array.take(cells[0])
        traits = pd.concat([lines.traits(each) for each in cells], axis=1, ignore_index=True).rename(
            columns=str
        )
        return Points(
            table,
            traits.assign(crossing=second != ""),
            _nearest(whole, roads.plane, xy, AT_A_JUNCTION),
            AT_A_JUNCTION,
        )

    return whole.remember("junctions", compute)


def clusters(records: Dataset) -> Points:
    """Circles on the densest points of these records."""
    lon, lat = records[LON].to_numpy(), records[LAT].to_numpy()
    if not (located := np.isfinite(lon)).any():
        raise UnsupportedError(t"No selected crash has coordinates.")
    grid = (_SPHERE.points(lon[located], lat[located]) / 10).round().astype(np.int64)
    spot = pd.factorize((grid[:, 0] * 2**21 + grid[:, 1]) * 2**21 + grid[:, 2])[0]
    first = np.unique(spot, return_index=True)[1]
    centres = first[np.unique(peaks(10.0 * grid[first], np.bincount(spot), AROUND))]
    table = pd.DataFrame({LON: lon[located][centres], LAT: lat[located][centres]})
    index = _nearest(
        records.whole, _SPHERE, _SPHERE.points(table[LON].to_numpy(), table[LAT].to_numpy()), AROUND
    )
    return Points(table, pd.DataFrame(index=table.index), index, AROUND)


def surroundings(points: Points, crashes: np.ndarray) -> np.ndarray:
    """The log of the crashes at other points nearby, which says how busy the area is."""
    grid = (_SPHERE.points(points.table[LON].to_numpy(), points.table[LAT].to_numpy()) / _SURROUNDINGS).T
    squares = [
        (np.floor(grid + shift).astype(np.int64) * [[2**42], [2**21], [1]]).sum(axis=0) for shift in (0, 0.5)
    ]
    totals = [pd.Series(crashes).groupby(each).transform("sum") for each in squares]
    return np.log1p(np.mean(totals, axis=0) - crashes)


def along_routes(whole: Dataset) -> Lines:
    """By road and kilometre point, district by district, as some kilometres start again in each."""

    def compute() -> Lines:
        roads, districts = whole[ROAD].array, whole[DISTRICT].array if DISTRICT in whole else None
        route = roads.codes.astype(np.int64) * 2**14 + (
            0 if districts is None else districts.codes + np.int64(1)
        )
        step = np.floor(whole[KM].to_numpy(float) * 1000 / _ROUTE_CELL + 1e-3)
        keys = np.where(step < 2**19, route * 2**20 + np.nan_to_num(step).astype(np.int64), -1)
        # The road is taken to be there between crashes that are close, so a mistyped kilometre adds little.
        if not len(known := np.unique(keys[keys >= 0])):
            raise UnsupportedError(t"No selected crash has a road and a kilometre point.")
        gaps = np.diff(known, append=known[-1] + 2**20)
        sizes = np.where(gaps <= 2 * _ROUTE_REACH, gaps, _ROUTE_WINDOW)
        every = np.repeat(known - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        names = pd.Categorical.from_codes(every >> 34, dtype=roads.dtype)
        kinds = pd.Categorical(
            roads.categories.map(lambda name: re.sub(r"(?<=\S)\s*\d.*|\s.*", "", name).upper())
        )
        cells = pd.DataFrame(
            {
                "stroke": np.cumsum(np.diff(every, prepend=every[0]) > 1),
                "metres": float(_ROUTE_CELL),
                "name": names,
            }
        )
        cells["class"], index = kinds.take(names.codes), np.where(keys >= 0, np.searchsorted(every, keys), -1)

        def place(first: int, last: int) -> Place:
            start, end = (every[[first, last]] % 2**20 + [0, 1]) * _ROUTE_CELL / 1000
            at = (every[first] >> 20) % 2**14 - 1
            district = None if districts is None or at < 0 else districts.categories[at]
            name = ", ".join(filter(None, [Place.along(names[first], (start, end)).name, district]))
            return Place.along(names[first], (start, end - 0.0005), name).but(district=district)

        pairs = pd.DataFrame({"point": np.flatnonzero(index >= 0), "cell": index[index >= 0]})
        return Lines(
            cells, lambda some: _classes(cells["class"].iloc[some]), index, pairs, _ROUTE_WINDOW, place
        )

    return whole.remember("along the routes", compute)


class _Sphere:
    """Three coordinates in metres, so that short distances hold anywhere on Earth."""

    def points(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        lon, lat = np.radians(lon), np.radians(lat)
        return 6_371_000 * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


_SPHERE = _Sphere()


def _nearest(whole: Dataset, space: Plane | _Sphere, centres: np.ndarray, metres: float) -> np.ndarray:
    points, index = space.points(whole[LON].to_numpy(), whole[LAT].to_numpy()), np.full(len(whole), -1)
    found = KDTree(centres).query(
        points[located := np.isfinite(points[:, 0])], distance_upper_bound=metres, workers=-1
    )[1]
    index[located] = np.where(found < len(centres), found, -1)
    return index


def _stretch_name(roads: Roads, names: pd.Series, first: int, last: int) -> str:
    """Its road, and the side roads nearest to its ends."""
    if not isinstance(own := names.iloc[first], str):
        return ""
    begin, metres = (roads.cells[each].to_numpy() for each in ("begin", "metres"))
    near = roads.near(roads.at(np.array([begin[first], begin[last] + metres[last]])), _SURROUNDINGS / 2)
    sides = pd.Series(names.array.take(near["cell"].to_numpy()), near["point"]).dropna().astype(str)
    match sides[sides != own].groupby(level=0).first().unique().tolist():
        case [start, end]:
            return say(t"{own}, from {start} to {end}")
        case [side]:
            return say(t"{own}, near {side}")
    return own


def _in_degrees(plane: Plane, xy: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(shapely.get_coordinates(plane.in_degrees(shapely.points(xy))), columns=[LON, LAT])


def _traits(segments: pd.DataFrame) -> pd.DataFrame:
    """A number that some roads lack enters where it is known, beside a flag for that."""
    logs = np.log(pd.DataFrame(segments[["lanes", "limit", "traffic"]]).reset_index(drop=True))
    parts = _classes(segments["class"]), logs.fillna(logs.mean()).fillna(0), logs.isna().add_prefix("no ")
    return pd.concat(parts, axis=1)


def _classes(classes: pd.Series) -> pd.DataFrame:
    common = classes.value_counts().index[1:8]
    return pd.DataFrame(
        {f"class {at}": (classes == each).to_numpy() for at, each in enumerate(common)}, range(len(classes))
    )
