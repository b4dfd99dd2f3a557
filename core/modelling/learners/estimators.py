"""Learning with a scikit-learn estimator."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning

from core.modelling.encoding import Batch
from core.modelling.learners.base import Arrays, Learner
from core.modelling.recipe import Settings


class Estimator(Learner):
    @abstractmethod
    def make(self, records: int) -> Any: ...

    @abstractmethod
    def inputs(self, x: np.ndarray) -> Any: ...

    @abstractmethod
    def extract(self, estimator: Any) -> Arrays:
        """What a fitted estimator has learned."""

    def settings(self) -> Settings:
        """The recipe's, in the estimator's terms."""
        return self.task.recipe.settings

    def stopping(self, check: Batch) -> dict[str, Any]:
        return {}

    def learn(self, train: Batch, check: Batch) -> Arrays:
        return self.extract(self.estimator(train, check))

    def estimator(self, train: Batch, check: Batch) -> Any:
        estimator = self.make(len(train.y))
        known, settings = estimator.get_params(), self.settings()
        estimator.set_params(**{name: settings[name] for name in settings.keys() & known.keys()})
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(
                self.inputs(train.x), train.y, sample_weight=train.weight, **self.stopping(check)
            )
