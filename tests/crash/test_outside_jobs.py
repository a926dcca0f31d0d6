"""Calls under racing, stalling and dying processes."""

import pytest
from django.core.management import call_command

from rules.engine.sweep import drain, sweep
from rules.models import Attempt, Job
from tests.rules.outside import hook_rule, mail_rule, offers, open_incidents
from tests.servers.programs import wait_until

# A pause before it: claimed. After it: "about to send".
CLAIMED = "rules.engine.executors.outside._prepare_alone"


@pytest.fixture
def one_mail(firm, mailbox, clock):
    mail_rule(firm)
    offers(firm, "a")


@pytest.fixture
def worker(children, network):
    return lambda **pause: children.start(sweep, env=network.environment, **pause)


def test_four_sweepers_make_each_call_once(firm, endpoint, receiver, network, children):
    hook_rule(firm, endpoint)
    firm.deals(60, firm.offer)
    children.race(*[(drain,)] * 4, env=network.environment)
    assert sorted(receiver.messages()) == sorted(f"Deal {n}" for n in range(60))


def test_a_rest_holds_every_process(firm, endpoint, receiver, network, children):
    hook_rule(firm, endpoint)
    firm.deals(500, firm.offer)
    receiver.default = 429, {"Retry-After": "3600"}
    children.race(*[(drain,)] * 4, env=network.environment)
    assert 1 <= (under_way := len(receiver.received)) <= 4

    children.race(*[(drain,)] * 4, env=network.environment)
    assert len(receiver.received) == firm.all(Attempt).count() == under_way
    assert set(firm.all(Job).values_list("status", "retries")) == {("queued", 0)}


def test_killed_before_about_to_send_it_is_sent_once(firm, one_mail, mail_server, worker, clock):
    worker(pause_before=CLAIMED).wait_until_paused().kill()
    assert sweep() == {}, "the lease still runs"
    clock.advance(minutes=6)
    sweep()
    assert (len(mail_server.received), firm.journal()) == (1, [("ok", "")])


@pytest.mark.parametrize(("step", "mails"), [(CLAIMED, 0), ("firmspace.mail.sending.send", 1)])
def test_killed_after_about_to_send_it_is_unknown(
    firm, one_mail, mail_server, worker, clock, step, mails
):
    worker(pause_after=step).wait_until_paused().kill()
    clock.advance(minutes=6)
    drain()

    assert len(mail_server.received) == mails
    assert firm.journal() == [("unknown", "outcome_unknown")]
    assert firm.all(Attempt).get().recipient == "a@example.org"
    assert [incident.owner for incident in open_incidents(firm)] == [firm.owner]


def test_a_late_success_settles_the_job(firm, one_mail, mail_server, worker, clock):
    hang = mail_server.hang()
    slow = worker()
    hang.wait()
    clock.advance(minutes=6)
    drain()
    assert firm.jobs() == ["unknown"]

    hang.release()
    slow.result()

    assert (len(mail_server.received), firm.jobs()) == (1, ["succeeded"])
    assert (firm.journal()[-1], open_incidents(firm)) == (("ok", ""), [])


def test_a_stalled_worker_that_lost_its_lease_makes_no_call(
    firm, one_mail, mail_server, worker, clock
):
    stalled = worker(pause_before=CLAIMED).wait_until_paused()
    clock.advance(minutes=6)
    other = worker(pause_before=CLAIMED).wait_until_paused()

    assert stalled.resume().result() == {}
    assert mail_server.received == []
    other.resume().result()
    assert len(mail_server.received) == 1


def test_switching_off_stops_a_claimed_job(firm, endpoint, receiver, worker):
    rule = hook_rule(firm, endpoint)
    offers(firm, "a")
    claimed = worker(pause_before=CLAIMED).wait_until_paused()
    firm.edit(firm.edit(rule, mode="off"), mode="live")
    claimed.resume().result()
    assert (receiver.received, firm.jobs()) == ([], ["cancelled"])


def test_a_heartbeat_renews_the_lease(firm, endpoint, receiver, network, children):
    hook_rule(firm, endpoint)
    offers(firm, "a")
    hang = receiver.hang()
    children.start(sweep, env=network.environment | {"FIRMSPACE_LEASE_SECONDS": "0.5"})
    hang.wait()
    first = firm.all(Job).get().lease_until
    assert wait_until(lambda: firm.all(Job).get().lease_until > first)
    hang.release()


def test_sigterm_lets_calls_finish_and_starts_no_more(firm, endpoint, receiver, network, children):
    hook_rule(firm, endpoint)
    firm.deals(10, firm.offer)
    hangs = [receiver.hang() for _ in range(4)]
    child = children.start(
        call_command,
        "sweep",
        env=network.environment,
        pause_after="rules.engine.executors.callers.Callers.stop",
    )
    receiver.wait_for(4)

    child.process.terminate()
    child.wait_until_paused().resume()
    for hang in hangs:
        hang.release()
    child.process.wait(60)

    assert len(receiver.received) == 4
    assert sorted(firm.jobs()) == ["queued"] * 6 + ["succeeded"] * 4
