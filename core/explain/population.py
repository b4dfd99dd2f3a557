"""What-if for all selected crashes: "if unlit roads were lit"."""

import numpy as np
import pandas as pd
lazy from scipy.special import expit, logit

from core.analysis.groups import EVERYTHING, UNKNOWN, two_groups
from core.analysis.intervals import Z
from core.analysis.regression import controls, regress
from core.errors import InputError, UnsupportedError, require_choice
from core.explain.case import RARE, as_frame, choices
from core.modelling.model import Model
from core.records.dataset import Dataset
from core.records.ids import CONTEXT, DISTRICT, SEVERE, FieldId, value_ids
from core.spec import Spec

_CHANGED, _TARGET = "<changed>", "<target>"
_UNLIKE = np.log(10)  # Records of a kind that is ten times rarer under the other value have no match there.


class Change(Spec):
    field: FieldId
    old: tuple[str | float, ...]
    new: str | float

    def on(self, model: Model, dataset: Dataset) -> Change:
        """With its values as the model has them: numbers, or ids."""
        known, given = choices(model, dataset, self.field), (*self.old, self.new)
        *old, new = value_ids(map(str, given), map(str, known))
        if any(each.number for each in model.card.fields if each.id == self.field):
            *old, new = as_frame(model, [{self.field: value} for value in given])[self.field]
        return self.but(old=old, new=new)


def expected_change(model: Model, dataset: Dataset, change: Change) -> pd.DataFrame:
    """By outcome, context and district: records changed, expected before and after, and the `error` of the gap.

    A model shrinks effects towards zero, and has no standard error. So an adjusted regression on the same
    records, starting from the model's predictions, adds what it missed and gives the error.
    """
    change = change.on(model, dataset)
    return dataset.remember(("change", model, change), lambda: _expected_change(model, dataset, change))


def summed(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Totals with 95% intervals. Records of one context share an error; contexts are independent."""
    keys = list(dict.fromkeys(["outcome", *by, "context"]))
    within = table.groupby(keys, sort=False)[["changed", "before", "after", "error"]].sum(skipna=False)
    total = within.assign(error=within["error"] ** 2).groupby(["outcome", *by], sort=False).sum(skipna=False)
    gap, margin = total["after"] - total["before"], Z * np.sqrt(total.pop("error"))
    return total.assign(
        gap=gap, low=np.maximum(gap - margin, -total["before"]), high=gap + margin
    ).reset_index()


def _expected_change(model: Model, dataset: Dataset, change: Change) -> pd.DataFrame:
    known = choices(model, dataset, change.field)
    require_choice(t"value", change.new, known, (model.glossary.value(change.field, each) for each in known))
    if change.new in change.old:
        raise InputError(t"The new value is among those to be changed. Choose another.")
    records = model.records(dataset)
    changed = _holds(records, change.field, change.old)
    if not changed.any():
        raise UnsupportedError(t"No selected {records.unit:one} has the values to be changed.")
    side = two_groups(records, None if change.field == CONTEXT else CONTEXT).values
    context = np.array([*side.categories, UNKNOWN], object)[side.codes]
    changed, target = _alike(records, change, changed, context)
    frame = model.frame(records)
    now = model.probabilities(frame)
    then = model.probabilities(frame[changed].assign(**{change.field: change.new}))
    district = (
        records[DISTRICT][changed].astype(object).fillna(UNKNOWN).array if DISTRICT in records else EVERYTHING
    )
    tables = []
    for outcome, (start, events) in _outcomes(model, records).items():
        odds = _log_odds(now[:, start:].sum(axis=1))
        shift, error = np.zeros((2, len(records)))
        shift[changed] = _log_odds(then[:, start:].sum(axis=1)) - odds[changed]
        corrected = odds.copy()
        for rows in (context == name for name in set(context[changed])):
            corrected[rows], missed, error[rows] = _correction(
                records, change, (changed, target), events, odds, rows
            )
            shift[rows] -= missed
        before, after = expit(corrected[changed]), expit(corrected[changed] + shift[changed])
        doubt = after * (1 - after) * error[changed]
        columns = {"changed": 1, "before": before, "after": after, "error": doubt}
        table = pd.DataFrame(columns).assign(outcome=outcome, context=context[changed], district=district)
        tables.append(table.groupby(["outcome", "context", "district"]).sum(skipna=False).reset_index())
    return pd.concat(tables, ignore_index=True)


def _alike(
    records: Dataset, change: Change, old: np.ndarray, context: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The records with the old values and those with the new, as far as each has like ones among the other."""
    new, alike = _holds(records, change.field, (change.new,)), np.zeros(len(records), bool)
    for name in set(context[old]):
        rows = np.flatnonzero((old | new) & (context == name))
        if min(old[rows].sum(), new[rows].sum()) >= RARE:
            own, which = records.where(rows), new[rows]
            fields = {each: own.coded(each) for each in controls(own, which, without={change.field})}
            odds = _log_odds(regress(own, which, fields).fitted) - logit(which.mean())
            alike[rows] = np.where(which, odds, -odds) < _UNLIKE
    if min((old & alike).sum(), (new & alike).sum()) < RARE:
        raise UnsupportedError(t"Too few like {records.units} were recorded under both values to compare them.")
    return old & alike, new & alike


def _outcomes(model: Model, records: Dataset) -> dict[str, tuple[int, np.ndarray]]:
    """Severe and the worst level, where the model tells them: the first of its levels, and the records."""
    scale, own = model.scale, records.scale.levels
    worst = records.level >= (own.index(scale.levels[-1]) if scale.levels[-1] in own else len(own) - 1)
    found = {} if model.card.recipe.target == "fatal" else {SEVERE: (scale.severe_from, records.severe)}
    if not found or scale.severe_from < len(scale.levels) - 1:
        found.setdefault(scale.levels[-1], (len(scale.levels) - 1, worst))
    return found


def _holds(records: Dataset, field: str, values: tuple[str | float, ...]) -> np.ndarray:
    records.require(field)
    if not records.fields[field].number:
        return records[field].isin(values).to_numpy()
    return np.isin(records[field].to_numpy(), np.array(values, np.float32))


def _correction(
    records: Dataset,
    change: Change,
    pair: tuple[np.ndarray, np.ndarray],
    events: np.ndarray,
    odds: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """For some rows: corrected log-odds, the old values' effect that the model misses, and its error."""
    if not events.any() or events.all():
        return odds[rows], 0, np.nan
    others = records.remember(
        ("controls", change.field, int(events.sum())),
        lambda: controls(records, events, first=change.field, without={CONTEXT} - {change.field}),
    )
    # A context with too few events for a regression of its own borrows everyone's.
    used = rows if events[rows].sum() >= 50 else np.ones(len(rows), bool)
    own = records.where(used)
    values = own.coded(change.field).add_categories([_CHANGED, _TARGET])
    values[pair[0][used]], values[pair[1][used]] = _CHANGED, _TARGET
    fields = {field: own.coded(field) for field in others} | {change.field: values}
    found = regress(own, events[used], fields, references={change.field: _TARGET}, offset=odds[used])
    if (change.field, _CHANGED) not in found.terms.index:
        return odds[rows], 0, np.nan
    term = found.terms.loc[change.field, _CHANGED]
    return _log_odds(found.fitted[rows[used]]), term["effect"], term["error"]


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(1e-9, 1 - 1e-9))
