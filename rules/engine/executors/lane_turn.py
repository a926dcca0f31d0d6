"""One lane's time with a caller: what it has under way, and when it next needs attention."""

import math
import sys
from concurrent.futures import Future
from dataclasses import replace
from time import monotonic

from firmspace.outbound.health import CONCURRENT_CALLS
from rules.engine.executors.outside import CallOutcome
from rules.engine.queue.lanes import Lane
from rules.models import Attempt

TURN_SECONDS = 5  # then a lane gives its place to one that waits
PACED_SECONDS = 30  # that a sweep gives to a lane with a pace, since it waits for the calls
LOOK_AGAIN = 0.5  # seconds; a slow call must not keep the lane's other places empty
# Seconds that a result waits for the others. With less, calls that began together drift apart, and
# each pays for its own reads and commits.
GATHER = 0.15


class LaneTurn:
    def __init__(self, lane: Lane, jobs: int | None) -> None:
        self.under_way: dict[Future[CallOutcome], Attempt] = {}
        # A probe, or the pause of a pace. It answers whether the lane may go on.
        self.prelude: Future[bool] | None = None
        self.claimed_at, self._gathered_at = 0.0, math.inf
        self.renew(lane, jobs)

    def renew(self, lane: Lane, jobs: int | None) -> None:
        """For so many jobs, or else for some seconds from now."""
        self.lane, self.jobs_left = lane, sys.maxsize if jobs is None else jobs
        self.longest_pause = TURN_SECONDS if jobs is None else PACED_SECONDS
        self._ends_at = monotonic() + TURN_SECONDS if jobs is None else math.inf
        self._looks_at = 0.0

    @property
    def room(self) -> int:
        """How many more calls it may ask for."""
        if monotonic() >= self._ends_at:
            return 0
        return min(self.jobs_left, CONCURRENT_CALLS - len(self.under_way))

    @property
    def is_over(self) -> bool:
        return not (self.room or self.under_way or self.prelude)

    @property
    def starts_at(self) -> float:
        if self.prelude:
            return 0 if self.prelude.done() else math.inf
        return self._looks_at if self.room else math.inf

    def settles_at(self) -> float:
        done = [future.done() for future in self.under_way]
        if any(done):
            self._gathered_at = min(self._gathered_at, 0 if all(done) else monotonic() + GATHER)
        return self._gathered_at

    def has_claimed(self, jobs: int) -> None:
        self.jobs_left, self.claimed_at = self.jobs_left - jobs, monotonic()
        self._looks_at = 0 if jobs else monotonic() + LOOK_AGAIN
        if not (jobs or self.under_way):
            self.wind_down()

    def has_started(self, future: Future[CallOutcome], attempt: Attempt) -> None:
        self.under_way[future] = attempt
        self._looks_at = monotonic() + LOOK_AGAIN

    def take_finished(self) -> list[Future[CallOutcome]]:
        finished = [future for future in self.under_way if future.done()]
        for future in finished:
            del self.under_way[future]
        self._gathered_at, self._looks_at = math.inf, 0
        return finished

    def pass_over(self, attempt: Attempt) -> None:
        """It waits for another call about its record, which is no reason for the rest to wait."""
        self.lane = replace(self.lane, passed_over=(*self.lane.passed_over, attempt.job_id))

    def wind_down(self) -> None:
        self.jobs_left = 0
