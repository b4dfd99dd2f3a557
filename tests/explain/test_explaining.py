import itertools
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import shap
from scipy.special import logit

from core.base import DATA
from core.errors import InputError, UnsupportedError
from core.explain import case
from core.explain.attribution import background, explain
from core.explain.scoring import evaluate, score_files
from core.explain.shapley import attribute
from core.files import Upload
from core.modelling.learners.boosted import XGBoost
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.importing import import_files
from core.records.read.uploads import read_files


def test_shap_values_agree_with_the_shap_package(small, monkeypatch):
    monkeypatch.setattr("core.modelling.learners.boosted._FEW", 0)
    grown, boosters = [], XGBoost.boosters
    monkeypatch.setattr(XGBoost, "boosters", lambda *given: grown.extend(boosters(*given)) or grown)
    model = train(small)
    found, encoder = explain(model, small, rows=200), model.parts[0].layout.encoder
    theirs = shap.TreeExplainer(grown[0])(encoder.encode(model.frame(found.records)))
    assert np.allclose(found.attribution.values[encoder.fields], theirs.values, atol=1e-4)
    assert np.allclose(found.attribution.base, theirs.base_values, atol=1e-4)


def test_only_held_out_records_are_explained_and_the_district_stands_apart(sample, sample_model):
    found = explain(sample_model, sample)
    assert not found.records["crash"].isin(sample_model.trained_on).any()
    assert found.available == sample_model.card.outcome.scores.records
    assert "District" not in found.importance().index
    assert found.place_weights()["urban"] > found.importance()["Urban"].max()


@pytest.mark.parametrize(
    ("split", "pair", "wanted"),
    [
        ("Day or night", (), ["Day (07–20 h)", "Night (20–07 h)"]),
        ("Road user", ("Cyclist", "Pedestrian"), ["Cyclist", "Pedestrian"]),
        ("District", ("Paris",), ["Paris", "All others"]),
    ],
)
def test_any_split(sample, sample_model, split, pair, wanted):
    assert list(explain(sample_model, sample, split=split, pair=pair, rows=50).importance()) == wanted


@pytest.mark.parametrize(
    "recipe", [Recipe(split_by="Urban or rural"), Recipe(ordered=False), Recipe(selector="mrmr", keep=5)]
)
def test_other_recipes_add_up_too(small, recipe):
    found = explain(train(small, recipe), small, outcome="Fatal", rows=60).attribution
    assert np.allclose(found.base + found.values.sum(axis=1), found.output, atol=1e-4)


def test_what_moved_adds_up_and_rare_combinations_are_flagged(sample, sample_model):
    before = case.typical(sample_model, sample)
    after = before | {"collision-type": "head-on", "speed-limit-km/h": 80.0}
    first, second = case.risk(sample_model, case.as_frame(sample_model, [before, after]))
    assert case.what_moved(sample_model, sample, before, after)[
        before["urban-or-rural"]
    ].sum() == pytest.approx(second - first)
    assert second > first
    assert case.rarity(sample_model, sample, before, after) is None
    assert "No crash on urban roads" in case.rarity(
        sample_model,
        sample,
        before,
        before | {"junction": "level-crossing", "road-class": "motorway", "weather": "snow-or-hail"},
    )


@pytest.fixture(scope="module")
def own(export):
    dataset = import_files([export], "own")
    return dataset, train(dataset), pd.read_csv(export)


def scored(model, frame):
    return score_files(model, read_files([Upload("new.csv", frame.to_csv(index=False).encode())]))


def test_new_records_keep_their_order_and_need_no_severity(own):
    dataset, model, frame = own
    rows = [7, 3, 3, 100, 0]
    found = scored(model, frame.iloc[rows].drop(columns="Severity"))
    assert found.table["Id"].tolist() == frame["Id"][rows].astype(str).tolist()
    assert list(found.table)[-6:] == ["p_Minor", "p_Serious", "p_Fatal", "predicted", "flagged", "reasons"]
    assert np.allclose(found.table.filter(like="p_"), model.probabilities(model.frame(dataset))[rows])
    assert not found.warnings()


