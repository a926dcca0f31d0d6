"""Conditions, at the event and again when the job is due."""

import pytest
from django.db import connection
from django.utils import timezone, translation

from firmspace.crm.services import contacts, custom_fields, deals, variables
from journal.models import Line
from rules.actions.situation import Situation
from rules.authoring.service import rules
from rules.engine.decision.facts.loading import load_facts
from rules.engine.decision.verdict import decide, explain
from rules.engine.sweep import sweep
from rules.models import Job
from tests.billing import issued, pay
from tests.refusals import refused
from tests.rules.engine.test_scale import count_statements


def when(field, op, value=None):
    return {"field": field, "op": op} | ({} if value is None else {"value": value})


BIG = when("deal.amount", "gte", "1000")


def test_they_are_checked_at_the_event_and_again_on_live_values(firm, clock):
    firm.rule(conditions=[BIG])
    small, shrinks, _stays = (
        firm.deal(title, firm.offer, amount=amount)
        for title, amount in (("Small", 999), ("Shrinks", 1000), ("Stays", 1000))
    )
    deals.update(firm.actor, small, amount=5000)
    deals.update(firm.actor, shrinks, amount=10)
    clock.advance(hours=1)
    sweep()

    assert firm.tasks() == ["Follow up on Stays"]
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]
    assert "the deal's amount is at least 1,000" in firm.all(Line).first().message


def test_one_of_a_group_is_enough_and_custom_values_need_no_definition(firm, outsider):
    custom_fields.create(outsider.actor, name="floors", kind="date")
    either = [when("deal.custom.floors", "gt", "9"), when("customer.custom.vip", "eq", True)]
    firm.rule(delay="now", conditions=[when("stage.name", "eq", "offer"), {"any": either}])
    firm.deal("Tall", firm.offer, custom={"floors": 10})
    firm.deal("Low", firm.offer, custom={"floors": 2})
    firm.deal("Odd", firm.offer, custom={"floors": "many"})
    firm.deal("Vip", firm.offer, contact=firm.contact(custom={"vip": True}))
    assert firm.tasks() == ["Follow up on Tall", "Follow up on Vip"]


def test_a_definition_decides_the_type(firm):
    custom_fields.create(firm.actor, name="code", kind="text")
    firm.rule(delay="now", conditions=[when("deal.custom.code", "eq", "1.10")])
    for code in ("1.1", "1.10"):
        firm.deal(code, firm.offer, custom={"code": code})
    assert firm.tasks() == ["Follow up on 1.10"]


def test_only_a_reply_after_the_event_counts(firm, clock):
    firm.rule(conditions=[when("customer.not_replied", "eq", True)])
    early, late = firm.contact(), firm.contact()
    contacts.update(firm.actor, early, last_replied_at=timezone.now())
    clock.advance(minutes=1)
    firm.deal("Early", firm.offer, contact=early)
    firm.deal("Late", firm.offer, contact=late)
    clock.advance(hours=1)
    contacts.update(firm.actor, late, last_replied_at=timezone.now())
    sweep()
    assert firm.tasks() == ["Follow up on Early"]


def test_an_invoice_is_unpaid_until_all_of_it_is_paid(firm, clock):
    unpaid = [when("document.unpaid", "eq", True)]
    firm.rule(trigger="invoice.sent", conditions=unpaid, message="{{ document.balance }}")
    pay(firm, issued(firm), 400)
    pay(firm, issued(firm), 1000)
    clock.advance(hours=1)
    sweep()
    assert firm.tasks() == ["600.00"]


def test_a_condition_sees_what_its_batch_has_done(firm, clock):
    variables.create(firm.actor, name="first", value="")
    once = {"conditions": [when("variables.first", "empty")], "message": "{{ deal.title }}"}
    firm.rule(action="set_variable", params={"name": "first"}, **once)
    firm.deals(2, firm.offer)
    clock.advance(hours=1)
    sweep()
    assert firm.jobs() == ["succeeded", "skipped"]


@pytest.mark.parametrize(
    "step",
    ["rules.engine.enqueue.match.load_facts", "rules.engine.decision.checks.conditions.compare"],
)
def test_a_fault_at_the_event_spares_the_save_and_leaves_it_to_the_job(
    firm, clock, monkeypatch, step
):
    def fail(*args):
        if step.endswith("load_facts"):
            connection.cursor().execute("SELECT * FROM no_such_table")
        raise RuntimeError

    firm.rule(conditions=[BIG])
    with monkeypatch.context() as patch:
        patch.setattr(step, fail)
        firm.deal("Small", firm.offer, amount=1)
        firm.deal("Big", firm.offer, amount=1000)
    clock.advance(hours=1)
    sweep()
    assert firm.jobs() == ["skipped", "succeeded"]


