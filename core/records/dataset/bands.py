"""Numbers cut into bands, so that they can be counted and selected like categories."""

import re

import numpy as np
import pandas as pd

from core.language import figure, say, significant
from core.records.ids import HOUR, OTHER, YEAR

_FEW = 8  # So many values each get a band of their own, as speed limits and lanes do.
# A value's share that makes it usual, and how much a dozen such must cover for each to be a band too.
_USUAL, _MOST_USUAL, _NEARLY_ALL = 0.003, 12, 0.95
_QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]  # The tails are kept apart: that is where severity differs.
_HOURS = range(0, 24, 3)
_END = r"-?\d+(?:\.\d+|:\d\d)?"


def band(values: np.ndarray, field: str) -> pd.Categorical:
    """Each number's band, whose id is its value or its ends, as in `18..24`."""
    counts = pd.Series(values).value_counts().sort_index()
    starts = ends = distinct = counts.index.to_numpy()
    if len(distinct) > _FEW and field != YEAR:
        reached = counts.cumsum().to_numpy() / counts.sum()
        usual = distinct[counts.to_numpy() > _USUAL * counts.sum()]
        if field != HOUR and len(usual) <= _MOST_USUAL and counts[usual].sum() > _NEARLY_ALL * counts.sum():
            return _by_value(values, usual, distinct)
        starts = np.unique([distinct[0], *distinct[np.searchsorted(reached, _QUANTILES)]])
        ends = np.append(distinct[np.searchsorted(distinct, starts[1:]) - 1], distinct[-1])
    pairs = zip(starts, ends, strict=True)
    ids = ["..".join(dict.fromkeys(f"{significant(end):.15g}" for end in pair)) for pair in pairs]
    if field == HOUR:
        starts, ids = np.array(_HOURS), [f"{hour:02}:00..{hour + _HOURS.step - 1:02}:59" for hour in _HOURS]
    elif len(set(ids)) < len(ids):
        ids = [f"from-{start}" for start in starts]
    codes = np.where(np.isnan(values), -1, np.searchsorted(starts, values, "right") - 1)
    return pd.Categorical.from_codes(codes, pd.Index(ids, dtype="str"))


def _by_value(values: np.ndarray, usual: np.ndarray, distinct: np.ndarray) -> pd.Categorical:
    """A band such as 5 to 45 would hide that nearly all of it is 30, so odd values are set apart."""
    above = [f"from-{significant(each):.15g}" for each in distinct[distinct > usual[-1]][:1]]
    codes = pd.Index(usual).get_indexer(values)
    codes = np.select(
        [values > usual[-1], (codes < 0) & ~np.isnan(values)], [len(usual), len(usual) + len(above)], codes
    )
    ids = [*(f"{each:.7g}" for each in usual), *above, OTHER]
    return pd.Categorical.from_codes(codes, pd.Index(ids, dtype="str")).remove_unused_categories()


def in_range(values: np.ndarray, field: str, text: str) -> np.ndarray | None:
    """Which numbers lie in a range such as `30`, `18..24`, `from-65` or `..15`. None if it is no range.

    Hours may be `22:00..05:59`, which runs through midnight.
    """
    ends = re.fullmatch(rf"(?:from-({_END})|({_END})?\.\.({_END})?|({_END}))", text)
    if not ends or not any(ends.groups()):
        return None
    low, high = (
        np.float32(end.split(":")[0] if end else otherwise)
        for end, otherwise in ((ends[1] or ends[2] or ends[4], "-inf"), (ends[3] or ends[4], "inf"))
    )
    return (
        (values >= low) | (values <= high)
        if field == HOUR and low > high
        else (values >= low) & (values <= high)
    )


def band_label(field: str, band_id: str) -> str:
    """A band as it is shown."""
    if band_id == OTHER:
        return say(t"Other values")
    if band_id.startswith(".."):
        end = band_id.removeprefix("..")
        return say(t"Up to {end}")
    if band_id.startswith("from-") or band_id.endswith(".."):
        start = band_id.removeprefix("from-").removesuffix("..")
        return say(t"From {start}")
    plain = field in (HOUR, YEAR) or not re.fullmatch(r"-?\d+(\.\d+)?(\.\.-?\d+(\.\d+)?)?", band_id)
    return "–".join(end if plain else figure(float(end)) for end in band_id.split(".."))
