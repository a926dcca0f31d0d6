"""Where a run meets its own trigger, an edit, another deal, or the work of many."""

from dataclasses import replace

import pytest

from firmspace.crm.models import Deal
from firmspace.crm.services import deals, tasks
from firmspace.outbound.models import Dependency
from rules.engine import by_hand
from rules.engine.executors.local import STEPS_THAT_FOLLOW
from rules.engine.queue.due import BATCH
from rules.engine.sweep import drain, sweep
from rules.models import Job, Review, Signal
from tests.rules.workflows.building import (
    job_at,
    mail,
    move,
    offer,
    reply,
    rewrite,
    runs,
    task,
    visits,
    wait,
    workflow,
)
from tests.servers.scripted import DROP

EITHER = {"then": [task("came")], "otherwise": [task("silent")]}


def test_a_runs_own_trigger_does_not_end_its_wait(firm, clock):
    workflow(firm, wait("again", **EITHER), trigger="message.received")
    reply(firm, offer(firm))
    assert firm.tasks() == []

    clock.advance(days=3)
    drain()
    assert firm.tasks() == ["silent"]


def test_an_event_ends_only_one_wait_though_a_step_acts_at_the_same_moment(firm, clock):
    workflow(firm, wait("first"), task("between"), wait("second", **EITHER))
    reply(firm, offer(firm))
    assert firm.tasks() == ["between"]


def test_the_awaited_move_of_a_created_deal_is_not_that_of_the_triggers_deal(firm):
    renew = {"key": "renew", "action": "create_deal", "params": {"stage_id": firm.lead.pk}}
    moved = wait("moved", "deal.stage_entered", stage_id=firm.negotiation.pk, **EITHER)
    workflow(firm, move("win", firm.won), renew, moved)
    offer(firm)

    firm.move(firm.all(Deal).last(), firm.negotiation)

    assert (firm.tasks(), runs(firm)) == (["came"], [("finished", "")])


def test_a_wait_for_something_else_forgets_what_it_has_heard(firm, clock):
    flow = workflow(firm, wait("it", **EITHER))
    deal = offer(firm)
    flow = firm.edit(flow, mode="paused")
    reply(firm, deal)

    firm.edit(rewrite(firm, flow, wait("it", "deal.won", **EITHER)), mode="live")
    drain()
    assert firm.tasks() == []

    clock.advance(days=3)
    drain()
    assert firm.tasks() == ["silent"]


def test_a_deleted_record_stops_a_run_in_shadow_mode_too(firm, clock):
    workflow(firm, task("one", delay="1h"), task("two"), trigger="deal.created", mode="shadow")
    deals.delete(firm.actor, offer(firm))
    clock.advance(hours=1)
    drain()
    assert (visits(firm), runs(firm)) == ([("one", "skipped")], [("stopped", "record_deleted")])


def test_marking_a_failed_start_as_done_starts_no_run(firm):
    workflow(firm, task("one"))
    deals.create(replace(firm.actor, depth=4), title="Roof", stage=firm.offer)
    start = firm.all(Job).get(code="chain_too_deep")

    assert by_hand.mark_done(firm.actor, start, "Nothing to do.") == 1
    assert (firm.tasks(), runs(firm)) == ([], [])


def test_an_unknown_call_that_is_marked_done_has_no_output(firm, clock, mailbox, mail_server):
    """No call has outputs, but its step may have become one that has by the time it is settled."""
    flow = workflow(firm, mail("first"), task("next"))
    offer(firm)
    mail_server.script(DROP)
    drain()
    rewrite(firm, flow, task("first"), task("next", "After task {{ steps.first.id }}"))
    drain()
    assert runs(firm) == [("blocked", "outcome_unknown")]

    by_hand.mark_done(firm.actor, job_at(firm, "first"), "It is in the folder of sent mail.")

    assert (firm.tasks(), runs(firm)) == ([], [("blocked", "missing_output")])


def test_deleting_a_step_leaves_most_of_its_runs_to_the_sweep(firm, clock):
    flow = workflow(firm, task("gone", delay="1d"), task("next"))
    firm.deals(2 * BATCH, firm.offer)

    rewrite(firm, flow, task("next"))
    assert firm.tasks() == ["next"] * BATCH

    sweep()
    assert runs(firm) == [("finished", "")] * 2 * BATCH


def test_a_deleted_mail_is_passed_over_though_its_mailbox_is_down(firm, clock, mailbox):
    flow = workflow(firm, mail(), task("next"))
    offer(firm)
    firm.all(Dependency).update(state="locked")
    rewrite(firm, flow, task("next"))
    assert visits(firm) == [("mail", "cancelled"), ("next", "succeeded")]


def test_nobody_is_asked_about_a_deleted_step(firm):
    flow = workflow(firm, task("one", review=True), task("next"))
    offer(firm)
    rewrite(firm, flow, task("next"))
    assert (firm.tasks(), firm.all(Review).get().status) == (["next"], "void")


def test_a_sweep_does_not_run_one_companys_long_workflow_to_its_end(firm, clock):
    workflow(firm, task("first", delay="1h"), *(task(f"step_{n}") for n in range(20)))
    offer(firm)
    clock.advance(hours=1)

    sweep()
    assert len(firm.tasks()) == 1 + STEPS_THAT_FOLLOW

    drain()
    assert len(firm.tasks()) == 21


@pytest.mark.parametrize("count", [3, 260])
def test_a_save_leaves_the_signals_of_bulk_work_to_the_sweep(firm, count):
    workflow(firm, wait("won", "deal.won", **EITHER))
    own, *others = firm.deals(1 + count, firm.offer)
    importer = replace(firm.actor, defers_rules=True)
    deals.update_all([(importer, deal.pk, {"stage": firm.won}) for deal in others])

    firm.move(own, firm.won)
    assert firm.tasks() == ["came"]

    drain()
    assert firm.tasks() == ["came"] * (1 + count)
    assert not firm.all(Signal).filter(is_new=True).exists()


def test_a_task_about_nobody_replaces_its_older_run(firm, clock):
    workflow(firm, task("one"), task("two", delay="1h"), trigger="task.completed")
    alone = tasks.create(firm.actor, title="Tidy up")
    for done in True, False, True:
        tasks.update(firm.actor, alone, done=done)
    assert runs(firm) == [("stopped", "replaced"), ("running", "")]
