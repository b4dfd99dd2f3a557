"""Importing the four BAAC tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from core.modelling.training import train
from core.records.dataset import Dataset
from core.records.importing import draft
from core.records.profiles.profile import Mapping
from core.records.read.uploads import read_files
from core.workspace.workspace import Workspace


def as_csv(source: Path, folder: Path, share: float = 1) -> list[Path]:
    """The tables as CSV files, thinned evenly, or repeated under new ids."""
    folder.mkdir(exist_ok=True)
    for path in source.glob("*.parquet"):
        table, target = pd.read_parquet(path), folder / f"{path.stem}.csv"
        ids = table["Num_Acc"].astype("int64")
        for copy in range(int(np.ceil(share))):
            rows = table.assign(Num_Acc=ids + copy * 10**12)[ids % 100 < 100 * (share - copy)]
            rows.to_csv(target, index=False, header=not copy, mode="a" if copy else "w")
    return sorted(folder.glob("*.csv"))


def store(files: list[Path], name: str = "large") -> Dataset:
    return Workspace().import_draft(draft(read_files(files), Mapping()), name, replace=True)


def prepare_workspace(files: list[Path]) -> None:
    workspace = Workspace()
    store(files)
    workspace.models.save("m", train(workspace.dataset("sample"), name="m"))
