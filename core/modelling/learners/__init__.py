"""The table of learners. Their libraries are imported only when one is used."""

from dataclasses import dataclass
from string.templatelib import Template

from core.modelling.learners import boosted, forests, linear, nearest, networks
from core.modelling.learners.base import Learner

type Space = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Entry:
    label: Template
    summary: Template
    make: type[Learner]
    space: Space
    """The settings that tuning tries, each on a log scale. Whole bounds give whole values."""
    holds_records: bool = False
    sampled: int = 1000
    """How many records get SHAP values by default, if those must be sampled: some seconds' worth."""


_NETWORK: Space = {"width": (8, 128), "rate": (1e-3, 2e-2), "dropout": (0.02, 0.4)}

LEARNERS = {
    "xgboost": Entry(
        t"XGBoost",
        t"Boosted trees, in stages along the severity scale.",
        boosted.XGBoost,
        {
            "max_depth": (3, 8),
            "eta": (0.04, 0.3),
            "min_child_weight": (1.0, 50.0),
            "colsample_bytree": (0.3, 1.0),
        },
    ),
    "forest": Entry(
        t"Random forest",
        t"Many trees, each on a part of the records.",
        forests.Forest,
        {"min_samples_leaf": (5, 100), "max_features": (0.1, 0.6)},
    ),
    "boosting": Entry(
        t"Gradient boosting",
        t"Histogram gradient boosting.",
        forests.Boosting,
        {"max_leaf_nodes": (6, 64), "learning_rate": (0.04, 0.3)},
    ),
    "tree": Entry(
        t"Decision tree", t"One tree.", forests.Tree, {"max_depth": (3, 14), "min_samples_leaf": (10, 300)}
    ),
    "logistic": Entry(
        t"Logistic regression", t"Numbers enter in bands.", linear.Logistic, {"C": (0.005, 10.0)}
    ),
    "svm": Entry(
        t"SVM",
        t"The RBF kernel is approximated with 400 random Fourier features.",
        linear.SupportVectors,
        {"gamma": (0.005, 0.3), "alpha": (1e-6, 1e-2)},
    ),
    "bayes": Entry(t"Naive Bayes", t"Treats every field as independent.", linear.Bayes, {"alpha": (0.1, 30.0)}),
    "knn": Entry(
        t"Nearest neighbours",
        t"Neighbours are approximate, from a KD-tree, above 5,000 records.",
        nearest.Nearest,
        {"neighbours": (1, 200)},
        holds_records=True,
        sampled=150,
    ),
    "mlp": Entry(t"MLP", t"A network with one hidden layer.", networks.Shallow, _NETWORK),
    "dnn": Entry(t"DNN", t"A network with three hidden layers.", networks.Deep, _NETWORK),
    "cnn": Entry(t"CNN", t"A one-dimensional convolution over the fields.", networks.Convolutional, _NETWORK),
    "lstm": Entry(
        t"LSTM", t"A gated recurrent network over the fields.", networks.LongMemory, _NETWORK, sampled=500
    ),
    "rnn": Entry(t"RNN", t"A plain recurrent network over the fields.", networks.Recurrent, _NETWORK),
}
