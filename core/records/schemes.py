"""Uploaded tables of schemes and of costs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from core.errors import InputError
from core.files import Source
from core.records import words
from core.records.dataset.place import Place
from core.records.dataset.schemes import Scheme
from core.records.parse import evident_decimal, evident_order, numbers, split_clock
from core.records.parse.dates import parse_dates
from core.records.read import Table, read_files
from core.records.shapes import read_shapes
from core.text import name_key, words_of

MOST_SCHEMES = 1000


def read_schemes(
    sources: Iterable[Source], crs: int | None = None, date_order: str | None = None
) -> list[Scheme]:
    """A row for each: a name, a position or shape, a radius in metres, the dates of its works, a type and a
    cost.
    """
    table, shapes = read_shapes(sources, crs)
    if not 0 < table.usable.sum() <= MOST_SCHEMES:
        raise InputError(t"A table of schemes has from 1 to {MOST_SCHEMES} rows.")
    heads = {each: _header(table, each) for each in ("name", "radius", "started", "finished", "type", "cost")}
    if lacking := [each for each in ("name", "started", "finished") if not heads[each]]:
        raise InputError(t"“{table.name}” needs a column headed “{lacking[0]}”.")
    days = {each: split_clock(table[heads[each]])[0] for each in ("started", "finished")}
    order = next(filter(None, [*map(evident_order, days.values()), date_order]), None)
    cells = {each: parse_dates(column, order=order, name=heads[each]) for each, column in days.items()}
    cells |= {each: numbers(table[heads[each]], evident_decimal(table)) for each in ("radius", "cost")}
    cells |= {
        "name": table[heads["name"]].text().to_numpy(),
        "type": np.asarray(table[heads["type"]].categories, object),
    }
    if {"km", "ft", "feet", "miles", "yards"} & set(words_of(heads["radius"] or "").split()):
        raise InputError(t"Give the radius in metres, in a column headed “radius_m”.")
    rows = pd.DataFrame(cells).assign(shape=shapes).fillna({"name": "", "type": "", "radius": 0})[table.usable]
    if (twice := rows["name"][rows["name"].duplicated() | (rows["name"] == "")]).size:
        raise InputError(t"Each scheme needs a name of its own, and “{twice.iloc[0]}” is blank or used twice.")
    for column, what in (
        ("shape", t"position"),
        ("started", t"starting date"),
        ("finished", t"finishing date"),
    ):
        if (names := rows["name"][rows[column].isna()]).size:
            raise InputError(t"No {what} can be read for {list(names):and 5}.")
    if (names := rows["name"][(rows["radius"] <= 0) & rows["shape"].map(lambda each: each.area == 0)]).size:
        raise InputError(t"Points and lines need a “radius_m”, and there is none for {list(names):and 5}.")
    return [
        Scheme(
            place=Place.of(np.array([row["shape"]]), row["radius"], row["name"]),
            started=row["started"].date(),
            finished=row["finished"].date(),
        ).but(type=row["type"], cost=None if np.isnan(row["cost"]) else row["cost"])
        for row in rows.to_dict("records")
    ]


def read_costs(sources: Iterable[Source], wanted: dict[str, str]) -> dict[str, float]:
    """By the ids of some labels, from a table with a column of severities and one of costs."""
    table = read_files(sources).tables[0]
    heads = sorted(table.headers.values(), key=lambda each: table[each].values.str.contains(r"\d").mean() > 0.6)
    names, amounts = (
        heads[0],
        next((each for each in heads[1:] if table[each].values.str.contains(r"\d").any()), None),
    )
    given = zip(table[names].text().fillna(""), numbers(table[amounts], evident_decimal(table)), strict=True)
    known = {
        key: amount
        for name, amount in given
        for key in (words.harm_of(name), name_key(name))
        if key and amount >= 0
    }
    found = {
        each: known.get(name_key(label), known.get(words.harm_of(label) or ""))
        for each, label in wanted.items()
    }
    if lacking := [wanted[each] for each, amount in found.items() if amount is None]:
        raise InputError(
            t"“{table.name}” gives no cost for {lacking:and}. It needs a severity and a cost on each row."
        )
    return {each: float(amount or 0) for each, amount in found.items()}


def _header(table: Table, role: str) -> str | None:
    ranks = {
        each: rank for each in table.headers.values() if (rank := words.rank(each, role, "schemes")) is not None
    }
    return min(ranks, key=ranks.__getitem__, default=None)
