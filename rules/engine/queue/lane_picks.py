"""The jobs that some lanes can start now, within their dependencies' limits."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from firmspace.outbound import health
from rules.engine.queue.claim import pick
from rules.engine.queue.lanes import Lane, calls_under_way
from rules.models import Job


def pick_from_lanes(
    limits: Sequence[tuple[Lane, int]], now: datetime
) -> Iterator[tuple[Lane, list[Job]]]:
    """As many as each dependency has room for. Its lock makes that hold over all workers."""
    dependencies = health.all_locked(lane.key[1] for lane, _ in limits)
    busy = calls_under_way()
    for lane, limit in limits:
        if dependency := dependencies.get(lane.key[1]):
            allowed = 0 if health.pause_left(dependency, now) else health.calls_allowed(dependency)
            limit = min(limit, allowed - busy[dependency.pk])
        jobs: list[Job] = []
        for urgent in sorted({rule.urgent for rule in lane.rules}, reverse=True):
            if len(jobs) < limit:
                jobs += pick(lane.due(now, urgent=urgent), limit - len(jobs))
        if jobs:
            yield lane, jobs
