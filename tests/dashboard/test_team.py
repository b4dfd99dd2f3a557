"""Sign-in, and what a visitor without it can reach."""

import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

FIRST, SECOND, STRANGER = "first@example.org", "second@example.org", "stranger@example.org"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def team(start, visit, tmp_path):
    provider, port = start("provider", "{port}", PYTHONPATH=str(Path(__file__).parent)), start.free_port()
    (settings := tmp_path / "sign-in.toml").write_text(f"""
        [auth]
        redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
        cookie_secret = "{"s" * 40}"
        client_id = "roadlens"
        client_secret = "secret"
        server_metadata_url = "{provider.address}/.well-known/openid-configuration"
        [roadlens]
        allowed = ["{FIRST}", "{SECOND}"]
    """)
    (temporary := tmp_path / "temporary").mkdir()
    server = start("core.cli", "serve", "--port", port, "--sign-in", settings, port=port, TMPDIR=str(temporary))

    def signed_in(email):
        person = visit(server.address, provider.address)
        person.page.goto(f"{server.address}/data")
        person.page.get_by_role("button", name="Sign in").click()
        person.page.locator("input[name=email]").fill(email)
        person.page.keyboard.press("Enter")
        person.sees("Sign out")
        return person

    server.signed_in, server.temporary = signed_in, temporary
    return server


def cookies(person, keep=lambda name: True):
    return "; ".join(f"{c['name']}={c['value']}" for c in person.page.context.cookies() if keep(c["name"]))


def status(server, method, path, headers, body=None):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, body, headers)
        return connection.getresponse().status


def form(data):
    return (
        b'--x\r\nContent-Disposition: form-data; name="f"; filename="f.csv"\r\n\r\n' + data + b"\r\n--x--\r\n"
    )


def test_each_person_has_a_workspace_of_their_own_and_nobody_else_gets_anything(team, export):
    first, asked = team.signed_in(FIRST), []
    first.settle()
    first.page.on("request", lambda request: asked.append(request))
    first.import_files("private", export)
    first.go("Models")
    first.press("Train")
    first.sees("of severe cases")

    second = team.signed_in(SECOND)
    second.open("models?dataset=private&model=Model+1")
    second.sees("106,584 of 106,584")
    expect(second.page.get_by_text("of severe cases")).to_have_count(0)
    second.page.get_by_role("combobox", name="Dataset").click()
    expect(second.page.get_by_role("option")).to_have_text(["sample", "simulated-portugal"])
    second.page.keyboard.press("Escape")
    second.page.get_by_role("button", name="Sign out").click()
    second.sees("Sign in to Roadlens")

    stranger = team.signed_in(STRANGER)
    stranger.sees(f"{STRANGER} is not on this server's list")

    first.download(first.page.get_by_role("button", name=re.compile("Download$")))
    # Her own requests, whose addresses and tokens are all good, sent again by others.
    upload, download = (
        next(each for each in asked if part in each.url) for part in ("/upload_file/", "/media/")
    )
    tokens = {"X-Xsrftoken": upload.headers["x-xsrftoken"], "Content-Type": "multipart/form-data; boundary=x"}
    requests = [
        ("PUT", urlsplit(upload.url).path, tokens, form(b"a,b")),
        ("GET", urlsplit(download.url).path, {}, None),
        ("GET", "/_stcore/stream", SOCKET, None),
        *(("GET", path, {}, None) for path in ("/", "/_stcore/metrics", "/_stcore/host-config")),
    ]

    def answers(cookie, host=f"127.0.0.1:{team.port}"):
        more = {"Cookie": cookie, "Host": host}
        return [status(team, method, path, headers | more, body) for method, path, headers, body in requests]

    assert answers(cookies(first)) == [204, 200, 101, 200, 200, 200]
    token_only = cookies(first, lambda name: "xsrf" in name)
    unlisted = f"{token_only}; {cookies(stranger, lambda name: 'xsrf' not in name)}"
    forged = cookies(first).replace("_streamlit_user=", "_streamlit_user=A")
    assert answers(token_only) == answers(forged) == answers(cookies(second)) == [401, 401, 403, 401, 401, 401]
    assert answers(unlisted) == [403] * 6
    for host in ("elsewhere.example", "localhost", "127.0.0.1/auth/login?", ""):
        assert set(answers(token_only, host) + answers(cookies(first), host)) <= {400, 403}
    assert status(team, "GET", "/_stcore/health", {"Host": "balancer.example"}) == 200
    assert status(team, "GET", f"/auth/login/../..{requests[1][1]}", {}) == 401

    # A large upload, looked at while it is under way: the sockets' buffers hold far less than has been sent.
    body, hers = form(b"1,Fatal\n" * 5_000_000), tokens | {"Cookie": cookies(first)}
    held = []

    def halting():
        yield body[:-100]
        held.extend(each.path for each in psutil.Process(team.pid).open_files())
        if (descriptors := Path(f"/proc/{team.pid}/fd")).exists():
            held.extend(str(each.resolve()) for each in descriptors.iterdir())
        yield body[-100:]

    assert status(team, "PUT", requests[0][1], hers, halting()) == 204
    assert held and not [path for path in held if str(team.temporary) in path]
    assert list(team.temporary.iterdir()) == []
