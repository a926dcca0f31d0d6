"""The backtest and the dry run, as the API and the rule form offer them."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from firmspace.billing.services import documents, payments
from firmspace.crm.services import tasks
from firmspace.events.models import Change, Event
from rules.engine.sweep import drain
from rules.models import Job, Rule
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.why_not.accounts import why_not
from rules.triggers import TRIGGERS
from rules.triggers.sequences import FOLLOWING
from tests.admin.pages import Form, url
from tests.api.client import Api, refusal
from tests.api.test_events import EVENT
from tests.intake.forms.samples import inquiry_form
from tests.intake.hooks import Sender
from tests.rules.simulation.histories import BIG
from tests.rules.timers.samples import follower


@pytest.fixture
def offers(firm, clock):
    """One that stays, one that is won in time, a small one, and one of just now."""
    firm.deal("Stays", firm.offer, amount=9000)
    won = firm.deal("Won", firm.offer, amount=9000)
    firm.deal("Small", firm.offer, amount=10)
    clock.advance(minutes=30)
    firm.move(won, firm.won)
    clock.advance(days=2)
    return firm.deal("Fresh", firm.offer, amount=9000)


def trial(boss, rule=None, **typed):
    values = Form(boss, url(rule) if rule else url(Rule, "add")).values
    path = reverse("admin:rules_rule_trial", args=[rule.pk] if rule else [])
    return boss.post(path, values | typed)


def invoice_for(firm, deal):
    line = {"text": "Roof", "quantity": 1, "unit_price": 100, "tax_rate": 0}
    values = {"kind": "invoice", "contact": deal.contact, "deal": deal, "lines": [line]}
    return documents.mark_sent(firm.actor, documents.create(firm.actor, **values))


def test_the_api_tells_who_would_have_got_what(firm, offers, api):
    rule = firm.rule(mode="off", conditions=[BIG])
    result = api.post(f"rules/{rule.pk}/backtest", {"days": 30}).json()

    counts = ("matched", "would_act", "would_skip", "would_fail", "would_wait", "not_matched")
    assert [result[name] for name in counts] == [3, 1, 1, 0, 1, 1]
    assert [(i["about"], i["verdict"], i["code"], i["text"]) for i in result["items"]] == [
        ("Stays", "act", "", "Follow up on Stays"),
        ("Won", "skip", "left_stage", ""),
        ("Small", "no_job", "no_longer_true", ""),
        ("Fresh", "wait", "", ""),
    ]
    assert "history begins on 1 Mar 2027" in result["unknowns"][0]
    assert api.post(f"rules/{rule.pk}/backtest", {"days": 1}).json()["matched"] == 1
    assert firm.jobs() == firm.tasks() == []


def test_bad_periods_and_foreign_rules_are_refused(firm, outsider, api, boss):
    rule, foreign = firm.rule(), outsider.rule()
    for days in (0, 10**30, "x"):
        assert refusal(api.post(f"rules/{rule.pk}/backtest", {"days": days}))[0] == 422
        assert "Choose 1 to 3650" in boss.get(url(rule, "backtest"), {"trial_days": days}).text
    assert api.post(f"rules/{foreign.pk}/backtest").status_code == 404
    assert boss.get(url(foreign, "backtest")).status_code == 404
    assert boss.post(url(foreign, "trial")).status_code == 404
    assert "errornote" in trial(boss, trial="backtest", message="{{ deal.titel }}").text


def test_a_payment_spares_from_its_own_time_on(firm, clock):
    early, late = (invoice_for(firm, firm.deal(n, contact=firm.contact())) for n in "AB")
    for invoice in (early, late):
        clock.advance(days=2)
        payments.create(firm.actor, document=invoice, amount=100)
    unpaid = {"field": "document.unpaid", "op": "eq", "value": True}
    rule = firm.rule(trigger="document.sent", delay="3d", conditions=[unpaid])

    assert [item.prediction.verdict for item in backtest(rule).items] == ["skip", "act"]


def test_a_step_is_tested_behind_a_rule_that_never_ran(firm, offers):
    result = backtest(follower(firm, firm.rule(mode="off", conditions=[BIG])))
    assert [item.prediction.text for item in result.items] == ["Next for Stays"]


def test_what_an_earlier_version_did_is_undone(firm, clock):
    rule = firm.rule(action="move_stage", params={"stage_id": firm.won.pk})
    firm.deal(stage=firm.offer)
    clock.advance(hours=1)
    drain()
    clock.advance(days=5)

    assert backtest(firm.edit(rule, delay="3d")).counts == {"act": 1}


def test_items_and_queries_are_bounded(firm, clock):
    rule, queries = firm.rule(mode="off"), []
    for count in (5, 60):
        firm.deals(count, firm.offer)
        clock.advance(days=1)
        with CaptureQueriesContext(connection) as made:
            result = backtest(rule, shown=3)
        queries.append(len(made))
    assert (result.counts["act"], len(result.items), queries[0]) == (65, 3, queries[1])


def test_the_form_is_tried_as_typed_and_nothing_is_stored(firm, offers, boss):
    rule = firm.rule(mode="off", conditions=[BIG])
    before = [firm.all(model).count() for model in (Change, Event, Job, Rule)]

    assert "Follow up on Won" not in boss.get(url(rule, "backtest")).text
    assert "Follow up on Won" in trial(boss, rule, trial="backtest", delay="now").text
    assert "Ring Stays" in trial(boss, trial="backtest", message="Ring {{ deal.title }}").text
    assert "Fresh: Would act" in trial(boss, rule, trial="dry_run").text
    elsewhere = trial(boss, rule, trial="dry_run", stage=firm.lead.pk).text
    assert "Stage: “Offer”, and the rule asks for “Lead”." in elsewhere
    assert "true, with the value “9000”" in elsewhere
    assert [firm.all(model).count() for model in (Change, Event, Job, Rule)] == before


def test_every_trigger_can_be_tried(firm, boss):
    deal = firm.deal(contact=firm.contact(), close_date="2040-01-01")
    task = tasks.create(firm.actor, title="Older", deal=deal)
    tasks.create(firm.actor, title="Newer", deal=deal)
    invoice_for(firm, deal)
    typed = Form(boss, url(Rule, "add")).values | {"deal.idle-days": 3, "message": "Hello"}
    leader = firm.rule()
    typed |= {f"{name}-rule_id": leader.pk for name in FOLLOWING}
    typed["form.submitted-form_id"] = inquiry_form(firm).pk
    typed["hook.received-hook_id"] = Sender(firm).hook.pk
    path = reverse("admin:rules_rule_trial")
    for trigger in TRIGGERS:
        tried = boss.post(path, typed | {"trigger": trigger, "trial": "dry_run"}).text
        assert "The trigger fits" in tried or "no record yet" in tried, (trigger, tried)
        tested = boss.post(path, typed | {"trigger": trigger, "trial": "backtest"}).text
        assert "cannot know" in tested, trigger
    chosen = {"trigger": "task.created", "trial_record": f"task {task.pk}"}
    assert "Older: Would act" in boss.post(path, typed | chosen).text


def test_an_invoice_paid_anew_is_thanked_for_once(firm, clock):
    rule = firm.rule(trigger="invoice.paid")
    invoice = invoice_for(firm, firm.deal(contact=firm.contact()))
    payments.delete(firm.actor, payments.create(firm.actor, document=invoice, amount=100))
    payments.create(firm.actor, document=invoice, amount=100)
    clock.advance(hours=1)
    drain()

    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]
    assert [item.prediction.verdict for item in backtest(rule).items] == ["skip", "act"]


def test_a_requested_job_is_no_part_of_the_history(firm, clock, api):
    rule, other, deal = firm.rule(), firm.rule(), firm.deal(stage=firm.offer)
    api.create("jobs", rule_id=rule.pk, deal_id=deal.pk, fingerprint="again")
    clock.advance(hours=1)

    assert backtest(rule).counts == backtest(other).counts == {"act": 1}


def test_a_custom_trigger_is_tried_with_what_was_reported(firm, outsider, clock, api, boss):
    deal, large = firm.deal(), {"field": "data.sum", "op": "gte", "value": "5"}
    values = {"trigger": "custom.paid", "message": "Got {{ data.sum }}", "conditions": [large]}
    rule = firm.rule(mode="off", **values)
    api.post("events", EVENT | {"id": "a", "data": {"sum": 4}, "subject": f"deal/{deal.pk}"})
    api.post("events", EVENT | {"id": "b", "data": {"sum": 7}})
    Api(outsider).post("events", EVENT | {"data": {"sum": 99}})
    clock.advance(hours=1)

    assert [item.prediction.text for item in backtest(rule).items] == ["", "Got 7"]
    assert "with the value “4”" in trial(boss, rule, trial="dry_run").text
    assert dry_run(rule, firm.deal()).prediction.text == "Got 7"
    [account] = why_not(deal, [rule])
    assert account.answers[0].happened == "When another system reports “paid”"


def test_a_program_builds_tests_and_foresees_rules(firm, clock, api):
    deal = firm.deal(stage=firm.offer, amount=9000, close_date=firm.company.today() + timedelta(3))
    big = [{"any": [BIG, {"field": "deal.title", "op": "in", "value": ["Wall"]}]}]
    shared = {"action": "notify", "message": "{{ deal.title }}", "conditions": big}
    closing = {"field": "deal.close_date", "offset_days": -1, "at": "08:30"}
    first = api.create("rules", name="A", trigger="date.reached", trigger_params=closing, **shared)
    idle = {"trigger": "deal.idle", "trigger_params": {"days": 4}, "mode": "shadow"}
    second = api.create("rules", name="B", **idle, **shared)
    ahead = [(i["deal_id"], i["verdict"], i["code"]) for i in api.items("forecast?days=7")]
    assert ahead == [(deal.pk, "act", ""), (deal.pk, "skip", "shadow")]

    clock.advance(days=7)
    drain()
    assert firm.journal() == [("ok", ""), ("shadow", "shadow")]
    for rule in (first, second):
        assert api.post(f"rules/{rule['id']}/backtest", {"days": 30}).json()["would_act"] == 1
    for wrong in (
        {"conditions": [{"field": "deal.amont", "op": "gt", "value": "1"}]},
        {"conditions": [{"field": "deal.amount", "op": "gt", "value": "many"}]},
        {"trigger_params": {"field": "deal.title"}},
        {"trigger_params": closing | {"offset_days": 10**30}},
        {"trigger": "rule.failed", "trigger_params": {"rule_id": first["id"]}},
        {"trigger": "deal.idle"},
    ):
        assert refusal(api.patch(f"rules/{first['id']}", wrong))[0] == 422, wrong


def test_the_backtest_draws_the_same_roll_out_for_events_without_a_record(firm, clock, api):
    rule = firm.rule(trigger="custom.paid", delay="now", message="Paid", rollout=50)
    for number in range(20):
        assert api.post("events", EVENT | {"id": str(number)}).status_code == 202
    acted = [item.event_id for item in backtest(rule).items if item.prediction.verdict == "act"]
    assert acted == sorted(rule.jobs.values_list("event", flat=True))
