"""Which kinds of crash stand out at a site, against the other sites."""

import numpy as np
import pandas as pd
lazy from scipy.stats import betabinom

from core.analysis.intervals import discoveries
from core.language import say
from core.records import words
from core.records.dataset import Dataset
from core.records.ids import DISTRICT, ROAD, involving

_PATTERNS = {
    "dark": t"In the dark",
    "wet": t"In the wet",
    "turning": t"Turning",
    "head-on": t"Head-on",
    "rear-end": t"Rear-end",
}
_LEAST_LIKENESS = 0.01  # Sites are never taken to be quite the same, however few there are to show it.


def patterns(dataset: Dataset, here: np.ndarray, peers: np.ndarray) -> pd.DataFrame:
    """By label: the `crashes` of a kind among those `here`, its `share`, the `usual` one, `p` and `stands_out`.

    `peers` is each crash's site or -1. The chance is beta-binomial, as ordinary sites differ too.
    """
    rows, others = {}, (peers >= 0) & ~here
    for label, (has, known) in dataset.remember("patterns", lambda: _kinds(dataset)).items():
        size, hits = (np.bincount(peers[others & known], each) for each in (None, has[others & known]))
        n, k, usual = (here & known).sum(), (here & has).sum(), (hits.sum() + 0.5) / (size.sum() + 1)
        # How far two crashes at one site agree, by the method of moments.
        beyond = ((hits - size * usual) ** 2).sum() / (usual * (1 - usual)) - size.sum()
        weight = 1 / np.clip(beyond / max(int(size @ (size - 1)), 1), _LEAST_LIKENESS, 0.9) - 1
        if n and hits.any():
            rows[label] = k, k / n, usual, betabinom.sf(k - 1, n, usual * weight, (1 - usual) * weight)
    table = pd.DataFrame.from_dict(rows, "index", columns=["crashes", "share", "usual", "p"])
    return table.assign(stands_out=discoveries(table["p"].to_numpy(), "holm") if rows else False)


def _kinds(dataset: Dataset) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each kind that the records can show, which crashes are of it, and of which that is known."""
    found: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    fields = [each.id for each in dataset.about.fields if each.id not in (DISTRICT, ROAD) and each.direct]
    for field in (each for each in fields if each in dataset and dataset[each].dtype == "category"):
        values = dataset.banded(field)
        meanings = [words.meaning(str(each), "patterns") for each in values.categories]
        for meaning in filter(meanings.__contains__, _PATTERNS):
            label, has = say(_PATTERNS[meaning]), np.array([*meanings, None]) == meaning
            if label not in found or has[values.codes].sum() > found[label][0].sum():
                found[label] = has[values.codes], values.codes >= 0
    for user in dataset.about.road_users:
        has = np.asarray(dataset.holding(involving(user), ["yes"]))
        found[dataset.label(involving(user))] = has, np.ones(len(has), bool)
    return found
