"""The top of a ranking as zones with names, and the records of one site."""

from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd
import shapely

from core.analysis.naming import place_names
from core.analysis.sites.screening import Screening, screen, settled_kind
from core.analysis.zones import Zones
from core.errors import InputError
from core.records.dataset import Dataset
from core.records.ids import LAT, LON, ROAD

TOP, MOST_LISTED = 20, 5000


class Ranking(TypedDict, total=False):
    kind: str | None
    by: str
    share: float


def worst_sites(dataset: Dataset, top: int | None = None, **ranking: Unpack[Ranking]) -> Zones:
    """The screening's table with each site's `name` and `place`: by default 20 junctions, or every corridor."""
    found = screen(dataset, **ranking)
    if top is not None and not 0 < top <= MOST_LISTED:
        raise InputError(t"From 1 to {MOST_LISTED} sites can be listed.")
    top = top or (TOP if settled_kind(dataset, ranking.get("kind")) == "junctions" else len(found.table))
    return dataset.remember(("worst sites", found, top), lambda: _zones(dataset, found, top))


def at_site(dataset: Dataset, rank: int, **ranking: Unpack[Ranking]) -> tuple[Dataset, pd.Series]:
    """The records that count at a site, which are not all those near it, and its row."""
    if not 0 < rank <= (most := min(len(screen(dataset, **ranking).table), MOST_LISTED)):
        raise InputError(t"The sites are ranked from 1 to {most}.")
    zones = worst_sites(dataset, min(max(rank, TOP), most), **ranking)
    row = zones.table.loc[rank]
    own = dataset.where(zones.index == rank - 1)
    return replace(own, selection=dataset.selection.but(place=row["place"])), row


def _zones(dataset: Dataset, found: Screening, top: int) -> Zones:
    table, ranks = found.table.head(top), dataset.of_whole(found.site)
    index, places = np.where(ranks <= len(table), ranks - 1, -1), list(map(found.place, table.index))
    shapes = np.array([next(iter(place.geometry), None) for place in places], object)
    if LON in dataset and places[0].road:
        # A stretch of route has no line, so it is shown where its crashes are.
        middles = dataset.frame([LON, LAT]).groupby(index).median().reindex(range(len(table))).to_numpy()
        shapes = np.array([shapely.Point(xy) if np.isfinite(xy[0]) else None for xy in middles], object)
    names = [place.name for place in places]
    if not all(names):
        lon, lat = shapely.get_coordinates(shapely.centroid(shapes)).T
        guessed = place_names(dataset, index, lon, lat)
        if ROAD not in dataset:
            # A town alone does not say which of its junctions.
            points = [f"{y:.4f}, {x:.4f}" for x, y in zip(lon, lat, strict=True)]
            guessed = [
                town if town == at else f"{town} ({at})" for town, at in zip(guessed, points, strict=True)
            ]
        names = [name or guess for name, guess in zip(names, guessed, strict=True)]
    places = [place.but(name=name) for place, name in zip(places, names, strict=True)]
    table = table.assign(name=names, place=pd.Series(places, table.index, object), shape=shapes)
    return Zones(t"Site", table, index, lambda ids: table["shape"][ids].to_numpy())
