"""Commands on datasets and on the workspace."""

import sys
from typing import Any

import pandas as pd

from core.cli.common import (
    SPELLINGS,
    Options,
    Result,
    add_selection,
    add_spellings,
    as_text,
    command,
    given,
    pair,
    selection,
    separated,
)
from core.errors import InputError, require_choice
from core.geography.districts import read_boundaries
from core.language import Text, figure, listing, say
from core.records.dataset import Dataset, summary
from core.records.guess.levels import parse_levels
from core.records.ids import DATE
from core.records.importing import draft
from core.records.profiles import ROLES, Mapping
from core.records.read import read_files
from core.workspace.storage import KINDS
from core.workspace.workspace import Workspace


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    parser = command(commands, "import", import_files, "FILE...")
    add = parser.add_argument
    add("--name", required=True)
    add("--severity", metavar="COL")
    add("--levels", type=parse_levels, metavar="LEAST,...,WORST", help="merge and name them as in Slight=1+2")
    add("--severe-from", metavar="LABEL", help="the first level that counts as severe")
    add("--context", metavar="COL", help="the urban/rural column, or a speed limit with --urban-up-to")
    add("--urban", type=separated(), metavar="VALUE,...")
    add("--rural", type=separated(), metavar="VALUE,...")
    add("--urban-up-to", type=float, metavar="LIMIT")
    add("--district", metavar="COL")
    add("--boundaries", action="append", metavar="FILE")
    add("--crs", type=epsg, metavar="EPSG")
    add("--country", type=str.upper, metavar="XX")
    add_spellings(parser)
    roles = f"roles: {', '.join(ROLES)}"
    add("--column", type=pair, action="append", default=[], metavar="ROLE=COL", help=roles)
    add("--leave-out", action="append", metavar="COL")
    add("--keep", action="append", metavar="COL", help="use a column that looks like an outcome or an id")
    add("--replace", action="store_true", help="overwrite a dataset of this name")

    add_spellings(command(commands, "add", add_files, "DATASET", "FILE..."))
    add_selection(command(commands, "describe", describe, "DATASET"))
    command(commands, "exposure", exposure, "DATASET", "FILE")
    command(commands, "list", list_all)
    parser = command(commands, "delete", delete, "KIND", "NAME")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def epsg(text: str) -> int:
    """A grid's code, with or without `EPSG:`."""
    return int(text.upper().removeprefix("EPSG:"))


def import_files(options: Options) -> Result:
    """Import crash files as a dataset."""
    for role, _ in options.column:
        require_choice(t"role", role, ROLES)
    chosen = given(options, Mapping.model_fields) | {role: column or None for role, column in options.column}
    workspace = Workspace()
    boundaries = read_boundaries(options.boundaries) if options.boundaries else None
    contents = read_files(options.file, encoding=options.encoding)
    found = draft(contents, Mapping().but(**chosen), boundaries=boundaries, saved=workspace.saved_mappings())
    return _described(workspace.import_draft(found, options.name, replace=options.replace))


def add_files(options: Options) -> Result:
    """Add files to a dataset, counting no crash twice."""
    contents = read_files(options.file, encoding=options.encoding)
    return _described(Workspace().add_to(options.dataset, contents, **given(options, SPELLINGS)))


def describe(options: Options) -> Result:
    """Show a dataset's totals, features and receipt."""
    dataset = Workspace().dataset(options.dataset)
    return _described(dataset.select(selection(options, dataset)))


def exposure(options: Options) -> Result:
    """Give a dataset a table of population, road km or vehicle-km by district."""
    table = Workspace().set_exposure(options.dataset, [options.file])
    return {
        "districts": len(table),
        "kinds": list(table),
    }, say(t"Stored {table.columns:and} for {table:district}.")


def list_all(options: Options) -> Result:
    """List what the workspace holds."""
    workspace = Workspace()
    found = {
        "datasets": workspace.dataset_names(),
        "models": workspace.models.names(),
        "comparisons": [job.name for job in workspace.jobs["comparison"].all()],
        "reports": workspace.reports.names(),
    }
    lines = [f"{kind.capitalize()}: {listing(names, most=1000)}" for kind, names in found.items()]
    return {"workspace": str(workspace.root), **found}, "\n".join([f"Workspace: {workspace.root}", *lines])


def delete(options: Options) -> Result:
    """Delete a dataset, model, comparison or report."""
    require_choice(t"kind of thing", options.kind, KINDS)
    workspace = Workspace()
    dependents = workspace.dependents(options.kind, options.name)
    used = t" It is used by {dependents:and}." if dependents else ""
    question = say(t"Delete the {options.kind:phrase} “{options.name}”?{used}")
    if not (options.yes or (sys.stdin.isatty() and input(f"{question} [y/N] ").lower().startswith("y"))):
        raise InputError(t"{question} Nothing was deleted: add --yes to confirm.")
    workspace.delete(options.kind, options.name)
    return {"deleted": options.name, "dependents": dependents}, say(t"Deleted “{options.name}”.")


def _described(dataset: Dataset) -> Result:
    found = summary.describe(dataset)
    levels, roads = (
        ", ".join(f"{name} {figure(n)}" for name, n in found[key].items()) for key in ("severity", "context")
    )
    first, last, located, unplaced, features = map(
        found.get, ("first_date", "last_date", "located", "unplaced", "features")
    )
    lines: list[Text] = [
        t"{dataset.source}: {dataset.size}\nSeverity: {levels}\nContext: {roads}",
        t"Dates: {first} to {last}" if first else t"Dated by month alone" if DATE in dataset else t"No dates",
        t"With coordinates: {located}; in no mapped district: {unplaced}\nFeatures: {features:and 500}",
        as_text(pd.DataFrame(found["excluded"].items(), columns=[say(t"Not a feature"), say(t"Why")])),
        as_text(dataset.about.receipt.lines()),
    ]
    return found, "\n".join(map(say, [*lines, *found["notes"]]))
