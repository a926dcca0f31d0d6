"""A rule with a timetable has one timer. When that is due, a round makes the rule's jobs.

During a round over records, the timer's `record_id` says how far it has come. Each chunk commits
together with that, so a round that was cut off goes on where it stopped.
"""

from collections.abc import Iterable, Iterator
from datetime import date, datetime

from django.db.models import Q
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.locks import chunk_size
from firmspace.events.models import Event
from firmspace.events.once import claim_once, is_claimed
from firmspace.events.rows import insert_rows
from rules.engine.decision.facts.digests import owners
from rules.engine.enqueue.jobs import enqueue
from rules.engine.enqueue.match import fitting
from rules.engine.enqueue.timer_upkeep import goes_on
from rules.models import Rule, Timer
from rules.triggers.timetable.events import digest_event, plain_event, record_event
from rules.triggers.timetable.scopes import has_too_many, scope_of
from rules.triggers.timetable.times import RuleTimetable

CHUNK = 250


def continue_round(timer: Timer) -> None:
    """One step, in a transaction that has locked the timer."""
    rule, now = timer.rule, timezone.now()
    timetable, company = RuleTimetable.of(rule.trigger_params), rule.company
    if (latest := timetable.latest(now, company.zone)) > timer.due_at:
        timer.due_at, timer.record_id = latest, 0  # of the times that were missed, only this one
    at = timer.due_at
    if timer.record_id or claim_once(company, [once_key(rule, company.day_of(at))]):
        events, timer.record_id = _next_events(rule, timetable, at, timer.record_id)
        _make_jobs(rule, events)
    if not timer.record_id:
        timer.due_at = next(timetable.after(now, company.zone))
    timer.stamp = company.day_of(timer.due_at).isoformat()
    timer.save()


def once_key(rule: Rule, day: date) -> str:
    """By the day, so that another hour or time zone does not bring a second round."""
    return f"round:{rule.identity}:{day.isoformat()}"


def rounds_ahead(rule: Rule, now: datetime) -> Iterator[tuple[datetime, int]]:
    """Without end, as if the rule were saved so and running. One that is due comes first.

    With each, the id of the last record that it has dealt with, if it has begun.
    """
    timetable, company = RuleTimetable.of(rule.trigger_params), rule.company
    timer = Timer.across_companies.select_related("rule").filter(rule=rule.pk or 0).first()
    is_spent = bool(is_claimed(company, [once_key(rule, today := company.day_of(now))]))
    if timer and timer.due_at <= now and goes_on(timer.rule, rule):
        at = max(timer.due_at, timetable.latest(now, company.zone))
        reached = timer.record_id if at == timer.due_at else 0
        if reached or not (is_spent and company.day_of(at) == today):
            yield at, reached
        is_spent |= company.day_of(at) == today
    for at in timetable.after(now, company.zone):
        if not (is_spent and company.day_of(at) == today):
            yield at, 0


def _next_events(
    rule: Rule, timetable: RuleTimetable, at: datetime, reached: int
) -> tuple[list[Event], int]:
    """With the id of their last record, if more may follow."""
    if not timetable.over:
        return [plain_event(rule, at)], 0
    if not reached and has_too_many(rule):
        return [plain_event(rule, at, too_many=True)], 0  # its job fails, and so someone is told
    if timetable.digest:
        return [digest_event(rule, owner, at) for owner in owners(rule)], 0
    scope, size = scope_of(rule), chunk_size(CHUNK)
    rows = scope.rows(rule).filter(Q(pk__lt=reached) if reached else Q())
    records = list(rows.select_related(*scope.described_with)[:size])
    events = [record_event(rule, record, at) for record in records]
    return events, records[-1].pk if len(records) == size else 0


def _make_jobs(rule: Rule, events: Iterable[Event]) -> None:
    """No other rule could hear these events, so one that makes no job is not stored."""
    wanted = fitting([(Actor(rule.company, defers_rules=True), event, rule) for event in events])
    for actor, event, _rule in wanted:
        event.trace_id = actor.trace_id
    insert_rows([event for _actor, event, _rule in wanted])
    enqueue(wanted)
