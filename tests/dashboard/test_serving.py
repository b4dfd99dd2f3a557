import sys
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect

from core.base import DASHBOARD
from core.exhibits import catalogue


def test_streamlit_run_listens_on_loopback_only(start, visit):
    server = start("streamlit", "run", DASHBOARD / "app.py", "--server.port={port}")
    assert {
        each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"
    } == {"127.0.0.1"}
    analyst = visit(server.address)
    analyst.open()
    analyst.sees("106,584")


def test_the_app_itself_refuses_a_wider_address_without_sign_in(start, visit):
    wide = ["--server.address=0.0.0.0", "--browser.serverAddress=127.0.0.1"]
    analyst = visit(start("streamlit", "run", DASHBOARD / "app.py", "--server.port={port}", *wide).address)
    analyst.page.goto(analyst.address)
    analyst.sees("only with sign-in")
    expect(analyst.page.get_by_text("106,584")).to_have_count(0)


def test_it_opens_a_browser_and_answers_only_to_this_computers_names(start, tmp_path):
    opened = tmp_path / "opened"
    (browser := tmp_path / "browser.py").write_text(
        f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])"
    )
    settings = {"STREAMLIT_SERVER_HEADLESS": "false", "BROWSER": f"'{sys.executable}' '{browser}' %s"}
    server, deadline = start("core.cli", "serve", "--port", "{port}", **settings), time.monotonic() + 60
    while not (opened.exists() and opened.read_text() == server.address):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    said = (tmp_path / "server.log").read_text()
    assert f"Roadlens is running at {server.address}." in said and "Streamlit" not in said
    for host in ("localhost", "127.0.0.1", "[::1]"):
        with urlopen(Request(server.address, headers={"Host": f"{host}:{server.port}"})) as page:
            assert b"Streamlit" in page.read()
    with pytest.raises(HTTPError, match="400") as refusal:
        urlopen(Request(f"{server.address}/media/any", headers={"Host": "elsewhere.example"}))
    refusal.value.close()


def test_a_download_that_fails_says_why_and_the_next_one_works(start, visit, workspace, tmp_path):
    workspace.pin("sample", catalogue.Request(name="trend"))
    # Python is no browser, so it stands for one that is installed but will not start.
    analyst = visit(start("core.cli", "serve", "--port", "{port}", BROWSER_PATH=sys.executable).address)
    analyst.open("report")
    for label, reason in (("PDF", "could not print the report"), ("Word", "could not draw the figures")):
        analyst.page.get_by_role("button", name=label).click()
        analyst.sees(reason)
    assert b"Figure 1." in analyst.download(analyst.page.get_by_role("button", name="Web page"))
