"""Format 1 to 2: a model's learner becomes plain arrays.

It was each library's own file: XGBoost's JSON, scikit-learn 1.9 by way of skops, or torch's parameters. They
are read here as data. No library is asked to load them.
"""

import io
import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.numpy

from core.files import Upload, member_bytes, open_zip
from core.modelling.learners.base import Arrays
from core.modelling.learners.boosted import boosted_arrays
from core.modelling.learners.forests import forest_arrays, histogram_arrays
from core.modelling.learners.linear import random_waves
from core.modelling.recipe import Recipe

# Boosting wrote three for each tree, of up to 300 trees a level.
_MOST_ARRAYS = 10_000


def with_arrays(members: dict[str, Any]) -> dict[str, Any]:
    """A model's members in format 2."""
    recipe = Recipe.model_validate(json.loads(members["card.json"])["recipe"])
    for at, part in enumerate(json.loads(members["parts.json"])):
        arrays = _READERS[recipe.learner](members[f"learner-{at}"])
        if recipe.learner == "svm":
            arrays |= random_waves(recipe.but(settings=part["settings"]), len(part["encoder"]["codings"]))
        packed = safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()})
        members = members | {f"learner-{at}": packed}
    return members


class _Skops:
    """A skops file: a JSON tree of objects, whose arrays are beside it in the zip."""

    def __init__(self, data: bytes) -> None:
        self._archive = open_zip(Upload("the model", data), _MOST_ARRAYS)
        self._unread = {member.filename: member for member in self._archive.infolist()}
        self.estimator = _attributes(json.loads(self._take("schema.json")))

    def array(self, node: Any) -> np.ndarray:
        found = np.lib.format.read_array(io.BytesIO(self._take(node["file"])), allow_pickle=False)
        columns = [found.dtype[name] for name in found.dtype.names or ()] or [found.dtype]
        # With an empty dimension, a few bytes could stand for any number of rows.
        if not found.size or any(each.kind not in "iuf" for each in columns):
            raise ValueError("not an array of numbers")
        return found

    def _take(self, name: str) -> bytes:
        # Once each, or a small file could name one large array over and over.
        return member_bytes(self._archive, self._unread.pop(name))


def _attributes(node: Any) -> Any:
    return node["content"]["content"]


def _forest(data: bytes) -> Arrays:
    stored = _Skops(data)
    several = stored.estimator.get("estimators_")
    trees = []
    for member in map(_attributes, several["content"]) if several else [stored.estimator]:
        tree = _attributes(member["tree_"])
        nodes = stored.array(tree["nodes"])
        trees.append(
            {name: nodes[name] for name in ("feature", "threshold", "weighted_n_node_samples")}
            | {"children_left": nodes["left_child"], "children_right": nodes["right_child"]}
            | {"value": stored.array(tree["values"])}
        )
    return forest_arrays(trees)


def _boosting(data: bytes) -> Arrays:
    stored = _Skops(data)
    rounds = [
        [stored.array(_attributes(tree)["nodes"]) for tree in each["content"]]
        for each in stored.estimator["_predictors"]["content"]
    ]
    return histogram_arrays(rounds, stored.array(stored.estimator["_baseline_prediction"]))


def _linear(data: bytes) -> Arrays:
    stored = _Skops(data)
    weights, intercepts = (stored.array(stored.estimator[name]) for name in ("coef_", "intercept_"))
    return {"weights": weights, "intercepts": intercepts}


def _bayes(data: bytes) -> Arrays:
    stored = _Skops(data)
    weights = np.hstack([stored.array(each) for each in stored.estimator["feature_log_prob_"]["content"]])
    return {"weights": weights, "intercepts": stored.array(stored.estimator["class_log_prior_"])}


def _network(data: bytes) -> Arrays:
    """The layers were named by their places in a list that also held the activations."""
    arrays = safetensors.numpy.load(data)
    places = sorted(int(found[1]) for name in arrays if (found := re.fullmatch(r"body\.(\d+)\.bias", name)))
    for at, place in enumerate(places):
        for part in ("weight", "bias"):
            arrays[f"dense.{at}.{part}"] = arrays.pop(f"body.{place}.{part}")
    return {name.replace("body.0.layer", "along"): each for name, each in arrays.items()}


_READERS: dict[str, Callable[[bytes], Arrays]] = {
    "xgboost": lambda data: boosted_arrays(json.loads(data)),
    "boosting": _boosting,
    "bayes": _bayes,
    "knn": safetensors.numpy.load,
    **dict.fromkeys(("tree", "forest"), _forest),
    **dict.fromkeys(("logistic", "svm"), _linear),
    **dict.fromkeys(("mlp", "dnn", "cnn", "lstm", "rnn"), _network),
}
