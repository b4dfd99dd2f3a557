"""Why each scored record has its risk, in a few words."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.language import say
from core.modelling.encoding import Coding
from core.modelling.model import Model, Part, encoded

_REASONS, _CANDIDATES = 3, 12


def reasons(model: Model, frame: pd.DataFrame, risks: np.ndarray) -> pd.Series:
    """The fields that move each record's risk of severe furthest from what a typical value would give."""
    codings = sorted(model.parts[0].layout.encoder.codings, key=lambda coding: -coding.strength)[:_CANDIDATES]
    effects = _effects(model, frame, risks, codings)
    texts, codes = list[str](), np.empty(effects.shape, np.int32)
    for at, coding in enumerate(codings):
        own, values = pd.factorize(frame[coding.field], use_na_sentinel=False)
        codes[:, at] = own + len(texts)
        texts += [model.glossary.pair(coding.field, value) for value in values]
    found = None
    for _ in codings[:_REASONS]:
        top = np.arange(len(frame)), abs(effects).argmax(axis=1)
        # Few different amounts occur, so each is worded once.
        which, amounts = pd.factorize((100 * effects[top]).round(1))
        moves = pa.array([say(t"({moved:+.1f} points)") if moved else None for moved in amounts], pa.string())
        reason = pc.binary_join_element_wise(pa.array(texts).take(codes[top]), moves.take(which), " ")
        found = (
            reason if found is None else pc.coalesce(pc.binary_join_element_wise(found, reason, "; "), found)
        )
        effects[top] = 0
    return pd.Series(found, dtype="str").fillna("").set_axis(frame.index)


def _effects(model: Model, frame: pd.DataFrame, risks: np.ndarray, codings: list[Coding]) -> np.ndarray:
    """Records × codings: the risk less what it would be with the field's typical value."""
    effects = np.repeat(risks[:, None], len(codings), axis=1)
    usual = pd.DataFrame([{coding.field: coding.typical_value for coding in codings}])
    for part, rows, share, x in encoded(model.parts, model.card.recipe, frame):
        encoder, own = part.layout.encoder, risks[rows] if (share == 1).all() else _risk(model, part, x)
        for at, field in enumerate(usual):
            changed = own.copy()
            if field in encoder.fields:
                column = encoder.fields.index(field)
                (value,) = encoder.codings[column].encode(usual[field])
                differs = ~np.isnan(x[:, column]) if np.isnan(value) else x[:, column] != value
                if differs.any():
                    cases = x[differs]
                    cases[:, column] = value
                    changed[differs] = _risk(model, part, cases)
            effects[rows, at] -= share * changed
    return effects


def _risk(model: Model, part: Part, x: np.ndarray) -> np.ndarray:
    chances = part.layout.calibrator.apply(part.learner.probabilities(x))
    return chances[:, np.array(part.layout.levels) >= model.scale.severe_from].sum(axis=1)
