"""Zones: any set of named places to which crashes are assigned. Counting, mapping and export work on all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis.measures import EACH, Tally
from core.errors import UnsupportedError, require_choice
from core.geography import hexagons
from core.records.dataset import Dataset
from core.records.ids import DISTRICT, LAT, LON

_SMALL_PART = 0.2  # Below this share of the crashes, covering them afresh beats covering all of them once.


@dataclass(frozen=True, eq=False)
class Zones:
    """The places that a selection covers. A place outside it has no figure, which is not a zero."""

    heading: Template
    """What one of them is called, above a column."""
    table: pd.DataFrame
    """By id: `area_km2`, and whatever else is known of each."""
    index: np.ndarray
    """Each selected crash's row in `table`, or -1."""
    outlines: Callable[[pd.Index], np.ndarray]
    """The polygons of some ids, in degrees."""
    neighbours: hexagons.Neighbours | None = None
    """Binary weights: a zone and those that touch it."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> pd.Index:
        return self.table.index

    @cached_property
    def crashes(self) -> np.ndarray:
        return self.count(EACH)[0]

    def count(self, counted: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Each zone's total, and its sum of squares."""
        return counted.by(self.index, len(self))

    def only(self, kept: np.ndarray) -> Zones:
        """Those in a mask."""
        if kept.all():
            return self
        index = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)[self.index]
        near = None if self.neighbours is None else self.neighbours[kept][:, kept]
        return replace(self, table=self.table[kept], index=index, neighbours=near)


def district_zones(dataset: Dataset) -> Zones:
    """The selected districts, by name, of those in which the dataset has crashes."""
    names = dataset[DISTRICT].cat.categories
    if dataset.districts is None:
        raise UnsupportedError(
            t"The districts of “{dataset.name}” match no bundled outline. Import it again with a boundary file."
        )
    known = dataset.districts.set_index("name")
    table = pd.DataFrame(known[["code", "area_km2"]]).reindex(names)
    zones = Zones(
        t"District", table, dataset[DISTRICT].array.codes, lambda ids: known.geometry.reindex(ids).to_numpy()
    )
    return zones.only(names.isin(dataset.chosen_districts or names))


def any_districts(dataset: Dataset) -> Zones | None:
    """The same, for a result that stands without outlines."""
    return district_zones(dataset) if dataset.districts is not None and DISTRICT in dataset else None


def hexagon_size(dataset: Dataset, resolution: int | None = None) -> int:
    """An H3 resolution: the one given, or one that suits the selected records."""
    resolution = resolution or dataset.remember(
        "resolution", lambda: hexagons.suitable_resolution(dataset[LON].to_numpy(), dataset[LAT].to_numpy())
    )
    require_choice(t"hexagon resolution", resolution, hexagons.RESOLUTIONS)
    return resolution


def hexagon_zones(dataset: Dataset, resolution: int) -> Zones:
    """The H3 cells that hold a selected crash, with its centre and its commonest `district`."""
    if len(dataset) < len(dataset.whole) * _SMALL_PART:
        return _hexagons(dataset, resolution)
    everywhere = dataset.whole.remember(("hexagons", resolution), lambda: _hexagons(dataset.whole, resolution))
    zones = replace(everywhere, index=dataset.of_whole(everywhere.index))
    return zones.only(zones.crashes > 0)


def _hexagons(dataset: Dataset, resolution: int) -> Zones:
    grid = hexagons.cover(dataset[LON].to_numpy(), dataset[LAT].to_numpy(), resolution)
    cells = pd.Series(grid.cells, [f"{cell:x}" for cell in grid.cells.tolist()])
    table = pd.DataFrame(hexagons.centres(grid.cells), cells.index, [LAT, LON])
    table["area_km2"] = hexagons.width_km(resolution) ** 2 * np.sqrt(3) / 2
    if DISTRICT in dataset:
        pairs = pd.DataFrame({"cell": grid.index, DISTRICT: dataset[DISTRICT].array.codes}).value_counts()
        codes = (
            pairs.reset_index().drop_duplicates("cell").set_index("cell")[DISTRICT].reindex(range(len(cells)))
        )
        table[DISTRICT] = np.array([*dataset[DISTRICT].cat.categories, ""], object)[codes]
    return Zones(
        t"Hexagon", table, grid.index, lambda ids: hexagons.outlines(cells[ids].to_numpy()), grid.neighbours
    )
