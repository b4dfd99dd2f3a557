"""Which columns of next month's file are the dataset's own under other headers."""

from collections.abc import Iterator

import pandas as pd

from core.records.build.severity import level_of
from core.records.dataset import Dataset
from core.records.guess.keys import guess_key
from core.records.guess.moments import guess_dates
from core.records.guess.roles import guess_context, guess_coordinates, guess_district
from core.records.guess.thresholds import MOST
from core.records.ids import REFERENCE
from core.records.parse import read_keys
from core.records.read import Column, Table


def spare_headers(table: Table, dataset: Dataset) -> list[str]:
    """Those that the dataset's files never had."""
    return [header for key, header in table.headers.items() if key not in dataset.about.receipt.columns]


def renamed(table: Table, lacking: list[str], dataset: Dataset) -> dict[str, str]:
    """The new header of each `lacking` column, where its name or its values leave no doubt."""
    found: dict[str, str] = {}
    if lacking and (spare := spare_headers(table, dataset)):
        others = Table(table.files, table.cells.select(spare), table.origin, table.unusable)
        for old, new in _candidates(others, lacking, dataset, table):
            if old not in found and new not in found.values():
                found[old] = new
    return found


def in_place_of(table: Table, header: str, dataset: Dataset) -> str | None:
    """The spare column that stands where a lacking one stood."""
    before, now = list(dataset.about.receipt.columns), list(table.headers)
    earlier = before[: before.index(table.key(header))]
    anchor = next((key for key in reversed(earlier) if key in now), None)
    at = len(earlier) if anchor is None else now.index(anchor) + len(earlier) - earlier.index(anchor)
    return table.headers[now[at]] if at < len(now) and now[at] not in before else None


def _candidates(spare: Table, lacking: list[str], dataset: Dataset, table: Table) -> Iterator[tuple[str, str]]:
    profile = dataset.about.profile
    guessed = guess_dates(spare) | guess_coordinates(spare)
    guessed = guessed.but(district=guess_district(spare, None), context=guess_context([spare]))
    if profile.key in lacking:
        for header in filter(None, [guess_key(spare), in_place_of(table, profile.key, dataset)]):
            if _like_its_ids(spare, header, dataset):
                yield profile.key, header
    for role, old in profile.role_columns.items():
        if old in lacking and (new := getattr(guessed, role)):
            yield old, new
    for old in lacking:
        fitting = [header for header in spare.headers.values() if _has_its_values(spare[header], old, dataset)]
        if len(fitting) == 1 or in_place_of(table, old, dataset) in fitting:
            yield old, min(fitting, key=lambda header: header != in_place_of(table, old, dataset))


def _like_its_ids(table: Table, header: str, dataset: Dataset) -> bool:
    """Another kind of id would match no crash, and so add each a second time."""
    lengths = pd.Series(read_keys(table, header), dtype="str").dropna().str.len()
    return REFERENCE in dataset and lengths.isin(dataset[REFERENCE].str.len()).mean() >= MOST


def _has_its_values(column: Column, old: str, dataset: Dataset) -> bool:
    """Only words can tell: small numbers fit any column."""
    profile, cells = dataset.about.profile, column.probe()
    if not cells.values.str.contains(r"\pL{3}").any() or not len(cells.codes):
        return False
    if old == profile.severity:
        return bool((level_of(cells, profile.levels) >= 0).mean() >= MOST)
    for each in (dataset.table, dataset.people):
        for rule in (rule for rule in profile.fields if rule.column == old and not rule.number):
            if each is not None and rule.id in each:
                return bool(cells.isin(each[rule.id].cat.categories).mean() >= MOST)
    return False
