"""Commands for a road network and the sites to treat first."""

from dataclasses import asdict
from typing import Any

from core.analysis.sites.matching import match
from core.analysis.sites.screening import KINDS, RANKINGS
from core.analysis.sites.worst import worst_sites
from core.cli import common
from core.cli.common import Options, Result, add_selection, as_text, command, pair
from core.errors import require_choice
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.language import say
from core.records.network import TRAITS, as_network, guess_traits, read_lines
from core.reports.exports import export_exhibit
from core.reports.sheets import SHEET_FORMATS, site_sheets
from core.workspace.workspace import Workspace

_TABLES = ("gpkg", "geojson", "csv", "xlsx")


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    parser = command(commands, "network", network, "DATASET", "FILE")
    hint = f"in place of a guess; TRAIT is {', '.join(TRAITS)}"
    parser.add_argument("--column", type=pair, action="append", default=[], metavar="TRAIT=HEADER", help=hint)
    parser = command(commands, "sites", sites, "DATASET")
    parser.add_argument("--kind", choices=KINDS)
    parser.add_argument("--by", choices=RANKINGS)
    parser.add_argument("--top", type=int, metavar="N", help="by default 20 junctions, or every corridor")
    parser.add_argument("--share", type=float, help="of the roads' length, for corridors; 0.05 by default")
    files = ",".join([*_TABLES, *SHEET_FORMATS])
    parser.add_argument("-o", "--output", metavar=f"OUT.{{{files}}}", help="the last two give a sheet a site")
    add_selection(parser)


def network(options: Options) -> Result:
    """Give a dataset a road network, and match its crashes to it."""
    workspace = Workspace()
    dataset, (lines, broken) = (
        workspace.dataset(options.dataset),
        read_lines(common.with_companions(options.file)),
    )
    for trait, _ in options.column:
        require_choice(t"trait", trait, TRAITS)
    columns = guess_traits(lines) | {trait: header or None for trait, header in options.column}
    found = match(dataset, roads := as_network(lines, columns))
    workspace.networks.save(options.dataset, roads, replace=True)
    said = [found.describe(), *(t"{TRAITS[trait]}: {header}" for trait, header in columns.items() if header)]
    said += [t"Features left out, as they are no sound line: {broken}."] if broken else []
    return asdict(found) | {"columns": columns, "left_out": broken}, "\n".join(map(say, said))


def sites(options: Options) -> Result:
    """Rank junctions or corridors by the deaths and serious injuries to be expected there."""
    target = options.output and common.output_path(options.output, [*_TABLES, *SHEET_FORMATS])
    dataset, asked = Workspace().dataset(options.dataset), common.given(options, ["kind", "by", "top", "share"])
    records = dataset.select(common.selection(options, dataset))
    table, shown = worst_sites(records, **asked).table, make("sites", Sources(records), **asked)
    names = {"harm": "ksi", "expected": "expected_ksi_per_year", "excess": "excess_per_year"}
    if options.by == "cost":
        names |= {"harm": "cost", "expected": "expected_cost_per_year"}
    table = table.drop(columns=["place", "shape"]).astype({"harm": int}).rename(columns=names)
    found = {"title": shown.title, "sites": table.reset_index(names="rank").to_dict("records")}
    if not target:
        return found, f"{shown.title}\n{as_text(shown.table)}\n{shown.note} {shown.caption}"
    path, kind = target
    data = (
        site_sheets(records, kind, **asked) if kind in SHEET_FORMATS else export_exhibit(shown, dataset, kind)
    )
    return common.write(path, data, **found)
