"""What one job, or a person's save, must not do to the calls beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection

from firmspace.crm.services import deals
from firmspace.mail.models import Mailbox
from firmspace.mail.services import mailboxes
from rules.engine import by_hand
from rules.engine.executors import lane_turn, outside
from rules.engine.executors.callers import Callers
from rules.engine.queue import transitions
from rules.engine.results import calls, outages
from rules.engine.sweep import drain, sweep, tick
from rules.language.work import ShareExceeded
from rules.models import Job
from tests.rules.inbox.trouble import outage
from tests.rules.outside import hook_rule, mail_rule, offers
from tests.servers.programs import wait_until


def elsewhere(act, *arguments):
    def run():
        try:
            return act(*arguments)
        finally:
            connection.close()

    threads = ThreadPoolExecutor(1)
    future = threads.submit(run)
    threads.shutdown(wait=False)
    return future


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


def once_before(monkeypatch, module, name, act):
    original = getattr(module, name)

    def interrupted(*arguments):
        monkeypatch.setattr(module, name, original)
        act()
        return original(*arguments)

    monkeypatch.setattr(module, name, interrupted)


def test_a_job_that_waits_for_its_rival_lets_the_others_pass(firm, endpoint, receiver):
    hook_rule(firm, endpoint, frequency="once")
    hang, deal = receiver.hang(), firm.deal("Slow", firm.offer)
    with Callers() as callers:
        try:
            tick(callers.start)
            hang.wait()
            firm.move(deal, firm.lead)
            firm.move(deal, firm.offer)
            firm.deals(5, firm.offer)
            sweep()
            wait_until(lambda: len(receiver.received) == 6, 10)
        finally:
            hang.release()
    drain()
    assert firm.jobs() == ["succeeded", "skipped", *["succeeded"] * 5]


def test_a_confirmation_that_cannot_be_stored_spares_the_others(
    firm, endpoint, receiver, monkeypatch
):
    hook_rule(firm, endpoint)
    _, odd, *_ = firm.deals(4, firm.offer)
    write_lines = calls.write_lines

    def refuse_one(endings):
        if any(job.deal_id == odd.pk for job, _ in endings):
            raise IntegrityError
        write_lines(endings)

    monkeypatch.setattr(calls, "write_lines", refuse_one)
    monkeypatch.setattr(lane_turn, "GATHER", 300)  # so that all four are recorded together
    with pytest.raises(IntegrityError):
        sweep()
    assert firm.jobs() == ["succeeded", "running", "succeeded", "succeeded"]


def test_a_call_does_not_wait_while_the_next_job_is_decided(firm, endpoint, receiver, monkeypatch):
    hook_rule(firm, endpoint)
    firm.deals(3, firm.offer)
    look_at, decided = outside.look_at, []

    def much_work(claimed, note):
        if len(claimed) > 1:
            raise ShareExceeded
        wait_until(lambda: len(receiver.received) == len(decided), 10)
        decided.extend(claimed)
        return look_at(claimed, note)

    monkeypatch.setattr(outside, "look_at", much_work)
    assert sweep() == {"claimed": 3, "succeeded": 3}


@pytest.mark.postgres
def test_a_deal_deleted_while_its_mail_is_noted_costs_no_confirmation(
    firm, mailbox, mail_server, monkeypatch
):
    mail_rule(firm)
    [deal] = offers(firm, "a")
    once_before(
        monkeypatch,
        calls,
        "write_lines",
        lambda: elsewhere(deals.delete, firm.actor, deal).result(30),
    )
    drain()
    assert (firm.jobs(), mail_server.recipients()) == (["succeeded"], ["a@example.org"])


@pytest.mark.postgres
def test_a_mailbox_can_be_deleted_while_its_mail_is_settled(
    firm, mailbox, mail_server, clock, monkeypatch
):
    deletions = []

    def delete():
        deletions.append(elsewhere(mailboxes.delete, firm.actor, mailbox))
        wait_until(someone_waits_for_a_lock)

    outage(firm, mail_server)
    by_hand.cancel(firm.actor, firm.all(Job).exclude(pk=firm.all(Job)[0].pk))
    mail_server.start()
    clock.advance(minutes=10)
    once_before(monkeypatch, transitions, "confirm", delete)
    drain()
    deletions[0].result(30)
    assert (firm.jobs()[0], list(firm.all(Mailbox))) == ("succeeded", [])


@pytest.mark.parametrize("chore", ["recovering", "escalating"])
def test_a_fault_in_one_companys_chores_stops_no_sweep(
    firm, outsider, endpoint, clock, monkeypatch, caplog, chore
):
    hook_rule(firm, endpoint, urgent=True)
    firm.deal("Roof", firm.offer)
    if chore == "recovering":  # its attempt is missing
        firm.all(Job).update(status="running", token="gone", lease_until=firm.all(Job)[0].due_at)
    else:
        endpoint.dependency.state = "locked"
        endpoint.dependency.save()
        monkeypatch.setattr(outages, "decide", lambda situation: 1 / 0)
    outsider.rule()
    outsider.deal("Theirs", outsider.offer)
    clock.advance(hours=1)

    sweep()

    assert outsider.tasks() == ["Follow up on Theirs"]
    assert [record.levelname for record in caplog.records] == ["ERROR"]
