"""Outside jobs that were open in a restored backup become unknown: they may have run since."""

from collections import defaultdict
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from rules.engine.decision.facts import attach_rules
from rules.engine.decision.restore import CODE
from rules.engine.queue import transitions
from rules.engine.queue.due import IN_HOUSE
from rules.engine.results import approvals, attempts, incidents, uses
from rules.engine.results.endings import write_lines
from rules.engine.results.outcomes import after_a_restore
from rules.models import Attempt, Job, Status

CHUNK = 250


def doubt_open_jobs(company: Company) -> int:
    """In the transaction of the restore. Returns how many there were."""
    now, count = timezone.now(), 0
    was_due = Q(due_at__lte=now) | Q(run_at__lte=now) | Q(attempts__gt=0)
    jobs = Job.objects.of(company).filter(transitions.OPEN, was_due, ~IN_HOUSE | Q(sending=True))
    with company.locale():
        while chunk := list(jobs.select_related("event").order_by("pk")[:CHUNK]):
            _doubt(chunk, now)
            count += len(chunk)
    return count


def _doubt(jobs: list[Job], now: datetime) -> None:
    attach_rules(jobs)
    end, alike = after_a_restore(), defaultdict(list)
    for job in jobs:
        alike[job.rule_id, job.dependency_id].append(job)
    for group in alike.values():
        incident = incidents.report(group[0], end)
        transitions.doubt(group, now, code=CODE, error_class=end.error_class, incident=incident)
    cut_off = Attempt.across_companies.filter(job__in=jobs, outcome=Status.RUNNING)
    cut_off.update(outcome=Status.UNKNOWN, ended_at=now)
    Attempt.across_companies.bulk_create(
        attempts.ended(attempts.begun(job, now), end, now) for job in jobs
    )
    approvals.void_open(transitions.rows_of(jobs))
    uses.spend(jobs)
    write_lines([(job, end) for job in jobs])
