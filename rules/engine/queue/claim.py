"""A worker picks jobs that can start, and claims them with an UPDATE that only one can win."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import QuerySet

from firmspace.crm.models import Deal
from firmspace.events.models import Event
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.queue import leases, transitions
from rules.engine.queue.due import BATCH
from rules.engine.queue.local_search import lock_oldest
from rules.models import Job, Rule


def claim_local(jobs: Sequence[Job], now: datetime) -> tuple[list[Job], list[Deal]]:
    """The picked jobs that are ours until the transaction ends, with their rules and locked deals.

    One whose deal someone is saving is left for the next sweep: waiting for it could deadlock.
    """
    deal_ids = {job.deal_id for job in jobs if job.deal_id}
    rows = Deal.across_companies.filter(pk__in=deal_ids)
    deals = list(rows.select_for_update(skip_locked=True, no_key=True))
    missing = Deal.across_companies.filter(pk__in=deal_ids - {deal.pk for deal in deals})
    busy = set(missing.values_list("pk", flat=True))
    claimed = transitions.claim([job for job in jobs if job.deal_id not in busy], now)
    attach_rules(claimed)
    return claimed, deals


def claim_under_lease(
    jobs: Sequence[Job], their_rules: Sequence[Rule], dependency_id: int | None, now: datetime
) -> list[Job]:
    """The picked jobs that are ours beyond the transaction, for as long as the lease is renewed."""
    rules = {rule.pk: rule for rule in their_rules}
    won = transitions.claim(jobs, now, lease_until=leases.new_end(), dependency_id=dependency_id)
    for job in won:
        job.rule = rules[job.rule_id]
    return won


def pick(jobs: QuerySet[Job], limit: int = BATCH) -> list[Job]:
    """The first jobs that no other worker is looking at, with their events.

    They are fetched before they are claimed: as a subquery of the UPDATE, PostgreSQL may run
    this once for every row, and claim past the limit.
    """
    free = jobs.select_for_update(skip_locked=True, no_key=True, of=["self"])
    return list(free.select_related("event")[:limit])


def pick_shares(shares: Mapping[int, int], now: datetime) -> list[Job]:
    """Like `pick`, for so many of each company's local jobs, in three queries."""
    job_ids = lock_oldest(shares, now)
    jobs = Job.across_companies.in_bulk(job_ids)
    events = Event.across_companies.in_bulk({job.event_id for job in jobs.values()})
    for job in jobs.values():
        job.event = events[job.event_id]
    return [jobs[pk] for pk in job_ids]
