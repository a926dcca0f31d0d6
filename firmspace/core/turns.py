"""SQLite has one write lock and no queue for it. Here writers line up, and people go first.

Two empty files beside the database carry this to other processes. They only decide the order:
a writer that cannot use them, or has stood in line for long, waits for the lock as SQLite has it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files.locks import LOCK_EX, LOCK_NB, LOCK_SH, lock, unlock
from django.db import connection
from django.http import HttpRequest, HttpResponse

PATIENCE = 5  # seconds in line: a process that was suspended there must not stop all others
GLANCE = 0.001  # seconds between looks at a file, whose lock cannot be awaited with a time limit
LATELY = 10  # seconds after a save in which more are expected
# While saves are under way, background work waits up to so many times as long as it has worked.
DEFERENCE = 3
LONG_STEP = 1  # seconds after which a thread's background work no longer holds up another's

_LINE, _PEOPLE = "line", "people"
_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


class _Thread(threading.local):
    has_turn = False  # a person's request has it throughout
    people_file: int | None = None  # while that request holds it


_thread = _Thread()
_head_of_line = threading.Lock()  # so that one thread of a process looks at the file


def join_line(connection: Any, **signal: Any) -> None:
    """Receives `connection_created`."""
    if connection.vendor == "sqlite" and _in_line not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_line)  # Django takes its own off the end


def _in_line(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    """Only the head of the line asks for the lock, so whoever has just had it cannot jump in."""
    if context["connection"].connection.in_transaction or not sql.startswith(_WRITES):
        return execute(sql, params, many, context)
    with ExitStack() as stack:
        deadline = time.monotonic() + PATIENCE
        if _head_of_line.acquire(timeout=PATIENCE):
            stack.callback(_head_of_line.release)
            if file := stack.enter_context(_opened(_LINE)):
                _lock_by(deadline, file)
        return execute(sql, params, many, context)


class PeopleFirstMiddleware:
    """Lets background work know of each request that may save, for as long as it lasts."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if connection.vendor != "sqlite" or request.method in ("GET", "HEAD", "OPTIONS"):
            return self.get_response(request)
        with _opened(_PEOPLE) as file, _having_turn():
            if file:
                with suppress(OSError):
                    os.utime(file)
                    lock(file, LOCK_SH | LOCK_NB)
            _thread.people_file = file
            try:
                return self.get_response(request)
            finally:
                _thread.people_file = None


def let_background_go_on() -> None:
    """For a request that will wait for another system, and so is not about to save."""
    if _thread.people_file:
        with suppress(OSError):
            unlock(_thread.people_file)


def people_are_saving() -> bool:
    """Now or lately, in any process. Only on SQLite do they have to wait for others."""
    with suppress(OSError):
        return connection.vendor == "sqlite" and _age(_path(_PEOPLE)) < LATELY
    return False


class _Background:
    """A process's background threads work one at a time, since they also share the interpreter."""

    def __init__(self) -> None:
        self._next, self._freed = threading.Lock(), threading.Condition()
        self._holder: int | None = None
        self._defers_until = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        # Without `_next`, a thread in a loop would take the turn again before another wakes.
        with self._next, self._freed:
            self._freed.wait_for(lambda: self._holder is None, LONG_STEP)
            self._holder = threading.get_ident()
        try:
            with _opened(_PEOPLE, create=False) as file:  # a new one would look like a save
                if file:
                    _lock_by(self._defers_until, file)
            began = time.monotonic()
            with _having_turn():
                yield
            ended = time.monotonic()
            self._defers_until = ended + min(DEFERENCE * (ended - began), PATIENCE)
        finally:
            with self._freed:
                if self._holder == threading.get_ident():
                    self._holder = None
                    self._freed.notify()


_background = _Background()


@contextmanager
def background_turn() -> Iterator[None]:
    """For one short piece of long work. On SQLite, the saves that are under way go first."""
    if _thread.has_turn or connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
    else:
        with _background.turn():
            yield


@contextmanager
def _having_turn() -> Iterator[None]:
    before, _thread.has_turn = _thread.has_turn, True
    try:
        yield
    finally:
        _thread.has_turn = before


def _path(name: str) -> Path:
    return Path(f"{connection.settings_dict['NAME']}-{name}")


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)  # the clock may have been put back


@contextmanager
def _opened(name: str, *, create: bool = True) -> Iterator[int | None]:
    """Its lock ends with the block, or with the process."""
    with ExitStack() as stack:
        file = None
        with suppress(OSError):  # a full disk, or another user's file
            file = os.open(_path(name), os.O_CREAT if create else os.O_RDONLY, 0o600)
            stack.callback(os.close, file)
        yield file


def _lock_by(deadline: float, file: int) -> None:
    with suppress(OSError):  # not every file system has these locks
        while not lock(file, LOCK_EX | LOCK_NB) and time.monotonic() < deadline:
            time.sleep(GLANCE)
