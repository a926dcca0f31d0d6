"""What travels through Redis. The next tick makes up for a wake-up that is lost or doubled."""

import time
from collections.abc import Callable
from typing import Any

from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.monitoring import heartbeats
from firmspace.runtime.workers.worker import Worker
from rules.engine.queue.lanes import find_lanes
from rules.engine.sweep import tick

LOCAL, OUTSIDE = "local", "outside"
# A stale wake-up is worth nothing, so none is kept. The calls have deadlines of their own.
OPTIONS: dict[str, Any] = {"ttl": 10, "result_ttl": 0, "failure_ttl": 3600, "job_timeout": -1}
TURN_SECONDS = 1  # then the worker looks at its other queue


def sweep() -> None:
    """Run local jobs, and pass on the companies that have calls to make."""
    calling: set[int] = set()
    turn_ends = time.monotonic() + TURN_SECONDS
    while tick(lambda lane: _wake_once(calling, lane.company.pk)):
        _ask_for_help()
        if time.monotonic() > turn_ends:
            break
    heartbeats.beat(heartbeats.SWEEP)


def call(company_id: int) -> None:
    """Start the company's open lanes on this worker's callers, without waiting for them."""
    company = Company.objects.get(pk=company_id)
    for lane in find_lanes(timezone.now(), company):
        Worker.current().callers.start(lane)


def _wake_once(calling: set[int], company_id: int) -> None:
    if company_id not in calling:
        calling.add(company_id)
        _send(OUTSIDE, call, company_id)


def _ask_for_help() -> None:
    """While there is a backlog, one more sweep always waits for whichever worker is free."""
    if Worker.current().queue(LOCAL).is_empty():
        _send(LOCAL, sweep)


def _send(queue: str, wakeup: Callable[..., None], *ids: int) -> None:
    Worker.current().queue(queue).enqueue(wakeup, *ids, **OPTIONS)
