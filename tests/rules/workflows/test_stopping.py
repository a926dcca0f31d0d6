"""A run is never about something that is no longer true."""

import pytest

from firmspace.crm.services import deals
from journal.models import Line
from rules.authoring.service import rules
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Run
from rules.workflows.stopping import stop_by_hand
from tests.rules.workflows.building import (
    at_least,
    job_at,
    mail,
    move,
    offer,
    runs,
    task,
    visits,
    workflow,
)

TWO = task("one"), task("two", delay="1h")


def an_hour_later(clock):
    clock.advance(hours=1)
    drain()


def test_a_run_goes_on_where_it_has_moved_its_deal_itself(firm, clock):
    workflow(firm, move("talk", firm.negotiation), task("call", delay="1h"))
    offer(firm)
    an_hour_later(clock)
    assert (firm.tasks(), runs(firm)) == (["call"], [("finished", "")])


@pytest.mark.parametrize("first", ["task", "move"])
def test_a_run_stops_when_a_person_moves_its_deal(firm, clock, first):
    step = task("one") if first == "task" else move("one", firm.lead)
    workflow(firm, step, task("two", delay="1h"), task("three"))
    firm.move(offer(firm), firm.negotiation)
    an_hour_later(clock)

    assert visits(firm) == [("one", "succeeded"), ("two", "skipped")]
    assert runs(firm) == [("stopped", "left_stage")]


def test_another_rules_move_in_the_same_batch_is_not_the_runs_own(firm, clock):
    workflow(firm, task("one", delay="1h"), task("two"))
    firm.rule(delay="61m", action="move_stage", params={"stage_id": firm.negotiation.pk})
    offer(firm)
    clock.advance(minutes=1)
    an_hour_later(clock)
    assert (firm.tasks(), runs(firm)) == (["one"], [("stopped", "left_stage")])


def test_a_new_entry_stops_the_older_run(firm, clock):
    workflow(firm, *TWO)
    deal = offer(firm)
    clock.advance(minutes=30)
    firm.move(firm.move(deal, firm.lead), firm.offer)
    assert runs(firm) == [("stopped", "replaced"), ("running", "")]
    assert ("skipped", "replaced") in firm.journal()

    an_hour_later(clock)
    assert firm.tasks() == ["one", "one", "two"]


def test_the_older_run_gives_way_even_if_its_step_is_due_before_the_new_start(firm, clock):
    flow = workflow(firm, *TWO)
    deal = offer(firm)
    firm.edit(flow, mode="paused")
    clock.advance(hours=2)
    firm.move(firm.move(deal, firm.lead), firm.offer)

    firm.edit(flow, mode="live")
    drain()
    an_hour_later(clock)
    assert firm.tasks() == ["one", "one", "two"]


def test_an_entry_that_starts_no_run_leaves_the_older_one_alone(firm, clock):
    workflow(firm, *TWO, frequency="once")
    firm.move(firm.move(offer(firm), firm.lead), firm.offer)
    an_hour_later(clock)
    assert (firm.tasks(), runs(firm)) == (["one", "two"], [("finished", "")])


def test_without_a_stage_each_entry_has_a_run_of_its_own(firm, clock):
    workflow(firm, *TWO, stage=None)
    firm.move(offer(firm), firm.lead)
    an_hour_later(clock)
    assert runs(firm) == [("finished", "")] * 2


def test_the_exit_conditions_are_read_live_before_every_step(firm, clock):
    flow = workflow(firm, *TWO)
    offer(firm, amount=9000)
    offer(firm, "Wall", amount=1)
    firm.edit(flow, params=flow.params | {"exit_when": at_least(5000)})
    an_hour_later(clock)

    assert runs(firm) == [("stopped", "exited"), ("finished", "")]
    assert "amount" in firm.all(Run).first().reason


def test_a_deleted_deal_stops_its_run(firm, clock):
    workflow(firm, *TWO, trigger="deal.created")
    deals.delete(firm.actor, offer(firm))
    an_hour_later(clock)
    assert runs(firm) == [("stopped", "record_deleted")]


def test_a_won_deal_that_is_reopened_stops_its_run(firm, clock):
    workflow(firm, *TWO, trigger="deal.won")
    firm.move(firm.move(offer(firm), firm.won), firm.offer)
    an_hour_later(clock)
    assert (firm.tasks(), runs(firm)) == (["one"], [("stopped", "no_longer_true")])


@pytest.mark.parametrize(("by", "ending"), [("person", "stopped"), ("run", "finished")])
def test_a_date_that_has_moved_stops_the_run_unless_it_moved_it(firm, clock, by, ending):
    later = {"values": {"deal.close_date": "today+365"}}
    first = {"key": "one", "action": "set_fields", "params": later} if by == "run" else TWO[0]
    date = {"field": "deal.close_date"}
    workflow(firm, first, TWO[1], trigger="date.reached", trigger_params=date)
    deal = offer(firm, close_date="2027-03-05")
    clock.set("2027-03-05T12:00")
    drain()
    deals.update(firm.actor, deal, close_date="2028-03-04")
    an_hour_later(clock)
    assert runs(firm)[0][0] == ending


def test_pausing_holds_a_run(firm, clock):
    flow = workflow(firm, *TWO)
    offer(firm)
    firm.edit(flow, mode="paused")
    an_hour_later(clock)
    assert firm.tasks() == ["one"]

    firm.edit(flow, mode="live")
    drain()
    assert firm.tasks() == ["one", "two"]


@pytest.mark.parametrize("how", ["off", "delete"])
def test_switching_off_stops_all_runs_for_good(firm, outsider, clock, how):
    flow = workflow(firm, *TWO)
    workflow(outsider, *TWO)
    offer(firm), offer(outsider)
    if how == "off":
        firm.edit(firm.edit(flow, mode="off"), mode="live")
    else:
        rules.delete(firm.actor, flow)
    an_hour_later(clock)

    assert (runs(firm), runs(outsider)) == ([("stopped", "switched_off")], [("finished", "")])
    assert visits(firm) == [("one", "succeeded"), ("two", "cancelled")]


@pytest.mark.parametrize("what", ["run", "job"])
def test_a_person_stops_a_run(firm, clock, what):
    workflow(firm, *TWO, task("three"))
    offer(firm)
    if what == "run":
        assert [stop_by_hand(firm.actor, firm.all(Run).get()) for _ in range(2)] == [True, False]
    else:
        by_hand.cancel(firm.actor, job_at(firm, "two"))
    an_hour_later(clock)

    assert (firm.tasks(), runs(firm)) == (["one"], [("stopped", "stopped_by_hand")])
    assert firm.all(Run).get().reason == "acme owner stopped the run."


def test_a_mail_under_way_is_reported_though_its_run_was_stopped(
    firm, children, network, mailbox, mail_server
):
    workflow(firm, mail(), task("after"))
    offer(firm)
    hang = mail_server.hang()
    worker = children.start(drain, env=network.environment)
    hang.wait()

    assert stop_by_hand(firm.actor, firm.all(Run).get())
    hang.release()
    worker.result()

    assert visits(firm) == [("mail", "succeeded")]
    assert runs(firm) == [("stopped", "stopped_by_hand")]
    assert firm.all(Line).last().status == "ok"
