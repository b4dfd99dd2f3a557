"""One exhibit, or one document, as the bytes of a file."""

import io
import zipfile

from core.errors import require_choice
from core.exhibits.exhibit import Exhibit
from core.records.dataset import Dataset
from core.reports import chrome, tables
from core.reports.document import Document
from core.reports.figures import standalone
from core.reports.pages import document_page, figure_page
lazy from core.reports.word import to_word

EXHIBIT_FORMATS = ("png", "svg", "pdf", "html", "csv", "xlsx", "geojson", "gpkg")
DOCUMENT_FORMATS = {"html": t"Web page", "docx": t"Word", "pdf": t"PDF", "zip": t"Figures and workbook"}


def export_exhibit(exhibit: Exhibit, dataset: Dataset, kind: str, size: str = "page") -> bytes:
    """An exhibit as one of the `EXHIBIT_FORMATS`. A `page` is 720 pixels wide, a `column` 480, a `slide` 1,280.

    >>> core.export_exhibit(core.make("severity", core.Sources(core.sample())), core.sample(), "csv").split()[1]
    b'Urban,50082,16729,1978'
    """
    require_choice(t"file type", kind, EXHIBIT_FORMATS)
    match kind:
        case "html":
            return figure_page(exhibit, size).encode()
        case "csv":
            return tables.exhibit_csv(exhibit)
        case "xlsx":
            return tables.to_excel([exhibit])
        case "geojson" | "gpkg":
            return tables.to_layer(exhibit, dataset, "GPKG" if kind == "gpkg" else "GeoJSON")
    return chrome.images([(standalone(exhibit, size), kind)])[0]


def export_document(document: Document, kind: str) -> bytes:
    """A document as one of the `DOCUMENT_FORMATS`."""
    require_choice(t"file type", kind, DOCUMENT_FORMATS)
    match kind:
        case "html":
            return document_page(document).encode()
        case "pdf":
            return chrome.print_page(document_page(document))
        case "docx":
            return to_word(document)
    return _figure_pack(document.exhibits)


def _figure_pack(exhibits: list[Exhibit]) -> bytes:
    drawn = {
        tables.numbered(at, each): standalone(each) for at, each in enumerate(exhibits, 1) if each.has_figure
    }
    wanted = {f"{name}.{kind}": (figure, kind) for name, figure in drawn.items() for kind in ("png", "svg")}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tables.xlsx", tables.to_excel(exhibits))
        for name, image in zip(wanted, chrome.images(list(wanted.values())), strict=True):
            archive.writestr(name, image)
    return packed.getvalue()
