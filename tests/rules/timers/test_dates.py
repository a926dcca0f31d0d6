import re
from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from django.utils import timezone

from firmspace.billing.services import documents, payments
from firmspace.companies.configuration import configure
from firmspace.crm.services import contacts, deals, tasks
from firmspace.events.models import Event
from firmspace.runtime.daily.pruning import prune
from rules.engine.enqueue import timer_upkeep, timers
from rules.engine.sweep import drain, sweep, tick
from rules.models import Job, Timer, TimerSetup
from rules.triggers import TIMED, schedule_of
from tests.conftest import BERLIN
from tests.rules.engine.test_scale import count_statements, plans_of, statistics
from tests.rules.timers.samples import date_rule, idle_rule, sweep_at

pytestmark = pytest.mark.usefixtures("clock")


def test_a_task_one_day_before_the_close_date(firm, outsider, clock):
    firm.deal("Older", close_date="2027-03-10")
    date_rule(firm)
    date_rule(firm, offset_days=5, message="Another rule")
    firm.deal("Newer", close_date="2027-03-10")
    outsider.deal(close_date="2027-03-10")

    assert sweep_at(clock, "2027-03-09 08:59") == 0
    assert sweep_at(clock, "2027-03-09 09:00") == 2
    assert sweep_at(clock, "2027-03-10 09:00") == 0
    assert sorted(firm.tasks()) == ["Close Newer", "Close Older"]
    assert outsider.jobs() == []


@pytest.mark.parametrize(
    ("day", "offset_days", "at", "expected"),
    [
        ("2027-03-29", -1, "09:00", "2027-03-28T07:00:00+00:00"),
        ("2027-03-28", 0, "02:30", "2027-03-28T01:30:00+00:00"),  # there is no 02:30
        ("2027-10-31", 0, "02:30", "2027-10-31T00:30:00+00:00"),  # there are two
        ("2028-03-01", -1, "23:59", "2028-02-29T22:59:00+00:00"),
        ("9999-12-31", 1, "09:00", None),
        ("0001-01-01", 0, "00:00", None),
    ],
)
def test_clock_changes_and_the_ends_of_the_calendar(day, offset_days, at, expected):
    params = {"field": "deal.close_date", "offset_days": offset_days, "at": at}
    moment = TIMED["date.reached"].schedule(params).moment(date.fromisoformat(day), BERLIN)
    assert moment == (expected and datetime.fromisoformat(expected))


def test_a_moved_date_skips_the_old_job_and_gets_its_own(firm, clock):
    date_rule(firm, delay="1h")
    deal = firm.deal(close_date="2027-03-10")
    sweep_at(clock, "2027-03-09 09:00")
    deals.update(firm.actor, deal, close_date="2027-03-20")

    assert sweep_at(clock, "2027-03-09 10:00") == 0
    assert sweep_at(clock, "2027-03-19 10:00") == 1
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]


def test_a_date_that_comes_back_does_not_fire_again_even_after_pruning(firm, clock):
    rule = date_rule(firm, params={"include_past": True})
    deal = firm.deal(close_date="2027-03-10")
    assert sweep_at(clock, "2027-03-09 09:00") == 1
    deals.update(firm.actor, deal, close_date=None)
    deals.update(firm.actor, deal, close_date="2027-03-10")
    assert timers.upcoming(firm.company, timezone.now()) == []
    assert sweep() == {}

    clock.advance(days=91)
    assert prune(firm.company)["jobs"] == 1
    firm.edit(rule, mode="off")
    firm.edit(rule, mode="live")
    assert sweep() == {}


def test_downtime_misses_nothing_and_the_job_is_as_late_as_it_is(firm, clock):
    date_rule(firm)
    deal = firm.deal(close_date="2027-03-10")
    clock.set("2027-03-20 12:00")
    deals.update(firm.actor, deal, title="Carport")

    assert sweep()["succeeded"] == 1
    assert firm.all(Job).get().due_at == datetime(2027, 3, 9, 9, tzinfo=BERLIN)


@pytest.mark.parametrize(("include_past", "expected"), [(False, 0), (True, 1)])
def test_the_past_counts_only_if_asked_for(firm, clock, include_past, expected):
    firm.deal(close_date="2027-02-01")
    firm.deal(close_date="2027-03-10")
    firm.deal(close_date="2027-02-01", stage=firm.lost)
    rule = date_rule(firm, params={"include_past": include_past})
    assert sweep()["succeeded"] == expected

    firm.edit(rule, mode="off")
    clock.set("2027-03-09 10:00")
    firm.edit(rule, mode="live")
    assert sweep()["succeeded"] == expected


def test_a_paused_or_reworded_rule_keeps_its_occurrences(firm, clock):
    rule = date_rule(firm, mode="paused")
    firm.deal(close_date="2027-03-10")
    clock.set("2027-03-09 10:00")
    firm.edit(rule, mode="live", message="Reworded")
    sweep()
    assert firm.tasks() == ["Reworded"]


@pytest.mark.parametrize(
    ("close_date", "offset_days", "publishes", "expected"),
    [
        ("2027-03-10", -1, True, 1),
        ("2027-03-09", -3, True, 1),
        ("2027-03-08", -1, True, 0),
        ("2027-03-07", 2, True, 1),
        ("2027-03-06", 2, True, 0),
        ("2027-03-10", -1, False, 0),
    ],
)
def test_a_date_that_is_entered_late(firm, clock, close_date, offset_days, publishes, expected):
    date_rule(firm, offset_days=offset_days)
    clock.set("2027-03-09 15:00")
    actor = replace(firm.actor, publishes=publishes)
    deals.create(actor, title="Roof", stage=firm.lead, close_date=close_date)
    assert sweep()["succeeded"] == expected


