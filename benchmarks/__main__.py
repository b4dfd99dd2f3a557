"""Each side of each row runs in a fresh process, so that its time and peak memory are its own."""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import (
    accuracy,
    browser,
    commands,
    importing,
    modelling,
    placebos,
    schemes,
    sites,
    statistics,
    studies,
    wide,
)
from benchmarks.timing import Timing
from core.base import DATA

_AGENCIES = DATA.parents[1] / "shared/data/agencies"


def _with_memory(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = work(*arguments)
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def apart(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """A function's result and its process's peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_memory, work, *arguments).result()


def print_row(name: str, theirs: Timing, ours: Timing, memory: str = "") -> None:
    ratio = theirs.seconds / ours.seconds
    verdict = f"{ratio:.1f}× faster" if ratio >= 1 else f"{1 / ratio:.2f}× as long"
    cells = (f"{each.seconds:.3g} s{each.quality and ', '}{each.quality}" for each in (theirs, ours))
    print(f"| {name} | {' | '.join(cells)} | {verdict} | {memory} |", flush=True)


def side_by_side(name: str, works: tuple[Callable[..., Timing], ...], *given: Any, rounds: int = 1) -> None:
    """The baseline and Roadlens in turn, and the median round of each."""
    runs = zip(*([apart(work, *given) for work in works] for _ in range(rounds)), strict=True)
    theirs, ours = (sorted(each, key=lambda run: run[0].seconds)[rounds // 2] for each in runs)
    print_row(name, theirs[0], ours[0], f"{theirs[1]:.1f} / {ours[1]:.1f}")


def main() -> None:
    parts = (
        "models",
        "browser",
        "commands",
        "accuracy",
        "growth",
        "wide",
        "studies",
        "statistics",
        "placebos",
        "sites",
        "schemes",
    )
    parser = argparse.ArgumentParser(prog="make bench")
    parser.add_argument("--scale", type=Path, default=DATA / "france", help="a folder of the four BAAC tables")
    parser.add_argument("only", nargs="*", default=parts[:2], help=f"any of {', '.join(parts)}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROADLENS_WORKSPACE"] = f"{folder}/workspace"
        files = apart(importing.as_csv, options.scale, Path(folder, "csv"))[0]
        if set(parts[:2]) & set(options.only):
            print(
                "| Work | Baseline | Roadlens | Ratio | Peak GB, baseline / Roadlens |\n|---|---|---|---|---|"
            )
        if "models" in options.only:
            for name, pair in modelling.ROWS.items():
                side_by_side(name, pair)
        if {"browser", "wide"} & set(options.only):
            apart(importing.prepare_workspace, files)
        if "browser" in options.only:
            for row in browser.rows():
                print_row(*row)
        if "commands" in options.only:
            apart(commands.write_inputs, options.scale, Path(folder))
            print(f"\n{commands.HEADER}")
            for rows in commands.ROWS:
                print(*rows(Path(folder)), sep="\n", flush=True)
        if "accuracy" in options.only:
            accuracy.table(_AGENCIES)
        if "growth" in options.only:
            print("\n| Crashes | Import | Train | Map |\n|---|---|---|---|")
            for share in (1, 3.2):
                print(commands.growth(apart(importing.as_csv, options.scale, Path(folder, "grown"), share)[0]))
        if "wide" in options.only:
            wide.everything(Path(folder))
        if "statistics" in options.only:
            for name, work in statistics.ROWS.items():
                side_by_side(name, (partial(work, False), partial(work, True)))
        if "studies" in options.only:
            studies.honest_scores()
        if "sites" in options.only:
            for size in ((20_000, 50_000), (500_000, 1_000_000)):
                name = f"Corridors: {size[0]:,} segments, {size[1]:,} crashes"
                side_by_side(name, (sites.sliding_window, sites.screening), *size)
        if "schemes" in options.only:
            schemes.table(_AGENCIES / "us-houston/crashes_2016_2022.csv")
        if "placebos" in options.only:
            placebos.table()


if __name__ == "__main__":
    # A fresh process can find its work only in a module with a real name.
    from benchmarks.__main__ import main as named_main

    named_main()
