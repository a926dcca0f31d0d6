"""Keeps a typed secret while its form is refused. It stays in the session, encrypted.

The page gets only a ticket, which is worth nothing in another session.
"""

import secrets
import time

from django.http import HttpRequest

from firmspace.outbound.errors import CallFailed
from firmspace.outbound.secrets import Sealed, reveal, seal

_KEY = "kept_secret"
SECONDS = 3600


def keep(request: HttpRequest, secret: str) -> str:
    """Returns the ticket. It takes the place of any earlier one."""
    ticket = secrets.token_hex(16)
    request.session[_KEY] = [ticket, seal(secret), time.time() + SECONDS]
    return ticket


def redeem(request: HttpRequest, ticket: str) -> str:
    """Empty, if it is no longer kept."""
    known, sealed, until = request.session.get(_KEY, ["", "", 0])
    try:
        return reveal(Sealed(sealed)) if ticket == known and time.time() < until else ""
    except CallFailed:  # the key has been replaced
        return ""


def forget(request: HttpRequest) -> None:
    request.session.pop(_KEY, None)
