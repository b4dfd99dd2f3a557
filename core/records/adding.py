"""Changing a dataset: more files in its format, other boundaries, or merged values. Nothing here stores it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from core.errors import InputError, require_choice
from core.geography.placing import place
from core.notes import note, noting
from core.records.build.appending import appended
from core.records.build.codes import merged
from core.records.build.finishing import finish
from core.records.build.places import districts_of
from core.records.build.severity import unlisted
from core.records.dataset import Dataset, Field
from core.records.guess.proposal import Proposal
from core.records.guess.renamed import in_place_of, renamed
from core.records.ids import DISTRICT, LAT, LON
from core.records.importing import Draft, drafted
from core.records.profiles import CRASH, MADE_KEY, ROLES, Level, Mapping, Profile, by_kind
from core.records.read import Contents, Table, column_of
from core.text import name_key

type Columns = dict[str, str | None]
"""For a column of the dataset, or a role, the header that the new files give it. None if they have none."""

_ESSENTIAL = ("key", "date", "year", "month", "day")  # Without these, a crash given again is not recognised.


@dataclass(frozen=True)
class Addition:
    """Files to add, read as the dataset's were."""

    dataset: Dataset
    draft: Draft
    lacking: list[str]
    """The dataset's columns that the files do not have under that header."""
    unsettled: list[str]
    """Those of them that she must find, or say are absent."""

    def build(self) -> Dataset:
        """The dataset with these records. A crash that it already holds is replaced."""
        if self.unsettled:
            raise InputError(
                t"These files lack “{self.unsettled[0]}”, which “{self.dataset.name}” has. Say which column "
                t"it is now, or that there is none (--column OLD=NEW, or OLD=)."
            )
        return appended(self.dataset, self.draft.build(self.dataset.name))


def add_files(dataset: Dataset, contents: Contents) -> Dataset:
    """The dataset with more records, where nothing needs to be asked."""
    return addition(dataset, contents, Mapping(), {}).build()


def addition(dataset: Dataset, contents: Contents, chosen: Mapping, columns: Columns) -> Addition:
    """`chosen` holds spellings, and `levels` for severity values that are new."""
    if contents.boundaries is not None:
        dataset = with_boundaries(dataset, contents.boundaries)
    profile = dataset.about.profile | chosen.without("levels", "ignored")
    columns = _by_header(columns, dataset, contents.tables)
    tables = [_overruled(table.renamed(profile.aliases), columns) for table in contents.tables]
    aliases, lacking, unsettled = dict(profile.aliases), list[str](), list[str]()
    with noting() as notes:
        for kind, group in by_kind(tables, profile, outcomes=False)[0].items():
            for table in group:
                absent = [header for header in _used(dataset, kind) if not table.has(header)]
                found = (
                    renamed(table, [header for header in absent if header not in columns], dataset) | columns
                )
                lacking += absent
                for old in absent:
                    if (new := found.get(old)) and table.has(new):
                        aliases[old] = (*aliases.get(old, ()), new)
                        note(t"“{new}” in “{table.name}” was read as “{old}”.")
                    elif old not in found and (old in _essential(profile) or in_place_of(table, old, dataset)):
                        unsettled.append(old)
                    else:
                        note(t"“{table.name}” has no column “{old}”.")
    profile = _with_levels(profile.but(aliases=aliases), chosen, tables)
    _require_tables(dataset, profile, tables)
    outlines = dataset.districts if dataset.about.own_boundaries else None
    boundaries = None if outlines is None else outlines.drop(columns="region")
    draft = drafted(contents, Proposal(profile, tables, Mapping(), reasons=notes), boundaries)
    return Addition(dataset, draft, list(dict.fromkeys(lacking)), unsettled)


def with_boundaries(dataset: Dataset, boundaries: gpd.GeoDataFrame) -> Dataset:
    """The dataset with its crashes placed in other districts, by their coordinates or their district's name."""
    about, points = dataset.about, dataset.table.reindex(columns=[LON, LAT]).to_numpy(float).T
    named = dataset[DISTRICT].array if DISTRICT in dataset else pd.Categorical([None] * len(dataset))
    with noting() as notes:
        placed = place(named, *points, boundaries=boundaries, country=about.profile.country)
    if placed.districts is None:
        raise InputError(t"No crash of “{dataset.name}” falls in these boundaries, by name or coordinates.")
    fields = about.fields if DISTRICT in dataset else (*about.fields, Field(id=DISTRICT, group="place"))
    receipt = about.receipt.but(notes=(*about.receipt.notes, *notes))
    about = about.but(fields=fields, own_boundaries=True, receipt=receipt)
    table = dataset.table.assign(**{DISTRICT: districts_of(placed)})
    return finish(replace(dataset, about=about, table=table, districts=placed.districts))


