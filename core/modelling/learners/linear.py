"""The learners whose log-odds are a weighted sum: logistic regression, naive Bayes and the SVM."""

from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.linear_model import LogisticRegression, SGDClassifier
lazy from sklearn.naive_bayes import CategoricalNB

from core.modelling.learners.base import Arrays, Shapes, outputs_for, shares
from core.modelling.learners.estimators import Estimator
from core.modelling.recipe import Recipe, Settings

_WAVES = 400


class _Linear(Estimator):
    libraries = ("sklearn.linear_model",)

    def extract(self, estimator: Any) -> Arrays:
        return {"weights": estimator.coef_, "intercepts": estimator.intercept_}

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return _weigh(self.inputs(x), self.arrays)


class Logistic(_Linear):
    def make(self, records: int) -> Any:
        return LogisticRegression(max_iter=150, tol=1e-3 if records < 5000 else 3e-4)

    def settings(self) -> Settings:
        return {"alpha": 1 / self.task.recipe.settings.get("C", 0.2)}

    def inputs(self, x: np.ndarray) -> Any:
        return self.task.encoder.one_hot(x)

    def shapes(self, arrays: Arrays) -> Shapes:
        return _sums(outputs_for(self.task.levels), self.task.encoder.sizes.sum())


class Bayes(Estimator):
    libraries = ("sklearn.naive_bayes",)

    def make(self, records: int) -> Any:
        return CategoricalNB(min_categories=self.task.encoder.sizes)

    def inputs(self, x: np.ndarray) -> Any:
        return self.task.encoder.slots(x)

    def extract(self, estimator: Any) -> Arrays:
        return {"weights": np.hstack(estimator.feature_log_prob_), "intercepts": estimator.class_log_prior_}

    def shapes(self, arrays: Arrays) -> Shapes:
        return _sums(self.task.levels, self.task.encoder.sizes.sum())

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return _weigh(self.task.encoder.one_hot(x), self.arrays)


class SupportVectors(_Linear):
    """Random features, unlike support vectors or Nyström landmarks, are not copies of records."""

    @cached_property
    def waves(self) -> Arrays:
        return random_waves(self.task.recipe, self.task.fields)

    def make(self, records: int) -> Any:
        passes = int(np.clip(400_000 / records, 3, 50))
        return SGDClassifier(alpha=1e-4, max_iter=passes, average=True, random_state=self.task.recipe.seed)

    def inputs(self, x: np.ndarray) -> Any:
        heights = self.task.encoder.scores(x) @ self.waves["frequencies"]
        heights += self.waves["phases"]
        np.cos(heights, out=heights)
        heights *= (2 / _WAVES) ** 0.5
        return heights

    def extract(self, estimator: Any) -> Arrays:
        return super().extract(estimator) | self.waves

    def shapes(self, arrays: Arrays) -> Shapes:
        waves: Shapes = {"frequencies": (self.task.fields, _WAVES), "phases": (_WAVES,)}
        return _sums(outputs_for(self.task.levels), _WAVES) | waves

    def hold(self, arrays: Arrays) -> None:
        super().hold(arrays)
        self.waves = {name: arrays[name] for name in ("frequencies", "phases")}


def random_waves(recipe: Recipe, fields: int) -> Arrays:
    """Fourier features for the RBF kernel (Rahimi and Recht 2007).

    Format 1 stored only their seed, so they come from the generator whose stream NumPy never changes.
    """
    random, spread = np.random.RandomState(recipe.seed), (2 * recipe.settings.get("gamma", 0.05)) ** 0.5
    return {
        "frequencies": (spread * random.normal(size=(fields, _WAVES))).astype(np.float32),
        "phases": random.uniform(0, 2 * np.pi, _WAVES).astype(np.float32),
    }


def _sums(outputs: int, terms: int) -> Shapes:
    return {"weights": (outputs, terms), "intercepts": (outputs,)}


def _weigh(terms: Any, arrays: Arrays) -> np.ndarray:
    return shares((terms @ arrays["weights"].T + arrays["intercepts"]).astype(float))
