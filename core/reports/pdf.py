"""Documents as PDF, from as few starts of the browser as can be."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pypdf import PdfReader, PdfWriter

from core.reports.chrome import print_page
from core.reports.document import Document
from core.reports.pages import document_page


def to_pdfs(documents: Sequence[Document]) -> list[bytes]:
    """Briefs are printed together and cut apart. Contents take a second printing, to number their pages."""
    if documents[1:] and all(each.brief for each in documents):
        whole = PdfReader(io.BytesIO(print_page(document_page(documents))))
        ends = pairwise([*_pages(whole, whole.outline), len(whole.pages)])
        return [_part(whole, each, *end) for each, end in zip(documents, ends, strict=True)]
    return list(map(_alone, documents))


def _alone(document: Document) -> bytes:
    printed = print_page(document_page([document]))
    if not document.contents:
        return printed
    # The cover is not numbered, so a page's place from 0 is its number.
    draft = PdfReader(io.BytesIO(printed))
    return print_page(document_page([document], _pages(draft, draft.outline[-1])))


def _pages(reader: PdfReader, outline: Any) -> list[int]:
    """Where the headings of one level are. A list in an outline holds the next level."""
    return [reader.get_destination_page_number(each) or 0 for each in outline if not isinstance(each, list)]


def _part(whole: PdfReader, document: Document, first: int, end: int) -> bytes:
    writer, packed = PdfWriter(), io.BytesIO()
    for page in whole.pages[first:end]:
        writer.add_page(page)
    writer.add_metadata({"/Title": f"{document.title} · {document.subtitle}"})
    writer.write(packed)
    return packed.getvalue()
