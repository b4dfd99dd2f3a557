"""The check on every request, before Streamlit sees it.

Streamlit's own sign-in guards only the page's script. Its routes for uploads and downloads answer anybody.
"""

import json
from typing import Any

import streamlit as st
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Streamlit has no public way to these. Should they move, sign-in fails shut and nothing else is touched.
lazy from streamlit.user_info import generate_login_redirect_url
lazy from streamlit.web.server.starlette.starlette_auth_routes import USER_COOKIE_NAME
lazy from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from core.errors import InputError
from core.language import say
from core.reports.pages import notice_page
from core.workspace.access import Team, team_from

_SIGNING_IN = ("/auth/login", "/oauth2callback", "/auth/logout")
_HEALTH = "/_stcore/health"


def team() -> Team | None:
    """Who may sign in, if this server has sign-in."""
    return team_from(st.secrets if st.secrets.load_if_toml_exists() else {}, st.get_option("server.address"))


def bracketed(host: str) -> str:
    """A host as it stands in an address."""
    return f"[{host}]" if ":" in host else host


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
        hosts = [bracketed(host) for host in st.get_option("server.allowedHosts")]
        self._checked = TrustedHostMiddleware(self._admit, hosts, www_redirect=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A load balancer asks by number whether the server is up, and learns nothing else.
        unchecked = scope["type"] == "lifespan" or scope["path"] == self._base + _HEALTH
        await (self._app if unchecked else self._checked)(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._answer(HTTPConnection(scope))
        if answer is not self._app and scope["type"] == "websocket":
            answer = WebSocketClose()
        await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        try:
            allowed = team()
        except InputError as error:
            return _notice(403, say(t"Roadlens is not set up for this"), str(error))
        path = request.scope["path"]
        if allowed is None or path in [self._base + each for each in _SIGNING_IN]:
            return self._app
        if path == f"{self._base}/sign-in":
            return RedirectResponse(generate_login_redirect_url("default"))
        claims = _claims(request)
        if not claims.get("is_logged_in"):
            text = say(t"Use the account that your organisation gave you.")
            return _notice(401, say(t"Sign in to Roadlens"), text, (say(t"Sign in"), f"{self._base}/sign-in"))
        if not allowed.admits(claims):
            address = claims.get("email") or t"Your address"
            text = say(
                t"{address} is not on this server's list, or is not verified. Ask its administrator to add you."
            )
            return _notice(
                403, say(t"You have no access yet"), text, (say(t"Sign out"), f"{self._base}/auth/logout")
            )
        return self._app


def _claims(request: HTTPConnection) -> dict[str, Any]:
    """What the provider said of this visitor, if Streamlit's signature on the cookie holds."""
    return json.loads(_get_signed_cookie_with_chunks(request.cookies, USER_COOKIE_NAME) or "{}")


def _notice(status: int, title: str, text: str, button: tuple[str, str] | None = None) -> HTMLResponse:
    return HTMLResponse(notice_page(title, text, button), status, {"Cache-Control": "no-store"})
