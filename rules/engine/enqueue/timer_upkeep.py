"""Keeps the timers true: a write sets those of its record, a new rule those of all its records.

Writers hold `lock_triggers` shared and a starting rule holds it alone. So each write either sees
the rule, or is seen when the rule's records are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.locks import lock_triggers
from firmspace.events.records import Write
from rules.models import Mode, Rule, Timer, TimerSetup
from rules.triggers import TIMED, schedule_of
from rules.triggers.dates.schedule import TICK, Reading, Schedule, stamp, stamped
from rules.triggers.dates.timer import model_of
from rules.triggers.timetable.times import RuleTimetable
from rules.triggers.timetable.trigger import SCHEDULE, timetable_of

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
    """A time rule starts afresh when it is new, switched on, or given other times."""
    writes = [write for write in writes if is_rescheduled(write.old, write.record)]
    if not writes:
        return
    changed, now = [write.record for write in writes], timezone.now()
    if starting := {rule.pk: rule for rule in changed if _running_schedule(rule)}:
        lock_triggers(rule.company_id for rule in starting.values())
    if rounds := [w for w in writes if _running_timetable(w.old) or _running_timetable(w.record)]:
        lock_triggers(write.record.company_id for write in rounds)
    kept = [timer for write in writes for timer in _overtaken(write.old, write.record, now)]
    kept += [timer for write in rounds for timer in _next_round(write.old, write.record, now)]
    TimerSetup.across_companies.filter(rule__in=changed).delete()
    Timer.across_companies.filter(rule__in=changed).delete()
    Timer.across_companies.bulk_create(kept, batch_size=CHUNK, ignore_conflicts=True)
    for rule in starting.values():
        values = {"company": rule.company, "rule": rule, "started_at": timezone.now()}
        continue_setup(TimerSetup.across_companies.create(**values))  # the sweep does the rest


def continue_setup(setup: TimerSetup) -> None:
    """Set the timers of the rule's next records, where no write has done so meanwhile."""
    rule, schedule = setup.rule, schedule_of(setup.rule)
    assert schedule
    rows = model_of(schedule.field).objects.of(rule.company_id)
    records = list(rows.filter(pk__gt=setup.last_record_id).order_by("pk")[:CHUNK])
    timers = _found(rule, records, setup.started_at)
    Timer.across_companies.bulk_create(timers, ignore_conflicts=True)
    if len(records) < CHUNK:
        setup.delete()
    else:
        setup.last_record_id = records[-1].pk
        setup.save(update_fields=["last_record_id"])


def next_years(rung: Sequence[Timer], rules: Mapping[int, Rule]) -> list[Timer]:
    """For the yearly dates among these. A closed deal gets one too, since it may be reopened."""
    timers: list[Timer] = []
    for rule in rules.values():
        if (schedule := schedule_of(rule)) and schedule.yearly:
            ids = [timer.record_id for timer in rung if timer.rule_id == rule.pk]
            records = model_of(schedule.field).objects.of(rule.company_id).filter(pk__in=ids)
            timers += _found(rule, records, timezone.now() + TICK)
    return timers


def timers_if_saved(draft: Rule, records: Sequence[Any], now: datetime) -> list[Timer]:
    """The timers that these records would have, with the time rule saved so and all set up."""
    ids, saved = [r.pk for r in records], Rule.across_companies.filter(pk=draft.pk).first()
    if is_rescheduled(saved, draft):
        timers = [*_found(draft, records, now), *_overtaken(saved, draft, now, record_id__in=ids)]
    else:
        setup = TimerSetup.across_companies.filter(rule=draft.pk).first()
        unread = [record for record in records if setup and record.pk > setup.last_record_id]
        timers = list(_found(draft, unread, setup.started_at if setup else now))
        timers += Timer.across_companies.filter(rule=draft.pk, record_id__in=ids)
    return list({timer.record_id: timer for timer in timers}.values())


def is_rescheduled(old: Rule | None, rule: Rule) -> bool:
    return any(times(rule) != times(old) for times in (_running_schedule, _running_timetable))


def goes_on(old: Rule | None, rule: Rule) -> bool:
    """Whether a round that is due, or has begun, outlasts this edit. Other times do not stop it."""
    before, after = _running_timetable(old), _running_timetable(rule)
    return bool(before and after and (before.over, before.digest) == (after.over, after.digest))


def _next_round(old: Rule | None, rule: Rule, now: datetime) -> list[Timer]:
    if goes_on(old, rule) and (due := list(rule.timers.filter(due_at__lte=now))):
        return due
    if not (timetable := _running_timetable(rule)):
        return []
    at = next(timetable.after(now, rule.company.zone))
    return [_timer(rule, 0, rule.company.day_of(at), at)]


def _found(rule: Rule, records: Sequence[Any], started_at: datetime) -> Iterator[Timer]:
    if schedule := _running_schedule(rule):
        for record_id, value in TIMED[rule.trigger].values(schedule.field, records).items():
            if due := schedule.due_if_found(value, started_at, rule.company.zone):
                yield _timer(rule, record_id, value, due)


def _overtaken(old: Rule | None, rule: Rule, now: datetime, **only: Any) -> Iterator[Timer]:
    """Those that had yet to ring, and whose time on the new schedule has gone by. They ring now."""
    before, schedule = _running_schedule(old), _running_schedule(rule)
    if before and schedule and before.field == schedule.field:
        waiting = Timer.across_companies.filter(rule=rule.pk, **only).exclude(stamp="")
        for record_id, text, due in waiting.values_list("record_id", "stamp", "due_at"):
            occasion = before.occasion(value := stamped(text), due, rule.company.zone)
            moment = schedule.moment(occasion, rule.company.zone)
            if moment and moment < now and (schedule.yearly or occasion == value):
                yield _timer(rule, record_id, value, now)


def follow_time_zone(instance: Company, created: bool, update_fields: Any, **signal: Any) -> None:
    """Nine o'clock stays nine o'clock when the company moves to another zone."""
    if created or (update_fields is not None and "timezone" not in update_fields):
        return
    for rule in Rule.objects.of(instance).filter(trigger__in=[*TIMED, SCHEDULE.name]):
        times = schedule_of(rule) or timetable_of(rule)
        ahead = rule.timers.filter(due_at__gt=timezone.now(), stamp__regex=r"^[\d-]+$")
        for text, due in set(ahead.values_list("stamp", "due_at")):
            day = date.fromisoformat(text)
            if isinstance(times, Schedule) and times.yearly:  # no zones are two days apart
                day = times.occasion(day, due + timedelta(days=2), instance.zone)
            if times and (moment := times.moment(day, instance.zone)):
                ahead.filter(stamp=text).update(due_at=moment)


def _running_schedule(rule: Rule | None) -> Schedule | None:
    return schedule_of(rule) if rule and _is_running(rule) else None


def _running_timetable(rule: Rule | None) -> RuleTimetable | None:
    return timetable_of(rule) if rule and _is_running(rule) else None


def _is_running(rule: Rule) -> bool:
    return rule.mode != Mode.OFF and not rule.is_retired


def _timer(rule: Rule, record_id: int, value: date | None, due: datetime) -> Timer:
    return Timer(
        company_id=rule.company_id, rule=rule, record_id=record_id, stamp=stamp(value), due_at=due
    )
