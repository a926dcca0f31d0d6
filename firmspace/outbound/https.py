"""One POST, and what its answer proves.

This sits on `http.client` because the outcome turns on whether a failure came before or after
connecting, which higher libraries blur. It also knows no redirects, proxies or retries.
"""

import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from urllib.parse import urlsplit

from django.utils import timezone
from django.utils.encoding import iri_to_uri
from django.utils.http import parse_http_date
from django.utils.translation import gettext as _

from firmspace.core import tracing
from firmspace.outbound import sockets
from firmspace.outbound.deadline import Deadline
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.guard import Target
from firmspace.outbound.pool import Pool

CALL_SECONDS: float = 15
REPLY_BYTES = 64_000
LONGEST_RETRY_AFTER = timedelta(days=1)

_pool = Pool()


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes  # its beginning, if it is long
    retry_after: timedelta | None


@dataclass(frozen=True, slots=True)
class Terms:
    seconds: float
    reply_bytes: int
    trusted: bool = False  # the operator's own address, which may be private and plain http


def post(url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
    """Return a 2xx reply, or raise `CallFailed`."""
    reply = request(url, body, headers, Terms(CALL_SECONDS, REPLY_BYTES))
    if not 200 <= reply.status < 300:
        raise _failure(Target.of_url(url), reply)
    return reply


def request(url: str, body: bytes, headers: Mapping[str, str], terms: Terms) -> Reply:
    """Return the reply whatever its status, or raise `CallFailed`."""
    sockets.require_outbound()
    target, tls = _way_to(url, terms.trusted)
    parts = urlsplit(url)
    path = iri_to_uri((parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
    with Deadline(terms.seconds) as deadline:
        sock = _kept(target, deadline) or sockets.connect(target, deadline, tls=tls)
        try:
            reply, reusable = _exchange(_Over(sock, target), path, body, headers, terms.reply_bytes)
            deadline.left()  # a reply that the deadline cut short can look complete
        except (OSError, HTTPException, ValueError) as error:
            sock.close()
            raise sockets.unanswered(target, deadline) from error
    if reusable:
        _pool.keep(target, sock)
    else:
        sock.close()
    return reply


def reach(url: str, *, trusted: bool = False) -> None:
    """Connect and check the certificate, without making a request."""
    target, tls = _way_to(url, trusted)
    with Deadline(CALL_SECONDS) as deadline:
        sockets.connect(target, deadline, tls=tls).close()


def _way_to(url: str, trusted: bool) -> tuple[Target, bool]:
    """The target, and whether to speak TLS to it."""
    if trusted:
        return Target.of_operator(url), urlsplit(url).scheme == "https"
    return Target.of_url(url), True


class _Over(HTTPConnection):
    """Speaks over a socket that is already open, and never opens one of its own."""

    default_port = 443
    auto_open = False

    def __init__(self, sock: socket.socket, target: Target) -> None:
        super().__init__(target.host, target.port)
        self.sock = sock


def _kept(target: Target, deadline: Deadline) -> socket.socket | None:
    if sock := _pool.take(target):
        with suppress(OSError):
            deadline.watch(sock)
            return sock
        sock.close()
    return None


def _exchange(
    connection: _Over, path: str, body: bytes, headers: Mapping[str, str], limit: int
) -> tuple[Reply, bool]:
    connection.request(
        "POST", path, body, {"User-Agent": "Firmspace", **tracing.headers(), **headers}
    )
    with connection.getresponse() as response:
        content = response.read(limit)
        if response.length and len(content) < limit:
            raise IncompleteRead(b"")
        reusable = response.isclosed() and not response.will_close and response.status >= 200
        return Reply(response.status, content, _retry_after(response)), reusable


def _retry_after(response: HTTPResponse) -> timedelta | None:
    value = response.getheader("Retry-After", "").strip()
    try:
        now = timezone.now().timestamp()
        seconds = int(value) if value.isdigit() else parse_http_date(value) - now
    except ValueError:
        return None
    return timedelta(seconds=max(0, min(seconds, LONGEST_RETRY_AFTER.total_seconds())))


def _failure(target: Target, reply: Reply) -> CallFailed:
    """The reply's body is left out: it may echo what was sent."""
    status, code = reply.status, f"http_{reply.status}"
    said = {"target": target, "status": status}
    if status in (429, 502, 503):
        message = _("%(target)s cannot take the call now (HTTP %(status)d).") % said
        return CallFailed(ErrorClass.TRANSIENT, code, message, retry_after=reply.retry_after)
    if status in (401, 403):
        message = _("%(target)s does not let us in (HTTP %(status)d).") % said
        return CallFailed(ErrorClass.PERMISSION, code, message)
    if status == 410:
        message = _("%(target)s says that the endpoint is gone for good (HTTP %(status)d).") % said
        return CallFailed(ErrorClass.PERMANENT, code, message, lasting=True)
    if 300 <= status < 400:
        message = _("%(target)s redirects (HTTP %(status)d). Enter the final address instead.")
        return CallFailed(ErrorClass.PERMANENT, code, message % said, blames_dependency=False)
    if 400 <= status < 500:
        message = _("%(target)s refused the call (HTTP %(status)d).") % said
        return CallFailed(ErrorClass.PERMANENT, code, message, blames_dependency=False)
    message = _("%(target)s answered with HTTP %(status)d. It may have acted on the call.") % said
    return CallFailed(ErrorClass.UNKNOWN, "outcome_unknown", message, retry_after=reply.retry_after)
