"""The chain of one trace: its events in order, each with its jobs and their attempts."""

from django.db.models import Prefetch, QuerySet

from firmspace.companies.models import Company
from firmspace.events.models import Event
from rules.models import Attempt, Job


def events_of(company: Company, trace_id: str) -> QuerySet[Event]:
    attempts = Attempt.objects.of(company).defer("proposal")
    jobs = Job.objects.of(company).select_related("rule").order_by("pk")
    jobs = jobs.prefetch_related(Prefetch("tries", attempts, to_attr="shown_attempts"))
    events = Event.objects.of(company).filter(trace_id=trace_id).order_by("pk")
    return events.prefetch_related(Prefetch("jobs", jobs, to_attr="shown_jobs"))
