"""Cases 78 and 79, and records that cannot be read."""

import pytest
from cryptography.fernet import Fernet
from django.core import serializers

from firmspace.connectors.models import Link
from firmspace.connectors.services import crm_connections
from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import deals, pipelines, stages
from firmspace.outbound.secrets import encrypt_again
from firmspace.privacy.erasing import erase
from firmspace.privacy.exporting import export
from firmspace.privacy.person.subject import Subject
from rules.inbox.outages import keep_incidents_true
from rules.models import Job


def poll_through_all_kinds(pair):
    for _kind in range(3):
        pair.clock.advance(minutes=1)
        pair.sync()


@pytest.fixture
def offer(pair, crm):
    """A linked deal with a job that is due."""
    deal = crm.add_deal(title="Roof")
    pair.start()
    pair.notify_rule(delay="now")
    crm.move(deal, "Offer")
    pair.sync()
    return deal


@pytest.mark.parametrize("trouble", ["revoke", "use_up_budget"])
def test_78_one_incident_while_jobs_wait(pair, crm, firm, offer, clock, trouble, owner_client):
    getattr(crm, trouble)()
    for _round in range(3):
        assert pair.sync()["error"]
        pair.work()
        keep_incidents_true()
        clock.advance(minutes=1)

    job = firm.all(Job).get()
    assert len(pair.incidents()) == 1 and (job.status, job.attempts) == ("queued", 0)
    assert pair.ours("deal", offer) and pair.connection.state.errors
    assert "the record cannot be checked in" in owner_client.get(f"/jobs/{job.pk}/").text

    crm.restore()
    clock.advance(days=1)
    crm_connections.update(firm.actor, pair.connection, token=crm.token)
    pair.sync()
    pair.work()
    keep_incidents_true()
    assert pair.lines() == [("ok", "")] and pair.incidents() == []


def test_an_outage_is_an_incident_without_any_job_and_ends_by_itself(pair, crm, clock):
    pair.start()
    crm.script(*[503] * 5)
    for _poll in range(5):
        pair.sync()
    keep_incidents_true()
    assert [incident.outage for incident in pair.incidents()] == [True]
    clock.advance(minutes=1)
    assert pair.sync()["error"] == "" and pair.incidents() == []


def test_jobs_that_wait_for_the_crm_hold_up_no_others(pair, crm, firm):
    ids = crm.fill(deals=30)
    pair.start()
    pair.notify_rule(delay="now")
    for each in ids:
        crm.move(each, "Offer")
    pair.sync()
    crm.revoke()
    own = pipelines.create(firm.actor, name="Only here")
    stage = stages.create(firm.actor, name="Here", pipeline=own)
    pair.notify_rule(stage=stage, delay="1m")
    firm.deal(stage=stage)
    pair.clock.advance(minutes=1)
    pair.work()
    assert pair.lines() == [("ok", "")]


def test_a_token_for_another_account_deletes_nothing(pair, crm, firm, offer):
    crm.account_id += 1
    crm.records["deal"].clear()
    crm_connections.update(firm.actor, pair.connection, token=crm.token)
    pair.work()
    assert "another account" in pair.sync()["error"]
    assert pair.ours("deal", offer) and firm.jobs() == ["queued"]


def test_the_token_is_encrypted_and_outlasts_a_change_of_keys(pair, crm, settings):
    old, new = (Fernet.generate_key().decode() for _key in range(2))
    settings.ENCRYPTION_KEYS = [old]
    pair.start()
    assert crm.token not in pair.connection.token
    settings.ENCRYPTION_KEYS = [new, old]
    encrypt_again()
    settings.ENCRYPTION_KEYS = [new]
    assert pair.sync()["error"] == ""
    settings.ENCRYPTION_KEYS = [old]
    assert "encryption key is missing" in pair.sync()["error"]


