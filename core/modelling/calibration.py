"""Dirichlet calibration (Kull et al. 2019): from a learner's outputs to probabilities that hold."""

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import log_softmax, softmax

from core.spec import Spec

# Pulls the fit towards a plain correction of the class shares, which is all that a few records can support.
_PRIOR_STRENGTH = 3


class Calibrator(Spec):
    weights: tuple[tuple[float, ...], ...]
    """A row for each level's log-probability, then one of intercepts."""

    def apply(self, raw: np.ndarray) -> np.ndarray:
        return softmax(_inputs(raw) @ np.array(self.weights), axis=1)


def fit_calibrator(raw: np.ndarray, y: np.ndarray, seen: np.ndarray, real: np.ndarray) -> Calibrator:
    """`raw` and `y` are of real, unweighted records. The class shares `seen` may not be the `real` ones."""
    inputs, truth = _inputs(raw), np.eye(raw.shape[1])[y]
    start = np.vstack([np.eye(raw.shape[1]), np.log(real / seen)])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(start.shape)
        logs = log_softmax(inputs @ (start + change), axis=1)
        slope = inputs.T @ (np.exp(logs) - truth) + _PRIOR_STRENGTH * change
        return -(logs * truth).sum() + _PRIOR_STRENGTH / 2 * (change**2).sum(), slope.ravel()

    change = minimize(loss, np.zeros(start.size), jac=True, method="BFGS", options={"gtol": 1e-2}).x
    return Calibrator(weights=(start + change.reshape(start.shape)).tolist())


def _inputs(raw: np.ndarray) -> np.ndarray:
    # A tree's zero is not a certainty.
    return np.column_stack([np.log(raw.astype(float) + 1e-4), np.ones(len(raw))])
