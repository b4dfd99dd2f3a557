"""Who may use a dashboard, and which workspace is theirs."""

import hashlib
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from core.errors import InputError

REFUSAL = (
    t"Roadlens holds personal data, so it serves other computers only with sign-in and a list of who is "
    t"allowed. Start it with --sign-in FILE, as docs/team.md describes."
)
_AUTH = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


@dataclass(frozen=True)
class Team:
    allowed: frozenset[str]
    host: str

    def admits(self, claims: Mapping[str, Any]) -> bool:
        return _email(claims) in self.allowed and str(claims.get("email_verified", True)).lower() == "true"

    def workspace_of(self, claims: Mapping[str, Any], root: Path) -> Path | None:
        """The folder of a signed-in person, or None if they are not on the list."""
        folder = root / "users" / hashlib.sha256(_email(claims).encode()).hexdigest()[:20]
        return folder if self.admits(claims) else None


def _email(claims: Mapping[str, Any]) -> str:
    return str(claims.get("email") or "").strip().lower()


def team_from(secrets: Mapping[str, Any], address: str | None) -> Team | None:
    """The team that the secrets set up. Without one, only this computer may be served."""
    if "auth" not in secrets and "roadlens" not in secrets:
        if not is_loopback(address):
            raise InputError(REFUSAL)
        return None
    auth, allowed = secrets.get("auth", {}), secrets.get("roadlens", {}).get("allowed")
    if lacking := [key for key in _AUTH if not auth.get(key)]:
        raise InputError(t"The sign-in settings lack {lacking:and} under [auth].")
    if len(str(auth["cookie_secret"])) < 32:
        raise InputError(
            t"The cookie_secret must be at least 32 random characters, or a sign-in could be forged."
        )
    if not allowed or isinstance(allowed, str):
        raise InputError(t"The sign-in settings need a list of email addresses as `allowed` under [roadlens].")
    return Team(
        frozenset(str(email).strip().lower() for email in allowed) - {""},
        urlsplit(auth["redirect_uri"]).hostname or "",
    )


def is_loopback(address: str | None) -> bool:
    """Whether only this computer can reach an address."""
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False
