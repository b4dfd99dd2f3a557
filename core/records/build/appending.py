"""Adding next month's files to a dataset without counting a crash twice."""

from collections import Counter
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from core.records import ids
from core.records.build.duplicates import day_numbers, held_already, set_apart
from core.records.build.finishing import finish
from core.records.dataset import Dataset, Field, Receipt
from core.records.dataset.receipt import by_field
from core.text import unspaced, value_key

_PLACES = 5  # Of a degree, about a metre: what survives a spreadsheet.


def appended(dataset: Dataset, new: Dataset) -> Dataset:
    """The dataset with more records in the same format. A crash that it already holds is replaced."""
    held, old = len(dataset.table), dataset.about
    table = _concatenate(dataset.table, new.table)
    crashes = _comparable(table, old.fields)
    dated = old.has_days and ids.DATE in table
    found = held_already(crashes[:held], crashes[held:], unique_ids=old.profile.key_is_unique, dated=dated)
    stays = np.ones(len(table), bool)
    stays[found[found >= 0]] = False
    keys = table[ids.CRASH_KEY].to_numpy()
    settled = set_apart(keys[held:], keys[:held][stays[:held]])
    table[ids.CRASH_KEY] = np.append(keys[:held], settled)
    faults, impossible = _joint_faults(dataset, new, found, settled)

    people = None
    if dataset.people is not None and new.people is not None:
        people = _concatenate(
            dataset.people, new.people.assign(**{ids.CRASH_KEY: new.people[ids.CRASH_KEY] + held})
        )
        people = people[stays[people[ids.CRASH_KEY]]].reset_index(drop=True)
        people[ids.CRASH_KEY] = (np.cumsum(stays, dtype=np.int32) - 1)[people[ids.CRASH_KEY]]
    about = old.but(
        profile=new.about.profile,
        receipt=_joint_receipt(old.receipt, new.about.receipt, int((~stays).sum())).but(impossible=impossible),
        fields=_shared(old.fields, new.about.fields),
        person_fields=_shared(old.person_fields, new.about.person_fields),
    )
    changes = {
        "table": table[stays].reset_index(drop=True),
        "districts": _joint_districts(dataset.districts, new.districts),
        "left_out": pd.concat([dataset.left_out, new.left_out], ignore_index=True),
    }
    return finish(replace(dataset, about=about, people=people, faults=faults, **changes))


def _joint_districts(old: gpd.GeoDataFrame | None, new: gpd.GeoDataFrame | None) -> gpd.GeoDataFrame | None:
    """The new files may reach into another country."""
    if old is None:
        return new
    if new is not None and not (held := new["name"].isin(old["name"])).all():
        old = pd.concat([old, new[~held]], ignore_index=True)
    return old.drop(columns="region")


def _comparable(table: pd.DataFrame, fields: tuple[Field, ...]) -> pd.DataFrame:
    """The crashes as `held_already` compares them."""
    # Roll-ups, holidays and outlines depend on what else a file holds, so they may differ for one crash.
    telling = [each.id for each in fields if each.group in ("factor", "after") and not each.rolled_up]
    telling += [ids.HOUR, ids.WEEKDAY, ids.MONTH, ids.LAT, ids.LON if ids.LON in table else ids.DISTRICT]
    if ids.HOUR not in table:
        telling.append(ids.SEVERITY)
    content = table[[column for column in telling if column in table]].round(_PLACES)
    known = table.reindex(columns=[ids.REFERENCE, ids.DATE, ids.YEAR])
    return pd.DataFrame(
        {
            "reference": known[ids.REFERENCE].astype("str").str.lstrip("0"),
            "identity": table[ids.CRASH_KEY],
            "day": day_numbers(known[ids.DATE].astype("datetime64[s]"), known[ids.YEAR]),
            "content": pd.util.hash_pandas_object(content, index=False),
        }
    )


def _joint_faults(
    dataset: Dataset, new: Dataset, found: np.ndarray, settled: np.ndarray
) -> tuple[pd.DataFrame | None, Counter[str]]:
    """The impossible cells of the crashes that stay, and their counts."""
    # Formats before 4 have the counts alone. A crash that is given again is taken to have had the same.
    untraced, parts = Counter(dataset.about.receipt.impossible) - by_field(dataset.faults), []
    if dataset.faults is not None:
        gone = dataset.table[ids.CRASH_KEY].to_numpy()[found[found >= 0]]
        parts.append(dataset.faults[~dataset.faults[ids.CRASH_KEY].isin(gone)])
    if new.faults is not None:
        rows = pd.Index(new.table[ids.CRASH_KEY]).get_indexer(new.faults[ids.CRASH_KEY])
        untraced -= by_field(new.faults[found[rows] >= 0])
        parts.append(new.faults.assign(**{ids.CRASH_KEY: settled[rows]}))
    faults = pd.concat(parts, ignore_index=True) if parts else None
    return faults, untraced + by_field(faults)


def _joint_receipt(before: Receipt, now: Receipt, replaced: int) -> Receipt:
    notes = [*before.notes, *now.notes]
    tables = [
        each.but(kept=each.kept - replaced, replaced=replaced) if each.kept else each for each in now.tables
    ]
    return before.but(
        tables=(*before.tables, *tables),
        notes=[each for at, each in enumerate(notes) if each not in notes[:at]],
    )


def _shared(old: tuple[Field, ...], new: tuple[Field, ...]) -> tuple[Field, ...]:
    return (*old, *(each for each in new if each.id not in {field.id for field in old}))


def _concatenate(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    old, new = old.copy(deep=False), new.copy(deep=False)
    for column in {*old.select_dtypes("category"), *new.select_dtypes("category")}:
        known = list(old[column].cat.categories) if column in old else []
        if column in new:
            spelt = {unspaced(value_key(value)): value for value in known}
            names = [spelt.get(unspaced(value_key(value)), value) for value in new[column].cat.categories]
            new[column] = new[column].cat.rename_categories(names)
            known = list(dict.fromkeys([*known, *names]))
        ordered = next((names for names in (ids.MONTHS, ids.WEEKDAYS) if set(known) <= set(names)), known)
        for frame in (old, new):
            cells = frame[column].array if column in frame else pd.Categorical([None] * len(frame), ordered)
            frame[column] = cells.set_categories(ordered)
    # A casualty count that only some files give would be too low.
    partial = [column for column in ids.HARM_COUNTS if (column in old) != (column in new)]
    return pd.concat([old, new], ignore_index=True).drop(columns=partial)
