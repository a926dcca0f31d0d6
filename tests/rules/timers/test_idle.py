from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.crm.models import Notification
from firmspace.crm.services import deals, notes, tasks
from firmspace.mail.services import messages
from firmspace.runtime.daily.pruning import prune
from rules.engine.sweep import sweep
from tests.rules.timers.samples import follower, idle_rule, sweep_at

pytestmark = pytest.mark.usefixtures("clock")

MAIL = {"sender": "sam@customer.example", "recipient": "office@acme.example", "kind": "received"}
TOUCHES = {
    "edit": lambda actor, deal: deals.update(actor, deal, amount="5"),
    "note": lambda actor, deal: notes.create(actor, deal=deal, body="Called"),
    "task": lambda actor, deal: tasks.create(actor, deal=deal, title="Call"),
    "mail": lambda actor, deal: messages.create(replace(actor, user=None), deal=deal, **MAIL),
}


def test_nudge_the_owner_when_a_deal_is_idle_for_ten_days(firm, outsider, clock):
    sam = firm.member("sam")
    idle_rule(firm, action="notify")
    firm.deal(owner=sam)
    firm.deal("Closed", firm.won)
    outsider.deal()

    assert sweep_at(clock, "2027-03-11 08:59") == 0
    assert sweep_at(clock, "2027-03-11 09:00") == 1
    assert [(n.user, n.body) for n in firm.all(Notification)] == [(sam, "Nudge Roof")]


@pytest.mark.parametrize("touch", TOUCHES.values(), ids=TOUCHES)
def test_a_persons_work_restarts_the_clock_and_a_rules_does_not(firm, clock, touch):
    idle_rule(firm, action="notify")
    worked_on, left = firm.deal("Worked on"), firm.deal("Left")
    clock.set("2027-03-05 12:00")
    touch(firm.actor, worked_on)
    touch(Actor(firm.company, job_id=1), left)
    messages.create(Actor(firm.company), deal=left, automatic=True, **MAIL)
    messages.create(Actor(firm.company, publishes=False), deal=left, **MAIL)

    assert sweep_at(clock, "2027-03-15 11:59") == 1
    assert sweep_at(clock, "2027-03-15 12:00") == 1
    assert [n.body for n in firm.all(Notification)] == ["Nudge Left", "Nudge Worked on"]


def test_a_touch_skips_the_waiting_job_and_the_next_silence_fires_again(firm, clock):
    idle_rule(firm, delay="1h")
    deal = firm.deal()
    sweep_at(clock, "2027-03-11 09:00")
    TOUCHES["note"](firm.actor, deal)
    sweep_at(clock, "2027-03-11 10:00")
    sweep_at(clock, "2027-03-21 10:00")
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]


def test_one_silence_fires_once_however_long_it_lasts(firm, clock):
    rule, deal = idle_rule(firm, {"include_past": True}), firm.deal()
    clock.advance(days=1)
    TOUCHES["edit"](firm.actor, deal)
    assert sweep_at(clock, "2027-03-12 09:00") == 1
    clock.advance(days=91)
    prune(firm.company)
    firm.edit(rule, trigger_params={"days": 20, "include_past": True})
    assert sweep() == {}


def test_an_import_fires_only_for_what_lies_ahead(firm, clock):
    idle_rule(firm)
    for days in (30, 10, 9):
        values = {"title": days, "created_at": timezone.now() - timedelta(days)}
        deals.create(replace(firm.actor, publishes=False), stage=firm.lead, **values)
    sweep_at(clock, "2027-03-02 09:00")
    assert firm.tasks() == ["Nudge 9"]


def test_the_next_step_is_spared_once_someone_has_looked_after_the_deal(firm, clock):
    follower(firm, idle_rule(firm), delay="3d")
    looked_after, _ = firm.deal("Roof"), firm.deal("Wall")
    sweep_at(clock, "2027-03-11 09:00")
    TOUCHES["note"](firm.actor, looked_after)
    assert sweep_at(clock, "2027-03-14 09:00") == 1
    assert firm.tasks()[-1] == "Next for Wall"


def test_stage_and_conditions_are_those_of_the_day_itself(firm, clock):
    large = [{"field": "deal.amount", "op": "gt", "value": "5000"}]
    idle_rule(firm, stage=firm.offer, conditions=large)
    firm.deal("Small", firm.offer, amount="10")
    firm.deal("Early", amount="9000")
    moved = firm.deal("Moved by a rule", amount="9000")
    deals.update(Actor(firm.company, job_id=1, publishes=False), moved, stage=firm.offer)
    sweep_at(clock, "2027-03-11 09:00")
    assert firm.tasks() == ["Nudge Moved by a rule"]


def test_fewer_days_drop_nothing_that_was_ahead_and_revive_nothing_older(firm, clock):
    firm.deal("Before the rule")
    clock.advance(days=11)
    rule = idle_rule(firm)
    firm.deal("Eight days")
    clock.advance(days=6)
    firm.deal("Two days")
    clock.advance(days=2)
    firm.edit(rule, trigger_params={"days": 7})

    assert sweep()["succeeded"] == 1
    clock.advance(days=30)
    sweep()
    assert firm.tasks() == ["Nudge Eight days", "Nudge Two days"]
