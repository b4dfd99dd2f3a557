"""The settings of a recipe, for training and for comparing."""

import streamlit as st

from core.language import say
from core.modelling.recipe import TARGETS, VALIDATIONS, Recipe
from core.records.dataset import UNITS, Dataset, per_unit, units_of
from core.records.ids import DATE, DISTRICT
from dashboard.widgets.controls import pick, pick_some, row


def what_to_predict(dataset: Dataset, start: Recipe) -> Recipe:
    """The settings that training and comparing share."""
    with row():
        targets = TARGETS | {"fatal": t"{dataset.scale.names[-1]} or not"}
        target = pick(t"Predict", targets, start.target)
        unit = pick(t"For each", {unit: UNITS[unit] for unit in units_of(dataset)}, start.unit)
        fields = per_unit(dataset.whole, unit).fields
        splits = {each: t"By {dataset.label(each)}" for each, field in fields.items() if not field.number}
        splits = {"": t"One model for all"} | splits
        split = pick(t"Separate models", splits, start.split_by)
        lacking = {"later": DATE not in dataset, "districts": DISTRICT not in dataset}
        hint = say(t"The test records take no part in training, and give the scores.")
        possible = {name: label for name, label in VALIDATIONS.items() if not lacking.get(name)}
        validation = pick(t"Hold out", possible, start.validation, help=hint)
    with row():
        features = {each: dataset.label(each) for each, field in fields.items() if field.feature}
        leave_out = pick_some(t"Leave out these fields", features, None, t"None")
        hint, usual = say(t"A field missing more often is left out."), round(100 * start.most_missing)
        missing = st.number_input(say(t"Most missing (%)"), 0, 100, usual, 10, help=hint, width=150)
        seed = st.number_input(
            say(t"Seed"), 0, 9999, start.seed, help=say(t"Another seed gives another split."), width=130
        )
    with row():
        hint = say(t"Those known only after an investigation, such as the probable cause.")
        none = all(field.group != "after" for field in fields.values())
        after = st.toggle(say(t"After-the-fact fields"), start.after_the_fact, help=hint, disabled=none)
        hint = say(t"Severe or not, then which level. Off, levels are unordered, as in the studies.")
        ordered = st.toggle(say(t"XGBoost in stages"), start.ordered, help=hint)
        hint = say(t"Concentrates on the records that are hard to classify.")
        focal = st.toggle(say(t"Focal loss for networks"), start.focal, help=hint)
    start = start.but(selection=dataset.selection, target=target, unit=unit, split_by=split or None)
    start = start.but(validation=validation, leave_out=leave_out, most_missing=missing / 100, seed=seed)
    return start.but(after_the_fact=after, ordered=ordered, focal=focal)
