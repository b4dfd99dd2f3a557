"""A document as PowerPoint slides: one for each chapter's words, and one for each exhibit."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pptx
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Cm, Pt

from core.exhibits.draw.charts import Figure
from core.language import current
from core.reports.document import Block, Document
from core.reports.figures import DEEP, INK, MUTED, for_paper
from core.text import printable

_WIDTH, _HEIGHT, _EDGE = 33.87, 19.05, 1.5  # Centimetres.
_INNER, _TOP, _DEEP = _WIDTH - 2 * _EDGE, 3.2, 13.2
_COVER, _WORDS, _TITLE_ONLY = 0, 1, 5  # Layouts of the blank presentation.
_MOST_ROWS, _MOST_LETTERS = 12, 600


def slide_figures(document: Document) -> list[Figure]:
    """In the shape of the room under a slide's title."""
    figures = [for_paper(each, "slide") for each in document.exhibits if each.has_figure]
    for figure in figures:
        figure["layout"] |= {"width": 1080, "height": round(1080 * _DEEP / _INNER)}
    return figures


def to_slides(document: Document, pictures: Iterator[bytes]) -> bytes:
    """The bytes of a .pptx file. It takes the next of the `pictures` for each figure."""
    deck, publisher = _blank(document), document.publisher
    cover = _slide(deck, _COVER, document.title, 40)
    _write(cover.placeholders[1], [document.subtitle, *filter(None, [publisher.name])], 22)
    if publisher.logo:
        _picture(cover, publisher.picture, publisher.name, _EDGE, height=Cm(2.4))
    heading = ""
    for block in document.blocks:
        heading = block.heading or heading
        if block.key_figures:
            _key_figures(_slide(deck, _TITLE_ONLY, heading, 28), block)
        texts = block.paragraphs or block.points * (not block.exhibit)
        if points := [each for text in texts for each in re.split(r"(?<=\S{3}\.) (?=[^a-z])", text)]:
            for some in np.array_split(points, -(-sum(map(len, points)) // _MOST_LETTERS)):
                _write(_slide(deck, _WORDS, heading, 28).placeholders[1], some.tolist(), 20)
        if block.exhibit and block.exhibit.has_figure:
            picture = io.BytesIO(next(pictures))
            _picture(_exhibit_slide(deck, block), picture, block.alternative, _TOP, width=Cm(_INNER))
        if block.rows:
            short = replace(block, most_rows=min(block.most_rows, _MOST_ROWS))
            _table(_exhibit_slide(deck, short), short)
    deck.save(packed := io.BytesIO())
    return packed.getvalue()


def _blank(document: Document) -> Any:
    deck = pptx.Presentation()
    deck.slide_width, deck.slide_height = Cm(_WIDTH), Cm(_HEIGHT)
    about = deck.core_properties
    about.title, about.author = printable(document.title)[:250], printable(document.publisher.name)
    about.comments = about.last_modified_by = ""
    # Set in the layouts, so that a slide which she adds matches.
    rooms = {_COVER: [(6, 3.5), (9.8, 4)], _WORDS: [(0.7, 2.3), (_TOP, 14.5)], _TITLE_ONLY: [(0.7, 2.3)]}
    for layout, places in rooms.items():
        for shape, (top, deep) in zip(deck.slide_layouts[layout].placeholders, places, strict=False):
            shape.left, shape.top, shape.width, shape.height = map(Cm, (_EDGE, top, _INNER, deep))
    return deck


def _slide(deck: Any, layout: int, title: str, size: int) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = printable(title)
    line = slide.shapes.title.text_frame.paragraphs[0]
    line.alignment, line.font.size, line.font.bold = PP_ALIGN.LEFT, Pt(size), True
    line.font.color.rgb = RGBColor.from_string(DEEP[1:])
    return slide


def _exhibit_slide(deck: Any, block: Block) -> Any:
    assert block.exhibit
    slide = _slide(deck, _TITLE_ONLY, block.exhibit.title, 21)
    _write(
        slide.shapes.add_textbox(*map(Cm, (_EDGE, _TOP + _DEEP + 0.2, _INNER, 2))), [block.footnote], 10, MUTED
    )
    slide.notes_slide.notes_text_frame.text = printable("\n".join(block.points))
    return slide


def _key_figures(slide: Any, block: Block) -> None:
    width = _INNER / len(block.key_figures)
    for at, (label, figure, period) in enumerate(block.key_figures):
        for texts, top, size, colour in (
            ([figure], 6, 48, DEEP),
            ([f"{label}, {period}".rstrip(", ")], 8.4, 18, INK),
        ):
            _write(
                slide.shapes.add_textbox(*map(Cm, (_EDGE + at * width, top, width, 2.4))), texts, size, colour
            )
    _write(
        slide.shapes.add_textbox(*map(Cm, (_EDGE, _TOP + _DEEP + 0.2, _INNER, 2))), [block.source], 10, MUTED
    )


def _write(shape: Any, texts: Sequence[str], size: int, colour: str = INK) -> None:
    frame = shape.text_frame
    frame.text, frame.word_wrap = printable("\n".join(texts)), True
    for line in frame.paragraphs:
        line.alignment, line.space_after = PP_ALIGN.LEFT, Pt(size * (len(texts) > 1))
        for run in line.runs:
            run.font.size, run.font.color.rgb = Pt(size), RGBColor.from_string(colour[1:])
            run._r.get_or_add_rPr().set("lang", current().replace("_", "-"))


def _picture(slide: Any, image: io.BytesIO, alternative: str, top: float, **size: int) -> None:
    picture = slide.shapes.add_picture(image, Cm(_EDGE), Cm(top), **size)
    picture._element.nvPicPr.cNvPr.set("descr", printable(alternative))


def _table(slide: Any, block: Block) -> None:
    rows = [block.header, *block.rows]
    place = map(Cm, (_EDGE, _TOP, _INNER, 0.9 * len(rows)))
    table = slide.shapes.add_table(len(rows), len(block.header), *place).table
    for column, share in zip(table.columns, block.widths, strict=True):
        column.width = Cm(_INNER * share)
    for texts, row in zip(rows, table.rows, strict=True):
        for text, cell, numeric in zip(texts, row.cells, block.numeric, strict=False):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            cell.fill.fore_color.rgb = RGBColor.from_string("DCEBE9" if texts is rows[0] else "F6F8F9")
            _write(cell, [text], 13)
            cell.text_frame.paragraphs[0].alignment = PP_ALIGN.RIGHT if numeric else PP_ALIGN.LEFT
