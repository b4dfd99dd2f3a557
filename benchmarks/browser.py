"""From a click to the finished page, in headless Chromium. Each click asks for something not yet cached."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import Timing, timed
from core.base import DASHBOARD
from core.reports.chrome import find_chrome

APP, MINIMAL = DASHBOARD / "app.py", Path(__file__).with_name("minimal_page.py")
_FINISHED = """text => document.querySelector('[data-test-script-state=notRunning]')
    && document.body.textContent.replaceAll('\\u2060', '').includes(text)"""


@contextmanager
def serving(script: Path, **environment: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = [
        f"--server.port={port}",
        "--server.address=127.0.0.1",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
    ]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *settings]
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def finished(page: Page, text: str = "Source:") -> None:
    page.wait_for_function(_FINISHED, arg=text, timeout=300_000)
    if page.locator("iframe").count():
        page.frame_locator("iframe").first.locator("path").first.wait_for()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestIdleCallback(done)))")


def _start(browser: Browser, script: Path, *, first_ever: bool = False) -> Timing:
    def once() -> float:
        with browser.new_page() as page, tempfile.TemporaryDirectory() as empty:
            start = time.perf_counter()
            with serving(script, **({"ROADLENS_WORKSPACE": empty} if first_ever else {})) as address:
                page.goto(address)
                page.locator(".main-svg").first.wait_for()
                return time.perf_counter() - start

    return Timing(median(once() for _ in range(3)))


def _filter(page: Page, address: str) -> Timing:
    def click() -> None:
        page.get_by_test_id("stSidebar").get_by_text("Urban").dispatch_event("click")
        finished(page, "Urban or rural: Urban")

    times = []
    for day in range(1, 8):
        page.goto(f"{address}&to=2020-12-{day:02}")
        finished(page)
        page.wait_for_timeout(500)
        times.append(timed(click)[1])
    return Timing(median(times))


def _casualties(page: Page, address: str) -> Timing:
    def load(day: int) -> None:
        page.goto(f"{address}&to=2020-11-{day:02}")
        finished(page)

    return Timing(median(timed(partial(load, day))[1] for day in range(1, 8)))


def _what_if(page: Page, address: str, ready: str) -> Timing:
    def choose(limit: str) -> None:
        page.keyboard.press("Enter")
        finished(page, f"→ {limit}")

    page.goto(address)
    finished(page, ready)
    times = []
    for limit in ("30", "60", "70", "80", "90", "110", "130"):
        box = page.get_by_role("combobox", name="Speed limit")
        box.click()
        box.fill(limit)
        page.wait_for_timeout(500)
        times.append(timed(partial(choose, limit))[1])
    return Timing(median(times))


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=find_chrome(), args=flags)


def rows() -> Iterator[tuple[str, Timing, Timing]]:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        with serving(MINIMAL) as address:
            minimal = _what_if(page, address, "→")
        with serving(APP) as address:
            for name, path in (("Overview", ""), ("Casualties", "casualties"), ("Map", "map")):
                small, large = (
                    _filter(page, f"{address}/{path}?dataset={each}") for each in ("sample", "large")
                )
                yield f"Change a filter on {name}: the sample, then the large dataset", small, large
            small, large = (
                _casualties(page, f"{address}/casualties?dataset={each}") for each in ("sample", "large")
            )
            yield "Load a new casualty table: the sample, then the large dataset", small, large
            yield "Change a what-if input", minimal, _what_if(page, f"{address}/whatif", "Source:")
        minimal = _start(browser, MINIMAL)
        yield "Start to first chart", minimal, _start(browser, APP)
        yield "The very first start, which builds the sample", minimal, _start(browser, APP, first_ever=True)
