"""What part of the world a map shows, and its outlines at that scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely

from core.errors import UnsupportedError, require_choice
from core.exhibits.draw.mapview import NO_DATA, Layer
from core.exhibits.draw.palette import RAMP
from core.geography.coordinates import Bounds, inside
from core.geography.districts import MAIN_REGION, main_bounds
from core.language import Text, figure, say
from core.records.dataset import Dataset
from core.records.ids import DISTRICT, LAT, LON

_MOST_STREETS = 15_000


@dataclass(frozen=True)
class Frame:
    bounds: Bounds
    shapes: pd.Series
    """Outlines by district name, simplified to the size of a pixel."""
    members: pd.Index
    """The districts that the frame is for. The other shapes are their surroundings."""

    @property
    def backdrop(self) -> np.ndarray:
        return self.shapes.drop(self.members).to_numpy()

    def layer(self, title: str, colours: list[str], tips: Iterable[Text], outlined: pd.Series) -> Layer:
        """The members, given in their order."""
        shapes = self.shapes[self.members].to_numpy()
        return Layer(
            title, shapes, list(self.members), colours, list(map(say, tips)), outlined.to_numpy(), named=True
        )


def regions_of(dataset: Dataset) -> dict[str, str]:
    """The label of each frame that holds selected districts: the main area first."""
    if dataset.districts is None or DISTRICT not in dataset:
        return {MAIN_REGION: say(t"Main area")}
    found, chosen = {}, dataset.chosen_districts
    for region, names in dataset.districts.groupby("region")["name"]:
        if not chosen or names.isin(chosen).any():
            found[region] = say(t"Main area" if region == MAIN_REGION else t"{names:and 2}")
    return dict(sorted(found.items(), key=lambda pair: pair[0] != MAIN_REGION))


def framed(dataset: Dataset, region: str | None) -> Dataset:
    """The records that a map of one region is about. The main area's stand for the whole selection."""
    if region in (None, MAIN_REGION) or dataset.districts is None:
        return dataset
    return dataset.select(dataset.selection.only(DISTRICT, *frame(dataset, region).members))


def frame(dataset: Dataset, region: str | None) -> Frame:
    """One of `regions_of`, by default the first."""
    regions, chosen = regions_of(dataset), dataset.chosen_districts
    region = region or next(iter(regions))
    require_choice(t"map area", region, regions)

    def compute() -> Frame:
        assert dataset.districts is not None
        districts = dataset.districts.set_index("name")
        members = districts[(districts["region"] == region) & districts.index.isin(chosen or districts.index)]
        # A stray crash or two over the border must not pull the frame out to a whole neighbouring county.
        crashes = dataset.whole[DISTRICT].value_counts()[members.index]
        framed = members[crashes >= crashes.median() / 50]
        corners = main_bounds(framed)
        box = shapely.box(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
        size = box.length / 4
        # Islands belong in the frame if they are close to it.
        west, south, east, north = framed.clip_by_rect(
            *box.buffer(size / 2 if len(members) < 4 else size / 20).bounds
        ).total_bounds.tolist()
        near = districts.geometry[
            districts.intersects(box.buffer(size / 3)) | districts.index.isin(members.index)
        ]
        shapes = pd.Series(np.asarray(near.simplify(size / 700)), near.index)
        return Frame((west, south, east, north), shapes, members.index)

    return dataset.whole.remember(("frame", region, chosen), compute)


def extent(dataset: Dataset, region: str | None) -> tuple[Bounds, np.ndarray]:
    """The region's frame, or the crashes' own where they fill little of it; and the outlines behind them."""
    lon, lat = (dataset[column].to_numpy()[:: len(dataset) // 50_000 + 1] for column in (LON, LAT))
    area = frame(dataset, region) if dataset.districts is not None and DISTRICT in dataset else None
    within = inside(lon, lat, area.bounds if area else (-180, -90, 180, 90))
    if not within.any():
        raise UnsupportedError(t"No selected crash has coordinates in this area.")
    (west, east), (south, north) = (np.quantile(each[within], [0.002, 0.998]) for each in (lon, lat))
    pad = max(0.04 * max(east - west, north - south), 0.004)
    own = (float(west - pad), float(south - pad), float(east + pad), float(north + pad))
    if area is None:
        return own, np.array([], object)
    fills = (east - west) * (north - south) > 0.5 * (area.bounds[2] - area.bounds[0]) * (
        area.bounds[3] - area.bounds[1]
    )
    return area.bounds if fills else own, area.shapes.to_numpy()


def streets_in(dataset: Dataset, bounds: Bounds) -> np.ndarray:
    """The lines of the dataset's network in and around a frame: the longest, if there are too many to draw."""
    if dataset.network is None:
        return np.array([], object)
    box = shapely.box(*bounds)
    lines = dataset.network.geometry.to_numpy()[dataset.network.sindex.query(box.buffer(box.length / 8))]
    return shapely.simplify(lines[np.argsort(-shapely.length(lines))[:_MOST_STREETS]], box.length / 20_000)


def shades(values: np.ndarray, edges: np.ndarray) -> tuple[list[str], dict[str, str]]:
    """A colour for each value, and the legend in real units."""
    ramp = [RAMP[at] for at in np.linspace(0, len(RAMP) - 1, len(edges) - 1).round().astype(int)]
    names: list[Text] = [t"{low} – {high}" for low, high in pairwise(edges)]
    names[0], names[-1] = (
        t"Under {edges[1]}",
        t"{edges[-2]} or more" if edges[0] < edges[-1] else figure(edges[0]),
    )
    legend = dict(zip(map(say, names), ramp, strict=True))
    classes = np.searchsorted(edges[1:-1], values, "right")
    colours = [ramp[at] if known else NO_DATA for at, known in zip(classes, np.isfinite(values), strict=True)]
    return colours, legend | ({say(t"No figure"): NO_DATA} if NO_DATA in colours else {})
