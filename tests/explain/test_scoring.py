"""New records score as they would in the dataset, whatever outcome columns they lack."""

import numpy as np
import pandas as pd
import pytest

from core.base import DATA
from core.errors import InputError, UnsupportedError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.explain import case
from core.explain.scenarios import Scenarios
from core.explain.scoring import score_files
from core.files import Upload
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.importing import import_files
from core.records.read import read_files
from core.workspace import running


def uploads(frames):
    return [Upload(f"{at}.csv", frame.to_csv(index=False).encode()) for at, frame in enumerate(frames)]


def tables_of(name, agencies):
    if name == "baac":
        tables = [pd.read_parquet(path) for path in sorted((DATA / "france").iterdir())]
        return [each[each["Num_Acc"].isin(tables[0]["Num_Acc"][::40])] for each in tables]
    pattern = {"stats19": "gb-stats19-2024/*.csv", "prf": "br-prf/*.zip", "ansr": "pt-ansr/listagem*"}[name]
    tables = [table.frame(range(len(table))) for table in read_files(sorted(agencies.glob(pattern))).tables]
    return tables if tables[1:] else [tables[0][:3000]]


@pytest.mark.parametrize("name", ["baac", "stats19", "prf", "ansr"])
def test_each_bundled_format_scores_alike_without_its_outcome_columns(agencies, name):
    tables = tables_of(name, agencies)
    dataset = import_files(uploads(tables), name)
    model, profile = train(dataset, Recipe(learner="logistic")), dataset.about.profile
    outcomes = {*profile.outcomes, *(*profile.aliases.get(each, ()) for each in profile.outcomes)}
    bare = [each.drop(columns=outcomes, errors="ignore") for each in tables]
    assert profile.id == name and sum(each.shape[1] for each in bare) < sum(each.shape[1] for each in tables)
    found = score_files(model, uploads(bare[::-1]))
    assert not found.missing
    expected = model.probabilities(model.frame(dataset))
    assert np.allclose(np.sort(found.table.filter(regex="^p_"), axis=0), np.sort(expected, axis=0), atol=1e-6)


def test_unreadable_cells_are_reported_and_an_empty_row_has_no_score(export):
    model = train(import_files([export], "own"), Recipe(learner="tree"))
    rows = pd.read_csv(export, dtype=str).head(4).drop(columns="Severity")
    rows.loc[1, "Hour"] = "banana"
    rows.iloc[2, 1:] = None
    found = score_files(model, uploads([rows]))
    assert found.unreadable == {"Time": ["banana"]} and found.unscored == 1
    assert found.table["predicted"].isna().tolist() == [False, False, True, False]


def test_a_comparison_on_records_that_have_since_grown_keeps_no_model(export, roadlens, workspace, tmp_path):
    pd.read_csv(export)[:3000].to_csv(tmp_path / "half.csv", index=False)
    roadlens("import", tmp_path / "half.csv", "--name", "own")
    roadlens("compare", "own", "--name", "c", "--learners", "tree", "--balance", "none")
    comparison, before = workspace.jobs["comparison"].comparison("c"), workspace.dataset("own")
    kept = train(before, running.best_recipe(comparison, before))
    assert kept.card.outcome.scores.metrics == comparison.best()[1].scores.metrics
    roadlens("add", "own", export)
    with pytest.raises(UnsupportedError, match="has changed since"):
        running.best_recipe(comparison, grown := workspace.dataset("own"))
    for name in ("comparison", "scores"):
        assert "has changed since" in make(name, Sources(grown, kept, comparison)).caption
        assert "has changed since" not in make(name, Sources(before, kept, comparison)).caption


def test_scenarios_stay_with_their_crash_and_a_name_is_not_reused():
    day, night = {"light": "daylight", "lanes": 2.0}, {"light": "night-lit", "lanes": None}
    stored = Scenarios().kept("Dark", day, day | {"light": "night-unlit"})
    stored = Scenarios.model_validate_json(stored.model_dump_json())
    assert list(stored.of(day)) == ["Dark"] and not stored.of(night)
    assert stored.starts({"Typical": night}) == {"Typical": night, "The crash of “Dark”": day}
    with pytest.raises(InputError, match="already a scenario"):
        stored.kept(" Dark ", night, night)


def test_what_moved_gives_each_kind_of_road_its_own_figure(sample, sample_model):
    sources, before = Sources(sample, sample_model), case.typical(sample_model, sample)
    after = before | {"light": "night-unlit"}
    both = make("scenarios", sources, named={"a": before, "b": after}).table["All severe (%)"].to_numpy()
    found = make("what-moved", sources, before=before, after=after)
    urban, rural = found.table.iloc[0, 1:]
    assert [urban, rural] == pytest.approx(both[1::2] - both[::2], abs=0.11)
    assert (
        found.title
        == f"Light moves it by {urban:+.1f} points on urban roads and {rural:+.1f} points on rural roads"
    )
