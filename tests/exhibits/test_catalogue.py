"""Every exhibit, on rich, bare, tiny and hostile records: a sound result or a plain reason."""

import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from core.errors import InputError
from core.exhibits.catalogue import make
from core.exhibits.draw.webmap import web_map
from core.exhibits.exhibit import Sources
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.dataset import Selection
from core.records.importing import import_files
from core.records.samples import simulated_portugal
from core.reports.figures import standalone
from core.reports.tables import exhibit_csv


def check(exhibit):
    go.Figure(standalone(exhibit))
    assert re.search(r"Source: (.*Selection: .*n = |Elvik)", exhibit.caption)
    assert not re.search(r"\bnan\b|\binf\b", " ".join([exhibit.title, *exhibit.findings]))


@pytest.fixture(scope="module")
def rich(ready):
    return ready(simulated_portugal(30_000))


def test_every_exhibit_draws_and_is_marked_as_simulated(every, rich):
    found = every(rich)
    # The simulation has no people. `test_casualties` has the exhibits that need them.
    assert all("lacks" in found.pop(name) for name in ("casualties", "age-and-sex", "age-group", "collisions"))
    # Nor schemes or costs, which `test_schemes` gives. The power model uses no records.
    assert all(
        "Schemes page" in found.pop(name)
        for name in ("scheme-effect", "scheme-split", "scheme-table", "appraisal")
    )
    check(found.pop("speed-change"))
    for name, exhibit in found.items():
        assert not isinstance(exhibit, str), (name, exhibit)
        check(exhibit)
        assert "SIMULATED" in standalone(exhibit)["layout"]["title"]["subtitle"]["text"]
        assert b"SIMULATED" in exhibit_csv(exhibit) or exhibit.table.empty
        assert not re.search(r"[a-z]_[a-z]", " ".join([exhibit.title, *map(str, exhibit.table)])), name
        assert len(exhibit.table) < 6000, "a table holds aggregates, not records"


@pytest.mark.parametrize("narrow", ["district", "level", "record"])
def test_narrow_selections_give_a_result_or_a_reason(every, rich, narrow):
    dataset = rich.dataset
    selected = {
        "district": dataset.select(Selection(values={"District": ("Beja",), "Urban or rural": ("Rural",)})),
        "level": dataset.where(dataset.level == 0),
        "record": dataset.where(np.array([5])),
    }[narrow]
    found = every(Sources(selected, rich.model, rich.comparison))
    assert not isinstance(found["severity"], str)
    for exhibit in (each for each in found.values() if not isinstance(each, str)):
        check(exhibit)


def test_a_model_of_fatal_crashes_does_not_call_them_severe(every, rich):
    model = train(rich.dataset, Recipe(target="fatal"))
    found = every(Sources(rich.dataset, model, rich.comparison))
    for name in ("scores", "scenarios", "field-sweep", "waterfall", "all-crashes"):
        assert "fatal" in found[name].title and "severe" not in found[name].title
        assert "Severe means fatal" in found[name].caption


def test_the_leakage_panel_says_when_it_uses_part_of_the_selection(small, monkeypatch):
    urban = small.select(Selection(values={"Urban or rural": ("Urban",)}))
    assert f"n = {urban.size}." in make("leakage", Sources(urban)).caption
    monkeypatch.setattr("core.exhibits.why.comparisons.MOST_FOR_LEAKAGE", 600)
    assert f"n = 600 drawn at random from {urban.size}." in make("leakage", Sources(urban)).caption


def test_a_bare_file_is_told_which_column_it_lacks(ready, every, export, tmp_path):
    pd.read_csv(export)[["Severity", "Crash type", "Weather"]].to_csv(tmp_path / "bare.csv", index=False)
    found = every(ready(import_files([tmp_path / "bare.csv"], "bare")))
    for name, need in {
        "trend": "a date column",
        "district-map": "a district column",
        "heat-map": "coordinates",
        "contrasts": "an urban/rural column",
    }.items():
        assert need in found[name]
    assert found["importance"].title == "“Crash type” weighs most overall"


def test_labels_stay_text_in_figures_and_tooltips(ready, every, hostile):
    for exhibit in (each for each in every(ready(hostile)).values() if not isinstance(each, str)):
        assert "<img" not in go.Figure(standalone(exhibit)).to_json(engine="json").replace("\\u003c", "<")
        if exhibit.map:
            page = web_map(exhibit.map, exhibit.map.layers[0]).get_root().render()
            assert "<img" not in page and "u003cimg" not in page and "A49Z" not in page
            assert not re.search(r'(src|href)="http', page)


def test_a_map_asks_for_tiles_only_when_told_to(rich):
    view = make("district-map", rich).map
    assert "L.tileLayer(" not in web_map(view, view.layers[0]).get_root().script.render()
    assert (
        "127.0.0.1/t"
        in web_map(view, view.layers[0], tiles="http://127.0.0.1/t/{z}/{x}/{y}").get_root().render()
    )
    with pytest.raises(InputError, match="tile server"):
        web_map(view, view.layers[0], tiles="http://127.0.0.1/{z}/{{7*7}}")


def test_wrong_settings_are_named(rich):
    for name, settings, message in [
        ("trend", {"colour": "red"}, "no “trend” setting"),
        ("crosstab", {}, "needs the setting"),
        ("ranking", {"top": "many"}, "will not do"),
    ]:
        with pytest.raises(InputError, match=message):
            make(name, rich, **settings)
