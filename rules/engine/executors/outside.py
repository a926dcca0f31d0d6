"""Makes an outside job's call: claim, decide, commit "about to send", call with no transaction.

The jobs of a company that can start together share each step's reads and its commit.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field

from django.utils import timezone

from firmspace.core import tracing
from firmspace.core.locks import paced_transaction
from firmspace.events.rows import insert_rows, update_rows
from firmspace.outbound.errors import CallFailed, ErrorClass
from rules.actions import SENDING
from rules.actions.base import Output
from rules.actions.verdicts import Skip
from rules.engine import faults
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.facts.reading_ahead import reading_ahead
from rules.engine.executors.leased import Call, Cleared, begin, blame, look_at, still_ours
from rules.engine.queue import leases, transitions
from rules.engine.queue.lane_picks import pick_from_lanes
from rules.engine.queue.lanes import Lane
from rules.engine.results import calls, uses
from rules.engine.results.outcomes import Recorded, Released, outcome_of
from rules.language.work import ShareExceeded, cap_on_batch
from rules.models import Attempt

Prepared = tuple[Attempt, Cleared]
_NOTED = ("rule_version", "sent_at", "action", "proposal", "recipient", "reference", "capped")


@dataclass(frozen=True, slots=True)
class Confirmed:
    """The receiver has confirmed the call. That is still to be recorded, together with others."""

    attempt: Attempt
    output: Output = field(default_factory=dict)


CallOutcome = Confirmed | Recorded | Released


@paced_transaction()
def claim(limits: Sequence[tuple[Lane, int]]) -> list[Attempt]:
    """At most so many jobs of each of these lanes."""
    picked = pick_from_lanes(limits, timezone.now())
    claimed = [attempt for lane, jobs in picked for attempt in begin(jobs, lane.rules, lane.key[1])]
    insert_rows(claimed)
    return claimed


def prepare_each(claimed: Sequence[Attempt]) -> Iterator[Prepared]:
    """Decide afresh. For each job whose answer is a call, this commits "about to send".

    Start that call before asking for the next, which may take long to decide or may raise.
    """
    # A job with a frequency limit must see what the last did.
    alike = [attempt for attempt in claimed if not attempt.job.rule.has_frequency_limit]
    together = _try_together(alike) if len(alike) > 1 else []
    yield from together
    yield from (_prepare_alone(each) for each in claimed if not (together and each in alike))


def prepare(claimed: Sequence[Attempt]) -> list[Prepared]:
    return list(prepare_each(claimed))


def send(attempt: Attempt, call: Call) -> CallOutcome:
    action = SENDING[attempt.action]
    try:
        with tracing.within(attempt.job.event.trace_id):
            output = action.send(call.proposal, call.connection)
    except CallFailed as failure:
        return calls.failure(attempt, failure)
    except Exception as error:
        faults.log_fault(f"Job {attempt.job_id} failed during its call", error, attempt.job)
        message = outcome_of(error).message
        bug = CallFailed(ErrorClass.UNKNOWN, "internal_error", message, blames_dependency=False)
        return calls.failure(attempt, bug)
    if isinstance(output, Skip):
        return calls.skip(attempt, output)
    # What an action without `outputs` returns means nothing.
    return Confirmed(attempt, output if output and action.outputs else {})


def _try_together(claimed: Sequence[Attempt]) -> list[Prepared]:
    """Nothing, if they have to be decided one by one."""
    try:
        # On copies, which a rollback leaves behind.
        return reading_ahead(lambda: _prepare_together(list(map(copy, claimed))))
    except ShareExceeded:
        return []
    except Exception as error:
        if faults.is_database_trouble(error):
            raise  # nothing was sent, and the lease will bring the jobs back
        return []


def _prepare_together(claimed: Sequence[Attempt]) -> list[Prepared]:
    """Nothing, if a claim is contested or one job's verdict could depend on another's."""
    jobs = [attempt.job for attempt in claimed]
    if not transitions.lock_all(jobs):
        return []
    attach_rules(jobs)
    with cap_on_batch(len(jobs)):
        return [] if any(job.rule.has_frequency_limit for job in jobs) else _announce(claimed)


def _prepare_alone(attempt: Attempt) -> Prepared:
    def alone() -> Prepared:
        if not still_ours(draft := copy(attempt)):
            return draft, Released()
        attach_rules([draft.job])
        return _announce([draft])[0]

    try:
        return reading_ahead(alone)
    except Exception as error:
        return attempt, blame(attempt, error)


def _announce(claimed: Sequence[Attempt]) -> list[Prepared]:
    prepared = list(zip(claimed, look_at(claimed, _note_call), strict=True))
    if calling := [attempt for attempt, call in prepared if isinstance(call, Call)]:
        update_rows(calling, _NOTED)
        jobs = [attempt.job for attempt in calling]
        transitions.announce(jobs, leases.new_end())
        uses.spend(jobs)
    return prepared


def _note_call(attempt: Attempt, call: Call) -> None:
    proposal = call.proposal
    attempt.sent_at, attempt.action = call.situation.now, call.action.name
    attempt.proposal, attempt.reference = asdict(proposal), proposal.reference
    attempt.recipient, attempt.capped = proposal.everyone[:300], proposal.capped
    if call.action.is_mail or proposal.capped:  # the caps count it when the next is judged
        update_rows([attempt], _NOTED)
