"""What has become of a job's mail: one that was only queued, and one that has come back."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import F

from firmspace.companies.models import Company
from firmspace.mail.models import Bounce, MailRequest
from rules.actions import ALL_ACTIONS
from rules.actions.outside.ai import AI
from rules.models import Attempt, Job

_QUEUING = {AI.name, *(name for name, action in ALL_ACTIONS.items() if action.queues_mail)}


def by_event(company: Company, event_ids: Collection[int | None]) -> dict[int | None, Job]:
    """The job that delivers each request, with its latest attempt's `message`."""
    jobs = Job.objects.of(company).filter(event__in=event_ids, rule__built_in=True)
    told = jobs.select_related("rule").annotate(message=Attempt.of_last("message"))
    return {job.event_id: job for job in told.prefetch_related("interventions", "reviews")}


def with_bounces(jobs: list[Any]) -> list[Any]:
    """Gives each of one company's jobs the `bounces` of its mail."""
    found = defaultdict(list)
    if jobs:
        rows = Bounce.objects.of(jobs[0].company_id).annotate(job_id=F("message__job_id"))
        for bounce in rows.filter(job_id__in=[job.pk for job in jobs]).order_by("pk"):
            found[bounce.job_id].append(bounce)
    for job in jobs:
        job.bounces = found[job.pk]
    return jobs


def by_step(company: Company, jobs: Iterable[Job]) -> dict[int | None, Job]:
    """By the id of the job that asked for the mail. Other jobs cost no query."""
    steps = [job.pk for job in jobs if job.rule.action in _QUEUING]
    requests = MailRequest.objects.of(company).filter(job_id__in=steps)
    step_of = dict(requests.values_list("event_id", "job_id"))
    return {step_of[event_id]: job for event_id, job in by_event(company, step_of).items()}
