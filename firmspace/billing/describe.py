"""Documents as plain data: for messages, and for print."""

from decimal import Decimal
from typing import Any

from firmspace.billing.invoicing.gaps import can_be_electronic
from firmspace.billing.invoicing.tax import country_of, needs_reason, statement
from firmspace.billing.models import DAY_FIELDS, BillingDetails, Document, DocumentStatus, TaxReason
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
    return values_of(details, "address", "tax_number", "vat_id", "bank") | {
        "company": company.name,
        "country": country_of(company, details),
        "language": company.language,
        **currency_of(company),
        "recipient": "\n".join(part for part in (*names, contact.address) if part),
        "customer": contact.organisation or contact.name,
        "customer_address": contact.address,
        "customer_vat_id": contact.vat_id,
    }


def tax_entries(document: Document, details: BillingDetails) -> Data:
    """The letterhead's word on lines without tax. A small business says it in any case."""
    company, chosen = document.company, document if document.tax_reason else details
    reason = chosen.tax_reason
    if not reason or not (reason == TaxReason.SMALL_BUSINESS or needs_reason(document.lines)):
        return {"tax_reason": "", "tax_statement": ""}
    with company.locale():
        sentence = statement(
            reason, document.tax_note or chosen.tax_note, country_of(company, details)
        )
    return {"tax_reason": reason, "tax_statement": sentence}


def sheet(document: Document, head: Data | None = None) -> dict[str, Any]:
    """All that its PDF and its XML show, with its own letterhead unless it is given a `head`."""
    shown = values_of(document, "kind", "number", "status", "paid", "lines", "note", *DAY_FIELDS)
    related = [document.source] if document.source else document.standing_invoices()
    # Only if there are any: a further key would change the fingerprints of waiting approvals.
    names = {"related": [values_of(each, "kind", "number") for each in related]} if related else {}
    origin = {"registered": True} if document.registered else {}
    whole = {**shown, **names, **origin, **(head or document.letterhead)}
    # A draft that was cancelled must say so, or it could pass for an invoice.
    is_void = document.is_cancelled and not document.sent_at
    return whole | _as_sent(document, whole) if can_be_electronic(whole) and not is_void else whole


def _as_sent(document: Document, whole: Data) -> Data:
    """An e-invoice stays the file that the customer has, whatever becomes of it."""
    paid = whole.get("prepaid", "0")
    is_settled = Decimal(paid) == document.total != 0
    return {
        "paid": paid,
        "status": (DocumentStatus.PAID if is_settled else DocumentStatus.SENT).value,
    }
