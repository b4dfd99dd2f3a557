"""Scoring new records from files, and a model on a dataset that it was not trained on."""

from collections.abc import Iterable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from core.errors import InputError, UnsupportedError
from core.explain.reasons import reasons
from core.files import Source
from core.language import say
from core.modelling import metrics
from core.modelling.model import Model
from core.records.build.crashes import Records, decode
from core.records.build.fields import take
from core.records.dataset import Dataset
from core.records.ids import SEVERITY, value_ids
from core.records.importing import prepare
from core.records.parse import numbers
from core.records.profiles import CRASH, PERSON, Profile, bundled_names, bundled_profile
from core.records.read import Contents, Table, read_files, stack
from core.text import value_key


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame
    """The file's rows in order, then `p_<level>` for each level, `predicted`, `flagged` and `reasons`.

    `predicted` is the likeliest level. `flagged` is the recipe's screening rule, which errs towards severe.
    """
    missing: list[str]
    """Fields that the files do not give."""
    unseen: dict[str, list[str]]
    """Values that the model has not learned, and takes as not recorded."""
    unreadable: dict[str, list[str]]
    """Cells that cannot be right, and are likewise taken as not recorded."""
    unscored: int
    """Rows that give none of the model's fields, and so have no score."""
    skilled: bool

    def warnings(self) -> list[str]:
        found = [t"Not in the file, so taken as not recorded: {self.missing:and 20}."] * bool(self.missing)
        found += [t"New to the model in “{label}”: {values:and}." for label, values in self.unseen.items()]
        found += [
            t"Unreadable in “{label}”, so taken as not recorded: {texts:and}."
            for label, texts in self.unreadable.items()
        ]
        found += [t"No score for {self.unscored:row} with none of the model's fields."] * bool(self.unscored)
        found += [t"The model cannot be told from chance, so do not rely on these scores."] * (not self.skilled)
        return list(map(say, found))


def score_files(
    model: Model,
    files: Contents | Iterable[Source],
    *,
    boundaries: gpd.GeoDataFrame | None = None,
    **spellings: str,
) -> Scored:
    """Each row's probability of each level, from 0 to 1. Files are read as the model's training files were.

    Columns named as the model's fields work too. `spellings` are `date_order` and `decimal`.

    >>> model = core.train(core.sample(), core.Recipe(learner="bayes", target="severe"))
    >>> _ = Path("new.csv").write_text("agg,lum\\n1,3\\n2,1\\n")
    >>> rural_night, urban_day = core.score_files(model, ["new.csv"]).table["p_Severe"]
    >>> rural_night > urban_day
    True
    """
    profile, contents = model.card.profile, files if isinstance(files, Contents) else read_files(files)
    # A model may come from elsewhere, so only the bundled profile's patterns are run.
    patterns = bundled_profile(profile.id).respellings if profile.id in bundled_names() else ()
    found = prepare(contents.tables, profile.but(**spellings, respellings=patterns), outcomes=False)
    for table in found.unused:
        raise InputError(
            t"“{table.name}” is unlike the model's training files. Score it by itself, or leave it out."
        )
    records = decode(found.tables, found.profile, boundaries, merge=False)
    kind = PERSON if model.card.recipe.unit != "crash" and PERSON in records.links.tables else CRASH
    frame = _fields(model, records, kind)
    missing, label = model.lacking(frame), model.glossary.label
    if (
        all(each.id in missing or each.group == "time" for each in model.card.fields)
        and len(missing) > len(model.fields) / 2
    ):
        name, sources = found.tables[CRASH].name, dict.fromkeys([*each.sources for each in model.card.fields])
        raise InputError(t"“{name}” has none of the columns that the model needs, such as {sources:and}.")
    frame = frame.drop(columns=missing, errors="ignore").reindex(columns=model.fields)
    empty = frame.isna().all(axis=1)
    if empty.all():
        raise InputError(t"No row of “{found.tables[CRASH].name}” has a value that the model can use.")
    frame = frame[~empty] if empty.any() else frame
    (probabilities, picked), skilled = model.predict(frame), model.card.outcome.scores.skilled
    scores = pd.DataFrame(probabilities.round(8), frame.index, [f"p_{level}" for level in model.scale.names])
    scores["predicted"] = pd.array(model.scale.names, "str").take(probabilities.argmax(axis=1))
    answers = pd.array([say(t"No"), say(t"Yes")], "str")
    scores["flagged"] = answers.take((picked >= model.scale.severe_from).astype(int))
    scores["reasons"] = (
        reasons(model, frame, probabilities[:, model.scale.severe_from :].sum(axis=1)) if skilled else ""
    )
    cells = stack(found.given.get(kind, found.given[CRASH])).cells.to_pandas()
    cells = cells.rename(columns=lambda name: say(t"{name} (in the file)") if name in scores else name)
    unseen = _unseen(model, frame) | _unknown_codes(found.profile, records.links.tables, model.fields)
    faults = records.decoder.faults()
    unreadable = {} if faults is None else faults.groupby("field")["text"].unique().map(list).to_dict()
    unseen, unreadable = (
        {label(field): texts for field, texts in each.items()} for each in (unseen, unreadable)
    )
    return Scored(cells.join(scores), list(map(label, missing)), unseen, unreadable, int(empty.sum()), skilled)


