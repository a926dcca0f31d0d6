"""The web server and the ticker in one process, until a signal stops them."""

import signal
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from io import TextIOBase
from ipaddress import ip_address
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.utils.http import parse_header_parameters
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError
from waitress.server import create_server

from firmspace.runtime.request_threads import RequestThreads
from firmspace.runtime.ticker import ticking
from firmspace.web import uploads, waiting

LOOPBACK, PORT = "127.0.0.1", 8000
THREADS = 8
CONNECTIONS = 100 + waiting.PLACES  # as many as waitress takes, beside those that wait
MAX_BODY = 10 * 2**20  # waitress stores a whole body before anyone has checked a login
GRACE = 30  # seconds for requests under way


class CannotListen(CommandError):
    pass


class _Parser(HTTPRequestParser):
    path: str
    query: str

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        try:
            parse_header_parameters(self.headers.get("CONTENT_TYPE", ""))
        except ValueError:  # Django would raise it before any of its own handlers is in place
            raise ParsingError("The Content-Type cannot be read.") from None
        path = self.path.encode("latin-1").decode(errors="replace")  # as WSGI has it
        if limit := uploads.permitted_bytes(path, self.query):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = limit


class _Channel(HTTPChannel):
    parser_class = _Parser


def listen(host: str, port: int) -> socket.socket:
    """Unless FIRMSPACE_URL is set, links lead to this socket from now on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        cause = cause.partition(" (while")[0].rstrip(".")
        raise CannotListen(f"Cannot listen on {host!r}, port {port}: {cause}.") from error
    if not settings.PUBLIC_URL_IS_SET:
        address, port = listener.getsockname()[:2]
        if address == LOOPBACK or ip_address(address).is_unspecified:
            host = "localhost"
        host = f"[{host}]" if ":" in host else host
        settings.PUBLIC_URL = f"http://{host}:{port}"
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
    return listener


def serve(listener: socket.socket, output: TextIOBase, greeting: str) -> None:
    """On SIGTERM or Ctrl-C, finish the requests and calls under way, then return."""
    channels: dict[int, Any] = {}
    django, threads = get_wsgi_application(), RequestThreads(THREADS)
    room = waiting.WaitingRoom(threads)
    server: Any = create_server(
        lambda environ, start_response: django(environ | {waiting.ROOM: room}, start_response),
        map=channels,
        sockets=[listener],
        _dispatcher=threads,
        connection_limit=CONNECTIONS,
        max_request_body_size=MAX_BODY,
        # Behind a TLS proxy the public address says so; no header has to be trusted.
        url_scheme=urlsplit(settings.PUBLIC_URL).scheme,
        ident="Firmspace",
        **_proxy_options(),
    )
    server.channel_class = _Channel

    def turn() -> None:
        wasyncore.loop(timeout=0.2, use_poll=True, map=channels, count=1)

    def is_busy() -> bool:
        open_channels = server.active_channels.values()
        return threads.is_busy or any(c.requests or c.total_outbufs_len for c in open_channels)

    # waitress's own loop would stop sending replies at the signal.
    with _stop_signal() as stopping, closing(server), ticking():
        output.write(greeting + "\n")
        output.flush()
        while not stopping.is_set():
            turn()
        server.accepting = False
        deadline = time.monotonic() + GRACE
        while is_busy() and time.monotonic() < deadline:
            turn()


def _proxy_options() -> dict[str, Any]:
    """The login lock needs the visitor's address, and only the proxy may say what that is."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": {"x-forwarded-for"}}


@contextmanager
def _stop_signal() -> Iterator[Event]:
    """Set by the first signal. A second Ctrl-C interrupts as usual."""
    stopping = Event()

    def stop(*_: object) -> None:
        stopping.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopping
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
