"""What-if for one crash. It gives severity given that a crash happened, as an association."""

import numpy as np
import pandas as pd

from core.errors import InputError, require_choice
from core.modelling.model import Model
from core.records.dataset import CONTEXT, DISTRICT, REFERENCE, Dataset
from core.text import counted, figure

type Value = str | float | None
type Case = dict[str, Value]
RARE = 30
CAVEAT = (
    "These figures give severity once a crash has happened, as an association in the records. "
    "They are neither the risk of a crash nor the effect of a scheme."
)


def typical(model: Model, dataset: Dataset) -> Case:
    """The commonest value of each category and the median of each number; missing where it mostly is."""
    records = model.records(dataset)

    def usual(label: str, cells: pd.Series) -> Value:
        if cells.isna().mean() > 0.5:
            return None
        if cells.dtype != "category":
            return float(f"{cells.quantile(0.5, 'lower'):.6g}")
        sizes = cells.value_counts()
        if label == DISTRICT:
            # The biggest district is a city, and far from typical.
            shares = pd.Series(records.severe).groupby(cells, observed=True).mean()
            return str(
                (shares[sizes[shares.index] >= sizes[shares.index].median()] - records.severe.mean())
                .abs()
                .idxmin()
            )
        return str((sizes / np.where(sizes.index == "Other", 3, 1)).idxmax())

    return {label: usual(label, cells) for label, cells in model.frame(records).items()}


def starting_points(model: Model, dataset: Dataset) -> dict[str, Case]:
    """A typical case, then some held-out records, by labels that tell them apart."""
    usual = f"A typical {model.card.recipe.unit}"
    return dataset.remember(
        ("starts", model), lambda: {usual: typical(model, dataset)} | _real_cases(model, dataset)
    )


def usual_change(model: Model, dataset: Dataset, labels: list[str]) -> tuple[str, list[Value], Value]:
    """A first what-if to show: a field (light or speed, if there is one), a risky value and a safer one."""
    records = model.records(dataset)
    label = next((each for each in labels if each.lower().startswith(("light", "speed"))), labels[0])
    if label not in records:
        return label, [], None
    shares = pd.Series(records.severe).groupby(records[label], observed=True).agg(["mean", "size"])
    shares = shares[shares.index.isin(choices(model, dataset, label))]
    common = shares[shares["size"] >= min(0.03 * len(records), shares["size"].nlargest(2).min())]["mean"]
    known = {shown(value): value for value in choices(model, dataset, label)}
    if len(common) < 2:
        return label, [], next(iter(known.values()), None)
    worst, best = common.sort_values().index[[-1, 0]]
    if records.fields[label].number:
        # A limit is lowered by one step, not to the other end of the scale.
        worst = common.iloc[1:].idxmax()
        best = common.index[common.index < worst][-1]
    return label, [known[shown(worst)]], known[shown(best)]


def _real_cases(model: Model, dataset: Dataset, most: int = 200) -> dict[str, Case]:
    records = model.unseen(dataset)
    records = records.where(np.sort(np.random.default_rng(0).permutation(len(records))[:most]))
    names = records[REFERENCE].fillna("no id") if REFERENCE in records else ["no id"] * len(records)
    cases = model.frame(records).astype(object).where(lambda cells: cells.notna(), None).to_dict("records")
    labels = (
        f"{at + 1}. {name} ({records.scale.levels[level]})"
        for at, (name, level) in enumerate(zip(names, records.level, strict=True))
    )
    return dict(zip(labels, cases, strict=True))


def as_frame(model: Model, cases: list[Case]) -> pd.DataFrame:
    for label in {*case for case in cases}:
        require_choice("field", label, model.labels)
    frame = pd.DataFrame(cases, columns=model.labels, dtype=object)
    try:
        return frame.astype({each.label: float for each in model.card.fields if each.number})
    except ValueError as error:
        raise InputError(f"A field that holds numbers was given text: {error}.") from error


def risk(model: Model, frame: pd.DataFrame) -> np.ndarray:
    return model.probabilities(frame)[:, model.scale.severe_from :].sum(axis=1)


