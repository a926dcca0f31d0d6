"""An event that a workflow's step waits for is noted, and then makes the waiting jobs due.

The job decides between the event and its timeout, so its claim lets only one of the two count.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db import transaction
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.events.models import Event
from firmspace.events.rows import insert_rows
from rules.engine import faults
from rules.engine.decision.runs import about, load_signals
from rules.engine.executors.local import run_at_once
from rules.engine.queue import transitions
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
    heard = [(actor, e, step) for actor, e, step in heard if e.deal_id or e.contact_id]
    insert_rows([new_signal(step, event) for _actor, event, step in heard])
    for company in {actor.company for actor, _, _ in heard if not actor.defers_rules}:
        transaction.on_commit(partial(_wake_at_once, company))


def _wake_at_once(company: Company) -> None:
    with faults.contained("Waiting runs are left to the sweep"):
        run_at_once(wake(company))


def catch_up(company: Company) -> bool:
    """For the sweep: the signals of bulk work, and of a process that died. True if it found any."""
    if has_new := Signal.objects.of(company).filter(is_new=True).exists():
        wake(company)
    return has_new


@paced_transaction()
def wake(company: Company) -> list[Job]:
    """For a chunk of new signals. A wait begins under the same lock, so none misses its signal."""
    lock_companies([company.pk])
    new = Signal.objects.of(company).filter(is_new=True).select_related("event")
    signals = list(new.order_by("pk")[:CHUNK])
    Signal.across_companies.filter(pk__in=[signal.pk for signal in signals]).update(is_new=False)
    # The rest is compared here. In SQL it would tempt the planner to read all jobs of a step.
    runs = Run.across_companies.filter(about([signal.event for signal in signals]))
    steps = {signal.step_id for signal in signals}
    waiting = [run.pk for run in runs if any(map(run.is_at, steps))]
    rows = Job.across_companies.filter(run__in=waiting).select_related("event", "rule", "run")
    now = timezone.now()
    jobs = [job for job in rows if job.status == Status.QUEUED and job.run_at > now]
    answered = _answered(jobs, signals)
    transitions.bring_forward(answered, now)
    return answered


def wake_if_answered(jobs: Sequence[Job], now: datetime) -> list[Job]:
    """Of steps that have just been queued, the waits whose event has come already."""
    waits = [job for job in jobs if job.rule.action == WAIT]
    answered = _answered(waits, load_signals([(job.rule, job.event) for job in waits]))
    transitions.bring_forward(answered, now)
    return answered


def _answered(jobs: Sequence[Job], signals: Sequence[Signal]) -> list[Job]:
    by_step = defaultdict(list)
    for signal in signals:
        by_step[signal.step_id].append(signal)
    return [job for job in jobs if job.run and awaited(job.run, job.event, by_step[job.rule_id])]
