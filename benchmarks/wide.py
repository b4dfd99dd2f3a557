"""Every page, command and exhibit on a small file, the sample and a large dataset."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import browser
from benchmarks.importing import store
from benchmarks.timing import timed
from core.base import DATA
from core.errors import RoadlensError
from core.exhibits.catalogue import EXHIBITS, make
from core.exhibits.exhibit import Sources
from core.records.simulation import simulate
from core.workspace.workspace import Workspace

DATASETS = ("small", "sample", "large")
PAGES = ("", "map", "map?map=Hot+spots", "sites", "factors", "models", "compare", "explain", "whatif", "data")


def everything(folder: Path) -> None:
    simulate(4000).to_csv(small := folder / "small.csv", index=False)
    store([small], "small")
    files = {
        "small": [small],
        "sample": sorted((DATA / "france").iterdir()),
        "large": sorted(folder.glob("csv/*")),
    }
    seconds = {name: _commands(name, files[name], folder) | _exhibits(name) | _pages(name) for name in DATASETS}
    print(f"\n| Seconds | {' | '.join(DATASETS)} |\n|---|---|---|---|")
    for name, row in pd.DataFrame(seconds).iterrows():
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in row)} |")


def _commands(name: str, files: list[Path], folder: Path) -> dict[str, float]:
    commands = [
        ["import", *files, "--name", "again", "--replace"],
        ["describe", name],
        ["density", name],
        ["train", name, "--name", name],
        ["compare", name, "--learners", "xgboost,forest", "--balance", "none,smote"],
        ["explain", name],
        ["score", name, *files, "-o", folder / "scored.csv"],
        ["report", name, "--model", name, "-o", folder / "report.pdf"],
    ]
    run = partial(subprocess.run, check=True, capture_output=True)
    return {
        f"`roadlens {words[0]}`": timed(partial(run, [sys.executable, "-m", "core.cli", *map(str, words)]))[1]
        for words in commands
    }


def _exhibits(name: str) -> dict[str, float]:
    """Those that need no settings, each with nothing cached."""
    workspace, found = Workspace(), {}
    for exhibit in EXHIBITS:
        with suppress(RoadlensError):
            sources = Sources(replace(workspace.dataset(name)), workspace.models.load(name))
            found[f"`{exhibit}`"] = timed(partial(make, exhibit, sources))[1]
    return found


def _pages(name: str) -> dict[str, float]:
    def visit(address: str) -> None:
        page.goto(address)
        browser.finished(page, "Source:")

    with browser.chromium() as chromium, browser.serving(browser.APP) as address:
        page = chromium.new_page()
        paths = {
            path: f"{address}/{path}{'&' if '?' in path else '?'}dataset={name}&model={name}" for path in PAGES
        }
        return {f"Page /{path}": timed(partial(visit, url))[1] for path, url in paths.items()}
