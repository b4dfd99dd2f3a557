"""A page for each ranked site, as one document."""

from contextlib import suppress
from typing import Unpack

from core.analysis.sites.screening import screen
from core.analysis.sites.worst import TOP, Ranking, worst_sites
from core.errors import InputError, UnsupportedError
from core.exhibits.exhibit import Sources, caption
from core.exhibits.where.one_site import PARTS, site
from core.language import say
from core.records.dataset import Dataset
from core.reports import chrome
from core.reports.document import Block
from core.reports.figures import for_paper
from core.reports.pages import plain_figure, render

SHEET_FORMATS = ("pdf", "html")
MOST_SHEETS = 100
# What fits on one page: rows of each table, and each figure's width and height.
_ROWS = {"casualties": 8, "patterns": 8, "crashes": 15}
_SIZES = {"map": (430, 270), "strip": (430, 270), "years": (280, 270)}


def site_sheets(dataset: Dataset, file_type: str, top: int | None = None, **ranking: Unpack[Ranking]) -> bytes:
    """The first sites, 20 by default, as one of the `SHEET_FORMATS`."""
    if (top := top or TOP) > MOST_SHEETS:
        raise InputError(t"One document holds at most {MOST_SHEETS} sheets.")
    sheets, figures, harm = [], [], screen(dataset, **ranking).label
    for rank, row in worst_sites(dataset, top, **ranking).table.iterrows():
        blocks = {}
        # A stretch of route has its strip where another site has its map.
        for part in (each for each in PARTS if each != "map" or not row["place"].road):
            with suppress(UnsupportedError):
                shown = site(Sources(dataset), int(str(rank)), part, **ranking)
                blocks[part] = Block(exhibit=shown, most_rows=_ROWS.get(part, 0))
                if part in _SIZES:
                    figure, (width, height) = for_paper(shown, "column"), _SIZES[part]
                    figure["layout"] |= {"width": width, "height": height}
                    figures.append(plain_figure(figure))
        lead = (
            t"{harm}: {row['harm']:.0f} in the records, and {row['expected']:.2f} a year to be expected (95% "
            t"interval {row['low']:.2f} to {row['high']:.2f})."
        )
        sheets.append({"title": f"{rank}. {row['name']}", "lead": say(lead), "blocks": blocks})
    values = {"sheets": sheets, "figures": figures, "caption": caption(dataset), "drawn": list(_SIZES)}
    page = render("sheets.html", title=say(t"Sites to treat first"), **values)
    return chrome.print_page(page) if file_type == "pdf" else page.encode()
