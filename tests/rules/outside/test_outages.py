"""The breaker, the kinds of operation, and the limit on calls at a time."""

import pytest

from firmspace.crm.models import Notification, Task
from firmspace.mail.services import mailboxes
from firmspace.outbound.models import Dependency
from rules.engine import by_hand
from rules.engine.executors.callers import Callers
from rules.engine.sweep import drain, sweep, tick
from rules.models import Attempt, Job
from tests.rules.outside import hook_rule, mail_rule, offers, open_incidents
from tests.servers.programs import wait_until


def state(firm):
    return firm.all(Dependency).get().state


@pytest.mark.parametrize("outage", ["unplugged", "answering 503"])
def test_an_hours_outage_costs_few_calls_and_loses_nothing(firm, endpoint, receiver, clock, outage):
    count = 1000 if outage == "answering 503" else 40
    hook_rule(firm, endpoint)
    *staying, leaving = firm.deals(count, firm.offer)
    receiver.default = 503
    if outage == "unplugged":
        receiver.stop()

    for _ in range(60):
        drain()
        clock.advance(minutes=1)

    assert firm.all(Attempt).count() <= 24
    assert set(firm.jobs()) == {"queued"}
    assert (len(open_incidents(firm)), firm.all(Notification).count()) == (1, 1)

    firm.move(leaving, firm.lost)
    receiver.default = None
    receiver.start()
    clock.advance(minutes=10)
    drain()

    assert sorted(receiver.messages()) == sorted(deal.title for deal in staying)
    assert (state(firm), open_incidents(firm)) == ("up", [])


def trip(firm, receiver):
    receiver.default = 503
    firm.deals(8, firm.offer)
    drain()
    assert state(firm) == "down"
    receiver.default = None


def test_held_jobs_take_no_place_from_others(firm, outsider, network, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    trip(firm, receiver)
    firm.deals(30, firm.offer)
    firm.rule(stage=firm.won, delay="1m")
    firm.deal("Ours", firm.won)
    theirs = network.receiver()
    hook_rule(outsider, network.endpoint(outsider, theirs))
    outsider.deal("Theirs", outsider.offer)
    receiver.stop()
    clock.advance(minutes=1)

    assert sweep() == {"claimed": 2, "succeeded": 2}
    assert (firm.tasks(), theirs.messages()) == (["Follow up on Ours"], ["Theirs"])


def test_recovery_is_one_at_a_time_urgent_first_and_then_by_age(firm, endpoint, receiver, clock):
    first = hook_rule(firm, endpoint)
    trip(firm, receiver)
    firm.edit(first, mode="off")
    hook_rule(firm, endpoint)
    hook_rule(firm, endpoint, stage=firm.won, urgent=True)
    for title, stage in [("old", firm.offer), ("new", firm.offer), ("urgent", firm.won)]:
        clock.advance(seconds=1)
        firm.deal(title, stage)
    clock.advance(minutes=1)

    hang = receiver.hang()
    with Callers() as callers:
        tick(callers.start)
        hang.wait()
        assert sweep() == {}, "no second call beside a trial"
        hang.release()

    assert receiver.messages() == ["urgent", "old", "new"]
    assert state(firm) == "up"


def test_an_urgent_rule_gives_its_owner_a_task_once(firm, endpoint, receiver, clock):
    owner = firm.member("on-call")
    hook_rule(firm, endpoint)
    hook_rule(firm, endpoint, stage=firm.won, urgent=True, owner=owner)
    trip(firm, receiver)
    wanted = firm.deal("Wanted", firm.won)
    firm.move(firm.deal("Gone", firm.won), firm.lost)

    sweep()
    sweep()

    assert [(task.assignee, task.deal) for task in firm.all(Task)] == [(owner, wanted)]
    assert [incident.urgent for incident in open_incidents(firm)] == [True]


def test_an_urgent_job_after_hours_gets_its_task_in_the_morning(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    hook_rule(firm, endpoint, stage=firm.won, urgent=True, working_hours=True)
    trip(firm, receiver)
    receiver.stop()
    firm.deal("Wanted", firm.won)

    clock.set("2027-03-01 22:00")
    sweep()
    assert firm.tasks() == []
    clock.set("2027-03-02 10:00")
    sweep()
    assert len(firm.tasks()) == 1


def test_an_urgent_job_does_not_wait_for_the_breaker(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint, urgent=True)
    receiver.stop()
    firm.deal("Roof", firm.offer)
    for _ in range(2):
        sweep()
        clock.advance(minutes=1)
    assert (len(firm.tasks()), firm.jobs(), state(firm)) == (1, ["queued"], "up")


def test_a_wrong_password_is_not_tried_again_until_it_is_mended(firm, network, mail_server, clock):
    mailbox = network.mailbox(firm, mail_server, password="wrong")
    mail_rule(firm)
    offers(firm, *"abcdefgh")
    drain()
    logins = len(mail_server.logins)
    clock.advance(hours=5)
    drain()

    assert len(mail_server.logins) == logins <= 4
    assert firm.journal() == [("error", "login_refused")]
    [incident] = open_incidents(firm)
    assert incident.error_class == "permission_error"

    mailboxes.update(firm.actor, mailbox, password=mail_server.password)
    by_hand.retry(firm.actor, incident.jobs.all())
    drain()
    assert sorted(mail_server.recipients()) == [f"{name}@example.org" for name in "abcdefgh"]
    assert open_incidents(firm) == []


def test_a_slow_dependency_gets_four_calls_and_holds_up_no_other(firm, network, endpoint, receiver):
    quick = network.receiver()
    hook_rule(firm, endpoint)
    hook_rule(firm, network.endpoint(firm, quick))
    hangs = [receiver.hang() for _ in range(10)]
    firm.deals(10, firm.offer)

    with Callers() as one_machine, Callers() as another:
        tick(one_machine.start)
        tick(another.start)
        wait_until(lambda: len(quick.received) == 10 and len(receiver.received) >= 4)
        assert firm.all(Job).filter(status="running", dependency=endpoint.dependency).count() == 4
        for hang in hangs:
            hang.release()
    drain()

    assert len(receiver.received) == 10


@pytest.mark.parametrize(("switch", "tasks"), [("reduced", 1), ("stopped", 0), ("outbound", 1)])
def test_calls_wait_while_sending_is_switched_off(
    firm, endpoint, receiver, settings, switch, tasks
):
    def set_to(operation):
        settings.OUTBOUND = operation != "outbound"
        firm.company.operation = operation if settings.OUTBOUND else "normal"
        firm.company.save()

    hook_rule(firm, endpoint)
    firm.rule(delay="now")
    set_to(switch)
    firm.deal("Roof", firm.offer)
    drain()
    assert (receiver.received, len(firm.tasks())) == ([], tasks)
    assert firm.all(Job).first().attempts == 0

    set_to("normal")
    drain()
    assert (receiver.messages(), len(firm.tasks())) == (["Roof"], 1)
