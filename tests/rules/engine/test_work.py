"""The work of texts and conditions is counted and capped. No test here measures a time."""

import pytest
from django.db import connection

from firmspace.core.actor import Actor
from firmspace.events.models import Event
from firmspace.events.publishing import publish
from rules.engine.decision.checks import conditions
from rules.engine.decision.facts import digests
from rules.engine.executors import outside
from rules.engine.sweep import drain, sweep
from rules.models import Job, Rule
from tests.rules.timetables.samples import digest, notified
from tests.rules.workflows.building import branch, runs, task, workflow

pytestmark = pytest.mark.usefixtures("clock")

ORDER, TEXT = "custom.order", "x" * 900_000
TOO_MUCH = [("error", "too_much_work")]
NO_WORD = {"field": "data.text", "op": "not_contains", "value": "word"}
NONE_OF_MANY = {"field": "data.text", "op": "not_in", "value": [f"v{n}" for n in range(200)]}


def reading(times):
    """A message that goes over the event's text so many times."""
    return "Pack" + "{% if data.text|upper %}{% endif %}" * times


def order(firm, *, deferred=False, **data):
    actor = Actor(firm.company, defers_rules=deferred)
    publish([(actor, Event(type=ORDER, data={"data": data or {"text": TEXT}}))])


def on_order(firm, **values):
    return firm.rule(**{"trigger": ORDER, "delay": "now", "message": "Pack"} | values)


def test_a_message_within_the_other_limits_fails_and_names_this_one(firm):
    on_order(firm, message=("{% if data.text" + "|upper" * 15 + " %}x{% endif %}") * 80)
    order(firm)
    assert firm.journal() == TOO_MUCH
    assert "more than 50 million characters" in firm.all(Job).get().incident.message


def test_the_texts_of_one_job_share_the_cap(firm):
    values = {"customer.email": "a@sample.example"}
    values |= {f"customer.{name}": reading(30) for name in ("name", "organisation")}
    on_order(firm, action="upsert_contact", message="", params={"values": values})
    order(firm)
    assert firm.journal() == TOO_MUCH


def test_each_of_fifty_conditions_may_read_a_large_event(firm):
    on_order(firm, conditions=[NO_WORD] * 50, message=reading(50))
    order(firm)
    assert firm.tasks() == ["Pack"]


def test_conditions_past_the_cap_neither_hold_nor_fail_in_silence(firm):
    on_order(firm, conditions=[NONE_OF_MANY])
    order(firm)
    assert (firm.journal(), firm.tasks()) == (TOO_MUCH, [])


@pytest.mark.parametrize("place", ["branch", "exit"])
def test_a_run_takes_no_way_on_conditions_past_the_cap(firm, place):
    if place == "branch":
        workflow(firm, branch("if", [NONE_OF_MANY], [task("yes")], [task("no")]), trigger=ORDER)
    else:
        workflow(firm, task("on"), exit_when=[NONE_OF_MANY], trigger=ORDER)
    order(firm)
    assert (runs(firm), firm.tasks()) == ([("blocked", "too_much_work")], [])


def test_a_digest_is_not_sent_without_a_record_that_was_too_much(firm, clock, monkeypatch):
    monkeypatch.setattr("rules.language.comparing.STEP", 10**6)
    firm.deal()
    digest(firm, conditions=[NONE_OF_MANY | {"field": "deal.title"}])
    clock.set("2027-03-08 08:00")
    sweep()
    assert firm.journal() == TOO_MUCH


def test_a_save_leaves_the_conditions_past_its_share_to_the_jobs(firm, clock):
    for _ in range(14):
        on_order(firm, delay="1h", conditions=[NO_WORD | {"op": "contains"}])
    on_order(firm, delay="1h", conditions=[{"field": "data.kind", "op": "eq", "value": "other"}])
    on_order(firm, delay="1h", conditions=[NO_WORD], message="Last")

    order(firm, text=TEXT, kind="tiles")
    assert len(firm.jobs()) == 4  # eleven were judged, and so was the one that is little work

    clock.advance(hours=1)
    drain()
    assert (firm.jobs(), firm.tasks()) == (["skipped"] * 3 + ["succeeded"], ["Last"])


