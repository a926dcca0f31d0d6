"""The mail of an incomplete invoice, through its job to a real mail server."""

import pytest

from firmspace.billing import daily
from firmspace.billing.models import Document
from firmspace.billing.services import documents, recurring_invoices
from firmspace.companies.configuration import configure
from firmspace.crm.models import Notification
from firmspace.crm.services import contacts
from firmspace.runtime.periodic import PeriodicTasks
from rules.approvals import answering
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.inbox.mending import release_mended_invoices
from rules.models import Incident, Job, Review
from tests.api.client import Api
from tests.billing import at_once, customer, line, now, pay
from tests.billing.invoicing import ADDRESS, describe, embedded, in_germany, invoice_to, text_of
from tests.refusals import refused

TAXED = [line(tax_rate="19")]


@pytest.fixture(autouse=True)
def _german(firm, mailbox, clock):
    in_germany(firm)


def held(firm, **values):
    invoice = documents.send(firm.actor, invoice_to(firm, **{"address": ""} | values))
    drain()
    return invoice


def go_on():
    PeriodicTasks().run_due()
    drain()


def by_button(firm, client):
    client.post(f"/documents/{invoice_to(firm, address='').pk}/act/", {"act": "send"})


def by_api(firm, client):
    api = Api(firm)
    invoice = api.create("documents", kind="invoice", contact_id=customer(firm).pk, lines=TAXED)
    assert api.post(f"documents/{invoice['id']}/send").status_code == 200


def by_recurring_invoice(firm, client):
    plan = {"start_date": firm.company.today(), "every": "month", "send": True}
    recurring_invoices.create(firm.actor, contact=customer(firm), lines=TAXED, **plan)
    daily.create_recurring_invoices(firm.company)


def by_rule(firm, client):
    firm.rule(trigger="invoice.created", action="send_document", message="", delay="now")
    invoice_to(firm, address="")


@pytest.mark.parametrize("ask", [by_button, by_api, by_recurring_invoice, by_rule])
def test_it_waits_for_a_person_and_goes_once_when_mended(
    firm, owner_client, mail_server, clock, ask
):
    ask(firm, owner_client)
    drain()
    go_on()
    invoice, incident = firm.all(Document).get(), firm.all(Incident).get()
    assert (mail_server.received, invoice.status) == ([], "draft")
    told = firm.all(Notification).get()
    assert "INV-0001 is incomplete" in told.body and "customer's address needs" in told.body
    assert f'href="{invoice.get_absolute_url()}"' in owner_client.get(told.link).text
    page = owner_client.get(invoice.get_absolute_url()).text
    assert "It goes out by itself" in page and f"/contacts/{invoice.contact_id}/edit/" in page

    clock.advance(days=1)
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    go_on()
    go_on()

    [mail] = mail_server.received
    file = next(mail.parsed.iter_attachments()).get_content()
    assert "54321 Exampleton" in text_of(file) and b"Exampleton" in embedded(file)
    assert (now(invoice).status, invoice.issue_date) == ("sent", firm.company.today())
    assert str(invoice.service_date) == "2027-03-01"
    assert now(incident).closed_at


def test_half_a_mend_is_not_enough_and_trying_again_says_what_is_left(firm, mail_server):
    describe(firm, tax_number="")
    invoice = held(firm)
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    assert release_mended_invoices() == 0
    by_hand.retry(firm.actor, firm.all(Job).get())
    drain()
    message = firm.all(Incident).get(closed_at=None).message
    assert message.endswith("has not been sent. Your tax number or VAT id is missing.")

    describe(firm, tax_number="00/1")
    by_hand.retry(firm.actor, firm.all(Job).get())
    drain()
    assert len(mail_server.received) == 1


@pytest.mark.each_database
def test_all_who_release_it_at_once_send_one_mail(firm, mail_server):
    invoice = held(firm)
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    acts = [release_mended_invoices] * 2 + [lambda: documents.send(firm.actor, invoice)] * 2
    at_once(4, lambda: acts.pop()())
    drain()
    go_on()
    assert (len(mail_server.received), firm.all(Incident).filter(closed_at=None).count()) == (1, 0)


@pytest.mark.parametrize("act", [documents.cancel, documents.mark_sent, documents.delete])
def test_one_that_is_settled_otherwise_never_goes_and_leaves_the_inbox(firm, mail_server, act):
    invoice = held(firm)
    act(firm.actor, invoice)
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    go_on()
    assert (mail_server.received, bool(firm.all(Incident).get().closed_at)) == ([], True)


def test_one_that_was_discarded_stays_unsent(firm, mail_server):
    invoice = held(firm)
    by_hand.cancel(firm.actor, firm.all(Job).get())
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    go_on()
    assert mail_server.received == []


def test_one_that_is_mended_days_later_asks_first(firm, mail_server, clock):
    invoice = held(firm)
    clock.advance(days=3)
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    go_on()
    review = firm.all(Review).get()
    assert (review.reason, mail_server.received) == ("late", [])
    answering.approve(firm.actor, {review.pk: review.fingerprint})
    drain()
    assert len(mail_server.received) == 1


def test_one_that_was_paid_first_can_be_completed_but_not_changed(firm, mail_server):
    invoice = invoice_to(firm, address="", lines=[line()])
    pay(firm, invoice, 1000)
    documents.send(firm.actor, invoice)
    drain()
    assert refused(documents.update, firm.actor, invoice, note="x") == {"__all__": "locked"}
    documents.update(firm.actor, invoice, tax_reason="zero_rated")
    contacts.update(firm.actor, invoice.contact, address=ADDRESS)
    go_on()
    assert (len(mail_server.received), now(invoice).total) == (1, 1000)
    assert refused(documents.update, firm.actor, invoice, tax_reason="") == {"__all__": "locked"}


def test_a_copy_a_quote_and_a_small_amount_are_not_held(firm, mail_server, owner_client):
    copy = documents.mark_sent(firm.actor, invoice_to(firm, address=""))
    documents.send(firm.actor, copy, again=True)
    held(firm, kind="quote")
    small = held(firm, lines=[line("100", tax_rate="19")])
    assert len(mail_server.received) == 3
    assert "was issued without all" in owner_client.get(copy.get_absolute_url()).text
    page = owner_client.get(small.get_absolute_url()).text
    assert "a plain one" in page and "address needs a street" in page and "German law" not in page


@pytest.mark.parametrize(
    ("country", "language", "mails"), [("", "de", 0), ("", "en", 1), ("AT", "de", 1)]
)
def test_without_a_country_the_language_decides(firm, mail_server, country, language, mails):
    configure(firm.actor, country=country, language=language)
    firm.company.refresh_from_db()
    held(firm)
    assert len(mail_server.received) == mails
