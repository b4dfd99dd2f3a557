"""The Exhibit: a title that states the finding, a figure, the table behind it and a caption."""

import copy
import html
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.zones import Zones
from core.errors import UnsupportedError
from core.exhibits.draw.charts import Figure
from core.exhibits.draw.mapview import MapView
from core.exhibits.draw.printmap import print_map
from core.language import Text, figure, number, say, significant
from core.language.formats import decimals
from core.modelling.comparison import Comparison
from core.modelling.model import Model
from core.records.dataset import Dataset, Scale
from core.records.dataset.people import counted_user
from core.records.ids import CONTEXT, SEVERE

INTERVAL = {"low": t"95% low", "high": t"95% high"}


class Exhibit:
    """All its text is plain, and in the language spoken when it was made. Whoever shows it escapes it.

    `note` says how to read it. With `zones`, the rows are indexed by zone and can be saved as a map layer.
    `subject` holds the settings that it chose for itself, which a pin keeps.
    """

    def __init__(
        self,
        title: Text,
        rows: pd.DataFrame,
        caption: str,
        drawing: Figure | MapView | None = None,
        *note: Text | None,
        findings: Iterable[Text] = (),
        zones: Zones | None = None,
        subject: dict[str, Any] | None = None,
    ) -> None:
        self.subject = subject or {}
        self.title, self.rows, self.caption, self.zones = say(title), rows, caption, zones
        self.chart = drawing if isinstance(drawing, dict) else None
        self.map = drawing if isinstance(drawing, MapView) else None
        self.note, self.findings = " ".join(map(say, filter(None, note))), tuple(map(say, findings))

    def titled(self, title: str) -> Exhibit:
        other = copy.copy(self)
        other.title = title
        return other

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows with numbers rounded once, so that pages, files and reports give the same figures."""
        table = self.rows.reset_index(drop=True).rename_axis(columns=None)
        words = {True: say(t"Yes"), False: say(t"No")}
        cut = {name: cells.map(significant).astype(float) for name, cells in table.select_dtypes(float).items()}
        return table.assign(
            **cut, **{name: cells.map(words) for name, cells in table.select_dtypes(bool).items()}
        )

    def cells(self, most: int) -> list[list[str]]:
        """The first rows of the table as text."""
        return list(map(list, zip(*(_texts(cells) for _, cells in self.table.head(most).items()), strict=True)))

    @property
    def has_figure(self) -> bool:
        return self.chart is not None or self.map is not None

    @cached_property
    def figure(self) -> Figure:
        """For Plotly, which reads its text as HTML."""
        return literal(print_map(self.map) if self.map else self.chart)


class Passage(Exhibit):
    """Prose in which each sentence comes from a result. Its title is a heading; its findings, paragraphs.

    Its rows are key figures (what is counted, the figure and its period), or else its text.
    """

    @property
    def key_figures(self) -> tuple[tuple[str, ...], ...]:
        return tuple(map(tuple, self.cells(len(self.rows)))) if self.rows.shape[1] > 1 else ()


@dataclass(frozen=True)
class Sources:
    """What exhibits are made from. `dataset` has the selection applied.

    >>> core.Sources(core.sample().select(core.Selection(road_user="cyclist"))).dataset.size
    '10,191 crashes'
    """

    dataset: Dataset
    chosen_model: Model | None = None
    chosen_comparison: Comparison | None = None
    hide_under: int = 0
    """For publication: counts under this are hidden."""

    @property
    def model(self) -> Model:
        if self.chosen_model is None:
            raise UnsupportedError(t"This needs a trained model.")
        return self.chosen_model

    @property
    def skilled_model(self) -> Model:
        """The model, for whatever reads meaning into it."""
        self.model.require_skill()
        return self.model

    @property
    def comparison(self) -> Comparison:
        if self.chosen_comparison is None:
            raise UnsupportedError(t"This needs a comparison of balancing strategies.")
        return self.chosen_comparison


def caption(dataset: Dataset, n: Text | None = None, *more: Text | None, scale: Scale | None = None) -> str:
    """Where the figures come from. `n` replaces the number selected, and `more` are further sentences."""
    limit = dataset.about.profile.urban_up_to if CONTEXT in dataset else None
    proxy = t"Urban is a proxy: a speed limit up to {limit}" if limit else None
    selection = dataset.selection.describe(dataset.glossary)
    only = t"The records hold only {dataset.gravest_only} crashes" if dataset.gravest_only else None
    whom: Text | None = (
        t"Counts of people are of those who fit the selection; crashes are those in which one was hurt"
    )
    whom = whom if dataset.people_filters else None
    if counted_user(dataset) and not whom:
        whom = t"Counts of people are of {dataset.selection.road_user:many} alone"
    scale = None if only else scale or dataset.scale
    return caption_of(dataset.source, selection, n or dataset.size, scale, only, proxy, whom, *more)


def caption_of(source: str, selection: str, n: Text, scale: Scale | None, *more: Text | None) -> str:
    """The same, for records that are not at hand."""
    severe = t"Severe means {scale.severe_meaning}" if scale and scale.levels[1:] else None
    parts = t"Source: {source}", t"Selection: {selection}", t"n = {n}", severe, *more
    return " ".join(f"{say(part)}." for part in parts if part)


def model_caption(model: Model, dataset: Dataset, n: Text | None = None) -> str:
    """A caption that names the model too."""
    name, source = model.description, model.card.source
    about = t"Model: {name}" if source == dataset.stored_source else t"Model: {name}, trained on {source}"
    return caption(dataset, n, about, scale=None if model.card.recipe.target == SEVERE else model.scale)


def headed(table: pd.DataFrame, first: Text | None = None, /, **headings: Any) -> pd.DataFrame:
    """A table to show: its index under the heading `first`, then the columns named, or else all of them."""
    shown = table[list(headings)].set_axis(list(map(say, headings.values())), axis=1) if headings else table
    shown = shown.loc[:, ~shown.columns.duplicated()]
    if first:
        # A value may have the name of its own field.
        shown = shown.rename(columns={say(first): f"{say(first)} "})
        shown.insert(0, say(first), table.index)
    return shown


def p_text(p: float) -> str:
    """A p-value to three places."""
    return f"< {figure(0.001)}" if p < 0.001 else number(p, ".3f")


def _texts(cells: pd.Series) -> list[str]:
    """Numbers of like size get the same number of decimals, so that they line up."""
    known = cells.dropna().abs().tolist() if cells.dtype.kind == "f" else []
    places, sizes = max(map(decimals, known), default=0), {len(str(int(each))) for each in known}
    alike = places <= 3 and (len(sizes) == 1 or (places == 1 and max(known) < 1000))
    shown = partial(number, style=f".{places}f") if alike else figure
    return ["" if pd.isna(cell) else cell if isinstance(cell, str) else shown(cell) for cell in cells]


def literal(spec: Any) -> Any:
    """A figure whose every text is shown as typed. A line break is the only markup."""
    if isinstance(spec, str):
        return html.escape(spec, quote=False).replace("\n", "<br>")
    if isinstance(spec, dict):
        return {key: literal(value) for key, value in spec.items()}
    if isinstance(spec, pd.Series | pd.Index):
        spec = spec.to_numpy()
    if isinstance(spec, np.ndarray) and spec.dtype.kind in "fiub":
        return spec
    return [literal(each) for each in spec] if isinstance(spec, list | tuple | np.ndarray) else spec
