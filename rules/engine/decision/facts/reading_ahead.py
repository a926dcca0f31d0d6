"""Keeps long readings out of the transaction that decides, which on SQLite has the write lock.

Only the claimed jobs tell what must be read. So the transaction is given up when it comes to such
a reading, and begun again once that is done.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from firmspace.core.locks import paced_transaction

T = TypeVar("T")

TRIES = 3  # then it reads within the transaction: the jobs or their rules keep changing

_ready: ContextVar[dict[Hashable, Any] | None] = ContextVar("ready", default=None)


class _Unread(BaseException):
    """No fault, so no handler of faults may catch it."""

    def __init__(self, read: Callable[[], Mapping[Hashable, Any]]) -> None:
        self.read = read


def reading_ahead(work: Callable[[], T]) -> T:
    """Do the work in a `paced_transaction`. It must stand being rolled back and repeated."""
    ready: dict[Hashable, Any] = {}
    for _ in range(TRIES):
        try:
            with paced_transaction(), _offering(ready):
                return work()
        except _Unread as unread:
            ready |= unread.read()
    with paced_transaction():
        return work()


def read_ahead(
    keys: set[Hashable], read: Callable[[], Mapping[Hashable, Any]]
) -> Mapping[Hashable, Any]:
    """What `read` returns, which has these keys. Outside `reading_ahead` it is simply called."""
    if (ready := _ready.get()) is None:
        return read()
    if not keys <= ready.keys():
        raise _Unread(read)
    return ready


@contextmanager
def _offering(ready: dict[Hashable, Any]) -> Iterator[None]:
    token = _ready.set(ready)
    try:
        yield
    finally:
        _ready.reset(token)
