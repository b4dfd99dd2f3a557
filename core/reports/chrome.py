"""The two jobs that need Chrome on the server: figures as images, and a page as PDF."""

import asyncio
import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from string.templatelib import Template
from tempfile import TemporaryDirectory

lazy import kaleido
lazy from choreographer.browsers.chromium import Chromium

from core.errors import InputError, RoadlensError, UnsupportedError
from core.exhibits.draw.charts import Figure

PRINT_SCALE = 3
"""Figures are laid out at about 100 pixels an inch, so this gives 300."""
MISSING = (
    t"This format needs Chrome, Chromium or Edge on the computer that runs Roadlens. Install one (on Debian or "
    t"Ubuntu, `apt install chromium`), or set BROWSER_PATH to it. HTML, CSV and Excel need none."
)


def find_chrome() -> str | None:
    """The browser's path, if there is one."""
    found = os.environ.get("BROWSER_PATH") or Chromium.find_browser(skip_local=False)
    return str(found) if found and Path(found).is_file() else None


def images(wanted: Sequence[tuple[Figure, str]]) -> list[bytes]:
    """Each figure in its format (png, svg or pdf), from one start of the browser."""

    async def render() -> list[bytes]:
        # MathJax would come from the internet.
        async with kaleido.Kaleido(mathjax=False, path=_chrome()) as browser:
            return [await browser.calc_fig(figure, opts=_options(figure, kind)) for figure, kind in wanted]

    # In a thread of its own, as the caller may be inside an event loop.
    with _browsing(t"draw the figures"), ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, render()).result() if wanted else []


def print_page(page: str) -> bytes:
    """An HTML page as PDF, with no access to the network."""
    with _browsing(t"print the report"), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, target = Path(folder, "report.html"), Path(folder, "report.pdf")
        source.write_text(page, encoding="utf-8")
        quiet = ("gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage")
        command = [_chrome(), "--headless", "--no-first-run", *(f"--disable-{each}" for each in quiet)]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile"]
        command += ["--no-pdf-header-footer", "--generate-pdf-document-outline", "--virtual-time-budget=20000"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")
        command += [f"--print-to-pdf={target}", source.as_uri()]
        subprocess.run(command, capture_output=True, timeout=600, check=False)
        return target.read_bytes()


@contextmanager
def _browsing(job: Template) -> Iterator[None]:
    try:
        yield
    except RoadlensError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            t"The browser on the computer that runs Roadlens could not {job}. Check that it starts and that "
            t"the disk has room, or save as HTML, which needs neither."
        ) from error


def _chrome() -> str:
    if found := find_chrome():
        return found
    raise UnsupportedError(MISSING)


def _options(figure: Figure, kind: str) -> dict[str, object]:
    size = {side: figure["layout"][side] for side in ("width", "height")}
    return {"format": kind, "scale": PRINT_SCALE if kind == "png" else 1} | size