def _essential(profile: Profile) -> list[str]:
    counts = [*(*level.columns for level in profile.levels), *(*each for each in profile.counts.values())]
    return list(filter(None, [*(getattr(profile, role) for role in _ESSENTIAL), profile.severity, *counts]))


def _used(dataset: Dataset, kind: str) -> list[str]:
    """The columns of one kind of table that the dataset was built from."""
    profile = dataset.about.profile
    used = [*_essential(profile), *profile.role_columns.values()]
    if profile.id:
        # A bundled profile's fields come and go with the agency's generations of headers.
        elsewhere = {*each for other, each in profile.tables.items() if other != kind} - {profile.key}
        own = [h for h in used if h not in elsewhere] if kind == CRASH else profile.tables[kind]
    else:
        used, own = [*used, *(rule.column for rule in profile.fields)], profile.tables[kind]
    keys = set(map(name_key, own)) & dataset.about.receipt.columns.keys() - {name_key(MADE_KEY)}
    return [header for header in dict.fromkeys(used) if name_key(header) in keys]


def _by_header(columns: Columns, dataset: Dataset, tables: list[Table]) -> Columns:
    """Her choices under the profile's own spelling of each column."""
    profile = dataset.about.profile
    known = {name_key(header): header for kind in profile.tables for header in _used(dataset, kind)}
    known |= {role: profile.role_columns[role] for role in ROLES if role in profile.role_columns}
    for old, new in columns.items():
        require_choice(t"column of “{dataset.name}”", name_key(old), known, dict.fromkeys(known.values()))
        if new:
            column_of(tables, new)
    return {known[name_key(old)]: new for old, new in columns.items()}


def _overruled(table: Table, columns: Columns) -> Table:
    """Her choice holds even where the file has the old header too."""
    given = table
    for old, new in columns.items():
        if given.has(old) and (new is None or given.has(new)):
            table = table.with_column(old, given.raw(new) if new else pa.nulls(len(table), pa.string()))
    return table


def _with_levels(profile: Profile, chosen: Mapping, tables: list[Table]) -> Profile:
    """New severity values join the levels that she names. With any named, the rest are left out."""
    if not (chosen.levels or chosen.ignored):
        return profile
    levels = {level.id: level for level in profile.levels}
    for each in chosen.levels:
        require_choice(t"level", each.id, levels, (level.label for level in profile.levels))
        levels[each.id] = levels[each.id].but(values=(*levels[each.id].values, *each.values))
    profile = profile.but(levels=tuple(levels.values()))
    return profile.but(ignored=(*profile.ignored, *new_severities(profile, tables)))


def new_severities(profile: Profile, tables: list[Table]) -> list[str]:
    """The values in some files that the profile neither has on its scale nor leaves out."""
    known = [*profile.levels, Level(label="", values=profile.ignored)]
    columns = (table.renamed(profile.aliases)[profile.severity] for table in tables)
    return list(dict.fromkeys([*unlisted(column, known) for column in columns]))


def _require_tables(dataset: Dataset, profile: Profile, tables: list[Table]) -> None:
    kinds = by_kind(tables, profile)[0]
    for kind in sorted({table.kind for table in dataset.about.receipt.tables} - kinds.keys()):
        headers = profile.tables[kind]
        raise InputError(
            t"To be added to “{dataset.name}”, the files need its {kind} table, with {headers:and}."
        )


def mergeable(dataset: Dataset) -> list[str]:
    """The fields whose values she may merge or rename: the file's own categories."""
    own = {rule.id for rule in dataset.about.profile.fields if not rule.number}
    return [each.id for each in (*dataset.about.fields, *dataset.about.person_fields) if each.id in own]


def with_merged(dataset: Dataset, field: str, values: Sequence[str], name: str) -> Dataset:
    """The dataset with some values of a field under one name, which files added later will get too."""
    require_choice(
        t"field to merge values of", field, mergeable(dataset), map(dataset.label, mergeable(dataset))
    )
    if not (name := " ".join(name.split())) or not values:
        raise InputError(t"Choose the values, and give them a name.")
    holder, profile = dataset.holder(field), dataset.about.profile
    labels, (new,) = holder.labels(field), holder.values_named(field, [name])
    old = holder.values_named(field, values)
    for value in old:
        require_choice(t"“{dataset.label(field)}” value", value, labels, labels.values())
    new = name if old == (new,) else new
    earlier = {each: new if then in old else then for each, then in profile.merges.get(field, {}).items()}
    names, frames = earlier | dict.fromkeys(old, new), {}
    for part, frame in (("table", dataset.table), ("people", dataset.people)):
        if frame is not None and field in frame:
            frames[part] = frame.assign(**{field: merged(frame[field].array, names)})
    about = dataset.about.but(profile=profile.but(merges=profile.merges | {field: names}))
    return finish(replace(dataset, about=about, **frames))
