"""The trees that scikit-learn grows: one alone, a forest, and histogram boosting."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
lazy from sklearn.tree import DecisionTreeClassifier

from core.modelling.encoding import Batch
from core.modelling.learners.base import Arrays, outputs_for, shares
from core.modelling.learners.estimators import Estimator
from core.modelling.learners.trees import Grown, TreeLearner, just_above, tree_arrays

_NODES = ("children_left", "children_right", "feature", "threshold", "weighted_n_node_samples", "value")


class _Grower(Estimator, TreeLearner):
    libraries = ("sklearn.ensemble", "xgboost")

    def inputs(self, x: np.ndarray) -> np.ndarray:
        return self.task.encoder.filled(x)


class Tree(_Grower):
    output = "probability"

    @property
    def outputs(self) -> int:
        return self.task.levels

    def make(self, records: int) -> Any:
        leaf = int(np.clip(records / 40, 3, 100))
        return DecisionTreeClassifier(max_depth=10, min_samples_leaf=leaf, random_state=self.task.recipe.seed)

    def extract(self, estimator: Any) -> Arrays:
        members = getattr(estimator, "estimators_", [estimator])
        return forest_arrays([{name: getattr(each.tree_, name) for name in _NODES} for each in members])

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def bearing_on(self, levels: range) -> Iterable[int]:
        return levels


class Forest(Tree):
    def make(self, records: int) -> Any:
        # Large leaves and part samples make the forest more accurate, and its SHAP values far faster.
        return RandomForestClassifier(
            50,
            max_depth=12,
            min_samples_leaf=int(np.clip(records / 500, 3, 7)),
            max_samples=float(np.clip(12_000 / records, 0.08, 0.7)),
            max_leaf_nodes=300 if records < 300_000 else 600,
            n_jobs=-1,
            random_state=self.task.recipe.seed,
        )


class Boosting(_Grower):
    @property
    def outputs(self) -> int:
        return outputs_for(self.task.levels)

    def make(self, records: int) -> Any:
        return HistGradientBoostingClassifier(
            learning_rate=0.15,
            max_iter=300,
            max_leaf_nodes=24,
            l2_regularization=10,
            max_features=0.5,
            early_stopping=True,
            tol=1e-4,
            categorical_features=None,
            random_state=self.task.recipe.seed,
        )

    def stopping(self, check: Batch) -> dict[str, Any]:
        return {"X_val": self.inputs(check.x), "y_val": check.y, "sample_weight_val": check.weight}

    def extract(self, estimator: Any) -> Arrays:
        # This estimator has no public view of its trees.
        rounds = [[tree.nodes for tree in each] for each in estimator._predictors]
        return histogram_arrays(rounds, estimator._baseline_prediction)

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return shares(outputs)


def forest_arrays(trees: Sequence[Mapping[str, np.ndarray]]) -> Arrays:
    """The mean of some trees' shares of each level."""
    grown = [
        Grown(
            left=tree["children_left"].tolist(),
            right=tree["children_right"].tolist(),
            fields=tree["feature"],
            cuts=just_above(tree["threshold"]),
            missing_left=np.zeros(len(tree["feature"])),
            covers=tree["weighted_n_node_samples"],
            values=tree["value"] / len(trees),
        )
        for tree in trees
    ]
    return tree_arrays(grown, np.zeros(trees[0]["value"].shape[-1]))


def histogram_arrays(rounds: Sequence[Sequence[np.ndarray]], base: np.ndarray) -> Arrays:
    """Each round has a table of nodes for each output."""
    grown = [
        Grown(
            left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)).tolist(),
            right=nodes["right"].tolist(),
            fields=nodes["feature_idx"],
            cuts=just_above(nodes["num_threshold"]),
            missing_left=nodes["missing_go_to_left"],
            covers=nodes["count"],
            values=nodes["value"],
            output=output,
        )
        for each in rounds
        for output, nodes in enumerate(each)
    ]
    return tree_arrays(grown, base.ravel())
