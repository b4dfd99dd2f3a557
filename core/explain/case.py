"""What-if for one crash. It gives severity given that a crash happened, as an association."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, ValidationInfo

from core.analysis.groups import EVERYTHING, two_groups
from core.errors import InputError, UnsupportedError, require_choice
from core.language import counted, rounded, say
from core.modelling.model import Model
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DISTRICT, OTHER, REFERENCE, SEVERITY, FieldId

type Value = str | float | None


def _with_ids(case: dict[str, Value], checking: ValidationInfo) -> dict[str, Value]:
    named = checking.context.value_named if checking.context else lambda _, value: value
    return {field: named(field, value) if isinstance(value, str) else value for field, value in case.items()}


type Case = Annotated[dict[FieldId, Value], AfterValidator(_with_ids)]
"""One crash's values by field."""
RARE = 30
_DIGITS = 6  # All that single precision holds.
CAVEAT = (
    t"These figures give severity once a crash has happened, as an association in the records. "
    t"They are neither the risk of a crash nor the effect of a scheme."
)


def typical(model: Model, dataset: Dataset) -> Case:
    """The commonest value of each category and the median of each number; missing where it mostly is."""
    records = model.records(dataset)

    def usual(field: str, cells: pd.Series) -> Value:
        if cells.isna().mean() > 0.5:
            return None
        if cells.dtype != "category":
            return rounded(cells.quantile(0.5, "lower"), _DIGITS)
        sizes = cells.value_counts()
        if field == DISTRICT:
            # The biggest district is a city, and far from typical.
            shares = pd.Series(records.severe).groupby(cells, observed=True).mean()
            larger = shares[sizes[shares.index] >= sizes[shares.index].median()]
            return str(abs(larger - records.severe.mean()).idxmin())
        return str((sizes / np.where(sizes.index.str.lower() == OTHER, 3, 1)).idxmax())

    return {field: usual(field, cells) for field, cells in model.frame(records).items()}


def starting_points(model: Model, dataset: Dataset) -> dict[str, Case]:
    """A typical case, then some held-out records, by labels that tell them apart."""
    unit = model.card.recipe.unit
    usual = say(t"A typical {unit:one}")
    return dataset.remember(
        ("starts", model), lambda: {usual: typical(model, dataset)} | _real_cases(model, dataset)
    )


def usual_change(model: Model, dataset: Dataset, fields: list[str]) -> tuple[str, list[Value], Value]:
    """A first what-if to show: a field (light or speed, if there is one), a risky value and a safer one."""
    records = model.records(dataset)
    field = next((each for each in fields if each.lower().startswith(("light", "speed"))), fields[0])
    if field not in records:
        return field, [], None
    shares = pd.Series(records.severe).groupby(records[field], observed=True).agg(["mean", "size"])
    shares = shares[shares.index.isin(choices(model, dataset, field))]
    common = shares[shares["size"] >= min(0.03 * len(records), shares["size"].nlargest(2).min())]["mean"]
    known = choices(model, dataset, field)
    if len(common) < 2:
        return field, [], next(iter(known), None)
    worst, best = common.sort_values().index[[-1, 0]]
    if records.fields[field].number:
        # A limit is lowered by one step, not to the other end of the scale.
        worst = common.iloc[1:].idxmax()
        best = common.index[common.index < worst][-1]
    old, new = (each if isinstance(each, str) else rounded(each, _DIGITS) for each in (worst, best))
    return field, [old], new


def _real_cases(model: Model, dataset: Dataset, most: int = 200) -> dict[str, Case]:
    records = model.unseen(dataset)
    records = records.where(np.sort(np.random.default_rng(0).permutation(len(records))[:most]))
    names = records[REFERENCE] if REFERENCE in records else pd.Series(None, range(len(records)), str)
    cases = model.frame(records).astype(object).where(lambda cells: cells.notna(), None).to_dict("records")
    pairs = enumerate(zip(names.fillna(say(t"no id")), records.banded(SEVERITY), strict=True), 1)
    return dict(zip((f"{at}. {name} ({level})" for at, (name, level) in pairs), cases, strict=True))


def as_frame(model: Model, cases: list[Case]) -> pd.DataFrame:
    """Cases as the model reads them."""
    for field in {*case for case in cases}:
        require_choice(t"field", field, model.fields)
    frame = pd.DataFrame(cases, columns=model.fields, dtype=object)
    try:
        return frame.astype({each.id: float for each in model.card.fields if each.number})
    except ValueError as error:
        raise InputError(t"A field that holds numbers was given text: {error}.") from error


def risk(model: Model, frame: pd.DataFrame) -> np.ndarray:
    """Each record's calibrated chance of being severe, from 0 to 1."""
    return model.probabilities(frame)[:, model.scale.severe_from :].sum(axis=1)


