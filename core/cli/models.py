"""Commands that train, compare, explain and use models."""

import argparse
import os
from pathlib import Path
from typing import Any

from core.cli import common
from core.cli.common import Options, Result, add_selection, as_text, command, given, separated
from core.errors import require_choice
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources, headed
from core.explain import attribution, scoring
from core.language import say
from core.modelling import training
from core.modelling.balancing import STRATEGIES
from core.modelling.comparison import Plan
from core.modelling.learners import LEARNERS
from core.modelling.model import Model
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import TARGETS, VALIDATIONS, Recipe
from core.modelling.studies import STUDIES
from core.records.dataset import UNITS, Dataset
from core.records.ids import CONTEXT
from core.records.profiles.profile import SPELLINGS
from core.records.read import read_files
from core.reports.tables import to_csv
from core.workspace import formats, running
from core.workspace.workspace import Workspace


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    parser = command(commands, "train", train, "DATASET")
    add = parser.add_argument
    add("--name", required=True)
    add("--learner", help=", ".join(LEARNERS))
    add("--balance", help=", ".join(STRATEGIES))
    add("--alpha", type=float, help="the exponent of class weights")
    add("--ratio", type=float, help="the target size of rare levels, as a share of the commonest")
    add("--selector", help=", ".join(SELECTORS))
    add("--keep", type=int, help="how many fields the selector keeps")
    add("--replace", action="store_true", help="overwrite a model of this name")
    _add_recipe(parser)

    parser = command(commands, "compare", compare, "DATASET")
    add = parser.add_argument
    add("--name")
    add("--study", help=f"start from a study's methods: {', '.join(STUDIES)}")
    add("--learners", type=separated(), metavar="L,...")
    add("--balance", dest="strategies", type=separated(), metavar="B,...")
    for sweep, kind in (("alphas", float), ("ratios", float), ("selectors", str), ("keeps", int)):
        add(f"--{sweep}", type=separated(kind), metavar="...", help="values to sweep")
    add("--scheduler", default=os.environ.get("ROADLENS_SCHEDULER"), metavar="ADDRESS", help="a Dask scheduler")
    _add_recipe(parser)

    parser = command(commands, "explain", explain, "MODEL")
    parser.add_argument("--rows", type=positive, metavar="N")
    parser.add_argument("--dataset", help="by default, the one that it was trained on")
    parser.add_argument("--outcome", help="Severe, or a level")
    parser.add_argument("--split", default=CONTEXT, metavar="FIELD")
    add_selection(parser)

    parser = command(commands, "score", score, "MODEL", "FILE...")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.csv")
    common.add_spellings(parser)

    command(commands, "save-model", save_model, "MODEL").add_argument(
        "-o", "--output", required=True, metavar="OUT.roadlens"
    )
    command(commands, "load-model", load_model, "FILE").add_argument("--name")
    command(commands, "run-job", run_job, "KIND", "NAME")


