"""Companies share the callers. The calls here hang for longer than any test waits."""

from concurrent.futures import wait
from contextlib import contextmanager

import pytest

from firmspace.outbound import https
from rules.engine.executors import callers as callers_module, lane_turn, lane_worker, outside
from rules.engine.executors.callers import Callers
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.engine.sweep import drain, sweep, tick
from rules.models import Job
from tests.firm import Firm
from tests.rules.outside import hook_rule, mail_rule, offers
from tests.rules.outside.test_interference import elsewhere
from tests.servers.programs import wait_until
from tests.servers.scripted import Hang


@pytest.fixture
def silent(network, monkeypatch):
    monkeypatch.setattr(https, "CALL_SECONDS", 300)
    receiver = network.receiver()
    receiver.default = Hang()
    return receiver


@contextmanager
def callers_beside(silent):
    with Callers() as callers:
        try:
            yield callers
        finally:
            silent.default.release()


def call_endpoints(firm, network, receiver, count, deals=1):
    for _ in range(count):
        hook_rule(firm, network.endpoint(firm, receiver))
    firm.deals(deals, firm.offer)


def test_forty_endpoints_that_hang_delay_no_other_company(
    firm, outsider, network, silent, receiver, mail_server
):
    call_endpoints(firm, network, silent, 40)
    hook_rule(outsider, network.endpoint(outsider, receiver))
    network.mailbox(outsider, mail_server)
    mail_rule(outsider)
    with callers_beside(silent) as callers:
        tick(callers.start)
        silent.wait_for(32)  # a company that is alone has every place
        offers(outsider, "a")
        tick(callers.start)
        wait_until(lambda: outsider.jobs() == ["succeeded"] * 2, 30)
        assert len(silent.received) == 32
    assert firm.jobs() == ["succeeded"] * 40


def test_nor_do_they_in_a_sweep(firm, outsider, network, silent, receiver):
    for stuck in (firm, outsider):
        call_endpoints(stuck, network, silent, 20)
    call_endpoints(third := Firm("third"), network, receiver, 1)
    swept = elsewhere(sweep)
    try:
        wait_until(lambda: third.jobs() == ["succeeded"], 30)
    finally:
        silent.default.release()
    assert swept.result(60) == {"claimed": 41, "succeeded": 41}


def test_a_backlog_gives_its_thread_to_a_company_that_waits(
    firm, outsider, network, silent, receiver, monkeypatch
):
    monkeypatch.setattr(callers_module, "THREADS", 1)
    call_endpoints(firm, network, silent, 1, deals=8)
    with callers_beside(silent) as callers:
        tick(callers.start)
        silent.wait_for(4)
        call_endpoints(outsider, network, receiver, 1)
        real = lane_turn.monotonic
        for module in (callers_module, lane_turn):
            monkeypatch.setattr(module, "monotonic", lambda: real() + lane_turn.TURN_SECONDS + 1)
        monkeypatch.setattr(lane_worker, "monotonic", lane_turn.monotonic)
        callers.start(*find_lanes(Job.across_companies.last().due_at, outsider.company))
        tick(callers.start)
    assert (len(silent.received), outsider.jobs()) == (4, ["succeeded"])


def test_lanes_that_are_ready_together_share_their_steps(firm, network, receiver, monkeypatch):
    call_endpoints(firm, network, receiver, 3, deals=4)
    sizes, look_at = [], outside.look_at
    monkeypatch.setattr(
        outside, "look_at", lambda some, note: sizes.append(len(some)) or look_at(some, note)
    )
    with Callers() as callers, callers._changed:  # so that the worker finds all three at once
        tick(callers.start)
    assert (sizes, firm.jobs(), drain()) == ([12], ["succeeded"] * 12, {})


def test_busy_lanes_do_not_keep_anothers_answers_from_being_recorded(
    firm, network, silent, monkeypatch
):
    call_endpoints(firm, network, silent, 3, deals=8)
    recorded, success = [], calls.success

    def until_all_have_answered(worker):
        if all(turn.claimed_at for turn in worker.turns.values()):
            silent.default.release()
            wait([call for turn in worker.turns.values() for call in turn.under_way])

    def record(attempts, outputs):
        recorded.append(attempts[0].dependency_id)
        success(attempts, outputs)

    monkeypatch.setattr(lane_worker, "LANES_A_STEP", 1)
    monkeypatch.setattr(lane_worker.LaneWorker, "_wait", until_all_have_answered)
    monkeypatch.setattr(calls, "success", record)
    with Callers() as callers, callers._changed:
        for lane in find_lanes(Job.across_companies.last().due_at):
            callers.start(lane, 8)
    assert len(set(recorded)) == 3
    assert recorded[:3] == recorded[3:]