def influential(model: Model, dataset: Dataset) -> list[str]:
    """The model's fields, by how far shuffling each moves the risk of severe."""

    def compute() -> list[str]:
        records, random = model.records(dataset), np.random.default_rng(0)
        frame = model.frame(records.where(random.permutation(len(records))[:300]))
        order = random.permutation(len(frame))
        stacked = pd.concat(
            [frame, *(frame.assign(**{field: frame[field].array.take(order)}) for field in frame)]
        )
        risks = risk(model, stacked).reshape(-1, len(frame))
        return [model.fields[at] for at in np.argsort(-abs(risks[1:] - risks[0]).mean(axis=1), kind="stable")]

    return dataset.remember(("influential", model), compute)


def choices(model: Model, dataset: Dataset, field: str) -> list[Value]:
    """The values that a field can be given: categories that the model knows, or the numbers that occur."""
    require_choice(t"field", field, model.fields)

    def compute() -> list[Value]:
        cells = model.frame(model.records(dataset.whole))[field]
        if cells.dtype != "category":
            seen = np.unique(cells.dropna())
            seen = seen if len(seen) <= 120 else np.unique(cells.quantile(np.linspace(0, 1, 101), "lower"))
            return [rounded(value, _DIGITS) for value in seen]
        codings = (c for part in model.parts for c in part.layout.encoder.codings if c.field == field)
        known = {*coding.categories for coding in codings}
        return [value for value in cells.cat.categories if value in known or not known]

    known: dict[str, list[Value]] = dataset.whole.remember(("choices", model), dict)
    return known[field] if field in known else known.setdefault(field, compute())


def by_context(model: Model, cases: dict[str, Case], dataset: Dataset) -> pd.DataFrame:
    """Each level's probability for each case on urban and on rural roads, all else equal."""
    contexts = choices(model, dataset, CONTEXT) if CONTEXT in model.fields else []
    contexts = [each for each in contexts if each in dataset.selection.values.get(CONTEXT, contexts)]
    index = pd.MultiIndex.from_product([contexts or [EVERYTHING], list(cases)], names=["context", "case"])
    rows = [cases[name] | ({CONTEXT: context} if contexts else {}) for context, name in index]
    return pd.DataFrame(model.probabilities(as_frame(model, rows)), index, model.scale.levels)


def sweep(model: Model, dataset: Dataset, case: Case, field: str) -> pd.DataFrame:
    """A case's risk of severe for each value of a field, with a column for each kind of road."""
    if not (values := choices(model, dataset, field)):
        label = model.glossary.label(field)
        raise UnsupportedError(t"“{label}” has no recorded values to try.")
    return _risks(model, dataset, [case | {field: value} for value in values]).set_axis(values)


def what_moved(model: Model, dataset: Dataset, before: Case, after: Case) -> pd.DataFrame:
    """Each edit's part in the change of risk, with a column for each kind of road.

    It is the mean of making the edits in order and in reverse.
    """
    edits = [field for field in model.fields if before.get(field) != after.get(field) and field != CONTEXT]
    steps = [
        before | {field: after.get(field) for field in order[:done]}
        for order in (edits, edits[::-1])
        for done in range(len(edits) + 1)
    ]
    found = {}
    for context, risks in _risks(model, dataset, steps).items():
        forward, backward = np.diff(risks.to_numpy().reshape(2, -1), axis=1)
        found[context] = (forward + backward[::-1]) / 2
    return pd.DataFrame(found, edits, dtype=float)


def _risks(model: Model, dataset: Dataset, cases: list[Case]) -> pd.DataFrame:
    """Each case's risk of severe, with a column for each kind of road."""
    found = by_context(model, {str(at): case for at, case in enumerate(cases)}, dataset)
    severe = found.iloc[:, model.scale.severe_from :].sum(axis=1).groupby("context", sort=False)
    return pd.DataFrame({context: own.to_numpy() for context, own in severe})


def rarity(model: Model, dataset: Dataset, before: Case, after: Case) -> str | None:
    """A warning if few records on one kind of road have all the edited values together."""
    records = model.records(dataset.whole)
    edits = {field: value for field, value in after.items() if value != before.get(field) and field in records}
    if not edits:
        return None
    alike = np.ones(len(records), bool)
    for field, value in edits.items():
        cells = records[field]
        if value is None:
            alike &= cells.isna().to_numpy()
        else:
            alike &= (
                cells == value if isinstance(value, str) else abs(cells - value) <= 0.1 * cells.std()
            ).to_numpy()
    counts = (
        records[CONTEXT][alike].value_counts() if CONTEXT in records else pd.Series({EVERYTHING: alike.sum()})
    )
    if counts.min() >= RARE:
        return None
    road, fewest = counts.idxmin(), counted(counts.min(), records.unit)
    where = two_groups(records).where(road)
    if not counts.min():
        return say(
            t"No {records.unit:one} {where} has this combination of edits, so the model is extrapolating there."
        )
    return say(
        t"This combination of edits was seen in only {fewest} {where}, so the model is extrapolating there."
    )
