"""The one way in which a job is made."""

from collections.abc import Sequence
from functools import partial

from django.db import transaction

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.events.models import Event
from firmspace.events.rows import insert_rows
from rules.engine.decision.timing import due_time
from rules.engine.executors.local import run_at_once
from rules.models import Job, Rule


def new_job(rule: Rule, event: Event, company: Company) -> Job:
    """Unsaved. A simulation leaves it so."""
    due = due_time(rule, event.at, company)
    return Job(
        company=company, rule=rule, event=event, deal_id=event.deal_id, due_at=due, run_at=due
    )


def enqueue(wanted: Sequence[tuple[Actor, Event, Rule]]) -> list[Job]:
    """In the transaction that stores the events. Jobs without a delay run after its commit."""
    jobs, immediate = [], []
    for actor, event, rule in wanted:
        jobs.append(job := new_job(rule, event, actor.company))
        if job.due_at <= event.at and not actor.defers_rules:
            immediate.append(job)
    insert_rows(jobs)
    if immediate:
        transaction.on_commit(partial(run_at_once, immediate))
    return jobs
