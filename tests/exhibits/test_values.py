"""Exhibits' tables against the same figures worked out from the raw file by other means."""

import io

import geopandas as gpd
import h3
import pandas as pd
import pytest
import shapely
from scipy import stats
from sklearn import metrics

from core.exhibits.catalogue import make
from core.geography.districts import bundled
from core.records.importing import import_files
from core.reports.exports import export_exhibit


@pytest.fixture(scope="module")
def raw(export):
    frame = pd.read_csv(export, parse_dates=["Date"])
    return frame.assign(severe=frame["Severity"] != "Minor", day=frame["Date"].dt.day_name())


@pytest.fixture(scope="module")
def sources(export, ready):
    return ready(import_files([export], "own"))


def table(sources, name, **settings):
    rows = make(name, sources, **settings).rows
    return rows.set_index(rows.columns[0])


def same(ours, theirs):
    assert ours.size == theirs.size
    assert ours.to_numpy(float) == pytest.approx(theirs.reindex_like(ours).to_numpy(float))


def test_counts(sources, raw):
    same(table(sources, "severity"), pd.crosstab(raw["Location"], raw["Severity"]))
    same(table(sources, "crosstab", rows="Light", columns="Weather"), pd.crosstab(raw["Light"], raw["Weather"]))
    same(table(sources, "week"), pd.crosstab(raw["day"], raw["Hour"].map("{:02}".format)))
    severe = raw[raw["severe"]]
    same(table(sources, "timing", by="Weekday", count="severe"), pd.crosstab(severe["day"], severe["Location"]))
    by_month = pd.crosstab(raw["Date"].dt.strftime("%Y-%m"), raw["Location"])
    same(table(sources, "trend", step="month")[["Urban", "Rural"]], by_month)
    years = raw["Date"].dt.year.value_counts()
    assert table(sources, "change").loc["Crashes", ["2022", "2023"]].tolist() == years[[2022, 2023]].tolist()


def test_places(sources, raw):
    ranking = make("ranking", sources, measure="severe-share").rows
    same(ranking["Severe share (%)"], 100 * raw.groupby("District")["severe"].mean())
    same(table(sources, "funnel")["Severe"], raw.groupby("District")["severe"].sum())
    same(table(sources, "change-map")["2023"], raw[raw["Date"].dt.year == 2023]["District"].value_counts())
    cells = pd.Series(map(h3.latlng_to_cell, raw["Latitude"], raw["Longitude"], [5] * len(raw), strict=True))
    same(table(sources, "hexagon-map", resolution=5)["Crashes"], cells.value_counts())
    faro = raw[raw["District"] == "Faro"]
    assert table(sources, "district-trend", district="Faro")["Faro"].sum() == len(faro)
    here = table(sources, "district-profile", district="Faro")["Here (%)"]
    assert here["Urban or rural: Rural"] == pytest.approx(100 * (faro["Location"] == "Rural").mean())


def test_factors(sources, raw):
    shares = make("severe-share", sources, field="Light").rows.set_index(["Group", "Value"])["Share (%)"]
    same(shares, 100 * raw.groupby(["Location", "Light"])["severe"].mean())
    plain = stats.contingency.association(pd.crosstab(raw["Location"], raw["Road type"]))
    assert table(sources, "associations").loc["Urban or rural", "Road type"] == pytest.approx(plain, abs=0.005)


def test_scores(sources):
    model = sources.model
    records = model.unseen(sources.dataset)
    chances, called = model.predict(model.frame(records))
    assert (
        table(sources, "confusion").to_numpy().tolist()
        == metrics.confusion_matrix(records.level, called).tolist()
    )
    assert table(sources, "per-level")["Found"].tolist() == pytest.approx(
        metrics.recall_score(records.level, called, average=None)
    )
    area = metrics.roc_auc_score(records.severe, 1 - chances[:, 0])
    assert table(sources, "scores").loc["Ranking skill", "Value"] == pytest.approx(area, abs=0.001)
    assert metrics.auc(*make("curve", sources).rows.to_numpy().T / 100) == pytest.approx(area, abs=0.003)


def test_a_map_layer_has_each_zones_own_outline(sources):
    for name, key in (("ranking", "District"), ("hexagon-map", "Hexagon")):
        layer = gpd.read_file(
            io.BytesIO(export_exhibit(make(name, sources), sources.dataset, "geojson"))
        ).set_index(key)
        first = layer.index[0]
        centre = (
            h3.cell_to_latlng(first)[::-1]
            if key == "Hexagon"
            else bundled("PT").set_index("name").representative_point()[first].coords[0]
        )
        assert layer.geometry[first].contains(shapely.Point(centre))
