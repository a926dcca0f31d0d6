"""A timer that is due becomes an event for its rule, once. From there on it is like any event."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from math import inf
from time import monotonic

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from firmspace.companies.models import Company, Operation
from firmspace.core.actor import Actor
from firmspace.core.locks import chunk_size, lock_triggers, paced_transaction
from firmspace.crm.models import Deal
from firmspace.events.models import Event
from firmspace.events.once import claim_once, is_claimed
from firmspace.events.publishing import publish
from rules.engine import faults
from rules.engine.enqueue import signals
from rules.engine.enqueue.rounds import continue_round
from rules.engine.enqueue.timer_upkeep import continue_setup, next_years
from rules.models import Mode, Rule, Signal, Timer, TimerSetup
from rules.triggers import TIMED, schedule_of
from rules.triggers.dates.schedule import stamp
from rules.triggers.dates.timer import is_finished, model_of
from rules.triggers.events import time_event
from rules.triggers.timetable.trigger import SCHEDULE

CHUNK = 250

_OF_A_TIMETABLE = Q(rule__trigger=SCHEDULE.name)
# Rounds would pile up meanwhile. Afterwards the latest is made up for, as after downtime.
_HELD = _OF_A_TIMETABLE & (Q(rule__mode=Mode.PAUSED) | Q(company__operation=Operation.STOPPED))
_OF_A_DEAL = ("deal__stage", "deal__owner", "deal__contact")
_DESCRIBED_WITH = {
    "deal": ("stage", "owner", "contact"),
    "task": _OF_A_DEAL,
    "document": (*_OF_A_DEAL, "contact"),
    "contact": ("company",),
}


def run_timers(only: Company | None = None, *, to_the_end: bool = True, until: float = inf) -> None:
    """Give each company a chunk in turn, or just one each. With nothing due, this is one query.

    Once `until` has come on the monotonic clock, it begins no further round.
    """
    companies = _companies_with_work(only)
    while companies and monotonic() < until:
        companies = [company for company in companies if _step(company) and to_the_end]


def upcoming(company: Company, until: datetime, limit: int = 1000) -> list[tuple[Rule, Event]]:
    """The events that the earliest timers would publish if nothing changed. They are not stored."""
    timers = list(ahead(company, until)[:limit])
    return _not_fired(company, dict(_occurrences(timers, _rules_of(timers))))


def ahead(company: Company, until: datetime) -> QuerySet[Timer]:
    return _due(until).filter(company=company).exclude(_OF_A_TIMETABLE | Q(stamp=""))


def may_ring(
    company: Company, timers: Sequence[Timer], rules: Mapping[int, Rule]
) -> list[tuple[Rule, Event]]:
    """Like `upcoming`, with those of closed deals: a job may reopen one before its time."""
    return _not_fired(company, dict(_occurrences(timers, rules, with_closed=True)))


def once_key(rule: Rule, field: str, record_id: int, value: date) -> str:
    return f"timer:{rule.identity}:{field}:{record_id}:{stamp(value)}"


def _not_fired(
    company: Company, occurrences: Mapping[str, tuple[Rule, Event]]
) -> list[tuple[Rule, Event]]:
    fired = is_claimed(company, occurrences)
    new = (found for key, found in occurrences.items() if key not in fired)
    return sorted(new, key=lambda found: found[1].at)


def _due(now: datetime) -> QuerySet[Timer]:
    return Timer.across_companies.filter(due_at__lte=now).order_by("due_at")


def _companies_with_work(only: Company | None) -> list[Company]:
    companies = Company.objects.filter(pk=only.pk) if only else Company.objects.all()
    is_due = Exists(_due(timezone.now()).filter(~_HELD, company=OuterRef("pk")))
    is_starting = Exists(TimerSetup.across_companies.filter(company=OuterRef("pk")))
    has_heard = Exists(Signal.across_companies.filter(company=OuterRef("pk"), is_new=True))
    return list(companies.filter(is_due | is_starting | has_heard).order_by("pk"))


def _step(company: Company) -> bool:
    """Whether there may be more to do. One company's fault stops no other's timers, and no job."""
    with faults.contained(f"The timers of company {company.pk} failed"):
        with paced_transaction():
            lock_triggers([company.pk], shared=True)
            has_more = _set_up(company) | _ring(company) | _go_round(company)
        return signals.catch_up(company) or has_more
    return False


def _set_up(company: Company) -> bool:
    setups = TimerSetup.objects.of(company).select_related("rule__company").order_by("pk")
    if setup := setups.select_for_update(skip_locked=True, of=["self"]).first():
        continue_setup(setup)
    return setup is not None


def _ring(company: Company) -> bool:
    starting = TimerSetup.objects.of(company).values("rule")
    due = _due(timezone.now()).filter(~_OF_A_TIMETABLE, company=company).exclude(rule__in=starting)
    size = chunk_size(CHUNK)
    timers = list(due.select_for_update(skip_locked=True, of=["self"])[:size])
    rules = _rules_of(timers)
    occurrences = dict(_occurrences(timers, rules))
    new = claim_once(company, occurrences)
    events = [event for key, (_rule, event) in occurrences.items() if key in new]
    publish([(Actor(company, defers_rules=True), event) for event in events])
    Timer.across_companies.filter(pk__in=[timer.pk for timer in timers]).delete()
    Timer.across_companies.bulk_create(next_years(timers, rules), ignore_conflicts=True)
    return len(timers) == size


def _go_round(company: Company) -> bool:
    due = _due(timezone.now()).filter(_OF_A_TIMETABLE & ~_HELD, company=company)
    due = due.select_related("rule__company").order_by("due_at", "rule")
    if timer := due.select_for_update(skip_locked=True, of=["self"]).first():
        continue_round(timer)
    return timer is not None


def _rules_of(timers: Sequence[Timer]) -> dict[int, Rule]:
    rules = Rule.across_companies.exclude(mode=Mode.OFF).select_related("company")
    return rules.in_bulk({t.rule_id for t in timers})


def _occurrences(
    timers: Sequence[Timer], rules: Mapping[int, Rule], *, with_closed: bool = False
) -> Iterator[tuple[str, tuple[Rule, Event]]]:
    """By once-key, those that the rule and the record, as they are now, still bear out."""
    by_field = defaultdict(list)
    for timer in timers:
        if timer.stamp and (rule := rules.get(timer.rule_id)) and (schedule := schedule_of(rule)):
            by_field[rule.trigger, schedule.field].append((rule, schedule, timer))
    for (trigger, field), alike in by_field.items():
        model = model_of(field)
        rows = model.across_companies.select_related(*_DESCRIBED_WITH[model._meta.model_name])
        records = rows.in_bulk({timer.record_id for *_, timer in alike})
        values = TIMED[trigger].values(field, list(records.values()))
        for rule, schedule, timer in alike:
            record, value = records.get(timer.record_id), values.get(timer.record_id)
            if value is None or stamp(value) != timer.stamp:
                continue
            stage = record.stage if isinstance(record, Deal) else None
            if (with_closed and stage) or not is_finished(rule, record, stage):
                occasion = schedule.occasion(value, timer.due_at, rule.company.zone)
                key = once_key(rule, field, record.pk, occasion)
                yield key, (rule, time_event(rule, field, record, value, timer.due_at))
