"""Threads that read mailboxes or CRMs, shared so that a silent one holds up no other company."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import closing
from typing import TypeVar

from django.db import connection

from rules.engine.faults import log_fault

T = TypeVar("T")
Key = tuple[int, Hashable]  # a company's id, and what of its own is read

AT_ONCE = 4  # beyond these, a reading starts only for a company that has none under way
COMPANIES = 8  # readings at a time in all; each has a database connection
PATIENCE = 5  # seconds that the other companies' jobs wait for a slow reading


class Readers:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[Key, Callable[[], object]] = {}
        self._under_way: set[Key] = set()

    def start(self, company_id: int, what: Hashable, read: Callable[[], object]) -> None:
        """Unless that is being read already. Returns at once."""
        with self._changed:
            if (company_id, what) not in self._under_way:
                self._waiting[company_id, what] = read
                self._fill_places()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether all readings have ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._under_way, timeout)

    def wait_for(self, gain: Callable[[], T]) -> T:
        """What the readings have gained: once all have ended, or some have and others are slow."""
        while True:
            have_ended = self.wait(PATIENCE)
            if (gained := gain()) or have_ended:
                return gained

    def _fill_places(self) -> None:
        while self._waiting and len(self._under_way) < COMPANIES:
            busy = Counter(company_id for company_id, _ in self._under_way)
            key = next((key for key in self._waiting if not busy[key[0]]), None)
            if key is None and len(self._under_way) >= AT_ONCE:
                return
            key = key or next(iter(self._waiting))
            self._under_way.add(key)
            arguments = key, self._waiting.pop(key)
            threading.Thread(target=self._read, args=arguments, daemon=True).start()

    def _read(self, key: Key, read: Callable[[], object]) -> None:
        try:
            with closing(connection):
                read()
        except Exception as error:  # also the database's: nobody above would catch it
            log_fault(f"Reading {key[1]} of company {key[0]} failed", error)
        finally:
            with self._changed:
                self._under_way.remove(key)
                self._fill_places()
                self._changed.notify_all()


# Those of a process that stays.
MAILBOXES, POLLS, LOOKS = STANDING = Readers(), Readers(), Readers()
