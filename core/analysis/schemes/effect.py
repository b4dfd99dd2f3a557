"""The empirical Bayes before-and-after estimate (Highway Safety Manual, chapter 9)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from core.analysis.intervals import ALPHA
from core.analysis.sites.bayes import estimate


@dataclass(frozen=True)
class Effect:
    """What was observed after works, against what was to be expected without them."""

    observed: float
    expected: float
    variance: float
    """Of `expected`."""
    clump: float = 1
    """The count's variance over its mean, where one crash adds several."""

    @property
    def ratio(self) -> float:
        return self.observed / self.expected / (1 + self._doubt)

    @property
    def error(self) -> float:
        """The ratio's standard error."""
        return float(
            self.observed
            / self.expected
            * np.sqrt(self.clump / max(self.observed, 1) + self._doubt)
            / (1 + self._doubt)
        )

    @property
    def interval(self) -> tuple[float, float]:
        """A Poisson count over a gamma expectation, which holds for a handful of crashes too."""
        events, shape, due = self.observed / self.clump, 1 / self._doubt, self.expected / self.clump
        low = events / due * special.fdtri(2 * events, 2 * shape, ALPHA / 2) if events else 0
        return float(low), float((events + 1) / due * special.fdtri(2 * events + 2, 2 * shape, 1 - ALPHA / 2))

    @property
    def _doubt(self) -> float:
        return self.variance / self.expected**2


def without_works(
    predicted: ArrayLike, observed: ArrayLike, dispersion: ArrayLike, change: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """The count to expect afterwards and its variance, from that before and the `change` at like places."""
    expected, variance = estimate(predicted, observed, dispersion)
    return expected * change, variance * np.asarray(change) ** 2
