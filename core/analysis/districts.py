"""Districts: their rates, and how one differs from the whole."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import bdtr, bdtrc

from core.analysis import intervals
from core.analysis.rates import Rates, rates
from core.analysis.zones import district_zones
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DISTRICT, RURAL, SEVERE, SEVERITY, YES, involving

_CONDITIONS = 6


def measure(dataset: Dataset, what: str = "crashes", per: str = "km2") -> Rates:
    """One of the `MEASURES` in each district, with its 95% interval, per km² unless `per` says otherwise.

    >>> core.measure(core.sample()).table.loc["Paris", ["crashes", "area_km2"]].tolist()
    [10336.0, 105.4]
    """
    return rates(dataset, district_zones(dataset), what, per)


def density(dataset: Dataset, what: str = "crashes", per: str = "km2") -> dict[str, Any]:
    """What `roadlens density` prints. Placed plus unplaced is the total."""
    found = measure(dataset, what, per)
    table = found.table.assign(per_km2=found.table["crashes"] / found.table["area_km2"]).rename_axis("name")
    rows = table.reset_index().to_dict("records")
    return {"measure": found.label, "districts": rows, "unplaced": found.unplaced}


def with_whole(dataset: Dataset, district: str) -> tuple[Dataset, Dataset]:
    """The selection in all districts, and in one."""
    wider = dataset.selection.without(DISTRICT)
    whole, own = dataset.select(wider), dataset.select(wider.only(DISTRICT, district))
    if len(own) == len(whole):
        raise UnsupportedError(t"There is no other district to compare it with.")
    return whole, own


def against_the_rest(whole: Dataset, own: Dataset) -> pd.DataFrame:
    """Per cent here and overall, by field and value: severe, road users, rural, and what differs most."""
    severe = own.severe.sum(), len(own), whole.severe.mean()
    rows = {(SEVERITY, SEVERE): severe} if whole.scale.levels[1:] else {}
    fixed, others = {involving(user): YES for user in whole.about.road_users} | {CONTEXT: RURAL}, []
    tried = len(rows)
    for field in whole.about.fields:
        if field.group in ("factor", "after") and (field.feature or field.id in fixed):
            here, overall = (each.coded(field.id).value_counts() for each in (own, whole))
            if here.sum():
                tried += len(here)
                gaps = here / here.sum() - overall / overall.sum()
                value = fixed[field.id] if fixed.get(field.id) in here else gaps.idxmax()
                found = here[value], here.sum(), overall[value] / overall.sum()
                if field.id in fixed:
                    rows[field.id, value] = found
                elif here.sum() > len(own) / 2:
                    others.append((gaps[value], (field.id, value), found))
    rows |= {key: found for _, key, found in sorted(others, reverse=True)[:_CONDITIONS]}
    if not rows:
        raise UnsupportedError(t"These records have no fields to compare districts on.")
    events, records, overall = np.array(list(rows.values())).T
    share, low, high = intervals.share(events, records)
    table = 100 * pd.DataFrame({"share": share, "low": low, "high": high, "whole": overall}, list(rows))
    # Exact, and corrected for every value that might have been shown.
    tails = bdtr(events, records.astype(int), overall), bdtrc(events - 1, records.astype(int), overall)
    return table.assign(clear=2 * np.minimum(*tails) * max(tried, 1) < intervals.ALPHA)
