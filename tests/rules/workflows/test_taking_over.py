"""Once a workflow has replaced its rules, nothing acts twice and nothing is dropped."""

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from rules.authoring.cautions import cautions
from rules.authoring.service import rules
from rules.engine import by_hand
from rules.engine.enqueue import rounds
from rules.engine.enqueue.timers import run_timers
from rules.engine.sweep import drain
from rules.models import Job, Review, Rule
from rules.simulation.forecast import Forecast
from rules.triggers.manual import startable
from tests.api.conftest import api
from tests.rules.workflows.building import runs
from tests.rules.workflows.test_converting import after, converted

__all__ = ["api"]


@pytest.fixture(autouse=True)
def _on_a_monday(clock):
    clock.set("2027-03-01 10:00")


def pass_hours(clock, *spans):
    for hours in spans:
        clock.advance(hours=hours)
        drain()


def come_back(firm, deal):
    firm.move(deal, firm.lead)
    firm.move(deal, firm.offer)


def test_an_approval_that_waits_still_counts_and_its_chain_goes_on(api, firm, clock):
    first = firm.rule(mode="review", delay="now", message="first")
    second = after(firm, first, "second")
    firm.deal(stage=firm.offer)
    flow, review = converted(firm, first), firm.all(Review).get()
    assert set(Rule.listed(firm.company)) == {first, second, flow}
    assert [caution.code for caution in cautions(flow)] == ["finishing"]

    answer = api.post(f"reviews/{review.pk}/approve", {"fingerprint": review.fingerprint})
    pass_hours(clock, 0, 1)
    assert (answer.status_code, firm.tasks(), runs(firm)) == (200, ["first", "second"], [])
    assert (list(Rule.listed(firm.company)), cautions(flow)) == ([flow], [])


def test_a_rule_whose_job_lies_in_the_inbox_stays_to_be_mended(firm):
    rule = firm.rule(action="add_note", params={"on": "contact"}, delay="now")
    firm.deal(stage=firm.offer)
    converted(firm, rule)
    assert rule in Rule.listed(firm.company)
    firm.edit(rule, params={})
    by_hand.retry(firm.actor, firm.all(Job))
    drain()
    assert firm.jobs() == ["succeeded"] and rule not in Rule.listed(firm.company)


@pytest.mark.parametrize("hours_before", [0, 1])
def test_a_deal_that_comes_back_leaves_its_old_jobs_for_a_run(firm, clock, hours_before):
    first = firm.rule(message="first")
    after(firm, first, "second")
    deal = firm.deal(stage=firm.offer)
    pass_hours(clock, hours_before)
    converted(firm, first)
    come_back(firm, deal)
    pass_hours(clock, 1, 1, 1)
    assert firm.tasks() == ["first"] * (1 + hours_before) + ["second"]


def test_what_was_used_stays_used_and_a_waiting_job_counts(firm, clock):
    rule = firm.rule(frequency="once", message="{{ deal.title }}")
    done = firm.deal("Done", firm.offer)
    pass_hours(clock, 1)
    waiting = firm.deal("Waiting", firm.offer)
    converted(firm, rule)
    come_back(firm, done), come_back(firm, waiting), firm.deal("New", firm.offer)
    pass_hours(clock, 1, 1)
    assert sorted(firm.tasks()) == ["Done", "New", "Waiting"]


def test_the_roll_out_keeps_its_records(firm):
    rule, made = firm.rule(rollout=50, delay="now", message="{{ deal.title }}"), firm.deals(12)
    for deal in made:
        firm.move(deal, firm.offer)
    before = firm.tasks()
    converted(firm, rule)
    for deal in made:
        come_back(firm, deal)
    drain()
    assert 0 < len(before) < 12 and firm.tasks() == before * 2


def test_each_date_rings_once_whether_it_has_rung_is_overdue_or_lies_ahead(firm, clock):
    watching = {"field": "deal.close_date", "at": "09:00", "include_past": True}
    rule = firm.rule(
        trigger="date.reached", trigger_params=watching, delay="now", message="{{ deal.title }}"
    )
    days = {"Rung": "2027-03-02", "Overdue": "2027-03-03", "Ahead": "2027-03-04"}
    rung, *_others = (firm.deal(title, close_date=day) for title, day in days.items())
    pass_hours(clock, 24)
    clock.advance(days=1)
    converted(firm, rule)
    for day in "2027-04-01", "2027-03-02":
        deals.update(firm.actor, rung, close_date=day)
    assert not rule.timers.exists()
    pass_hours(clock, 0, 24, 24)
    assert sorted(firm.tasks()) == ["Ahead", "Overdue", "Rung"]


def test_a_round_that_has_begun_goes_on_and_is_not_repeated(firm, clock, monkeypatch):
    monkeypatch.setattr(rounds, "CHUNK", 2)
    daily = {"every": "day", "at": "11:00", "over": "deals"}
    rule = firm.rule(trigger="schedule", trigger_params=daily, message="{{ deal.title }}")
    firm.deals(5)
    clock.advance(hours=1)
    run_timers(to_the_end=False)
    flow = converted(firm, rule)
    pass_hours(clock, 0, 1)
    assert sorted(firm.tasks()) == [f"Deal {n}" for n in range(5)] and len(runs(firm)) == 3
    assert rule.pk not in {entry.job.rule_id for entry in Forecast(firm.company, 3).expected}

    firm.edit(flow, trigger_params=daily | {"at": "13:00"})
    pass_hours(clock, 1, 1)
    assert len(firm.tasks()) == 5
    pass_hours(clock, 23, 1)
    assert len(firm.tasks()) == 10


def test_the_next_persons_turn_is_kept(firm):
    people = [firm.member(name).pk for name in ("kim", "sam")]
    rule = firm.rule(action="assign_owner", params={"user_ids": people}, message="", delay="now")
    firm.deal(stage=firm.offer)
    converted(firm, rule)
    firm.deal(stage=firm.offer)
    drain()
    assert list(firm.all(Deal).values_list("owner", flat=True)) == people


def test_a_button_and_a_request_lead_to_the_workflow(api, firm):
    rule, deal = firm.rule(trigger="manual", trigger_params={"on": "deal"}), firm.deal()
    asking = {"rule_id": rule.pk, "deal_id": deal.pk, "fingerprint": "1"}
    job = api.create("jobs", **asking)
    flow = converted(firm, rule)
    assert startable(firm.company, "deal") == [flow]
    assert api.post("jobs", asking).json()["id"] == job["id"]
    assert "rule_replaced" in api.post("jobs", asking | {"fingerprint": "2"}).text
    api.post("runs", {"workflow_id": flow.pk, "deal_id": deal.pk, "fingerprint": "1"})
    assert runs(firm) == [] and firm.all(Job).count() == 1


def test_an_old_rule_cannot_be_made_to_listen_or_to_lead_again(firm):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    converted(firm, rule)
    with pytest.raises(ValidationError, match="Change its workflow instead"):
        rules.update(firm.actor, rule, trigger="deal.won")
    with pytest.raises(ValidationError, match="Add a step there instead"):
        after(firm, rule, "Late")
