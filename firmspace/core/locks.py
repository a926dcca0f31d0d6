"""How writers take turns."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

_NAMESPACE = 0x4653  # keeps our locks apart from those of other applications in the database
_TRIGGERS = 0x4654
_SHARE_TRIGGERS = f"pg_advisory_xact_lock_shared({_TRIGGERS}, id)"


def lock_companies(company_ids: Iterable[int]) -> None:
    """Wait until this transaction alone holds each company's lock.

    The lock is advisory, because locking the company's row would block every insert that refers
    to it. Take it after any row locks. On SQLite every transaction already writes alone.

    It shares `lock_triggers` first. A write may need that later, and whoever has it alone may be
    waiting for this lock.
    """
    _lock(f"{_SHARE_TRIGGERS}, pg_advisory_xact_lock({_NAMESPACE}, id)", company_ids)


def lock_triggers(company_ids: Iterable[int], *, shared: bool = False) -> None:
    """Alone, to change what the companies' rules listen for; shared, to rely on it."""
    _lock(_SHARE_TRIGGERS if shared else f"pg_advisory_xact_lock({_TRIGGERS}, id)", company_ids)


def _lock(calls: str, company_ids: Iterable[int]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {calls} FROM unnest(%s::integer[]) AS id", [sorted(set(company_ids))]
            )


class _Pace:
    """SQLite has one write lock and no queue for it: a waiting writer looks every 100 ms."""

    STRETCH, PAUSE = 0.6, 0.11  # seconds

    def __init__(self) -> None:
        self.turn = threading.RLock()
        self.busy_since = self.busy_until = 0.0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self.turn:
            now = time.monotonic()
            if now - self.busy_until > self.PAUSE:
                self.busy_since = now
            elif now - self.busy_since > self.STRETCH:
                time.sleep(self.PAUSE)
                self.busy_since = time.monotonic()
            try:
                yield
            finally:
                self.busy_until = time.monotonic()


_pace = _Pace()


@contextmanager
def paced_transaction() -> Iterator[None]:
    """One of many transactions of background work. On SQLite they pause to let people save."""
    is_paced = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _pace() if is_paced else nullcontext(), transaction.atomic():
        yield