def _add_recipe(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", choices=TARGETS)
    add("--unit", choices=UNITS)
    add("--split-by", metavar="FIELD", help="a model for each value of a field")
    add("--validation", choices=VALIDATIONS)
    add("--leave-out", action="append", metavar="FIELD")
    add("--no-after-the-fact", dest="after_the_fact", action="store_false", default=None)
    add("--unordered", dest="ordered", action="store_false", default=None, help="XGBoost without stages")
    add("--focal", action="store_true", default=None, help="a focal loss for the networks")
    add("--tune", dest="tune_seconds", type=float, metavar="SECONDS")
    add("--seed", type=int)
    add_selection(parser)


def positive(text: str) -> int:
    """A whole number from 1."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def train(options: Options) -> Result:
    """Train a severity model and store it."""
    workspace = Workspace()
    dataset = workspace.dataset(options.dataset)
    if not options.replace:
        workspace.models.require_free(options.name)
    model = training.train(dataset, _recipe(options, dataset, Recipe()), name=options.name)
    workspace.models.save(options.name, model, replace=options.replace)
    outcome = model.card.outcome
    found = {
        "name": options.name,
        "metrics": outcome.scores.metrics,
        "intervals": {name: outcome.scores.interval(name) for name in outcome.scores.metrics},
        "auc_within_districts": outcome.scores.within_districts and outcome.scores.within_districts[0],
        "better_than_chance": outcome.scores.skilled,
        "levels": outcome.scores.per_level(model.scale.names).to_dict("records"),
        "confusion": outcome.scores.confusion,
        "features": [field.name(model.glossary) for field in model.card.fields],
    }
    shown = make("scores", Sources(dataset, model))
    return found, f"{shown.title}.\n{as_text(shown.table.iloc[:, :-1])}\n{shown.caption}"


def compare(options: Options) -> Result:
    """Compare learners and balancing strategies on one split."""
    workspace = Workspace()
    dataset, plan = workspace.dataset(options.dataset), Plan()
    if options.study:
        require_choice(t"study", options.study, STUDIES)
        plan = STUDIES[options.study].plan_for(dataset)
    plan = plan.but(**given(options, Plan.model_fields), recipe=_recipe(options, dataset, plan.recipe))
    job = running.new_comparison(workspace, dataset, plan, options.name, options.scheduler)
    jobs = workspace.jobs["comparison"]
    try:
        running.run(
            workspace, "comparison", job.name, lambda _, text: None if options.json else common.warn(text)
        )
    finally:
        if not jobs.arms(job.name):
            jobs.delete(job.name)
    comparison = jobs.comparison(job.name)
    advice = comparison.recommendation()
    table = make("comparison-table", Sources(dataset, chosen_comparison=comparison)).table
    found = {"name": job.name, "rows": comparison.rows(), "recommendation": advice}
    return found, f"{as_text(table)}\n{advice}"


def explain(options: Options) -> Result:
    """Rank fields by mean |SHAP|, urban beside rural."""
    workspace = Workspace()
    model = _model(workspace, options.model)
    dataset = workspace.dataset(options.dataset or model.card.dataset)
    records = dataset.select(common.selection(options, dataset))
    found = attribution.explain(model, records, outcome=options.outcome, split=options.split, rows=options.rows)
    heading = say(
        t"Average influence on the {found.attribution.unit}, on "
        t"{len(found.records)} records of {dataset.source}"
    )
    table = headed(found.importance().round(4), t"Field")
    return found.summary(), f"{heading}\n{as_text(table)}"


def score(options: Options) -> Result:
    """Give each record in some files its probabilities."""
    path, _ = common.output_path(options.output, ["csv"], options.file)
    workspace = Workspace()
    model = _model(workspace, options.model)
    contents, spellings = read_files(options.file, encoding=options.encoding), given(options, SPELLINGS)
    found = scoring.score_files(model, contents, boundaries=workspace.boundaries_for(model), **spellings)
    for warning in found.warnings():
        common.warn(warning)
    doubts = {name: getattr(found, name) for name in ("missing", "unseen", "unreadable", "unscored")}
    return common.write(path, to_csv(found.table), rows=len(found.table), **doubts)


def save_model(options: Options) -> Result:
    """Write a model to a file that holds no crash records."""
    path, _ = common.output_path(options.output, [formats.MODEL_SUFFIX[1:]])
    return common.write(path, formats.model_file(Workspace().models.load(options.model)))


def load_model(options: Options) -> Result:
    """Put a model file in the workspace."""
    model = Workspace().load_model_file(options.file, options.name)
    return {"name": model.name}, say(t"Loaded “{model.name}”.")


def run_job(options: Options) -> Result:
    """Run or resume a stored training or comparison, as the dashboard does."""
    workspace = Workspace()
    require_choice(t"kind of job", options.kind, workspace.jobs)
    running.run(workspace, options.kind, options.name)
    return {"name": options.name}, say(t"Finished.")


def _recipe(options: Options, dataset: Dataset, start: Recipe) -> Recipe:
    chosen = given(options, Recipe.model_fields) | {"selection": common.selection(options, dataset)}
    if options.split_by:
        chosen["split_by"] = common.field_named(dataset, options.split_by)
    if options.leave_out:
        chosen["leave_out"] = [common.field_named(dataset, name) for name in options.leave_out]
    return start.but(**chosen)


def _model(workspace: Workspace, name: str) -> Model:
    """A stored model, or a model file."""
    if name.endswith(formats.MODEL_SUFFIX) and Path(name).is_file():
        return workspace.open_model_file(name)
    return workspace.models.load(name)
