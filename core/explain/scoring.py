"""Scoring new records from files, and a model on a dataset that it was not trained on."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from core.errors import InputError, UnsupportedError
from core.explain.case import risk, shown
from core.modelling import metrics
from core.modelling.model import Model
from core.records.arranging import likeliest_kind, respelt, with_ids
from core.records.building import decode
from core.records.dataset import CRASH_KEY, Dataset
from core.records.features import take
from core.records.numbers import numbers
from core.records.profile import CRASH, PERSON, Profile, bundled_profiles
from core.records.reading import Contents
from core.records.table import Table, stack
from core.text import listing, value_key

_REASONS, _CANDIDATES = 3, 12


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame
    """The file's rows in order, then `p_<level>` for each level, `predicted` and `reasons`."""
    missing: list[str]
    """Fields that the files do not give."""
    unseen: dict[str, list[str]]
    """Values that the model has not learned, and takes as not recorded."""

    def warnings(self) -> list[str]:
        found = (
            [f"Not in the file, so taken as not recorded: {listing(self.missing, most=20)}."]
            if self.missing
            else []
        )
        return found + [
            f"New to the model in “{label}”: {listing(values)}." for label, values in self.unseen.items()
        ]


def score_files(
    model: Model,
    contents: Contents,
    *,
    boundaries: gpd.GeoDataFrame | None = None,
    **spellings: str,
) -> Scored:
    """Read files as the model's training files were read. Columns named as the model's fields work too.

    `spellings` are `date_order` and `decimal`, for files that do not settle them.
    """
    # A model may come from elsewhere, so only the bundled profile's patterns are run.
    bundled = {each.title: each.respellings for each in bundled_profiles().values()}
    profile = model.card.profile.but(**spellings, respellings=bundled.get(model.card.profile.title, ()))
    given = _by_kind(contents.tables, profile)
    tables = {kind: stack([respelt(table, profile) for table in group]) for kind, group in given.items()}
    if profile.person_rows:
        tables[CRASH] = with_ids(tables[CRASH], profile)
    records = decode(tables, profile, boundaries, merge=False)
    links, own = records.links, {}
    kind = PERSON if model.card.recipe.unit != "crash" and PERSON in links.tables else CRASH
    crash = links.crash_of_row if kind == CRASH or profile.person_rows else links.owner[PERSON]
    if kind == PERSON:
        own = records.decoder.person_fields()[0].values
    rows, columns = links.tables[kind], {}
    for field in model.card.fields:
        if field.label in own:
            columns[field.label] = own[field.label]
        elif field.label in records.columns.values:
            columns[field.label] = take(records.columns.values[field.label], crash)
        elif rows.has(field.label):
            columns[field.label] = (
                numbers(rows[field.label], profile.decimal) if field.number else rows[field.label].categories
            )
    frame = pd.DataFrame(columns, range(len(rows)))
    missing = model.lacking(frame)
    if (
        all(each.label in missing or each.group == "time" for each in model.card.fields)
        and len(missing) > len(model.labels) / 2
    ):
        sources = dict.fromkeys([*each.sources for each in model.card.fields])
        raise InputError(
            f"“{rows.name}” has none of the columns that the model needs, such as {listing(sources)}."
        )
    frame = frame.drop(columns=missing, errors="ignore").reindex(columns=model.labels)[crash >= 0]
    probabilities, predicted = model.predict(frame)
    scores = pd.DataFrame(probabilities.round(8), frame.index, [f"p_{level}" for level in model.scale.levels])
    scores["predicted"] = np.array(model.scale.levels)[predicted]
    scores["reasons"] = _reasons(model, frame, probabilities[:, model.scale.severe_from :].sum(axis=1))
    cells = stack(given.get(kind, given[CRASH])).cells.to_pandas()
    cells = cells.rename(columns=lambda name: f"{name} (in the file)" if name in scores else name)
    unseen = _unseen(model, frame) | _unknown_codes(profile, links.tables, model.labels)
    return Scored(cells.join(scores), missing, unseen)


