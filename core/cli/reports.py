"""Commands that give reports and briefs."""

from pathlib import Path
from typing import Any

from core.cli import common
from core.cli.common import Options, Result, add_sources, command, given
from core.exhibits.catalogue import Request
from core.files import load
from core.language import say
from core.records.dataset import Dataset, Selection
from core.reports.exports import BRIEF_FORMATS, DOCUMENT_FORMATS, export_briefs, export_document
from core.reports.publisher import Publisher
from core.reports.report import Report, annual_report, brief
from core.workspace.workspace import Workspace


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    one, every = command(commands, "report", report, "DATASET"), command(commands, "briefs", briefs, "DATASET")
    one.add_argument("--brief", action="store_true", help="two pages, in place of the annual report")
    one.add_argument("-o", "--output", required=True, metavar="OUT.{" + ",".join(DOCUMENT_FORMATS) + "}")
    every.add_argument("--as", dest="kind", choices=BRIEF_FORMATS, default="pdf")
    every.add_argument("-o", "--output", required=True, metavar="OUT.zip")
    every.set_defaults(brief=True)
    for parser in (one, every):
        parser.add_argument("--stored", metavar="REPORT", help="a stored report, in place of the usual one")
        parser.add_argument(
            "--baseline", metavar="2017/2019", help="of the target; by default the first whole year"
        )
        parser.add_argument("--cut", type=float, metavar="PER_CENT", help="of the target; by default 50")
        parser.add_argument(
            "--by", dest="year", type=int, metavar="YEAR", help="of the target; by default 2030"
        )
        add_sources(parser)
    parser = command(commands, "organisation", organisation, "NAME")
    parser.add_argument("--logo", type=Path, metavar="FILE", help="a PNG or JPEG")


def report(options: Options) -> Result:
    """Write the annual report or a brief, or run a stored report on this dataset."""
    (path, kind), workspace = common.output_path(options.output, DOCUMENT_FORMATS), Workspace()
    return common.write(path, export_document(workspace.document(_chosen(options, workspace)[0]), kind))


def briefs(options: Options) -> Result:
    """Write a brief for every district."""
    (path, _), workspace = common.output_path(options.output, ["zip"]), Workspace()
    chosen, records = _chosen(options, workspace)
    documents = workspace.for_each_district(chosen, records.selection)
    return common.write(path, export_briefs(documents, options.kind), districts=list(documents))


def organisation(options: Options) -> Result:
    """Put your organisation's name and logo on every report."""
    named = Publisher().but(name=options.name)
    Workspace().publisher = named.with_logo(load(options.logo)) if options.logo else named
    return {"name": options.name}, say(t"Reports now carry the name “{options.name}”.")


def _chosen(options: Options, workspace: Workspace) -> tuple[Report, Dataset]:
    dataset = workspace.dataset(options.dataset)
    records = dataset.select(common.selection(options, dataset))
    # A mistyped name is an error, not a section to leave out.
    if options.model:
        workspace.models.load(options.model)
    if options.comparison:
        workspace.jobs["comparison"].get(options.comparison)
    if options.stored:
        chosen = workspace.reports.load(options.stored).repointed(options.dataset, options.model)
        chosen = chosen if records.selection == Selection() else chosen.rerun(records.selection)
    elif options.brief:
        chosen = brief(records)
    else:
        comparison = options.comparison or workspace.latest_comparison(records)
        chosen = annual_report(records, model=options.model, comparison=comparison)
    if target := given(options, ("baseline", "cut", "year")):
        workspace.exhibit(
            options.dataset, Request(name="target", parameters=target, selection=records.selection)
        )
    return chosen.with_target(**target).but(**given(options, ("language", "hide_under"))), records
