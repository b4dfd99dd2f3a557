"""What to expect next at a site: a safety performance function and its own record, by empirical Bayes.

After Hauer et al. (2002). All crashes say how many will come, and their outcomes how bad.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy import special
lazy from scipy.optimize import minimize_scalar
lazy from statsmodels.genmod import families
lazy from statsmodels.genmod.generalized_linear_model import GLM

_MOST_FITTED = 20_000  # Sites enough to fit on.
# Severe crashes are often too few to show that sites differ in severity, yet they do.
_LEAST_VARIATION = 0.1
_OWN = 0.2  # The least weight of a crash's own outcome. Chosen on held-out years of five agencies.


@dataclass(frozen=True)
class Outlook:
    """The harm to expect over a period as long as the records', split so that any stretch can be summed."""

    prior: np.ndarray
    """Each unit's part that comes from being the kind of road that it is."""
    values: np.ndarray
    """Each crash's part."""
    usual: np.ndarray
    """What a unit like it has."""
    spread: np.ndarray
    """Each unit's variance over its mean, from how many crashes will come."""
    doubt: np.ndarray
    """Each unit's relative error, from how bad they will be."""


def estimate(predicted: ArrayLike, observed: ArrayLike, dispersion: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """A site's expected count and its variance, where like sites' counts have variance μ + dispersion × μ²."""
    weight = 1 / (1 + np.asarray(dispersion) * predicted)
    expected = weight * predicted + (1 - weight) * observed
    return expected, (1 - weight) * expected


def performance(
    counts: np.ndarray, exposure: np.ndarray, traits: pd.DataFrame, weights: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """A negative binomial regression's means and dispersion."""
    x, some = (
        traits.loc[:, traits.nunique() > 1].to_numpy(float),
        slice(None, None, len(counts) // _MOST_FITTED + 1),
    )
    x = np.column_stack([np.ones(len(x)), x - x.mean(axis=0)])
    rate, width = (counts.sum() + 0.5) / exposure.sum(), x.shape[1]
    y, often = counts[some], np.ones(len(counts))[some] if weights is None else weights[some]
    # Half a crash for each term keeps one finite that no crash has.
    design, events = np.vstack([x[some], np.eye(width)]), np.append(y, np.full(width, 0.5))
    sizes, often = np.append(exposure[some] * rate, np.full(width, 0.5)), np.append(often, np.ones(width))
    effects, dispersion = np.zeros(width), 1.0
    for _ in range(2):
        model = GLM(
            events, design, families.NegativeBinomial(alpha=dispersion), exposure=sizes, freq_weights=often
        )
        with warnings.catch_warnings(action="ignore"):
            effects = model.fit(effects, maxiter=15, tol=1e-2, wls_method="pinv").params
        dispersion = _dispersion(y, (sizes * np.exp(design @ effects))[: len(y)], often[: len(y)])
    return exposure * rate * np.exp((x @ effects).clip(max=20)), dispersion


def outlook(
    unit: np.ndarray, exposure: np.ndarray, traits: pd.DataFrame, harm: np.ndarray, *, found: bool
) -> Outlook:
    """Each crash has its `unit` or -1, and its `harm`. Units `found` by crashes lack all that had none."""
    crashes, harms = (np.bincount(unit + 1, each, len(exposure) + 1)[1:] for each in (None, harm))
    if found:
        # Seen from one of its crashes, a site's others are negative binomial too, with a shape greater by one.
        others, dispersion = performance(crashes - 1, exposure, traits, crashes)
        scale, shape = others * dispersion, np.full(len(others), max(1 / dispersion - 1, -0.9))
        usual = others + 1
    else:
        usual, dispersion = performance(crashes, exposure, traits)
        # A longer unit has more chances to average out.
        shape = exposure / np.median(exposure) / dispersion
        scale = usual / shape
    trust, mean = scale / (1 + scale), harm[unit >= 0].mean()
    due = crashes * mean

    # Where there are many crashes, each is often less severe.
    clump, hit, worse = max(harm @ harm / max(harm.sum(), 1e-9), 1e-9), due > 0, np.ones(len(due))
    about = traits[hit].assign(crashes=np.log(crashes[hit]))
    fitted, variation = performance(harms[hit] / clump, due[hit] / clump, about)
    variation, like = max(variation, _LEAST_VARIATION), np.ones(len(due))
    like[hit] = fitted * clump / due[hit]
    own, variance = estimate(fitted, harms[hit] / clump, variation)
    worse[hit], doubt = own * clump / due[hit], np.full(len(due), np.sqrt(variation))
    doubt[hit] = np.sqrt(variance) / own
    each = trust * mean * worse
    values = (1 - _OWN) * np.append(each, 0)[unit] + np.append(trust, 0)[unit] * _OWN * harm
    return Outlook(shape * each, values, usual * mean * like, each, doubt)


def _dispersion(counts: np.ndarray, means: np.ndarray, weights: np.ndarray) -> float:
    def loss(log: float) -> float:
        shape = np.exp(-log)
        terms = (
            special.gammaln(counts + shape)
            - special.gammaln(shape)
            - (counts + shape) * np.log1p(means / shape)
        )
        return float(-weights @ (terms - counts * np.log(shape)))

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 0.02}).x))
