"""Where severe crashes are more common than the district's mix of crashes would lead one to expect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from core.analysis.factors import outcome_of
from core.analysis.measures import deaths, tally
from core.analysis.regression import controls, regress
from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import DISTRICT

FUNNEL_Z = {0.95: 1.959964, 0.998: 3.090232}


@dataclass(frozen=True)
class Expectation:
    table: pd.DataFrame
    """By district: crashes, observed, expected, ratio, shrunk with low and high, deaths and verdict."""
    between: float
    """The variance of the districts' true ratios."""
    within: float
    """A count's variance over its mean: below 1, since no more crashes can be severe than there are."""

    def limits(self, expected: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
        """The range of ratios that chance alone gives (Wilson-Hilferty's form of the Poisson limits)."""
        spread = np.sqrt(self.within / expected) / 3
        return np.maximum(1 - spread**2 - z * spread, 0) ** 3, (1 + z * spread) ** 3


def against_expected(dataset: Dataset) -> Expectation:
    """Indirect standardisation by logistic regression, then Clayton and Kaldor's empirical Bayes shrinkage."""
    severe, districts = outcome_of(dataset), dataset[DISTRICT].array
    if len(np.unique(districts.codes[districts.codes >= 0])) < 3:
        raise UnsupportedError(
            t"Districts are measured against each other, which needs at least three of them."
        )
    fields = {field: dataset.coded(field) for field in controls(dataset, severe)}
    risk = regress(dataset, severe, fields, by_district=False).fitted
    dead = tally(dataset, deaths(dataset)).amounts
    records = pd.DataFrame(
        {"crashes": 1, "observed": severe, "expected": risk, "variance": risk * (1 - risk), "deaths": dead}
    )
    table = records.groupby(districts, observed=True).sum()
    observed, expected = table["observed"].to_numpy(float), table["expected"].to_numpy()
    within = float(table["variance"].sum() / expected.sum())
    # Marshall's moment estimate, with districts weighted by their size.
    between = max(
        float((expected * (observed / expected - 1) ** 2).sum() - within * len(table)) / expected.sum(), 1e-4
    )
    shape, rate = observed / within + 1 / between, expected / within + 1 / between
    found = Expectation(table, between, within)
    low, high = found.limits(expected, FUNNEL_Z[0.998])
    table = table.drop(columns="variance").assign(ratio=observed / expected, shrunk=shape / rate)
    table["low"], table["high"] = (gammaincinv(shape, tail) / rate for tail in (0.025, 0.975))
    table["verdict"] = np.select([table["ratio"] > high, table["ratio"] < low], ["worse", "better"], "usual")
    table.index = table.index.astype(str)
    return Expectation(table.sort_values("shrunk", ascending=False), between, within)
