"""What a learner must do.

A library does the learning, but none of its objects is kept. What it learned becomes plain arrays, and every
prediction comes from those, so a stored model does not depend on any library's release.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module

import numpy as np
lazy from scipy.special import softmax

from core.errors import InputError
from core.modelling.encoding import Batch, Encoder
from core.modelling.recipe import Recipe

type Arrays = dict[str, np.ndarray]
type Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Task:
    encoder: Encoder
    levels: int
    severe_from: int
    recipe: Recipe

    @property
    def fields(self) -> int:
        return len(self.encoder.codings)


class Learner(ABC):
    arrays: Arrays
    libraries: tuple[str, ...] = ()

    def __init__(self, task: Task) -> None:
        self.task = task

    def prepare(self) -> None:
        """Load what learning needs, so that it is no part of the training time."""
        for name in self.libraries:
            require_library(name)

    def fit(self, train: Batch, check: Batch) -> None:
        """`check` is for early stopping, and is weighted to the class shares of `train`."""
        self.prepare()
        self.hold(self.learn(train, check))

    def refitted(self, train: Batch, check: Batch) -> Learner:
        """A learner that also learns from the records kept back, where that is worth a second fit."""
        return self

    def hold(self, arrays: Arrays) -> None:
        """Take arrays from anywhere: they must not make a library read out of bounds."""
        if {name: each.shape for name, each in arrays.items()} != self.shapes(arrays):
            raise ValueError("arrays of the wrong sizes")
        self.arrays = {name: np.ascontiguousarray(each) for name, each in arrays.items()}

    @abstractmethod
    def learn(self, train: Batch, check: Batch) -> Arrays: ...

    @abstractmethod
    def shapes(self, arrays: Arrays) -> Shapes:
        """The names and shapes that the arrays must have. Both are part of the stored format."""

    @abstractmethod
    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """A column a level, before calibration."""


def require_library(name: str) -> None:
    """Load a library, or say what it lacks on this computer."""
    try:
        import_module(name)
    # XGBoost raises a ValueError when the system has no OpenMP.
    except (ImportError, OSError, ValueError) as error:
        raise InputError(
            t"The library {name} would not load. Install Roadlens again; on macOS, first run "
            t"`brew install libomp`."
        ) from error


def outputs_for(levels: int) -> int:
    """Two levels have one output, the log-odds of the second."""
    return levels if levels > 2 else 1


def shares(outputs: np.ndarray) -> np.ndarray:
    """The levels' probabilities from their log-odds."""
    return softmax(outputs if outputs.shape[1] > 1 else np.column_stack([0 * outputs, outputs]), axis=1)
