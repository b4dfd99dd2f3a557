"""Format 3 to 4: a crash that an added file gave again is no longer counted as kept by both files."""

import json
from typing import Any

from core.workspace.members import frame_in


def with_replaced(members: dict[str, Any]) -> dict[str, Any]:
    """A dataset's members. Which file replaced how many was not stored, so the latest take them."""
    about = json.loads(members["about.json"])
    tables, crashes = about["receipt"]["tables"], frame_in(members, "table.parquet")
    excess = sum(table["kept"] for table in tables) - len(crashes)
    for table in reversed(tables):
        table["replaced"] = replaced = min(max(excess, 0), table["kept"])
        table["kept"] -= replaced
        excess -= replaced
    return members | {"about.json": json.dumps(about).encode(), "table.parquet": crashes}
