"""The steps of an outside job up to its call. No transaction is open during the call itself.

The few jobs of a lane that can start together share each step's reads and its commit. An AI step
is claimed here too, and then goes on in `run_ai`.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, replace

from django.utils import timezone

from firmspace.core import tracing
from firmspace.core.locks import paced_transaction
from firmspace.outbound import health
from firmspace.outbound.errors import CallFailed, ErrorClass
from rules.actions import SENDING
from rules.actions.situation import Situation
from rules.engine import attempts, faults, leases, run_ai, settle, transitions, uses
from rules.engine.claim import pick
from rules.engine.facts import attach_rules, load_facts
from rules.engine.lanes import Lane, calls_under_way
from rules.engine.last_look import Call, cleared, end, judge, look_again
from rules.models import Attempt, Job, Rule, Status

# The call to make, or else the status that the job is left in; None if it is not ours to run.
Prepared = tuple[Attempt, Call | Status | None]


@paced_transaction()
def claim(lane: Lane, limit: int) -> list[Attempt]:
    """As many as the dependency has room for. Its lock makes that hold over all workers."""
    now, dependency = timezone.now(), health.locked(lane.key[1])
    if dependency:
        limit = min(limit, health.calls_allowed(dependency) - calls_under_way()[dependency.pk])
    if limit <= 0:
        return []
    jobs = pick(lane.due(now, urgent=True), limit)
    jobs += pick(lane.due(now, urgent=False), limit - len(jobs))
    return begin(jobs, lane.rules, lane.key[1])


def begin(
    jobs: Sequence[Job], their_rules: Sequence[Rule], dependency_id: int | None, topic: str = ""
) -> list[Attempt]:
    """Claim the picked jobs under a lease. With a topic, it is for an external worker."""
    now, rules, begun = timezone.now(), {rule.pk: rule for rule in their_rules}, []
    lease = {"lease_until": leases.new_end(), "dependency_id": dependency_id}
    for job in transitions.claim(jobs, now, **lease):
        job.rule = rules[job.rule_id]
        begun.append(attempt := attempts.begun(job, now))
        attempt.job, attempt.dependency_id = job, job.dependency_id
        attempt.token, attempt.topic = job.token, topic
    return Attempt.across_companies.bulk_create(begun)


def prepare(claimed: Sequence[Attempt]) -> list[Prepared]:
    """Decide afresh. For each job whose answer is a call, this commits "about to send"."""
    if len(claimed) > 1:
        try:
            # On copies, which a rollback leaves behind.
            if prepared := _prepare_together([copy(attempt) for attempt in claimed]):
                return prepared
        except Exception as error:
            if faults.is_database_trouble(error):
                raise  # nothing was sent, and the lease will bring the jobs back
    return [_prepare_alone(attempt) for attempt in claimed]


@paced_transaction()
def _prepare_together(claimed: Sequence[Attempt]) -> list[Prepared]:
    """Nothing, if a claim is contested or one job's verdict could depend on another's."""
    jobs, now = [attempt.job for attempt in claimed], timezone.now()
    if not transitions.hold_all(jobs):
        return []
    attach_rules(jobs)
    if any(job.rule.is_rationed for job in jobs):
        return []
    facts = load_facts([(job.rule, job.event) for job in jobs])[jobs[0].company_id]
    prepared = [
        _note_call(attempt, judge(attempt, Situation(job.rule, job.event, facts, now)))
        for attempt, job in zip(claimed, jobs, strict=True)
    ]
    return _announce(prepared)


def _prepare_alone(attempt: Attempt) -> Prepared:
    try:
        with paced_transaction():
            draft = copy(attempt)
            return _announce([_note_call(draft, look_again(draft))])[0]
    except Exception as error:
        return attempt, _blame(attempt, error)


def _note_call(attempt: Attempt, call: Call | Status | None) -> Prepared:
    """Saved at once, so that the caps count this call when they judge the next."""
    if not isinstance(call, Call):
        return attempt, call
    if (proposal := cleared(attempt, call)) is None:
        return attempt, Status.WAITING_FOR_REVIEW
    noted = {
        "rule_version": attempt.rule_version,
        "sent_at": call.situation.now,
        "action": call.action.name,
        "proposal": asdict(proposal),
        "recipient": proposal.target[:300],
        "reference": proposal.reference,
        "capped": proposal.capped,
    }
    vars(attempt).update(noted)
    attempt.save(update_fields=noted)
    return attempt, replace(call, proposal=proposal)


def _announce(prepared: list[Prepared]) -> list[Prepared]:
    if jobs := [attempt.job for attempt, call in prepared if isinstance(call, Call)]:
        transitions.announce(jobs, leases.new_end())
        uses.spend(jobs)
    return prepared


def send(attempt: Attempt, call: Call) -> Attempt | Status | None:
    """A failure is settled at once. A success returns its attempt, to be settled with others."""
    try:
        with tracing.within(attempt.job.event.trace_id):
            SENDING[attempt.action].send(call.proposal, call.connection)
    except CallFailed as failure:
        return settle.failure(attempt, failure)
    except Exception as error:
        faults.log_fault(f"Job {attempt.job_id} failed during its call", error, attempt.job)
        message = faults.outcome_of(error).message
        bug = CallFailed(ErrorClass.UNKNOWN, "internal_error", message, blames_dependency=False)
        return settle.failure(attempt, bug)
    return attempt


def consult(attempt: Attempt) -> Status | None:
    try:
        with tracing.within(attempt.job.event.trace_id):
            return run_ai.run(attempt)
    except Exception as error:
        return _blame(attempt, error)


def _blame(attempt: Attempt, error: Exception) -> Status | None:
    """Fail a job that raised before anything was sent."""
    if faults.is_database_trouble(error):
        raise error  # the lease will bring the job back
    faults.log_fault(f"Job {attempt.job_id} failed", error, attempt.job)
    with paced_transaction():
        if not transitions.renew(attempt.job, leases.new_end()):
            return None
        attach_rules([attempt.job])
        return end(attempt, faults.outcome_of(error))
