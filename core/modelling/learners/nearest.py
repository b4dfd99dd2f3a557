"""K nearest neighbours. The model is its training records, so it never leaves the workspace."""

import numpy as np

from core.modelling.encoding import Batch
from core.modelling.learners.base import Arrays, Learner, Shapes
from core.modelling.neighbours import index, nearest


class Nearest(Learner):
    def learn(self, train: Batch, check: Batch) -> Arrays:
        votes = np.eye(self.task.levels, dtype=np.float32)[train.y]
        if train.weight is not None:
            votes *= train.weight[:, None]
        return {"points": self.task.encoder.space(train.x), "votes": votes}

    def shapes(self, arrays: Arrays) -> Shapes:
        records = len(arrays["points"])
        return {"points": (records, self.task.fields), "votes": (records, self.task.levels)}

    def hold(self, arrays: Arrays) -> None:
        super().hold(arrays)
        self.tree = index(arrays["points"])

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        count = int(self.task.recipe.settings.get("neighbours", min(50, np.sqrt(self.tree.n))))
        votes = self.arrays["votes"][nearest(self.tree, self.task.encoder.space(x), count)].sum(
            axis=1, dtype=float
        )
        # Fifty neighbours without a death do not make one impossible.
        votes += self.arrays["votes"][:: self.tree.n // 5000 + 1].mean(axis=0) + 1e-3
        return votes / votes.sum(axis=1, keepdims=True)
