"""Commands on datasets and on the workspace."""

import sys
from typing import Any

import pandas as pd

from core.analysis.exposure import exposure_warnings, read_exposure
from core.cli.common import (
    Options,
    Result,
    add_place,
    add_selection,
    add_spellings,
    as_text,
    command,
    field_named,
    given,
    pair,
    place,
    selection,
    separated,
)
from core.errors import InputError, require_choice
from core.geography.districts import read_boundaries
from core.language import Text, figure, listing, say
from core.records.adding import addition, with_boundaries, with_merged
from core.records.dataset import Dataset, summary
from core.records.guess.levels import parse_levels
from core.records.ids import DATE
from core.records.importing import draft
from core.records.profiles import ROLES, Mapping
from core.records.profiles.profile import SPELLINGS
from core.records.read import read_files
from core.workspace import naming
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

    add("--forget", action="store_true", help="drop the choices saved for files like these")

    parser = command(commands, "add", add_files, "DATASET", "FILE...")
    add = parser.add_argument
    add("--column", type=pair, action="append", default=[], metavar="OLD=NEW", help="a renamed column or role")
    add("--levels", type=parse_levels, metavar="LEVEL=VALUE,...", help="for severity values that are new")
    add("--preview", action="store_true", help="say what would happen, and store nothing")
    add_spellings(parser)

    command(commands, "boundaries", set_boundaries, "DATASET", "FILE...")
    command(commands, "merge", merge, "DATASET", "FIELD", "VALUE...").add_argument(
        "--as", dest="name", required=True
    )
    add_place(command(commands, "place", save_place, "NAME"))
    command(commands, "undo", undo, "DATASET")
    command(commands, "rename", rename, "KIND", "NAME", "NEW")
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
    if options.forget:
        workspace.forget_choices(contents)
    found = draft(contents, Mapping().but(**chosen), boundaries=boundaries, saved=workspace.saved_mappings())
    return _described(workspace.import_draft(found, options.name, replace=options.replace))


def add_files(options: Options) -> Result:
    """Add files to a dataset, counting no crash twice."""
    workspace, contents = Workspace(), read_files(options.file, encoding=options.encoding)
    chosen = Mapping().but(**given(options, (*SPELLINGS, "levels")))
    columns, gains = {old: new or None for old, new in options.column}, dict[str, int]()

    def grown(dataset: Dataset) -> Dataset:
        new = addition(dataset, contents, chosen, columns).build()
        gains.update(summary.gained(dataset, new))
        return new

    name = workspace.own_name(options.dataset)
    found, text = _described(
        grown(workspace.dataset(name)) if options.preview else workspace.change(name, grown)
    )
    added, replaced = gains.values()
    done = t"{added:crash} added and {replaced} replaced."
    done = (
        t"{added:crash} would be added and {replaced} replaced. Nothing was stored."
        if options.preview
        else done
    )
    return found | gains, f"{text}\n{say(done)}"


def set_boundaries(options: Options) -> Result:
    """Place a dataset's crashes in your own districts."""
    boundaries = read_boundaries(options.file)
    return _described(Workspace().change(options.dataset, lambda dataset: with_boundaries(dataset, boundaries)))


def merge(options: Options) -> Result:
    """Give some values of a field one name, now and in files added later."""

    def merged(dataset: Dataset) -> Dataset:
        return with_merged(dataset, field_named(dataset, options.field), options.value, options.name)

    Workspace().change(options.dataset, merged)
    return {"name": options.name}, say(t"{options.value:value} now under “{options.name}”.")


def save_place(options: Options) -> Result:
    """Save a place by name, for --place and the dashboard."""
    if not (found := place(options, options.name)):
        raise InputError(t"Give the place with --near, --within or --road.")
    Workspace().places.save(options.name, found)
    return {"name": options.name}, say(t"Saved: {found.describe()}.")


def undo(options: Options) -> Result:
    """Take back a dataset's last addition, replacement, merge or change of boundaries."""
    return _described(Workspace().undo(options.dataset))


def rename(options: Options) -> Result:
    """Rename a dataset, model or report."""
    new = naming.rename(Workspace(), options.kind, options.name, options.new)
    return {"name": new}, say(t"It is now called “{new}”.")


def describe(options: Options) -> Result:
    """Show a dataset's totals, features and receipt."""
    dataset = Workspace().dataset(options.dataset)
    return _described(dataset.select(selection(options, dataset)))


def exposure(options: Options) -> Result:
    """Give a dataset a table of population, road km or vehicle-km by district."""
    workspace = Workspace()
    dataset = workspace.dataset(options.dataset)
    table, unmatched = read_exposure(dataset, [options.file])
    workspace.exposures.save(options.dataset, table, replace=True)
    lines = [t"Stored {table.columns:and} for {table:district}.", *exposure_warnings(dataset, table, unmatched)]
    return {"districts": len(table), "kinds": list(table), "unmatched": unmatched}, "\n".join(map(say, lines))


def list_all(options: Options) -> Result:
    """List what the workspace holds."""
    workspace = Workspace()
    found = {
        "datasets": workspace.dataset_names(),
        "models": workspace.models.names(),
        "comparisons": [job.name for job in workspace.jobs["comparison"].all()],
        "reports": workspace.reports.names(),
        "places": workspace.places.names(),
    }
    lines = [f"{kind.capitalize()}: {listing(names, most=1000)}" for kind, names in found.items()]
    return {"workspace": str(workspace.root), **found}, "\n".join([f"Workspace: {workspace.root}", *lines])


def delete(options: Options) -> Result:
    """Delete a dataset, model, comparison, report or place."""
    require_choice(t"kind of thing", options.kind, KINDS)
    workspace = Workspace()
    dependents = naming.dependents(workspace, options.kind, options.name)
    used = t" It is used by {dependents:and}." if dependents else ""
    question = say(t"Delete the {options.kind:phrase} “{options.name}”?{used}")
    if not (options.yes or (sys.stdin.isatty() and input(f"{question} [y/N] ").lower().startswith("y"))):
        raise InputError(t"{question} Nothing was deleted: add --yes to confirm.")
    naming.delete(workspace, options.kind, options.name)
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
    return found, "\n".join(map(say, [*lines, *found["notes"], *summary.impossible_lines(dataset)]))
