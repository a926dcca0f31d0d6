"""A mailbox or CRM that hangs holds up no other company. Here it hangs until the test ends."""

from threading import Event

import pytest
from django.core.management import call_command
from django.utils import timezone

from firmspace.runtime import crm_sync, mail_reading, periodic
from firmspace.runtime.readers import STANDING
from rules.models import Job
from tests.connectors.pairing import Pair
from tests.rules.outside.test_interference import elsewhere
from tests.servers.crms import STAND_INS
from tests.servers.programs import wait_until


class Silence:
    """Stands in for a reading, which never ends for one company."""

    def __init__(self, firm):
        self.company_id, self.asked, self.over = firm.company.pk, [], Event()

    def __call__(self, source, *seconds):
        self.asked.append(company_id := getattr(source, "company_id", source.pk))
        if company_id == self.company_id:
            self.over.wait(120)
        return 0


@pytest.fixture
def silence(firm, monkeypatch):
    monkeypatch.setattr(periodic, "PAUSE", 0.02)
    monkeypatch.setattr(periodic, "GRACE_FOR_LONG_TASKS", 0)
    monkeypatch.setattr(periodic, "SHORT_TASKS", {})
    monkeypatch.delitem(periodic.LONG_TASKS, periodic.start_daily_runs)  # it reads mail too
    yield (silence := Silence(firm))
    silence.over.set()
    for readers in STANDING:
        readers.wait()


def connect(firm, network, clock):
    crm = network.start(STAND_INS["pipedrive"](network.authority))
    Pair(firm, "pipedrive", crm, clock).connect()


def test_silent_mailboxes_leave_a_reader_for_others(
    firm, outsider, network, mail_server, silence, monkeypatch
):
    monkeypatch.setattr(mail_reading, "sync", silence)
    for number, owner in enumerate([firm] * 6 + [outsider]):
        where = {"imap_host": "127.0.0.1", "imap_port": mail_server.port}
        network.mailbox(owner, mail_server, address=f"box{number}@example.org", **where)
    with periodic.running_periodic_tasks():
        wait_until(lambda: outsider.company.pk in silence.asked, 30)
    assert silence.asked.count(firm.company.pk) <= 4


def test_a_silent_crm_delays_no_later_look_of_another_company(firm, outsider, silence, monkeypatch):
    def await_a_look(firm):
        firm.rule()
        firm.deal(stage=firm.offer)
        firm.all(Job).update(awaits_look=True, run_at=timezone.now())

    monkeypatch.setattr(crm_sync, "look_for_awaiting", silence)
    await_a_look(firm)
    with periodic.running_periodic_tasks():
        wait_until(lambda: silence.asked)
        await_a_look(outsider)
        wait_until(lambda: outsider.company.pk in silence.asked, 30)
    assert silence.asked.count(firm.company.pk) == 1


def test_a_sweep_runs_the_jobs_beside_a_silent_crm(
    firm, outsider, network, clock, silence, monkeypatch
):
    monkeypatch.setattr(crm_sync, "poll", silence)
    monkeypatch.setattr(crm_sync, "PATIENCE", 0)
    connect(firm, network, clock)
    outsider.rule()
    outsider.deal(stage=outsider.offer)
    clock.advance(hours=1)

    def break_the_silence():
        try:
            return wait_until(lambda: silence.asked and outsider.jobs() == ["succeeded"], 30)
        finally:
            silence.over.set()

    watching = elsewhere(break_the_silence)
    call_command("sweep")
    assert watching.result()
