"""How well a road network fits a dataset's crashes."""

from dataclasses import dataclass, replace
from string.templatelib import Template

import geopandas as gpd

from core.analysis.sites.layouts import ON_THE_ROAD, along_network
from core.errors import InputError
from core.geography.coordinates import inside
from core.records.dataset import Dataset
from core.records.ids import LAT, LON

_FEWEST = 0.05  # Of the crashes within its bounds. Lines laid down at random would match about so many.


@dataclass(frozen=True)
class Match:
    segments: int
    length_km: float
    matched: int
    unmatched: int

    def describe(self) -> Template:
        return (
            t"{self.segments} lines, {self.length_km:.0f} km in all. Crashes within {ON_THE_ROAD} m of one: "
            t"{self.matched}. Further off or without coordinates, and so in no corridor: {self.unmatched}."
        )


def match(dataset: Dataset, network: gpd.GeoDataFrame | None = None) -> Match:
    """Of its own network, or of one that is offered, which is refused if the crashes are not on it."""
    whole = dataset.whole if network is None else replace(dataset.whole, network=network)
    whole.require(LON)
    assert whole.network is not None
    within = inside(whole[LON].to_numpy(), whole[LAT].to_numpy(), tuple(whole.network.total_bounds), 0.05).sum()
    matched = int((along_network(whole).index >= 0).sum()) if within else 0
    if matched <= _FEWEST * within:
        raise InputError(
            t"The crashes do not lie on this network ({matched} of {len(whole)} "
            t"do). It is of another area, or its projection "
            t"is stated wrongly."
        )
    length = float(along_network(whole).cells["metres"].sum()) / 1000
    return Match(len(whole.network), length, matched, len(whole) - matched)
