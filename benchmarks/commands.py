"""Whole commands, start-up included, on inputs that no profile describes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from benchmarks.importing import as_csv
from core.analysis.factors import odds_ratios
from core.base import DATA
from core.records.ids import DATE, DISTRICT, LAT, LON, SEVERITY
from core.records.samples import sample
from core.workspace.workspace import Workspace

HEADER = "| Work | Baseline | Roadlens | Ratio | Ratio of processor time |\n|---|---|---|---|---|"
_FRANCE = (-5, 42, 8.5, 51.2)
_BYTES = 1 if sys.platform == "darwin" else 1024  # In the system's unit of peak memory.


@dataclass(frozen=True)
class Run:
    seconds: float
    processor: float
    gigabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s ({self.processor:.3g} s, {self.gigabytes:.1f} GB)"


def run(module: str, *words: object) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed:
        child = subprocess.Popen([sys.executable, "-m", module, *map(str, words)], stdout=printed)
        _, child.returncode, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, child.args)
        printed.seek(0)
        return Run(
            seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * _BYTES / 1e9, printed.read().strip()
        )


def ours(*words: object) -> Run:
    return run("core.cli", *words, "--json")


def usual(*words: object) -> Run:
    return run("benchmarks.usual", *words)


def row(name: str, theirs: Run, own: Run, quality: str = "") -> str:
    ratios = (theirs.seconds / own.seconds, theirs.processor / own.processor)
    verdicts = (f"{ratio:.1f}× as fast" if ratio >= 1 else f"{1 / ratio:.1f}× as long" for ratio in ratios)
    return f"| {name} | {theirs} {theirs.printed * bool(quality)} | {own} {quality} | {' | '.join(verdicts)} |"


def write_inputs(scale: Path, here: Path) -> None:
    """The tables as CSV; the same as one flat file, whole and for 2016-17; and made-up districts."""
    ours("import", *as_csv(scale, here / "tables"), "--name", "tables", "--replace")
    dataset = Workspace().dataset("tables")
    fields = [f for f in dataset.features if dataset.fields[f].group != "time" or dataset.fields[f].number]
    flat = {"Crash id": np.arange(len(dataset)), "Date": dataset[DATE].dt.date}
    flat |= {"Severity": dataset.banded(SEVERITY)}
    flat |= {dataset.label(f): dataset[f] if dataset.fields[f].number else dataset.banded(f) for f in fields}
    table = pd.DataFrame(flat)
    table.to_csv(here / "flat.csv", index=False, float_format="%g")
    table[dataset[DATE].dt.year.isin([2016, 2017])].to_csv(here / "2016-17.csv", index=False, float_format="%g")
    terms = [*odds_ratios(dataset)["field"].unique(), SEVERITY, DISTRICT, "urban-or-rural"]
    banded = {field: dataset.banded(field) for field in terms}
    pd.DataFrame(banded).rename(columns=dataset.label).to_parquet(here / "terms.parquet")

    points = sample().frame([LON, LAT]).dropna().drop_duplicates()
    points = points[shapely.contains_xy(shapely.box(*_FRANCE), points[LON], points[LAT])]
    for count in (300, 3000):
        cells = shapely.voronoi_polygons(shapely.multipoints(points.sample(count, random_state=0).to_numpy()))
        shapes = shapely.segmentize(shapely.clip_by_rect(shapely.get_parts(cells), *_FRANCE), 0.02)
        names = [f"Ward {at}" for at in range(len(shapes))]
        gpd.GeoDataFrame({"name": names}, geometry=shapes, crs=4326).to_file(here / f"{count}.geojson")


def importing(here: Path) -> Iterator[str]:
    for name, files in {"tables": sorted(here.glob("tables/*")), "flat": [here / "flat.csv"]}.items():
        yield row(f"Import, {name}", usual("read", *files), ours("import", *files, "--name", name, "--replace"))


def eight_combinations(here: Path) -> Iterator[str]:
    ours("import", here / "2016-17.csv", "--name", "years", "--replace")
    own = ours(
        "compare", "years", "--learners", "forest,xgboost", "--balance", "none,weights,undersample,smote"
    )
    best = max(
        each["metrics"]["g_mean"] for each in json.loads(own.printed)["rows"] if each["balance"] != "threshold"
    )
    yield row("Compare eight", usual("compare", here / "2016-17.csv"), own, f"best G-mean {best:.3f}")


def modelling(here: Path) -> Iterator[str]:
    flat, model, scored = here / "flat.csv", here / "usual.json", here / "scored.csv"
    own = ours("train", "flat", "--name", "flat", "--replace")
    area = json.loads(own.printed)["metrics"]["auc_severe"]
    yield row("Train", usual("train", flat, model), own, f"AUC {area:.3f}")
    yield row("Score", usual("score", flat, model, scored), ours("score", "flat", flat, "-o", scored))
    compared = ours("compare", "flat", "--learners", "xgboost,forest", "--balance", "none,smote")
    yield row("Compare, against one training", own, compared)


def regression(here: Path) -> Iterator[str]:
    yield row(
        "Odds ratios", usual("odds_ratios", here / "terms.parquet"), ours("show", "tables", "odds-ratios")
    )


def districts(here: Path) -> Iterator[str]:
    files, found = sorted((DATA / "france").iterdir()), []
    for count in (300, 3000):
        found.append(
            {
                "import": ours(
                    "import", *files, "--boundaries", here / f"{count}.geojson", "--name", "wards", "--replace"
                ),
                "odds ratios": ours("show", "wards", "odds-ratios"),
                "report": ours("report", "wards", "-o", here / "report.html"),
            }
        )
    for name in found[0]:
        yield row(f"3,000 districts against 300: {name}", found[0][name], found[1][name])


def growth(files: list[Path]) -> str:
    imported = ours("import", *files, "--name", "grown", "--replace")
    others = ours("train", "grown", "--name", "grown", "--replace"), ours("show", "grown", "district-map")
    return f"| {json.loads(imported.printed)['crashes']:,} | {' | '.join(map(str, (imported, *others)))} |"


ROWS = (importing, eight_combinations, modelling, regression, districts)
