"""Which crashes of a later file an earlier one already holds.

Each side is a frame with one row a crash: its `reference` (the id, or missing), its `identity` hash, its `day`
number (or NaN) and a hash of its `content`. Ids are believed only where the records bear them out, because
many agencies number each year, district or export from 1.
"""

import numpy as np
import pandas as pd
from pandas.util import hash_array

# A corrected date seldom moves further, and next year's crash with the same id is never this near.
_NEAR_DAYS = 31
_AGREEMENT, _UNDATED_AGREEMENT = 0.8, 0.5  # The share of shared ids that two exports of one source agree on.
_LONE, _LONG_ID = 2, 6  # So few corrections need no others' support, if their ids are too long to be serials.
_OVER_CHANCE = 5
_LEAST_OVERLAP = 0.01
_UNDATED = -1e6  # A day number that no date has.
_HASH_BYTES = 8
# So many rows in the same order are no coincidence.
_RUN = 20


def day_numbers(dates: pd.Series, years: pd.Series) -> np.ndarray:
    """Days since 1970; for records with a year alone, a number that sets the years apart."""
    days = (dates - pd.Timestamp(0)).dt.days.to_numpy(float, na_value=np.nan)
    return np.where(np.isnan(days), (years.to_numpy(float) - 1970) * 365, days)


def held_already(earlier: pd.DataFrame, later: pd.DataFrame, *, unique_ids: bool, dated: bool) -> np.ndarray:
    """For each crash of `later`, its position in `earlier`, or -1."""
    earlier, later = (
        side.assign(day=side["day"].fillna(_UNDATED), row=np.arange(len(side))) for side in (earlier, later)
    )
    pairs = later.dropna(subset="reference").merge(earlier, on="reference", suffixes=("", "_held"))
    by_id = pairs if unique_ids else _borne_out(pairs, dated)
    found = np.full(len(later), -1)
    found[by_id["row"]] = by_id["row_held"]

    renumbered = by_id.empty and not pairs.empty
    keyless = [side["reference"].isna().to_numpy() for side in (earlier, later)]
    if renumbered or any(side.any() for side in keyless):
        # Files that share ids do overlap, so their equal rows without one need no further proof.
        alike = _alike(earlier[~earlier["row"].isin(found)], later[found < 0], dated, proven=not by_id.empty)
        alike = alike[renumbered | keyless[0][alike["row_held"]] | keyless[1][alike["row"]]]
        found[alike["row"]] = alike["row_held"]
    return found


def set_apart(identity: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """New crashes' identities, changed where another crash has the same one."""
    identity = identity.copy()
    while (clash := pd.Series(identity).isin(taken).to_numpy()).any():
        identity[clash] = hash_array(identity[clash] + np.uint64(len(taken)))
    return identity


def _borne_out(pairs: pd.DataFrame, dated: bool) -> pd.DataFrame:
    """The pairs with one id that are one crash: the sure ones and, if those prevail, the corrected ones."""
    gap = (pairs["day"] - pairs["day_held"]).abs()
    sure = (gap == 0) & (pairs["content"] == pairs["content_held"])
    if dated:
        sure |= pairs["identity"] == pairs["identity_held"]
    undated = (pairs["day"] == _UNDATED) | (pairs["day_held"] == _UNDATED)
    taken = pairs["row"].isin(pairs["row"][sure]) | pairs["row_held"].isin(pairs["row_held"][sure])
    same, corrected = (_one_to_one(pairs[rows]) for rows in (sure, ~taken & ((gap <= _NEAR_DAYS) | undated)))
    # A lone correction has no others to vouch for it, but a long id is no serial number.
    lone = dated and len(corrected) <= _LONE and (corrected["reference"].str.len() >= _LONG_ID).all()
    if lone or len(same) >= (_AGREEMENT if dated else _UNDATED_AGREEMENT) * (len(same) + len(corrected)):
        return pd.concat([same, corrected])
    return pairs[:0]


def _one_to_one(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.drop_duplicates("row").drop_duplicates("row_held")


def _alike(earlier: pd.DataFrame, later: pd.DataFrame, dated: bool, *, proven: bool) -> pd.DataFrame:
    """Pairs with the same content, unless they are no more than chance would give."""
    # Equal rows within one file are separate crashes, so the second pairs only with a second.
    earlier, later = (
        side.assign(turn=side.groupby(["day", "content"]).cumcount()) for side in (earlier, later)
    )
    pairs = later.merge(earlier, on=["day", "content", "turn"], suffixes=("", "_held"))
    if pairs.empty or proven:
        return pairs
    # Rows that are equal within each file show how many would be equal between them by chance.
    repeats = sum(int((side["turn"] > 0).sum()) for side in (earlier, later))
    if len(pairs) >= max(_OVER_CHANCE * (repeats + 1), _LEAST_OVERLAP * min(len(earlier), len(later))):
        return pairs
    if not dated or (pairs["day"] == _UNDATED).all():
        return _given_again(earlier, later)
    # Two exports of the same records agree on nearly every row of the days that both cover.
    days = [side["day"][side["day"] != _UNDATED] for side in (earlier, later)]
    start, end = max(each.min() for each in days), min(each.max() for each in days)
    needed = _AGREEMENT * min(each.between(start, end).sum() for each in days)
    return pairs if len(pairs) >= needed else pairs[:0]


def _given_again(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """With no dates and few columns, the only sure sign is a run of rows in the same order.

    One file holds all of the other, or begins as the other ends.
    """
    held, new = (side["content"].to_numpy() for side in (earlier, later))
    forwards, backwards = _run(held, new), _run(new, held)
    starts, size = (
        ([forwards[0], 0], forwards[1]) if forwards[1] >= backwards[1] else ([0, backwards[0]], backwards[1])
    )
    rows = [side["row"].to_numpy()[at : at + size] for side, at in zip((earlier, later), starts, strict=True)]
    return pd.DataFrame({"row_held": rows[0], "row": rows[1]})


def _run(first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """Where in `first` the opening rows of `second` run on to the end of either, and how many they are."""
    text = first.tobytes()
    if (start := text.find(second.tobytes())) >= 0:
        return start // _HASH_BYTES, len(second)
    opening = second[:_RUN]
    # In sorted files, one row many times over may end the first and open the second by chance.
    if (opening[1:] != opening[:-1]).sum() >= _RUN / 2:
        start = text.find(opening.tobytes(), _HASH_BYTES * max(len(first) - len(second), 0))
        if start >= 0 and second.tobytes().startswith(text[start:]):
            return start // _HASH_BYTES, len(first) - start // _HASH_BYTES
    return 0, 0
