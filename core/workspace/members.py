"""What a stored thing is made of: named bytes, or frames that are kept as Parquet."""

import io
from typing import Any

import geopandas as gpd
import pandas as pd

from core.records.ids import CRASH_KEY, LAT, LON, REFERENCE

type Members = dict[str, Any]


def parquet(frame: pd.DataFrame) -> bytes:
    """A frame's bytes."""
    packed = io.BytesIO()
    # Ids and coordinates hardly repeat, and nothing here reads statistics: leaving both out saves time.
    repeating = [str(name) for name in frame if name not in (CRASH_KEY, REFERENCE, LON, LAT)]
    frame.to_parquet(packed, use_dictionary=repeating, write_statistics=False)
    return packed.getvalue()


def frame_in(members: Members, name: str) -> pd.DataFrame:
    """A frame among some members. A migration leaves it read, to spare writing and reading it again."""
    data, library = members[name], gpd if name in ("districts.parquet", "network.parquet") else pd
    return library.read_parquet(io.BytesIO(data)) if isinstance(data, bytes) else data
