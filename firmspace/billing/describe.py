"""Documents as plain data: for messages, and for print."""

from typing import Any

from firmspace.billing.models import BillingDetails, Document
from firmspace.companies.models import Company
from firmspace.core.money import decimals_of
from firmspace.crm.describe import Data, values_of
from firmspace.crm.models import Contact


def live_data(document: Document) -> Data:
    """What a message reads when it is written, rather than at the event."""
    return values_of(document, "balance", "status")


def document_data(document: Document) -> Data:
    frozen = values_of(document, "kind", "number", "total", "issue_date", "due_date")
    frozen["currency"] = document.letterhead.get("currency", "")
    return {"document": frozen | live_data(document)}


def currency_of(company: Company) -> Data:
    return {"currency": company.currency, "decimals": decimals_of(company.currency)}


def letterhead(company: Company, details: BillingDetails, contact: Contact) -> Data:
    names = dict.fromkeys([contact.organisation, contact.name])
    return values_of(details, "address", "tax_number", "bank") | {
        "company": company.name,
        **currency_of(company),
        "recipient": "\n".join(part for part in (*names, contact.address) if part),
    }


def sheet(document: Document) -> dict[str, Any]:
    """All that its PDF shows."""
    days = ("issue_date", "due_date", "service_date", "service_end")
    shown = values_of(document, "kind", "number", "status", "paid", "lines", "note", *days)
    related = [document.source] if document.source else document.standing_invoices()
    # Only if there are any: a further key would change the fingerprints of waiting approvals.
    names = {"related": [values_of(each, "kind", "number") for each in related]} if related else {}
    return {**shown, **names, **document.letterhead}
