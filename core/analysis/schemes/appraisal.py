"""What works would be worth, and which to choose."""

import numpy as np
import pandas as pd
lazy from scipy.optimize import LinearConstraint, milp

from core.analysis.intervals import Z
from core.errors import InputError

EXPONENTS = {
    "rural": {"killed": (4.6, 4.0, 5.2), "serious": (3.5, 0.5, 5.5), "slight": (1.4, 0.5, 2.3)},
    "urban": {"killed": (3.0, -0.5, 6.5), "serious": (2.0, 0.8, 3.2), "slight": (1.1, 0.9, 1.3)},
}
"""The power model's, for people, with their 95% intervals: Elvik (2009), TØI report 1034."""


def present_value(years: int, rate: float) -> float:
    """Of 1 at the end of each year."""
    return float(((1 + rate) ** -np.arange(1.0, years + 1)).sum())


def appraise(
    sites: pd.DataFrame, factor: float, error: float, years: int, rate: float, value: float
) -> pd.DataFrame:
    """The harm `avoided`, and `ratio` of benefit to cost with its `low` and `high`, at `value` a unit of harm.

    `sites` have a `cost`, and a year's `expected` harm with its `low` and `high`. The `factor` multiplies harm.
    """
    if not (
        0 < factor <= 3
        and 0 <= error <= 1
        and 1 <= years <= 100
        and 0 <= rate <= 0.3
        and (sites["cost"] > 0).all()
    ):
        raise InputError(
            t"Give a factor up to 3, an error up to 1, 1 to 100 years, a rate up to 30% and costs above 0."
        )
    expected, worth = sites["expected"], value * present_value(years, rate) / sites["cost"]
    doubt = (sites["high"] - sites["low"]) / (2 * Z)
    spread = Z * np.sqrt((expected**2 + doubt**2) * error**2 + (doubt * (1 - factor)) ** 2)
    saved = expected * (1 - factor)
    return pd.DataFrame(
        {
            "avoided": saved * years,
            "ratio": saved * worth,
            "low": (saved - spread) * worth,
            "high": (saved + spread) * worth,
        }
    )


def programme(avoided: pd.Series, costs: pd.Series, budget: float) -> np.ndarray:
    """Which sites avoid most harm together within a budget."""
    if not budget > 0:
        raise InputError(t"A budget is above 0.")
    within = LinearConstraint(costs.to_numpy()[None] / budget, ub=1)
    return milp(-avoided.to_numpy(), constraints=within, integrality=1, bounds=(0, 1)).x > 0.5


def speed_effect(before: float, after: float, roads: str) -> pd.DataFrame:
    """By injury, the `change` in per cent with its `low` and `high`, when mean speed changes."""
    if not (0 < before <= 200 and 0.5 <= after / before <= 1.5):
        raise InputError(t"The power model is for changes of up to half of a mean speed under 200.")
    changes = 100 * ((after / before) ** pd.DataFrame(EXPONENTS[roads]).T - 1)
    return pd.DataFrame({"change": changes[0], "low": changes.min(axis=1), "high": changes.max(axis=1)})
