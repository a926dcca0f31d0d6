"""What ends a run's step from outside: a person, a newer run, or a save of its workflow.

A job that a worker holds at that moment is left to it, and it then finds the run as it is now.
"""

from collections.abc import Callable, Sequence
from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.events.rows import update_rows
from rules.actions.verdicts import Stop
from rules.engine import by_hand
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.facts.runs import about
from rules.engine.executors.local import run_at_once
from rules.engine.queue import transitions
from rules.engine.queue.due import BATCH
from rules.engine.queue.transitions import RESTARTABLE, UNSENT, rows_of
from rules.engine.results import approvals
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
    unheld = transitions.unheld(Job.across_companies.filter(UNSENT, run__in=runs))
    now, jobs = timezone.now(), [job for rows in unheld for job in rows.select_related("event")]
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
    """As it is switched off."""
    lock_companies([workflow.company_id])
    with workflow.company.locale():
        why = path.switched_off()
    ending = {"status": RunStatus.STOPPED, "code": why.code, "reason": why.message}
    workflow.runs.filter(ended_at=None).update(ended_at=timezone.now(), **ending)
    steps = list(workflow.step_rows.values_list("pk", flat=True))
    for rows in transitions.unheld(Job.across_companies.filter(UNSENT, rule__in=steps)):
        withdraw(rows)


def pass_over(deleted: Sequence[Rule]) -> None:
    """Make these steps' jobs due. Each finds its step gone, and so its run goes on.

    That is the sweep's work but for the first few, or the save would wait for every run.
    """
    if not deleted:
        return
    lock_companies(step.company_id for step in deleted)
    jobs = Job.across_companies.filter(UNSENT, rule__in=deleted)
    for rows in transitions.unheld(jobs):
        transitions.reschedule(rows, timezone.now())
        transitions.resume(rows)
        approvals.void_open(rows)
    transaction.on_commit(partial(run_at_once, list(jobs.select_related("rule")[:BATCH])))


def open_runs_like(runs: Sequence[Run]) -> list[Run]:
    """With their events: those that may be about the same records as these."""
    if not runs:
        return []
    rows = Run.across_companies.select_related("event")
    found = list(rows.filter(about([run.event for run in runs])))
    if alone := [run for run in runs if not (run.event.deal_id or run.event.contact_id)]:  # a task
        found += rows.filter(
            workflow__in={run.workflow_id for run in alone},
            ended_at=None,
            event__subject_id__in={run.event.subject_id for run in alone},
        )
    return [run for run in dict.fromkeys(found) if run.is_open]
