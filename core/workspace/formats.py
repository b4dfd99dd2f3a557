"""Datasets and models as the members of a zip: JSON, Parquet and safetensors. No pickles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic import TypeAdapter

from core.errors import InputError, UnsupportedError, WorkspaceError, reading
from core.files import Upload
from core.language import say
from core.modelling.learners import LEARNERS
from core.modelling.learners.base import Arrays, Learner
from core.modelling.metrics import METRICS
from core.modelling.model import Card, Layout, Model, Part, library_versions
from core.modelling.training import check_recipe
from core.records.dataset import About, Dataset
from core.workspace.members import Members, frame_in
from core.workspace.storage import pack, unpack

MODEL_SUFFIX = ".roadlens"
_FRAMES = ("table", "people", "districts", "left_out", "faults")
_PROBES = 32
# Well above rounding in single precision, and well below what a page shows.
_DRIFT = 1e-4


def encode_dataset(dataset: Dataset) -> Members:
    """Its frames and its description."""
    frames = {f"{name}.parquet": frame for name in _FRAMES if (frame := getattr(dataset, name)) is not None}
    return frames | {"about.json": dataset.about.model_dump_json().encode()}


def decode_dataset(name: str, members: Members) -> Dataset:
    """The reverse."""
    frames = {part: frame_in(members, f"{part}.parquet") for part in _FRAMES if f"{part}.parquet" in members}
    return Dataset(name, About.model_validate_json(members["about.json"]), **frames)


def encode_model(model: Model) -> Members:
    """Its arrays, card and layouts, with probes of its predictions."""
    members = {}
    for at, part in enumerate(model.parts):
        members[f"learner-{at}"] = safetensors.numpy.save(part.learner.arrays)
        # Which of several equally near records is a neighbour may differ between systems, and is no fault.
        if not LEARNERS[model.card.recipe.learner].holds_records:
            x = part.layout.encoder.invented(_PROBES)
            probes = {"x": x, "probabilities": np.ascontiguousarray(part.learner.probabilities(x))}
            members[f"probes-{at}"] = safetensors.numpy.save(probes)
    members["card.json"] = model.card.model_dump_json().encode()
    members["parts.json"] = TypeAdapter(list[Layout]).dump_json([part.layout for part in model.parts])
    if model.trained_on is not None:
        members["trained-on.parquet"] = pd.DataFrame({"crash": model.trained_on})
    return members


def decode_model(name: str, members: Members) -> Model:
    """The reverse, refused if the probes no longer hold."""
    card, parts = Card.model_validate_json(members["card.json"]), []
    check_recipe(card.recipe)
    for at, layout in enumerate(TypeAdapter(list[Layout]).validate_json(members["parts.json"])):
        learner = LEARNERS[card.recipe.learner].make(layout.task(card.recipe, card.outcome.scale))
        learner.hold(safetensors.numpy.load(members[f"learner-{at}"]))
        if probes := members.get(f"probes-{at}"):
            _require_as_saved(name, card, learner, safetensors.numpy.load(probes))
        parts.append(Part(layout, learner))
    known = "trained-on.parquet" in members
    return Model(
        name, card, parts, frame_in(members, "trained-on.parquet")["crash"].to_numpy() if known else None
    )


def _require_as_saved(name: str, card: Card, learner: Learner, probes: Arrays) -> None:
    """Libraries are not held back, so a release that changed a prediction must not go unnoticed."""
    found = learner.probabilities(probes["x"][:_PROBES])
    if np.allclose(found, probes["probabilities"].reshape(found.shape), rtol=0, atol=_DRIFT):
        return
    now = library_versions()
    others = {name: then for name, then in card.versions.items() if now.get(name, then) != then}
    changed = [say(t"{name} {then} (now {now[name]})") for name, then in others.items()]
    if not changed:
        raise ValueError("other predictions from the same libraries")
    raise WorkspaceError(
        t"“{name}” no longer predicts as it did when it was trained, with {changed:and}. "
        t"Upgrade Roadlens, or train it again."
    )


def model_file(model: Model) -> bytes:
    """A model to pass on. It holds no crash record, and no trace of which crashes it was trained on."""
    if LEARNERS[model.card.recipe.learner].holds_records:
        raise UnsupportedError(
            t"A nearest-neighbours model is its training records, so it stays in the workspace."
        )
    return pack("model", model.name, encode_model(replace(model, trained_on=None)), squeeze=True)


def read_model_file(upload: Upload) -> Model:
    """A model from elsewhere, which is not trusted."""
    name, members = unpack("model", upload)
    members.pop("trained-on.parquet", None)
    with reading(upload.name, t"a Roadlens model"):
        model = decode_model(name, members)
        if not _hangs_together(model):
            raise InputError(t"“{upload.name}” is damaged: its parts do not fit together. Download it again.")
    return model


def _hangs_together(model: Model) -> bool:
    """Whether the pages can rely on a model from elsewhere: its sizes agree, and it predicts."""
    outcome, levels = model.card.outcome, len(model.scale.levels)
    scores, numbers = outcome.scores, {each.id: each.number for each in model.card.fields}
    sizes = {len(model.scale.labels), len(outcome.before), len(outcome.after), *np.shape(scores.confusion)}
    fits = [0 < model.scale.severe_from == scores.severe_from < levels, sizes == {levels}]
    fits += [any(map(any, scores.ranked)), len(scores.calibration) > 0]
    fits += [scores.metrics.keys() == scores.draws.keys() == METRICS.keys()]
    for layout in (part.layout for part in model.parts):
        fits.append(
            list(layout.levels) == sorted(set(layout.levels) & set(range(levels))) and min(layout.before) > 0
        )
        fits += [
            numbers[c.field] != bool(c.categories) and len(c.scores) == c.size for c in layout.encoder.codings
        ]
        case = {coding.field: coding.typical_value for coding in layout.encoder.codings}
        probabilities = model.probabilities(pd.DataFrame([case], columns=model.fields))
        fits.append(bool(np.isclose(probabilities.sum(), 1)))
    return bool(model.parts) and all(fits)
