"""Self-contained HTML: one figure, a whole document, or a notice."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup
lazy from plotly.io.json import to_json_plotly
lazy from plotly.offline import get_plotlyjs

from core.base import ASSETS
from core.exhibits.draw.charts import Figure
from core.exhibits.exhibit import Exhibit
from core.language import current, say
from core.reports.chrome import PRINT_SCALE
from core.reports.document import Document
from core.reports.figures import figures_of, standalone


def figure_page(exhibit: Exhibit, size: str = "page", name: str = "roadlens") -> str:
    """With buttons that save PNG and SVG in the reader's own browser, so that the server needs none."""
    figure, save = plain_figure(standalone(exhibit, size)), {"png": say(t"Save PNG"), "svg": say(t"Save SVG")}
    return render("figure.html", title=exhibit.title, figure=figure, name=name, scale=PRINT_SCALE, save=save)


def document_page(documents: Sequence[Document], pages: Sequence[int] = ()) -> str:
    """Whole documents in one file. `pages` are those on which the chapters begin, once they are known."""
    figures = [plain_figure(each) for document in documents for each in figures_of(document)]
    values = {"documents": documents, "figures": figures, "pages": pages, "contents": say(t"Contents")}
    return render("report.html", title=f"{documents[0].title} · {documents[0].subtitle}", **values)


def notice_page(title: str, text: str, button: tuple[str, str] | None = None) -> str:
    """For a visitor who may fetch nothing else. `button` is a label and an address."""
    logo = Markup((ASSETS / "logo.svg").read_text(encoding="utf-8"))
    return _templates().get_template("notice.html").render(title=title, text=text, button=button, logo=logo)


def render(template: str, **values: Any) -> str:
    """One of the templates, with Plotly inside."""
    values |= {"plotly": Markup(get_plotlyjs()), "language": current().replace("_", "-")}
    return _templates().get_template(template).render(values)


def plain_figure(figure: Figure) -> Any:
    """As JSON would hold it."""
    return json.loads(to_json_plotly(figure))


@cache
def _templates() -> Environment:
    return Environment(loader=FileSystemLoader(ASSETS / "templates"), autoescape=True, trim_blocks=True)
