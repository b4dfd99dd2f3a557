"""What the commands share: options, printing and writing files."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from pydantic_core import to_json

from core.errors import InputError, require_choice
from core.geography.layers import COMPANION_SUFFIXES
from core.language import figure, say
from core.language.catalogue import languages
from core.records.dataset import Dataset, Selection
from core.records.dataset.place import Place
from core.records.ids import AGE, SEVERITY, SEX
from core.records.shapes import read_place
from core.text import name_key
from core.workspace.storage import saving, write_atomically
from core.workspace.workspace import Workspace

Options = argparse.Namespace
type Result = tuple[dict[str, Any], str]
"""What `--json` prints, and what a person reads."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(t"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def command(
    commands: Any, name: str, run: Callable[[Options], Result], *positionals: str
) -> argparse.ArgumentParser:
    """A command whose help is its function's docstring. A positional ending in `...` takes several values."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    for each in positionals:
        parser.add_argument(
            each.rstrip(".").lower(), metavar=each.rstrip("."), nargs="+" if each.endswith("...") else None
        )
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    parser.add_argument("--language", choices=languages(), help="of what it prints and writes")
    return parser


def separated(kind: Callable[[str], Any] = str) -> Callable[[str], tuple[Any, ...]]:
    """A reader of values parted by commas."""

    def values(text: str) -> tuple[Any, ...]:
        return tuple(kind(part.strip()) for part in text.split(",") if part.strip())

    return values


def pair(text: str) -> tuple[str, str]:
    """`NAME=VALUE` as both."""
    name, value = text.split("=", 1)
    return name.strip(), value.strip()


def given(options: Options, names: Iterable[str]) -> dict[str, Any]:
    """Those of some options that were typed."""
    return {name: getattr(options, name) for name in names if getattr(options, name, None) is not None}


def add_spellings(parser: argparse.ArgumentParser) -> None:
    """The options that settle an ambiguous file."""
    group = parser.add_argument_group("for files that do not settle it")
    group.add_argument("--dates", dest="date_order", choices=("day-first", "month-first"))
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK")
    group.add_argument("--weekday-one", choices=("sunday", "monday", "tuesday"), help="the day numbered 1")
    group.add_argument("--encoding")


def add_selection(parser: argparse.ArgumentParser) -> None:
    """The options that select records."""
    group = parser.add_argument_group("selection")
    group.add_argument("--from", dest="start", type=date.fromisoformat, metavar="YYYY-MM-DD")
    group.add_argument("--to", dest="end", type=date.fromisoformat, metavar="YYYY-MM-DD")
    group.add_argument(
        "--where",
        type=pair,
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="may be repeated; a number takes a range, as in age=0..15",
    )
    group.add_argument("--road-user", help="pedestrian, cyclist or motorcyclist")
    add_place(parser).add_argument("--place", metavar="NAME", help="a saved place")


def add_sources(parser: argparse.ArgumentParser) -> None:
    """The options that say what exhibits are made from."""
    parser.add_argument("--model")
    parser.add_argument("--comparison")
    parser.add_argument("--hide-under", type=int, metavar="N", help="for publication, hide counts under N")
    add_selection(parser)


def add_place(parser: argparse.ArgumentParser) -> Any:
    """The options that give a place, of which one may be used."""
    group = parser.add_argument_group("place")
    one = group.add_mutually_exclusive_group()
    one.add_argument("--near", type=separated(float), metavar="LON,LAT,METRES")
    one.add_argument("--within", metavar="FILE", help="a layer, or a table of points")
    one.add_argument("--road", metavar="NAME")
    group.add_argument("--around", type=float, default=0, metavar="METRES", help="with --within")
    group.add_argument("--km", type=separated(float), metavar="FROM,TO", help="with --road")
    return one


def place(options: Options, name: str = "", crs: int | None = None) -> Place | None:
    """What those options ask for."""
    if len(options.near or "...") != 3 or len(options.km or "..") != 2:
        raise InputError(t"Give --near as LON,LAT,METRES and --km as FROM,TO.")
    if (options.km and not options.road) or (options.around and not options.within):
        raise InputError(t"--km goes with --road, and --around with --within.")
    if options.near:
        lon, lat, metres = options.near
        return Place.near(lon, lat, metres, name)
    if options.within:
        return read_place(with_companions(options.within), options.around, name, crs)
    return Place.along(options.road, options.km, name) if options.road else None


def with_companions(text: str) -> list[Path]:
    """A file and, for a shapefile, its other parts."""
    path = Path(text)
    return [
        path,
        *filter(Path.exists, map(path.with_suffix, COMPANION_SUFFIXES if path.suffix == ".shp" else ())),
    ]


def field_named(dataset: Dataset, name: str) -> str:
    """A field's id, from that, its label or its source column, in any case."""
    fields, glossary = (*dataset.about.fields, *dataset.about.person_fields), dataset.glossary
    ids = {name_key(each): f.id for f in fields for each in (f.name(glossary), glossary.label(f.id), f.id)}
    common = {each: glossary.field_named(each) for each in (AGE, SEX)}
    ids = {SEVERITY: SEVERITY} | {name: each for name, each in common.items() if each in ids.values()} | ids
    if name_key(name) not in ids:
        require_choice(t"field", name, dict.fromkeys(map(glossary.label, ids.values())))
    return ids[name_key(name)]


def selection(options: Options, dataset: Dataset) -> Selection:
    """What those options ask for, refused if a field or value is mistyped."""
    values: dict[str, tuple[str, ...]] = {}
    for name, typed in options.where:
        field = field_named(dataset, name)
        holder = dataset.holder(field)
        (value,), labels = holder.values_named(field, [typed]), holder.labels(field)
        if holder[field].dtype == "category":
            require_choice(t"“{dataset.label(field)}” value", value, labels, labels.values())
        values[field] = (*values.get(field, ()), value)
    where = (
        Workspace().places.load(options.place)
        if options.place
        else place(options, crs=dataset.about.profile.crs)
    )
    return Selection(
        start=options.start, end=options.end, values=values, road_user=options.road_user, place=where
    )


def output_path(text: str, kinds: Iterable[str], inputs: Iterable[str] = ()) -> tuple[Path, str]:
    """Checked before the work is done, with its file type."""
    path = Path(text)
    require_choice(t"file type", path.suffix.lower()[1:], kinds)
    if not path.absolute().parent.is_dir():
        raise InputError(t"There is no folder “{path.parent}”.")
    if path.resolve() in [Path(each).resolve() for each in inputs]:
        raise InputError(t"“{path}” is one of the input files. Choose another name for the output.")
    return path, path.suffix.lower()[1:]


def write(path: Path, data: bytes, **more: Any) -> Result:
    """Save a command's output whole or not at all."""
    with saving(path.name):
        write_atomically(path, data)
    return {"output": str(path), **more}, say(t"Wrote {path}")


def as_text(table: pd.DataFrame) -> str:
    """A table for a terminal."""
    return table.to_string(index=False, na_rep="", float_format=figure) if len(table) else ""


def warn(text: str) -> None:
    """Print beside the result, not in it."""
    print(text, file=sys.stderr)


def print_result(data: dict[str, Any], text: str, *, as_json: bool) -> None:
    """Print one form of a result."""
    if as_json:
        print(json.dumps(json.loads(to_json(data, inf_nan_mode="null", fallback=lambda number: number.item()))))
    elif text:
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))
