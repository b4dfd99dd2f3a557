"""Which balancing strategy and learner find the severe crashes?"""

import os

import streamlit as st

from core.language import figure, number, say
from core.modelling.balancing import STRATEGIES
from core.modelling.comparison import Plan
from core.modelling.learners import LEARNERS
from core.modelling.metrics import METRICS
from core.modelling.ranking import SELECTORS
from core.modelling.studies import STUDIES
from core.workspace import running
from dashboard.widgets import jobs, session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import (
    delete_button,
    kept,
    labels_of,
    open_tab,
    pick,
    pick_any,
    pick_some,
    pills,
    row,
)
from dashboard.widgets.performance import performance
from dashboard.widgets.recipes import what_to_predict
from dashboard.widgets.text import button, explained, heading, plain, write

records, workspace = session.records(), session.workspace()
stored = workspace.jobs["comparison"]
names = [job.name for job in stored.all() if job.dataset == records.name]
heading(t"Compare", t"Which balancing strategy and learner find the severe crashes?")


def start(plan: Plan) -> None:
    """Run a plan in the background, and show it."""
    job = running.new_comparison(workspace, records.whole, plan, scheduler=os.environ.get("ROADLENS_SCHEDULER"))
    stored.start(job.name)
    session.choose_next("comparison", job.name)
    st.rerun()


with (
    st.expander(
        say(t"New comparison") if names else say(t"Set up a comparison"),
        expanded=not names,
        icon=":material/tune:",
    ),
    explained(),
):
    study = pick(t"Start from", {"": t"The standard comparison", **labels_of(STUDIES)})
    plan = STUDIES[study].plan_for(records) if study else Plan()
    learners = pills(t"Learners", labels_of(LEARNERS), plan.learners)
    others = [key for key in STRATEGIES if key != "threshold"]
    default = [key for key in plan.strategies if key in others]
    hint = say(t"Threshold, which needs no resampling, is in every comparison.")
    strategies = pills(t"Balancing", {key: STRATEGIES[key].label for key in others}, default, help=hint)
    with st.expander(say(t"Expert settings")):
        recipe = what_to_predict(records, plan.recipe)
        with row():
            exponents = {each: figure(each) for each in (0.1, 0.2, 0.35, 0.5, 0.7, 1.0)}
            alphas = pick_some(t"Sweep the weight exponent α", exponents, None, t"{recipe.alpha} only")
            sizes = {each: number(each, ".0%") for each in (0.1, 0.25, 0.5, 0.75, 1.0)}
            ratios = pick_some(t"Sweep the size of rare levels", sizes, None, t"{recipe.ratio:.0%} only")
        with row():
            selector = SELECTORS.get(recipe.selector or "")
            usual = t"{selector.label}, top {recipe.keep}" if selector else t"Keep all fields"
            selectors = pick_some(t"Sweep feature selection", labels_of(SELECTORS), None, usual)
            keeps = st.multiselect(
                say(t"Numbers of fields"), [3, 5, 10, 15, 20, 25, 30], plan.keeps, disabled=not selectors
            )
    sweeps = {"alphas": alphas, "ratios": ratios, "selectors": selectors, "keeps": keeps}
    plan = Plan().but(recipe=recipe, learners=learners, strategies=strategies, **sweeps)
    if button(t"Compare {plan.arms():combination}", "play_arrow", type="primary"):
        start(plan)

if not names:
    st.stop()
with row():
    session.take_choice("comparison")
    name = st.selectbox(say(t"Comparison"), names, width=220, **kept("comparison"))
    metric = pick(t"Score", {key: label for key, (label, _) in METRICS.items()}, width=200, **kept("score"))
    delete_button("comparison", name)
busy, comparison = jobs.watch("comparison", name), stored.comparison(name)
if not any(arm.outcome for arm in comparison.arms):
    st.stop()

if not busy:
    (st.success if comparison.best()[1].scores.skilled else st.warning)(plain(comparison.recommendation()))
    best, cards = (comparison.digest, comparison.best()[0].model_dump()), workspace.cards()
    if model := next(
        (name for name, card in cards.items() if (card.digest, card.recipe.model_dump()) == best), None
    ):
        st.caption(plain(t"It is on the Models page as “{model}”."))
    elif not jobs.watch_training():
        with explained():
            recipe = running.best_recipe(comparison, records)
            if button(t"Keep this model", "bookmark_add", type="primary"):
                jobs.start_training(recipe)
        if comparison.digest != records.about.digest and button(t"Run it again", "replay", type="primary"):
            start(comparison.plan)

tab = open_tab(
    "compare",
    all=t"All combinations",
    one=t"One in detail",
    time=t"Training time",
    leak=t"Resampling before the split",
)
if tab == "all":
    show("comparison", comparison=name, metric=metric, findings=False)
    for setting in comparison.plan.sweeps():
        show("sweep", comparison=name, setting=setting, metric=metric, slot=setting)
    show("comparison-table", comparison=name)
elif tab == "one":
    arms = {key: comparison.plan.label(each) for key, (each, _) in comparison.by_id().items()}
    arm = pick_any(t"Combination", arms, t"The recommended one", **kept("arm"))
    performance(comparison=name, arm=arm or comparison.plan.arm_id(comparison.best()[0]))
elif tab == "time":
    show("training-time", comparison=name)
else:
    write(t"Some studies balance the records before splitting them. See what that would claim on yours.")
    with row():
        learner = pick(
            t"With",
            {key: LEARNERS[key].label for key in ("knn", "forest", "xgboost", "tree")},
            width=220,
            **kept("with"),
        )
        kinds = ("smote-enn", "smote", "oversample", "adasyn")
        balance = pick(t"After", {key: STRATEGIES[key].label for key in kinds}, width=220, **kept("after"))
        wanted = st.toggle(say(t"Work it out"))
    if wanted:
        show("leakage", learner=learner, balance=balance)
