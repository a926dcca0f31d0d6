"""Which jobs a sweep takes, what they see of each other, and what one failure does to the rest."""

import sqlite3
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from firmspace.companies.models import Variable
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Note, Task
from firmspace.crm.services import deals
from firmspace.events.models import Change, Event
from journal.models import Line
from rules.actions import ACTIONS
from rules.engine.queue import transitions
from rules.engine.sweep import sweep
from rules.models import Attempt, Incident, Job


def test_sweeps_take_25_oldest_first(firm, clock):
    firm.rule()
    for number in reversed(range(60)):  # so that age and id disagree
        clock.set(f"2027-03-01 09:{number:02}")
        firm.deal(f"Deal {number}", firm.offer)
    clock.advance(hours=2)

    assert [sweep()["succeeded"] for _ in range(4)] == [25, 25, 10, 0]
    assert firm.tasks() == [f"Follow up on Deal {number}" for number in range(60)]


def test_paused_jobs_take_no_place_from_younger_ones(firm, clock):
    firm.rule(mode="paused")
    firm.rule(stage=firm.lead)
    firm.deals(25, firm.offer)
    clock.advance(minutes=1)
    firm.deal("The 26th")
    clock.advance(hours=1)
    sweep()
    assert firm.tasks() == ["Follow up on The 26th"]


def test_a_sweep_of_one_company_leaves_the_others(firm, outsider, clock):
    for each in (firm, outsider):
        each.rule()
        each.deal(stage=each.offer)
    clock.advance(hours=1)
    sweep(firm.company)
    assert (firm.jobs(), outsider.jobs()) == (["succeeded"], ["queued"])


def test_only_one_caller_wins_a_claim(firm, clock):
    firm.rule()
    firm.deals(3, firm.offer)
    mine, theirs = list(firm.all(Job)), list(firm.all(Job))
    assert transitions.claim(mine, timezone.now()) == []  # not due yet

    clock.advance(hours=1)
    assert transitions.claim(theirs[:2], timezone.now()) == theirs[:2]
    assert transitions.claim(mine, timezone.now()) == mine[2:]


def test_a_job_sees_that_an_earlier_one_moved_its_deal(firm, clock):
    firm.rule(message="Before")
    firm.rule(action="move_stage", params={"stage_id": firm.lost.pk})
    firm.rule(message="After")
    firm.deal(stage=firm.offer)
    clock.advance(hours=1)
    sweep()
    assert firm.tasks() == ["Before"]
    assert firm.journal() == [("ok", ""), ("ok", ""), ("skipped", "left_stage")]


def test_a_job_sees_the_variables_that_earlier_ones_of_its_company_set(firm, outsider, clock):
    for each in (firm, outsider):
        each.rule(action="set_variable", params={"name": "n"}, message="{{ variables.n }}x")
        each.rule(message="{{ variables.n }}")
        each.deals(3, each.offer)
    clock.advance(hours=1)
    sweep()
    assert firm.tasks() == outsider.tasks() == ["x", "xx", "xxx"]
    assert firm.all(Variable).get().value == "xxx"


def test_a_form_sent_twice_makes_one_event_and_one_job(firm):
    firm.rule()
    deal = firm.deal()
    firm.move(deal, firm.offer)
    firm.move(deal, firm.offer)
    deals.update(firm.actor, deal, title="New roof", stage=firm.offer)
    assert firm.all(Event).filter(stage_id=firm.offer.pk).count() == 1
    assert firm.jobs() == ["queued"]


def test_a_rollback_leaves_no_event_job_or_effect(firm):
    firm.rule(delay="now")
    with suppress(ZeroDivisionError), transaction.atomic():
        firm.deal(stage=firm.offer)
        assert (firm.jobs(), firm.tasks()) == (["queued"], [])
        raise ZeroDivisionError
    assert firm.jobs() == firm.tasks() == list(firm.all(Event)) == []
    assert not firm.all(Change).filter(record_type="deal").exists()


def test_an_immediate_run_takes_only_the_jobs_of_its_own_event(firm):
    firm.rule(delay="now")
    deals.create(Actor(firm.company, defers_rules=True), title="Imported", stage=firm.offer)
    firm.deal("Typed", firm.offer)
    assert firm.tasks() == ["Follow up on Typed"]
    assert firm.jobs() == ["queued", "succeeded"]


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def a_bug(actor):
    raise KeyError("a customer's secret")


