"""Currencies with no decimals or with three, beside the usual two."""

from decimal import Decimal

import pytest

from firmspace.billing.daily import mark_overdue, remind
from firmspace.billing.describe import sheet
from firmspace.billing.models import Document
from firmspace.billing.services import documents
from firmspace.companies.configuration import configure
from firmspace.core.actor import Actor
from firmspace.events.models import Event
from rules.engine.sweep import drain
from tests.api.client import Api, refusal
from tests.billing import customer, draft, issued, line, now, pay
from tests.billing.test_pdf import pages_of

LINES = [line("411.5226", "3", "10")]


def count_in(firm, currency):
    firm.company = configure(firm.actor, currency=currency)
    firm.actor = Actor(firm.company, firm.owner)


@pytest.mark.parametrize(
    ("currency", "total", "part", "rest", "printed"),
    [
        ("EUR", "1358.03", "0.50", "1357.53", "€1,358.03"),
        ("JPY", "1359", "9", "1350", "JP¥1,359"),
        ("KWD", "1358.025", "0.005", "1358.020", "KWD1,358.025"),
    ],
)
def test_an_invoice_has_its_currencys_decimals(
    firm, owner_client, currency, total, part, rest, printed
):
    count_in(firm, currency)
    api = Api(firm)
    made = api.create("documents", kind="invoice", contact_id=customer(firm).pk, lines=LINES)
    invoice, path = firm.all(Document).get(), f"documents/{made['id']}/payments"

    assert (made["total"], invoice.total) == (total, Decimal(total))
    for page in (invoice.get_absolute_url(), "/documents/", f"/contacts/{invoice.contact_id}/"):
        assert f"{printed}<" in "<".join(map(str.strip, owner_client.get(page).text.split("<")))
    assert f"{printed}\n" in pages_of(invoice)[0]
    assert api.post(path, {"amount": part}).json()["balance"] == rest
    assert api.get("payments").json()["items"][0]["amount"] == part
    assert api.post(path, {"amount": rest}).json()["status"] == "paid"


@pytest.mark.parametrize(
    ("currency", "sent", "returned", "frozen", "printed"),
    [
        ("EUR", "1500", "1500.00", "1500.00", "€1,500.00"),
        ("JPY", "1500.00", "1500", "1500.00", "JP¥1,500"),
        ("JPY", "1500.50", "1501", "1501.00", "JP¥1,501"),
        ("KWD", "1500.5", "1500.500", "1500.50", "KWD1,500.500"),
        ("KWD", "999999999999.999", *["999999999999.999"] * 2, "KWD999,999,999,999.999"),
    ],
)
def test_a_deal_has_its_currencys_decimals(
    firm, owner_client, currency, sent, returned, frozen, printed
):
    count_in(firm, currency)
    firm.rule(delay="now", message="{{ deal.amount }} {{ deal.amount|money }}")
    api = Api(firm)
    deal = api.create("deals", title="Roof", stage_id=firm.offer.pk, amount=sent)

    assert deal["amount"] == api.get(f"deals/{deal['id']}").json()["amount"] == returned
    assert firm.all(Event).first().data["deal"]["amount"] == frozen
    assert firm.tasks() == [f"{returned} {printed}"]
    assert f">{printed}<" in owner_client.get("/admin/crm/deal/").text
    assert f">{frozen}<" in owner_client.get(f"/admin/crm/deal/{deal['id']}/history/").text


@pytest.mark.parametrize(("currency", "amount"), [("EUR", "1.234"), ("KWD", "1.2345")])
def test_a_decimal_too_many_is_refused(firm, currency, amount):
    count_in(firm, currency)
    reply = Api(firm).post("deals", {"title": "Roof", "stage_id": firm.lead.pk, "amount": amount})
    assert refusal(reply) == (422, {"amount": "max_decimal_places"})


def test_an_invoice_of_the_first_release_keeps_its_figures_and_can_be_paid(firm):
    invoice = issued(firm, lines=LINES)
    del invoice.letterhead["decimals"]
    firm.all(Document).update(letterhead=invoice.letterhead | {"currency": "JPY"})
    count_in(firm, "JPY")

    assert "JP¥1,358.03" in pages_of(now(invoice))[0]
    assert "decimals" not in sheet(invoice)  # which an approval's fingerprint covers
    assert Api(firm).get(f"documents/{invoice.pk}").json()["balance"] == "1358.03"
    pay(firm, invoice, "1358.03")
    assert now(invoice).status == "paid"


def test_only_a_draft_follows_the_company_to_another_currency(firm, owner_client):
    sent, waiting = issued(firm, lines=LINES), draft(firm, lines=LINES)
    count_in(firm, "JPY")

    assert documents.mark_sent(firm.actor, waiting).total == 1359
    for path in (sent.get_absolute_url(), "/documents/"):
        assert "€1,358.03" in owner_client.get(path).text


@pytest.mark.parametrize(("currency", "printed"), [("EUR", "€1,358.03"), ("KWD", "KWD1,358.025")])
def test_a_reminder_asks_in_the_invoices_currency(
    firm, clock, mailbox, mail_server, currency, printed
):
    count_in(firm, currency)
    issued(firm, lines=LINES)
    company = configure(firm.actor, currency="JPY", reminder_days=[1])
    clock.advance(days=15)
    mark_overdue(company)
    remind(company)
    drain()
    assert f"{printed} is still open" in mail_server.received[0].text
