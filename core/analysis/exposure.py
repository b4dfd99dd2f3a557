"""An analyst's table of population, road length or traffic by district."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from string.templatelib import Template

import numpy as np
import pandas as pd

from core.errors import InputError, UnsupportedError
from core.files import Source
from core.geography.placing import match
from core.records.dataset import Dataset
from core.records.ids import DISTRICT
from core.records.parse import numbers
from core.records.read import Column, read_files
from core.text import words_of


@dataclass(frozen=True)
class Exposure:
    label: Template
    column: Template
    unit: float
    pattern: str
    yearly: bool = False
    """The table's figure is for one year, and adds up over the period."""


EXPOSURES = {
    "vehicle-km": Exposure(
        t"per 100 million vehicle-km",
        t"vehicle-km a year",
        1e8,
        r"ve\w* ?k(m|ilom)|\bvkt|traffic|trafic|fahrleistung",
        True,
    ),
    "road-km": Exposure(
        t"per 100 km of road", t"road km", 100, r"road|length|rede|estrada|carretera|route|strassen|\byol"
    ),
    "population": Exposure(
        t"per 100,000 people",
        t"population",
        1e5,
        r"\bpop|people|residents|habitant|poblacion|einwohner|bevolkerung|nufus",
    ),
}
_MULTIPLES = {
    r"\bbillions?\b": 1e9,
    r"\bmillions?\b|\bmio\b": 1e6,
    r"\bthousands?\b|\b(1 ?)?000s?\b": 1e3,
    r"\bmiles?\b": 1.609344,
}


def read_exposure(dataset: Dataset, sources: Iterable[Source]) -> tuple[pd.DataFrame, list[str]]:
    """Exposure by district name, and the names that match no district.

    The table has a column of names or codes, and one for each kind of exposure.
    """
    if dataset.districts is None:
        raise UnsupportedError(t"“{dataset.name}” has no district outlines for an exposure table to refer to.")
    table = read_files(sources).tables[0]
    kinds = {header: _kind(header) for header in table.headers.values()}
    matches = {}
    for header in (header for header, kind in kinds.items() if kind is None):
        values = table[header].categories
        matches[header] = np.append(match(pd.Series(1, values.categories), dataset.districts), -1)[values.codes]
    naming, rows = max(matches.items(), key=lambda pair: len(set(pair[1])), default=("", np.array([-1])))
    if not any(kinds.values()) or not (rows >= 0).any():
        raise InputError(
            t"An exposure table needs a column of district names or codes, and a column headed "
            t"“Population”, “Road km” or “Vehicle-km a year”."
        )
    names = pd.Index(dataset.districts["name"].to_numpy()[rows[rows >= 0]], name=DISTRICT)
    if names.has_duplicates:
        twice = names[names.duplicated()][0]
        raise InputError(t"“{twice}” is in the exposure table twice. Give one row a district.")
    columns: dict[str, np.ndarray] = {}
    for header, kind in kinds.items():
        if kind in columns:
            raise InputError(t"Two columns give the {EXPOSURES[kind].column}. Keep one of them.")
        if kind:
            multiple = np.prod(
                [times for word, times in _MULTIPLES.items() if re.search(word, words_of(header))]
            )
            columns[kind] = (
                _amounts(header, table[header], whole=kind == "population" and multiple == 1)[rows >= 0]
                * multiple
            )
    unmatched = table[naming].text()[(rows < 0) & table[naming].filled]
    return pd.DataFrame(columns, names).where(lambda amounts: amounts > 0), unmatched.tolist()


def exposure_warnings(dataset: Dataset, table: pd.DataFrame, unmatched: list[str]) -> list[Template]:
    """The rows that found no district, and the districts that found no row."""
    bare = dataset.whole[DISTRICT].cat.categories.difference(table.dropna(how="all").index)
    found = [t"No district is called {unmatched:or 20}, so those rows are not used."] * bool(unmatched)
    return found + [t"The table has no figure for {bare:and 20}, which will have no rate."] * bool(len(bare))


def _kind(header: str) -> str | None:
    text = words_of(header).replace("miles", "km")
    return next(
        (name for name, kind in EXPOSURES.items() if re.search(kind.pattern, text) and "densi" not in text),
        None,
    )


def _amounts(header: str, column: Column, *, whole: bool) -> np.ndarray:
    """The size of a figure matters here, so 12,345 must not be left to pass for 12.345."""
    readings = [numbers(column, mark) for mark in ".,"]
    if whole:
        return np.fmax(*readings)
    if not np.array_equal(readings[0], readings[1], equal_nan=True):
        raise InputError(
            t"The figures in “{header}” may be decimals or thousands. Save them without separators."
        )
    return readings[0]