def test_immediate_jobs_past_an_events_share_are_left_to_the_sweep(firm):
    for number in range(3):
        on_order(firm, message=f"{number} {reading(12)}")
    order(firm)
    assert firm.jobs() == ["succeeded", "queued", "queued"]

    drain()
    assert firm.tasks() == ["0 Pack", "1 Pack", "2 Pack"]
    assert {job.attempts for job in firm.all(Job)} == {1}


def test_so_are_those_of_very_many_rules(firm, monkeypatch):
    monkeypatch.setattr("rules.engine.executors.local.WORK_OF_A_JOB", 400_000)
    for _ in range(27):
        on_order(firm)
    order(firm)
    assert firm.jobs() == ["succeeded"] * 25 + ["queued"] * 2


def test_a_company_with_heavy_jobs_holds_up_no_other_in_its_batch(firm, outsider):
    for _ in range(3):
        on_order(firm, message=reading(12))
        on_order(outsider)
    order(firm, deferred=True)
    order(outsider, deferred=True)

    sweep()
    assert (firm.jobs(), outsider.jobs()) == (["succeeded", "queued", "queued"], ["succeeded"] * 3)
    drain()
    assert firm.tasks() == ["Pack"] * 3


def test_heavy_calls_are_decided_in_a_transaction_each(firm, mailbox, mail_server, monkeypatch):
    def look_at(claimed, *others, look_at=outside.look_at):
        cleared = look_at(claimed, *others)
        decided_together.append(len(cleared))
        return cleared

    decided_together = []
    for _ in range(2):
        firm.rule(delay="now", action="send_email", params={"to": "owner"}, message="Hello")
    monkeypatch.setattr("rules.language.text._PER_CHARACTER", 1_500_000)
    monkeypatch.setattr(outside, "look_at", look_at)
    firm.deal(stage=firm.offer)
    drain()
    assert (decided_together, len(mail_server.received)) == ([1, 1], 2)


@pytest.mark.parametrize("action", ["notify", "send_email"])
def test_a_digests_list_is_read_once_and_in_no_transaction(
    firm, clock, mailbox, mail_server, monkeypatch, action
):
    def gather(candidates, gather=digests.gather):
        in_transaction.append(connection.in_atomic_block)
        return gather(candidates)

    in_transaction = []
    for name in "ann", "bob":
        firm.deal(owner=firm.member(name))
    digest(firm, action=action, params={"to": "owner"} if action == "send_email" else {})
    monkeypatch.setattr(digests, "gather", gather)
    clock.set("2027-03-08 08:00")
    drain()
    assert firm.jobs() == ["succeeded"] * 2
    assert in_transaction in ([False], [False, False])  # a mailbox may take one mail at a time


def test_a_digest_whose_rule_is_edited_meanwhile_is_read_again(firm, clock, monkeypatch):
    def gather(candidates, gather=digests.gather):
        listed = gather(candidates)
        firm.edit(rule, conditions=[{"field": "deal.title", "op": "eq", "value": "Roof"}])
        return listed

    firm.deal("Roof"), firm.deal("Wall")
    rule = digest(firm, message="{{ digest.count }}")
    monkeypatch.setattr(digests, "gather", gather)
    clock.set("2027-03-08 08:00")
    sweep()
    assert notified(firm) == [(firm.owner.name, "1")]


def test_failing_rules_cost_a_save_no_statement_and_no_sentence(
    firm, django_assert_num_queries, monkeypatch
):
    def statements():
        deal = firm.deal()
        with django_assert_num_queries(100, exact=False) as captured:
            firm.move(deal, firm.offer)
        return len(captured)

    def demanding(amount):
        firm.rule(conditions=[{"field": "deal.amount", "op": "gt", "value": amount}])

    firm.rule(), demanding(1)
    beside_one = statements()
    for amount in range(2, 6):
        demanding(amount)
    monkeypatch.setattr(conditions.Objection, "to", None)
    assert (statements(), len(firm.jobs())) == (beside_one, 2)


def test_an_edit_counts_at_the_next_save_however_it_was_written(firm):
    firm.rule(conditions=[{"field": "deal.title", "op": "eq", "value": "Wall"}])
    firm.deal("Roof", firm.offer)
    firm.all(Rule).update(conditions=[{"field": "deal.title", "op": "eq", "value": "Roof"}])
    deal = firm.deal("Roof", firm.offer)
    assert [job.deal_id for job in firm.all(Job)] == [deal.pk]
