"""The trace that the running code belongs to, and its W3C `traceparent` header."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponseBase

TRACE_ID = "[0-9a-f]{32}"
# Version 00 ends after the flags. Later ones may add fields, and ff is forbidden.
_TRACEPARENT = re.compile(
    rf"(?!ff|00.{{54}})[0-9a-f]{{2}}-(?!0{{32}})({TRACE_ID})-(?!0{{16}})[0-9a-f]{{16}}"
    r"-[0-9a-f]{2}(-.*)?"
)

_current: ContextVar[str] = ContextVar("trace_id", default="")


def new_trace_id() -> str:
    return secrets.token_hex(16)


def current() -> str:
    """Empty outside a request or a job's call."""
    return _current.get()


@contextmanager
def within(trace_id: str) -> Iterator[None]:
    token = _current.set(trace_id)
    try:
        yield
    finally:
        _current.reset(token)


def headers() -> dict[str, str]:
    """For a call to another system."""
    trace_id = current()
    return {"traceparent": f"00-{trace_id}-{secrets.token_hex(8)}-01"} if trace_id else {}


def trace_in(traceparent: str) -> str:
    """Empty if it is malformed."""
    valid = _TRACEPARENT.fullmatch(traceparent.strip(" \t"))
    return valid[1] if valid else ""


def of_request(request: HttpRequest) -> str:
    """The caller's trace, or else a new one. Callers may reuse theirs, so it is never a key."""
    if "firmspace.trace_id" not in request.META:
        given = trace_in(request.headers.get("traceparent", ""))
        request.META["firmspace.trace_id"] = given or new_trace_id()
    return str(request.META["firmspace.trace_id"])


class TraceMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with within(of_request(request)):
            response = self.get_response(request)
            response["traceparent"] = headers()["traceparent"]
        return response
