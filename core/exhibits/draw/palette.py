"""Colours and marks. Severity, urban and rural keep theirs everywhere."""

from collections.abc import Iterable

from core.records.ids import RURAL, URBAN

# Okabe and Ito's colours, and ramps that rise in darkness. All read on light and dark backgrounds.
ACCENT, GREY = "#14897F", "#8793A0"
RISES, FALLS = "#C2417F", "#14897F"
_CONTEXT = {URBAN: "#2A85C7", RURAL: "#E69F00"}
SERIES = [ACCENT, "#8E6BBF", "#D55E00", "#56B4E9", "#CC79A7", GREY, "#A6A12B", "#8C564B"]
_SEVERITY = ["#D5DBE1", "#B4C0CB", "#9AABBA", "#DD8FB8", "#A32A6C"]
RAMP = ["#FCE8C8", "#F9BF8F", "#F08A6C", "#D4556B", "#9C2A69", "#5B1F6B"]
DIVERGING = ["#0B6B63", "#7CC4BC", "#E4E7EA", "#E3A1C3", "#9C2A69"]
SYMBOLS = ["circle", "diamond", "square", "triangle-up", "cross", "x", "star", "triangle-down"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"]


def colour_of(group: str, at: int = 0) -> str:
    """Urban and rural keep their colours everywhere."""
    return _CONTEXT.get(group, SERIES[at % len(SERIES)])


def symbol_of(at: int) -> str:
    """A mark for each series, so that colour is never the only sign."""
    return SYMBOLS[at % len(SYMBOLS)]


def severity_colours(levels: int) -> list[str]:
    """One for each level, least severe first."""
    return _SEVERITY[-levels:] if levels > 2 else [_SEVERITY[2], _SEVERITY[4]][-levels:]


def up_or_down(steps: Iterable[float]) -> list[str]:
    """A colour for each change in severity."""
    return [RISES if step > 0 else FALLS for step in steps]


def ink_on(colour: str) -> str:
    """White or black, whichever reads on a colour."""
    return "#FFFFFF" if sum(bytes.fromhex(colour[1:])) < 430 else "#111820"


def see_through(colour: str, opacity: float) -> str:
    """A colour with an opacity from 0 to 1."""
    return f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:], 16)},{opacity})"