def evaluate(model: Model, dataset: Dataset) -> metrics.Scores:
    """The model's scores on the selected records that it was not trained on."""
    records = model.unseen(dataset)
    target, own = model.card.recipe.target, records.scale.levels
    if target == "levels":
        known = [value_key(level) for level in model.scale.levels]
        if strange := [level for level in own if value_key(level) not in known]:
            raise UnsupportedError(
                f"“{dataset.name}” has severity levels that the model lacks: {listing(strange)}."
            )
        y = np.array([known.index(value_key(level)) for level in own])[records.level]
    else:
        y = (records.severe if target == "severe" else records.level == len(own) - 1).astype(int)
    probabilities, predicted = model.predict(model.frame(records))
    return metrics.score(y, predicted, probabilities, model.scale.severe_from, records[CRASH_KEY].to_numpy())


def _by_kind(tables: list[Table], profile: Profile) -> dict[str, list[Table]]:
    """Each table as the kind it is most like: new records lack the outcomes that would identify it."""
    found: dict[str, list[Table]] = {}
    for table in (table.renamed(profile.aliases) for table in tables):
        kind, share = likeliest_kind(table, profile) if len(tables) > 1 else (CRASH, 1)
        if share < 0.5:
            raise InputError(
                f"“{table.name}” is unlike the model's training files. Score it by itself, or leave it out."
            )
        found.setdefault(kind, []).append(table)
    if CRASH not in found:
        raise InputError(f"None of these files is the table of crashes, with {listing(profile.tables[CRASH])}.")
    return found


def _reasons(model: Model, frame: pd.DataFrame, risks: np.ndarray) -> list[str]:
    """The fields that move each record's risk of severe furthest from what a typical value would give."""
    codings = sorted(model.parts[0].layout.encoder.codings, key=lambda coding: -coding.strength)[:_CANDIDATES]
    effects, texts = np.zeros((len(frame), len(codings))), []
    for at, coding in enumerate(codings):
        cells, usual = frame[coding.label], coding.typical_value
        differs = (cells.notna() if usual is None else cells != usual).to_numpy()
        if differs.any():
            effects[differs, at] = risks[differs] - risk(model, frame[differs].assign(**{coding.label: usual}))
        codes, values = pd.factorize(frame[coding.label], use_na_sentinel=False)
        texts.append(np.array([f"{coding.label}: {shown(value)}" for value in values], object)[codes])
    order = np.argsort(-abs(effects), axis=1)[:, :_REASONS]
    top, points = (
        np.take_along_axis(each, order, axis=1).tolist() for each in (np.column_stack(texts), 100 * effects)
    )
    return [
        "; ".join(
            f"{text} ({moved:+.1f} points)" for text, moved in zip(*row, strict=True) if abs(moved) >= 0.05
        )
        for row in zip(top, points, strict=True)
    ]


def _unseen(model: Model, frame: pd.DataFrame) -> dict[str, list[str]]:
    codings = [coding for part in model.parts for coding in part.layout.encoder.codings if coding.categories]
    known = {(coding.label, value_key(value)) for coding in codings for value in coding.categories if value}
    found = {
        label: [value for value in frame[label].dropna().unique() if (label, value_key(value)) not in known]
        for label in dict.fromkeys(coding.label for coding in codings)
    }
    return {label: values for label, values in found.items() if values}


def _unknown_codes(profile: Profile, tables: dict[str, Table], labels: list[str]) -> dict[str, list[str]]:
    """Values that the profile's code lists turn into missing before the model sees them."""
    found = {}
    for rule in (rule for rule in profile.fields if rule.codes and rule.label in labels):
        known = {
            value_key(str(code))
            for other in profile.fields
            if other.column == rule.column
            for label, codes in other.codes.items()
            for code in (label, *codes)
        }
        values = [*table[rule.column].counts.index for table in tables.values()]
        if strange := [value for value in values if value_key(value) not in {*known, "-1"}]:
            found[rule.label] = strange
    return found