def test_unseen_values_and_missing_columns_are_reported(own):
    _, model, frame = own
    found = scored(model, frame.head(5).drop(columns="Weather").assign(Light="Eclipse"))
    assert (found.missing, found.unseen) == (["Weather"], {"Light": ["Eclipse"]})
    with pytest.raises(InputError, match="none of the columns"):
        scored(model, pd.DataFrame({"a": [1], "b": [2]}))


@pytest.mark.parametrize("unit", ["crash", "person"])
def test_an_agencys_joined_tables_score_as_the_dataset_does(sample, unit):
    model = train(sample, Recipe(unit=unit, learner="tree"))
    tables = {
        path.name: pd.read_parquet(path).query("Num_Acc <= '201900000200'")
        for path in (DATA / "france").iterdir()
    }
    uploads = [
        Upload(f"{name}.csv", table.drop(columns="grav", errors="ignore").to_csv(index=False).encode())
        for name, table in tables.items()
    ]
    found = score_files(model, read_files(uploads)).table
    assert len(found) == len(tables["usagers.parquet" if unit == "person" else "caracteristiques.parquet"])
    assert np.allclose(
        found.filter(like="p_"), model.probabilities(model.frame(model.records(sample)).head(len(found)))
    )


def test_a_model_is_scored_only_on_records_that_it_has_not_seen(sample, sample_model, simulated):
    assert evaluate(sample_model, sample) == sample_model.card.outcome.scores
    with pytest.raises(UnsupportedError, match="lacks fields"):
        evaluate(sample_model, simulated)


def test_an_older_generations_file_is_scored_as_it_would_be_imported(sample_model):
    new = pd.read_parquet(DATA / "france/caracteristiques.parquet").query("dep in ['01', '10', '75']").head(300)
    old = new.assign(dep=new["dep"].astype(str) + "0", gps="M").drop(columns=["lat", "long"])
    now, then = (scored(sample_model, each).table for each in (new, old))
    assert then["p_Fatal"].equals(now["p_Fatal"]) and then["dep"].tolist() == old["dep"].tolist()


def test_sampled_values_agree_with_the_shap_packages_exact_ones(own):
    dataset = own[0]
    model = train(dataset, Recipe(learner="svm", target="severe", selector="rfe", keep=6))
    part, frame, usual = model.parts[0], model.frame(dataset).head(20), background(model, dataset)

    def log_odds(x):
        return logit(part.learner.probabilities(x.astype(np.float32))[:, 1])

    exact = shap.KernelExplainer(log_odds, part.layout.encoder.encode(usual.head(16)))
    theirs = exact.shap_values(part.layout.encoder.encode(frame), l1_reg=False, silent=True)
    assert attribute(model, frame, usual).values.to_numpy() == pytest.approx(
        theirs, abs=0.1 * abs(theirs).max()
    )


def test_an_explanation_depends_on_neither_the_clock_nor_the_global_generator(own, monkeypatch):
    dataset, model = own[0], train(own[0], Recipe(learner="logistic"))
    state = np.random.get_state()[1].copy()
    first = explain(model, dataset).attribution.values
    assert (np.random.get_state()[1] == state).all()
    monkeypatch.setattr(time, "monotonic", partial(next, itertools.count(step=1000)))
    assert explain(model, replace(dataset)).attribution.values.equals(first)


def test_a_reason_is_the_change_from_giving_that_field_its_usual_value(own):
    _, model, frame = own
    rows = frame.query("`Crash type` == 'Pedestrian run over' and Location == 'Urban'").head(10)
    usual = next(c.typical_value for c in model.parts[0].layout.encoder.codings if c.field == "crash-type")
    found, otherwise = (scored(model, each).table for each in (rows, rows.assign(**{"Crash type": usual})))
    points = (
        found["reasons"].str.extract(r"Crash type: Pedestrian run over \(([-+.\d]+) points\)")[0].astype(float)
    )
    listed = points.notna()  # Only a row's three largest reasons are given.
    expected = 100 * (otherwise["p_Minor"] - found["p_Minor"])
    assert listed.sum() >= 8
    assert points[listed].to_numpy() == pytest.approx(expected[listed].to_numpy(), abs=0.051)
    assert not otherwise["reasons"].str.contains("Crash type").any()
