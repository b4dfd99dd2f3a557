"""A real server and a real browser, which can reach nothing but loopback."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


_STILL = """const still = new CSSStyleSheet();
still.replaceSync("* { animation: none !important; transition: none !important }");
document.adoptedStyleSheets = [still];"""
GROUPS = {
    "What happened": ["Overview", "Casualties"],
    "Where": ["Map", "Sites", "Schemes"],
    "Why severe": ["Factors", "Models", "Compare", "Explain", "What-if"],
    "Files": ["Report", "Data"],
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, log, **environment):
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=output, cwd=log.parent
        )
    try:
        deadline = time.monotonic() + 60
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()


class Analyst:
    """What a person does on a page."""

    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        expect(self.page.locator("h1").or_(self.page.get_by_test_id("stAlert")).first).to_be_visible()
        self.settle()

    def settle(self):
        self.page.wait_for_timeout(350)
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.get_by_text("Something went wrong")).to_have_count(0)
        expect(self.page.get_by_test_id("stException")).to_have_count(0)

    def go(self, title):
        group = next(name for name, pages in GROUPS.items() if title in pages)
        self.page.get_by_test_id("stTopNavSection").filter(has_text=group).click()
        self.page.get_by_test_id("stTopNavDropdownLink").get_by_text(title, exact=True).click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}$")).first.click()
        self.settle()

    def choose(self, label, value):
        ending = re.escape(label).replace("/", r"\/")
        box = self.page.get_by_role("combobox", name=re.compile(rf"(^|\s){ending}$")).first
        box.click()
        box.fill(value)
        self.page.get_by_role("option", name=value).first.click()
        self.page.locator("h1").click()
        self.settle()

    def upload(self, label, *paths):
        self.page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input").set_input_files(
            paths
        )

    def import_files(self, name, *paths, sees="give"):
        self.go("Data")
        self.upload("Crash files", *paths)
        self.sees(sees)
        self.page.get_by_label("Name for the dataset").fill(name)
        self.page.keyboard.press("Enter")
        self.settle()
        self.press("Import")
        self.sees(f"Receipt for “{name}”")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def card(self, name):
        return self.page.locator(f".st-key-card-{name}")

    def shapes(self):
        return self.page.frame_locator("iframe").first.locator("path.leaflet-interactive")

    def download(self, button):
        with self.page.expect_download(timeout=120_000) as started:
            button.click()
        return started.value.path().read_bytes()

    def visit_every_tab(self):
        """The messages that the pages give in place of results."""
        messages = set()
        for title in (
            "Overview",
            "Casualties",
            "Map",
            "Sites",
            "Schemes",
            "Factors",
            "Models",
            "Explain",
            "What-if",
        ):
            self.go(title)
            for tab in self.page.get_by_role("tab").all_inner_texts():
                self.tab(tab)
                messages |= set(self.page.get_by_test_id("stAlert").all_inner_texts())
        return " ".join(messages)


@pytest.fixture(scope="module")
def browser(chrome):
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
        # With no graphics card, animating and optimising cost more than the pages themselves.
        flags += ["--disable-gpu", "--js-flags=--max-opt=1"]
        yield playwright.chromium.launch(executable_path=chrome, args=flags)


@pytest.fixture
def start(workspace, tmp_path):
    """Starts a program on a free port, put in place of {port}. The log must show no traceback."""
    log = tmp_path / "server.log"
    with ExitStack() as running:

        def program(*words, port=None, **environment):
            port = port or free_port()
            command = [sys.executable, "-m", *(str(word).replace("{port}", str(port)) for word in words)]
            process = running.enter_context(
                listening(command, port, log, **{"STREAMLIT_SERVER_HEADLESS": "true"} | environment)
            )
            process.address, process.port = f"http://127.0.0.1:{port}", port
            return process

        program.free_port = free_port
        yield program
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def visit(browser):
    """Opens an address as a new visitor, who must ask for nothing from anywhere else."""
    contexts, strays = [], []

    def visitor(address, *also_allowed):
        context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
        context.add_init_script(_STILL)
        context.set_default_timeout(60_000)
        allowed = (address, *also_allowed, "data:", "blob:")
        context.on("request", lambda asked: asked.url.startswith(allowed) or strays.append(asked.url))
        contexts.append(context)
        return Analyst(context.new_page(), address)

    yield visitor
    for context in contexts:
        context.close()
    assert not strays


@pytest.fixture
def analyst(start, visit):
    """At the dashboard of a server that has no Chrome of its own."""
    person = visit(start("core.cli", "serve", "--port", "{port}", BROWSER_PATH="absent").address)
    person.open()
    return person
