"""Stored things go by ids: those of format 2 get them on opening, and rewording a label changes none."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from core.base import DATA
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.records.adding import add_files
from core.records.dataset import Selection
from core.records.importing import draft
from core.records.profiles import profile as profiles
from core.records.profiles.profile import Mapping
from core.records.read.uploads import read_files
from core.workspace import naming
from core.workspace.workspace import Workspace

VERSION_2, NAME = Path(__file__).with_name("version-2"), "Paris and Antilles"


@pytest.fixture
def old(tmp_path):
    return Workspace(shutil.copytree(VERSION_2, tmp_path / "old"))


@pytest.fixture(scope="module")
def same_files():
    tables = {path.stem: pd.read_parquet(path) for path in sorted((DATA / "france").iterdir())}
    ids = tables["caracteristiques"].query("dep in ['75', '92', '971', '972']")["Num_Acc"].iloc[::20]
    return [
        Upload(f"{name}.csv", t[t["Num_Acc"].isin(ids)].to_csv(index=False).encode())
        for name, t in tables.items()
    ]


def test_a_report_of_format_2_gives_the_tables_that_it_gave_then(old):
    tables = (each.table.to_csv(index=False) for each in old.document(old.reports.load("r")).exhibits)
    assert "\n".join(tables) == (VERSION_2 / "tables.txt").read_text(encoding="utf-8")


def test_a_migrated_dataset_equals_a_fresh_import_and_can_be_added_to(old, same_files):
    migrated, fresh = (
        old.dataset(NAME),
        draft(read_files(same_files), Mapping(), saved=old.saved_mappings()).build(NAME),
    )
    assert old.saved_mappings()[0].profile == "baac" and "reserved-lane" not in fresh
    # A fresh import has more fields, and these by corrected codes.
    corrected = ["riskiest-manoeuvre", "manoeuvre", "weakest-safety-equipment", "safety-equipment", "road-user"]
    for part in ("table", "people", "districts"):
        then = getattr(migrated, part).drop(columns=corrected, errors="ignore")
        pd.testing.assert_frame_equal(
            then, getattr(fresh, part)[then.columns], check_index_type=False, check_dtype=False
        )
    assert migrated.scale == fresh.scale and migrated.fields["light"] == fresh.fields["light"]
    assert "Import its files again" in make("casualties", Sources(migrated)).note
    assert add_files(migrated, read_files(same_files)).table.equals(migrated.table)


def test_models_and_comparisons_hold_ids_and_survive_a_rename(old):
    recipe = old.cards()["m"].recipe
    assert (recipe.split_by, recipe.leave_out, recipe.selection.values) == (
        "motorcyclist-involved",
        ("weather",),
        {"light": ("daylight",)},
    )
    assert (
        old.latest_comparison(old.dataset(NAME).select(Selection(values={"urban-or-rural": ("urban",)}))) == "c"
    )
    before = old.models.load("m")
    naming.rename(old, "model", "m", "n")
    frame = before.frame(old.dataset(NAME))
    assert (old.models.load("n").probabilities(frame) == before.probabilities(frame)).all()


def test_a_reworded_label_shows_in_what_was_stored_before(old, monkeypatch):
    baac = profiles.bundled_profile("baac")
    light = baac.fields[0]
    codes = {label.replace("Daylight", "By day"): each for label, each in light.codes.items()}
    reworded = light.but(label="Lighting", id="light", codes=codes, ids={"By day": "daylight"})
    monkeypatch.setattr(
        "core.records.dataset.glossary.bundled_profile", lambda _: baac.but(fields=(reworded, *baac.fields[1:]))
    )
    crossed, _, selected, *_ = old.document(old.reports.load("r")).exhibits
    assert (crossed.title, crossed.table["Lighting"][0]) == ("Crashes by lighting and hour", "By day")
    assert "Lighting: By day or Night, lit" in selected.caption


def test_no_bundled_id_is_lost():
    """Rewording a label without giving its id would orphan what users have stored. New ids go in the file."""
    ids = {
        f"{name} {each}"
        for name, profile in profiles.bundled_profiles().items()
        for each in (
            *(each.id for each in (*profile.levels, *profile.rollups, *profile.fields)),
            *(f"{rule.id} {value}" for rule in profile.fields for value in rule.labels),
        )
    }
    assert ids == set(Path(__file__).with_name("bundled-ids.txt").read_text(encoding="utf-8").splitlines())
