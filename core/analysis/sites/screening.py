"""Ranking sites by what is expected there next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from core.analysis.intervals import ALPHA
from core.analysis.measures import measures_of, tally
from core.analysis.periods import years_covered
from core.analysis.sites import corridors, layouts
from core.analysis.sites.bayes import Outlook, outlook
from core.analysis.sites.layouts import Lines, Points
from core.errors import InputError, UnsupportedError, require_choice
from core.records.dataset import Dataset
from core.records.dataset.place import Place
from core.records.ids import DATE, LAT, LON

KINDS = {"junctions": t"Junctions", "corridors": t"Corridors"}
RANKINGS = {
    "expected": t"Expected harm",
    "excess": t"Excess over similar sites",
    "cost": t"Expected cost",
    "count": t"Plain count",
}
_FEWEST = 50  # Crashes on which to fit a safety performance function.
_USUAL_WINDOW = 800  # Metres, in the usual sliding window.


@dataclass(frozen=True, eq=False)
class Screening:
    label: str
    """Of the harm that is counted."""
    table: pd.DataFrame
    """By rank from 1: `crashes`, `harm`, then a year's `expected`, `low`, `high` and `excess`; and `length_km`.
    """
    site: np.ndarray
    """For each crash of the whole dataset, its site's rank or 0."""
    place: Callable[[int], Place]
    """By rank. It has no name where the roads have none."""
    peers: np.ndarray
    """For each such crash, its unit among all that were screened, or -1."""
    curve: pd.DataFrame
    """Choice by choice, the share of `length` or the number of sites, and each crash's `step` in `steps`."""
    steps: np.ndarray


def kinds_of(dataset: Dataset) -> list[str]:
    """What these records can be screened for."""
    lines = (dataset.network is not None and LON in dataset) or layouts.has_routes(dataset)
    return ["junctions"] * (LON in dataset) + ["corridors"] * lines


def settled_kind(dataset: Dataset, kind: str | None) -> str:
    """The one asked for, or else the first that there is."""
    return kind or next(iter(kinds_of(dataset)), "junctions")


def harm_count(dataset: Dataset) -> str:
    """KSI, or the nearest to it."""
    known = measures_of(dataset, ("ksi", "severe", "killed", "fatal", "crashes"))
    return next(iter(known))


def screen(dataset: Dataset, kind: str | None = None, by: str = "expected", share: float = 0.05) -> Screening:
    """Every junction or cluster, or the corridors on a `share` of the roads' length."""
    kind = checked_kind(dataset, kind, by, share)
    return dataset.remember(
        ("sites", kind, by, share), lambda: rank_sites(dataset, kind, by, share, years_covered(dataset))
    )


def checked_kind(dataset: Dataset, kind: str | None, by: str, share: float) -> str:
    """The kind of site, once it is known that the records can be ranked so."""
    require_choice(t"kind of site", kind := settled_kind(dataset, kind), KINDS)
    require_choice(t"ranking", by, RANKINGS)
    if not 0 < share <= 0.5:
        raise InputError(t"The share of length is over 0 and at most 0.5.")
    dataset.require(DATE, *[LON] * (kind == "junctions"))
    if kind not in kinds_of(dataset):
        raise UnsupportedError(
            t"Corridors need a road network, or columns of road numbers and kilometre points."
        )
    return kind


def rank_sites(
    records: Dataset, kind: str, by: str, share: float, years: float, *, usual: bool = False
) -> Screening:
    """Over so many `years`. The `usual` way has a longer sliding window."""
    whole, counted = (
        layouts.roads_selected(records),
        tally(records, "cost" if by == "cost" else harm_count(records)),
    )
    harm = np.ones(len(records)) if counted.amounts is None else counted.amounts.astype(float)
    if kind == "junctions":
        points = layouts.clusters(records) if whole.network is None else layouts.junctions(whole)
        table, site, place, peers = _points(records, points, harm)
    else:
        lines = layouts.along_routes(whole) if whole.network is None else layouts.along_network(whole)
        table, site, place, peers, curve, steps = _lines(records, lines, harm, by, share, usual)
    mine = records.of_whole(site)
    table["crashes"], table["harm"] = (np.bincount(mine + 1, each, len(table) + 1)[1:] for each in (None, harm))
    shape = table["expected"] ** 2 / table["variance"]
    for end, tail in (("low", ALPHA / 2), ("high", 1 - ALPHA / 2)):
        table[end] = special.gammaincinv(shape, tail) * table["expected"] / shape
    table["excess"] = table["expected"] - table.pop("usual")
    table[["expected", "low", "high", "excess"]] /= years
    # The usual method breaks no ties, so neither does the plain count.
    table = table.drop(columns="variance").sample(frac=1, random_state=0)
    table = table.sort_values(
        {"excess": "excess", "count": "harm"}.get(by, "expected"), ascending=False, kind="stable"
    )
    table = table[table["crashes"] > 0] if kind == "junctions" else table
    order, ranks = table.index.to_numpy(), np.zeros(site.max(initial=0) + len(shape) + 2, int)
    ranks[order] = np.arange(1, len(table) + 1)
    if kind == "junctions":
        curve, steps = pd.DataFrame({"length": np.arange(1, len(table) + 1)}), ranks[site] - 1
    ranked = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    return Screening(
        counted.label, ranked, ranks[site], lambda rank: place(order[rank - 1]), peers, curve, steps
    )


