"""Hot spots: Getis-Ord Gi* (Ord and Getis 1995) on hexagons, under false discovery control."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy import sparse, special
lazy from scipy.sparse.csgraph import connected_components

from core.analysis.intervals import discoveries
from core.analysis.measures import Tally, tally
from core.analysis.zones import Zones, hexagon_size, hexagon_zones
from core.errors import UnsupportedError
from core.records.dataset import Dataset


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
        ("hot spots", count, size), lambda: _test(hexagon_zones(dataset, size), tally(dataset, count))
    )


def _test(zones: Zones, counted: Tally) -> HotSpots:
    if len(zones) < 10 or zones.neighbours is None:
        raise UnsupportedError(
            t"Hot spots need crashes with coordinates in at least ten hexagons. Use smaller ones."
        )
    (totals, squares), weights = zones.count(counted), zones.neighbours
    values = totals.astype(float)
    z, around = gi_star(values, weights), weights @ values
    # On sparse counts the normal tail is too thin, so a hot spot must be beyond Poisson chance as well.
    clump = max(squares.sum() / max(totals.sum(), 1), 1)
    # Cells on the edge are partly outside the area, and would make the usual count look too low.
    reach = weights.sum(axis=1)
    usual = max(values.mean(), np.median(values[reach >= np.median(reach)]))
    chance = np.where(around > 0, special.gammainc(around / clump, usual * reach / clump), 1)
    p = np.minimum(2 * np.maximum(special.ndtr(-z), chance), 1)
    # Neighbourhoods overlap, so the tests are not independent (Benjamini and Yekutieli 2001).
    hot = discoveries(p, "fdr_by")
    spot = np.full(len(zones), -1)
    spot[hot] = connected_components(weights[hot][:, hot], directed=False)[1]
    table = zones.table.assign(count=totals, around=around.astype(int), z=z, p=p, hot=hot, spot=spot)
    return HotSpots(counted.label, zones, table.sort_values(["z", "count"], ascending=False))
