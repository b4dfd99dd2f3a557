"""The five studies as plans, and what their way of resampling can make a score look like."""

from dataclasses import dataclass
from string.templatelib import Template
from typing import Any

import numpy as np

from core.modelling import metrics
from core.modelling.balancing import balance
from core.modelling.comparison import Plan
from core.modelling.encoding import Batch
from core.modelling.learners import LEARNERS
from core.modelling.model import task_for
from core.modelling.problem import Fold, pose
from core.modelling.recipe import Recipe
from core.modelling.training import encode, train
from core.records.dataset import Dataset, units_of
from core.records.ids import CONTEXT


@dataclass(frozen=True)
class Study:
    label: Template
    plan: Plan

    def plan_for(self, dataset: Dataset) -> Plan:
        """The study's methods, less what these records cannot give."""
        recipe = self.plan.recipe
        changes: dict[str, Any] = {"selection": dataset.selection}
        if recipe.unit not in units_of(dataset):
            changes["unit"] = "crash"
        if recipe.split_by not in dataset.fields:
            changes["split_by"] = None
        return self.plan.but(recipe=recipe.but(**changes))


STUDIES = {
    "portugal": Study(
        t"Portugal: four learners, weights, undersampling and SMOTE",
        Plan(
            recipe=Recipe(ordered=False),
            learners=("forest", "xgboost", "mlp", "dnn"),
            strategies=("none", "weights", "undersample", "smote"),
        ),
    ),
    "turkiye": Study(
        t"Türkiye: drivers, SMOTE-ENN and feature selection",
        Plan(
            recipe=Recipe(unit="driver", ordered=False, selector="rfe", keep=25),
            learners=("knn", "tree", "forest", "xgboost", "cnn", "lstm", "rnn"),
            strategies=("smote-enn",),
        ),
    ),
    "saudi-arabia": Study(
        t"Saudi Arabia: fatal or not, five learners",
        Plan(
            recipe=Recipe(target="fatal"),
            learners=("boosting", "mlp", "svm", "bayes", "logistic"),
            strategies=("none",),
        ),
    ),
    "kent": Study(
        t"Kent: separate urban and rural models, oversampled",
        Plan(
            recipe=Recipe(split_by=CONTEXT, most_missing=0.3),
            learners=("logistic", "svm", "tree", "forest", "boosting"),
            strategies=("oversample", "borderline-smote", "adasyn"),
        ),
    ),
    "vulnerable-users": Study(
        t"Vulnerable road users: pedestrians, severe or not",
        Plan(
            recipe=Recipe(unit="pedestrian", target="severe"),
            learners=("tree", "logistic"),
            strategies=("none", "undersample", "oversample", "rose"),
        ),
    ),
}


def resampled_before_split(dataset: Dataset, recipe: Recipe) -> dict[str, dict[str, float | None]]:
    """The `claimed` metrics of balancing all records and then splitting them, beside the `honest` ones.

    The claimed figures are wrong on purpose, so they come as bare numbers that no model card can hold.
    """
    recipe = recipe.but(split_by=None, selector=None, validation="holdout")
    problem = pose(dataset, recipe)
    everything = np.arange(len(problem.y))
    pool, _, levels = encode(problem, Fold(everything, everything[:1], everything[:0]), recipe)
    balanced = balance(pool, recipe)
    order = np.random.default_rng(recipe.seed).permutation(len(balanced.y))
    test, check, fit = map(balanced.take, np.split(order, [len(order) // 5, len(order) * 7 // 25]))
    task = task_for(pool.encoder, levels, recipe, problem.scale)
    learner = LEARNERS[recipe.learner].make(task)
    learner.fit(fit, Batch(check.x, check.y, np.ones(len(check.y))))
    raw = learner.probabilities(test.x)
    claimed = metrics.score(test.y, raw.argmax(axis=1), raw, task.severe_from)
    return {"claimed": claimed.metrics, "honest": train(dataset, recipe).card.outcome.scores.metrics}


def at_most(dataset: Dataset, crashes: int) -> Dataset:
    """So many of the selected crashes, drawn at random, as a dataset of their own."""
    rows = np.sort(np.random.default_rng(0).permutation(len(dataset))[:crashes])
    return Dataset(dataset.name, dataset.about, dataset.where(rows).frame(list(dataset.table)))
