"""What a release has issued keeps its figures, whatever the company sets up afterwards."""

import json
from decimal import Decimal

import pytest

from firmspace.billing.models import BillingDetails, Document
from firmspace.billing.outgoing.downloads import printout
from firmspace.billing.services import billing_details, documents
from firmspace.companies.configuration import configure
from firmspace.core.actor import Actor
from firmspace.core.formats import money
from tests.billing.invoicing import DETAILS, embedded, text_of
from tests.compatibility.release import RELEASES
from tests.compatibility.test_data import sample, upgraded  # noqa: F401


@pytest.mark.parametrize("release", RELEASES, ids=str)
@pytest.mark.usefixtures("upgraded")
def test_a_sent_invoice_gives_the_same_figures_and_can_be_cancelled(release):
    sent = "SELECT id, total, paid, letterhead FROM billing_document WHERE sent_at IS NOT NULL"
    rows = release.database().execute(sent).fetchall()
    assert rows
    for pk, total, paid, letterhead in rows:
        invoice, total, paid = Document.across_companies.get(pk=pk), Decimal(total), Decimal(paid)
        actor, before = Actor(invoice.company), text_of(printout(invoice).content)
        shown = [total, paid, total - paid] if paid else [total]
        words = (" ".join(money(each, invoice.company, exact=True).split()) for each in shown)
        assert all(amount in before for amount in words)

        actor = Actor(configure(actor, country="DE"))
        billing_details.update(actor, BillingDetails.of(actor.company), tax_rate=19, **DETAILS)
        file = printout(Document.across_companies.get(pk=pk)).content
        assert (text_of(file), embedded(file)) == (before, None)

        invoice = documents.cancel(actor, invoice)
        assert (invoice.total, invoice.letterhead) == (total, json.loads(letterhead))
        assert invoice.cancellation.total == -total
        assert invoice.number in text_of(printout(invoice.cancellation).content)
