"""What a document says about itself and about others, on its page and in its PDF."""

from datetime import date

import pytest

from firmspace.billing.daily import mark_overdue, remind
from firmspace.billing.models import Document, Payment
from firmspace.billing.services import documents, payments
from firmspace.companies.configuration import configure
from firmspace.events.models import Event
from rules.engine.sweep import drain
from tests.admin.pages import Form
from tests.api.client import Api
from tests.billing import customer, draft, issued, line, now, pay
from tests.billing.test_pdf import describe, pages_of
from tests.refusals import refused

APRIL = {"service_date": date(2027, 4, 1), "service_end": date(2027, 4, 30)}
LINE = {f"lines-{name}": value for name, value in line().items()}


@pytest.fixture
def user(clock, firm, owner_client):
    return owner_client


def shown(user, document):
    return user.get(document.get_absolute_url()).text


def copying(user, document, kind="invoice"):
    return Form(user, f"/documents/new/?copy={document.pk}&kind={kind}")


def invoices(firm):
    return firm.all(Document).filter(kind="invoice")


def faults(response, form="form"):
    return {name: e[0].code for name, e in response.context[form].errors.as_data().items()}


def test_an_invoice_from_a_quote(firm, user):
    describe(firm, invoice_note="Thank you for your order.")
    quote = issued(firm, "quote", note="We hope to hear from you.", **APRIL)
    copying(user, quote).submit(**LINE)
    invoice = invoices(firm).get()

    assert (invoice.source, invoice.note) == (quote, "Thank you for your order.")
    assert f'href="{quote.get_absolute_url()}">Quote Q-0001<' in shown(user, invoice)
    assert f'href="{invoice.get_absolute_url()}">Invoice INV-0001<' in shown(user, quote)
    [printed] = pages_of(invoice)
    assert "1 Apr 2027 – 30 Apr 2027" in printed and "Quote Q-0001" in printed
    assert "Invoice INV-0001" in pages_of(quote)[0]
    assert refused(documents.delete, firm.actor, quote) == {"__all__": "invoiced"}


def test_a_second_invoice_takes_a_yes_even_from_a_form_that_was_open_before(firm, user):
    quote = issued(firm, "quote")
    first, second = copying(user, quote), copying(user, quote)
    first.submit(**LINE)

    assert "INV-0001" in user.get(first.path).text
    assert faults(second.submit(**LINE)) == {"again": "invoiced"}
    assert faults(copying(user, quote, "quote").submit(**LINE, kind="invoice")) == {
        "again": "invoiced"
    }
    second.submit(**LINE, again="on")
    assert [invoice.source for invoice in invoices(firm)] == [quote, quote]


def test_the_invoice_of_an_order_counts_for_its_quote_and_that_quotes_contract(firm, user):
    quote = issued(firm, "quote")
    copying(user, quote, "order").submit(**LINE)
    order = firm.all(Document).last()
    copying(user, order, "contract").submit(**LINE)
    contract = firm.all(Document).last()
    copying(user, order, "order").submit(**LINE)
    other_work = firm.all(Document).last()
    copying(user, order).submit(**LINE)

    assert f'href="{quote.get_absolute_url()}">Quote Q-0001<' in shown(user, order)
    assert "INV-0001" in shown(user, quote) and "Write a further invoice" in shown(user, quote)
    assert Api(firm).get(f"documents/{contract.pk}").json()["origin_id"] == quote.pk
    for billed in (quote, contract):
        assert faults(copying(user, billed).submit(**LINE)) == {"again": "invoiced"}
    copying(user, other_work).submit(**LINE)
    assert [invoice.source for invoice in invoices(firm)] == [order, other_work]


def test_a_cancelled_invoice_does_not_count_and_its_copy_takes_its_place(firm, user):
    quote = issued(firm, "quote")
    wrong = documents.cancel(firm.actor, issued(firm, source=quote, contact=quote.contact, **APRIL))
    assert "INV-0001" not in pages_of(quote)[0]

    copying(user, wrong).submit(**LINE)
    right = invoices(firm).last()
    assert (right.number, right.source, right.service_end) == ("INV-0003", quote, date(2027, 4, 30))


def test_a_mere_copy_bills_nothing(firm, user):
    quote = issued(firm, "quote")
    copying(user, issued(firm, source=quote, contact=quote.contact)).submit(**LINE)
    copying(user, quote, "quote").submit(**LINE)
    copying(user, quote, "quote").submit(**LINE, kind="invoice", contact=customer(firm).pk)
    assert [each.source for each in firm.all(Document)[2:]] == [None] * 3


