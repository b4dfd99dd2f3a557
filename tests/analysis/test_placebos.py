"""Where nothing happened, a claim is made at most one time in ten. Where much did, it is found."""

import pytest

from benchmarks import placebos
from core.records.dataset import Selection
from core.records.importing import import_files


@pytest.fixture(scope="module")
def year(sample):
    return placebos.only(sample, sample["year"] == 2019)


@pytest.fixture(scope="module")
def part(sample):
    return placebos.only(sample, slice(None, None, 8))


def holds(rates):
    alarms, found = rates
    assert alarms <= 0.1 and found >= 0.7, rates


@pytest.mark.parametrize("count", ["crashes", "severe"])
def test_change_in_france(year, count):
    holds(placebos.change(year, count))


@pytest.mark.slow
def test_change_in_brazil(agencies):
    brazil = import_files(agencies.glob("br-prf/*.zip"), "prf")
    holds(placebos.change(brazil))
    holds(placebos.district_change(brazil))


def test_change_by_district(year):
    holds(placebos.district_change(year))


def test_district_verdict(part):
    holds(placebos.district_verdict(part, 20))


@pytest.mark.parametrize("districts", [{}, {"district": ("Paris",)}])
def test_hot_spot(sample, districts):
    holds(placebos.hot_spot(sample.select(Selection(values=districts)), 40))


def test_urban_against_rural(sample):
    holds(placebos.contrast(placebos.only(sample, slice(None, None, 5)), 10))


def test_what_if(part):
    holds(placebos.what_if(part, 12))
