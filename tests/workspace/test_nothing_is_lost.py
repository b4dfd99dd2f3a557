import json
import shutil
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.errors import InputError, WorkspaceError
from core.exhibits.catalogue import Request
from core.modelling.comparison import Plan, compare
from core.modelling.recipe import Recipe
from core.records.dataset.summary import describe
from core.reports.report import Report
from core.workspace import naming, running, storage
from core.workspace.workspace import Workspace

VERSION_1 = Path(__file__).with_name("version-1")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def command_after(setup, *words):
    script = (
        "import os, sys, pathlib, resource\nfrom core.cli.main import "
        f"main\n{setup}\nsys.exit(main(sys.argv[1:]))"
    )
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, words)], capture_output=True, text=True, check=False
    )


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def half(roadlens, export, tmp_path):
    pd.read_csv(export).head(3000).to_csv(tmp_path / "half.csv", index=False)
    roadlens("import", tmp_path / "half.csv", "--name", "own")


KILLS = {
    "halfway through the bytes": "os.fsync = lambda file: (os.ftruncate(file, 2000), os.kill(os.getpid(), 9))",
    "before the rename": "os.replace = lambda *_: os.kill(os.getpid(), 9)",
    "after the rename": "real = os.replace; os.replace = lambda *both: (real(*both), os.kill(os.getpid(), 9))",
}


@posix
@pytest.mark.parametrize("moment", KILLS)
def test_a_kill_during_a_save_leaves_the_old_or_the_new(half, roadlens, export, moment):
    saved = moment == "after the rename"
    for words in (
        ("import", export, "--name", "new"),
        ("add", "own", export),
        ("train", "own", "--name", "m", "--learner", "tree"),
    ):
        assert command_after(KILLS[moment], *words).returncode == -9
    found = roadlens("list")
    assert (found["datasets"][2:], found["models"]) == ((["new", "own"], ["m"]) if saved else (["own"], []))
    assert roadlens("describe", "own")["crashes"] == 3000, "an addition's first rename only keeps it for Undo"
    assert roadlens("add", "own", export)["crashes"] == 6000
    assert not list((Path(found["workspace"]) / "datasets").glob(".*.partial"))


@posix
def test_a_full_disk_is_a_plain_message_and_loses_nothing(half, roadlens, export):
    done = command_after("resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))", "add", "own", export)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "could not be saved" in done.stderr
    assert roadlens("describe", "own")["crashes"] == 3000


def test_writers_side_by_side_lose_no_update_and_only_one_gets_a_name(workspace):
    def claim(title):
        try:
            return Workspace().reports.save("one name", Report(title=title, dataset="other")) or title
        except WorkspaceError:
            return None

    workspace.pin("sample", Request(name="trend"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: Workspace().pin("sample", Request(name="trend")), range(24)))
        winners = list(filter(None, pool.map(claim, "abcdefgh")))
    assert len(workspace.reports.load("Report 1").items) == 25
    assert winners == [workspace.reports.load("one name").title]


@pytest.mark.parametrize(
    "name", ["../../outside", "/tmp/outside", "C:\\outside", "CON", ".", "-x", "사고 데이터"]
)
def test_no_name_leads_out_of_the_workspace(workspace, tmp_path, name):
    workspace.reports.save(name, Report(title="t", dataset="sample"))
    assert workspace.reports.names() == [name]
    assert [path.parent for path in tmp_path.rglob("*.zip") if path.parent.name != "cache"] == [
        workspace.root / "reports"
    ]
    assert sys.platform == "win32" or stat.S_IMODE(workspace.root.stat().st_mode) == 0o700


def test_a_newer_format_is_refused_and_a_damaged_file_hides_no_other(half, workspace, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", storage.FORMAT + 1)
        workspace.datasets.save("newer", workspace.dataset("own"))
    (workspace.datasets.folder / f"{storage.file_stem('torn')}.zip").write_bytes(b"PK")
    with pytest.raises(WorkspaceError, match="newer Roadlens"):
        workspace.dataset("newer")
    with pytest.raises(InputError, match="damaged"):
        workspace.dataset("torn")
    assert len(workspace.dataset("own")) == 3000


def test_renaming_a_model_keeps_its_reports_working(half, roadlens, workspace):
    for name in ("m", "other"):
        roadlens("train", "own", "--name", name, "--learner", "tree")
    report = workspace.pin("own", Request(name="model-card", model="m"))
    with pytest.raises(WorkspaceError, match="already a model"):
        naming.rename(workspace, "model", "m", "other")
    naming.rename(workspace, "model", "m", "better")
    assert workspace.document(workspace.reports.load(report)).exhibits[0].title == "Model card: better"
    assert naming.dependents(workspace, "model", "better") == ["the report “Report 1”"]


def test_a_killed_comparison_resumes_without_redoing_arms(half, workspace):
    plan = Plan(learners=("tree", "xgboost", "mlp"), strategies=("weights", "smote"))
    name, jobs = (
        running.new_comparison(workspace, workspace.dataset("own"), plan).name,
        workspace.jobs["comparison"],
    )
    jobs.start(name)
    wait_until(lambda: jobs.arms(name))
    jobs._children[name].kill()
    jobs._children[name].wait()
    after_restart, finished = Workspace().jobs["comparison"], jobs.arms(name)
    assert after_restart.status(name).state == "interrupted"
    after_restart.resume_interrupted()
    wait_until(lambda: after_restart.status(name).state != "running")
    arms = after_restart.arms(name)
    # An arm that was done again would have another training time.
    assert len(finished) < len(arms) and all(arms[at] == arm for at, arm in finished.items())
    assert [arm.outcome.scores for arm in arms.values()] == [
        arm.outcome.scores for arm in compare(workspace.dataset("own"), plan).arms
    ]


def test_training_can_be_cancelled_and_leaves_no_model(half, workspace):
    jobs = workspace.jobs["training"]
    jobs.start(
        running.new_training(workspace, workspace.dataset("own"), Recipe(tune_seconds=300), "-slow").name
    )
    wait_until(lambda: jobs.status("-slow").share > 0)
    assert Workspace().jobs["training"].status("-slow").state == "running"
    jobs.cancel("-slow")
    wait_until(lambda: jobs.status("-slow").state != "running")
    assert (jobs.status("-slow").state, workspace.models.names()) == ("cancelled", [])


def test_a_version_1_workspace_opens_whole_with_equal_predictions(tmp_path):
    old, wanted = (
        Workspace(shutil.copytree(VERSION_1, tmp_path / "old")),
        json.loads((VERSION_1 / "expected.json").read_text()),
    )
    dataset = old.dataset("Old crashes")
    found = describe(dataset)
    assert {key: found[key] for key in wanted["describe"]} == wanted["describe"]
    assert (len(dataset.people), len(dataset.left_out), len(dataset.districts), len(dataset.exposure)) == tuple(
        wanted["sizes"]
    )
    assert sorted(old.models.names()) == sorted(wanted["probabilities"])
    for name, probabilities in wanted["probabilities"].items():
        model = old.models.load(name)
        assert np.allclose(model.probabilities(model.frame(dataset).head(5)), probabilities, atol=1e-5), name
    arms = old.jobs["comparison"].comparison("Comparison 1").rows()
    assert {arm["balance"]: arm["metrics"]["g_mean"] for arm in arms} == wanted["g_means"]
    tables = (each.table.to_csv(index=False) for each in old.document(old.reports.load("Report 1")).exhibits)
    assert "\n".join(tables) == (VERSION_1 / "tables.txt").read_text(encoding="utf-8")
    assert [level.label for level in old.saved_mappings()[0].mapping.levels] == list(found["severity"])