@pytest.mark.parametrize(("term", "due"), [(None, "2027-04-24"), (date(2027, 3, 6), "2027-04-15")])
def test_an_old_draft_that_is_marked_as_sent_has_its_whole_term(firm, clock, term, due):
    invoice = draft(firm, due_date=term)
    clock.advance(days=40)
    documents.mark_sent(firm.actor, invoice)
    mark_overdue(firm.company)

    assert (now(invoice).status, str(invoice.due_date)) == ("sent", due)
    assert (invoice.issue_date, invoice.service_date) == (date(2027, 4, 10), date(2027, 3, 1))


def test_an_old_draft_keeps_its_dates_if_the_customer_has_them(firm, clock, client):
    on_page, by_api, agreed = draft(firm), draft(firm), draft(firm, due_date=date(2027, 6, 1))
    clock.advance(days=40)
    client.force_login(firm.owner)
    assert "due on 24 Apr 2027" in shown(client, on_page)

    client.post(f"/documents/{on_page.pk}/act/", {"act": "mark_sent_as_dated"})
    Api(firm).post(f"documents/{by_api.pk}/mark-sent?keep_dates=true")
    documents.mark_sent(firm.actor, agreed)
    assert {(each.status, each.issue_date) for each in invoices(firm)} == {
        ("sent", date(2027, 3, 1))
    }


def test_a_cancelled_invoice_claims_nothing(firm, user):
    invoice = issued(firm)
    payment = pay(firm, invoice, "400")
    documents.cancel(firm.actor, invoice)

    for text in (shown(user, invoice), pages_of(now(invoice))[0]):
        assert "€400.00" in text
        assert not any(claim in text for claim in ("€600.00", "open again", "15 Mar 2027"))
    payments.delete(firm.actor, payment)
    assert now(invoice).status == "cancelled"


def test_a_part_paid_draft_is_reminded(firm, clock, mailbox, mail_server):
    company = configure(firm.actor, reminder_days=[7])
    untouched, invoice = draft(firm), draft(firm)
    pay(firm, invoice, "400")
    clock.advance(days=21)
    mark_overdue(company)
    remind(company)
    drain()

    assert (now(untouched).status, now(invoice).status, invoice.sent_at) == (
        ("draft", "overdue", None)
    )
    [reminder] = mail_server.received
    assert "€600.00 is still open" in reminder.text


@pytest.mark.parametrize("hand_over", [documents.send, documents.mark_sent])
def test_an_edited_quote_is_not_sent_until_it_is_sent_again(firm, user, mailbox, hand_over):
    quote = issued(firm, "quote")
    assert documents.update(firm.actor, quote, deal=firm.deal()).status == "sent"
    Form(user, f"/documents/{quote.pk}/edit/").submit(**LINE)
    assert now(quote).status == "sent"

    Form(user, f"/documents/{quote.pk}/edit/").submit(**LINE | {"lines-unit_price": "900"})
    assert now(quote).status == "draft"
    assert "Changed since sent" in shown(user, quote) and 'value="delete"' not in shown(user, quote)
    hand_over(firm.actor, quote)
    drain()
    assert now(quote).status == "sent"
    assert firm.all(Event).filter(type="quote.sent").count() == 1


def test_the_pages_refuse_a_due_date_before_the_documents_date(firm, user):
    early = {"contact": customer(firm).pk, "due_date": "2027-02-28", **LINE}
    registered = early | {"number": "X-1", "issue_date": "2027-03-01"}
    existing = draft(firm)
    for path, typed in (("new", early), ("register", registered), (f"{existing.pk}/edit", early)):
        assert faults(Form(user, f"/documents/{path}/").submit(**typed)) == {
            "due_date": "too_early"
        }

    Form(user, "/documents/register/").submit(**registered | {"issue_date": "2027-02-28"})
    assert invoices(firm).count() == 2


def test_the_pages_refuse_what_cannot_have_happened_yet(firm, user):
    form = Form(user, issued(firm).get_absolute_url())
    assert faults(form.submit(paid_on="2027-03-02"), "payment_form") == {"paid_on": "future"}
    assert not firm.all(Payment).exists()

    typed = {"contact": customer(firm).pk, "number": "X-1", "issue_date": "2027-03-02", **LINE}
    assert faults(Form(user, "/documents/register/").submit(**typed)) == {"issue_date": "future"}
