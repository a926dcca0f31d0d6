"""Keeps the timers true: a write sets those of its record, a new rule those of all its records.

Writers hold `lock_triggers` shared and a starting rule holds it alone. So each write either sees
the rule, or is seen when the rule's records are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.locks import lock_triggers
from firmspace.crm.models import Deal
from firmspace.events.records import Write
from firmspace.mail.models import Message
from rules.engine.dates import dates_in, is_touch, model_of, schedule_of, value_of
from rules.language.timing import TOUCHED, Reading, stamp
from rules.language.triggers import DATE_REACHED, DEAL_IDLE
from rules.models import Mode, Rule, Timer, TimerSetup, Touch

CHUNK = 1000

# By company and date field, then by record: what some writes have left there.
Moves = dict[tuple[int, str], dict[int, Reading]]


def note_moves(writes: Sequence[Write[Any]]) -> Moves:
    """In the writes' transaction. Those that move no date and touch no deal cost no query."""
    now = timezone.now()
    moves: Moves = defaultdict(dict)
    touches = {}
    for write in writes:
        actor, company_id = write.actor, write.actor.company.pk
        catches_up = actor.publishes and actor.job_id is None
        for field, value in _moved_dates(write):
            moves[company_id, field][write.record.pk] = Reading(value, now, catches_up)
        if deal_id := _touched_deal(write):
            moves[company_id, TOUCHED][deal_id] = Reading(now, now)
            touches[deal_id] = Touch(company_id=company_id, deal_id=deal_id, at=now)
    if moves:
        lock_triggers((company_id for company_id, _ in moves), shared=True)
        _upsert(Touch, [touches[pk] for pk in sorted(touches)], ["deal"], ["at"])
    return moves


def watching(moves: Moves) -> Q:
    """The rules that may watch these dates. Read them only after `note_moves`."""
    triggers = {(DEAL_IDLE if field == TOUCHED else DATE_REACHED).name for _, field in moves}
    return Q(company__in={company_id for company_id, _ in moves}, trigger__in=triggers)


def set_timers(moves: Moves, rules: Iterable[Rule]) -> None:
    timers = []
    for rule in rules:
        if schedule := schedule_of(rule):
            for pk, reading in sorted(moves.get((rule.company_id, schedule.field), {}).items()):
                due = schedule.due_if_entered(reading, rule.company.zone)
                timers.append(_timer(rule, pk, reading.value if due else None, due or reading.at))
    _upsert(Timer, timers, ["rule", "record_id"], ["stamp", "due_at"])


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
    touched, zone = touch_times(schedule.field, records), rule.company.zone
    values = {r.pk: value_of(schedule.field, r, touched.get(r.pk)) for r in records}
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
    for rule in Rule.objects.of(instance).filter(trigger=DATE_REACHED.name):
        schedule, ahead = schedule_of(rule), rule.timers.filter(due_at__gt=timezone.now())
        assert schedule
        for day in set(ahead.exclude(stamp="").values_list("stamp", flat=True)):
            if moment := schedule.moment(date.fromisoformat(day), instance.zone):
                ahead.filter(stamp=day).update(due_at=moment)


def touch_times(field: str, records: Sequence[Any]) -> dict[int, datetime]:
    """By deal, as far as the field needs them."""
    touches = Touch.across_companies.filter(deal__in=records if field == TOUCHED else [])
    return dict(touches.values_list("deal", "at"))


def _moved_dates(write: Write[Any]) -> Iterator[tuple[str, date | None]]:
    kind = write.record._meta.model_name
    new = dates_in(kind, vars(write.record))
    old = dates_in(kind, vars(write.old)) if write.old else {}
    yield from ((field, new.get(field)) for field in new | old if new.get(field) != old.get(field))
    if _is_new_deal(write):
        yield TOUCHED, write.record.created_at


def _touched_deal(write: Write[Any]) -> int | None:
    record, actor = write.record, write.actor
    if _is_new_deal(write) or not is_touch(record._meta.model_name, vars(record), actor):
        return None
    if isinstance(record, Message) and not actor.publishes:
        return None  # old mail, from a mailbox that has just been connected
    deal_id: int | None = record.pk if isinstance(record, Deal) else record.deal_id
    return deal_id


def _is_new_deal(write: Write[Any]) -> bool:
    return write.old is None and isinstance(write.record, Deal)


def _running_schedule(rule: Rule | None) -> object:
    return schedule_of(rule) if rule and rule.mode != Mode.OFF else None


def _timer(rule: Rule, record_id: int, value: date | None, due: datetime) -> Timer:
    return Timer(
        company_id=rule.company_id, rule=rule, record_id=record_id, stamp=stamp(value), due_at=due
    )


def _upsert(model: Any, rows: Sequence[Any], key: list[str], fields: list[str]) -> None:
    model.across_companies.bulk_create(
        rows, update_conflicts=True, unique_fields=key, update_fields=fields
    )
