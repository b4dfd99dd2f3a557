import ast
import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_a_wheel_works_away_from_the_checkout_with_its_data_and_assets(tmp_path):
    target = tmp_path / "installed"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", target, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # Without `site`, the editable install's pointer to the checkout is not read.
    paths = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": paths, "ROADLENS_WORKSPACE": str(tmp_path / "workspace")}

    def roadlens(*words):
        command = [sys.executable, "-S", target / "bin" / "roadlens", *words, "--json"]
        return json.loads(
            subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout
        )

    assert roadlens("describe", "sample")["crashes"] == 106_584
    assert roadlens("train", "sample", "--name", "m", "--to", "2019-02-28")["metrics"]["auc_severe"] > 0.78
    assert "98.06" in (tmp_path / roadlens("report", "sample", "-o", "report.html")["output"]).read_text(
        encoding="utf-8"
    )
    assert "gatherUsageStats = false" in (target / "dashboard" / ".streamlit" / "config.toml").read_text()


def test_every_package_that_the_source_imports_is_declared_and_none_is_held_back():
    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    assert [each for each in declared if re.search("<|==|~=", each)] == []
    imported = set()
    for path in [*(ROOT / package).rglob("*.py") for package in ("core", "dashboard")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                )
                imported |= {name.split(".")[0] for name in names}
    owners = packages_distributions()
    needed = {plain(owners[name][0]) for name in imported - sys.stdlib_module_names - {"core", "dashboard"}}
    assert "numpy" in needed
    assert needed - set(map(plain, declared)) == set()


def test_starting_loads_no_library_that_only_some_results_need():
    script = "import sys, core.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"torch", "xgboost", "sklearn", "shap", "optuna", "dask", "kaleido", "docx"} & {
        *loaded.split()
    } == set()


def test_agencies_files_that_are_there_in_part_fail_and_only_absent_ones_skip(agencies_in, tmp_path):
    with pytest.raises(pytest.skip.Exception):
        agencies_in(tmp_path / "absent")
    with pytest.raises(FileNotFoundError):
        agencies_in(tmp_path)
    (tmp_path / "agencies" / "br-prf").mkdir(parents=True)
    with pytest.raises(AssertionError, match="br-prf is incomplete"):
        agencies_in(tmp_path)
