"""The `roadlens` command: parse, call, print. A user's mistake exits with 2 and one message."""

import argparse
import os
import sys
from collections.abc import Sequence

from core.base import __version__
from core.cli import data, models, reports, results, schemes, serve, sites
from core.cli.common import Parser, print_result
from core.errors import RoadlensError
from core.language import speaking


def parser() -> argparse.ArgumentParser:
    """Every command and option."""
    top = Parser(prog="roadlens", description="Map road crashes, model their severity and explain it.")
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(metavar="COMMAND")
    for module in (serve, data, models, results, reports, sites, schemes):
        module.add_commands(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0].startswith(("--port", "--host", "--sign-in")):
        words.insert(0, "serve")
    # `--json` belongs to each command, but is as often typed before it.
    if words[0] == "--json":
        words = [*words[1:], words[0]]
    try:
        options = parser().parse_args(words)
        with speaking(options.language):
            print_result(*options.run(options), as_json=options.json)
    except RoadlensError as error:
        print(f"roadlens: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("roadlens: There is not enough memory for this. Select fewer records.", file=sys.stderr)
        return 2
    except KeyboardInterrupt, BrokenPipeError:
        return 130
    except Exception as error:
        if os.environ.get("ROADLENS_DEBUG"):
            raise
        print(f"roadlens: Something went wrong ({error!r}). Set ROADLENS_DEBUG=1 for details.", file=sys.stderr)
        return 1
    return 0
