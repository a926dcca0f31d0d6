"""Records how a call went: on its attempt always, on its job if the claim still holds."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.locks import paced_transaction
from firmspace.events.rows import update_rows
from firmspace.outbound import health
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.models import Dependency
from rules.actions import CONFIRMED, SENDING
from rules.actions.base import Output
from rules.actions.verdicts import Proposal, Skip
from rules.engine import faults
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.queue import transitions
from rules.engine.results import approvals, attempts, incidents, outages, retry, uses
from rules.engine.results.endings import conclude, write_lines
from rules.engine.results.outcomes import Outcome, Recorded, Released
from rules.models import Attempt, Job, Mode, Status

State = Dependency.State


@faults.outlasting_database_trouble
@paced_transaction()
def success(calls: Sequence[Attempt], outputs: Mapping[Attempt, Output] | None = None) -> None:
    """Of one company's calls. A confirmation settles its job, whatever has become of it.

    A run that is still at that job gets its output, however late.
    """
    now, dependencies = timezone.now(), health.all_locked(each.dependency_id for each in calls)
    tokens = transitions.confirm([attempt.job for attempt in calls])
    answered, effects, endings, late = [], [], [], []
    for attempt in calls:
        job = attempt.job
        if tokens.get(job.pk) != job.token and attempts.is_erased(attempt):
            continue
        output = dict((outputs or {}).get(attempt, {}))
        action = CONFIRMED[attempt.action]
        report = action.report_with(proposal_of(attempt), output)
        outcome = Outcome(Status.SUCCEEDED, report, action.code_of(output), output=output)
        answered.append(attempts.ended(attempt, outcome, now))
        if (token := tokens.pop(job.pk, None)) is not None:
            effects.append(attempt)
            endings.append((job, outcome))
            if token != job.token:
                late.append(job)
    if answered:
        update_rows(answered, attempts.RESULT)
    _record_effects(effects)
    write_lines(endings)
    if late:
        approvals.void_open(transitions.rows_of(late))
        incidents.close_finished(late[0].company_id)
    for attempt in calls:
        if dependency := dependencies.get(attempt.dependency_id):
            outages.call_succeeded(dependency)


@faults.outlasting_database_trouble
@paced_transaction()
def skip(attempt: Attempt, verdict: Skip) -> Recorded | Released:
    """The action has looked at the receiver, and found nothing to do."""
    job, now = attempt.job, timezone.now()
    is_ours = transitions.renew(job, now)
    if not attempts.is_erased(attempt):
        attempts.ended(attempt, Outcome.of(verdict), now).save(update_fields=attempts.RESULT)
    if not is_ours:
        return Released()
    job.in_doubt = False
    conclude([(job, Outcome.of(verdict))])
    return Recorded(Status.SKIPPED)


def record_effect(attempt: Attempt) -> None:
    """Let the action note what went out. If that fails, the call has still happened."""
    with _noting(attempt, "was sent") as actor:
        CONFIRMED[attempt.action].confirmed(actor, proposal_of(attempt))


def _record_effects(confirmed: Sequence[Attempt]) -> None:
    """Under one savepoint: one for each would be nearly half of a webhook's statements."""
    try:
        with transaction.atomic():
            for attempt in confirmed:
                actor = attempts.actor_of(attempt.job, publishes=True)
                CONFIRMED[attempt.action].confirmed(actor, proposal_of(attempt))
    except Exception as error:
        if faults.is_database_trouble(error):
            raise
        for attempt in confirmed:
            record_effect(attempt)


@contextmanager
def _noting(attempt: Attempt, outcome: str) -> Iterator[Actor]:
    actor = attempts.actor_of(attempt.job, publishes=True)
    try:
        with transaction.atomic():
            yield actor
    except Exception as error:
        if faults.is_database_trouble(error):
            raise
        faults.log_fault(f"Job {attempt.job_id} {outcome}, but could not be noted", error)


@faults.outlasting_database_trouble
@paced_transaction()
def failure(attempt: Attempt, failed: CallFailed) -> Recorded | Released:
    job, now = attempt.job, timezone.now()
    dependency = health.locked(attempt.dependency_id)
    was_locked = dependency is not None and dependency.state == State.LOCKED
    is_ours = transitions.renew(job, now)
    if not is_ours and attempts.is_erased(attempt):
        return Released()
    attempts.ended(attempt, Outcome.of_call(failed), now).save()
    if dependency:
        outages.call_failed(dependency, failed)
    if not is_ours:
        return Released()
    attach_rules([job])
    if action := SENDING.get(attempt.action):
        with _noting(attempt, "was refused") as actor:
            action.refused(actor, proposal_of(attempt), failed)
    # During an outage or a rest the breaker sets the pace, and the job is not to blame. But the
    # job that finds a password wrong does fail, so that the journal says so.
    in_outage = dependency is not None and (
        dependency.state == State.DOWN or dependency.is_resting or was_locked or failed.probed
    )
    return Recorded(fail_or_retry(attempt, failed, for_free=in_outage and failed.blames_dependency))


def fail_or_retry(attempt: Attempt, failed: CallFailed, *, for_free: bool = False) -> Status:
    """End or requeue a job whose claim the caller's transaction holds."""
    job = attempt.job
    is_unknown = failed.error_class == ErrorClass.UNKNOWN
    job.in_doubt |= is_unknown
    if not job.in_doubt:
        uses.give_back(job)
    if is_unknown and not proposal_of(attempt).repeatable:
        gap = None
    elif for_free:
        gap = timedelta()  # its dependency holds it, and no longer than the others
    elif is_unknown or failed.error_class == ErrorClass.TRANSIENT:
        gap = retry.gap(job.retries, failed.retry_after)
    else:
        gap = None

    if gap is None:
        return conclude([(job, Outcome.of_call(failed))])[0][1].status
    if job.rule.mode == Mode.OFF:  # switched off during the call: nothing may be left to revive
        return conclude([(job, Outcome(Status.CANCELLED))])[0][1].status
    _requeue(job, failed, gap, spent=not for_free)
    return Status.QUEUED


def _requeue(job: Job, failed: CallFailed, gap: timedelta, *, spent: bool) -> None:
    why = {"code": failed.code, "error_class": failed.error_class, "in_doubt": job.in_doubt}
    transitions.requeue(job, timezone.now() + gap, retries=job.retries + spent, **why)
    if job.rule.urgent and failed.blames_dependency:
        outages.escalate([job])


def proposal_of(attempt: Attempt) -> Proposal:
    return Proposal(**attempt.proposal or {})
