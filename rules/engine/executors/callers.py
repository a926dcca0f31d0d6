"""The threads of one process that work the lanes, and how companies share them.

A company has one thread for all its lanes. It may fill every place for a lane, but a call that
hangs cannot be taken back. So another company gets its equal share on top, and need not wait.
"""

import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from types import TracebackType
from typing import Self

from django.db import connection

from rules.engine import faults
from rules.engine.executors.lane_turn import TURN_SECONDS
from rules.engine.executors.lane_worker import LANES, LaneWorker, Offer
from rules.engine.queue.lanes import Key, Lane
from rules.engine.results.outcomes import Tally
from rules.models import Status

THREADS = 32  # companies at a time; each has a database connection


class Callers:
    """Leaving the block waits for the callers; after an exception they first start no new job."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS, "caller")
        self._changed = threading.Condition()
        self._companies: dict[int, _CompanyCaller] = {}  # those with a thread, or waiting for one
        self._stopping = False
        self.tally = Tally()
        self.errors: list[BaseException] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self.wait_until_idle()
        finally:
            self.stop()
            self._pool.shutdown()

    def stop(self) -> None:
        """Let calls under way finish, and start no more."""
        with self._changed:
            self._stopping = True

    def wait_until_idle(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._companies, timeout)

    def start(self, lane: Lane, jobs: int | None = None) -> None:
        """Have the lane worked, for so many jobs or else for some seconds. Returns at once.

        A lane that is being worked goes on for that long again, unless others wait for its place.
        """
        with self._changed:
            caller = self._companies.get(lane.company.pk)
            if caller and lane.key in caller.working:
                is_wanted = lane.width > 0 and not lane.is_down
            else:
                is_wanted = lane.is_open and (jobs != 0 or lane.needs_probe)
            if self._stopping or not is_wanted:
                return
            if caller is None:
                caller = self._companies[lane.company.pk] = _CompanyCaller(self)
                self._pool.submit(self._work, lane.company.pk)
            caller.offered[lane.key] = lane, jobs
            caller.news.set()

    def _work(self, company_id: int) -> None:
        with self._changed:
            caller = self._companies[company_id]
        caller.began_at = monotonic()
        try:
            LaneWorker(caller).run()
        except Exception as error:
            caller.fault(error)
        finally:
            connection.close()
            with self._changed:
                caller.working = set()
                if caller.offered and not self._stopping:
                    self._pool.submit(self._work, company_id)  # behind those that wait
                else:
                    del self._companies[company_id]
                    self._changed.notify_all()

    def _places_for(self, caller: "_CompanyCaller") -> int:
        """How many lanes it may work now: what the others leave free, or else its share."""
        is_awaited = len(self._companies) > THREADS and monotonic() - caller.began_at > TURN_SECONDS
        if self._stopping or is_awaited:
            return 0
        taken = sum(len(each.working) for each in self._companies.values() if each is not caller)
        return max(LANES - taken, LANES // len(self._companies), 1)


class _CompanyCaller:
    """The foreman of one company's worker."""

    def __init__(self, callers: Callers) -> None:
        self._callers = callers
        self.offered: dict[Key, Offer] = {}  # in the order in which they began to wait
        self.working: set[Key] = set()
        self.news = threading.Event()
        self.began_at = monotonic()

    def offers(self, working: Collection[Key]) -> list[Offer]:
        with self._callers._changed:
            self.working = set(working)
            if not self.offered:
                return []
            renewed = [self.offered.pop(key) for key in working if key in self.offered]
            free = self._callers._places_for(self) - len(working)
            if free < len(self.offered):
                renewed = []  # their turns run out, and make room
            fresh = list(self.offered)[: max(free, 0)]
            self.working.update(fresh)
            return renewed + [self.offered.pop(key) for key in fresh]

    def may_go_on(self) -> bool:
        return not self._callers._stopping

    def count(self, status: Status) -> None:
        with self._callers._changed:
            self._callers.tally.update(["claimed", status.value])

    def fault(self, error: BaseException) -> None:
        faults.log_fault("A caller stopped early", error)
        self._callers.errors = [error]