def _outlook(
    unit: np.ndarray,
    exposure: np.ndarray,
    traits: pd.DataFrame,
    harm: np.ndarray,
    found: bool = False,
) -> Outlook:
    if (unit >= 0).sum() < _FEWEST or not harm[unit >= 0].any():
        raise UnsupportedError(
            t"Ranking sites needs at least {_FEWEST} crashes on the roads, some of them severe."
        )
    return outlook(unit, exposure, traits, harm, found=found)


def _points(records: Dataset, points: Points, harm: np.ndarray) -> tuple[Any, ...]:
    unit, size = records.of_whole(points.index), len(points.table)
    crashes, found = np.bincount(unit + 1, minlength=size + 1)[1:], "name" not in points.table
    traits, kept = points.traits.assign(around=layouts.surroundings(points, crashes)), crashes >= found
    inner = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[unit]
    seen = _outlook(inner, np.ones(kept.sum()), traits[kept], harm, found)
    expected = seen.prior + np.bincount(inner + 1, seen.values, kept.sum() + 1)[1:]
    columns = {
        "expected": expected,
        "variance": seen.spread * expected + (seen.doubt * expected) ** 2,
        "usual": seen.usual,
    }

    def place(at: int) -> Place:
        row = points.table.iloc[at]
        return Place.near(row[LON], row[LAT], points.metres).but(name=row.get("name", ""))

    return pd.DataFrame(columns, np.flatnonzero(kept)).reindex(range(size)), points.index, place, points.index


def _lines(
    records: Dataset, lines: Lines, harm: np.ndarray, by: str, share: float, usual: bool
) -> tuple[Any, ...]:
    stroke, metres = (lines.cells[each].to_numpy() for each in ("stroke", "metres"))
    turn = np.arange(len(stroke)) - np.searchsorted(stroke, stroke)
    block = np.cumsum(turn % lines.window == 0) - 1
    first, lengths = np.flatnonzero(turn % lines.window == 0), np.bincount(block, metres)
    peers = np.append(block, -1)[lines.index]
    unit = records.of_whole(peers)
    traits = lines.traits(first).assign(
        **_neighbours(np.bincount(unit + 1, minlength=len(first) + 1)[1:], lengths, stroke[first])
    )
    seen, part = _outlook(unit, lengths, traits, harm), metres / lengths[block]
    prior, normal, values, counts = (
        seen.prior[block] * part,
        seen.usual[block] * part,
        *np.zeros((2, len(peers))),
    )
    rows = slice(None) if records.rows is None else records.rows
    values[rows], counts[rows] = seen.values, harm
    worth = {"excess": (prior - normal, values), "count": (0 * prior, counts)}.get(by, (prior, values))
    window = max(round(_USUAL_WINDOW / metres.mean()), lines.window) if usual else None
    chosen, taken = corridors.choose(lines, *worth, share * metres.sum(), window)
    if not len(chosen):
        raise UnsupportedError(
            t"No stretch of {layouts.SHORTEST} m or more fits in that share of the roads. Raise it."
        )

    run = corridors.runs(lines, chosen)
    site, cells = run.reindex(taken, fill_value=-1).to_numpy(), run.index.to_numpy()
    inside = site >= 0
    amounts, owners = np.append(prior[cells], values[inside]), np.append(run, site[inside])
    blocks = np.append(block[cells], peers[inside])
    table = pd.DataFrame({"expected": np.bincount(owners, amounts), "usual": np.bincount(run, normal[cells])})
    doubts = pd.Series(amounts * seen.doubt[blocks]).groupby([owners, blocks]).sum() ** 2
    table["variance"] = np.bincount(owners, amounts * seen.spread[blocks]) + doubts.groupby(level=0).sum()
    table["length_km"], ends = (
        np.bincount(run, metres[cells]) / 1000,
        run.index.to_series().groupby(run).agg(["min", "max"]),
    )
    curve = pd.DataFrame({"length": np.cumsum(metres[chosen]) / metres.sum()})
    return table, site, lambda at: lines.place(*ends.loc[at]), peers, curve, pd.Index(chosen).get_indexer(taken)


def _neighbours(crashes: np.ndarray, lengths: np.ndarray, stroke: np.ndarray) -> dict[str, np.ndarray]:
    """The log crash rates of the blocks on either side, and of the rest of the road. In place of traffic."""

    def beside(values: np.ndarray) -> np.ndarray:
        return np.sum([np.roll(values, step) * (np.roll(stroke, step) == stroke) for step in (-2, -1, 1, 2)], 0)

    def rest(values: np.ndarray) -> np.ndarray:
        return np.bincount(stroke, values)[stroke] - values

    usual = np.median(lengths)
    rates = {
        each.__name__: np.log((each(crashes) + 0.3) / (each(lengths) + usual / 2)) for each in (beside, rest)
    }
    return rates | {"alone": rest(lengths) < 1}
