"""The two datasets that come with Roadlens."""

from collections.abc import Callable

from core.base import DATA
from core.records.build.crashes import build
from core.records.dataset import Dataset
from core.records.importing import import_files
from core.records.profiles import CRASH
from core.records.read import table_from_frame
from core.records.simulation import PROFILE, simulate


def sample() -> Dataset:
    """Every injury crash recorded in France in 2019 and 2020.

    >>> core.sample().size
    '106,584 crashes'
    """
    return import_files(sorted((DATA / "france").glob("*.parquet")), "sample")


def simulated_portugal(crashes: int = 120_000, *, seed: int = 0, same_effects: bool = False) -> Dataset:
    """Invented crashes with known effects. With `same_effects`, rural roads get the urban ones."""
    table = table_from_frame("simulation", simulate(crashes, seed=seed, same_effects=same_effects))
    return build("simulated-portugal", {CRASH: table}, PROFILE)


SAMPLES: dict[str, Callable[[], Dataset]] = {"sample": sample, "simulated-portugal": simulated_portugal}
