"""Keeps the timers true: a write sets those of its record, a new rule those of all its records.

Writers hold `lock_triggers` shared and a starting rule holds it alone. So each write either sees
the rule, or is seen when the rule's records are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.locks import lock_triggers
from firmspace.events.records import Write
from rules.models import Mode, Rule, Timer, TimerSetup
from rules.triggers import TIMED, schedule_of
from rules.triggers.schedule import Reading, stamp
from rules.triggers.timer import model_of

CHUNK = 1000

# By company, trigger and date, then by record: what some writes have left there.
Moves = dict[tuple[int, str, str], dict[int, Reading]]


def note_moves(writes: Sequence[Write[Any]]) -> Moves:
    """In the writes' transaction. Those that move no watched date cost no query."""
    now = timezone.now()
    moves: Moves = defaultdict(dict)
    for name, trigger in TIMED.items():
        for write in writes:
            for field, record_id, reading in trigger.moved_by(write, now):
                moves[write.actor.company.pk, name, field][record_id] = reading
    if moves:
        lock_triggers((company_id for company_id, _, _ in moves), shared=True)
        for trigger in TIMED.values():
            trigger.remember(writes, now)
    return moves


def watching(moves: Moves) -> Q:
    """The rules that may watch these dates. Read them only after `note_moves`."""
    return Q(company__in={pk for pk, _, _ in moves}, trigger__in={name for _, name, _ in moves})


def set_timers(moves: Moves, rules: Iterable[Rule]) -> None:
    timers = []
    for rule in rules:
        if schedule := schedule_of(rule):
            moved = moves.get((rule.company_id, rule.trigger, schedule.field), {})
            for pk, reading in sorted(moved.items()):
                due = schedule.due_if_entered(reading, rule.company.zone)
                timers.append(_timer(rule, pk, reading.value if due else None, due or reading.at))
    key, fields = ["rule", "record_id"], ["stamp", "due_at"]
    Timer.across_companies.bulk_create(
        timers, update_conflicts=True, unique_fields=key, update_fields=fields
    )


def follow_rules(writes: Sequence[Write[Rule]]) -> None:
    """A time rule starts afresh when it is new, switched on, or given another schedule."""
    changed = [w.record for w in writes if _running_schedule(w.record) != _running_schedule(w.old)]
    if not changed:
        return
    if starting := {rule.pk: rule for rule in changed if _running_schedule(rule)}:
        lock_triggers(rule.company_id for rule in starting.values())
    TimerSetup.across_companies.filter(rule__in=changed).delete()
    Timer.across_companies.filter(rule__in=changed).delete()
    for rule in starting.values():
        values = {"company": rule.company, "rule": rule, "started_at": timezone.now()}
        continue_setup(TimerSetup.across_companies.create(**values))  # the sweep does the rest


def continue_setup(setup: TimerSetup) -> None:
    """Set the timers of the rule's next records, where no write has done so meanwhile."""
    rule, schedule = setup.rule, schedule_of(setup.rule)
    assert schedule
    rows = model_of(schedule.field).objects.of(rule.company_id)
    records = list(rows.filter(pk__gt=setup.last_record_id).order_by("pk")[:CHUNK])
    values, zone = TIMED[rule.trigger].values(schedule.field, records), rule.company.zone
    timers = (
        _timer(rule, record_id, value, due)
        for record_id, value in values.items()
        if (due := schedule.due_if_found(value, setup.started_at, zone))
    )
    Timer.across_companies.bulk_create(timers, ignore_conflicts=True)
    if len(records) < CHUNK:
        setup.delete()
    else:
        setup.last_record_id = records[-1].pk
        setup.save(update_fields=["last_record_id"])


def follow_time_zone(instance: Company, created: bool, update_fields: Any, **signal: Any) -> None:
    """Nine o'clock stays nine o'clock when the company moves to another zone."""
    if created or (update_fields is not None and "timezone" not in update_fields):
        return
    for rule in Rule.objects.of(instance).filter(trigger__in=TIMED):
        schedule, ahead = schedule_of(rule), rule.timers.filter(due_at__gt=timezone.now())
        for day in set(ahead.filter(stamp__regex=r"^[\d-]+$").values_list("stamp", flat=True)):
            if schedule and (moment := schedule.moment(date.fromisoformat(day), instance.zone)):
                ahead.filter(stamp=day).update(due_at=moment)


def _running_schedule(rule: Rule | None) -> object:
    return schedule_of(rule) if rule and rule.mode != Mode.OFF else None


def _timer(rule: Rule, record_id: int, value: date | None, due: datetime) -> Timer:
    return Timer(
        company_id=rule.company_id, rule=rule, record_id=record_id, stamp=stamp(value), due_at=due
    )
