"""Which jobs can start now."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from django.db.models import IntegerField, JSONField, OuterRef, Q, QuerySet, Subquery

from firmspace.companies.models import Company, Operation
from firmspace.events.models import Event
from rules.actions import LOCAL
from rules.models import Job, Mode, Rule, Status

BATCH = 25

# Jobs that call nothing. Those in shadow mode are among them, so no outage holds them up.
IN_HOUSE = Q(rule__action__in=LOCAL) | Q(rule__mode=Mode.SHADOW)


def is_in_house(rule: Rule) -> bool:
    return rule.action in LOCAL or rule.mode == Mode.SHADOW


def due_jobs(now: datetime) -> QuerySet[Job]:
    """Across companies, oldest first. The jobs of paused rules take no place from others."""
    jobs = Job.across_companies.filter(status=Status.QUEUED, run_at__lte=now)
    return jobs.exclude(rule__mode=Mode.PAUSED).order_by("run_at", "pk")


def local_work(now: datetime, among: Collection[int] | None = None) -> dict[int, int]:
    """By company id, how many local jobs can start. Counting stops at 25."""
    companies = Company.objects.exclude(operation=Operation.STOPPED)
    if among is not None:
        companies = companies.filter(pk__in=among)
    # Unlike EXISTS, this is never turned into a join that reads a whole backlog.
    counts = companies.values_list(
        "pk", _Count(_local_jobs(OuterRef("pk"), now).values("id")[:BATCH])
    )
    return {pk: count for pk, count in counts.order_by("pk") if count}


def pick(jobs: QuerySet[Job], limit: int = BATCH) -> list[Job]:
    """The first jobs that no other worker is looking at, with their events.

    They are fetched before they are claimed: as a subquery of the UPDATE, PostgreSQL may run
    this once for every row, and claim past the limit.
    """
    return list(_free(jobs).select_related("event")[:limit])


def pick_shares(shares: Mapping[int, int], now: datetime) -> list[Job]:
    """Like `pick`, for so many of each company's local jobs, in three queries at most."""
    largest = max(shares.values())
    if len(shares) == 1:
        return pick(_local_jobs(min(shares), now), largest)
    oldest = _List(_free(_local_jobs(OuterRef("pk"), now)).values("id")[:largest])
    found = Company.objects.filter(pk__in=shares).order_by("pk").values_list("pk", oldest)
    job_ids = [pk for company_id, ids in found for pk in ids[: shares[company_id]]]
    jobs = Job.across_companies.in_bulk(job_ids)
    events = Event.across_companies.in_bulk({job.event_id for job in jobs.values()})
    for job in jobs.values():
        job.event = events[job.event_id]
    return [jobs[pk] for pk in job_ids]


def _local_jobs(company: Any, now: datetime) -> QuerySet[Job]:
    return due_jobs(now).filter(IN_HOUSE, company=company)


def _free(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.select_for_update(skip_locked=True, no_key=True, of=["self"])


class _Count(Subquery):
    template = "(SELECT count(*) FROM (%(subquery)s) AS found)"
    output_field = IntegerField()


class _List(Subquery):
    template = "to_jsonb(ARRAY(%(subquery)s))"
    output_field = JSONField()

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        self.template = "(SELECT json_group_array(id) FROM (%(subquery)s))"
        return self.as_sql(compiler, connection)
