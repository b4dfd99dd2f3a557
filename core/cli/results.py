"""Commands that give tables and figures."""

import json
from contextlib import suppress
from typing import Any

from core.analysis import districts
from core.analysis.casualties import AGES, OTHER_PARTY, breakdown
from core.analysis.exposure import EXPOSURES
from core.analysis.listing import crash_list
from core.analysis.measures import MEASURES
from core.analysis.rates import PER
from core.cli import common
from core.cli.common import Options, Result, add_selection, add_sources, as_text, command, pair, separated
from core.exhibits.catalogue import EXHIBITS, Request, make
from core.exhibits.exhibit import Sources
from core.exhibits.happened.casualties import fields_named
from core.language import say
from core.records.ids import AGE, ROAD_USER, SEX
from core.reports.exports import EXHIBIT_FORMATS, export_exhibit
from core.reports.figures import SIZES
from core.reports.tables import to_csv
from core.text import slug
from core.workspace.workspace import Workspace


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    parser = command(commands, "density", density, "DATASET")
    parser.add_argument("--measure", default="crashes", help=", ".join(MEASURES))
    parser.add_argument("--per", default="km2", help=", ".join([*PER, *EXPOSURES]))
    add_selection(parser)

    parser = command(commands, "casualties", casualties, "DATASET")
    parser.add_argument(
        "--by", action="append", default=[], metavar="FIELD", help="such as age, sex or road-user"
    )
    parser.add_argument(
        "--ages", type=separated(int), default=AGES, metavar="0,16,...", help="where bands start"
    )
    add_selection(parser)

    parser = command(commands, "crashes", crashes, "DATASET")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.csv")
    add_selection(parser)

    parser = command(commands, "show", show, "DATASET", "EXHIBIT")
    parser.epilog = f"Exhibits: {', '.join(EXHIBITS)}."
    parser.add_argument("--set", type=pair, action="append", default=[], metavar="SETTING=VALUE")
    parser.add_argument("--size", choices=SIZES, default="page")
    parser.add_argument("-o", "--output", metavar="OUT.{" + ",".join(EXHIBIT_FORMATS) + "}")
    add_sources(parser)


def density(options: Options) -> Result:
    """Rank districts by crashes per km², or by another measure."""
    workspace = Workspace()
    dataset = workspace.dataset(options.dataset)
    chosen = common.selection(options, dataset)
    request = Request(
        name="ranking", parameters={"measure": options.measure, "per": options.per}, selection=chosen
    )
    shown = workspace.exhibit(options.dataset, request)
    return districts.density(
        dataset.select(chosen), options.measure, options.per
    ), f"{as_text(shown.table)}\n{shown.caption}"


def casualties(options: Options) -> Result:
    """Count the people hurt, each by their own severity."""
    dataset = Workspace().dataset(options.dataset)
    records, own = dataset.select(common.selection(options, dataset)), (AGE, SEX, ROAD_USER, OTHER_PARTY)
    by = [slug(each) if slug(each) in own else common.field_named(dataset, each) for each in options.by]
    table = breakdown(records, by := fields_named(dataset, by), options.ages).astype("Int64")
    found: dict[str, Any] = {name: None if cells.isna().any() else cells.sum() for name, cells in table.items()}
    rows = [
        {"group": list(group), **row} for group, row in zip(table.index, table.to_dict("records"), strict=True)
    ]
    if not found["total"]:
        return found | {"rows": []}, say(t"Nobody was hurt in the selected crashes.")
    shown = make("casualties", Sources(records), by=by, ages=options.ages)
    return found | {
        "rows": rows if by else []
    }, f"{shown.title}\n{as_text(shown.table)}\n{shown.note} {shown.caption}"


def crashes(options: Options) -> Result:
    """List the selected crashes, one to a row."""
    path, _ = common.output_path(options.output, ["csv"])
    dataset = Workspace().dataset(options.dataset)
    table = crash_list(dataset.select(common.selection(options, dataset)))
    return common.write(path, to_csv(table), rows=len(table))


def show(options: Options) -> Result:
    """Print any of the dashboard's tables, or save its chart or map."""
    target = options.output and common.output_path(options.output, EXHIBIT_FORMATS)
    workspace = Workspace()
    dataset = workspace.dataset(options.dataset)
    parameters = {name.replace("-", "_"): _value(text) for name, text in options.set}
    request = Request(name=options.exhibit, parameters=parameters, selection=common.selection(options, dataset))
    request = request.but(model=options.model, comparison=options.comparison)
    shown = workspace.exhibit(options.dataset, request, options.hide_under or 0)
    if target:
        return common.write(target[0], export_exhibit(shown, dataset, target[1], options.size))
    rows = shown.table.to_dict("records")
    found = {"title": shown.title, "caption": shown.caption, "findings": shown.findings, "rows": rows}
    return found, "\n".join(
        [shown.title, as_text(shown.table), *shown.findings, shown.caption, shown.note]
    ).strip()


def _value(text: str) -> Any:
    """A list or an object is JSON. Anything else is left for the exhibit's own types to read."""
    with suppress(ValueError):
        if text.startswith(("[", "{")) or text == "null":
            return json.loads(text)
    return text
