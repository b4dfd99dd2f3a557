"""What Windows and macOS need. Their behaviour is played by stand-ins, so these run anywhere."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from core.errors import UnsupportedError, WorkspaceError
from core.modelling.comparison import Plan
from core.modelling.recipe import Recipe
from core.modelling.trainer import TRAINER
from core.modelling.training import train
from core.reports.report import Report
from core.workspace import running, systems


@pytest.fixture
def held_open(monkeypatch):
    """Windows' refusal to replace or delete a file, for as many tries as `held_open[name]` says."""
    refusals = Counter()

    def guarded(real):
        def call(*paths, **more):
            if refusals[name := Path(paths[-1]).name] > 0:
                refusals[name] -= 1
                raise PermissionError(13, "The file is being used by another process")
            return real(*paths, **more)

        return call

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(systems, "PATIENCE_SECONDS", 1)
    return refusals


def test_a_file_that_is_open_for_a_moment_is_still_replaced_and_deleted(workspace, held_open):
    workspace.reports.save("r", Report(title="old", dataset="sample"))
    (path,) = workspace.reports.folder.glob("*.zip")
    held_open[path.name] = 3
    workspace.reports.update("r", lambda report: report.but(title="new"))
    assert (workspace.reports.load("r").title, held_open[path.name]) == ("new", 0)
    held_open[path.name] = 3
    workspace.reports.delete("r")
    assert (workspace.reports.names(), held_open[path.name]) == ([], 0)


def test_a_file_that_stays_open_is_left_as_it_was_with_a_plain_message(
    workspace, roadlens, held_open, tmp_path
):
    (table := tmp_path / "trend.csv").write_text("hers")
    held_open[table.name] = 10**6
    assert "If another program has it open" in roadlens("show", "sample", "trend", "-o", table, fails=True)
    assert (table.read_text(), list(tmp_path.glob(".*"))) == ("hers", [])

    workspace.reports.save("r", Report(title="old", dataset="sample"))
    held_open[next(workspace.reports.folder.glob("*.zip")).name] = 10**6
    with pytest.raises(WorkspaceError, match="unchanged"):
        workspace.reports.rename("r", "other")
    assert workspace.reports.names() == ["r"]


def test_a_job_survives_its_files_being_read_and_leaves_nothing_to_its_namesake(
    workspace, roadlens, export, held_open
):
    roadlens("import", export, "--name", "own")
    held_open.update({"status.json": 3, "arm-0.json": 3})
    roadlens("compare", "own", "--name", "c", "--learners", "tree", "--balance", "none")
    jobs = workspace.jobs["comparison"]
    assert (jobs.status("c").state, len(jobs.arms("c")), held_open.total()) == ("done", 2, 0)
    held_open["arm-0.json"] = 1
    jobs.delete("c")
    assert len(jobs.arms("c")) == 1
    running.new_comparison(workspace, workspace.dataset("own"), Plan(), "c")
    assert jobs.arms("c") == {}


@pytest.mark.parametrize(("may_leave", "flags"), [(True, 0x0900_0200), (False, 0x0800_0200)])
def test_on_windows_a_job_leaves_its_parents_console_and_where_it_may_its_job_object(
    monkeypatch, may_leave, flags
):
    def popen(command, *, creationflags):
        if creationflags & 0x0100_0000 and not may_leave:
            raise PermissionError(13, "Access is denied")
        return SimpleNamespace(flags=creationflags, wait=int)

    monkeypatch.setattr(systems, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(systems, "subprocess", SimpleNamespace(Popen=popen))
    assert systems.start_apart(["job"]).flags == flags


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_a_job_finishes_after_its_parents_whole_group_is_killed(workspace, roadlens, export):
    roadlens("import", export, "--name", "own")
    running.new_training(workspace, workspace.dataset("own"), Recipe(learner="bayes"), "m")
    script = (
        "import os\nfrom core.workspace.workspace import Workspace\n"
        "(jobs := Workspace().jobs['training']).start('m')\nos.killpg(0, 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], start_new_session=True).returncode == -signal.SIGKILL
    deadline = time.monotonic() + 120
    while workspace.jobs["training"].status("m").state != "done":
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert workspace.models.names() == ["m"]


def test_torch_never_shares_a_process_with_xgboost_even_in_a_script_with_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text("""if True:
        import sys, psutil
        from core.explain.attribution import explain
        from core.modelling.recipe import Recipe
        from core.modelling.training import train
        from core.records.samples import simulated_portugal

        records = simulated_portugal(9000)
        for learner in ("xgboost", "mlp", "boosting"):
            explain(train(records, Recipe(learner=learner, target="severe")), records, rows=4)
        (child,) = [each for each in psutil.Process().children() if "descent" in each.cmdline()[-1]]
        print("xgboost" in sys.modules, "torch" in sys.modules, child.pid)
        if sys.platform == "linux":
            loaded = " ".join(each.path for each in child.memory_maps())
            assert "libtorch" in loaded and "xgboost" not in loaded and "sklearn" not in loaded
    """)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    *loaded, child = done.stdout.split()
    assert loaded == ["True", "False"]
    assert not psutil.pid_exists(int(child))


def test_a_trainer_that_fails_or_dies_is_a_plain_message_and_the_next_fit_is_unharmed(small, monkeypatch):
    recipe = Recipe(learner="mlp")
    usual = train(small, recipe).card.outcome.scores
    with pytest.raises(UnsupportedError, match="could not be trained: dropout"):
        train(small, recipe.but(settings={"dropout": 5}))
    with monkeypatch.context() as killing, pytest.raises(UnsupportedError, match="process stopped"):
        killing.setattr("core.modelling.trainer.send", lambda *_: TRAINER._child.kill())
        train(small, recipe)
    assert train(small, recipe).card.outcome.scores == usual


def test_without_openmp_xgboost_is_a_plain_message(roadlens, monkeypatch):
    def import_module(name):
        raise ValueError("XGBoost Library (libxgboost.dylib) could not be loaded.")

    monkeypatch.setattr("core.modelling.learners.base.import_module", import_module)
    assert "brew install libomp" in roadlens("train", "sample", "--name", "m", fails=True)
