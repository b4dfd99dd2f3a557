"""A document as a Word file, with real headings, captions and tables."""

import io
import re
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from core.reports.chrome import images
from core.reports.document import Block, Document
from core.reports.figures import INK, MUTED, for_paper

_TEXT_WIDTH_CM = 17


def to_word(document: Document) -> bytes:
    """The bytes of a .docx file."""
    pictures = iter(
        images([(for_paper(exhibit), "png") for exhibit in document.exhibits if exhibit.has_figure])
    )
    word = _blank()
    word.core_properties.title = _xml(document.title)[:250]
    word.core_properties.author = ""
    word.core_properties.comments = ""
    word.add_heading(_xml(document.title), 0)
    word.add_paragraph(_xml(document.subtitle), "Source")
    for block in document.blocks:
        if block.heading:
            word.add_heading(_xml(block.heading), 1)
        for text in block.paragraphs:
            word.add_paragraph(_xml(text))
        if exhibit := block.exhibit:
            caption = word.add_paragraph(f"{block.kind} ", "Caption")
            _field(caption, f"SEQ {block.kind}", str(block.number))
            caption.add_run(_xml(f". {exhibit.title}"))
            if exhibit.has_figure:
                picture = word.add_picture(io.BytesIO(next(pictures)), width=Cm(_TEXT_WIDTH_CM))
                picture._inline.docPr.set("descr", _xml(exhibit.title))
                word.paragraphs[-1].paragraph_format.keep_with_next = True
            if block.rows:
                _table(word, block)
            word.add_paragraph(
                _xml(f"{block.cut * bool(block.rows)} {exhibit.caption} {exhibit.note}".strip()), "Source"
            )
        for point in block.points:
            word.add_paragraph(_xml(point), "List Bullet")
    packed = io.BytesIO()
    word.save(packed)
    return packed.getvalue()


def _blank() -> Any:
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field(page.footer.paragraphs[0], "PAGE", "1")
    for name in ("Source", "Cell"):
        word.styles.add_style(name, 1).base_style = word.styles["Normal"]
    looks = {
        "Normal": (10.5, INK),
        "Title": (24, INK),
        "Heading 1": (15, "#0E756C"),
        "Caption": (10.5, INK),
        "Source": (8.5, MUTED),
        "Cell": (8.5, INK),
    }
    for name, (size, colour) in looks.items():
        font = word.styles[name].font
        font.name, font.size, font.color.rgb = "Arial", Pt(size), RGBColor.from_string(colour[1:])
    caption, source, cell = (word.styles[name].paragraph_format for name in ("Caption", "Source", "Cell"))
    caption.keep_with_next = True
    caption.space_before = Pt(12)
    source.space_before = Pt(4)
    source.keep_together = True
    cell.space_before, cell.space_after, cell.keep_with_next = Pt(1), Pt(1), True
    return word


def _table(word: Any, block: Block) -> None:
    rows = [block.header, *block.rows]
    table = word.add_table(len(rows), len(block.header))
    table.autofit = False
    rule = {qn("w:val"): "single", qn("w:sz"): "4", qn("w:color"): "CBD3D9"}
    borders = OxmlElement("w:tblBorders")
    borders.extend(OxmlElement(f"w:{edge}", rule) for edge in ("bottom", "insideH"))
    table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)
    widths = [
        max(min(max(map(len, column[1:])), 70), *map(len, column[0].split()), 4) + 5
        for column in zip(*rows, strict=True)
    ]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Cm(_TEXT_WIDTH_CM * width / sum(widths))
    for texts, row in zip(rows, table.rows, strict=True):
        for at, (text, cell) in enumerate(zip(texts, row.cells, strict=True)):
            cell.width, paragraph = table.columns[at].width, cell.paragraphs[0]
            paragraph.style = "Cell"
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if block.numeric[at] else None
            run = paragraph.add_run(_xml(text))
            run.bold = texts is rows[0]
            if run.bold:
                cell._tc.get_or_add_tcPr().append(
                    OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): "EEF2F4"})
                )
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    """A number that Word keeps up to date."""
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)


def _xml(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)
