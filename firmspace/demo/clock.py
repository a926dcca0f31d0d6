"""The time of the demo's process. The engine reads it like any clock and knows of no demo."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import RLock
from time import sleep

import time_machine
from django.db.models import Min
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.monitoring import heartbeats
from firmspace.runtime.daily.schedule import next_start, start_daily_runs
from rules.actions.outside.external import External
from rules.engine.sweep import drain
from rules.models import Job, Status, Timer


class Clock:
    def __init__(self) -> None:
        self._moving = RLock()

    @contextmanager
    def running_from(self, start: datetime) -> Iterator[None]:
        with time_machine.travel(start.timestamp(), tick=True) as self._traveller:
            yield

    def skip(self, span: timedelta) -> None:
        with self._moving:
            self.run_until(timezone.now() + span)

    def jump_to(self, moment: datetime) -> None:
        """Stops for nothing, and so suits only a time in which there are no rules."""
        self._traveller.move_to(moment.timestamp())

    def run_until(self, end: datetime) -> None:
        """Stops for each job, timer and daily run, as if the time had really passed."""
        with self._moving:
            while (now := timezone.now()) < end:
                _catch_up()
                waiting = Job.across_companies.filter(status=Status.QUEUED, run_at__gt=now)
                mornings = (next_start(company, now) for company in Company.objects.all())
                timers = Timer.across_companies.filter(due_at__gt=now)
                job = waiting.aggregate(next=Min("run_at"))["next"]
                timer = timers.aggregate(next=Min("due_at"))["next"]
                stop = min(job or end, timer or end, end, *mornings)
                # Past the stop, because a float cannot hold every microsecond; and never back.
                self._traveller.move_to(max(stop, timezone.now()).timestamp() + 0.001)
            _catch_up()


def _catch_up() -> None:
    heartbeats.beat(heartbeats.SWEEP)  # first, or the daily run takes the skip for an outage
    start_daily_runs()
    drain()
    # The server's own threads take calls too. A leap during one would let its lease run out.
    calls = Job.across_companies.filter(status=Status.RUNNING).exclude(rule__action=External.name)
    while calls.exists():
        sleep(0.05)
        drain()


clock = Clock()