def test_a_rules_own_task_starts_no_loop(firm, clock):
    firm.edit(date_rule(firm, "task.due_date", 0), params={"due_in_days": 0})
    tasks.create(firm.actor, title="Call", due_date="2027-03-02")
    clock.set("2027-03-02 09:00")
    assert drain()["succeeded"] == 1


def test_closed_deals_fire_only_for_a_rule_that_names_their_stage(firm, clock):
    date_rule(firm, "deal.custom.renewal", message="Any {{ deal.title }}")
    date_rule(firm, "deal.custom.renewal", stage=firm.won, message="Won {{ deal.title }}")
    for title, stage in {"A": firm.lead, "B": firm.won, "C": firm.lost}.items():
        firm.deal(title, stage, custom={"renewal": "2027-03-10"})
    firm.deal("D", custom={"renewal": "soon"})
    sweep_at(clock, "2027-03-09 09:00")
    assert sorted(firm.tasks()) == ["Any A", "Won B"]


def test_tasks_invoices_and_customers_fire_while_they_are_open(firm, clock):
    date_rule(firm, "task.due_date", delay="1h", message="{{ task.title }} is due")
    date_rule(firm, "document.due_date", message="{{ document.total }} is due")
    date_rule(firm, "customer.custom.visit", message="Visit {{ customer.name }}")
    contact = contacts.create(firm.actor, name="Sam", custom={"visit": "2027-03-10"})
    _, early, late = (tasks.create(firm.actor, title=t, due_date="2027-03-10") for t in "ABC")
    _, paid = (
        documents.create(
            firm.actor,
            kind="invoice",
            contact=contact,
            due_date="2027-03-10",
            lines=[{"text": "Roof", "quantity": "1", "unit_price": price, "tax_rate": "0"}],
        )
        for price in ("10", "20")
    )
    payments.create(firm.actor, document=paid, amount="20")
    tasks.update(firm.actor, early, done=True)
    sweep_at(clock, "2027-03-09 09:00")
    tasks.update(firm.actor, late, done=True)
    sweep_at(clock, "2027-03-09 10:00")

    assert sorted(firm.tasks()[3:]) == ["10.00 is due", "A is due", "Visit Sam"]
    assert firm.journal().count(("skipped", "no_longer_true")) == 1


def test_another_time_zone_moves_the_timers(firm, clock):
    date_rule(firm)
    firm.deal(close_date="2027-03-10")
    configure(firm.actor, timezone="America/Sao_Paulo")
    assert sweep_at(clock, "2027-03-09 09:00") == 0
    assert sweep_at(clock, "2027-03-09 09:00-03:00") == 1


def test_a_large_firm_is_read_in_chunks_and_writes_meanwhile_count(firm, clock, monkeypatch):
    monkeypatch.setattr(timer_upkeep, "CHUNK", 2)
    monkeypatch.setattr(timers, "CHUNK", 2)
    *_, imported = (firm.deal(close_date="2027-03-10") for _ in range(8))
    date_rule(firm)
    assert firm.all(Timer).count() == 2
    clock.set("2027-03-20 09:00")
    deals.update(replace(firm.actor, publishes=False), imported, close_date="2027-03-11")

    assert tick(print) == {}
    assert sweep()["succeeded"] == 7
    assert not firm.all(Timer).exists() and not firm.all(TimerSetup).exists()


def test_racing_sweeps_fire_each_occurrence_once(firm, clock, children):
    date_rule(firm)
    deals.update_all([(firm.actor, d.pk, {"close_date": "2027-03-10"}) for d in firm.deals(40)])
    clock.set("2027-03-09 09:00")
    children.race((drain,), (drain,), (drain,))
    assert len(firm.tasks()) == len(set(firm.tasks())) == 40


def test_an_idle_tick_is_one_indexed_query(firm):
    idle_rule(firm)
    firm.deals(2000)
    with statistics():
        assert count_statements(timers.run_timers) == 1
        [plan] = plans_of(timers.run_timers, "rules_timer")
    assert "due_timers" in plan and not re.search(r"Seq Scan on rules_timer\b", plan), plan


def test_the_forecast_and_the_stored_changes_agree_with_what_happens(firm, clock):
    start, rules = timezone.now(), [date_rule(firm), idle_rule(firm, {"days": 3})]
    deal = firm.deal(close_date="2027-03-03")
    ahead = timers.upcoming(firm.company, start + timedelta(days=7))
    assert [(rule, event.at - start) for rule, event in ahead] == [
        (rules[0], timedelta(days=1)),
        (rules[1], timedelta(days=3)),
    ]
    edits = {2: "2027-03-09", 4: "2027-03-12", 12: "2027-03-13", 13: "2027-03-03", 20: None}
    for day in range(1, 26):
        clock.advance(days=1, minutes=1)
        sweep()
        if day in edits:
            deals.update(firm.actor, deal, close_date=edits[day])

    for rule in rules:
        schedule = schedule_of(rule)
        [readings] = TIMED[rule.trigger].history(schedule.field, firm.company.pk).values()
        found = schedule.firings(readings, start, timezone.now(), BERLIN)
        live = [event.at for event in firm.all(Event).filter(type=rule.trigger)]
        assert [due for _value, due in found] == live and len(live) == 3


@pytest.mark.parametrize(("field", "fired"), [("deal.close_date", 1), ("deal.custom.renewal", 0)])
def test_an_earlier_time_catches_up_on_the_same_date_only(firm, field, fired):
    rule = date_rule(firm)
    firm.deal(close_date="2027-03-04", custom={"renewal": "2027-03-04"})
    firm.edit(rule, trigger_params={"field": field, "offset_days": -7})
    assert sweep()["succeeded"] == fired
