"""How writers take turns."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from django.db import connection, transaction

from firmspace.core.turns import background_turn, people_are_saving

T = TypeVar("T")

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


@contextmanager
def paced_transaction() -> Iterator[None]:
    """One of many transactions of background work. On SQLite, people's saves go first."""
    with background_turn(), transaction.atomic():
        yield


def chunk_size(usual: int) -> int:
    """For the next `paced_transaction`: less while people are saving, who would wait for it."""
    return max(usual // 10, 1) if people_are_saving() else usual


def in_turns(items: Iterable[T], size: int) -> Iterator[T]:
    """For long work that writes nothing, but would keep the interpreter from people's requests."""
    rest = iter(items)
    while True:
        with background_turn():
            chunk = list(islice(rest, chunk_size(size)))
        if not chunk:
            return
        yield from chunk
