"""A delay in working time follows the company's hours, also for the jobs that are waiting."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from firmspace.companies.models import Company
from rules.engine.decision.timing import due_time
from rules.engine.queue import transitions
from rules.language.delays import Delay
from rules.models import Job, Rule, RuleVersion

CHUNK = 250
_CALENDAR = ("timezone", "working_days", "work_starts", "work_ends", "country", "state")


def follow_calendar(before: Company, after: Company, **signal: Any) -> None:
    if all(getattr(before, name) == getattr(after, name) for name in _CALENDAR):
        return
    counting = RuleVersion.objects.of(after).filter(definition__delay__icontains="w")
    ahead = Job.objects.of(after).filter(transitions.UNTOUCHED, due_at__gt=timezone.now())
    for rule in Rule.with_steps(after).filter(pk__in=counting.values("rule")):
        versions = [(version.at, version.as_rule()) for version in rule.versions.all()]
        jobs, last = ahead.filter(rule=rule).only("due_at", "event__at").order_by("pk"), 0
        while chunk := list(jobs.filter(pk__gt=last).select_related("event")[:CHUNK]):
            times = {
                job.pk: due_time(timing, job.event.at, after)
                for job in chunk
                if (timing := _timed_by(job, versions, before))
                and Delay.parse(timing.delay).is_working_time
            }
            transitions.recompute(times)
            last = chunk[-1].pk


def _timed_by(job: Job, versions: list[tuple[datetime, Rule]], company: Company) -> Rule | None:
    """The rule as it was at the event, unless the job was recomputed for a later version.

    The versions come latest first.
    """
    at = job.event.at
    then = [rule for saved_at, rule in versions if saved_at <= at][:1]
    later = [rule for saved_at, rule in versions if saved_at > at]
    return next((r for r in then + later if due_time(r, at, company) == job.due_at), None)
