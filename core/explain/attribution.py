"""SHAP values on the original fields, for any learner and any outcome."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy import shap

from core.analysis.sides import made_from, sides
from core.errors import UnsupportedError, require_choice
from core.modelling.learners.trees import TreeLearner
from core.modelling.model import Model, Part, shares_of_parts
from core.records.dataset import CONTEXT, Dataset

DEFAULT_ROWS = 2000
SECONDS = 8
_BACKGROUND = 16
PLACE = "Place and local recording"

type Piece = tuple[np.ndarray, np.ndarray]
"""SHAP values and base values of some records."""


@dataclass(frozen=True)
class Attribution:
    """For each record, `base` plus its `values` is the learner's `output`, before calibration."""

    values: pd.DataFrame
    base: np.ndarray
    output: np.ndarray
    unit: str
    exact: bool


@dataclass(frozen=True)
class Explanation:
    attribution: Attribution
    records: Dataset
    split: str | None
    side: pd.Categorical
    factors: list[str]
    """The fields to rank: all but the place and those that define the sides."""
    places: list[str]
    available: int

    def on(self, side: str) -> pd.DataFrame:
        return self.attribution.values[np.asarray(self.side == side)]

    def importance(self) -> pd.DataFrame:
        """Mean |SHAP| of each factor on each side, largest first."""
        table = pd.DataFrame({side: self.on(side)[self.factors].abs().mean() for side in self.side.categories})
        return table.loc[table.mean(axis=1).sort_values(ascending=False, kind="stable").index]

    def place_importance(self) -> pd.Series:
        return pd.Series(
            {side: self.on(side)[self.places].sum(axis=1).abs().mean() for side in self.side.categories}
        )

    def summary(self) -> dict[str, Any]:
        """What `roadlens explain` prints."""
        fields, importance = self.records.fields, self.importance()
        lists = {
            side.lower(): [
                {
                    "feature": fields[label].name if label in fields else label,
                    "label": label,
                    "importance": value,
                }
                for label, value in importance[side].sort_values(ascending=False, kind="stable").items()
            ]
            for side in importance
        }
        counts = {side.lower(): int(n) for side, n in self.side.value_counts().items()}
        place = self.place_importance().rename(str.lower).to_dict() if self.places else None
        about = {"unit": self.attribution.unit, "exact": self.attribution.exact, "rows": counts, "place": place}
        return {"urban": [], "rural": []} | lists | about


def explain(
    model: Model,
    dataset: Dataset,
    *,
    outcome: str | None = None,
    split: str | None = CONTEXT,
    pair: tuple[str, ...] = (),
    rows: int | None = None,
) -> Explanation:
    """SHAP values of up to `rows` held-out records, shared evenly between the sides.

    Without `rows`, up to 2,000 within a time budget. A sampling explainer always has the budget.
    """

    def compute() -> Explanation:
        records = model.unseen(dataset)
        side = sides(records, split, pair)
        # The sides take turns, so that both are covered wherever a time budget stops.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(side.codes >= 0))
        turn = pd.Series(shuffled).groupby(side.codes[shuffled]).cumcount().to_numpy()
        chosen = shuffled[np.argsort(turn, kind="stable")][: max(rows or DEFAULT_ROWS, 2)]
        frame = model.frame(records.where(chosen))
        found = attribute(model, frame, background(model, dataset), outcome, all_of_them=rows is not None)
        chosen = chosen[found.values.index]
        places = [each.label for each in model.card.fields if each.group == "place" and each.label != split]
        apart = {*places, model.card.recipe.split_by, *made_from(records, split)}
        factors = [label for label in model.labels if label not in apart]
        if not factors:
            raise UnsupportedError("The model has no field to explain besides the place and the split.")
        taken = side.take(chosen).remove_unused_categories()
        return Explanation(found, records.where(chosen), split, taken, factors, places, len(shuffled))

    return dataset.remember(("explanation", model, outcome, split, pair, rows), compute)


def background(model: Model, dataset: Dataset) -> pd.DataFrame:
    """Ordinary records, against which a sampling explainer measures."""
    records = model.records(dataset.whole)
    return model.frame(records.where(np.random.default_rng(0).permutation(len(records))[:1000]))


def outcome_levels(model: Model, outcome: str | None) -> tuple[str, range]:
    outcomes = outcomes_of(model)
    outcome = outcome or next(iter(outcomes))
    require_choice("outcome", outcome, outcomes)
    return outcome, outcomes[outcome]


def outcomes_of(model: Model) -> dict[str, range]:
    return (
        model.scale.outcomes() if model.card.recipe.target == "levels" else {model.scale.levels[1]: range(1, 2)}
    )


