"""A model file from elsewhere can only predict, and a downloaded one holds no records."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from core.errors import InputError, WorkspaceError
from core.files import Upload
from core.modelling.learners import LEARNERS
from core.modelling.problem import pose
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.workspace import formats
from core.workspace.storage import pack


def load(members):
    return formats.read_model_file(Upload("m.roadlens", pack("model", "m", members)))


def members_of(dataset, learner):
    return formats.encode_model(train(dataset, Recipe(learner=learner)))


def changed(members, member="learner-0", **arrays):
    return members | {member: safetensors.numpy.save(safetensors.numpy.load(members[member]) | arrays)}


def with_tree(members, fields):
    """In place of the model's own trees, one with these fields at its nodes. No probe gives it away."""
    nodes = np.ones(len(fields), np.float32)
    arrays = dict.fromkeys(("cuts", "covers", "missing_left"), nodes) | {"values": 0.1 * nodes[:, None]}
    found = changed(
        members, **arrays, fields=np.array(fields), sizes=np.array([len(fields)]), outputs=np.array([0])
    )
    del found["probes-0"]
    return found


@pytest.fixture(scope="module")
def boosted(small):
    return members_of(small, "xgboost")


@pytest.mark.parametrize("learner", [name for name, entry in LEARNERS.items() if not entry.holds_records])
def test_a_download_holds_no_records(small, learner):
    recipe = Recipe(learner=learner, balance="weights")
    data = formats.model_file(train(small, recipe))
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert sorted(archive.namelist()) == ["card.json", "learner-0", "manifest.json", "parts.json", "probes-0"]
    assert small["reference"][0].encode() not in b"".join(map(archive.read, archive.namelist()))
    loaded, fold = formats.read_model_file(Upload("m", data)), pose(small, recipe).folds[0]
    assert not {len(fold.fit), len(fold.check)} & {
        *each.shape for each in loaded.parts[0].learner.arrays.values()
    }
    records = loaded.parts[0].layout.encoder.encode(loaded.frame(small))
    probes = safetensors.numpy.load(archive.read("probes-0"))["x"]
    assert not {row.tobytes() for row in probes} & {row.tobytes() for row in records}


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("learner", ["xgboost", "forest", "mlp"])
def test_a_pickle_is_never_opened(small, tmp_path, learner):
    payload = pickle.dumps(Touches(tmp_path / "ran"))
    for attempt in (
        lambda: load(members_of(small, learner) | {"learner-0": payload}),
        lambda: formats.read_model_file(Upload("m", payload)),
    ):
        with pytest.raises(InputError):
            attempt()
    assert not (tmp_path / "ran").exists()


def test_a_learner_other_than_the_one_named_is_refused(small, boosted):
    with pytest.raises(InputError):
        load(members_of(small, "logistic") | {"learner-0": boosted["learner-0"]})


@pytest.mark.parametrize(
    "fields",
    [
        [10**8, -1, -1],
        [0, -1],
        [0, 0, -1],
        [-1, 0, -1],
        [-1, -1, -1],
        [0.5, -1, -1],
        [0, *[0, -1] * 300, -1, -1],
    ],
    ids=["no such field", "a child short", "two short", "its own child", "loose", "not whole", "too deep"],
)
def test_an_unsound_tree_is_refused(boosted, fields):
    assert load(with_tree(boosted, [0, 1, -1, -1, -1])).name == "m"
    with pytest.raises(InputError):
        load(with_tree(boosted, fields))


@pytest.mark.parametrize("name", ["sizes", "outputs", "covers"])
@pytest.mark.parametrize("number", [-1, 10**8])
def test_a_tree_out_of_place_is_refused(boosted, name, number):
    with pytest.raises(InputError):
        load(changed(with_tree(boosted, [0, -1, -1]), **{name: np.array([number])}))


def test_a_model_that_a_library_would_make_predict_otherwise_is_refused_naming_the_library(boosted):
    drifted = changed(boosted, base=safetensors.numpy.load(boosted["learner-0"])["base"] + 0.01)
    with pytest.raises(InputError, match="damaged"):
        load(drifted)
    card = json.loads(boosted["card.json"])
    card["versions"]["xgboost"] = "3.0.0"
    older = {"card.json": json.dumps(card).encode()}
    assert load(boosted | older).card.versions["xgboost"] == "3.0.0"
    with pytest.raises(WorkspaceError, match=r"no longer predicts .* with xgboost 3\.0\.0 \(now "):
        load(drifted | older)


@pytest.mark.slow
def test_damaged_model_files_load_or_are_refused_and_never_crash():
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("fuzz_models.py"), "25"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    results = json.loads(done.stdout)
    assert results["refused"] > 60 and results["loaded"] > 20
