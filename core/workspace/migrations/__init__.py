"""Older formats, brought up to date in memory as they are opened. The stored file is left as it is."""

from typing import Any

lazy from core.workspace.migrations.arrays import with_arrays
lazy from core.workspace.migrations.ids import with_ids
lazy from core.workspace.migrations.receipts import with_replaced


def upgraded(kind: str, version: int, members: dict[str, Any]) -> dict[str, Any]:
    """Some or all of a stored thing's members, in today's format."""
    if version < 2 and kind == "model" and "parts.json" in members:
        members = with_arrays(members)
    members = with_ids(kind, members) if version < 3 else members
    return with_replaced(members) if version < 4 and kind == "dataset" else members
