"""How often each kind of claim is made where nothing happened, and where something did. All on real records.

Each function gives the share of false alarms, then the share of planted effects found.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from core.analysis import factors, hotspots
from core.analysis.changes import changes, district_changes
from core.analysis.expected import against_expected
from core.analysis.measures import Tally
from core.analysis.periods import Span
from core.analysis.zones import hexagon_size, hexagon_zones
from core.explain.population import Change, expected_change, summed
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.dataset import Dataset, Field, Selection
from core.records.samples import sample

type Rates = tuple[float, float]


def only(dataset: Dataset, rows: np.ndarray | slice, **columns: object) -> Dataset:
    return replace(dataset, table=dataset.table.assign(**columns)[rows].reset_index(drop=True), people=None)


def worsened(dataset: Dataset, rows: np.ndarray, odds: float, random: np.random.Generator) -> pd.Series:
    """Severities in which the odds of severe are so many times higher in some rows."""
    share = dataset.severe[rows].mean()
    turned = rows & ~dataset.severe & (random.random(len(rows)) < share * (odds - 1) / (1 + share * (odds - 1)))
    return dataset["severity"].mask(turned, dataset.scale.levels[dataset.scale.severe_from])


def stretches(dataset: Dataset) -> list[tuple[Span, Span]]:
    """Every pair of months, of two months, of quarters and of halves in the first year."""
    months = pd.period_range(dataset["date"].min(), periods=12, freq="M")
    parts = ([Span(each[0], each[-1]) for each in np.split(np.array(months), 12 // n)] for n in (1, 2, 3, 6))
    return [pair for each in parts for pair in combinations(each, 2)]


def change(year: Dataset, count: str = "crashes", fall: float = 0.4) -> Rates:
    """Planted: a `fall` in the later of two quarters or halves."""
    pairs, random, found = stretches(year), np.random.default_rng(0), []
    for spans in pairs[-7:]:
        later = year["date"].dt.to_period("M").isin(spans[1].months)
        fewer = only(year, ~later | (random.random(len(year)) > fall))
        found.append(changes(fewer, spans).table["verdict"][count] == "fell")
    return np.mean([changes(year, spans).table["verdict"][count] != "usual" for spans in pairs]), np.mean(found)


def district_change(year: Dataset) -> Rates:
    """A false alarm is a verdict on any district. Planted: a fall by 60% in one of the ten largest."""
    pairs, random, found = stretches(year), np.random.default_rng(0), []
    for name in year["district"].value_counts().index[:10]:
        hit = (year["district"] == name) & (year["date"].dt.month > 6)
        fewer = only(year, ~hit | (random.random(len(year)) > 0.6))
        found.append(district_changes(fewer, "crashes", pairs[-1]).table["verdict"][name] == "fell")
    alarms = [
        district_changes(year, "crashes", each).table["verdict"].isin(["rose", "fell"]).any() for each in pairs
    ]
    return np.mean(alarms), np.mean(found)


def district_verdict(dataset: Dataset, runs: int) -> Rates:
    """Crashes are dealt to districts at random. Planted: odds three times as high in one of the ten largest."""
    random, alarms, found = np.random.default_rng(0), [], []
    for run in range(runs):
        dealt = only(
            dataset, slice(None), district=dataset["district"].array.take(random.permutation(len(dataset)))
        )
        alarms.append((against_expected(dealt).table["verdict"] != "usual").any())
        if run < runs / 2:
            name = dealt["district"].value_counts().index[run % 10]
            worse = worsened(dealt, (dealt["district"] == name).to_numpy(), 3, random)
            found.append(
                against_expected(only(dealt, slice(None), severity=worse)).table["verdict"][name] == "worse"
            )
    return np.mean(alarms), np.mean(found)


def hot_spot(dataset: Dataset, runs: int) -> Rates:
    """The real counts change hexagons. One that is hot wherever it is put is no false alarm.

    Planted: a full ring of hexagons, each with the count that only one in fifty reaches.
    """
    zones, random = hexagon_zones(dataset, hexagon_size(dataset)), np.random.default_rng(0)

    def tested(counts: np.ndarray) -> pd.DataFrame:
        index = np.repeat(np.arange(len(counts)), counts)
        return hotspots.test_zones(replace(zones, index=index), Tally("", None)).cells.loc[zones.ids]

    orders = [random.permutation(len(zones)) for _ in range(runs)]
    cells = [tested(zones.crashes[order]) for order in orders]
    always = (
        np.mean([each["hot"].to_numpy()[order.argsort()] for each, order in zip(cells, orders, strict=True)], 0)
        > 0.8
    )
    alarms, found = [], []
    for each, order in zip(cells, orders, strict=True):
        alarms.append(bool(set(each["spot"][each["hot"]]) - set(each["spot"][always[order]])))
        counts, centre = zones.crashes[order], random.choice(np.flatnonzero(zones.neighbours.sum(axis=1) == 7))
        counts[zones.neighbours[[centre]].indices] = np.quantile(counts, 0.98)
        found.append(tested(counts)["hot"].iloc[centre])
    return np.mean(alarms), np.mean(found)


def contrast(dataset: Dataset, runs: int) -> Rates:
    """Urban and rural are dealt at random. Planted: odds 2.5 times as high for rural pedestrians."""
    random, alarms, found = np.random.default_rng(0), [], []
    for run in range(runs):
        sides = dataset["urban-or-rural"].array.take(random.permutation(len(dataset)))
        dealt = only(dataset, slice(None), **{"urban-or-rural": sides})
        alarms.append(factors.contrasts(dealt)["claimed"].any())
        if run < runs / 2:
            worse = worsened(
                dealt, (sides == "rural") & (dealt["pedestrian-involved"] == "yes").to_numpy(), 2.5, random
            )
            claimed = factors.contrasts(only(dealt, slice(None), severity=worse)).query("claimed")
            found.append("pedestrian-involved" in set(claimed["field"]))
    return np.mean(alarms), np.mean(found)


def what_if(dataset: Dataset, runs: int) -> Rates:
    """Fields of two values are dealt at random. Planted: odds 1.3 times as high under one value."""
    random, names = np.random.default_rng(0), [f"dealt-{at}" for at in range(runs + runs // 4)]
    columns = {name: pd.Categorical(random.choice(["a", "b"], len(dataset))) for name in names}
    dealt = only(dataset, slice(None), **columns)
    dealt = replace(
        dealt, about=dealt.about.but(fields=(*dealt.about.fields, *(Field(id=name) for name in names)))
    )
    for name in names[runs:]:
        dealt = only(dealt, slice(None), severity=worsened(dealt, columns[name] == "a", 1.3, random))
    model = train(dealt, Recipe(target="severe"))
    totals = [
        summed(expected_change(model, dealt, Change(field=name, old=("a",), new="b")), []).iloc[0]
        for name in names
    ]
    return np.mean([each.low > 0 or each.high < 0 for each in totals[:runs]]), np.mean(
        [each.high < 0 for each in totals[runs:]]
    )


def table() -> None:
    whole = sample()
    year = only(whole, whole["year"] == 2019)
    fifth = only(whole, slice(None, None, 5))
    rows = {
        "Change in all crashes": lambda: change(year),
        "Change in severe crashes": lambda: change(year, "severe"),
        "Change in any district": lambda: district_change(year),
        "Worse or better than expected": lambda: district_verdict(fifth, 100),
        "Hot spot, France": lambda: hot_spot(whole, 100),
        "Hot spot, Paris": lambda: hot_spot(whole.select(Selection(values={"district": ("Paris",)})), 100),
        "Urban against rural": lambda: contrast(fifth, 100),
        "What-if": lambda: what_if(fifth, 80),
    }
    print("| Claim | False alarms | Planted effects found |\n|---|---|---|")
    for name, rates in rows.items():
        print(f"| {name} | {' | '.join(f'{each:.0%}' for each in rates())} |", flush=True)
