"""Hot spots: Getis-Ord Gi* (Ord and Getis 1995) on hexagons, under false discovery control."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special
lazy from scipy.sparse.csgraph import connected_components

from core.analysis.counting import tally
from core.analysis.intervals import discoveries
from core.errors import UnsupportedError, require_choice
from core.geography import hexagons
from core.records.dataset import DISTRICT, LAT, LON, Dataset


@dataclass(frozen=True)
class HotSpots:
    label: str
    resolution: int
    cells: pd.DataFrame
    """By H3 cell, hottest first: count, around (with its neighbours), z, p, hot, spot and district."""
    located: int


def gi_star(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    """The z-score of each place's neighbourhood sum. `weights` is binary and includes the place itself."""
    places, reach = len(values), weights.sum(axis=1)
    spread = values.std() * np.sqrt((places * reach - reach**2) / (places - 1))
    return np.divide(weights @ values - values.mean() * reach, spread, out=np.zeros(places), where=spread > 0)


def hot_spots(dataset: Dataset, count: str = "crashes", resolution: int | None = None) -> HotSpots:
    whole = dataset.whole
    lon, lat = whole[LON].to_numpy(), whole[LAT].to_numpy()
    resolution = resolution or whole.remember("resolution", lambda: hexagons.suitable_resolution(lon, lat))
    require_choice("hexagon resolution", resolution, hexagons.RESOLUTIONS)
    grid = whole.remember(("hexagons", resolution), lambda: hexagons.cover(lon, lat, resolution))
    index = grid.index if dataset.rows is None else grid.index[dataset.rows]
    counted = tally(dataset, count)
    totals, squares = counted.by(index, len(grid.cells))
    crashes = np.bincount(index + 1, minlength=len(grid.cells) + 1)[1:]
    area = np.flatnonzero(crashes)
    if len(area) < 10:
        raise UnsupportedError(
            "Hot spots need crashes with coordinates in at least ten hexagons. Use smaller ones."
        )
    values, weights = totals[area].astype(float), grid.neighbours[area][:, area]
    z, around = gi_star(values, weights), weights @ values
    # On sparse counts the normal tail is too thin, so a hot spot must be beyond Poisson chance as well.
    clump = max(squares.sum() / max(totals.sum(), 1), 1)
    # Cells on the edge are partly outside the area, and would make the usual count look too low.
    reach = weights.sum(axis=1)
    usual = max(values.mean(), np.median(values[reach >= np.median(reach)]))
    chance = np.where(around > 0, special.gammainc(around / clump, usual * reach / clump), 1)
    p = np.minimum(2 * np.maximum(special.ndtr(-z), chance), 1)
    # Neighbourhoods overlap, so the tests are not independent (Benjamini and Yekutieli 2001).
    hot = discoveries(p * (1 / np.arange(1, len(p) + 1)).sum())
    spot = np.full(len(area), -1)
    spot[hot] = connected_components(weights[hot][:, hot], directed=False)[1]
    table = pd.DataFrame(
        {"count": totals[area], "around": around.astype(int), "z": z, "p": p, "hot": hot, "spot": spot},
        grid.cells[area],
    )
    if DISTRICT in dataset:
        names = whole.remember(("hexagon districts", resolution), lambda: _districts(whole, grid))
        table["district"] = names[area]
    return HotSpots(
        counted.label, resolution, table.sort_values(["z", "count"], ascending=False), int(crashes.sum())
    )


def _districts(whole: Dataset, grid: hexagons.Hexagons) -> np.ndarray:
    """The district of most of each cell's crashes."""
    pairs = (
        pd.DataFrame({"cell": grid.index, "district": whole[DISTRICT].array.codes}).value_counts().reset_index()
    )
    codes = pairs.drop_duplicates("cell").set_index("cell")["district"].reindex(range(len(grid.cells)))
    return np.array([*whole[DISTRICT].cat.categories, ""], object)[codes]
