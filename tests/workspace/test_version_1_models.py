"""Model files that Roadlens 1.0.0 wrote, against what it gave for the same cases.

They were made on every hundredth crash of the sample, with scikit-learn 1.9.1, XGBoost 3.2.0 and torch 2.13.0.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.errors import InputError
from core.explain.shapley import attribute
from core.files import Upload
from core.modelling.learners import LEARNERS
from core.records.ids import field_id
from core.workspace import formats, naming
from core.workspace.storage import file_stem

FOLDER = Path(__file__).with_name("version-1-models")
VARIANTS = ["xgboost-unordered", "boosting-two-levels", "logistic-two-levels", "svm-two-levels"]


@pytest.fixture(scope="module")
def expected():
    with np.load(FOLDER / "expected.npz") as stored:
        return dict(stored)


@pytest.mark.parametrize("name", [*LEARNERS, *VARIANTS])
def test_it_gives_what_it_gave_and_still_does_when_stored_again(workspace, expected, name):
    original = (FOLDER / f"{name}.roadlens").read_bytes()
    workspace.models.folder.mkdir(parents=True)
    (stored := workspace.models.folder / f"{file_stem(name)}.zip").write_bytes(original)
    models = [workspace.models.load(name), workspace.load_model_file(Upload("m", original), "uploaded")]
    assert stored.read_bytes() == original
    naming.rename(workspace, "model", name, "renamed")
    for model in [*models, workspace.models.load("renamed"), workspace.models.load("uploaded")]:
        cases = pd.read_parquet(FOLDER / "cases.parquet").rename(columns=field_id)[model.fields]
        probabilities, predicted = model.predict(cases)
        assert np.allclose(probabilities, expected[f"{name} probabilities"], rtol=0, atol=1e-5)
        assert np.array_equal(predicted, expected[f"{name} predicted"])
        if f"{name} shap" in expected:
            found = attribute(model, cases.head(20), cases)
            assert np.allclose(found.values, expected[f"{name} shap"], rtol=0, atol=1e-5)


def rezipped(data, member, change):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(packed, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, change(source.read(name)) if name.endswith(member) else source.read(name))
    return packed.getvalue()


def refused(name, change):
    """The reason behind the plain message, when a learner's bytes are changed."""
    data = rezipped((FOLDER / f"{name}.roadlens").read_bytes(), "learner-0", change)
    with pytest.raises(InputError) as refusal:
        formats.read_model_file(Upload("m", data))
    return repr(refusal.value.__cause__)


def each_array(change):
    def changed(data):
        np.save(saved := io.BytesIO(), change(np.load(io.BytesIO(data))))
        return saved.getvalue()

    return lambda data: rezipped(data, ".npy", changed)


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [("left_children", 10**8, "Index"), ("right_children", 0, "circle"), ("split_indices", 10**8, "outside")],
)
def test_a_boosted_tree_that_points_astray_is_refused(key, value, reason):
    def change(data):
        stages = json.loads(data)
        stages[0]["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = value
        return json.dumps(stages)

    assert reason in refused("xgboost", change)


@pytest.mark.parametrize("name", ["tree", "forest", "boosting"])
def test_a_scikit_learn_tree_that_points_astray_is_refused(name):
    def change(array):
        for column in {"feature", "feature_idx"} & set(array.dtype.names or ()):
            array[column][0] = 10**8
        return array

    assert "outside" in refused(name, each_array(change))


def test_an_array_of_pickles_or_of_nothing_is_refused():
    assert "pickle" in refused("logistic", each_array(lambda array: array.astype(object)))
    assert "not an array" in refused("tree", each_array(lambda array: np.empty((10**12, 0), array.dtype)))


def test_a_boosting_model_may_hold_more_arrays_than_an_upload_may_hold_files(expected):
    def change(data):
        with zipfile.ZipFile(packed := io.BytesIO(data), "a") as archive:
            for number in range(4500):
                archive.writestr(f"{number}.npy", b"")
        return packed.getvalue()

    data = rezipped((FOLDER / "boosting.roadlens").read_bytes(), "learner-0", change)
    found = formats.read_model_file(Upload("m", data)).probabilities(
        pd.read_parquet(FOLDER / "cases.parquet").rename(columns=field_id)
    )
    assert np.allclose(found, expected["boosting probabilities"], rtol=0, atol=1e-5)


def test_one_array_cannot_stand_for_many():
    def change(data):
        schema = json.loads(data)
        schema["content"]["content"]["estimators_"]["content"] *= 2
        return json.dumps(schema)

    assert "KeyError" in refused("forest", lambda data: rezipped(data, "schema.json", change))
