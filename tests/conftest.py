import contextlib
import io
import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

# The test processes share the cores, and their libraries' threads would only starve each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pandas as pd
import pytest

from core.cli.main import main
from core.errors import UnsupportedError
from core.exhibits.catalogue import EXHIBITS, make
from core.exhibits.exhibit import Sources
from core.explain import case
from core.geography.districts import bundled
from core.modelling.comparison import Plan, compare
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records import samples
from core.records.importing import import_files
from core.records.simulation import simulate
from core.reports.chrome import find_chrome
from core.workspace.workspace import Workspace

AGENCIES = (
    *("br-prf", "de-berlin", "de-muenster", "es-barcelona", "es-madrid", "et-addis", "fr-baac-2020"),
    *("gb-boundaries-bng", "gb-leeds", "gb-sheffield", "gb-stats19-2022", "gb-stats19-2024", "kr-gangnam"),
    *("pt-ansr", "tr-izmir", "us-fars", "us-nyc"),
)


@pytest.fixture(scope="session")
def agencies_in():
    """Only a folder that is not there at all is a reason to skip. One that is unreadable or in part fails."""

    def checked(data):
        try:
            data.lstat()
        except FileNotFoundError:
            pytest.skip("the agencies' own files are not in ../shared/data")
        for name in AGENCIES:
            files = [path for path in (data / "agencies" / name).iterdir() if not path.is_dir()]
            assert files and all(path.read_bytes() for path in files), f"{name} is incomplete"
        return data / "agencies"

    return checked


@pytest.fixture(scope="session")
def agencies(agencies_in):
    return agencies_in(Path(__file__).parents[2] / "shared" / "data")


@pytest.fixture(scope="session")
def chrome():
    if not find_chrome():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    return find_chrome()


@pytest.fixture(scope="session")
def sample():
    return samples.sample()


@pytest.fixture(scope="session")
def sample_model(sample):
    return train(sample)


@pytest.fixture(scope="session")
def small(sample):
    """Every fiftieth real crash."""
    return replace(sample, name="small", table=sample.table.iloc[::50].reset_index(drop=True), people=None)


@pytest.fixture(scope="session")
def simulated():
    return samples.simulated_portugal()


@pytest.fixture(scope="session")
def simulated_model(simulated):
    return train(simulated)


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """An agency's file of 6,000 invented crashes, with enough severe ones to model."""
    frame = simulate(40_000, seed=3)
    frame = frame[frame["Severity"] != "Damage only"].head(6000)
    path = tmp_path_factory.mktemp("files") / "export.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def built_samples(tmp_path_factory):
    return tmp_path_factory.mktemp("samples")


@pytest.fixture
def workspace(tmp_path, monkeypatch, built_samples):
    """Empty but for the samples that earlier tests had to build, which saves building them in each."""
    monkeypatch.setenv("ROADLENS_WORKSPACE", str(root := tmp_path / "workspace"))
    if any(built_samples.iterdir()):
        root.mkdir(0o700)
        shutil.copytree(built_samples, root / "cache")
    yield Workspace()
    for path in (root / "cache").glob("*.zip"):
        if not (built_samples / path.name).exists() and zipfile.is_zipfile(path):
            shutil.copy(path, built_samples)


@pytest.fixture
def roadlens(workspace):
    """Runs a command with --json. Gives its result, or with `fails` its one message."""

    def run(*words, fails=False):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main([*map(str, words), "--json"])
        assert code == (2 if fails else 0), err.getvalue()
        if fails:
            assert not out.getvalue()
            assert len(err.getvalue().splitlines()) == 1
        return err.getvalue() if fails else json.loads(out.getvalue())

    return run


@pytest.fixture(scope="session")
def hostile_files(export):
    """Crashes and boundaries whose labels are markup, a template and a formula. Images point at loopback."""
    label = "<img src=//127.0.0.1:9/x> ![](//127.0.0.1:9/y) A{{7*7}}Z"
    frame = pd.read_csv(export).rename(columns={"Weather": "<img src=x>Sky"})
    frame = frame.replace({"Light": {"Daylight": label, "Night, unlit": "=1+1"}, "District": {"Lisboa": label}})
    outlines = bundled("PT")[["name", "geometry"]].replace({"name": {"Lisboa": label}})
    frame.to_csv(crashes := export.with_name("hostile.csv"), index=False)
    (boundaries := export.with_name("hostile.geojson")).write_text(outlines.to_json())
    return [crashes, boundaries]


@pytest.fixture(scope="session")
def hostile(hostile_files):
    return import_files(hostile_files, "<img src=x>")


def _ready(dataset):
    comparison = compare(
        dataset,
        Plan(
            recipe=Recipe(selection=dataset.selection),
            learners=("tree",),
            strategies=("weights",),
            alphas=(0.1, 0.5),
        ),
    )
    return Sources(dataset, train(dataset), comparison)


def _settings(sources):
    """Some for each exhibit."""
    model, whole = sources.model, sources.dataset.whole
    field = next(label for label in model.fields if label not in ("district", "urban-or-rural"))
    start, (*_, old, new) = case.typical(model, whole), case.choices(model, whole, field)
    district = {"district": sources.dataset["District"].mode()[0] if "District" in whole else "None"}
    settings = {
        "crosstab": {"rows": field},
        "district-trend": district,
        "district-profile": district,
        "appraisal": {"cost": 1e5, "factor": 0.8},
        "sweep": {"setting": "alpha"},
        "scenarios": {"named": {"Before": start, "After": start | {field: new}}},
        "what-moved": {"before": start | {field: old}, "after": start | {field: new}},
        "field-sweep": {"case": start, "field": field},
        "all-crashes": {"field": field, "old": [old], "new": new},
        "leakage": {"learner": "tree", "balance": "oversample"},
    }
    # Through JSON, as a stored report would ask.
    return json.loads(json.dumps({name: settings.get(name, {}) for name in EXHIBITS}))


def _every(sources, settings=None):
    """Each exhibit by name, or the reason why there is none."""
    found = {}
    for name, own in (settings or _settings(sources)).items():
        try:
            found[name] = make(name, sources, **own)
        except UnsupportedError as error:
            found[name] = str(error)
    return found


@pytest.fixture(scope="session")
def ready():
    """Gives a dataset a model and a comparison."""
    return _ready


@pytest.fixture(scope="session")
def every():
    return _every


@pytest.fixture(scope="session")
def settings_of():
    return _settings
