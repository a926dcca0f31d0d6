"""Outside jobs that were open in a restored backup become unknown: they may have run since."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.batches import batches
from rules.actions import ALL_ACTIONS, UNDONE_BY_A_RESTORE
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.engine.decision.facts.digests import facts_of_jobs
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.restore import CODE
from rules.engine.queue import transitions
from rules.engine.queue.due import IN_HOUSE
from rules.engine.results import approvals, attempts, incidents, uses
from rules.engine.results.endings import write_lines
from rules.engine.results.outcomes import after_a_restore
from rules.language.text import TextFailed
from rules.models import Attempt, Job, Status

CHUNK = 250

JobKey = tuple[int, datetime]  # with its event's time, since every installation has a job 1


def doubt_open_jobs(company: Company, tried: Collection[JobKey] = ()) -> int:
    """In the transaction of the restore. Those known to have been `tried` count, due or not.

    Returns how many there were.
    """
    now = timezone.now()
    harmless = IN_HOUSE | Q(rule__action__in=UNDONE_BY_A_RESTORE)
    jobs = Job.objects.of(company).filter(transitions.OPEN, ~harmless | Q(sending=True))
    was_due = Q(due_at__lte=now) | Q(run_at__lte=now) | Q(attempts__gt=0)
    rows = jobs.annotate(was_due=was_due).order_by("pk").values_list("pk", "event__at", "was_due")
    ids = [pk for pk, at, is_due in rows if is_due or (pk, at) in tried]
    with company.locale():
        for batch in batches(ids, CHUNK):
            chunk = jobs.filter(pk__in=batch)
            _doubt(list(chunk.select_related("event").order_by("pk")), now)
    return len(ids)


def note_proposals(doubtful: Sequence[Attempt], now: datetime) -> None:
    """What each job would send, so that a person knows which mail or call to look for."""
    facts = facts_of_jobs([attempt.job for attempt in doubtful], now)
    for attempt in doubtful:
        job = attempt.job
        situation = Situation(job.rule, job.event, facts[job.company_id], now)
        try:
            verdict = ALL_ACTIONS[job.rule.action].prepare(situation)
        except TextFailed:
            continue
        if isinstance(verdict, Proposal):
            attempt.action, attempt.proposal = job.rule.action, asdict(verdict)
            attempt.recipient, attempt.reference = verdict.everyone[:300], verdict.reference


def _doubt(jobs: list[Job], now: datetime) -> None:
    attach_rules(jobs)
    end, alike = after_a_restore(), defaultdict(list)
    for job in jobs:
        alike[job.rule_id, job.dependency_id].append(job)
    for group in alike.values():
        incident = incidents.report(group[0], end)
        transitions.doubt(group, now, code=CODE, error_class=end.error_class, incident=incident)
    cut_off = Attempt.across_companies.filter(job__in=jobs, outcome=Status.RUNNING)
    cut_off.update(outcome=Status.UNKNOWN, ended_at=now)
    doubtful = [attempts.ended(attempts.begun(job, now), end, now) for job in jobs]
    note_proposals(doubtful, now)
    Attempt.across_companies.bulk_create(doubtful)
    approvals.void_open(transitions.rows_of(jobs), end.message)
    uses.spend(jobs)
    write_lines([(job, end) for job in jobs])
