"""A Document is a Report worked out. Every format is drawn from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import pandas as pd
from babel import Locale

from core.analysis.periods import period_of
from core.errors import RoadlensError, UnsupportedError
from core.exhibits.catalogue import Request, method_of
from core.exhibits.exhibit import Exhibit, Passage
from core.exhibits.story.chapters import CHAPTERS
from core.language import current, say
from core.records.dataset import Dataset, Selection
from core.records.ids import DISTRICT
from core.reports.publisher import Publisher
from core.reports.report import Item, Report

_TABLE_ROWS, _ROWS_UNDER_FIGURE, _MOST_COLUMNS, _MOST_FINDINGS = 30, 10, 9, 6
_ANNEX = CHAPTERS["annex"][0]
_FOR_A_COVER = 3  # Headings.


@dataclass(frozen=True)
class Block:
    heading: str = ""
    paragraphs: tuple[str, ...] = ()
    exhibit: Exhibit | None = None
    number: int = 0
    """Its place among the figures, or among the tables."""
    most_rows: int = 0
    points: tuple[str, ...] = ()
    key_figures: tuple[tuple[str, ...], ...] = ()
    """Each one's label, figure and period."""
    source: str = ""
    """Of those and the paragraphs."""

    @property
    def title(self) -> str:
        """Its exhibit's, with its number."""
        return f"{self.kind} {self.number}. {self.exhibit.title}" if self.exhibit else ""

    @property
    def footnote(self) -> str:
        parts = [self.cut * bool(self.rows), self.exhibit.note, self.exhibit.caption] if self.exhibit else []
        return " ".join(filter(None, parts))

    @property
    def alternative(self) -> str:
        """For a reader who cannot see the figure: what it shows, and its first rows."""
        assert self.exhibit
        form, header = t"A map" if self.exhibit.map else t"A chart", self.header[:3]
        rows = [
            "; ".join(f"{name} {cell}" for name, cell in zip(header, row, strict=False))
            for row in self.exhibit.cells(3)
        ]
        return ". ".join([say(form), self.exhibit.title, *rows]) + "."

    @property
    def kind(self) -> str:
        return say(t"Figure" if self.exhibit and self.exhibit.has_figure else t"Table")

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self.exhibit.table if self.exhibit else pd.DataFrame()

    @property
    def header(self) -> list[str]:
        return list(map(str, self._table.columns[:_MOST_COLUMNS]))

    @cached_property
    def numeric(self) -> list[bool]:
        return [pd.api.types.is_numeric_dtype(kind) for kind in self._table.dtypes]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [row[:_MOST_COLUMNS] for row in self.exhibit.cells(self.most_rows)] if self.exhibit else []

    @property
    def widths(self) -> list[float]:
        """Each column's share of a page, by its longest cell and the longest word of its heading."""
        columns = zip(self.header, *self.rows, strict=True)
        sizes = [
            max(min(max(map(len, cells), default=0), 60), *map(len, name.split()), 4) + 6
            for name, *cells in columns
        ]
        return [size / sum(sizes) for size in sizes]

    @property
    def cut(self) -> str:
        """What the printed table leaves out."""
        (rows, columns), (all_rows, all_columns) = (len(self.rows), len(self.header)), self._table.shape
        parts = [say(t"{rows} of {all_rows:row}")] * (rows < all_rows)
        parts += [say(t"{columns} of {all_columns:column}")] * (columns < all_columns)
        return say(t"The first {parts:and}.") if parts else ""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    """Where and when the records are from."""
    imprint: str
    blocks: list[Block]
    language: str
    publisher: Publisher
    brief: bool

    @property
    def exhibits(self) -> list[Exhibit]:
        return [block.exhibit for block in self.blocks if block.exhibit]

    @property
    def contents(self) -> list[str]:
        """Its chapters, if it has enough for a cover."""
        headings = [block.heading for block in self.blocks if block.heading]
        return headings if len(headings) >= _FOR_A_COVER and not self.brief else []

    def opens_page(self, block: Block) -> bool:
        """The summary has a page to itself, and the annex begins one."""
        return bool(self.contents) and block.heading in (*self.contents[:2], say(_ANNEX))


