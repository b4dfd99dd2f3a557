"""Train a model, load one, and see how good it is."""

import streamlit as st

from core.files import Upload
from core.language import say
from core.modelling.balancing import STRATEGIES
from core.modelling.learners import LEARNERS
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import Recipe
from core.workspace.formats import MODEL_SUFFIX, model_file
from dashboard.widgets import jobs, session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import delete_button, kept, labels_of, open_tab, pick, rename_button, row
from dashboard.widgets.export import download
from dashboard.widgets.performance import performance
from dashboard.widgets.recipes import what_to_predict
from dashboard.widgets.text import button, explained, heading, inform, plain

records, workspace = session.records(), session.workspace()
heading(t"Models", t"Train a severity model on the selected records, or load one, and see how good it is.")

with st.container(border=True):
    with row():
        name = st.text_input(say(t"Name"), jobs.next_model_name(), max_chars=80)
        learner = pick(t"Learner", labels_of(LEARNERS), **kept("learner"))
        balance = pick(t"Balancing", labels_of(STRATEGIES), "threshold", **kept("balance"))
        go = button(t"Train", "model_training", type="primary")
        with st.popover(say(t"Load"), icon=":material/upload:"), explained():
            upload = st.file_uploader(say(t"A model file"), [MODEL_SUFFIX])
            own_name = st.text_input(say(t"Under the name"), placeholder=say(t"Its own"), max_chars=80)
            if button(t"Load the model", disabled=upload is None) and upload:
                session.choose_next(
                    "model", workspace.load_model_file(Upload(upload.name, upload.getvalue()), own_name).name
                )
                st.rerun()
    st.caption(f"{plain(LEARNERS[learner].summary)} {plain(STRATEGIES[balance].summary)}")
    with st.expander(say(t"Expert settings")):
        recipe = what_to_predict(records, Recipe(learner=learner, balance=balance))
        with row():
            steering = STRATEGIES[balance].setting
            alpha = st.number_input(
                say(t"Weight exponent α"), 0.0, 2.0, recipe.alpha, 0.05, disabled=steering != "alpha"
            )
            hint, off = say(t"Of the commonest level's size."), steering != "ratio"
            ratio = st.number_input(say(t"Rare levels to (%)"), 5, 100, 100, 5, help=hint, disabled=off)
            selector = pick(t"Select features by", {"": t"Keep all", **labels_of(SELECTORS)})
            keep = st.number_input(say(t"Fields to keep"), 1, 500, recipe.keep, disabled=not selector)
            hint = say(t"Searches the learner's settings on training records.")
            seconds = st.number_input(say(t"Tune for (seconds)"), 0, 3600, 0, 30, help=hint)
    if go:
        recipe = recipe.but(alpha=alpha, ratio=ratio / 100, selector=selector or None, keep=keep)
        jobs.start_training(recipe.but(tune_seconds=seconds), name)

jobs.watch_training()
fitting = list(workspace.models_for(records))
if names := list(dict.fromkeys([*fitting, *workspace.models.names()])):
    if not fitting:
        inform(t"No model here fits this dataset yet. Train one above.")
    with row():
        chosen = jobs.choose_model(names)
        rename_button("model", chosen)
        delete_button("model", chosen)
        model = workspace.models.load(chosen)
        if LEARNERS[model.card.recipe.learner].holds_records:
            st.caption(say(t"It holds its training records, so it cannot be downloaded."))
        else:
            download(t"Download", f"{chosen}{MODEL_SUFFIX}", lambda: model_file(model))
    tab = open_tab(
        "models", held_out=t"Scores on the test records", here=t"Scores on the selected records", card=t"Card"
    )
    if tab == "card":
        show("model-card", model=chosen)
    else:
        performance(model=chosen, here=tab != "held_out")
