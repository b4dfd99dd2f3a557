import io

import numpy as np
import pandas as pd
import pytest

from core.files import Upload
from core.records.importing import import_files


def _crashes(count=300, seed=0, year=2022):
    random = np.random.default_rng(seed)
    days = np.sort(random.integers(365, size=count))
    return pd.DataFrame(
        {
            "crash_id": [f"{year}-{seed}{number:04}" for number in range(count)],
            "date": (np.datetime64(f"{year}-01-01") + days.astype("timedelta64[D]")).astype(str),
            "time": [f"{minute // 60:02}:{minute % 60:02}" for minute in random.integers(1440, size=count)],
            "district": "Évora",
            "lat": random.uniform(38.5, 38.7, count).round(5),
            "lon": random.uniform(-8.0, -7.7, count).round(5),
            "area": random.choice(["Urban", "Rural"], count),
            "light": random.choice(["Daylight", "Crépuscule", "Dark, unlit"], count),
            "speed_limit": random.choice([30, 50, 90, 120], count),
            "severity": random.choice(["Slight", "Serious", "Fatal"], count, p=[0.7, 0.22, 0.08]),
        }
    )


def _upload(content, name="crashes.csv", **options):
    if isinstance(content, Upload):
        return content
    if isinstance(content, pd.DataFrame):
        saved = io.BytesIO()
        save = {"xlsx": content.to_excel, "parquet": content.to_parquet}.get(
            name.split(".")[-1], content.to_csv
        )
        save(saved, index=False, **options)
        content = saved.getvalue()
    return Upload(name, content.encode() if isinstance(content, str) else content)


def _imported(*contents, **choices):
    uploads = [_upload(content, f"part {chr(ord('a') + at)}.csv") for at, content in enumerate(contents)]
    dataset = import_files(uploads, "test", **choices)
    for table in dataset.about.receipt.tables:
        assert table.merged >= 0
    assert dataset.table["crash"].is_unique
    return dataset


@pytest.fixture(scope="session")
def crashes():
    """Makes a small, clean export, in date order."""
    return _crashes


@pytest.fixture(scope="session")
def upload():
    """Makes an upload of text, bytes or a frame, which is saved in the format that its name gives."""
    return _upload


@pytest.fixture(scope="session")
def imported():
    """Imports frames, texts or uploads."""
    return _imported


@pytest.fixture(scope="session")
def people_of():
    """Makes one to three casualties for each crash, of whom the first is the worst hurt."""

    def make(frame):
        random = np.random.default_rng(len(frame))
        rows = frame.loc[frame.index.repeat(random.integers(1, 4, len(frame)))]
        first = ~rows.index.duplicated()
        return rows.assign(
            severity=rows["severity"].where(first, "Slight"),
            role=np.where(first, "Driver", random.choice(["Passenger", "Pedestrian"], len(rows))),
            sex=random.choice(["Male", "Female"], len(rows)),
            age=random.integers(18, 90, len(rows)),
        ).reset_index(drop=True)

    return make
