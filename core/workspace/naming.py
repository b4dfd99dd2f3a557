"""Renaming and deleting stored things, with all that refers to them by name."""

from dataclasses import replace
from typing import Any

from core.errors import WorkspaceError, require_choice
from core.language import say
from core.modelling.model import Card
from core.reports.report import Report
from core.workspace.jobs import Job
from core.workspace.storage import Shelf, clean_name
from core.workspace.workspace import Workspace

RENAMED = ("dataset", "model", "report")


def dependents(workspace: Workspace, kind: str, name: str) -> list[str]:
    """What refers to a dataset, model or comparison, in words."""
    found = [t"the report “{report}”" for report in _reports_using(workspace, kind, name)]
    if kind == "dataset":
        found += [t"the model “{model}”" for model, card in workspace.cards().items() if card.dataset == name]
        if name in workspace.schemes:
            found += [t"the scheme “{each.place.name}”" for each in workspace.schemes.load(name).items]
        jobs = workspace.jobs["comparison"].all()
        found += [t"the comparison “{job.name}”" for job in jobs if job.dataset == name]
    if kind == "model" and name in workspace.scenarios:
        found += [t"the scenario “{each.name}”" for each in workspace.scenarios.load(name).items]
    return list(map(say, found))


def delete(workspace: Workspace, kind: str, name: str) -> None:
    """Remove one of the `KINDS`, with what is kept only for it."""
    if kind == "comparison":
        workspace.jobs["comparison"].delete(name)
        return
    shelf, *belongings = _shelves(workspace, kind)
    shelf.delete(workspace.own_name(name) if kind == "dataset" else name)
    for each in belongings:
        each.discard(name)


def rename(workspace: Workspace, kind: str, name: str, new: str) -> str:
    """Rename one of the `RENAMED`, and give its new name as it is stored."""
    require_choice(t"kind of thing to rename", kind, RENAMED)
    name, new = map(workspace.own_name if kind == "dataset" else clean_name, (name, new))
    if new == name:
        return name
    jobs = [(each, job) for each in workspace.jobs.values() for job in each.all() if job.dataset == name]
    if kind == "dataset" and any(each.status(job.name).state == "running" for each, job in jobs):
        raise WorkspaceError(t"A model is being trained on “{name}”. Rename it when that has finished.")
    shelf, *belongings = _shelves(workspace, kind)
    shelf.rename(name, new)
    for each in (each for each in belongings if name in each):
        each.discard(new)
        each.rename(name, new)
    for report in _reports_using(workspace, kind, name):
        workspace.reports.update(report, lambda now: _repointed(now, kind, name, new))
    if kind == "dataset":

        def moved[S: (Card, Job)](about: S) -> S:
            return about.but(dataset=new, source=new + about.source.removeprefix(name))

        for model in (model for model, card in workspace.cards().items() if card.dataset == name):
            workspace.models.update(model, lambda now: replace(now, card=moved(now.card)))
        for stored, job in jobs:
            stored.replace(moved(job))
    return new


def _shelves(workspace: Workspace, kind: str) -> list[Shelf[Any]]:
    """A kind's own shelf, then those that hold something under the same name."""
    if kind == "dataset":
        return [workspace.datasets, *workspace.beside.values(), workspace.earlier]
    if kind == "model":
        return [workspace.models, workspace.scenarios]
    return [workspace.places if kind == "place" else workspace.reports]


def _repointed(report: Report, kind: str, name: str, new: str) -> Report:
    if kind == "dataset":
        return report.but(dataset=new)
    return report.with_requests(lambda request: request.but(model=new) if request.model == name else request)


def _reports_using(workspace: Workspace, kind: str, name: str) -> list[str]:
    def uses(report: Report) -> bool:
        if kind == "dataset":
            return report.dataset == name
        return any(getattr(item.request, kind, None) == name for item in report.items)

    return [each for each in workspace.reports.names() if uses(workspace.reports.load(each))]
