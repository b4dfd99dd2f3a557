"""What every learner and every balancing strategy must do."""

import numpy as np
import pytest

from core.errors import UnsupportedError
from core.explain.attribution import explain
from core.files import Upload
from core.modelling.balancing import STRATEGIES
from core.modelling.learners import LEARNERS
from core.modelling.recipe import Recipe
from core.modelling.training import Shared, train
from core.workspace import formats

SHARED = Shared()


def test_the_tables_hold_what_the_command_line_promises():
    assert (len(LEARNERS), len(STRATEGIES)) == (13, 10)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("balance", STRATEGIES)
def test_every_pair_learns_and_gives_probabilities(small, learner, balance):
    model = train(small, Recipe(learner=learner, balance=balance), shared=SHARED)
    held_out = model.unseen(small)
    probabilities, predicted = model.predict(model.frame(held_out))
    assert probabilities.shape == (len(held_out), 3)
    assert probabilities.min() >= 0
    assert np.allclose(probabilities.sum(axis=1), 1)
    scores = model.card.outcome.scores
    assert np.trace(scores.confusion) == (predicted == held_out.level).sum()
    assert scores.metrics["auc_severe"] > 0.62
    assert abs(probabilities[:, 1:].sum(axis=1).mean() - held_out.severe.mean()) < 0.06


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("target", ["levels", "severe"])
def test_a_stored_model_predicts_the_same(small, learner, target):
    model = train(small, Recipe(learner=learner, target=target))
    if LEARNERS[learner].holds_records:
        with pytest.raises(UnsupportedError, match="stays in the workspace"):
            formats.model_file(model)
        loaded = formats.decode_model("m", formats.encode_model(model))
    else:
        loaded = formats.read_model_file(Upload("m.roadlens", formats.model_file(model)))
    frame = model.frame(small)
    assert np.array_equal(loaded.probabilities(frame), model.probabilities(frame))
    assert loaded.card.outcome == model.card.outcome


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("outcome", ["Severe", "Serious", "Fatal"])
def test_shap_values_add_up_to_the_learners_output(small, learner, outcome):
    model = train(small, Recipe(learner=learner), shared=SHARED)
    found = explain(model, small, outcome=outcome, rows=10)
    part = model.parts[0]
    raw = part.learner.probabilities(part.layout.encoder.encode(model.frame(found.records)))
    chance = raw[:, list(model.scale.outcomes()[outcome.lower()].levels)].sum(axis=1)
    wanted = chance if found.attribution.unit.startswith("chance") else np.log(chance / (1 - chance))
    assert np.allclose(found.attribution.base + found.attribution.values.sum(axis=1), wanted, atol=1e-3)
    assert found.attribution.exact == (learner in ("xgboost", "forest", "boosting", "tree"))
    assert found.groups.values.value_counts().to_dict() == {"urban": 5, "rural": 5}


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_setting_that_tuning_tries_reaches_the_learner(small, learner):
    def predictions(settings):
        model = train(small, Recipe(learner=learner, settings=settings), shared=SHARED)
        return model.probabilities(model.frame(small))

    usual = predictions({})
    for name, (low, _) in LEARNERS[learner].space.items():
        assert not np.array_equal(predictions({name: low + 1 if isinstance(low, int) else low}), usual), name
