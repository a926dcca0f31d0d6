"""Whose deals the due jobs of some rules are about, without reading a backlog on every sweep.

Of a large one, a process remembers each owner's newest job. While all of those are still due, it
reads only them and what has fallen due since. It may then miss a deal's new owner for a while.
That delays a job and cannot misdirect it: its claim and its decision read the owner again.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, QuerySet

from rules.engine.queue.due import due_jobs
from rules.engine.queue.routing import with_owner
from rules.models import Job

LARGE = 500  # due jobs of one rule and owner
REMEMBERED = timedelta(seconds=30)


@dataclass(frozen=True)
class _Backlog:
    read_at: datetime
    witnesses: list[int]  # job ids


_backlogs: dict[int, _Backlog] = {}  # by rule id


def owners_with_due_jobs(rule_ids: Collection[int], now: datetime) -> list[tuple[int, int]]:
    """Pairs of rule and owner."""
    if not rule_ids:
        return []
    recalled = {pk: owners for pk in rule_ids if (owners := _recall(pk, now))}
    jobs = with_owner(due_jobs(now).filter(rule__in=set(rule_ids) - set(recalled))).order_by()
    rows = list(jobs.values_list("rule", "owner_id").annotate(Count("pk"), Max("pk")))
    for pk in {rule_id for rule_id, _, count, _ in rows if count >= LARGE}:
        _backlogs[pk] = _Backlog(now, [newest for rule_id, *_, newest in rows if rule_id == pk])
    read = [(rule_id, owner_id) for rule_id, owner_id, *_ in rows]
    return read + [(pk, owner_id) for pk, owners in recalled.items() for owner_id in owners]


def _recall(rule_id: int, now: datetime) -> set[int]:
    """Nothing, if the rule's jobs have to be read."""
    backlog = _backlogs.get(rule_id)
    if backlog and backlog.read_at <= now < backlog.read_at + REMEMBERED:
        jobs = due_jobs(now).filter(rule=rule_id).order_by()
        witnessed = _owners(jobs.filter(pk__in=backlog.witnesses))
        if len(witnessed) == len(backlog.witnesses):
            return {*witnessed, *_owners(jobs.filter(run_at__gte=backlog.read_at))}
    _backlogs.pop(rule_id, None)
    return set()


def _owners(jobs: QuerySet[Job]) -> list[int]:
    return list(with_owner(jobs).values_list("owner_id", flat=True))
