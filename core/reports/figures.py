"""An exhibit's figure for paper: light, of a fixed size, and able to stand alone."""

from dataclasses import dataclass
from string.templatelib import Template

from core.errors import require_choice
from core.exhibits.draw.charts import Figure
from core.exhibits.exhibit import Exhibit, literal
from core.language import say
from core.reports.document import Document
from core.text import wrapped

FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
INK, MUTED, RULE, DEEP = "#1F2933", "#5A6673", "#E3E7EB", "#0B5D56"
_TABLE_ROWS = 25
# A letter's width in ems in DejaVu Sans, the widest font that stands in for Helvetica.
_LETTER, _BOLD_LETTER = 0.54, 0.64


@dataclass(frozen=True)
class Size:
    label: Template
    width: int
    font: int
    least_height: int = 0


SIZES = {
    "page": Size(t"Page", 720, 12),
    "column": Size(t"Column", 480, 10),
    "slide": Size(t"Slide", 1280, 15, 720),
}


def for_paper(exhibit: Exhibit, size: str = "page") -> Figure:
    """Without its title and caption, which a document sets as text."""
    require_choice(t"size", size, SIZES)
    figure, chosen = exhibit.figure if exhibit.has_figure else _table_figure(exhibit, SIZES[size]), SIZES[size]
    lines = {"gridcolor": RULE, "linecolor": RULE, "zerolinecolor": "#B9C1C9"}
    axis = {**lines, "title": {"standoff": 10, "font": {"size": chosen.font}}, "ticklabelstandoff": 4}
    font = {"family": FONT, "size": chosen.font, "color": INK}
    theme = {"font": font, "paper_bgcolor": "white", "plot_bgcolor": "white", "xaxis": axis, "yaxis": axis}
    return {
        "data": figure["data"],
        "layout": figure["layout"] | {"template": {"layout": theme}, "width": chosen.width},
    }


def figures_of(document: Document) -> list[Figure]:
    """In order, and lower than on a screen, so that two or three share a page. A brief's are lower still."""
    figures = [for_paper(exhibit) for exhibit in document.exhibits if exhibit.has_figure]
    for layout in (figure["layout"] for figure in figures):
        rows, is_map = (
            len(layout.get("yaxis", {}).get("ticktext", ())),
            "scaleanchor" in layout.get("yaxis", {}),
        )
        most = (400, 440) if is_map else (280, 130 + 36 * max(rows, 3)) if rows else (275, 290)
        layout["height"] = min(layout["height"], most[not document.brief])
    return figures


def standalone(exhibit: Exhibit, size: str = "page") -> Figure:
    """With its title, source, selection and n."""
    figure, chosen = for_paper(exhibit, size), SIZES[size]
    large, small, room = chosen.font + 4, chosen.font - 2, chosen.width - 32
    title = wrapped(exhibit.title, int(room / large / _BOLD_LETTER))
    rows = 0 if exhibit.has_figure else len(exhibit.table)
    cut = say(t" First {_TABLE_ROWS} of {rows:row}.") if rows > _TABLE_ROWS else ""
    below = wrapped(f"{exhibit.caption}{cut} {exhibit.note}", int(room / small / _LETTER), 14)
    top = round(26 + 1.3 * (large * (title.count("\n") + 1) + small * (below.count("\n") + 1)))
    layout = figure["layout"]
    subtitle = {"text": literal(below), "font": {"size": small, "color": MUTED}}
    place = {"x": 16 / chosen.width, "y": 1, "xanchor": "left", "yanchor": "top"}
    layout["title"] = {"text": literal(title), "font": {"size": large, "weight": 700}, "subtitle": subtitle}
    layout["title"] |= place | {"pad": {"t": 12 + large * ("\n" in title)}}
    layout["margin"] = layout["margin"] | {"t": layout["margin"]["t"] + top, "l": 16, "b": 16}
    layout["height"] = max(layout["height"] + top, chosen.least_height)
    return figure


def _table_figure(exhibit: Exhibit, size: Size) -> Figure:
    rows = [list(map(str, exhibit.table.columns)), *exhibit.cells(_TABLE_ROWS)]
    columns = list(zip(*rows, strict=True))
    longest = [min(max(6, *map(len, column)), 60) for column in columns]
    widths = [
        max(length**0.8, min(max(len(word) for word in " ".join(column).split() or [""]), 14))
        for length, column in zip(longest, columns, strict=True)
    ]
    letters = (size.width - 32 - 16 * len(columns)) / (0.55 * size.font) / sum(widths)
    texts = [
        [wrapped(cell, max(int(width * letters), 5), 20) for cell in column]
        for column, width in zip(columns, widths, strict=True)
    ]
    lines = sum(max(cell.count("\n") + 1 for cell in row) for row in zip(*texts, strict=True))
    style = {"align": "left", "line": {"color": RULE}, "height": 2 * size.font}
    header = {"values": [column[:1] for column in texts], "fill": {"color": "#EEF2F4"}, "font": {"weight": 700}}
    cells = {"values": [column[1:] for column in texts], "fill": {"color": "white"}}
    table = {"type": "table", "columnwidth": widths, "header": header | style, "cells": cells | style}
    height = round(40 + 18 * len(rows) + 1.35 * size.font * lines)
    return literal(
        {"data": [table], "layout": {"height": height, "margin": {"l": 16, "r": 16, "t": 8, "b": 8}}}
    )
