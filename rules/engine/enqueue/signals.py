"""An event that a workflow's step waits for is noted, and then makes the waiting jobs due.

The job decides between the event and its timeout, so its claim lets only one of the two count.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.events.models import Event
from firmspace.events.rows import insert_rows
from rules.engine import faults
from rules.engine.decision.facts.runs import about, load_signals
from rules.engine.executors.local import run_at_once
from rules.engine.queue import transitions
from rules.engine.queue.transitions import rows_of
from rules.models import Job, Rule, Run, Signal, Status
from rules.models.rule import WAIT
from rules.triggers.steps import awaited

CHUNK = 250


def new_signal(step: Rule, event: Event) -> Signal:
    """Unsaved. A simulation leaves it so."""
    ids = {"deal_id": event.deal_id, "contact_id": event.contact_id}
    return Signal(company_id=step.company_id, step=step, event=event, **ids)


def note(heard: Sequence[tuple[Actor, Event, Rule]]) -> None:
    """In the transaction that stores the events. It reads no run, and so waits for no lock."""
    noted = [(actor, new_signal(step, e)) for actor, e, step in heard if e.deal_id or e.contact_id]
    insert_rows([signal for _actor, signal in noted])
    # Only its own: a person's save does not work off the signals of an import.
    if urgent := [signal for actor, signal in noted if not actor.defers_rules]:
        transaction.on_commit(partial(_wake_at_once, urgent[:CHUNK]))


def _wake_at_once(signals: Sequence[Signal]) -> None:
    try:
        woken = wake(signals)
    except Exception as error:  # the save has committed, and must not seem to have failed
        faults.log_fault("Waiting runs are left to the sweep", error)
    else:
        run_at_once(woken)


def catch_up(company: Company) -> bool:
    """For the sweep: the signals of bulk work, and of a process that died. True if more wait."""
    new = Signal.objects.of(company).filter(is_new=True)
    signals = list(new.select_related("event").order_by("pk")[:CHUNK])
    if signals:
        wake(signals)
    return len(signals) == CHUNK and not new.filter(pk__lte=signals[-1].pk).exists()


@paced_transaction()
def wake(signals: Sequence[Signal]) -> list[Job]:
    """A wait begins under the same lock, so none misses its signal."""
    lock_companies(signal.company_id for signal in signals)
    # The rest is compared here. In SQL it would tempt the planner to read all jobs of a step.
    runs = Run.across_companies.filter(about([signal.event for signal in signals]))
    steps = {signal.step_id for signal in signals}
    waiting = [run.pk for run in runs if run.is_open and run.step_id in steps]
    rows = Job.across_companies.filter(run__in=waiting).select_related(
        "event", "rule", "run__event"
    )
    now = timezone.now()
    jobs = [job for job in rows if job.status == Status.QUEUED and job.run_at > now]
    answered = _answered(jobs, signals)
    # If someone holds one of the jobs, the signals stay new for the next sweep.
    if transitions.bring_forward(rows_of(answered), now) == len(answered):
        Signal.across_companies.filter(pk__in=[s.pk for s in signals]).update(is_new=False)
    return answered


def wake_if_answered(jobs: Sequence[Job], now: datetime) -> list[Job]:
    """Of steps that have just been queued, the waits whose event has come already."""
    waits = [job for job in jobs if job.rule.action == WAIT]
    if answered := _answered(waits, load_signals([(job.rule, job.event) for job in waits])):
        transitions.reschedule(rows_of(answered), now)
    return answered


def forget(steps: Sequence[Rule]) -> None:
    """They wait for something else now, so what they have heard ends no wait."""
    if steps:
        lock_companies(step.company_id for step in steps)
        Signal.across_companies.filter(step__in=steps).delete()
        woken = Job.across_companies.filter(rule__in=steps, status=Status.QUEUED)
        for rows in transitions.unheld(woken.filter(run_at__lt=F("due_at"))):
            transitions.reschedule(rows, F("due_at"))


def _answered(jobs: Sequence[Job], signals: Sequence[Signal]) -> list[Job]:
    by_step = defaultdict(list)
    for signal in signals:
        by_step[signal.step_id].append(signal)
    return [job for job in jobs if job.run and awaited(job.run, job.event, by_step[job.rule_id])]
