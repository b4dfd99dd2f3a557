"""Starting the dashboard."""

import runpy
import socket
import sys
import tomllib
from pathlib import Path
from typing import Any

from core.base import DASHBOARD
from core.cli.common import Options, Result, command
from core.errors import InputError, reading
from core.workspace.access import team_from


def add_commands(commands: Any) -> None:
    """Register this module's command."""
    parser = command(commands, "serve", serve)
    parser.add_argument("--port", type=int, help="8501, or the next that is free")
    parser.add_argument("--host", default="127.0.0.1", help="anything but this computer needs --sign-in")
    parser.add_argument("--sign-in", type=Path, metavar="FILE", help="a TOML file of sign-in settings")


def serve(options: Options) -> Result:
    """Start the dashboard."""
    settings = [f"--server.address={options.host}"]
    secrets: dict[str, Any] = {}
    if options.sign_in:
        with reading(str(options.sign_in), t"sign-in settings"):
            secrets = {"auth": {}} | tomllib.loads(options.sign_in.read_text(encoding="utf-8"))
        settings.append(f"--secrets.files={options.sign_in.absolute()}")
    if team := team_from(secrets, options.host):
        settings += [f"--{option}={team.host}" for option in ("server.allowedHosts", "browser.serverAddress")]
        settings.append("--server.headless=true")
    if options.port is not None:
        _require_free(options.host, options.port)
        settings.append(f"--server.port={options.port}")
    # In this process, so that what is already imported need not be again.
    sys.argv = ["streamlit", "run", str(DASHBOARD / "app.py"), *settings]
    runpy.run_module("streamlit", run_name="__main__")
    return {}, ""


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(t"Port {port} on {host} cannot be used. Choose another with --port.") from error
