"""A document as a Word file. Every look is a named style, so that her own template takes over."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from core.language import say
from core.reports.document import Block, Document
from core.reports.figures import DEEP, INK, MUTED
from core.text import printable

_TEXT_WIDTH_CM = 17
# Each style's size, colour, and the space before and after it, in points.
_STYLES = {
    **{"Normal": (10, INK, 0, 6), "Title": (26, DEEP, 0, 6), "Subtitle": (16, DEEP, 0, 10)},
    **{"Heading 1": (17, DEEP, 14, 8), "Caption": (10, INK, 10, 3), "Organisation": (12, INK, 0, 4)},
    **{"TOC Heading": (14, INK, 60, 6), "toc 1": (11, INK, 3, 3), "Source": (8, MUTED, 3, 6)},
    **{"Cell": (8.5, INK, 1, 1), "Number": (8.5, INK, 1, 1), "Key Figure": (19, DEEP, 2, 0)},
}
_TABLE = """<w:style {} w:type="table" w:customStyle="1" w:styleId="ReportTable"><w:name w:val="Report Table"/>
<w:basedOn w:val="TableNormal"/><w:tblPr><w:tblBorders><w:bottom w:val="single" w:sz="4" w:color="CBD3D9"/>
<w:insideH w:val="single" w:sz="4" w:color="CBD3D9"/></w:tblBorders></w:tblPr><w:tblStylePr w:type="firstRow">
<w:rPr><w:b/></w:rPr><w:tcPr><w:shd w:val="clear" w:fill="EEF2F4"/></w:tcPr></w:tblStylePr></w:style>"""


def to_word(document: Document, pictures: Iterator[bytes]) -> bytes:
    """The bytes of a .docx file. It takes the next of the `pictures` for each figure."""
    word = _blank(document)
    _front(word, document)
    chapters = iter(range(len(document.blocks)))
    for at, block in enumerate(document.blocks):
        if block.heading and (at or not document.brief):
            mark = {qn("w:id"): str(number := next(chapters))}
            line = word.add_heading(printable(block.heading), 1)
            heading, line.paragraph_format.page_break_before = line._p, document.opens_page(block) or None
            heading.insert(1, OxmlElement("w:bookmarkStart", mark | {qn("w:name"): f"_Toc{number}"}))
            heading.append(OxmlElement("w:bookmarkEnd", mark))
        if block.key_figures:
            _key_figures(word, block)
        for text in block.paragraphs:
            word.add_paragraph(printable(text))
        if block.source:
            word.add_paragraph(printable(block.source), "Source")
        if exhibit := block.exhibit:
            caption = word.add_paragraph(f"{block.kind} ", "Caption")
            _field(caption, f"SEQ {block.kind}", str(block.number))
            caption.add_run(printable(f". {exhibit.title}"))
            if exhibit.has_figure:
                width = Cm(_TEXT_WIDTH_CM - document.brief)
                _picture(word, io.BytesIO(next(pictures)), block.alternative, width=width)
            if block.rows:
                _table(word, block)
            word.add_paragraph(printable(block.footnote), "Source")
        for point in block.points:
            word.add_paragraph(printable(point), "List Bullet")
    word.save(packed := io.BytesIO())
    return packed.getvalue()


def _blank(document: Document) -> Any:
    word = docx.Document()
    about, page = word.core_properties, word.sections[0]
    about.title, about.author = printable(document.title)[:250], printable(document.publisher.name)
    about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime.now(UTC)
    word.styles.element.xpath("//w:rPrDefault//w:lang")[0].set(qn("w:val"), document.language.replace("_", "-"))
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm(2)
    page.top_margin = page.bottom_margin = Cm(1.3 if document.brief else 1.7)
    page.footer_distance = Cm(0.7)
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _field(page.footer.paragraphs[0], "PAGE", "1")
    word.styles.element.append(parse_xml(_TABLE.format(nsdecls("w"))))
    for name, (size, colour, before, after) in _STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, name == "toc 1").base_style = word.styles[
                "Normal"
            ]
        font, spacing = word.styles[name].font, word.styles[name].paragraph_format
        # A theme's font would otherwise come before the one named.
        font.element.get_or_add_rPr()._remove_rFonts()
        font.name, font.size, font.color.rgb = "Arial", Pt(size), RGBColor.from_string(colour[1:])
        font.italic, font.bold = (
            False,
            name in ("Title", "Heading 1", "Caption", "Organisation", "Key Figure") or None,
        )
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.05
        spacing.keep_with_next = name in ("Heading 1", "Caption", "Cell", "Number")
    word.styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    return word


def _front(word: Any, document: Document) -> None:
    """The title, and for a long document its cover and contents."""
    publisher, contents = document.publisher, document.contents
    if publisher.logo:
        _picture(word, publisher.picture, publisher.name, height=Cm(2 if contents else 1))
    if publisher.name:
        word.add_paragraph(printable(publisher.name), "Organisation")
    word.add_heading(printable(document.title), 0).paragraph_format.space_before = Pt(150) if contents else None
    word.add_paragraph(printable(document.subtitle), "Subtitle")
    if not document.brief:
        word.add_paragraph(printable(document.imprint), "Source")
    if not contents:
        return
    word.sections[0].different_first_page_header_footer = True
    word.sections[0]._sectPr.find(qn("w:pgMar")).addnext(OxmlElement("w:pgNumType", {qn("w:start"): "0"}))
    word.add_paragraph(say(t"Contents"), "TOC Heading")
    # Only Word knows where its pages fall, so it adds their numbers when the field is updated.
    for at, heading in enumerate(contents):
        line = word.add_paragraph(style="toc 1")
        if not at:
            _mark(line, "begin")
            line.add_run()._r.append(parse_xml(f'<w:instrText {nsdecls("w")}>TOC \\o "1-1" \\h</w:instrText>'))
            _mark(line, "separate")
        link = OxmlElement("w:hyperlink", {qn("w:anchor"): f"_Toc{at}"})
        link.append(line.add_run(printable(heading))._r)
        line._p.append(link)
    _mark(line, "end")


def _key_figures(word: Any, block: Block) -> None:
    table = word.add_table(1, len(block.key_figures), "Report Table")
    for cell, (label, figure, period) in zip(table.rows[0].cells, block.key_figures, strict=True):
        cell.paragraphs[0].text, cell.paragraphs[0].style = figure, "Key Figure"
        cell.add_paragraph(printable(", ".join(filter(None, [label, period]))), "Cell")
    word.add_paragraph(style="Cell")


def _picture(word: Any, image: io.BytesIO, alternative: str, **size: int) -> None:
    word.add_picture(image, **size)._inline.docPr.set("descr", printable(alternative))
    word.paragraphs[-1].paragraph_format.keep_with_next = True


def _table(word: Any, block: Block) -> None:
    rows = [block.header, *block.rows]
    table = word.add_table(len(rows), len(block.header), "Report Table")
    table.autofit = False
    for column, share in zip(table.columns, block.widths, strict=True):
        column.width = Cm(_TEXT_WIDTH_CM * share)
    for texts, row in zip(rows, table.rows, strict=True):
        for at, (text, cell) in enumerate(zip(texts, row.cells, strict=True)):
            cell.width, paragraph = table.columns[at].width, cell.paragraphs[0]
            paragraph.text, paragraph.style = printable(text), "Number" if block.numeric[at] else "Cell"
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))


def _mark(paragraph: Any, kind: str) -> None:
    paragraph.add_run()._r.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    """A number that Word keeps up to date."""
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)
