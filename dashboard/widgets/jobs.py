"""Starting background jobs, watching them, and choosing among the models that they leave."""

from functools import partial

import streamlit as st

from core.language import say, translate
from core.modelling.recipe import Recipe
from core.workspace import running
from core.workspace.jobs import Kind
from core.workspace.workspace import free_name
from dashboard.widgets import session
from dashboard.widgets.text import button, explained, plain, spoken, write


def start_training(recipe: Recipe, name: str | None = None) -> None:
    """Train in the background."""
    workspace = session.workspace()
    with explained():
        job = running.new_training(workspace, session.records().whole, recipe, name or next_model_name())
        workspace.jobs["training"].start(job.name)
        st.rerun()


def next_model_name() -> str:
    """One that no model or job has."""
    workspace = session.workspace()
    return free_name(
        t"Model", [*workspace.models.names(), *(job.name for job in workspace.jobs["training"].all())]
    )


def watch_training() -> bool:
    """Show this dataset's unfinished training, and say whether any is running."""
    jobs = session.workspace().jobs["training"]
    own = [job.name for job in jobs.all() if job.dataset == session.records().name]
    return any([watch("training", name) for name in own])  # noqa: C419 (each must be drawn)


def watch(kind: Kind, name: str) -> bool:
    """Progress and Cancel while a job runs; what happened and Resume if it stopped short."""
    jobs = session.workspace().jobs[kind]
    status = jobs.status(name)
    if status.state == "running":
        _progress(kind, name, jobs.stamp(name)[1])
    elif status.state != "done":
        with st.container(horizontal=True, vertical_alignment="center"):
            ends = {"failed": t"“{name}” failed: {status.text}", "cancelled": t"“{name}” was cancelled."}
            st.warning(plain(ends.get(status.state, t"“{name}” was interrupted.")))
            button(t"Resume", "play_arrow", key=f"resume {name}", on_click=partial(jobs.start, name))
            if kind == "training":
                button(t"Dismiss", key=f"dismiss {name}", on_click=jobs.delete, args=(name,))
    return status.state == "running"


@st.fragment(run_every=0.7)
@spoken()
def _progress(kind: Kind, name: str, arms_shown: int) -> None:
    jobs = session.workspace().jobs[kind]
    status = jobs.status(name)
    if name not in jobs or status.state != "running" or jobs.stamp(name)[1] != arms_shown:
        if kind == "training" and status.state == "done":
            session.choose_next("model", name)
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(status.share, plain(f"{name}: {translate(status.text)}"))
        button(t"Cancel", "stop", key=f"cancel {name}", on_click=jobs.cancel, args=(name,))


def models_or_stop() -> list[str]:
    """The models that fit the dataset. With none, the page is one button that trains one."""
    busy = watch_training()
    names = list(session.workspace().models_for(session.records()))
    if not names:
        if not busy:
            write(t"There is no model for this dataset yet. The standard one takes a few seconds.")
            if button(t"Train the standard model", "model_training", type="primary"):
                start_training(Recipe(selection=session.records().selection))
        st.stop()
    return names


def choose_model(names: list[str]) -> str:
    """The choice follows her from page to page."""
    session.take_choice("model")
    return st.selectbox(say(t"Model"), names, key="model", bind="query-params", width=220)
