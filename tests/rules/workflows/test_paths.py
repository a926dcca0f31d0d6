"""Which way a run takes, and what its steps see."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.crm.models import Deal, Task
from firmspace.crm.services import contacts, deals
from journal.models import Line
from rules.engine.sweep import drain
from rules.models import Run
from tests.rules.workflows.building import (
    at_least,
    branch,
    job_at,
    mail,
    move,
    offer,
    reply,
    runs,
    task,
    visits,
    wait,
    workflow,
)


def test_each_delay_counts_from_the_end_of_the_step_before(firm, clock):
    workflow(firm, task("one", delay="1h"), task("two", delay="1h"), task("three"))
    offer(firm)

    clock.advance(minutes=90)
    drain()
    clock.advance(minutes=59)
    drain()
    assert (firm.tasks(), runs(firm)) == (["one"], [("running", "")])

    clock.advance(minutes=1)
    drain()
    assert (firm.tasks(), runs(firm)) == (["one", "two", "three"], [("finished", "")])
    assert firm.all(Line).last().rule_name == "Offer follow-up · three"


def test_fifty_steps_without_a_delay_are_done_when_the_save_returns(firm):
    workflow(firm, *(task(f"s{n}") for n in range(50)))
    offer(firm)
    assert firm.tasks() == [f"s{n}" for n in range(50)]


def test_a_step_whose_conditions_fail_is_skipped_and_the_run_goes_on(firm):
    workflow(firm, task("big", conditions=at_least(5000)), task("always"))
    offer(firm, amount=10)
    assert visits(firm) == [("big", "skipped"), ("always", "succeeded")]


@pytest.mark.parametrize(("amount", "taken"), [(5000, "then"), (4999, "else")])
def test_a_branch_is_judged_on_live_values_and_joins_again(firm, clock, amount, taken):
    size = branch("size", at_least(5000), [task("then")], [task("else")], delay="1h")
    workflow(firm, size, task("after", "after {{ steps.size.branch }}"))
    deals.update(firm.actor, offer(firm, amount=1), amount=amount)

    clock.advance(hours=1)
    drain()

    assert firm.tasks() == [taken, f"after {taken}"]
    [value] = firm.all(Run).get().outputs["size"]["values"]
    assert (value["found"], value["holds"]) == (f"{amount}.00", taken == "then")


def test_a_step_sees_the_owner_that_the_step_before_has_assigned(firm, mailbox, mail_server):
    kim = firm.member("kim")
    assign = {"key": "assign", "action": "assign_owner", "params": {"user_ids": [kim.pk]}}
    workflow(firm, assign, mail(message="Yours, {{ owner.name }}", params={"to": "owner"}))
    offer(firm)
    drain()

    [sent] = mail_server.received
    assert sent.recipients == [kim.email] and "Yours, kim" in sent.text


def test_a_step_writes_to_the_customer_that_the_deal_has_by_then(firm, clock):
    workflow(firm, task("one", delay="1h"), task("two", "{{ customer.name }}"))
    deals.update(firm.actor, offer(firm), contact=firm.contact("Second Customer"))
    clock.advance(hours=1)
    drain()
    assert firm.tasks() == ["one", "Second Customer"]


def test_a_created_deal_is_the_runs_from_then_on(firm):
    create = {"key": "new", "action": "create_deal", "params": {"stage_id": firm.lead.pk}}
    title = "{{ deal.title }} is {{ steps.new.id }}"
    steps = create | {"message": "Renewal"}, move("on", firm.negotiation), task("call", title)
    workflow(firm, *steps)
    first = offer(firm)

    new = firm.all(Deal).last()
    assert firm.tasks() == [f"Renewal is {new.pk}"]
    assert (firm.all(Task).get().deal, new.stage) == (new, firm.negotiation)
    assert firm.all(Deal).get(pk=first.pk).stage == firm.offer


@pytest.mark.parametrize("open_deals", [1, 2])
def test_a_found_contact_brings_their_only_open_deal(firm, open_deals):
    known = firm.contact("Known Customer", email="known@customer.example")
    firm.deal("Old", firm.won, contact=known)
    theirs = [firm.deal("Open", contact=known) for _ in range(open_deals)]
    values = {"customer.email": "known@customer.example"}
    find = {"key": "find", "action": "upsert_contact", "params": {"values": values}}
    workflow(firm, find, task("call", "{{ customer.name }}"), trigger="contact.created")

    firm.contact("Their Assistant")

    assert firm.tasks() == ["Known Customer"]
    assert firm.all(Task).get().deal == (theirs[0] if open_deals == 1 else None)


def test_has_not_replied_counts_from_the_start_of_the_run(firm, clock):
    silent = [{"field": "customer.not_replied", "op": "eq", "value": True}]
    workflow(firm, *(task(key, delay="1d", conditions=silent) for key in ("one", "two")))
    deal = offer(firm)
    clock.advance(hours=1)
    contacts.update(firm.actor, deal.contact, last_replied_at=reply(firm, deal).created_at)

    for _ in range(2):
        clock.advance(days=1)
        drain()

    assert visits(firm) == [("one", "skipped"), ("two", "skipped")]


@pytest.mark.parametrize(
    "uses",
    [
        {"message": "Task {{ steps.one.id }}"},
        {"message": "Task {{ steps.one.id|upper }}"},
        {"conditions": [{"field": "steps.one.id", "op": "ne", "value": "1"}]},
        {"action": "set_fields", "params": {"values": {"deal.amount": "{{ steps.one.id }}"}}},
    ],
)
def test_an_output_that_is_missing_refuses_the_step(firm, uses):
    workflow(firm, task("one", conditions=at_least(5000)), task("two") | uses)
    offer(firm, amount=1)

    assert (firm.tasks(), runs(firm)) == ([], [("blocked", "missing_output")])
    assert "steps.one.id" in firm.all(Line).last().message


@pytest.mark.parametrize(
    "text", ["{{ steps.one.id|default('none') }}", "{{ steps.one.id if steps.one.id else 'none' }}"]
)
def test_a_default_stands_in_for_a_missing_output(firm, text):
    workflow(firm, task("one", conditions=at_least(5000)), task("two", text))
    offer(firm, amount=1)
    assert firm.tasks() == ["none"]


def test_shadow_mode_walks_the_whole_run_and_uses_nothing_up(firm, clock):
    steps = task("one"), wait("reply", otherwise=[task("two", "{{ steps.one.id }}")])
    flow = workflow(firm, *steps, mode="shadow", frequency="once")
    deal = offer(firm)
    clock.advance(days=3)
    drain()

    assert (firm.tasks(), runs(firm)) == ([], [("finished", "")])
    assert firm.journal() == [("shadow", "shadow")] * 4
    assert firm.all(Line).last().message.startswith("Create the task")

    firm.edit(flow, mode="live")
    firm.move(firm.move(deal, firm.lead), firm.offer)
    assert firm.tasks() == ["one"]


def test_a_run_that_began_in_shadow_mode_never_acts(firm, clock):
    flow = workflow(firm, task("one"), task("two", delay="1h"), mode="shadow")
    offer(firm)
    firm.edit(flow, mode="live")
    clock.advance(hours=1)
    drain()
    assert (firm.tasks(), runs(firm)) == ([], [("stopped", "shadow_ended")])


def test_working_hours_hold_back_only_the_steps_that_act(firm, clock):
    clock.set("2027-03-06T12:00")  # a Saturday
    workflow(firm, branch("size", at_least(0), [task("call")]), working_hours=True)
    offer(firm, amount=1)

    assert visits(firm) == [("size", "succeeded"), ("call", "queued")]
    assert job_at(firm, "call").due_at.weekday() == 0


def test_a_batch_of_steps_takes_a_fixed_number_of_queries(firm, clock):
    workflow(firm, task("one", delay="1h"), wait("reply"), exit_when=at_least(5000))

    def queries(count):
        for n in range(count):
            offer(firm, f"Deal{n}")
        clock.advance(hours=1)
        with CaptureQueriesContext(connection) as made:
            assert drain()["succeeded"] == count
        return len(made)

    assert queries(2) == queries(20)
