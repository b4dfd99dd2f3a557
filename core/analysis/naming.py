"""Names by which people know a place: its road and its town."""

import numpy as np
import pandas as pd

from core.geography.coordinates import Bounds
from core.geography.towns import nearest_towns, towns_in
from core.records.dataset import Dataset
from core.records.ids import DISTRICT, LAT, LON, ROAD

_MOST_OF_IT = 0.25  # The share of a place's crashes that must be on a road for it to give its name.


def commonest(
    values: pd.Categorical, index: np.ndarray, size: int, most: int = 1, share: float = 0
) -> list[list[str]]:
    """For each place from 0, the commonest values among its crashes, if they hold a `share` of them."""
    pairs = pd.DataFrame({"place": index, "code": values.codes})[
        (index >= 0) & (values.codes >= 0)
    ].value_counts()
    pairs = (
        pairs.sort_index().sort_values(ascending=False, kind="stable").groupby("place").head(most).reset_index()
    )
    pairs = pairs[pairs["count"] >= share * np.bincount(index + 1, minlength=size + 1)[1:][pairs["place"]]]
    found: list[list[str]] = [[] for _ in range(size)]
    for place, name in zip(pairs["place"].tolist(), values.categories[pairs["code"]].tolist(), strict=True):
        found[place].append(name)
    return found


def place_names(
    dataset: Dataset, index: np.ndarray, lon: np.ndarray, lat: np.ndarray, reach_km: float = 1
) -> list[str]:
    """For each of some places, given each crash's: up to two roads, and the town."""
    roads = (
        commonest(dataset[ROAD].array, index, len(lon), 2, _MOST_OF_IT) if ROAD in dataset else [[]] * len(lon)
    )
    named = zip(roads, nearest_towns(lon, lat, reach_km), lon, lat, strict=True)
    return [
        ", ".join(filter(None, [" / ".join(own), town])) or f"{y:.4f}, {x:.4f}" for own, town, x, y in named
    ]


def searchable(whole: Dataset) -> dict[str, Bounds]:
    """The districts, towns and roads of a dataset, each with the frame that shows it."""

    def compute() -> dict[str, Bounds]:
        lon, lat, found = whole[LON], whole[LAT], dict[str, Bounds]()
        for name in filter(whole.__contains__, (DISTRICT, ROAD)):
            ends = (
                pd.DataFrame({LON: lon, LAT: lat})
                .groupby(whole[name], observed=True)
                .quantile([0.02, 0.98])
                .unstack()
            )
            ends = ends.loc[ends.index.isin(whole[name].value_counts().index[:2000])].dropna()
            found |= {
                each: (west - 0.003, south - 0.002, east + 0.003, north + 0.002)
                for each, west, east, south, north in ends.itertuples()
            }
        area = (*np.nanquantile([lon, lat], 0.03, axis=1), *np.nanquantile([lon, lat], 0.97, axis=1))
        towns = towns_in(area, 4000, 0.3).drop_duplicates("name")
        around = {
            name: (x - 0.03, y - 0.015, x + 0.03, y + 0.015) for name, x, y, _ in towns.itertuples(index=False)
        }
        return around | found

    return whole.remember("searchable", compute)
