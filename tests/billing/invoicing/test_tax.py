"""The usual rate, the reason for 0%, and VAT ids: in the API, on the pages and in the admin."""

import pytest

from firmspace.billing import daily
from firmspace.billing.models import BillingDetails, Document, RecurringInvoice
from firmspace.billing.outgoing.downloads import printout, xml_of
from firmspace.billing.services import documents
from firmspace.crm.models import Contact, Note
from firmspace.privacy.erasing import erase
from tests.admin.pages import Form, errors, url
from tests.api.client import Api, refusal
from tests.billing import customer, line, now
from tests.billing.invoicing import GERMAN_VAT_ID, describe, in_germany, invoice_to, text_of
from tests.crm.importing.files import imported, rows

pytestmark = pytest.mark.any_database


def typed(firm, rate, **values):
    lines = {f"lines-{name}": value for name, value in line(tax_rate=rate).items()}
    return lines | {"contact": customer(firm).pk} | values


def test_a_line_without_a_rate_gets_the_usual_one(firm):
    api, blank = Api(firm), {"text": "Work", "quantity": 1, "unit_price": 100}
    body = {"kind": "invoice", "contact_id": customer(firm).pk, "lines": [blank, line("1")]}
    assert api.create("documents", **body)["total"] == "101.00"  # as in 0.1.0
    describe(firm, tax_rate=20)
    invoice = api.create("documents", **body)
    assert [each["tax_rate"] for each in invoice["lines"]] == ["20", "0"]
    assert api.patch(f"documents/{invoice['id']}", {"lines": [blank]}).json()["total"] == "120.00"
    assert api.create("documents", **body, tax_reason="reverse_charge")["total"] == "101.00"
    assert refusal(api.post("documents", body | {"tax_reason": "whim"}))[0] == 422


@pytest.mark.parametrize(
    ("rate", "values", "faults"),
    [
        ("", {}, {"tax_reason": ["required"]}),
        ("0", {"tax_reason": "exempt"}, {"tax_note": ["required"]}),
        ("19", {"tax_reason": "reverse_charge"}, {"tax_reason": ["needless"]}),
        ("19", {"tax_reason": "small_business"}, {"lines": ["tax_shown"]}),
        ("19", {"kind": "cancellation"}, {"kind": ["invalid_choice"]}),
    ],
)
def test_the_form_asks_why_there_is_no_tax(firm, owner_client, rate, values, faults):
    in_germany(firm)
    page = owner_client.post("/documents/new/", typed(firm, rate, **{"kind": "invoice"} | values))
    found = page.context["form"].errors.as_data()
    assert {name: [error.code for error in each] for name, each in found.items()} == faults


def test_a_small_business_says_so_once(firm, owner_client):
    in_germany(firm, tax_rate=19)
    details = Form(owner_client, url(BillingDetails.of(firm.company)))
    assert errors(details.submit(tax_reason="small_business")) == {"tax_rate": ["tax_shown"]}
    details.submit(tax_reason="small_business", tax_rate="")
    owner_client.post("/documents/new/", typed(firm, "", kind="quote"))
    assert "(§ 19 UStG)" in text_of(printout(firm.all(Document).get()).content)


def test_a_recurring_invoice_is_asked_too_and_hands_its_reason_on(clock, firm, owner_client):
    in_germany(firm, tax_rate=19)
    form = Form(owner_client, url(RecurringInvoice, "add"))
    plan = typed(firm, "0", start_date="2027-03-01", every="month")
    assert errors(form.submit(**plan)) == {"tax_reason": ["required"]}
    form.submit(**plan, tax_reason="exempt", tax_note="§ 4 Nr. 12 UStG")
    daily.create_recurring_invoices(firm.company)
    assert "§ 4 Nr. 12 UStG" in firm.all(Document).get().letterhead["tax_statement"]


def test_a_contacts_vat_id_is_checked_and_can_be_quoted(firm):
    api = Api(firm)
    firm.rule(
        trigger="contact.created",
        delay="now",
        action="add_note",
        message="{{ customer.vat_id }}",
        params={"on": "contact"},
    )
    for wrong in ("DE111111118", "111111117", "XX1", "D", "ÄÖ 1"):
        reply = api.post("contacts", {"name": "Farm", "vat_id": wrong})
        assert refusal(reply) == (422, {"vat_id": "invalid_vat_id"})
    assert (
        api.create("contacts", name="Farm", vat_id="de 111 111 117")["vat_id"] == "de 111 111 117"
    )
    contact = firm.all(Contact).get()
    assert firm.all(Note).get().body == "de 111 111 117"
    in_germany(firm)
    assert f">{GERMAN_VAT_ID}<" in xml_of(invoice_to(firm, vat_id=contact.vat_id)).text


@pytest.mark.parametrize("heading", ["USt-IdNr.", "VAT number", "vat_id"])
def test_vat_ids_are_imported(firm, heading):
    imported(firm, f"Name;{heading}\nFarm;{GERMAN_VAT_ID}\nClinic;\n")
    assert rows(firm, Contact, "vat_id") == [(GERMAN_VAT_ID,), ("",)]


@pytest.mark.parametrize("vat_id", [GERMAN_VAT_ID, "DE 111 111 117"])
def test_erasure_takes_the_vat_id_from_all_but_what_was_issued(firm, vat_id):
    in_germany(firm)
    unsent = invoice_to(firm, vat_id=vat_id)
    invoice = documents.create(
        firm.actor, kind="invoice", contact=unsent.contact, lines=unsent.lines
    )
    documents.cancel(firm.actor, documents.mark_sent(firm.actor, invoice))
    before = text_of(printout(invoice.cancellation).content)

    erase(firm.actor, unsent.contact_id)

    assert "111" not in str(now(unsent).letterhead) and "Exampleton" not in str(unsent.letterhead)
    assert text_of(printout(now(invoice.cancellation)).content) == before
    assert printout(unsent).status_code == 200
