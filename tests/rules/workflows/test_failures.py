"""A step fails, is rejected, or nobody knows what became of it."""

import pytest

from firmspace.runtime.daily.pruning import prune
from journal.models import Line
from rules.approvals import answering, reminders
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Job, Review, Run
from rules.workflows.counts import step_counts
from tests.rules.workflows.building import (
    job_at,
    mail,
    offer,
    reply,
    runs,
    task,
    visits,
    wait,
    workflow,
)
from tests.servers.scripted import DROP

TELL = {"on_failure": [task("tell")]}


def seen(firm):
    return dict(firm.all(Review).values_list("pk", "fingerprint"))


@pytest.fixture
def blocked(firm, mailbox, mail_server):
    workflow(firm, mail(), task("after"))
    offer(firm)
    mail_server.script(550)
    drain()
    assert (firm.tasks(), runs(firm)[0][0]) == ([], "blocked")
    return job_at(firm, "mail")


def test_a_blocked_run_goes_on_once_its_step_is_retried(firm, blocked, mail_server):
    by_hand.retry(firm.actor, blocked)
    assert runs(firm) == [("running", "")]
    drain()
    assert (len(mail_server.received), firm.tasks()) == (1, ["after"])


def test_a_blocked_run_goes_on_once_its_step_is_marked_done(firm, blocked):
    by_hand.mark_done(firm.actor, blocked, "I have called.")
    assert (firm.tasks(), runs(firm)) == (["after"], [("finished", "")])


def test_a_blocked_run_stops_once_its_step_is_discarded(firm, blocked):
    by_hand.cancel(firm.actor, blocked)
    assert (firm.tasks(), runs(firm)) == ([], [("stopped", "stopped_by_hand")])


def test_a_failure_takes_its_own_steps_and_cannot_be_restarted(firm, mailbox, mail_server):
    workflow(firm, mail(**TELL), task("after"))
    offer(firm)
    mail_server.script(550)
    drain()
    failed = job_at(firm, "mail")
    assert (firm.tasks(), runs(firm)) == (["tell"], [("failed", failed.code)])

    assert by_hand.retry(firm.actor, failed) == 0
    by_hand.mark_done(firm.actor, failed, "I have called.")
    drain()
    assert (mail_server.received, firm.tasks()) == ([], ["tell"])


def test_an_unknown_outcome_blocks_even_beside_steps_for_a_failure(firm, mailbox, mail_server):
    workflow(firm, mail(**TELL))
    offer(firm)
    mail_server.script(DROP)
    drain()
    assert (firm.tasks(), runs(firm)) == ([], [("blocked", "outcome_unknown")])


def test_a_step_that_is_marked_done_has_no_output(firm):
    values = {"customer.email": "{{ deal.title }}"}
    find = {"key": "find", "action": "upsert_contact", "params": {"values": values}}
    workflow(firm, find, task("next", "Contact {{ steps.find.id }}"))
    offer(firm)
    assert runs(firm) == [("blocked", "invalid_value")]

    by_hand.mark_done(firm.actor, job_at(firm, "find"), "I have entered them.")

    assert (firm.tasks(), runs(firm)) == ([], [("blocked", "missing_output")])


def test_only_a_reviewed_step_waits_for_a_yes(firm):
    workflow(firm, task("one"), task("two", review=True), task("three"))
    offer(firm)
    assert (firm.tasks(), runs(firm)) == (["one"], [("running", "")])

    answering.approve(firm.actor, seen(firm))
    drain()
    assert firm.tasks() == ["one", "two", "three"]


def test_in_review_mode_only_the_steps_that_act_wait_for_a_yes(firm):
    workflow(firm, wait("reply", then=[task("call")]), mode="review")
    reply(firm, offer(firm))
    assert visits(firm) == [("reply", "succeeded"), ("call", "waiting_for_review")]


@pytest.mark.parametrize("code", ["review_rejected", "review_expired"])
@pytest.mark.parametrize(("parts", "status"), [(TELL, "failed"), ({}, "stopped")])
def test_without_a_yes_the_run_fails_or_stops(firm, clock, code, parts, status):
    flow = workflow(firm, task("one", review=True, **parts), task("after"))
    offer(firm)
    if code == "review_rejected":
        answering.reject(firm.actor, seen(firm))
    else:
        clock.advance(days=365)
        reminders.remind_and_expire(firm.company)

    assert (firm.tasks(), runs(firm)) == (["tell"] if parts else [], [(status, code)])
    assert [what for what, count in step_counts(flow)["one"].items() if count.number] == [status]


def test_a_run_that_waits_outlasts_pruning_with_its_outputs(firm, clock):
    last = task("last", "{{ steps.one.id }}")
    workflow(firm, task("one"), {"key": "long", "delay": "100d"} | task("long"), last)
    offer(firm)
    clock.advance(days=99)
    firm.all(Line).delete()
    prune(firm.company)
    assert visits(firm) == [("one", "succeeded"), ("long", "queued")]

    clock.advance(days=1)
    drain()
    assert firm.tasks()[-1] == str(firm.all(Run).get().outputs["one"]["id"])

    clock.advance(days=91)
    firm.all(Line).delete()
    prune(firm.company)
    assert not (firm.all(Run).exists() or firm.all(Job).exists())


def test_a_reply_outlasts_pruning_while_a_run_may_still_count_it(firm, clock):
    later = {"key": "later", "delay": "100d", "if": [{"field": "deal.title", "op": "not_empty"}]}
    workflow(firm, later, wait("reply", then=[task("replied")]))
    reply(firm, offer(firm))
    clock.advance(days=99)
    prune(firm.company)

    clock.advance(days=1)
    drain()
    assert firm.tasks() == ["replied"]
