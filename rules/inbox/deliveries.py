"""What has become of the mail that an AI step or the chat has only queued."""

from collections.abc import Collection, Iterable

from django.db.models import OuterRef, Subquery

from firmspace.companies.models import Company
from firmspace.mail.models import MailRequest
from rules.actions.outside.ai import AI
from rules.models import Attempt, Job


def by_event(company: Company, event_ids: Collection[int | None]) -> dict[int | None, Job]:
    """The job that delivers each request, with its latest attempt's `message`."""
    tries = Attempt.objects.of(company).filter(job=OuterRef("pk")).order_by("-number")
    jobs = Job.objects.of(company).filter(event__in=event_ids, rule__built_in=True)
    told = jobs.select_related("rule").annotate(message=Subquery(tries.values("message")[:1]))
    return {job.event_id: job for job in told.prefetch_related("interventions", "reviews")}


def by_step(company: Company, jobs: Iterable[Job]) -> dict[int | None, Job]:
    """By the id of the AI step that asked for the mail. Other jobs cost no query."""
    steps = [job.pk for job in jobs if job.rule.action == AI.name]
    requests = MailRequest.objects.of(company).filter(job_id__in=steps)
    step_of = dict(requests.values_list("event_id", "job_id"))
    return {step_of[event_id]: job for event_id, job in by_event(company, step_of).items()}
