"""Numbers cut into bands, so that they can be counted and selected like categories."""

import re

import numpy as np
import pandas as pd

from core.language import figure, say, significant
from core.records.ids import HOUR, YEAR

_FEW = 8  # So many values each get a band of their own, as speed limits and lanes do.
_USUAL, _NEARLY_ALL = 0.02, 0.9  # A value's share that makes it usual, and how much the usual must cover.
_QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]  # The tails are kept apart: that is where severity differs.
_HOURS = range(0, 24, 3)


def band(values: np.ndarray, field: str) -> pd.Categorical:
    """Each number's band, whose id is its value or its ends, as in `18..24`."""
    counts = pd.Series(values).value_counts().sort_index()
    starts = ends = distinct = counts.index.to_numpy()
    if len(distinct) > _FEW and field != YEAR:
        reached = counts.cumsum().to_numpy() / counts.sum()
        usual = distinct[counts.to_numpy() > _USUAL * counts.sum()]
        few = len(usual) <= _FEW and counts[usual].sum() > _NEARLY_ALL * counts.sum()
        starts = np.unique(
            [distinct[0], *(usual[1:] if few else distinct[np.searchsorted(reached, _QUANTILES)])]
        )
        ends = np.append(distinct[np.searchsorted(distinct, starts[1:]) - 1], distinct[-1])
    pairs = zip(starts, ends, strict=True)
    ids = ["..".join(dict.fromkeys(f"{significant(end):.15g}" for end in pair)) for pair in pairs]
    if field == HOUR:
        starts, ids = np.array(_HOURS), [f"{hour:02}:00..{hour + _HOURS.step - 1:02}:59" for hour in _HOURS]
    elif len(set(ids)) < len(ids):
        ids = [f"from-{start}" for start in starts]
    codes = np.where(np.isnan(values), -1, np.searchsorted(starts, values, "right") - 1)
    return pd.Categorical.from_codes(codes, pd.Index(ids, dtype="str"))


def band_label(field: str, band_id: str) -> str:
    """A band as it is shown."""
    if band_id.startswith("from-"):
        start = band_id.removeprefix("from-")
        return say(t"From {start}")
    plain = field in (HOUR, YEAR) or not re.fullmatch(r"-?\d+(\.\d+)?(\.\.-?\d+(\.\d+)?)?", band_id)
    return "–".join(end if plain else figure(float(end)) for end in band_id.split(".."))