def attribute(
    model: Model,
    frame: pd.DataFrame,
    ordinary: pd.DataFrame,
    outcome: str | None = None,
    *,
    all_of_them: bool = False,
) -> Attribution:
    """The index of `values` gives the rows of `frame` that had a part of their own and fitted in the time."""
    outcome, levels = outcome_levels(model, outcome)
    recipe, pieces = model.card.recipe, []
    owners, others = (shares_of_parts(model.parts, recipe, each) for each in (frame, ordinary))
    for at, part in enumerate(model.parts):
        own, rows = (
            [i for i, level in enumerate(part.layout.levels) if level in levels],
            np.flatnonzero(owners[:, at] == 1),
        )
        if own and len(rows):
            inside, x = range(own[0], own[-1] + 1), part.layout.encoder.encode(frame.take(rows))
            if isinstance(part.learner, TreeLearner):
                batches: Iterator[Piece] = (
                    _exact(part, each, inside) for each in np.split(x, range(250, len(x), 250))
                )
            else:
                usual = ordinary.take(np.argsort(-others[:, at], kind="stable")[:_BACKGROUND])
                batches = _sampled(part, x, part.layout.encoder.encode(usual), inside)
            unlimited = all_of_them and isinstance(part.learner, TreeLearner)
            values, base = _within(np.inf if unlimited else SECONDS / len(model.parts), batches)
            output = _scale(part, inside)(part.learner.probabilities(x[: len(values)]))
            table = pd.DataFrame(values, rows[: len(values)], part.layout.encoder.labels)
            pieces.append(table.reindex(columns=model.labels, fill_value=0.0).assign(base=base, output=output))
    if not pieces:
        raise UnsupportedError(f"The model learned nothing about “{outcome}” for these records.")
    table, learner = pd.concat(pieces).sort_index(), model.parts[0].learner
    unit = f"{getattr(learner, 'output', 'log-odds')} of {outcome.lower()}"
    base, output = table.pop("base").to_numpy(), table.pop("output").to_numpy()
    return Attribution(table, base, output, unit, isinstance(learner, TreeLearner))


def _scale(part: Part, levels: range) -> Callable[[np.ndarray], np.ndarray]:
    """From the levels' probabilities to the outcome on the learner's own scale."""

    def probability(each: np.ndarray) -> np.ndarray:
        return each[:, levels.start : levels.stop].sum(axis=1)

    def log_odds(each: np.ndarray) -> np.ndarray:
        return np.log(probability(each) + 1e-12) - np.log(np.delete(each, levels, axis=1).sum(axis=1) + 1e-12)

    return probability if getattr(part.learner, "output", None) == "probability" else log_odds


def _exact(part: Part, x: np.ndarray, levels: range) -> Piece:
    """Tree SHAP of each output, weighted by the outcome's mean slope between the base value and the record.

    Where the outcome is one output, or a sum of them, the weights are ones and zeros.
    """
    assert isinstance(part.learner, TreeLearner)
    link, scale = part.learner.link, _scale(part, levels)
    found = part.learner.contributions(x, levels).astype(float)
    values, start = found[..., :-1], found[..., -1]
    slopes, nudges = np.zeros(start.shape), 1e-4 * np.eye(start.shape[1])
    for node, weight in zip(*np.polynomial.legendre.leggauss(12), strict=True):
        point = start + (node + 1) / 2 * values.sum(axis=2)
        slopes += (
            weight
            / 2
            * np.column_stack([scale(link(point + h)) - scale(link(point - h)) for h in nudges])
            / 2e-4
        )
    return np.einsum("rof,ro->rf", values, slopes), scale(link(start))


def _sampled(part: Part, x: np.ndarray, usual: np.ndarray, levels: range) -> Iterator[Piece]:
    scale = _scale(part, levels)

    def output(records: np.ndarray) -> np.ndarray:
        return scale(part.learner.probabilities(records.astype(np.float32)))

    explainer = shap.KernelExplainer(output, usual)
    # The explainer draws from NumPy's global generator.
    np.random.seed(0)
    for records in np.split(x, range(10, len(x), 10)):
        values = explainer.shap_values(records, nsamples=6 * x.shape[1] + 32, l1_reg=False, silent=True)
        yield values, np.full(len(values), explainer.expected_value)


def _within(seconds: float, pieces: Iterator[Piece]) -> Piece:
    """As many pieces as the time allows, joined. The clock starts after the first, which loads a library."""
    done = [next(pieces)]
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and (piece := next(pieces, None)):
        done.append(piece)
    return np.concatenate([values for values, _ in done]), np.concatenate([base for _, base in done])
