"""The steps that all jobs under a lease share: outside calls, AI steps and external workers'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.locks import paced_transaction
from firmspace.outbound import health
from firmspace.outbound.models import Connection
from rules.actions import OUTSIDE
from rules.actions.base import Action
from rules.actions.outside.external import EXTERNAL
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Wait
from rules.engine import faults
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.judge import Act, Ask, Decision, Doubt, ModelsChoice, judge
from rules.engine.decision.silence import Unread
from rules.engine.decision.source import AwaitsLook
from rules.engine.queue import holds, leases, transitions
from rules.engine.queue.claim import claim_under_lease
from rules.engine.queue.lanes import may_send
from rules.engine.results import approvals, attempts, restore, uses
from rules.engine.results.endings import conclude
from rules.engine.results.outcomes import Outcome, Recorded, Released, outcome_of
from rules.models import Attempt, Job, Rule, Status


@dataclass(frozen=True)
class Call:
    """The job has passed every check, and may go ahead."""

    action: Action
    proposal: Proposal
    connection: Connection | None  # an external worker needs none
    situation: Situation


Cleared = Call | Recorded | Released


def begin(
    jobs: Sequence[Job], their_rules: Sequence[Rule], dependency_id: int | None, topic: str = ""
) -> list[Attempt]:
    """Claim the picked jobs, and begin an unsaved attempt at each.

    A topic is an external worker's.
    """
    now = timezone.now()
    claimed = claim_under_lease(jobs, their_rules, dependency_id, now)
    begun = [attempts.begun(job, now) for job in claimed]
    for attempt in begun:
        attempt.dependency_id, attempt.token = dependency_id, attempt.job.token
        attempt.topic = topic
    return begun


def look_again(
    attempt: Attempt, *, has_worked: bool = False, chosen: ModelsChoice | None = None
) -> Cleared:
    """Decide afresh about one job, if its claim still holds."""
    if not still_ours(attempt):
        return Released()
    attach_rules([attempt.job])
    return look_at([attempt], has_worked=has_worked, chosen=chosen)[0]


def look_at(
    claimed: Sequence[Attempt],
    note: Callable[[Attempt, Call], None] = lambda attempt, call: None,
    *,
    has_worked: bool = False,
    chosen: ModelsChoice | None = None,
) -> list[Cleared]:
    """For a caller that has locked the jobs and read their rules. `note` hears of each call.

    An attempt whose job has to wait is forgotten, unless it `has_worked`.
    """
    now, by_job = timezone.now(), {attempt.job: attempt for attempt in claimed}
    closed = () if has_worked else health.closed_among(each.dependency_id for each in claimed)

    def can_run(job: Job, facts: Facts) -> bool:
        return by_job[job].dependency_id not in closed and _can_run(claimed[0].topic, job, facts)

    def follow(job: Job, decision: Decision) -> Cleared:
        attempt = by_job[job]
        attempt.rule_version = job.rule.version
        match decision:
            case Act(action, proposal, situation):
                call = Call(action, proposal, _connection(job, situation.facts), situation)
                note(attempt, call)
                return call
            case Ask(approval):
                approvals.ask([approval])
                attempts.ended(attempt, Outcome.of(decision), now).save()
                return Recorded(Status.WAITING_FOR_REVIEW)
            case Wait(until):
                (_requeue if has_worked else _snooze)(attempt, until)
                if isinstance(decision, Unread):
                    holds.hold([(job, decision)])
                if isinstance(decision, AwaitsLook):
                    transitions.await_look([job])
                return Recorded(Status.QUEUED) if until else Released()
            case Doubt.RESTORE:
                uses.spend([job])
                restore.note_proposals([attempt], now)
        return end(attempt, Outcome.of(decision))

    return judge(list(by_job), now, can_run, follow, chosen=chosen, has_worked=has_worked)


def still_ours(attempt: Attempt) -> bool:
    """If so, the claim holds until the transaction ends. If not, the attempt is closed."""
    if transitions.renew(attempt.job, leases.new_end()):
        return True
    lost = Outcome(Status.CANCELLED, _("The job was taken back before anything was sent."))
    attempts.ended(attempt, lost, timezone.now()).save()
    return False


def end(attempt: Attempt, outcome: Outcome) -> Recorded:
    attempts.ended(attempt, outcome, timezone.now()).save()
    [(_job, final)] = conclude([(attempt.job, outcome)])
    return Recorded(final.status)


def blame(attempt: Attempt, error: Exception) -> Recorded | Released:
    """Fail a job that raised before anything was sent."""
    if faults.is_database_trouble(error):
        raise error  # the lease will bring the job back
    faults.log_fault(f"Job {attempt.job_id} failed", error, attempt.job)
    with paced_transaction():
        if not transitions.renew(attempt.job, leases.new_end()):
            return Released()
        attach_rules([attempt.job])
        return end(attempt, outcome_of(error))


def _can_run(topic: str, job: Job, facts: Facts) -> bool:
    """Not if the rule has changed so that its job is for another lane or kind of worker."""
    if topic:
        is_ours = job.rule.action == EXTERNAL.name and job.rule.params["topic"] == topic
    else:
        connection = _connection(job, facts)
        lane = connection.dependency_id if connection else None
        is_ours = job.rule.action in OUTSIDE and job.dependency_id == lane
    return is_ours and may_send(job.company)


def _connection(job: Job, facts: Facts) -> Connection | None:
    action = OUTSIDE.get(job.rule.action)
    return action.connection_for(job.rule, facts, job.deal_id) if action else None


def _snooze(attempt: Attempt, until: datetime | None) -> None:
    transitions.snooze([attempt.job], until)
    attempt.delete()


def _requeue(attempt: Attempt, until: datetime | None) -> None:
    transitions.requeue(attempt.job, until or attempt.job.run_at)
    waits = Outcome(Status.QUEUED, _("The job had to wait before it could act."))
    attempts.ended(attempt, waits, timezone.now()).save()