def _fields(model: Model, records: Records, kind: str) -> pd.DataFrame:
    """The model's fields, as far as the files give them, for each row of one table that is a record."""
    links, profile, columns = records.links, records.decoder.profile, {}
    rows, own = links.tables[kind], records.decoder.person_fields()[0].values if kind == PERSON else {}
    crash = links.crash_of_row if kind == CRASH or profile.person_rows else links.owner[PERSON]
    for field in model.card.fields:
        if field.id in own:
            columns[field.id] = own[field.id]
        elif field.id in records.columns.values:
            columns[field.id] = take(records.columns.values[field.id], crash)
        elif header := next(filter(rows.has, [field.id, model.glossary.label(field.id)]), None):
            cells = rows[header].categories
            ids = pd.Categorical([model.glossary.value_named(field.id, each) for each in cells.categories])
            columns[field.id] = (
                numbers(rows[header], profile.decimal) if field.number else take(ids, cells.codes)
            )
            if field.number:
                records.decoder.fault(
                    field.id, rows[header], np.isnan(columns[field.id]) & (cells.codes >= 0), crash
                )
    return pd.DataFrame(columns, range(len(rows)))[crash >= 0]


def evaluate(model: Model, dataset: Dataset) -> metrics.Scores:
    """The model's scores on the selected records that it was not trained on."""
    records = model.unseen(dataset)
    target, own = model.card.recipe.target, records.scale.levels
    if target == "levels":
        known, order = (
            model.scale.levels,
            [each.id for each in model.card.profile.injury_levels or model.card.profile.levels],
        )
        if strange := [
            name for level, name in records.labels(SEVERITY).items() if level not in (*known, *order)
        ]:
            raise UnsupportedError(t"“{dataset.name}” has severity levels that the model lacks: {strange:and}.")
        # A level that was too rare to learn is part of the one below it.
        y = np.maximum.accumulate([known.index(each) if each in known else 0 for each in own])[records.level]
    else:
        y = (records.severe if target == "severe" else records.level == len(own) - 1).astype(int)
    probabilities, predicted = model.predict(model.frame(records))
    return metrics.score(y, predicted, probabilities, model.scale.severe_from, records)


def _unseen(model: Model, frame: pd.DataFrame) -> dict[str, list[str]]:
    known: dict[str, list[str]] = {}
    for coding in (each for part in model.parts for each in part.layout.encoder.codings if each.categories):
        known.setdefault(coding.field, []).extend(filter(None, coding.categories))
    given = {field: value_ids(frame[field].dropna().unique(), ids) for field, ids in known.items()}
    found = {f: [model.glossary.value(f, v) for v in given[f] if v not in known[f]] for f in known}
    return {field: values for field, values in found.items() if values}


def _unknown_codes(profile: Profile, tables: dict[str, Table], fields: list[str]) -> dict[str, list[str]]:
    """Values that the profile's code lists turn into missing before the model sees them."""
    found = {}
    for rule in (rule for rule in profile.fields if rule.codes and rule.id in fields and not rule.separator):
        lists = [*other.codes.items() for other in profile.fields if other.column == rule.column]
        known = {value_key(str(code)) for label, codes in lists for code in (label, *codes)}
        known |= {f"{code:g}" for code in rule.missing}
        values = [*table[rule.column].counts.index for table in tables.values()]
        if strange := [value for value in values if value_key(value) not in {*known, "-1"}]:
            found[rule.id] = strange
    return found
