"""Case 73: no poll has seen the change, and the job still knows of it."""

from unittest.mock import Mock

import pytest

from firmspace.connectors.services import crm_connections
from firmspace.web import waiting
from rules.engine.executors.fresh_look import look_for_awaiting
from rules.engine.sweep import drain
from rules.models import Job, Review
from tests.api.client import Api
from tests.rules.workflows import building
from tests.servers.model import call


@pytest.fixture
def offers(pair, crm):
    """Makes so many deals enter Offer over there, and a poll see that."""

    def make(count=1, **values):
        ids = crm.fill(deals=count, **values)
        pair.sync()
        pair.clock.advance(seconds=1)
        for each in ids:
            crm.move(each, "Offer")
        pair.sync()
        return ids

    pair.start()
    return make


def test_73_a_deal_won_two_seconds_before_is_skipped(pair, crm, offers, clock):
    pair.notify_rule()
    _open, won = offers(2)
    clock.advance(minutes=59, seconds=58)
    crm.win(won)
    clock.advance(seconds=2)
    pair.work()
    assert sorted(pair.lines()) == [("ok", ""), ("skipped", "left_stage")]


def test_the_records_of_many_jobs_are_read_together(pair, crm, offers, clock):
    pair.notify_rule()
    offers(150)
    clock.advance(hours=1)
    pair.sync()
    crm.calls.clear()
    assert pair.work()["succeeded"] == 150
    assert 2 <= len(crm.calls) <= 4  # HubSpot names a deal's contacts in a second call


def test_a_look_does_not_last(pair, crm, firm, offers, clock):
    pair.notify_rule()
    [deal] = offers()
    clock.advance(hours=1)
    drain(firm.company)
    assert look_for_awaiting(firm.company) == 1
    clock.advance(seconds=31)
    crm.win(deal)
    pair.work()
    assert pair.lines() == [("skipped", "left_stage")]


def test_no_mail_goes_to_someone_who_has_just_opted_out(pair, crm, offers, mailbox, mail_server):
    pair.firm.rule(action="send_email")
    person = crm.add_contact(name="Ina Sample", email="ina@client.example")
    offers(contact_id=person)
    pair.clock.advance(hours=1)
    crm.change("contact", person, email_opt_out=True)
    pair.work()
    assert pair.lines() == [("error", "opted_out")]
    assert not mail_server.received


def test_the_look_follows_a_deal_to_its_new_customer(pair, crm, offers, mailbox, mail_server):
    pair.firm.rule(action="send_email")
    person = crm.add_contact(name="Ina Sample", email="ina@client.example")
    [deal] = offers()
    pair.clock.advance(hours=1)
    crm.change("deal", deal, contact_id=person)
    crm.change("contact", person, email_opt_out=True)
    pair.work()
    assert (pair.lines(), mail_server.received) == ([("error", "opted_out")], [])


def test_an_approved_job_looks_again(pair, crm, firm, offers, clock):
    pair.notify_rule(mode="review")
    [deal] = offers()
    clock.advance(hours=1)
    pair.work()
    clock.advance(seconds=5)
    crm.win(deal)
    review = firm.all(Review).get()
    answer = Api(firm).post(f"reviews/{review.pk}/approve", {"fingerprint": review.fingerprint})
    assert answer.status_code == 200
    pair.work()
    assert pair.lines()[-1] == ("skipped", "left_stage")


def test_each_step_of_a_workflow_looks(pair, crm, firm, offers, clock):
    steps = [building.task("first"), building.task("second", delay="1h")]
    building.workflow(firm, *steps)
    [deal] = offers()
    pair.work()
    clock.advance(hours=1)
    crm.win(deal)
    pair.work()
    assert len(firm.tasks()) == 1 and pair.lines()[-1] == ("skipped", "left_stage")


def test_an_ai_step_looks_after_the_model_has_answered(pair, crm, firm, offers, model, monkeypatch):
    firm.rule(action="ai", delay="now", params={"tools": ["add_note"]})
    [deal] = offers()
    model.script(call("add_note", body="Call them", deal_id=pair.ours("deal", deal).pk))
    answer = model.answer

    def win_meanwhile(*request):
        crm.win(deal)
        return answer(*request)

    monkeypatch.setattr(model, "answer", win_meanwhile)
    pair.work()
    assert pair.lines() == [("skipped", "left_stage")] and len(model.received) == 1


@pytest.mark.parametrize("key", [None, "a key"])
def test_an_external_worker_gets_only_what_still_holds(pair, crm, firm, offers, clock, key):
    firm.rule(action="external", params={"topic": "print"})
    _open, won = offers(2)
    clock.advance(hours=1)
    crm.win(won)
    reply = Api(firm).post("work/claim", {"topic": "print", "limit": 5}, key=key)
    assert reply.json()["count"] == 1 and pair.lines() == [("skipped", "left_stage")]


def test_a_claim_that_may_not_wait_hands_out_nothing_unchecked(pair, crm, firm, offers, clock):
    firm.rule(action="external", params={"topic": "print"})
    offers()
    clock.advance(hours=1)
    calls, api = len(crm.calls), Api(firm)
    api.client.defaults[waiting.ROOM] = Mock(enter=lambda company_id: False)

    assert api.post("work/claim", {"topic": "print"}).json()["count"] == 0
    assert len(crm.calls) == calls and pair.connection.dependency.fault == ""
    assert Api(firm).post("work/claim", {"topic": "print"}).json()["count"] == 1


def test_waiting_jobs_go_on_after_a_disconnection(pair, crm, firm, offers):
    pair.notify_rule(delay="now")
    offers()
    crm.revoke()
    pair.work()
    assert firm.all(Job).get().awaits_look
    crm_connections.delete(firm.actor, pair.connection)
    pair.work()
    assert pair.lines() == [("ok", "")]
