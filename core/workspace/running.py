"""Setting up jobs and carrying them out."""

from core.errors import UnsupportedError, WorkspaceError
from core.language import say
from core.modelling.comparison import Comparison, Plan, run_arms
from core.modelling.problem import pose
from core.modelling.recipe import Recipe
from core.modelling.training import Progress, check_recipe, train
from core.records.dataset import Dataset
from core.workspace.jobs import Job, Kind
from core.workspace.workspace import Workspace, free_name


def new_training(workspace: Workspace, dataset: Dataset, recipe: Recipe, name: str) -> Job:
    """Checked now, so that a recipe that cannot work is refused at once and leaves nothing behind."""
    check_recipe(recipe)
    workspace.models.require_free(name)
    pose(dataset, recipe)
    jobs = workspace.jobs["training"]
    if name in jobs and jobs.status(name).state != "running":
        jobs.delete(name)
    return jobs.create(_job("training", name, dataset, Plan(recipe=recipe)))


def new_comparison(
    workspace: Workspace, dataset: Dataset, plan: Plan, name: str | None = None, scheduler: str | None = None
) -> Job:
    """A job for the plan, or the same plan's job on the same records that was cut short."""
    pose(dataset, plan.arms()[0])
    jobs = workspace.jobs["comparison"]
    for job in jobs.all():
        same = (job.dataset, job.digest) == (dataset.name, dataset.about.digest)
        same &= (job.plan.arms(), job.scheduler) == (plan.arms(), scheduler)
        if same and name in (None, job.name) and jobs.status(job.name).state in ("interrupted", "failed"):
            return job
    name = name or free_name(t"Comparison", [job.name for job in jobs.all()])
    return jobs.create(_job("comparison", name, dataset, plan).but(scheduler=scheduler))


def best_recipe(comparison: Comparison, dataset: Dataset) -> Recipe:
    """That of the recommended arm, while training it would give the very model that was scored."""
    if comparison.digest != dataset.about.digest:
        raise UnsupportedError(
            t"“{dataset.name}” has changed since this comparison, so a model trained now would not be the one "
            t"that was scored. Run it again to keep one."
        )
    return comparison.best()[0]


def run(workspace: Workspace, kind: Kind, name: str, echo: Progress = lambda share, text: None) -> None:
    """Carry out a stored job, or the rest of one."""
    jobs = workspace.jobs[kind]
    job = jobs.get(name)
    with jobs.running(name) as report:
        dataset = workspace.dataset(job.dataset)
        if dataset.about.digest != job.digest:
            raise WorkspaceError(
                t"“{job.dataset}” has changed since this {kind:phrase} began. Start a new one."
            )
        if kind == "training":
            workspace.models.save(name, train(dataset, job.plan.recipe, name=name, progress=report))
            return
        arms, done = job.plan.arms(), set(jobs.arms(name))
        report(len(done) / len(arms), say(t"{len(done)} of {arms:combination} finished"))
        waiting = {at: recipe for at, recipe in enumerate(arms) if at not in done}
        for at, arm in run_arms(dataset, waiting, scheduler=job.scheduler):
            jobs.record(name, at, arm)
            done.add(at)
            last = job.plan.label(arm.recipe)
            for tell in (report, echo):
                tell(len(done) / len(arms), say(t"{len(done)} of {arms:combination} finished; last, {last}"))


def _job(kind: Kind, name: str, dataset: Dataset, plan: Plan) -> Job:
    records = {"dataset": dataset.name, "digest": dataset.about.digest, "source": dataset.stored_source}
    return Job.model_validate({"kind": kind, "name": name, "plan": plan, **records})
