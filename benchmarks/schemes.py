"""Sham schemes at the places with the worst early records, and the same with an effect planted."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from core.analysis.measures import tally
from core.analysis.schemes.effect import Effect
from core.analysis.schemes.evaluation import evaluate
from core.analysis.sites.layouts import clusters
from core.records.dataset import Dataset, Place
from core.records.dataset.schemes import Scheme
from core.records.importing import import_files


def shams(
    dataset: Dataset, count: str, year: int, draws: int, *, removed: float = 0, size: int = 20
) -> Iterator[Effect]:
    """Each draw treats some of the hundred worst places before a year, in that year."""
    random, years, found = np.random.default_rng(0), dataset["year"].to_numpy(), clusters(dataset)
    amounts = tally(dataset, count).amounts
    early = np.bincount(found.index + 1, (years < year) * (1 if amounts is None else amounts))[1:]
    worst = found.table.iloc[np.argsort(-(early + random.random(len(early)) / 2))[:100]]
    for _ in range(draws):
        places = [Place.near(lon, lat, 40) for lon, lat in worst.sample(size, random_state=random).to_numpy()]
        works = [Scheme(place=each, started=date(year, 1, 1), finished=date(year, 12, 31)) for each in places]
        treated = np.any([each.holds(dataset.__getitem__) for each in places], axis=0)
        kept = ~(treated & (years > year) & (random.random(len(dataset)) < removed))
        yield evaluate(
            replace(dataset, table=dataset.table[kept].reset_index(drop=True), people=None), works, count
        ).effect()


def table(file: Path) -> None:
    dataset = import_files([file], "shams")
    for count, draws in (("crashes", 60), ("severe", 40)):
        (low, high), (least, most) = (
            np.transpose([each.interval for each in shams(dataset, count, 2019, draws, removed=part)])
            for part in (0, 0.3)
        )
        shares = (low > 1) | (high < 1), most < 1, (least <= 0.7) & (most >= 0.7)
        print(f"| {count} | {' | '.join(f'{each.mean():.0%}' for each in shares)} |", flush=True)