def influential(model: Model, dataset: Dataset) -> list[str]:
    """The model's fields, by how far shuffling each moves the risk of severe."""

    def compute() -> list[str]:
        records, random = model.records(dataset), np.random.default_rng(0)
        frame = model.frame(records.where(random.permutation(len(records))[:300]))
        order = random.permutation(len(frame))
        stacked = pd.concat(
            [frame, *(frame.assign(**{label: frame[label].array.take(order)}) for label in frame)]
        )
        risks = risk(model, stacked).reshape(-1, len(frame))
        return [model.labels[at] for at in np.argsort(-abs(risks[1:] - risks[0]).mean(axis=1), kind="stable")]

    return dataset.remember(("influential", model), compute)


def choices(model: Model, dataset: Dataset, label: str) -> list[Value]:
    """The values that a field can be given: categories that the model knows, or the numbers that occur."""
    require_choice("field", label, model.labels)

    def compute() -> list[Value]:
        cells = model.frame(model.records(dataset.whole))[label]
        if cells.dtype != "category":
            seen = np.unique(cells.dropna())
            return [
                float(f"{v:.6g}")
                for v in (
                    seen if len(seen) <= 120 else np.unique(cells.quantile(np.linspace(0, 1, 101), "lower"))
                )
            ]
        codings = (c for part in model.parts for c in part.layout.encoder.codings if c.label == label)
        known = {*coding.categories for coding in codings}
        return [value for value in cells.cat.categories if value in known or not known]

    known: dict[str, list[Value]] = dataset.whole.remember(("choices", model), dict)
    return known[label] if label in known else known.setdefault(label, compute())


def by_context(model: Model, cases: dict[str, Case], dataset: Dataset) -> pd.DataFrame:
    """Each level's probability for each case on urban and on rural roads, all else equal."""
    contexts = choices(model, dataset, CONTEXT) if CONTEXT in model.labels else []
    index = pd.MultiIndex.from_product([contexts or ["All roads"], list(cases)], names=["context", "case"])
    rows = [cases[name] | ({CONTEXT: context} if contexts else {}) for context, name in index]
    return pd.DataFrame(model.probabilities(as_frame(model, rows)), index, model.scale.levels)


def what_moved(model: Model, before: Case, after: Case) -> pd.Series:
    """Each edit's part in the change of risk, averaged over making the edits in order and in reverse."""
    edits = [label for label in model.labels if before.get(label) != after.get(label)]
    paths = [
        [before | {label: after.get(label) for label in order[:done]} for done in range(len(edits) + 1)]
        for order in (edits, edits[::-1])
    ]
    forward, backward = np.diff(risk(model, as_frame(model, paths[0] + paths[1])).reshape(2, -1), axis=1)
    return pd.Series((forward + backward[::-1]) / 2, edits, float)


def rarity(model: Model, dataset: Dataset, before: Case, after: Case) -> str | None:
    """A warning if few records on one kind of road have all the edited values together."""
    records = model.records(dataset.whole)
    edits = {label: value for label, value in after.items() if value != before.get(label) and label in records}
    if not edits:
        return None
    alike = np.ones(len(records), bool)
    for label, value in edits.items():
        cells = records[label]
        if value is None:
            alike &= cells.isna().to_numpy()
        else:
            alike &= (
                cells == value if isinstance(value, str) else abs(cells - value) <= 0.1 * cells.std()
            ).to_numpy()
    counts = records[CONTEXT][alike].value_counts() if CONTEXT in records else pd.Series({"": alike.sum()})
    if counts.min() >= RARE:
        return None
    which = f"{counts.idxmin().lower()} {records.unit}".strip()
    found = (
        f"Only {counted(counts.min(), which)} in the records share"
        if counts.min()
        else f"No {which} in the records has"
    )
    return f"{found} this combination of edits, so the model is extrapolating there."


def shown(value: Value) -> str:
    return (
        "not recorded"
        if value is None or value != value
        else value
        if isinstance(value, str)
        else figure(value)
    )
