"""Checking a ranking on years that had no part in it."""

import operator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.analysis.measures import tally
from core.analysis.periods import Span, coverage
from core.analysis.sites.screening import checked_kind, harm_count, rank_sites
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import DATE, LON


@dataclass(frozen=True)
class Check:
    """A ranking made on the earlier records, and the usual one, scored on the later."""

    label: str
    earlier: Span
    later: Span
    harm: int
    """In the later records, on the roads that were screened."""
    curves: dict[str, pd.Series]
    """For `ours` and `usual`, the share of that harm caught, by the share of length or the number of sites."""

    def caught(self, method: str, at: float) -> float:
        return float(self.at(np.array([at]))[method].iloc[0])

    def at(self, sizes: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {
                name: own.to_numpy()[own.index.searchsorted(sizes, "right") - 1]
                for name, own in self.curves.items()
            }
        )


def check(dataset: Dataset, kind: str | None = None, by: str = "expected", share: float = 0.05) -> Check:
    """The last third of the period is held back, in whole years where there are two or more."""
    kind = checked_kind(dataset, kind, by, share)

    def compute() -> Check:
        months = coverage(dataset).query("days > 0").index
        held = 12 * max(round(len(months) / 36), 1) if len(months) >= 24 else len(months) // 3
        if not held:
            raise UnsupportedError(t"Checking the ranking needs at least three months of records.")
        cut = np.datetime64(months[-held].start_time)
        before, after = (
            dataset.where((test(dataset[DATE], cut)).to_numpy()) for test in (operator.lt, operator.ge)
        )
        counted, curves = tally(after, harm_count(dataset)), {}
        harm = np.ones(len(after)) if counted.amounts is None else counted.amounts
        for method, ranking in (("ours", by), ("usual", "count")):
            found = rank_sites(before, kind, ranking, min(2 * share, 0.5), 1, usual=method == "usual")
            on_roads = (
                after.of_whole(found.peers) >= 0 if kind == "corridors" else np.isfinite(after[LON].to_numpy())
            )
            caught = np.bincount(after.of_whole(found.steps) + 1, harm, len(found.curve) + 1)[1:].cumsum()
            total = int(harm[on_roads].sum())
            curves[method] = pd.Series(
                np.append(0, caught) / max(total, 1), np.append(0, found.curve["length"])
            )
        return Check(
            counted.label, Span(months[0], months[-held - 1]), Span(months[-held], months[-1]), total, curves
        )

    return dataset.remember(("site check", kind, by, share), compute)
