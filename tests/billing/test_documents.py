from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from firmspace.billing.daily import mark_overdue
from firmspace.billing.models import WRITTEN_KINDS, Document, NumberRange, Payment
from firmspace.billing.services import documents, number_ranges, payments
from firmspace.crm.models import Note
from firmspace.crm.services import contacts, deals
from firmspace.events.models import Event
from rules.engine.sweep import drain
from rules.simulation.preview import situation_on
from tests.billing import at_once, customer, draft, issued, line, now, pay
from tests.refusals import refused


@pytest.mark.each_database
def test_numbers_are_distinct_and_gapless_under_concurrency(firm, outsider):
    contact = customer(firm)
    made = at_once(4, lambda: [draft(firm, contact=contact).number for _ in range(5)])
    assert sorted(n for each in made for n in each) == [f"INV-{n:04d}" for n in range(1, 21)]
    assert (draft(outsider).number, draft(firm, "quote").number) == ("INV-0001", "Q-0001")


def test_the_next_number_can_be_set_and_passes_over_those_in_use(firm):
    numbers = firm.all(NumberRange).get(kind="invoice")
    number_ranges.update(firm.actor, numbers, prefix="R", next_number=500)
    assert draft(firm, number="R0501").status == "sent"
    assert refused(draft, firm, number="R0501") == {"number": "taken"}
    assert refused(draft, firm, lines=[]) == {"lines": "invalid_lines"}
    assert [draft(firm).number for _ in range(2)] == ["R0500", "R0502"]


def test_payments_add_up_to_the_total_and_no_further(firm):
    invoice = issued(firm)
    pay(firm, invoice, "400")
    assert refused(pay, firm, invoice, "600.01") == {"amount": "overpayment"}
    assert refused(pay, firm, invoice, "0") == {"amount": "min_value"}
    assert refused(pay, firm, draft(firm, "quote"), "1") == {"document": "wrong_kind"}
    last = pay(firm, invoice, "600")
    assert (now(invoice).status, firm.all(Event).filter(type="invoice.paid").count()) == ("paid", 1)
    assert refused(documents.cancel, firm.actor, invoice) == {"__all__": "wrong_status"}
    payments.delete(firm.actor, last)
    assert (now(invoice).status, invoice.balance) == ("sent", Decimal(600))


@pytest.mark.each_database
def test_payments_at_once_cannot_share_a_balance(firm):
    def attempt():
        try:
            pay(firm, invoice, "600")
        except ValidationError as error:
            return error.error_dict["amount"][0].code

    invoice = issued(firm)
    assert at_once(4, attempt).count("overpayment") == 3
    assert (now(invoice).paid, firm.all(Payment).count()) == (600, 1)


@pytest.mark.each_database
def test_sending_at_once_makes_one_job(firm):
    invoice = draft(firm)
    at_once(4, lambda: documents.send(firm.actor, invoice))
    assert firm.jobs() == ["queued"]


def test_an_issued_invoice_outlives_its_customer_and_deal(firm):
    contact, deal = customer(firm, address="Old Street 1"), firm.deal()
    invoice = draft(firm, contact=contact, deal=deal)
    contacts.update(firm.actor, contact, address="New Street 2")
    documents.mark_sent(firm.actor, invoice)
    contacts.update(firm.actor, contact, address="Later Street 3")
    contacts.delete(firm.actor, contact)
    deals.delete(firm.actor, deal)
    assert now(invoice).letterhead["recipient"] == "Sample Customer\nNew Street 2"
    assert refused(documents.delete, firm.actor, invoice) == {"__all__": "locked"}
    pay(firm, invoice, "1000")
    assert now(invoice).status == "paid"


def test_a_sent_quote_can_be_revised_until_it_is_accepted(firm):
    quote = issued(firm, "quote")
    assert documents.update(firm.actor, quote, lines=[line("900")]).total == 900
    documents.accept(firm.actor, quote)
    assert refused(documents.update, firm.actor, quote, note="x") == {"__all__": "locked"}
    assert refused(documents.sign, firm.actor, quote) == {"__all__": "wrong_kind"}


def test_a_signed_contract_gets_one_note(firm):
    message = "{{ document.number }} is {{ document.status }}"
    firm.rule(trigger="contract.signed", delay="now", action="add_note", message=message)
    contract = draft(firm, "contract", deal=firm.deal())
    for _ in range(2):
        documents.sign(firm.actor, contract)
    assert firm.all(Note).get().body == "C-0001 is signed"


@pytest.mark.parametrize("verb", ["created", "sent"])
def test_a_rule_on_any_document_hears_all_four_kinds(firm, verb):
    firm.rule(trigger=f"document.{verb}", delay="now", message="{{ document.number }}")
    firm.rule(trigger=f"order.{verb}", delay="now", message="An order")
    for kind, _label in WRITTEN_KINDS:
        issued(firm, kind)
    assert firm.tasks() == ["Q-0001", "O-0001", "An order", "C-0001", "INV-0001"]


def test_a_rule_with_a_stage_checks_the_documents_deal(firm, clock):
    firm.rule(trigger="quote.created", stage=firm.offer)
    stays, leaves = firm.deal("Stays", firm.offer), firm.deal("Leaves", firm.offer)
    for deal in (stays, leaves, firm.deal("Elsewhere"), None):
        draft(firm, "quote", deal=deal)
    firm.move(leaves, firm.won)
    clock.advance(hours=1)
    drain()
    assert sorted(firm.journal()) == [("ok", ""), ("skipped", "left_stage")]


def test_an_overdue_rule_reads_the_balance_when_it_acts(firm, clock):
    firm.rule(trigger="invoice.overdue", message="{{ document.balance }} of {{ document.total }}")
    part, paid, cancelled = (issued(firm, due_date=date(2027, 2, 1)) for _ in range(3))
    mark_overdue(firm.company)
    pay(firm, part, "400")
    pay(firm, paid, "1000")
    documents.cancel(firm.actor, cancelled)
    clock.advance(hours=1)
    drain()
    assert firm.tasks() == ["600.00 of 1000.00"]
    assert firm.journal().count(("skipped", "no_longer_true")) == 2


def test_the_preview_uses_the_deals_document_or_makes_one_up(firm):
    rule = firm.rule(trigger="invoice.paid", message="{{ document.number }} {{ document.total }}")
    deal = firm.deal(amount=50)
    assert (situation_on(rule, deal).text(), firm.all(Document).count()) == ("0001 50.00", 0)
    draft(firm, deal=deal)
    draft(firm, "quote", deal=deal)
    assert situation_on(rule, deal).text() == "INV-0001 1000.00"
