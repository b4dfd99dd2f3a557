"""The crashes themselves, on a map and in a list."""

from string.templatelib import Template

import numpy as np
import shapely

from core.analysis.listing import crash_list, stories
from core.exhibits.draw.frames import extent, framed, streets_in
from core.exhibits.draw.mapview import Dots, Layer, MapView
from core.exhibits.draw.palette import severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.geography.coordinates import Bounds, inside
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import LAT, LON, SEVERITY

MOST_DOTS, MOST_ROWS = 1500, 5000
_LEAST_MARGIN = 0.001  # Degrees, so that a junction shows its approaches.
_PLACE = "#CFE6E3"


def crash_map(sources: Sources, region: str | None = None) -> Exhibit:
    """Each crash as a point by severity, in the selected place if there is one."""
    dataset, place = framed(sources.dataset, region), sources.dataset.selection.place
    (bounds, backdrop), shapes = extent(dataset, region), place.outline() if place else np.array([], object)
    if len(shapes):
        west, south, east, north = shapely.total_bounds(shapes).tolist()
        pad = max(0.08 * (east - west), _LEAST_MARGIN)
        bounds = west - pad, south - pad / 2, east + pad, north + pad / 2
    (dots, within), names = dots_in(dataset, bounds), [place.name if place else ""] * len(shapes)
    layer = Layer("", shapes, names, [_PLACE] * len(shapes), names, np.zeros(len(shapes), bool))
    legend = dict(zip(dataset.scale.names, dots.colours, strict=True)) | (
        {say(t"The place"): _PLACE} if names else {}
    )
    view = MapView(
        [layer],
        say(t"Worst casualty"),
        legend,
        bounds,
        backdrop,
        dots=dots,
        streets=streets_in(dataset, bounds),
    )
    counts = dataset.banded(SEVERITY).value_counts().to_frame("crashes")
    cut = t"The {MOST_DOTS} most severe in view are drawn." if within > MOST_DOTS else None
    return Exhibit(
        _title(dataset), headed(counts, t"Severity", crashes=t"Crashes"), caption(dataset), view, cut
    )


def crash_table(sources: Sources) -> Exhibit:
    """One row a crash, the latest first."""
    dataset = sources.dataset
    cut = t"The latest {MOST_ROWS} are listed." if len(dataset) > MOST_ROWS else None
    return Exhibit(_title(dataset), crash_list(dataset, MOST_ROWS), caption(dataset), None, cut)


def dots_in(dataset: Dataset, bounds: Bounds) -> tuple[Dots, int]:
    """The crashes within some bounds, and their number. The worst are always among the dots."""
    within = dataset.where(inside(dataset[LON].to_numpy(), dataset[LAT].to_numpy(), bounds))
    shown = within.where(np.argsort(within.level, kind="stable")[-MOST_DOTS:])
    colours, tips = severity_colours(len(dataset.scale.levels)), stories(shown) if len(shown) else []
    return Dots(shown[LON].to_numpy(), shown[LAT].to_numpy(), shown.level, colours, tips), len(within)


def _title(dataset: Dataset) -> Template:
    counts, place = dataset.banded(SEVERITY).value_counts()[::-1], dataset.selection.place
    levels = [say(t"{n} {level:lower}") for level, n in counts.items() if n]
    return t"{dataset.size} {place.describe()}: {levels:and}" if place else t"{dataset.size}: {levels:and}"
