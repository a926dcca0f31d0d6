"""Stops runs from outside: a person, a newer run, or switching their workflow off."""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.events.models import Event
from firmspace.events.rows import update_rows
from rules.actions.verdicts import Stop
from rules.engine import by_hand
from rules.engine.decision.facts import attach_rules
from rules.engine.decision.runs import about
from rules.engine.queue.transitions import RESTARTABLE, UNSENT, rows_of
from rules.engine.results.endings import withdraw, write_lines
from rules.engine.results.outcomes import Outcome
from rules.models import Job, Rule, Run, RunStatus, Status
from rules.workflows import path


@transaction.atomic
def stop_by_hand(actor: Actor, run: Run) -> bool:
    """Whether it was open. A call under way ends as it will, and an unknown one stays to settle."""
    still_open = Run.objects.of(actor.company).filter(pk=run.pk, ended_at=None)
    was_open = still_open.exists()
    by_hand.cancel(actor, run.jobs.filter(UNSENT | Q(RESTARTABLE, status=Status.FAILED)))
    lock_companies([run.company_id])
    stop(list(still_open.all()), lambda: by_hand.stopped_by(actor))
    return was_open


def stop(runs: Sequence[Run], why: Callable[[], Stop]) -> None:
    """Each with a journal line. The caller has read them under their companies' locks."""
    if not runs:
        return
    now, jobs = timezone.now(), _free(Job.across_companies.filter(run__in=runs))
    attach_rules(jobs)
    for run in runs:
        with run.company.locale():
            path.stop(run, why(), now)
    update_rows(runs, ["status", "ended_at", "code", "reason"])
    withdraw(rows_of(jobs))
    reasons: dict[int | None, Outcome] = {
        run.pk: Outcome(Status.SKIPPED, run.reason, run.code) for run in runs
    }
    write_lines([(job, reasons[job.run_id]) for job in jobs if not job.in_doubt])


def stop_all(workflow: Rule) -> None:
    """As it is switched off, once its steps' jobs are cancelled."""
    lock_companies([workflow.company_id])
    with workflow.company.locale():
        why = path.switched_off()
    ending = {"status": RunStatus.STOPPED, "code": why.code, "reason": why.message}
    workflow.runs.filter(ended_at=None).update(ended_at=timezone.now(), **ending)
    # A worker may have queued one more step before the lock was ours.
    withdraw(rows_of(_free(Job.across_companies.filter(rule__workflow=workflow))))


def open_runs_about(events: Sequence[Event]) -> list[Run]:
    """With their events. Some may be about other records that share a deal or a contact."""
    if not events:
        return []
    alone = {e.subject_id for e in events if not (e.deal_id or e.contact_id)}  # a task can be
    related = about(events) | Q(deal_id=None, contact_id=None, event__subject_id__in=alone)
    runs = Run.across_companies.filter(related).select_related("event")
    return [run for run in runs if run.is_open]


def _free(jobs: QuerySet[Job]) -> list[Job]:
    """Waiting for a job under a company's lock could deadlock. Its worker sees the run's end."""
    rows = jobs.filter(UNSENT).select_related("event")
    return list(rows.select_for_update(skip_locked=True, no_key=True, of=["self"]))
