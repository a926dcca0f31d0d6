"""A wait ends with an event about the run's record, or with its timeout: never with both."""

import pytest
from django.db import transaction

from firmspace.crm.models import Task
from firmspace.crm.services import deals, tasks
from rules.engine import by_hand
from rules.engine.sweep import drain, sweep
from tests.crash.child import pause
from tests.rules.workflows.building import (
    job_at,
    mail,
    offer,
    reply,
    runs,
    task,
    wait,
    workflow,
)
from tests.servers.scripted import DROP

EITHER = {"then": [task("replied")], "otherwise": [task("silent")]}


def test_a_reply_ends_the_wait_at_once_and_is_its_output(firm, clock):
    workflow(firm, wait("reply", then=[task("read", "{{ steps.reply.message.subject }}")]))
    deal, _other = offer(firm), offer(firm, "Wall")

    clock.advance(days=1)
    reply(firm, deal, "Yes, please")

    assert firm.tasks() == ["Yes, please"]
    assert runs(firm) == [("finished", ""), ("running", "")]


def test_without_a_reply_the_timeout_ends_it(firm, clock):
    workflow(firm, wait("reply", **EITHER), task("after"))
    deal = offer(firm)

    clock.advance(days=3)
    drain()
    reply(firm, deal)

    assert firm.tasks() == ["silent", "after"]


def test_a_reply_that_meets_a_late_timeout_still_counts(firm, clock):
    flow = workflow(firm, wait("reply", **EITHER))
    deal = offer(firm)
    firm.edit(flow, mode="paused")
    clock.advance(days=4)
    reply(firm, deal)
    assert firm.tasks() == []

    firm.edit(flow, mode="live")
    drain()
    assert firm.tasks() == ["replied"]


def test_a_reply_counts_while_the_start_is_still_held(firm, clock):
    flow = workflow(firm, wait("reply", **EITHER), mode="paused")
    deal = offer(firm)
    clock.advance(hours=1)
    reply(firm, deal)

    firm.edit(flow, mode="live")
    drain()
    assert firm.tasks() == ["replied"]


def test_a_reply_between_the_mail_and_the_wait_counts(firm, clock, mailbox, mail_server):
    workflow(firm, mail(), wait("reply", **EITHER))
    deal = offer(firm)
    mail_server.script(DROP)
    drain()
    clock.advance(hours=1)
    reply(firm, deal)

    clock.advance(hours=1)
    by_hand.mark_done(firm.actor, job_at(firm, "mail"), "The customer has answered it.")

    assert firm.tasks() == ["replied"]


def test_a_mail_from_before_the_last_acting_step_does_not_count(firm, clock):
    workflow(firm, task("ask", delay="1d"), wait("reply", **EITHER))
    deal = offer(firm)
    clock.advance(hours=1)
    reply(firm, deal)

    for days in 1, 3:
        clock.advance(days=days)
        drain()

    assert firm.tasks() == ["ask", "silent"]


def test_one_event_ends_only_one_of_two_waits(firm, clock):
    workflow(firm, wait("first"), wait("second", **EITHER))
    deal = offer(firm)

    reply(firm, deal)
    assert (job_at(firm, "second").status, firm.tasks()) == ("queued", [])

    clock.advance(minutes=1)
    reply(firm, deal)
    assert firm.tasks() == ["replied"]


def test_a_reply_reaches_the_runs_of_all_its_senders_deals(firm):
    workflow(firm, wait("reply", **EITHER))
    deal = offer(firm)
    firm.deal("Wall", firm.offer, contact=deal.contact)
    reply(firm, deal)
    assert firm.tasks() == ["replied", "replied"]


def test_another_deal_of_the_customer_ends_no_wait(firm):
    workflow(firm, wait("won", "deal.won", **EITHER))
    firm.move(firm.deal("Wall", contact=offer(firm).contact), firm.won)
    assert (firm.tasks(), runs(firm)) == ([], [("running", "")])


def test_the_move_that_a_run_waits_for_does_not_stop_it(firm, clock):
    workflow(firm, wait("won", "deal.won", then=[task("thank", delay="1h")]))
    firm.move(offer(firm), firm.won)
    clock.advance(hours=1)
    drain()
    assert (firm.tasks(), runs(firm)) == (["thank"], [("finished", "")])


def test_the_event_must_fit_the_waits_conditions_as_it_happens(firm):
    is_call = [{"field": "task.title", "op": "eq", "value": "call"}]
    done = wait("done", "task.completed", conditions=is_call, then=[task("next")])
    workflow(firm, task("other"), task("call"), done)
    offer(firm)
    other, call = firm.all(Task)

    tasks.update(firm.actor, other, done=True)
    assert runs(firm) == [("running", "")]
    tasks.update(firm.actor, call, done=True)
    assert firm.tasks() == ["other", "call", "next"]


def test_a_run_can_wait_for_a_changed_field(firm):
    then = [task("new", "{{ steps.price.change.after }}")]
    workflow(firm, wait("price", "deal.changed", trigger_params={"field": "deal.title"}, then=then))
    deals.update(firm.actor, offer(firm), title="New roof")
    assert firm.tasks() == ["New roof"]


def test_a_run_can_wait_for_a_date(firm, clock):
    date = {"field": "deal.close_date"}
    workflow(firm, wait("due", "date.reached", "30d", trigger_params=date, **EITHER))
    offer(firm, close_date="2027-03-05")
    clock.set("2027-03-05T12:00")
    drain()
    assert firm.tasks() == ["replied"]


def test_a_reply_whose_process_dies_after_its_commit_is_left_to_the_sweep(firm, children):
    workflow(firm, wait("reply", **EITHER))
    deal = offer(firm)
    filing = children.start(reply, firm, deal, pause_before="rules.engine.enqueue.signals.wake")
    filing.wait_until_paused().kill()
    assert firm.tasks() == []

    sweep()
    assert firm.tasks() == ["replied"]


def test_a_reply_and_the_timeout_in_two_processes_take_one_branch(firm, clock, children):
    workflow(firm, wait("reply", **EITHER))
    offers = [offer(firm, f"Deal{n}") for n in range(20)]
    clock.advance(days=3)

    children.race((reply_to_all, firm, offers), (drain,), (drain,))
    drain()

    assert sorted(firm.all(Task).values_list("deal", flat=True)) == [deal.pk for deal in offers]
    assert runs(firm) == [("finished", "")] * 20


def reply_to_all(firm, offers):
    for deal in offers:
        reply(firm, deal)


def reply_and_hold(firm, deal):
    with transaction.atomic():
        reply(firm, deal)
        pause()


@pytest.mark.postgres
def test_a_reply_that_commits_only_after_the_wait_has_begun_wakes_it(firm, clock, children):
    workflow(firm, branch_later(), wait("reply", **EITHER))
    deal = offer(firm)
    clock.advance(hours=1)
    filing = children.start(reply_and_hold, firm, deal).wait_until_paused()
    drain()
    assert job_at(firm, "reply").status == "queued"

    filing.resume().result()
    assert firm.tasks() == ["replied"]


def branch_later():
    return {"key": "later", "delay": "1h", "if": [{"field": "deal.title", "op": "not_empty"}]}