def compose(
    report: Report, dataset: Dataset, make: Callable[[Request], Exhibit], publisher: Publisher | None = None
) -> Document:
    """In the language being spoken. A pinned exhibit that the data cannot support is listed at the end."""
    blocks, made, reasons = list[Block](), list[tuple[Item, Exhibit]](), dict[str, str]()
    waiting = section = ""
    for item in report.items:
        section, waiting = item.heading or section, item.heading or waiting
        block = Block(waiting, tuple(filter(None, map(str.strip, item.text.split("\n\n")))))
        if item.request:
            try:
                made.append((item, make(item.request)))
            except RoadlensError as error:
                if not (item.optional and isinstance(error, UnsupportedError)):
                    reasons.setdefault(str(error), item.title or section or item.request.name)
            else:
                block = _filled(block, *made[-1], blocks)
        # A chapter with nothing in it gets no heading.
        waiting = block.heading
        if block.exhibit or block.paragraphs or (item.heading and not item.request):
            blocks.append(block)
            waiting = ""
    if report.with_methods:
        blocks = _with_methods(blocks, [item.request.name for item, _ in made if item.request])
    if points := [
        each.findings[0] if each.findings else f"{each.title}." for item, each in made if item.in_summary
    ]:
        blocks.insert(0, Block(say(t"Summary of findings"), points=tuple(points)))
    if reasons:
        blocks.append(
            Block(say(t"Left out"), points=tuple(say(t"{what}: {why}") for why, what in reasons.items()))
        )
    selections = {
        item.request.selection.model_dump_json(): item.request.selection for item, _ in made if item.request
    }
    records, today = (
        dataset.select(*selections.values() if len(selections) == 1 else [Selection()]),
        date.today(),
    )
    return Document(
        report.title or report.usual_title,
        " · ".join(map(str, filter(None, [scope_of(records), period_of(records)]))),
        say(t"Source: {dataset.source} · {today:d MMMM y}"),
        blocks,
        current(),
        publisher or Publisher(),
        report.brief,
    )


def scope_of(records: Dataset) -> str:
    """The place that some records are of: a country only if they cover most of its districts."""
    selection, code = records.selection, records.about.profile.country
    if selection.place or DISTRICT in selection.values:
        return selection.place.name if selection.place else say(t"{selection.values[DISTRICT]:and 3}")
    country, outlines = Locale.parse(current()).territories.get(code or ""), records.districts
    national = not records.about.own_boundaries and DISTRICT in records
    if country and national and outlines is not None and records[DISTRICT].nunique() > 0.8 * len(outlines):
        return country
    return ", ".join(filter(None, [records.title, country]))


def _filled(block: Block, item: Item, exhibit: Exhibit, before: list[Block]) -> Block:
    if isinstance(exhibit, Passage):
        figures = exhibit.key_figures
        paragraphs = (*block.paragraphs, *exhibit.findings)
        heading = item.heading or item.title or exhibit.title
        return Block(heading, paragraphs, key_figures=figures, source=exhibit.caption * bool(figures))
    number = 1 + sum(each.exhibit.has_figure == exhibit.has_figure for each in before if each.exhibit)
    most = _ROWS_UNDER_FIGURE * item.with_table if exhibit.has_figure else _TABLE_ROWS
    titled = exhibit.titled(item.title or exhibit.title)
    return replace(
        block, exhibit=titled, number=number, most_rows=most, points=exhibit.findings[:_MOST_FINDINGS]
    )


def _with_methods(blocks: list[Block], names: list[str]) -> list[Block]:
    """At the head of the annex, or else last."""
    texts, annex = tuple(filter(None, map(method_of, dict.fromkeys(names)))), say(_ANNEX)
    at = next((at for at, block in enumerate(blocks) if block.heading == annex), None)
    if at is None:
        return [*blocks, Block(say(t"Methods"), texts)]
    return [*blocks[:at], Block(annex, texts), replace(blocks[at], heading=""), *blocks[at + 1 :]]
