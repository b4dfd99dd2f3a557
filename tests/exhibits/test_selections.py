"""A title, its table and its caption are about the same records, when first made and when run again."""

import io
import re
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from core.errors import UnsupportedError
from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Sources
from core.records.dataset import Selection
from core.records.guess.levels import parse_levels
from core.records.importing import import_files
from core.reports.exports import export_exhibit
from core.reports.report import Item, Report

# These describe the files or a stored model, and their captions say so.
OF_THEIR_OWN = {"receipt", "fields", "excluded", "scores", "per-level", "confusion", "curve", "model-card"}
OF_THEIR_OWN |= {"comparison", "comparison-table", "sweep", "training-time"}
OF_THEIR_OWN |= {"coverage", "blank-fields", "recording-steps"}


def where(**values):
    return Selection(values={field: (value,) for field, value in values.items()})


def random_selection(dataset, seed):
    random, values = np.random.default_rng(seed), {}
    for field in random.choice(["district", "urban-or-rural", "month", "weekday", "light"], 2, replace=False):
        common = dataset[field].value_counts().index[:12]
        values[field] = tuple(random.choice(common, (len(common) + 1) // 2, replace=False))
    period = [{}, {"start": "2020-01-01"}, {"start": "2019-03-10", "end": "2020-08-20"}][seed % 3]
    return Selection(values=values, **period)


@pytest.fixture(scope="module")
def sources(sample, ready):
    return ready(replace(sample, table=sample.table.iloc[::12].reset_index(drop=True), people=None))


@pytest.mark.parametrize("seed", range(3))
def test_every_exhibit_is_about_the_selected_records_alone(sources, every, settings_of, seed):
    whole, selection = sources.dataset, random_selection(sources.dataset, seed)
    records = whole.select(selection)
    # Whatever happened in the crashes that are ruled out must make no difference.
    outside = np.setdiff1d(range(len(whole)), whole.select(selection.but(start=None, end=None)).rows)
    table = whole.table.copy()
    for column in ("severity", "killed", "seriously hurt", "casualties"):
        table.loc[outside, column] = table[column].array.take(outside[::-1])
    settings = settings_of(replace(sources, dataset=records))
    settings = {
        name: each for name, each in settings.items() if name not in (*OF_THEIR_OWN, "site", "speed-change")
    }
    found, again = (
        every(replace(sources, dataset=each), settings)
        for each in (records, replace(whole, table=table).select(selection))
    )
    ruled_out = [
        label for field, kept in selection.values.items() for value, label in whole.labels(field).items()
        if value not in kept and not any(label in whole.labels(field)[each] for each in kept)
    ]  # fmt: skip
    made = {name: each for name, each in found.items() if not isinstance(each, str)}
    assert len(made) > 24
    for name, exhibit in made.items():
        assert not [label for label in ruled_out if re.search(rf"(?i)\b{label}\b(?!-)", exhibit.title)], name
        if not name.startswith("district-") or name == "district-map":
            assert f"Selection: {records.selection.describe(whole.glossary)}." in exhibit.caption, name
            assert exhibit.title == again[name].title, name
            pd.testing.assert_frame_equal(exhibit.table, again[name].table, obj=name)


@pytest.mark.parametrize("seed", range(3))
def test_a_rerun_equals_the_same_chart_made_afresh(sources, settings_of, seed):
    first, second = (random_selection(sources.dataset, 10 * seed + each) for each in (1, 2))
    afresh = [Request(name=name, parameters=each) for name, each in settings_of(sources).items()]
    pinned = [Item(request=each.but(selection=first)) for each in afresh]
    again = Report(title="", dataset="sample", items=pinned).rerun(second)
    districts = second.values.get("district")
    for request, item in zip(afresh, again.items, strict=True):
        if districts and "district" in request.parameters:
            assert item.request.parameters["district"] in districts
        else:
            assert item.request == request.but(selection=second)


def test_a_rerun_follows_the_district_the_period_and_the_area(workspace):
    sample = workspace.dataset("sample")
    paris, years = where(district="Paris"), {"before": "2019", "after": "2020", "region": "main"}
    workspace.pin("sample", Request(name="district-profile", parameters={"district": "Paris"}, selection=paris))
    workspace.pin("sample", Request(name="district-map", parameters={"region": "main"}))
    workspace.pin("sample", Request(name="change-map", parameters=years))
    workspace.pin("sample", Request(name="severe-share"))
    subject = workspace.exhibit("sample", Request(name="severe-share")).subject

    def rerun(selection, name="Report 1"):
        name = workspace.rerun(name, sample.select(selection))
        return name, [item.request for item in workspace.reports.load(name).items]

    name, (profile, districts, _, share) = rerun(where(district="La Réunion"))
    assert name == "Report 1 (District: La Réunion)" and share.parameters == subject
    assert workspace.exhibit("sample", profile).title.startswith("La Réunion")
    assert workspace.exhibit("sample", districts).map.layers[0].names == ["La Réunion"]
    assert rerun(where(district="La Réunion"), name)[0] == "Report 1 (District: La Réunion) 2"
    spring = Selection(start="2020-03-01", end="2020-05-31")
    change = rerun(spring, name)[1][2]
    assert change == Request(name="change-map", selection=spring)
    assert "Mar–May 2020" in workspace.exhibit("sample", change).table


def test_what_a_filter_rules_out_is_not_a_zero(sample):
    july = make("trend", Sources(sample.select(where(month="July"))))
    assert july.table["Month"].tolist() == ["2019-07", "2020-07"] and "January" not in july.title
    urban = Sources(sample.select(Selection(values={"urban-or-rural": ("urban",)})))
    assert [layer.title for layer in make("district-map", urban, by_context=True).map.layers] == ["Urban"]
    assert "Rural" not in make("trend", urban).table
    assert make("crosstab", urban, rows="urban-or-rural").table["Urban or rural"].tolist() == ["Urban"]
    with pytest.raises(UnsupportedError, match="filter on the month"):
        make("change", Sources(sample.select(where(month="July"))), before="2019-01", after="2019-07")


def test_a_map_of_an_overseas_area_is_about_that_area(sample):
    found = make("district-map", Sources(sample), region="Guadeloupe")
    assert set(found.table["District"]) == set(found.map.layers[0].names) == {"Guadeloupe", "Martinique"}
    assert "Paris" not in found.title and "District: Guadeloupe or Martinique" in found.caption


def test_records_dated_by_month_are_captioned_in_whole_months(agencies):
    berlin = import_files(
        (agencies / "de-berlin").iterdir(), "b", severity="UKATEGORIE", levels=parse_levels("3,2,1")
    )
    spring = berlin.select(Selection(start="2019-03-15", end="2019-04-10"))
    assert len(spring) == berlin["month"].isin(["march", "april"]).sum()
    assert "1 Mar 2019 to 30 Apr 2019" in make("severity", Sources(spring)).caption


def test_paris_has_hot_spots_of_its_own_and_their_layers_hold_their_rank(sample):
    paris = Sources(sample.select(where(district="Paris")))
    spots, cells = (
        gpd.read_file(io.BytesIO(export_exhibit(make(name, paris), sample, "geojson")))
        for name in ("hot-spots", "hexagon-map")
    )
    assert spots["Rank"].tolist() == list(range(1, len(spots) + 1)) and len(spots) > 2
    assert cells.groupby("Hot spot's rank")["Crashes"].sum().tolist() == spots["Crashes"].tolist()
