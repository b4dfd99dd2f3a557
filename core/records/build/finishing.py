"""What follows from a dataset's rows: the levels and values in use, map regions and the digest."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from core.geography.districts import regions
from core.records.dataset import Dataset, Scale
from core.records.ids import DISTRICT, REFERENCE, SEVERITY, involving

_SKIP = 50  # Every so many rows show all the values of most fields, which spares reading the rest.
_DIGITS = 24  # Of the digest: too many for a chance match.


def finish(dataset: Dataset) -> Dataset:
    """A dataset whose description agrees with its rows."""
    about, profile = dataset.about, dataset.about.profile
    table, people = _used_only(dataset.table), dataset.people
    scale = Scale.of(profile.levels, table[SEVERITY].cat.categories, profile.severe_from)
    table[SEVERITY] = table[SEVERITY].cat.reorder_categories(scale.levels)
    changes = {"scale": scale, "road_users": tuple(u for u in profile.road_users if involving(u) in table)}
    if people is not None:
        people, levels = _used_only(people), profile.injury_levels or profile.levels
        own = Scale.of(levels, people[SEVERITY].cat.categories, profile.severe_from)
        people[SEVERITY] = people[SEVERITY].cat.reorder_categories(own.levels)

    districts = dataset.districts
    if districts is not None and DISTRICT in table:
        crashes = districts["name"].map(table[DISTRICT].value_counts()).fillna(0)
        used = crashes > 0
        districts = (
            districts.assign(region=regions(districts[used], crashes[used].to_numpy())) if used.any() else None
        )
    areas = None if districts is None else pd.DataFrame(districts[["area_km2"]])
    about = about.but(**changes, digest=content_digest(table, people, areas, scale=scale))
    return replace(dataset, about=about, table=table, people=people, districts=districts)


def _used_only(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for label, cells in frame.select_dtypes("category").items():
        codes, used = cells.array.codes, np.zeros(len(cells.cat.categories) + 1, bool)
        for rows in (codes[::_SKIP], codes):
            if not used[:-1].all():
                used[rows] = True
        if not used[:-1].all():
            frame[label] = cells.cat.set_categories(cells.cat.categories[used[:-1]])
    return frame


def content_digest(*frames: pd.DataFrame | None, scale: Scale) -> str:
    """A hash that changes with the records, and not with their labels."""
    digest = hashlib.sha256(scale.model_dump_json(exclude={"labels"}).encode())
    for frame in (frame for frame in frames if frame is not None):
        for column in sorted(set(frame.columns) - {REFERENCE}):
            cells = frame[column].array
            coded = isinstance(cells, pd.Categorical)
            digest.update(repr((column, list(cells.categories) if coded else None)).encode())
            digest.update(np.ascontiguousarray(cells.codes if coded else cells.to_numpy()).tobytes())
    return digest.hexdigest()[:_DIGITS]
