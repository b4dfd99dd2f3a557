"""A Report says what to show; a Document is that, worked out. Every format is drawn from the Document."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from uuid import uuid4

import pandas as pd
from pydantic import Field

from core.base import ASSETS
from core.errors import RoadlensError
from core.exhibits.catalogue import Request
from core.exhibits.exhibit import Exhibit
from core.language import Text, say, translate
from core.records.dataset import Dataset, Selection
from core.records.ids import CONTEXT
from core.spec import Spec

_TABLE_ROWS, _ROWS_UNDER_FIGURE, _MOST_COLUMNS, _MOST_FINDINGS = 30, 10, 8, 6
TITLE = t"Road safety report"


class Item(Spec):
    """A pinned exhibit, a passage of her own text, or both."""

    key: str = Field(default_factory=lambda: uuid4().hex)
    heading: str = ""
    text: str = ""
    request: Request | None = None
    title: str = ""
    """In place of the exhibit's own."""
    with_table: bool = False
    in_summary: bool = False


class Report(Spec):
    title: str
    dataset: str
    items: tuple[Item, ...] = ()
    with_methods: bool = False

    def rerun(self, selection: Selection) -> Report:
        """The same exhibits on another selection, in place of all that each was pinned with."""
        return self.with_requests(lambda request: request.following(selection))

    def repointed(self, dataset: str, model: str | None = None) -> Report:
        """The same exhibits on another dataset, and with another model if one is given."""
        other = self.with_requests(
            lambda request: request.but(model=request.model and (model or request.model))
        )
        return other.but(dataset=dataset)

    def with_requests(self, change: Callable[[Request], Request]) -> Report:
        return self.but(items=[item.but(request=item.request and change(item.request)) for item in self.items])

    def added(self, item: Item) -> Report:
        return self.but(items=(*self.items, item))

    def changed(self, key: str, **changes: object) -> Report:
        return self.but(items=[item.but(**changes) if item.key == key else item for item in self.items])

    def without(self, key: str) -> Report:
        return self.but(items=[item for item in self.items if item.key != key])

    def moved(self, key: str, by: int) -> Report:
        items = list(self.items)
        for at in (at for at, item in enumerate(self.items) if item.key == key):
            items.insert(max(at + by, 0), items.pop(at))
        return self.but(items=items)


@dataclass(frozen=True)
class Block:
    heading: str = ""
    paragraphs: tuple[str, ...] = ()
    exhibit: Exhibit | None = None
    number: int = 0
    """Its place among the figures, or among the tables."""
    most_rows: int = 0
    points: tuple[str, ...] = ()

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
    blocks: list[Block]

    @property
    def exhibits(self) -> list[Exhibit]:
        return [block.exhibit for block in self.blocks if block.exhibit]


def compose(report: Report, dataset: Dataset, make: Callable[[Request], Exhibit]) -> Document:
    """An exhibit that the data cannot support is left out, and listed at the end with the reason."""
    blocks, summary, made = list[Block](), [], dict[str, int]()
    reasons: dict[str, str] = {}
    numbers, waiting, section = {True: 0, False: 0}, "", ""
    for item in report.items:
        section, waiting = item.heading or section, item.heading or waiting
        block = Block(waiting, tuple(filter(None, map(str.strip, item.text.split("\n\n")))))
        if item.request:
            try:
                exhibit = make(item.request)
            except RoadlensError as error:
                reasons.setdefault(
                    str(error), item.title or section or item.request.name.replace("-", " ").capitalize()
                )
            else:
                numbers[exhibit.has_figure] += 1
                most = _ROWS_UNDER_FIGURE * item.with_table if exhibit.has_figure else _TABLE_ROWS
                titled = exhibit.titled(item.title or exhibit.title)
                number, points = numbers[exhibit.has_figure], exhibit.findings[:_MOST_FINDINGS]
                block = replace(block, exhibit=titled, number=number, most_rows=most, points=points)
                summary += [exhibit.findings[0] if exhibit.findings else f"{exhibit.title}."] * item.in_summary
                made[item.request.name] = len(blocks)
        if block.exhibit or block.paragraphs or (item.heading and not item.request):
            blocks.append(block)
            waiting = ""
    if report.with_methods:
        methods = tomllib.loads((ASSETS / "templates" / "methods.toml").read_text(encoding="utf-8"))
        texts = tuple(translate(text) for name, text in methods.items() if name in made)
        blocks.insert(made.get("receipt", len(blocks)), Block(say(t"Methods"), texts))
    if summary:
        blocks.insert(0, Block(say(t"Summary of findings"), points=tuple(summary)))
    if reasons:
        blocks.append(Block(say(t"Left out"), points=tuple(f"{what}: {why}" for why, what in reasons.items())))
    today = date.today()
    return Document(report.title, say(t"{dataset.source} · {today:d MMMM y} · Made with Roadlens"), blocks)


def standard_report(dataset: Dataset, *, model: str | None = None, comparison: str | None = None) -> Report:
    """The usual exhibits on the selected records."""

    def item(name: str, heading: Text = "", *, summary: bool = False, table: bool = False) -> Item:
        request = Request(name=name, selection=dataset.selection, model=model, comparison=comparison)
        return Item(heading=say(heading), request=request, in_summary=summary, with_table=table)

    items = [
        item("severity", t"How many, and how severe", summary=True, table=True),
        item("trend", t"The trend"),
        item("change", summary=True),
        item("district-map", t"Districts", summary=True),
        item("ranking", table=True),
        item("hexagon-map", t"Hot spots", summary=True),
        item("hot-spots"),
        item("comparison", t"Balancing strategies", summary=True, table=True),
        item("importance", t"What drives severity", summary=True),
        item("contrasts", summary=True) if CONTEXT in dataset else item("odds-ratios", summary=True),
        item("receipt", t"The data"),
        item("model-card", t"The model"),
    ]
    return Report(title=say(TITLE), dataset=dataset.name, items=tuple(items), with_methods=True)
