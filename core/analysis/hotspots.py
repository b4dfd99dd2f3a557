"""Hot spots: Getis-Ord Gi* (Ord and Getis 1995) on hexagons, under false discovery control."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
lazy from scipy import sparse, special
lazy from scipy.sparse.csgraph import connected_components

from core.analysis.intervals import discoveries
from core.analysis.measures import Tally, tally
from core.analysis.naming import place_names
from core.analysis.zones import Zones, hexagon_size, hexagon_zones
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import LAT, LON

_FAR = 3  # The standard score by which one hexagon is hot without its neighbours.
_FEWEST = 5  # Crashes in a hexagon that is called hot.


@dataclass(frozen=True)
class HotSpots:
    """The test of each zone."""

    label: str
    zones: Zones
    cells: pd.DataFrame
    """By zone, hottest first: its own columns, count, around (with its neighbours), z, p, hot and spot."""

    @cached_property
    def spots(self) -> pd.DataFrame:
        """Hot zones that touch, largest first: the fullest one's columns, rank, count, cells and top z."""
        hot = self.cells[self.cells["hot"]].sort_values("count", ascending=False)
        own = hot.groupby("spot")
        sums = own.agg(count=("count", "sum"), cells=("count", "size"), z=("z", "max"))
        joined = hot.drop(columns=["count", "z"]).join(sums, on="spot")
        spots = joined.drop_duplicates("spot").sort_values("spot").sort_values("count", ascending=False)
        return spots.assign(rank=np.arange(1, len(spots) + 1))

    @property
    def ranks(self) -> pd.Series:
        """For each zone, that of the hot spot that it is part of."""
        return self.cells["spot"].map(self.spots.set_index("spot")["rank"])

    def names(self, dataset: Dataset) -> list[str]:
        """Of the hot spots of these records, in order."""
        rank = np.append(self.ranks[self.zones.ids].fillna(0).to_numpy(int) - 1, -1)[self.zones.index]
        reach = float(np.sqrt(self.zones.table["area_km2"].iloc[0]))
        return place_names(
            dataset, rank, self.spots[LON].to_numpy(), self.spots[LAT].to_numpy(), max(reach, 0.5)
        )

    @property
    def spot_zones(self) -> Zones:
        """The hot spots as shapes, each under the id of its fullest zone."""

        def outlines(ids: pd.Index) -> np.ndarray:
            members = (self.cells.index[self.cells["spot"] == spot] for spot in self.cells["spot"][ids])
            return np.array([shapely.union_all(self.zones.outlines(each)) for each in members], object)

        return replace(self.zones, outlines=outlines)


def gi_star(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    """The z-score of each place's neighbourhood sum. `weights` is binary and includes the place itself."""
    places, reach = len(values), weights.sum(axis=1)
    spread = values.std() * np.sqrt((places * reach - reach**2) / (places - 1))
    return np.divide(weights @ values - values.mean() * reach, spread, out=np.zeros(places), where=spread > 0)


def hot_spots(dataset: Dataset, count: str = "crashes", resolution: int | None = None) -> HotSpots:
    """Among hexagons of an H3 resolution, or of one that suits the records."""
    size = hexagon_size(dataset, resolution)
    return dataset.remember(
        ("hot spots", count, size), lambda: test_zones(hexagon_zones(dataset, size), tally(dataset, count))
    )


def test_zones(zones: Zones, counted: Tally) -> HotSpots:
    """Which zones are hot, alone or with their neighbours."""
    if len(zones) < 10 or zones.neighbours is None:
        raise UnsupportedError(
            t"Hot spots need crashes with coordinates in at least ten hexagons. Use smaller ones."
        )
    (totals, squares), weights = zones.count(counted), zones.neighbours
    (alone, skew), around, reach = _scores(totals), weights @ totals.astype(float), weights.sum(axis=1)
    z = gi_star(alone, weights)
    clump, usual = max(squares.sum() / max(totals.sum(), 1), 1), np.median(totals[reach >= np.median(reach)])
    # Cells on the edge are partly outside the area, and would make the usual count look too low.
    usual = max(usual, np.expm1(np.log1p(totals).mean()) if usual > 2 else totals.mean())

    def chance(count: np.ndarray, cells: np.ndarray | int) -> np.ndarray:
        return np.where(count > 0, special.gammainc(count / clump, usual * cells / clump), 1)

    # Each must be beyond both Poisson chance and the spread between hexagons, whose sums are still skewed.
    shape = 4 * reach / skew**2
    p = np.maximum(special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)), chance(around, reach))
    hot = discoveries(2 * p) | (discoveries(2 * chance(totals, 1), "holm") & (alone > _FAR))
    # A quiet hexagon is not hot for its neighbours' sake.
    hot &= (totals >= _FEWEST * clump) & (totals > usual)
    spot = np.full(len(zones), -1)
    spot[hot] = connected_components(weights[hot][:, hot], directed=False)[1]
    table = zones.table.assign(count=totals, around=around.astype(int), z=z, p=p, hot=hot, spot=spot)
    return HotSpots(counted.label, zones, table.sort_values(["z", "count"], ascending=False))


def _scores(totals: np.ndarray) -> tuple[np.ndarray, float]:
    """Standard scores of the counts, or of the mildest root or log that tames their skew; and that skew.

    On the counts of a whole country, the capital's spread would hide every other city.
    """
    for power in (1, 0.5, 0.25, 0):
        values = special.boxcox1p(totals, power)
        scores = (values - values.mean()) / max(values.std(), 1e-9)
        if (skew := max(float((scores**3).mean()), 0.01)) < 1:
            break
    return scores, skew
