"""A worker in another system takes the steps of our own callers, one request at a time.

Handing a job out is its "about to send": from then on, the work may have been done.
"""

from datetime import datetime, timedelta

from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.locks import paced_transaction
from firmspace.core.text import one_line
from firmspace.events.rows import insert_rows
from firmspace.outbound.errors import CallFailed
from rules.actions.outside.external import EXTERNAL
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.executors import fresh_look, outside
from rules.engine.executors.leased import Call, begin
from rules.engine.queue import transitions
from rules.engine.queue.claim import pick
from rules.engine.queue.due import due_jobs
from rules.engine.queue.lanes import may_send
from rules.engine.results import calls
from rules.engine.results.abandoned import recover_abandoned
from rules.models import Attempt, Mode, Rule, Status

MOST_LOOKED_AT = 100  # in one claim, however many of them are skipped or need a yes


class LeaseLost(Exception):
    """The token no longer holds its job."""


def look_ahead_for(company: Company, topic: str, limit: int) -> None:
    """Before `claim`, and outside any transaction."""
    if company.is_connected:
        fresh_look.look_ahead(company, _rules_of(company, topic), limit)


def _rules_of(company: Company, topic: str) -> list[Rule]:
    of_topic = Rule.objects.of(company).filter(action=EXTERNAL.name, params__topic=topic)
    return list(of_topic.exclude(mode=Mode.SHADOW))


def claim(company: Company, topic: str, worker: str, lease: timedelta, limit: int) -> list[Attempt]:
    """The attempts at jobs that have passed every check, urgent and then oldest first."""
    recover_abandoned(company)
    if not may_send(company):
        return []
    rules = _rules_of(company, topic)
    due = due_jobs(timezone.now()).filter(company=company, rule__in=rules)
    due = due.order_by("-rule__urgent", "run_at", "pk")
    seen: list[int] = []
    handed: list[Attempt] = []
    while len(handed) < limit and len(seen) < MOST_LOOKED_AT:
        with paced_transaction(), company.locale():
            begun = begin(pick(due.exclude(pk__in=seen), 1), rules, None, topic)
            if not begun:
                break
            insert_rows(begun)
            [(attempt, call)] = outside.prepare(begun)
            seen.append(attempt.job_id)
            if isinstance(call, Call):
                attempt.worker = worker
                attempt.save(update_fields=["worker"])
                attempt.job.lease_until = _hold(attempt, lease)
                handed.append(attempt)
    return handed


def attempt_with(company: Company, job_id: int, token: str) -> Attempt:
    """With its job as that worker holds it, whether or not the claim still stands."""
    recover_abandoned(company)  # so that a lease ends on time, and not with the next sweep
    handed = Attempt.objects.of(company).filter(action=EXTERNAL.name, job=job_id)
    attempt = handed.select_related("job__event").get(token=token)
    attempt.job.token = token
    attach_rules([attempt.job])
    return attempt


@paced_transaction()
def heartbeat(attempt: Attempt, lease: timedelta, progress: int | None, note: str) -> datetime:
    until = _hold(attempt, lease)
    attempt.progress = attempt.progress if progress is None else progress
    attempt.message = one_line(note, 300) or attempt.message
    attempt.save(update_fields=["progress", "message"])
    return until


def complete(attempt: Attempt) -> None:
    """However late: work that has been done is a fact."""
    if attempt.outcome != Status.SUCCEEDED:
        with attempt.job.company.locale():
            calls.success([attempt])


@paced_transaction()
def fail(attempt: Attempt, failed: CallFailed) -> None:
    _hold(attempt, timedelta())
    with attempt.job.company.locale():
        calls.failure(attempt, failed)


def _hold(attempt: Attempt, lease: timedelta) -> datetime:
    until = timezone.now() + lease
    if not transitions.renew(attempt.job, until):
        raise LeaseLost
    return until
