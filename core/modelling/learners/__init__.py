"""The table of learners. Their libraries are imported only when one is used."""

from dataclasses import dataclass

from core.modelling.learners import boosted, forests, linear, nearest, networks
from core.modelling.learners.base import Learner

type Space = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Entry:
    label: str
    summary: str
    make: type[Learner]
    space: Space
    """The settings that tuning tries, each on a log scale. Whole bounds give whole values."""
    holds_records: bool = False


_NETWORK: Space = {"width": (8, 128), "rate": (1e-3, 2e-2), "dropout": (0.02, 0.4)}

LEARNERS = {
    "xgboost": Entry(
        "XGBoost",
        "Boosted trees, in stages along the severity scale.",
        boosted.XGBoost,
        {
            "max_depth": (3, 8),
            "eta": (0.04, 0.3),
            "min_child_weight": (1.0, 50.0),
            "colsample_bytree": (0.3, 1.0),
        },
    ),
    "forest": Entry(
        "Random forest",
        "Many trees, each on a part of the records.",
        forests.Forest,
        {"min_samples_leaf": (5, 100), "max_features": (0.1, 0.6)},
    ),
    "boosting": Entry(
        "Gradient boosting",
        "Histogram gradient boosting.",
        forests.Boosting,
        {"max_leaf_nodes": (6, 64), "learning_rate": (0.04, 0.3)},
    ),
    "tree": Entry(
        "Decision tree", "One tree.", forests.Tree, {"max_depth": (3, 14), "min_samples_leaf": (10, 300)}
    ),
    "logistic": Entry("Logistic regression", "Numbers enter in bands.", linear.Logistic, {"C": (0.005, 10.0)}),
    "svm": Entry(
        "SVM",
        "The RBF kernel is approximated with 400 random Fourier features.",
        linear.SupportVectors,
        {"gamma": (0.005, 0.3), "alpha": (1e-6, 1e-2)},
    ),
    "bayes": Entry("Naive Bayes", "Treats every field as independent.", linear.Bayes, {"alpha": (0.1, 30.0)}),
    "knn": Entry(
        "Nearest neighbours",
        "Neighbours are approximate, from a KD-tree, above 5,000 records.",
        nearest.Nearest,
        {"neighbours": (1, 200)},
        holds_records=True,
    ),
    "mlp": Entry("MLP", "A network with one hidden layer.", networks.Shallow, _NETWORK),
    "dnn": Entry("DNN", "A network with three hidden layers.", networks.Deep, _NETWORK),
    "cnn": Entry("CNN", "A one-dimensional convolution over the fields.", networks.Convolutional, _NETWORK),
    "lstm": Entry("LSTM", "A gated recurrent network over the fields.", networks.LongMemory, _NETWORK),
    "rnn": Entry("RNN", "A plain recurrent network over the fields.", networks.Recurrent, _NETWORK),
}
