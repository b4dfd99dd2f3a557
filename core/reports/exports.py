"""One exhibit, or one document, as the bytes of a file."""

import io
import re
import zipfile

from core.errors import require_choice
from core.exhibits.exhibit import Exhibit
from core.language import speaking
from core.records.dataset import Dataset
from core.reports import chrome, tables
from core.reports.document import Document
from core.reports.figures import figures_of, standalone
from core.reports.pages import document_page, figure_page
lazy from core.reports.pdf import to_pdfs
lazy from core.reports.slides import slide_figures, to_slides
lazy from core.reports.word import to_word

EXHIBIT_FORMATS = ("png", "svg", "pdf", "html", "csv", "xlsx", "geojson", "gpkg")
DOCUMENT_FORMATS = {"pdf": t"PDF", "docx": t"Word", "pptx": t"Slides", "html": t"Web page"}
DOCUMENT_FORMATS["zip"] = t"Figures and workbook"
BRIEF_FORMATS = ("pdf", "docx")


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
    return _exported([document], kind)[0]


def export_briefs(briefs: dict[str, Document], kind: str) -> bytes:
    """A zip with a file of one of the `BRIEF_FORMATS` for each name."""
    require_choice(t"file type", kind, BRIEF_FORMATS)
    stems = [" ".join([f"{at:03}", *re.findall(r"[^\W_]+", name)])[:80] for at, name in enumerate(briefs, 1)]
    files = _exported(list(briefs.values()), kind)
    return _zipped({f"{stem}.{kind}": data for stem, data in zip(stems, files, strict=True)})


def _exported(documents: list[Document], kind: str) -> list[bytes]:
    with speaking(documents[0].language):
        match kind:
            case "html":
                return [document_page([each]).encode() for each in documents]
            case "pdf":
                return to_pdfs(documents)
            case "zip":
                return [_figure_pack(each.exhibits) for each in documents]
        drawn, write = (figures_of, to_word) if kind == "docx" else (slide_figures, to_slides)
        pictures = iter(chrome.images([(figure, "png") for each in documents for figure in drawn(each)]))
        return [write(each, pictures) for each in documents]


def _figure_pack(exhibits: list[Exhibit]) -> bytes:
    drawn = {
        tables.numbered(at, each): standalone(each) for at, each in enumerate(exhibits, 1) if each.has_figure
    }
    wanted = {f"{name}.{kind}": (figure, kind) for name, figure in drawn.items() for kind in ("png", "svg")}
    images = dict(zip(wanted, chrome.images(list(wanted.values())), strict=True))
    return _zipped({"tables.xlsx": tables.to_excel(exhibits)} | images)


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()
