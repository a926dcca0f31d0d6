"""A request that waits for another system steps aside, and `serve` gives its turn to the next.

Those that wait have a thread each, so their number is limited, and shared between companies.
Another web server has no such room, and there a request waits on its own thread.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Protocol

from django.db import connection
from django.http import HttpRequest, HttpResponseBase

from firmspace.core import turns

ROOM = "firmspace.waiting_room"  # in the WSGI environment
PLACES = 48
PLACES_A_COMPANY = 8
# For companies that have none yet. All share one model, so many can be waiting for that.
PLACES_RESERVED = 16


class Threads(Protocol):
    def stand_in_for(self, waiting: int) -> None: ...

    def submit(self, work: Callable[[], None]) -> None: ...


class WaitingRoom:
    """Visitors who are not logged in count as one company, None."""

    def __init__(self, threads: Threads) -> None:
        self.threads = threads
        self._taken: Counter[int | None] = Counter()
        self._lock = threading.Lock()

    def enter(self, company_id: int | None) -> bool:
        with self._lock:
            own, free = self._taken[company_id], PLACES - self._taken.total()
            if own >= PLACES_A_COMPANY or free <= (PLACES_RESERVED if own else 0):
                return False
            self._count(company_id, 1)
            return True

    def leave(self, company_id: int | None) -> None:
        with self._lock:
            self._count(company_id, -1)

    def _count(self, company_id: int | None, change: int) -> None:
        self._taken[company_id] += change
        self.threads.stand_in_for(self._taken.total())


@dataclass(slots=True)
class _Visit:
    request: HttpRequest
    room: WaitingRoom
    has_place: bool = False
    company_id: int | None = None  # whose place it is


_visit: ContextVar[_Visit | None] = ContextVar("visit", default=None)


def step_aside(*, polls_database: bool = False) -> bool:
    """Ask before waiting. False if there is no place, and then the request must not wait.

    A request keeps its place until it ends, so it is never turned away between two calls.
    """
    turns.let_background_go_on()
    if (visit := _visit.get()) is None:
        return True
    if not visit.has_place:
        visit.company_id = getattr(getattr(visit.request, "company", None), "pk", None)
        visit.has_place = visit.room.enter(visit.company_id)
    if visit.has_place and not (polls_database or connection.in_atomic_block):
        connection.close()  # PostgreSQL has only so many, and the next query opens another
    return visit.has_place


def in_the_background(work: Callable[[], None]) -> None:
    """For a wait that is too long for a browser or a proxy. The page must poll for the result.

    Another web server may end its process between two requests, so there it runs at once.
    """
    if (visit := _visit.get()) is None:
        return work()
    context = copy_context()  # with the language, the time zone and the trace

    def run() -> None:
        with _visiting(visit.request, visit.room):
            work()

    return visit.room.threads.submit(lambda: context.run(run))


@contextmanager
def _visiting(request: HttpRequest, room: WaitingRoom) -> Iterator[None]:
    token = _visit.set(visit := _Visit(request, room))
    try:
        yield
    finally:
        _visit.reset(token)
        if visit.has_place:
            room.leave(visit.company_id)


class WaitingMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if ROOM not in request.META:
            return self.get_response(request)
        with _visiting(request, request.META[ROOM]):
            return self.get_response(request)
