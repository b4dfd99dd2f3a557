"""SHAP values on the original fields, for any learner and any outcome."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import UnsupportedError, require_choice
from core.language import say
from core.modelling.learners.trees import TreeLearner
from core.modelling.model import Model, Part, shares_of_parts
from core.records.dataset import Levels
from core.text import slug

_BACKGROUND = 16  # Ordinary records that a sampled value is measured against.
_BATCH = 25  # Records sampled at once, which bounds the memory.


@dataclass(frozen=True)
class Attribution:
    """For each record, `base` plus its `values` is the learner's `output`, before calibration."""

    values: pd.DataFrame
    base: np.ndarray
    output: np.ndarray
    unit: str
    exact: bool


def outcomes_of(model: Model) -> dict[str, Levels]:
    """What a model can explain, by id."""
    scale = model.scale
    worse = {scale.levels[1]: Levels(scale.names[1], range(1, 2))}
    return scale.outcomes() if model.card.recipe.target == "levels" else worse


def attribute(
    model: Model, frame: pd.DataFrame, ordinary: pd.DataFrame, outcome: str | None = None
) -> Attribution:
    """The index of `values` gives the rows of `frame` that had a part of the model to themselves."""
    outcomes = outcomes_of(model)
    require_choice(t"outcome", outcome := slug(outcome or next(iter(outcomes))), outcomes)
    (name, levels), pieces = outcomes[outcome], []
    owners, others = (shares_of_parts(model.parts, model.card.recipe, each) for each in (frame, ordinary))
    for at, part in enumerate(model.parts):
        own = [i for i, level in enumerate(part.layout.levels) if level in levels]
        rows = np.flatnonzero(owners[:, at] == 1)
        if own and len(rows):
            inside, encode = range(own[0], own[-1] + 1), part.layout.encoder.encode
            x = encode(frame.take(rows))
            usual = ordinary.take(np.argsort(-others[:, at], kind="stable")[:_BACKGROUND])
            exact = isinstance(part.learner, TreeLearner)
            values, base = _exact(part, x, inside) if exact else _sampled(part, x, encode(usual), inside)
            table = pd.DataFrame(values, rows, part.layout.encoder.fields).reindex(
                columns=model.fields, fill_value=0.0
            )
            pieces.append((table, base, _scale(part, inside)(part.learner.probabilities(x))))
    if not pieces:
        raise UnsupportedError(t"The model learned nothing about “{name}” for these records.")
    tables, bases, outputs = zip(*pieces, strict=True)
    table, as_share = pd.concat(tables), getattr(model.parts[0].learner, "output", None) == "probability"
    unit = t"chance of a {name:lower} outcome" if as_share else t"odds of a {name:lower} outcome (log scale)"
    order = table.index.argsort()
    return Attribution(
        table.take(order), np.concatenate(bases)[order], np.concatenate(outputs)[order], say(unit), exact
    )


def _scale(part: Part, levels: range) -> Callable[[np.ndarray], np.ndarray]:
    """From the levels' probabilities to the outcome on the learner's own scale."""

    def probability(each: np.ndarray) -> np.ndarray:
        return each[:, levels.start : levels.stop].sum(axis=1)

    def log_odds(each: np.ndarray) -> np.ndarray:
        return np.log(probability(each) + 1e-12) - np.log(np.delete(each, levels, axis=1).sum(axis=1) + 1e-12)

    return probability if getattr(part.learner, "output", None) == "probability" else log_odds


def _exact(part: Part, x: np.ndarray, levels: range) -> tuple[np.ndarray, np.ndarray]:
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
        rises = np.column_stack([scale(link(point + h)) - scale(link(point - h)) for h in nudges])
        slopes += weight / 2 * rises / 2e-4
    return np.einsum("rof,ro->rf", values, slopes), scale(link(start))


def _sampled(part: Part, x: np.ndarray, usual: np.ndarray, levels: range) -> tuple[np.ndarray, np.ndarray]:
    """From each ordinary record to this one a field at a time, in a random order and in its reverse.

    shap's own samplers do the same from NumPy's global generator, which every user of a server shares.
    """
    scale, random, width, found = _scale(part, levels), np.random.default_rng(0), x.shape[1], []
    for records in np.split(x, range(_BATCH, len(x), _BATCH)):
        turns = random.random((len(records), len(usual), width)).argsort()
        turns = np.concatenate([turns, width - 1 - turns], axis=1)
        changed = turns[:, :, None] < np.arange(width + 1)[:, None]
        paths = np.where(changed, records[:, None, None], np.tile(usual, (2, 1))[:, None])
        outputs = scale(part.learner.probabilities(paths.reshape(-1, width))).reshape(paths.shape[:-1])
        found.append(np.take_along_axis(np.diff(outputs), turns, axis=2).mean(axis=1))
    return np.concatenate(found), np.full(len(x), scale(part.learner.probabilities(usual)).mean())
