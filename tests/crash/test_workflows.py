"""Runs whose process is killed, and workers that meet a person's save."""

from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from unittest.mock import patch

import pytest
from django.db import connection, transaction

from firmspace.crm.models import Deal, Task
from firmspace.mail.models import Message
from rules.engine import by_hand
from rules.engine.executors import external
from rules.engine.queue.transitions import OPEN
from rules.engine.sweep import drain, sweep
from rules.models import Attempt, Job, Run
from rules.workflows.stopping import stop_by_hand
from tests.crash.child import pause
from tests.rules.workflows.building import (
    at_least,
    branch,
    job_at,
    offer,
    reply,
    rewrite,
    runs,
    task,
    visits,
    wait,
    workflow,
)
from tests.servers.programs import wait_until

CALL = {"key": "call", "action": "external", "params": {"topic": "print"}}
BEFORE_WRITING = "rules.engine.executors.local.LocalBatch.carry_out"


def work_off_calls(firm):
    for attempt in external.claim(firm.company, "print", "printer", timedelta(minutes=1), 10):
        external.complete(attempt)


def live_through(firm, contact):
    """All that people and other systems do in a run, or what is left of that."""
    deal = firm.all(Deal).filter(contact=contact).first()
    deal = deal or firm.deal("Roof", firm.offer, contact=contact, amount=9000)
    work_off_calls(firm)
    if not firm.all(Message).filter(contact=contact).exists():
        reply(firm, deal)


def live_until(moment, firm, contact):
    """Moments follow each write and each commit. Dying after a read is the same as before it."""
    moments, commit = count(), connection.commit

    def pass_a_moment():
        if next(moments) == moment:
            pause()

    def after_writes(execute, sql, *arguments):
        result = execute(sql, *arguments)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            pass_a_moment()
        return result

    with ExitStack() as stack:
        stack.enter_context(connection.execute_wrapper(after_writes))
        stack.enter_context(patch.object(connection, "commit", lambda: commit() or pass_a_moment()))
        live_through(firm, contact)
    return next(moments)


@pytest.mark.long
def test_a_run_outlasts_a_kill_between_any_two_statements(firm, clock, children):
    answer = wait("reply", then=[task("thank")], otherwise=[task("chase")])
    workflow(firm, branch("large", at_least(5000), then=[CALL]), answer)

    def customer():
        return firm.contact(email="customer@example.org")

    moments = children.start(live_until, None, firm, customer()).result()
    for moment in range(moments):
        children.start(live_until, moment, firm, contact := customer()).wait_until_paused().kill()
        for run in firm.all(Run).filter(ended_at=None):
            assert list(run.jobs.filter(OPEN).values_list("rule", flat=True)) == [run.step_id]

        clock.advance(minutes=2)
        sweep()
        if unknown := firm.all(Job).filter(status="unknown"):
            by_hand.mark_done(firm.actor, unknown, "It has been printed.")
        live_through(firm, contact)

        jobs = firm.all(Run).get(contact_id=contact.pk, status="finished").jobs.order_by("pk")
        assert [job.rule.step_key for job in jobs] == ["large", "call", "reply", "thank"], moment

    assert moments > 50
    assert firm.tasks() == ["thank"] * (moments + 1)
    assert firm.all(Task).values("deal").distinct().order_by().count() == moments + 1
    assert firm.all(Attempt).exclude(sent_at=None).count() == moments + 1


def test_a_confirmation_that_comes_after_the_lease_unblocks_the_run_once(firm, clock):
    workflow(firm, CALL, task("after"))
    offer(firm)
    [attempt] = external.claim(firm.company, "print", "printer", timedelta(minutes=1), 1)
    clock.advance(minutes=2)
    sweep()
    assert runs(firm) == [("blocked", "outcome_unknown")]

    by_hand.retry(firm.actor, job_at(firm, "call"))
    [again] = external.claim(firm.company, "print", "printer", timedelta(minutes=1), 1)
    external.complete(attempt)
    external.complete(again)

    assert (firm.tasks(), runs(firm)) == (["after"], [("finished", "")])


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


def wait_for_a_date():
    return wait("date", "date.reached", trigger_params={"field": "deal.close_date"})


@pytest.mark.postgres
@pytest.mark.parametrize("also", ["delete", "switch off"])
def test_a_save_that_starts_timers_does_not_wait_for_a_step_under_way(firm, clock, children, also):
    """The save has the triggers alone, which the step's write needs."""
    first = task("one", delay="1h")
    date = {"trigger": "date.reached", "trigger_params": {"field": "deal.close_date"}}
    flow = workflow(firm, first, task("two"))
    offer(firm)
    clock.advance(hours=1)
    worker = children.start(sweep, pause_before=BEFORE_WRITING).wait_until_paused()

    if also == "delete":
        children.start(edit, firm, flow, date | {"params": {"steps": [task("two")]}}).result()
    else:
        firm.edit(firm.edit(flow, mode="off"), mode="live", **date)
    worker.resume().result()

    ending = ("finished", "") if also == "delete" else ("stopped", "switched_off")
    assert (firm.tasks(), runs(firm)) == (["one", "two"] if also == "delete" else ["one"], [ending])


def edit(firm, flow, values):
    firm.edit(flow, **values)


@pytest.mark.postgres
def test_a_save_and_a_batch_that_holds_the_company_do_not_deadlock(firm, clock, children):
    flow = workflow(firm, task("gone", delay="1d"), task("last"))
    firm.rule(frequency="once", message="limited")  # its batch locks the company before it writes
    offer(firm)
    clock.advance(hours=1)
    worker = children.start(sweep, pause_before=BEFORE_WRITING).wait_until_paused()
    saving = children.start(rewrite, firm, flow, task("last"), wait_for_a_date())
    wait_until(someone_waits_for_a_lock)

    worker.resume().result()
    saving.result()

    assert firm.tasks() == ["limited", "last"]


@pytest.mark.postgres
def test_a_stop_that_waits_for_one_step_prevents_the_next(firm, clock, children):
    workflow(firm, task("one", delay="1h"), task("two", delay="1h"))
    offer(firm)
    clock.advance(hours=1)
    worker = children.start(sweep, pause_before=BEFORE_WRITING).wait_until_paused()
    stopping = children.start(stop_by_hand, firm.actor, firm.all(Run).get())
    wait_until(someone_waits_for_a_lock)

    worker.resume().result()
    assert stopping.result()

    assert visits(firm) == [("one", "succeeded"), ("two", "cancelled")]
    assert runs(firm) == [("stopped", "stopped_by_hand")]


def hold(job):
    with transaction.atomic():
        Job.across_companies.select_for_update(no_key=True).get(pk=job.pk)
        pause()


@pytest.mark.postgres
def test_a_reply_wakes_a_wait_that_someone_was_holding(firm, children):
    workflow(firm, wait("reply", then=[task("thank")]))
    deal = offer(firm)
    holder = children.start(hold, job_at(firm, "reply")).wait_until_paused()
    reply(firm, deal)
    holder.resume().result()

    drain()
    assert firm.tasks() == ["thank"]