def test_statements_do_not_grow_with_the_deals(firm):
    firm.rule(conditions=[when("deal.custom.size", "empty")], frequency="once", delay="now")
    few, many = (count_statements(lambda n=n: firm.deals(n, firm.offer)) for n in (2, 20))
    assert len(firm.tasks()) == 22
    assert few == many


def test_explain_gives_each_check_with_its_values(firm, django_assert_num_queries):
    firm.rule(conditions=[BIG], frequency="once")
    deal = firm.deal(stage=firm.offer, amount=1000)
    job = firm.all(Job).get()

    def judged():
        facts = load_facts([(job.rule, job.event)])[firm.company.pk]
        situation = Situation(job.rule, job.event, facts, job.due_at)
        with django_assert_num_queries(0):
            return decide(situation), explain(situation), explain(situation, at_the_event=True)

    verdict, findings, _early = judged()
    assert all(finding.passed for finding in findings)
    assert (findings[-1].name, findings[-1].verdict) == ("action", verdict)

    deals.update(firm.actor, deal, amount=5)
    verdict, *moments = judged()
    for findings in moments:
        [failed] = [finding for finding in findings if not finding.passed]
        assert (failed.label, failed.verdict) == ("The conditions hold", verdict)
        assert [(c.found, c.wanted, c.holds) for c in failed.compared] == [("5.00", "1000", False)]


def test_bad_conditions_are_refused_by_name(firm):
    custom_fields.create(firm.actor, name="region", kind="choice", choices=["North"])
    cases = [
        ({}, "invalid_condition"),
        (["x"], "invalid_condition"),
        ([{"any": []}], "invalid_condition"),
        ([BIG | {"also": 1}], "invalid_condition"),
        ([{"any": [BIG] * 50}, BIG], "too_many_conditions"),
        ([when("deal.amount", "about", 1)], "unknown_operator"),
        ([when("deal.amount", ["eq"], 1)], "unknown_operator"),
        ([when("deal.amount", "eq")], "invalid_value"),
        ([when("deal.title", "in", "abc")], "invalid_value"),
        ([when("deal.title", "eq", ["abc"])], "invalid_value"),
        ([when("deal.title", "eq", "\0")], "invalid_character"),
        ([when("deal.amont", "eq", 1)], "unknown_field"),
        ([when("deal", "empty")], "unknown_field"),
        ([when("deal.custom.", "empty")], "unknown_field"),
        ([when("document.unpaid", "eq", True)], "unknown_field"),
        ([when("deal.amount", "gt", "a lot")], "type_mismatch"),
        ([when("deal.amount", "contains", "1")], "type_mismatch"),
        ([when("deal.title", "gt", 5)], "type_mismatch"),
        ([when("deal.close_date", "eq", "2027-02-30")], "type_mismatch"),
        ([when("deal.custom.size", "gt", "big")], "type_mismatch"),
        ([when("deal.custom.region", "in", ["north", "West"])], "unknown_choice"),
        ([when("deal.custom.region", "not_in", ["West"])], "unknown_choice"),
        ([when("deal.title", "not_in", [])], "invalid_value"),
        ([when("deal.amount", "starts_with", "1")], "type_mismatch"),
        ([when("deal.amount", "between", "12")], "invalid_value"),
        ([when("deal.amount", "between", [1, 2, 3])], "invalid_value"),
        ([when("deal.amount", "between", [10, 9])], "empty_range"),
        ([when("deal.close_date", "between", ["today", "today-1"])], "empty_range"),
        ([when("deal.custom.size", "between", [1, "today"])], "type_mismatch"),
        ([when("deal.title", "between", ["a", "b"])], "type_mismatch"),
        ([when("deal.days_in_stage", "gte", 3)], "never_holds"),
    ]
    for conditions, code in cases:
        assert refused(firm.rule, conditions=conditions) == {"conditions": code}, conditions
    rule = firm.rule(trigger="deal.won", conditions=[BIG] * 50)
    assert refused(rules.update, firm.actor, rule, trigger="contact.created") == {
        "conditions": "unknown_field"
    }


def test_an_objection_is_worded_anew_for_each_piece_of_work(firm):
    rule = firm.rule(conditions=[BIG])
    deal = firm.deal(stage=firm.offer, amount=1000)
    deals.update(firm.actor, deal, amount=1)
    event = rule.jobs.get().event

    def message(language):
        facts = load_facts([(rule, event)])[firm.company.pk]
        with translation.override(language):
            return decide(Situation(rule, event, facts, event.at)).message

    assert message("en").startswith("A condition does not hold")
    assert message("de").startswith("Eine Bedingung")
    rule.conditions[0] = BIG | {"value": "777"}
    assert "777" in message("en")
