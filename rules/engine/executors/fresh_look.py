"""Reads the records of due jobs from the other CRM, and lets those jobs go on.

It calls out, so open no transaction around it.
"""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.connectors.calling import calling
from firmspace.connectors.interface import IDS_A_CALL
from firmspace.connectors.inward.polling import KINDS
from firmspace.connectors.inward.reading import Fetcher
from firmspace.connectors.models import CrmConnection, Link
from firmspace.core.batches import batches
from firmspace.core.locks import paced_transaction
from firmspace.web import waiting
from firmspace.web.retelling import retold
from rules.engine.decision.source import links_by_job
from rules.engine.queue import transitions
from rules.engine.queue.due import due_jobs
from rules.engine.results.crm_health import may_call, reporting
from rules.models import Job, Rule, Status

MOST_JOBS = 500  # in one go; more could not be run before their look is stale


def awaiting(only: Company | None = None) -> QuerySet[Job]:
    jobs = Job.objects.of_one_or_all(only)
    return jobs.filter(awaits_look=True, status=Status.QUEUED, run_at__lte=timezone.now())


def look_for_awaiting(company: Company) -> int:
    """Returns how many jobs can go on."""
    return _look(company, awaiting(company).order_by("run_at", "pk"), MOST_JOBS)


def look_ahead(company: Company, rules: Sequence[Rule], limit: int) -> None:
    """For a worker that comes only now and then, and would never find a look still fresh."""
    due = due_jobs(timezone.now(), awaiting_too=True).filter(company=company, rule__in=rules)
    if due.exists() and waiting.step_aside():  # or the jobs await their look like any other
        _look(company, due.order_by("-rule__urgent", "run_at", "pk"), limit)


def follow_disconnection(instance: CrmConnection, **signal: object) -> None:
    transitions.forgo_looks(instance.company_id)


def _look(company: Company, jobs: QuerySet[Job], limit: int) -> int:
    connection = CrmConnection.of(company)
    if connection and not (settings.OUTBOUND and may_call(connection)):
        return 0
    freed = 0
    for batch in batches(list(jobs.values_list("pk", flat=True)), min(limit, IDS_A_CALL)):
        rows = list(Job.across_companies.filter(pk__in=batch).select_related("event"))
        if connection and not _read(connection, rows):
            break
        with paced_transaction():
            seen = Job.across_companies.filter(pk__in=_readable(rows)[0])
            freed += transitions.note_look(seen, timezone.now())
        if freed >= limit:
            break
    return freed


def _readable(jobs: list[Job]) -> tuple[list[int], list[Link]]:
    """The ids of the jobs whose records can all be read, and those records' links.

    One that cannot be read is left to the polls, or it would be asked for once a second.
    """
    links = links_by_job(jobs)
    ids = [job.pk for job in jobs if not any(link.problem for link in links.get(job.pk, ()))]
    return ids, [link for pk in ids for link in links.get(pk, ())]


def _read(connection: CrmConnection, jobs: list[Job]) -> bool:
    if not _readable(jobs)[1]:
        return True
    with reporting(connection) as call, calling(connection) as connector:
        fetcher = Fetcher(connection, connector)
        for kind in reversed(KINDS):  # only its deal's reading tells who the customer is now
            links = _readable(jobs)[1]
            fetcher.read(kind, {link.remote_id for link in links if link.kind == kind})
    return call.failure is None


def reason_to_wait(job: Job, company: Company) -> str:
    """Of a job that `awaits_look`."""
    if (connection := CrmConnection.of(company)) is None:
        return ""
    problems = [link.problem for link in links_by_job([job]).get(job.pk, ()) if link.problem]
    if reason := connection.dependency.fault or next(iter(problems), ""):
        message = _("Waits, because the record cannot be checked in %(crm)s: %(reason)s")
        return message % {"crm": connection, "reason": retold(reason)}
    return _("Waits until the record has been checked in %(crm)s.") % {"crm": connection}
