"""The one way in which a job is made."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.events.models import Event
from firmspace.events.once import claim_once
from firmspace.events.rows import insert_rows
from rules.engine.decision.timing import due_time
from rules.engine.executors.local import run_at_once
from rules.models import Job, Mode, Rule
from rules.triggers.base import REQUEST
from rules.triggers.steps import run_id_of


def new_job(rule: Rule, event: Event, company: Company) -> Job:
    """Unsaved. A simulation leaves it so."""
    due = due_time(rule, event.at, company)
    about = {"deal_id": event.deal_id, "run_id": run_id_of(event)}
    return Job(company=company, rule=rule, event=event, due_at=due, run_at=due, **about)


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


@transaction.atomic
def request_jobs(actor: Actor, rule: Rule, events: Sequence[Event], fingerprint: str) -> list[Job]:
    """The new jobs. A rule has only one for each record and fingerprint.

    Each event is the one with which the rule's chain would have begun. It is stored but not
    published, so no other rule hears it.
    """
    by_key = {_key_of(rule, event, fingerprint): event for event in events}
    claimed = claim_once(actor.company, by_key)
    if claimed and rule.mode == Mode.OFF:
        raise conflict("rule_id", _("This rule is off."), "rule_off")
    if claimed and rule.replaced_by_id:
        message = _("This rule has become the workflow %(id)d. Start a run of that.")
        raise conflict("rule_id", message, "rule_replaced", id=rule.replaced_by_id)
    new, now = {key: event for key, event in by_key.items() if key in claimed}, timezone.now()
    for key, event in new.items():
        event.company, event.at, event.trace_id = actor.company, now, actor.trace_id
        asked = {"rule_id": rule.pk, "user_id": actor.user_id, "key": key}
        event.type, event.data[REQUEST] = rule.trigger, asked | {"first_type": event.type}
    insert_rows(list(new.values()))
    return enqueue([(actor, event, rule) for event in new.values()])


def request_job(actor: Actor, rule: Rule, event: Event, fingerprint: str) -> tuple[Job, bool]:
    """The one job of this rule, record and fingerprint, and whether it is new."""
    if new := request_jobs(actor, rule, [event], fingerprint):
        return new[0], True
    key = _key_of(rule, event, fingerprint)
    jobs = Job.objects.of(actor.company).filter(rule__in={rule.pk, rule.identity})
    if job := jobs.filter(**{f"event__data__{REQUEST}__key": key}).first():
        return job, False
    message = _("This job was asked for long ago, and is no longer stored.")
    raise conflict("fingerprint", message, "already_requested")


def _key_of(rule: Rule, event: Event, fingerprint: str) -> str:
    digest = sha256(fingerprint.encode()).hexdigest()
    return f"request:{rule.identity}:{event.subject_type}:{event.subject_id}:{digest}"
