"""The record of each try."""

import logging
import os
import socket
from dataclasses import replace
from datetime import datetime

from django.db import transaction

from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from rules.engine import faults
from rules.engine.results.outcomes import Outcome
from rules.models import Attempt, Job

_HOST = socket.gethostname()[:80]
RESULT = ("ended_at", "outcome", "code", "error_class", "message")  # what `ended` sets
ERASED = "erased"  # the code of an unanswered try whose contact has been erased


def is_erased(attempt: Attempt) -> bool:
    """If so, an answer that comes after all must not store what the worker still remembers."""
    return Attempt.across_companies.filter(pk=attempt.pk, code=ERASED).exists()


def begun(job: Job, now: datetime) -> Attempt:
    attempt = Attempt.new(
        company_id=job.company_id,
        number=job.attempts,
        worker=f"{_HOST}:{os.getpid()}",
        rule_version=job.rule.version,
        started_at=now,
    )
    attempt.job = job
    return attempt


def ended(attempt: Attempt, outcome: Outcome, now: datetime) -> Attempt:
    attempt.ended_at, attempt.outcome = now, outcome.status
    attempt.code, attempt.error_class = outcome.code, outcome.error_class or ""
    attempt.message = one_line(outcome.message, 300)
    if faults.logger.isEnabledFor(logging.INFO):
        ids = faults.ids_of(attempt.job) | {"attempt": attempt.number}
        result = f"{outcome.status} {outcome.code}".strip()
        transaction.on_commit(lambda: faults.logger.info("Attempt ended: %s", result, extra=ids))
    return attempt


def actor_of(job: Job, *, publishes: bool = False) -> Actor:
    event = job.event
    return Actor(
        job.company, job_id=job.pk, depth=event.depth, trace_id=event.trace_id, publishes=publishes
    )


def announcing(job: Job) -> Actor:
    """For a write that other rules hear, one level deeper than the event behind it."""
    return replace(actor_of(job, publishes=True), depth=job.event.depth + 1)
