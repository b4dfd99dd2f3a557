"""Months from which serious was told from slight in another way, so that graded counts do not compare."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.analysis.gaps import by_month, month_index, recorded_months
from core.analysis.measures import MEASURES, tally
from core.language import Message, Text
from core.records.dataset import Dataset, Selection
from core.records.ids import ADJUSTED, DATE, DISTRICT
from core.records.profiles import bundled_names, bundled_profile

_FEWEST_MONTHS, _MOST_MONTHS = 6, 24  # On each side of a step. A slow drift does little within the latter.
_STEP, _SURE = np.log(1.3), 4  # In log-odds, and in standard errors: every month is tried.


@dataclass(frozen=True)
class Break:
    month: pd.Period
    reason: Text
    known: bool = True
    """Otherwise it only shows in the records."""


def breaks(dataset: Dataset, count: str = "severe") -> list[Break]:
    """Those that bear on a count: the agency's own, then steps in the selected districts' severe share."""
    whole, districts = dataset.whole, dataset.selection.values.get(DISTRICT)
    if (
        not MEASURES[count].graded
        or DATE not in whole
        or not 0 < whole.scale.severe_from < len(whole.scale.levels) - 1
    ):
        return []
    records = whole.select(Selection(values={DISTRICT: districts} if districts else {}))

    def compute() -> list[Break]:
        found = _known(records)
        for month in _steps(records):
            if all(abs((month - each.month).n) > _MOST_MONTHS for each in found):
                found.append(
                    Break(
                        month,
                        t"the share of crashes called serious takes a step that deaths do not",
                        known=False,
                    )
                )
        return sorted(found, key=lambda each: each.month)

    return records.remember("breaks", compute)


def _known(records: Dataset) -> list[Break]:
    profile, months = records.about.profile, recorded_months(records.whole).index
    # The bundled profile may know of more than it did when the dataset was stored.
    listed = (bundled_profile(profile.id) if profile.id in bundled_names() else profile).breaks
    found = [Break(pd.Period(each.month, "M"), Message.fixed(each.reason)) for each in listed]
    if ADJUSTED in records and (estimated := records[ADJUSTED].to_numpy() % 1 > 0).any():
        month = months[month_index(records)[estimated].max()] + 1
        found.append(Break(month, t"the police moved to injury-based reporting"))
    return [each for each in found if months[0] < each.month <= months[-1]]


def _steps(records: Dataset) -> list[pd.Period]:
    crashes, severe, fatal = (
        by_month(records, tally(records, each))[0][:, 0] for each in ("crashes", "severe", "fatal")
    )
    months = recorded_months(records.whole).index[held := crashes > 0]
    (size, z), (dead, sure) = (
        _shifts((severe - fatal)[held], (crashes - fatal)[held]),
        _shifts(fatal[held], crashes[held]),
    )
    # If deaths move with it, it is the roads that have changed.
    z[(abs(size) < _STEP) | ((dead / size > 0.5) & (sure > 2))] = 0
    found = []
    while len(z) and z[at := int(z.argmax())] > _SURE:
        found.append(months[at])
        z[max(at - _MOST_MONTHS, 0) : at + _MOST_MONTHS] = 0
    return found


def _shifts(events: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each month, the change in log-odds from the months before to those after, and its size in errors."""
    at, sums = np.arange(len(totals)), [np.append(0, np.cumsum(each)) for each in (events, totals - events)]
    reach = np.minimum(np.minimum(at, len(at) - at), _MOST_MONTHS)
    cells = np.array([[each[at + reach] - each[at], each[at] - each[at - reach]] for each in sums]) + 0.5
    size = np.log(cells[0, 0] / cells[1, 0] * cells[1, 1] / cells[0, 1]) + 1e-9
    share, mean = events / np.maximum(totals, 1), (events.sum() + 0.5) / (totals.sum() + 1)
    # Neighbouring months differ by chance and by season, and hardly at all by a step.
    spread = np.diff(share) ** 2 / (mean * (1 - mean) * (1 / totals[1:].clip(1) + 1 / totals[:-1].clip(1)))
    dispersion = max(spread.mean(), 1) if len(spread) else 1
    return size, np.where(
        reach < _FEWEST_MONTHS, 0, abs(size) / np.sqrt(dispersion * (1 / cells).sum(axis=(0, 1)))
    )
