"""Commands for schemes and costs."""

from dataclasses import replace
from typing import Any

from core.analysis.measures import COUNTS, costed
from core.analysis.schemes.evaluation import evaluation_of
from core.analysis.sites.screening import harm_count
from core.cli import common
from core.cli.common import Options, Result, add_selection, as_text, command
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.language import say
from core.records.dataset.schemes import Costs, Schemes
from core.records.schemes import read_costs, read_schemes
from core.workspace.workspace import Workspace


def add_commands(commands: Any) -> None:
    """Register this module's commands."""
    parser = command(commands, "evaluate", evaluate, "DATASET", "SCHEMES")
    parser.add_argument("--measure", choices=COUNTS, default="crashes")
    parser.add_argument("--type", help="judge only the schemes of this type")
    parser.add_argument("--keep", action="store_true", help="store them, for the dashboard and `show`")
    parser.add_argument("--dates", choices=("day-first", "month-first"), help="if the file does not settle it")
    add_selection(parser)
    parser = command(commands, "costs", costs, "DATASET", "FILE")
    parser.add_argument("--per", choices=("crash", "casualty"), required=True)
    for name in ("--currency", "--price-year", "--source"):
        parser.add_argument(name, required=True)


def evaluate(options: Options) -> Result:
    """Judge whether the schemes in a table or layer worked."""
    workspace = Workspace()
    dataset = workspace.dataset(options.dataset)
    new = read_schemes(common.with_companions(options.schemes), dataset.about.profile.crs, options.dates)
    records = replace(dataset, schemes=Schemes(items=tuple(new))).select(common.selection(options, dataset))
    asked = {
        "count": harm_count(records) if options.measure == "ksi" else options.measure,
        "type": options.type,
    }
    found = evaluation_of(records, **asked)
    if options.keep:
        workspace.schemes.update(options.dataset, lambda old: old.added(*new), default=Schemes())

    def figures(name: str | None) -> dict[str, float]:
        effect = found.effect(name)
        ends = dict(zip(("low", "high"), effect.interval, strict=True))
        return {
            "ratio": effect.ratio,
            **ends,
            "expected_after": effect.expected,
            "observed_after": round(effect.observed),
        }

    each = [{"name": name, **figures(name)} for name in found.table.index]
    each += [{"name": name, "reason": reason} for name, reason in found.left_out.items()]
    shown, table = (make(name, Sources(records), **asked) for name in ("scheme-effect", "scheme-table"))
    text = "\n".join([shown.title, as_text(table.table), *shown.findings, f"{shown.note} {shown.caption}"])
    return figures(None) | {"naive_ratio": found.naive_ratio, "measure": asked["count"], "schemes": each}, text


def costs(options: Options) -> Result:
    """Give a dataset a table of the cost of a crash or casualty by severity."""
    workspace = Workspace()
    values = read_costs([options.file], costed(workspace.dataset(options.dataset), options.per))
    found = Costs().but(values=values, **common.given(options, ["per", "currency", "price_year", "source"]))
    workspace.costs.save(options.dataset, found, replace=True)
    return found.model_dump(), say(found.describe())
