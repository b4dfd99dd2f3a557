"""Sums of trees, whichever library grew them: one stored form, one check, and one engine to evaluate them.

A tree is stored level by level, so the children of its k-th split are nodes 2k+1 and 2k+2. A file thus holds
no index of a node that could point astray.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json
lazy import xgboost as xgb

from core.modelling.learners.base import Arrays, Learner, Shapes, require_library

# Far beyond any recipe, and small enough that a hostile file exhausts neither memory nor the stack.
_MOST_TREES = 20_000
_MOST_VALUES = 5_000_000
_DEEPEST = 256
_NO_PARENT = 2**31 - 1
_SINGLE = np.finfo(np.float32)


@dataclass(frozen=True)
class Grown:
    """A tree as its library numbers it, with the root first."""

    left: Sequence[int]
    """Negative at a leaf."""
    right: Sequence[int]
    fields: ArrayLike
    cuts: ArrayLike
    """A record goes left if its field is below the cut."""
    missing_left: ArrayLike
    covers: ArrayLike
    """The weight of training records at each node, which SHAP averages by."""
    values: ArrayLike
    """What a leaf adds to `output` and, with several columns, to the outputs after it."""
    output: int = 0

    def by_level(self) -> Arrays:
        order, left, right = [0], self.left, self.right
        for node in order:
            if left[node] >= 0:
                order += left[node], right[node]
                if len(order) > len(left):
                    raise ValueError("a tree runs in a circle")
        leaf = np.take(left, order) < 0
        values = np.asarray(self.values, np.float32).reshape(len(self.left), -1)[order]
        return {
            "fields": np.where(leaf, -1, np.take(self.fields, order)).astype(np.int32),
            "cuts": np.where(leaf, 0, np.take(self.cuts, order)).astype(np.float32),
            "missing_left": np.take(self.missing_left, order).astype(bool),
            "covers": np.take(self.covers, order).astype(np.float32),
            "values": np.where(leaf[:, None], values, 0),
        }


def just_above(thresholds: np.ndarray) -> np.ndarray:
    """The cuts that part single-precision fields exactly as "at most the threshold" does."""
    nearest = thresholds.clip(-_SINGLE.max / 2, _SINGLE.max / 2).astype(np.float32)
    return np.where(nearest > thresholds, nearest, np.nextafter(nearest, np.float32(np.inf)))


def tree_arrays(grown: Sequence[Grown], base: ArrayLike) -> Arrays:
    """`base` is each output before any tree adds to it."""
    trees = [each.by_level() for each in grown]
    return {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]} | {
        "sizes": np.array([len(tree["fields"]) for tree in trees]),
        "outputs": np.array([each.output for each in grown]),
        "base": np.asarray(base, float),
    }


class TreeLearner(Learner):
    """A learner whose outputs are sums of trees, and so have exact SHAP values."""

    output: Literal["log-odds", "probability"] = "log-odds"

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @abstractmethod
    def link(self, outputs: np.ndarray) -> np.ndarray:
        """The probabilities of the levels, from the outputs."""

    def inputs(self, x: np.ndarray) -> np.ndarray:
        return x

    def bearing_on(self, levels: range) -> Iterable[int]:
        """The outputs that can change the summed probability of some levels."""
        return range(self.outputs)

    def shapes(self, arrays: Arrays) -> Shapes:
        trees, nodes = len(arrays["sizes"]), len(arrays["fields"])
        return (
            dict.fromkeys(("sizes", "outputs"), (trees,))
            | dict.fromkeys(("fields", "cuts", "missing_left", "covers"), (nodes,))
            | {"values": (nodes, self.outputs if self.output == "probability" else 1), "base": (self.outputs,)}
        )

    def hold(self, arrays: Arrays) -> None:
        super().hold(arrays)
        _require_sound(arrays, self.task.fields)
        require_library("xgboost")
        by_output: dict[int, list[dict[str, Any]]] = {at: [] for at in range(self.outputs)}
        ends = np.cumsum(arrays["sizes"])
        for start, end, first in zip(ends - arrays["sizes"], ends, arrays["outputs"], strict=True):
            nodes = slice(start, end)
            outline = _outline(arrays, nodes, self.task.fields)
            for at, values in enumerate(arrays["values"][nodes].T, first):
                numbers = np.where(arrays["fields"][nodes] < 0, values, arrays["cuts"][nodes]).tolist()
                by_output[at].append(outline | {"id": len(by_output[at]), "split_conditions": numbers})
        self._engines = [_engine(trees, self.task.fields) for trees in by_output.values()]

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        inputs = self.inputs(x)
        sums = np.column_stack([each.inplace_predict(inputs, predict_type="margin") for each in self._engines])
        return self.link(sums + self.arrays["base"])

    def contributions(self, x: np.ndarray, levels: range) -> np.ndarray:
        """Records × outputs × (fields, then the base value). Outputs that `levels` ignores have only a base."""
        records, found = xgb.DMatrix(self.inputs(x)), np.zeros((len(x), self.outputs, x.shape[1] + 1))
        for at in self.bearing_on(levels):
            found[:, at] = self._engines[at].predict(records, pred_contribs=True)
        found[..., -1] += self.arrays["base"]
        return found


def _require_sound(arrays: Arrays, width: int) -> None:
    sizes, fields = arrays["sizes"], arrays["fields"]
    if len(sizes) > _MOST_TREES or arrays["values"].size > _MOST_VALUES:
        raise ValueError("too many trees")
    if any(arrays[name].dtype.kind != "i" for name in ("sizes", "outputs", "fields")):
        raise ValueError("an index that is not whole")
    if sizes.min() < 1 or sum(sizes.tolist()) != len(fields) or fields.max() >= width:
        raise ValueError("a tree points outside itself")
    if not all(np.isfinite(each).all() for each in arrays.values()):
        raise ValueError("a number that is not finite")


def _outline(arrays: Arrays, nodes: slice, width: int) -> dict[str, Any]:
    """One tree for the engine, without its cuts and values. Compiled code follows these indices unchecked."""
    fields = arrays["fields"][nodes]
    size, splits = len(fields), np.flatnonzero(fields >= 0)
    children = 2 * np.arange(len(splits)) + 1
    if size != 2 * len(splits) + 1 or (children <= splits).any():
        raise ValueError("a tree with loose nodes")
    parents, left = [_NO_PARENT, *splits.repeat(2).tolist()], np.full(size, -1)
    left[splits] = children
    node, depth = size - 1, 0
    while node:
        node, depth = parents[node], depth + 1
    if depth > _DEEPEST:
        raise ValueError("a tree too deep")
    return {
        "tree_param": {
            "num_nodes": str(size),
            "num_feature": str(width),
            "num_deleted": "0",
            "size_leaf_vector": "1",
        },
        "parents": parents,
        "left_children": left.tolist(),
        "right_children": np.where(left < 0, -1, left + 1).tolist(),
        "split_indices": fields.clip(0).tolist(),
        "default_left": (arrays["missing_left"][nodes] != 0).astype(int).tolist(),
        "sum_hessian": arrays["covers"][nodes].clip(_SINGLE.eps).tolist(),
        "split_type": [0] * size,
        **{name: [0.0] * size for name in ("base_weights", "loss_changes")},
        **{f"categories{part}": [] for part in ("", "_nodes", "_segments", "_sizes")},
    }


def _engine(trees: list[dict[str, Any]], width: int) -> xgb.Booster:
    """The trees of one output as a model file of XGBoost 3.2, which its later releases promise to read."""
    model = {
        "trees": trees,
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
        "tree_info": [0] * len(trees),
        "iteration_indptr": list(range(len(trees) + 1)),
    }
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
        "learner_model_param": {
            "base_score": "[0E0]",
            "num_class": "0",
            "num_target": "1",
            "num_feature": str(width),
        },
    }
    return xgb.Booster(model_file=bytearray(to_json({"learner": learner, "version": [3, 2, 0]})))
