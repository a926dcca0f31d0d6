"""Erasing changes another record only if a person has chosen it."""

import pytest

from firmspace.billing.services import documents
from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.crm.services import constants, contacts, deals, notes, tasks
from firmspace.events.models import Change, Event
from firmspace.mail.models import Message
from firmspace.privacy.erasing import erase
from firmspace.privacy.mentions import mentions_of
from firmspace.privacy.person.subject import Subject
from rules.engine.sweep import drain
from rules.models import Rule
from tests.api.client import Api
from tests.billing import draft, issued


@pytest.fixture
def stray(firm):
    return firm.contact("Weiß Bau", address="Musterweg 5\nMusterstadt")


@pytest.fixture
def customer(firm):
    return firm.contact("Hans Beispiel", organisation="Weiß Bau")


def keys(firm, contact):
    return [mention.holder.key for mention in mentions_of(Subject(firm.company, contact.pk))]


def test_another_customer_keeps_his_records_and_his_next_invoice_its_address(firm, stray, customer):
    notes.create(firm.actor, contact=customer, body="Site at Musterweg 5")
    firm.deal("Hall for Weiß Bau", contact=customer)
    tasks.create(firm.actor, title="Call Weiß Bau")
    firm.rule(name="Only Weiß Bau")
    invoice = draft(firm, contact=customer)
    others = [firm.all(Contact).filter(pk=customer.pk), *map(firm.all, (Note, Deal, Task, Rule))]
    others += [firm.all(Event).exclude(contact_id=stray.pk)]
    others += [firm.all(Change).exclude(record_type="contact", record_id=stray.pk)]
    before = [list(rows.values()) for rows in others]

    erase(firm.actor, stray.pk)

    assert [list(rows.values()) for rows in others] == before
    assert documents.mark_sent(firm.actor, invoice).letterhead["recipient"].startswith("Weiß Bau")


def test_another_customers_waiting_job_keeps_its_words(clock, firm, stray, customer):
    firm.rule(message="Visit {{ customer.organisation }}")
    firm.deal(stage=firm.offer, contact=customer)
    erase(firm.actor, stray.pk)
    clock.advance(hours=1)
    drain()
    assert firm.tasks() == ["Visit Weiß Bau"]


def test_what_rules_wrote_on_a_deal_that_is_now_anothers_stays(firm, stray, customer):
    for action in ("create_task", "add_note"):
        firm.rule(action=action, delay="now", message="Measure at {{ customer.name }}")
    deal = firm.deal(stage=firm.offer, contact=stray)
    deals.update(firm.actor, deal, contact=customer)

    left = erase(firm.actor, stray.pk).left

    assert deal.tasks.get().title == deal.notes.get().body == "Measure at Weiß Bau"
    assert {"task", "note"} <= {mention.holder.kind for mention in left}


def test_the_page_lists_them_and_changes_only_what_is_ticked(firm, stray, customer, owner_client):
    note = notes.create(firm.actor, contact=customer, body="<b>Site</b> at Musterweg 5, left")
    path = f"/contacts/{stray.pk}/erase/"
    page = owner_client.get(path).text
    assert "&lt;b&gt;Site&lt;/b&gt; at <mark>Musterweg 5</mark>, left" in page
    assert "Organisation: <mark>Weiß Bau</mark>" in page
    assert "Contact “Hans Beispiel”" in page and f'href="/contacts/{customer.pk}/"' in page

    page = owner_client.post(path, {"also": f"note:{note.pk}"}, follow=True).text

    assert "2 mentions in other records were left" in page  # the contact, and its event
    assert firm.all(Note).get().body == "<b>Site</b> at […], left"
    assert "Musterweg" not in str(list(firm.all(Change).values()))
    assert firm.all(Contact).get().organisation == "Weiß Bau"


def test_a_name_that_is_only_in_a_records_history_is_listed_too(firm, stray, owner_client):
    edited = notes.update(firm.actor, notes.create(firm.actor, body="Weiß Bau"), body="Someone")
    notes.delete(firm.actor, deleted := notes.create(firm.actor, body="Ask Weiß Bau"))
    constant = constants.create(firm.actor, name="partner", value="Weiß Bau")
    page = owner_client.get(f"/contacts/{stray.pk}/erase/").text
    assert page.count("only in its history") == 2 and "Note (deleted)" in page
    assert f"/admin/companies/constant/{constant.pk}/change/" in page
    chosen = [f"constant:{constant.pk}", f"note:{edited.pk}", f"note:{deleted.pk}"]
    assert keys(firm, stray) == chosen

    assert erase(firm.actor, stray.pk, chosen).left == []

    assert "Weiß" not in str(list(firm.all(Change).values()))


def test_a_double_is_listed_and_keeps_a_valid_address_if_chosen(firm):
    person, double = (firm.contact(name, email="ina@client.example") for name in ("Ina", "I."))
    assert f"contact:{double.pk}" in keys(firm, person)
    erase(firm.actor, person.pk, keys(firm, person))
    assert firm.all(Contact).values_list("name", "email").get() == ("I.", "")


def test_an_issued_invoice_of_another_is_not_offered(firm, stray, customer):
    invoice = issued(firm, contact=customer)
    assert f"document:{invoice.pk}" not in keys(firm, stray)
    erase(firm.actor, stray.pk, [f"document:{invoice.pk}"])
    invoice.refresh_from_db()
    assert "Weiß Bau" in invoice.letterhead["recipient"]


def test_their_mail_from_before_they_were_a_contact_is_theirs(firm):
    for sender in ("Ina@client.example", "bo@client.example"):
        Message.objects.create(company=firm.company, kind="received", sender=sender, body="Hello")
    assert erase(firm.actor, firm.contact(email="ina@client.example").pk).left == []
    assert [message.body for message in firm.all(Message)] == ["[…]", "Hello"]


@pytest.mark.parametrize("deleted_before", [False, True])
def test_the_api_tells_what_it_leaves_and_takes_a_choice(firm, stray, deleted_before):
    first, second = (tasks.create(firm.actor, title="Call Weiß Bau") for _ in range(2))
    if deleted_before:
        contacts.delete(firm.actor, stray)
    api, told = Api(firm), {"key": f"task:{second.pk}", "link": f"/tasks/{second.pk}/edit/"}
    assert api.get(f"contacts/{stray.pk}/mentions").json()["items"][1:] == [told]

    assert api.post(f"contacts/{stray.pk}/erase?also=task:{first.pk}").json()["left"] == [told]

    assert firm.tasks() == ["Call […]", "Call Weiß Bau"]
