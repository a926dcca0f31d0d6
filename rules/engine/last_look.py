"""A worker's fresh look at the outside job that it has claimed, and its ways to stop short.

All of this runs in the caller's transaction.
"""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.locks import lock_companies
from firmspace.outbound.models import Connection
from rules.actions import OUTSIDE
from rules.actions.base import Action
from rules.actions.external import EXTERNAL
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Wait
from rules.engine import answers, attempts, holds, leases, lost_hours, transitions, uses
from rules.engine.conclude import conclude
from rules.engine.decide import decide
from rules.engine.facts import attach_rules, load_facts
from rules.engine.lanes import may_send
from rules.engine.outcomes import Outcome
from rules.models import Attempt, Status


@dataclass(frozen=True)
class Call:
    action: Action
    proposal: Proposal
    connection: Connection | None  # an external worker needs none
    situation: Situation


def look_again(attempt: Attempt, *, has_worked: bool = False) -> Call | Status | None:
    """The call to make, or else the status that the job is left in; None if it is not ours now.

    An attempt whose job has to wait is forgotten, unless it `has_worked`.
    """
    job, now = attempt.job, timezone.now()
    if not still_ours(attempt):
        return None
    attach_rules([job])
    if job.rule.is_rationed:
        lock_companies([job.company_id])
    facts = load_facts([(job.rule, job.event)])[job.company_id]
    return judge(attempt, Situation(job.rule, job.event, facts, now), has_worked=has_worked)


def judge(
    attempt: Attempt, situation: Situation, *, has_worked: bool = False
) -> Call | Status | None:
    """As `look_again`, for a caller that holds the claim and has loaded the facts."""
    job, facts, now = attempt.job, situation.facts, situation.now
    attempt.rule_version = job.rule.version
    action, connection = _means(attempt, facts)
    in_its_lane = job.dependency_id == (connection.dependency_id if connection else None)
    verdict = decide(situation) if action and in_its_lane and may_send(job.company) else Wait()
    if isinstance(verdict, Wait):
        (_postpone if has_worked else _forget)(attempt, verdict.until)
        return Status.QUEUED if verdict.until else None
    if not isinstance(verdict, Proposal):
        return end(attempt, Outcome.of(verdict))
    assert action and (connection or attempt.topic), "an action refuses if it has nothing to call"
    if lost_hours.may_have_run(job):
        uses.spend([job])
        return end(attempt, lost_hours.outcome())
    if job.in_doubt and not _safe_to_repeat(attempt, verdict):
        return end(attempt, Outcome.unknown_since_earlier())
    if skip := answers.answered_today(job, action, verdict, now):
        return end(attempt, Outcome.of(skip))
    return Call(action, verdict, connection, situation)


def _means(attempt: Attempt, facts: Facts) -> tuple[Action | None, Connection | None]:
    """No action, if the rule has changed so that its job is for another kind of worker."""
    rule = attempt.job.rule
    if attempt.topic:
        is_for_it = rule.action == EXTERNAL.name and rule.params["topic"] == attempt.topic
        return EXTERNAL if is_for_it else None, None
    action = OUTSIDE.get(rule.action)
    return action, action.connection(rule, facts) if action else None


def still_ours(attempt: Attempt) -> bool:
    """If so, the claim holds until the transaction ends. If not, the attempt is closed."""
    if transitions.renew(attempt.job, leases.new_end()):
        return True
    lost = Outcome(Status.CANCELLED, _("The job was taken back before anything was sent."))
    attempts.ended(attempt, lost, timezone.now()).save()
    return False


def cleared(attempt: Attempt, call: Call) -> Proposal | None:
    """The proposal, with any edit by its approver; None if the job now waits for a person's yes."""
    job, now = attempt.job, call.situation.now
    if reason := holds.reason_to_hold(job, call.action, call.proposal, now):
        holds.hold(job, call.situation, call.proposal, reason)
        waiting = Outcome(Status.WAITING_FOR_REVIEW, str(reason.label), reason.value)
        attempts.ended(attempt, waiting, now).save()
        return None
    return holds.as_approved(job, call.proposal)


def end(attempt: Attempt, outcome: Outcome) -> Status:
    attempts.ended(attempt, outcome, timezone.now()).save()
    [(_job, final)] = conclude([(attempt.job, outcome)])
    return final.status


def _forget(attempt: Attempt, until: datetime | None) -> None:
    transitions.put_back([attempt.job], until)
    attempt.delete()


def _postpone(attempt: Attempt, until: datetime | None) -> None:
    transitions.requeue(attempt.job, until or attempt.job.run_at)
    waits = Outcome(Status.QUEUED, _("The job had to wait before it could act."))
    attempts.ended(attempt, waits, timezone.now()).save()


def _safe_to_repeat(attempt: Attempt, proposal: Proposal) -> bool:
    """Only the receiver of the doubtful call can recognise it, if it still says so."""
    doubtful = attempt.job.tries.filter(outcome=Status.UNKNOWN).last() or attempt
    is_same = (doubtful.dependency_id, doubtful.topic) == (attempt.job.dependency_id, attempt.topic)
    return proposal.repeatable and is_same
