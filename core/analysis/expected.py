"""Where severe crashes are more common than the district's mix of crashes would lead one to expect."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.special import gammaincinv, ndtri

from core.analysis.factors import outcome_of
from core.analysis.intervals import ALPHA
from core.analysis.measures import deaths, tally
from core.analysis.regression import controls, regress
from core.errors import UnsupportedError
from core.language import rounded
from core.records.dataset import Dataset
from core.records.ids import DISTRICT

_OUTER = 0.002
# A tenth of the districts at each end are pulled in, which leaves this share of a normal variance.
_WINSORISED, _LEFT = (0.1, 0.9), 0.679


@dataclass(frozen=True)
class Expectation:
    table: pd.DataFrame
    """By district: crashes, observed, expected, ratio, shrunk with low and high, deaths and verdict."""
    between: float
    """The variance of the districts' true ratios."""
    within: float
    """A count's variance over its mean: below 1, since no more crashes can be severe than there are."""

    usual: float
    """The variance between ordinary districts, of the ratio's cube root (Spiegelhalter 2005)."""

    @property
    def levels(self) -> tuple[float, float]:
        """The inner and outer limits' coverage. The outer allows for how many districts there are."""
        return 1 - ALPHA, 1 - min(_OUTER, rounded(ALPHA / len(self.table), 1))

    def limits(self, expected: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The ratios that ordinary districts have: Wilson and Hilferty's Poisson limits, widened by `usual`."""
        z, spread = ndtri((1 + level) / 2), np.sqrt(self.within / expected / 9 + self.usual)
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
    found = Expectation(table, between, within, _usual_variance(observed, expected, within))
    low, high = found.limits(expected, found.levels[1])
    table = table.drop(columns="variance").assign(ratio=observed / expected, shrunk=shape / rate)
    table["low"], table["high"] = (gammaincinv(shape, tail) / rate for tail in (0.025, 0.975))
    # Half a crash is given away, as the limits are continuous and a small district's count is not.
    table["verdict"] = np.select(
        [(observed - 0.5) / expected > high, (observed + 0.5) / expected < low], ["worse", "better"], "usual"
    )
    table.index = table.index.astype(str)
    return replace(found, table=table.sort_values("shrunk", ascending=False))


def _usual_variance(observed: np.ndarray, expected: np.ndarray, within: float) -> float:
    """DerSimonian and Laird's estimate on winsorised scores, so that outliers do not hide themselves."""
    weights = 9 * expected / within
    z = (np.cbrt(observed / expected) - 1) * np.sqrt(weights)
    spread = (z.clip(*np.quantile(z, _WINSORISED)) ** 2).sum() / _LEFT
    return max(float((spread - (len(z) - 1)) / (weights.sum() - (weights**2).sum() / weights.sum())), 0)
