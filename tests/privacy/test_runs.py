"""A run carries what it has heard from step to step."""

import pytest

from firmspace.core.text import ERASED
from firmspace.crm.models import Contact
from firmspace.crm.services import deals
from firmspace.privacy.erasing import erase
from firmspace.privacy.mentions import mentions_of
from firmspace.privacy.person.subject import Subject
from rules.engine.sweep import drain
from rules.models import Run, Signal
from tests.api.client import Api
from tests.privacy.test_erasing import found
from tests.privacy.test_exporting import exported
from tests.rules.workflows.building import (
    at_least,
    branch,
    offer,
    reply,
    runs,
    task,
    wait,
    workflow,
)

SECRET = "I am allergic to cats"
STOPPED = [("stopped", "stopped_by_hand")]


@pytest.fixture
def person(firm, clock):
    return firm.contact("Zoë Quandtberg", email="zq@example.org")


def listening(firm):
    later = task("later", "About {{ steps.reply.message.subject }}", delay="1d")
    return workflow(firm, wait("reply", then=[branch("size", at_least(0)), later]))


def nothing_more_happens(firm, clock, client):
    clock.advance(days=5)
    drain()
    assert firm.tasks() == []
    for run in firm.all(Run):
        assert client.get(run.get_absolute_url()).status_code == 200
        for job in run.jobs.all():
            assert client.get(f"/jobs/{job.pk}/").status_code == 200


def test_their_run_stops_and_forgets_what_it_has_heard(firm, person, clock, owner_client):
    listening(firm)
    reply(firm, firm.deal(stage=firm.offer, contact=person, amount=7), SECRET)
    text = exported(owner_client, person).partition("Series of automatic steps")[2]
    assert "Name Offer follow-up Status Under way" in text and f"Subject {SECRET}" in text
    assert firm.all(Signal) and "allergic" in str(firm.all(Run).get().outputs)

    assert erase(firm.actor, person.pk).left == []

    assert (found(), runs(firm)) == ([], STOPPED)
    nothing_more_happens(firm, clock, owner_client)


def test_also_a_run_whose_deal_has_since_gained_another_customer(firm, person, clock, owner_client):
    second = wait("again", then=[task("later", "{{ steps.reply.message.subject }}", delay="1d")])
    workflow(firm, wait("reply", then=[second]))
    deal = firm.deal(stage=firm.offer, contact=person)
    reply(firm, deal, SECRET)
    clock.advance(hours=1)
    other = firm.contact("Bo Anders", email="bo@example.org")
    reply(firm, deals.update(firm.actor, deal, contact=other))
    assert firm.all(Run).get().contact_id == other.pk

    erase(firm.actor, person.pk)

    assert (found(), runs(firm)) == ([], STOPPED)
    nothing_more_happens(firm, clock, owner_client)


def test_also_anothers_run_that_their_mail_has_woken(firm, person, clock, owner_client):
    listening(firm)
    deal = offer(firm, amount=7)
    deal.contact = person  # they write about it, and are not its customer
    reply(firm, deal, SECRET)

    erase(firm.actor, person.pk)

    assert (found(), runs(firm)) == ([], STOPPED)
    nothing_more_happens(firm, clock, owner_client)


def test_also_the_inquiry_from_which_a_later_step_has_made_them(firm, clock, owner_client):
    values = {"customer.email": "{{ data.email }}", "customer.name": "{{ data.name }}"}
    find = {"key": "find", "action": "upsert_contact", "params": {"values": values}, "delay": "1h"}
    steps = wait("first", timeout="1h"), find, task("later", delay="1d")
    workflow(firm, *steps, trigger="custom.inquiry")
    data = {"name": "Zoë Quandtberg", "email": "zq@example.org", "text": SECRET}
    event = {"specversion": "1.0", "id": "1", "source": "site", "type": "inquiry", "data": data}
    assert Api(firm).post("events", event).status_code == 202
    for _ in range(3):
        drain()
        clock.advance(hours=1)

    erase(firm.actor, firm.all(Contact).get().pk)

    assert (found(), runs(firm)) == ([], STOPPED)
    nothing_more_happens(firm, clock, owner_client)


def test_anothers_run_that_only_names_them_goes_on_without_the_name(firm, person, clock):
    listening(firm)
    deal = offer(firm, amount=7)
    reply(firm, deal, "Ask Zoë Quandtberg")
    keys = [mention.holder.key for mention in mentions_of(Subject(firm.company, person.pk))]
    assert f"jobs_of_contact:{deal.contact_id}" in keys

    erase(firm.actor, person.pk, keys)
    clock.advance(days=1)
    drain()

    assert (found(), runs(firm)) == ([], [("finished", "")])
    assert firm.tasks() == [f"About Ask {ERASED}"]