def a_bad_statement(actor):
    execute("SELECT * FROM no_such_table")


def a_statement_past_a_limit(actor):
    execute("SELECT " + ", ".join(["1"] * 3000))


def a_broken_reference(actor):
    """Foreign keys are checked only at commit."""
    Note.objects.create(company=actor.company, body="Orphan", deal_id=10**9)


def an_endless_complaint(actor):
    raise ValidationError("\x00🙂\n" + "long " * 20_000)


def a_busy_database(actor):
    if connection.vendor == "postgresql":
        execute("SET LOCAL statement_timeout = 1")
        execute("SELECT pg_sleep(60)")
    other = sqlite3.connect(connection.settings_dict["NAME"], timeout=0)
    try:
        with connection.wrap_database_errors:
            other.execute("BEGIN IMMEDIATE")
    finally:
        other.close()


@pytest.fixture
def notes_meet(monkeypatch):
    """Makes the action add_note run into a fault, after it has done its work."""

    def install(fault):
        action = ACTIONS["add_note"]
        apply = action.apply
        monkeypatch.setattr(action, "apply", lambda work: (apply(work), fault(work[0][0])))

    return install


@pytest.mark.parametrize(
    "fault",
    [a_bug, a_bad_statement, a_statement_past_a_limit, a_broken_reference, an_endless_complaint],
)
def test_one_faulty_job_fails_alone(firm, outsider, clock, notes_meet, caplog, fault):
    notes_meet(fault)
    for action in ("create_task", "add_note", "create_task"):
        firm.rule(action=action)
    outsider.rule()
    firm.deal(stage=firm.offer)
    outsider.deal(stage=outsider.offer)
    clock.advance(hours=1)

    assert sweep() == {"claimed": 4, "succeeded": 3, "failed": 1}

    assert firm.jobs() == ["succeeded", "failed", "succeeded"]
    assert (len(firm.tasks()), len(outsider.tasks()), firm.all(Note).count()) == (2, 1, 0)
    assert [attempt.number for attempt in firm.all(Attempt)] == [1, 1, 1]
    line = firm.all(Line).get(status="error")
    assert 0 < len(line.message) <= 300
    assert firm.all(Incident).get().jobs.get().pk == line.job_id
    assert f"Job {line.job_id} failed" in caplog.text
    assert "customer's secret" not in line.message


def test_a_deal_is_won_whatever_its_rules_do(firm, notes_meet):
    notes_meet(a_bad_statement)
    won = {"trigger": "deal.won", "delay": "now"}
    firm.rule(**won, action="add_note", params={"on": "contact"})
    firm.rule(**won, action="add_note")
    firm.rule(**won)

    firm.move(firm.deal(), firm.won)

    assert firm.all(Deal).get().stage == firm.won
    assert firm.tasks() == ["Follow up on Roof"]
    assert firm.journal() == [("error", "no_contact"), ("error", "internal_error"), ("ok", "")]


def test_database_trouble_is_logged_as_one_line_with_its_cause(firm, notes_meet, caplog):
    notes_meet(a_busy_database)
    firm.rule(delay="now", action="add_note")
    firm.deal(stage=firm.offer)

    (line,) = "\n".join(caplog.messages).splitlines()
    assert "The database cannot be used" in line
    assert line.endswith(("database is locked", "statement timeout"))


def test_database_trouble_fails_neither_the_save_nor_a_job(firm, notes_meet, monkeypatch):
    notes_meet(a_busy_database)
    firm.rule(delay="now", action="add_note")
    firm.deal(stage=firm.offer)
    with pytest.raises(OperationalError):
        sweep()
    assert list(firm.all(Job).values_list("status", "attempts")) == [("queued", 0)]
    assert firm.journal() == []

    monkeypatch.undo()
    assert sweep() == {"claimed": 1, "succeeded": 1}
    assert firm.all(Note).count() == 1


def test_a_week_of_downtime_loses_nothing(firm, clock):
    firm.rule(params={"due_in_days": 2})
    firm.deal(stage=firm.offer)
    clock.advance(days=7)
    sweep()
    assert firm.all(Task).get().due_date == firm.company.today() + timedelta(2)
