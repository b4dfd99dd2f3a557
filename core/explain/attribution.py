"""Explaining a model on the records that it was not trained on."""

import numpy as np
import pandas as pd

from core.analysis.groups import made_from, two_groups
from core.errors import UnsupportedError
from core.explain.explanation import Explanation
from core.explain.shapley import attribute
from core.modelling.learners import LEARNERS
from core.modelling.learners.trees import TreeLearner
from core.modelling.model import Model
from core.records.dataset import Dataset
from core.records.ids import CONTEXT

_EXACT_ROWS = 2000


def explain(
    model: Model,
    dataset: Dataset,
    *,
    outcome: str | None = None,
    split: str | None = CONTEXT,
    pair: tuple[str, ...] = (),
    rows: int | None = None,
) -> Explanation:
    """SHAP values of up to `rows` held-out records, shared evenly between two groups.

    They are in log-odds, or for a forest or tree in probability. Without `rows`, the learner sets the number.

    >>> model = core.train(core.sample(), core.Recipe(learner="tree"))
    >>> list(core.explain_model(model, core.sample(), rows=200).importance())
    ['Urban', 'Rural']
    """
    model.require_skill()
    split = split and dataset.glossary.field_named(split)

    def compute() -> Explanation:
        records = model.unseen(dataset)
        groups = two_groups(records, split, pair)
        # The groups take turns, so that a small one is covered as well as a large one.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(groups.values.codes >= 0))
        turn = pd.Series(shuffled).groupby(groups.values.codes[shuffled]).cumcount().to_numpy()
        exact = isinstance(model.parts[0].learner, TreeLearner)
        most = max(rows or (_EXACT_ROWS if exact else LEARNERS[model.card.recipe.learner].sampled), 2)
        chosen = shuffled[np.argsort(turn, kind="stable")][:most]
        found = attribute(model, model.frame(records.where(chosen)), background(model, dataset), outcome)
        chosen = chosen[found.values.index]
        places = [each.id for each in model.card.fields if each.group == "place" and each.id != split]
        apart = {*places, model.card.recipe.split_by, *made_from(records, split)}
        factors = [field for field in model.fields if field not in apart]
        if not factors:
            raise UnsupportedError(t"The model has no field to explain besides the place and the split.")
        return Explanation(
            found, records.where(chosen), model.glossary, groups.take(chosen), factors, places, len(shuffled)
        )

    return dataset.remember(("explanation", model, outcome, split, pair, rows), compute)


def background(model: Model, dataset: Dataset) -> pd.DataFrame:
    """Ordinary records, against which a sampling explainer measures."""
    records = model.records(dataset.whole)
    return model.frame(records.where(np.random.default_rng(0).permutation(len(records))[:1000]))