def test_79_the_jobs_of_a_deleted_deal_are_skipped(pair, crm, firm):
    pair.start()
    pair.notify_rule()
    pair.notify_rule(trigger="deal.created")
    deal = crm.add_deal(stage_id=crm.stages["Offer"])
    pair.sync()
    pair.clock.advance(hours=1)
    crm.delete("deal", deal)
    pair.work()
    assert pair.lines() == [("skipped", "record_deleted")] * 2
    assert not firm.all(Deal).exists() and pair.incidents() == []

    pair.clock.advance(minutes=1)
    crm.change("deal", deal, deleted=False)
    pair.sync()
    assert pair.ours("deal", deal) and firm.jobs() == ["skipped"] * 2


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_task_outlasts_its_deal_while_the_crm_has_it(pair, crm, is_merged):
    deal, heir = crm.add_deal(), crm.add_deal()
    task = crm.add_task(deal_id=deal)
    pair.start()
    if is_merged:
        crm.merge("deal", deal, heir)
    else:
        crm.delete("deal", deal)
        poll_through_all_kinds(pair)
        crm.change("deal", deal, deleted=False)
    poll_through_all_kinds(pair)
    poll_through_all_kinds(pair)

    assert pair.ours("task", task).deal_id == pair.ours("deal", heir if is_merged else deal).pk
    assert crm.writes == []


def test_79_merged_records_leave_one(pair, crm, firm):
    ina, double = (crm.add_contact(name=name) for name in ("Ina Sample", "I. Sample"))
    roof, again = crm.add_deal(contact_id=double), crm.add_deal()
    pair.start()
    pair.notify_rule()
    crm.move(again, "Offer")
    pair.sync()
    pair.clock.advance(hours=1)
    crm.merge("contact", double, ina)
    crm.merge("deal", again, roof)
    pair.work()
    poll_through_all_kinds(pair)
    assert pair.lines() == [("skipped", "record_deleted")]
    assert firm.all(Deal).get().contact == firm.all(Contact).get() == pair.ours("contact", ina)


def test_79_an_erased_person_does_not_come_back(pair, crm, firm):
    person = crm.add_contact(name="Ina Quellmalz", email="quellmalz@client.example")
    deal = crm.add_deal(title="Roof for Ina Quellmalz", contact_id=person)
    task = crm.add_task(title="Call Ina Quellmalz", details="She is ill", deal_id=deal)
    pair.start()
    contact = pair.ours("contact", person)
    assert pair.link("contact", person).remote_url in export(Subject(firm.company, contact.pk)).text

    erase(firm.actor, contact.pk)
    crm.change("contact", person, phone="030 1")
    crm.change("deal", deal, title="New roof for Ina Quellmalz", stage_id=crm.stages["Offer"])
    crm.change("task", task, details="She is ill again", done=True)
    poll_through_all_kinds(pair)

    assert not firm.all(Contact).exists()
    assert pair.ours("deal", deal).stage == firm.offer and pair.ours("task", task).done
    kept = [*firm.all(Link), pair.ours("deal", deal), pair.ours("task", task)]
    text = serializers.serialize("json", kept).lower()
    assert "quellmalz" not in text and "is ill" not in text


def test_a_copy_that_was_deleted_here_stays_deleted(pair, crm, firm, offer):
    deals.delete(firm.actor, pair.ours("deal", offer))
    crm.change("deal", offer, title="Still there")
    poll_through_all_kinds(pair)
    assert not firm.all(Deal).exists()


def test_an_unreadable_record_is_named_and_stops_no_other(pair, crm, firm, offer, owner_client):
    pair.clock.advance(minutes=1)
    crm.garble("deal", offer)
    other = crm.add_deal(stage_id=crm.stages["Offer"])
    pair.sync()
    pair.work()

    [incident] = pair.incidents()
    link = pair.link("deal", offer)
    assert f"Deal {offer}" in incident.message and link.sync_status == "failed"
    assert link.remote_url in owner_client.get(incident.get_absolute_url()).text
    assert pair.ours("deal", other) and firm.jobs() == ["queued", "succeeded"]

    pair.clock.advance(minutes=1)
    crm.mend("deal", offer)
    pair.sync()
    pair.work()
    assert pair.incidents() == [] and firm.jobs() == ["succeeded"] * 2


def test_odd_values_are_made_to_fit(pair, crm):
    person = crm.add_contact(name="Ina\x00 Sample", email="not an address")
    long, huge = crm.add_deal(title="x" * 400), crm.add_deal(amount=10**13)
    pair.start()
    assert pair.ours("contact", person).email == "" and len(pair.ours("deal", long).title) == 300
    assert "twelve digits" in pair.link("deal", huge).problem and not pair.ours("deal", huge)
