"""The number, dates and letterhead that a document gets on its way to the customer."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.billing.describe import letterhead, sheet, tax_entries
from firmspace.billing.invoicing.gaps import legal_gaps
from firmspace.billing.invoicing.tax import usual_rate
from firmspace.billing.lines import cleaned_lines
from firmspace.billing.models import BILLS, BillingDetails, Document, DocumentStatus, NumberRange
from firmspace.billing.services.delivery import mail_progress
from firmspace.core.money import decimals_of
from firmspace.core.validation import check_values, conflict, refusal
from firmspace.mail.requesting import Progress

_LOOK_AHEAD = 100


def fill_in(document: Document, details: BillingDetails) -> None:
    """What a new document has not brought along."""
    document.issue_date = document.issue_date or document.company.today()
    check_values(document, ["issue_date", "tax_reason", "tax_note"])
    decimals = decimals_of(document.company.currency)
    document.lines = cleaned_lines(
        document.lines, decimals, usual_rate(document.tax_reason, details)
    )
    if document.is_invoice and document.due_date is None:
        document.due_date = document.issue_date + timedelta(days=details.payment_term)
    values = addressed(document, details)
    if document.number:
        if not document.is_invoice:
            raise refusal("number", _("Only an invoice can bring its own number."), "wrong_kind")
        values |= {"registered": True, **as_sent(document)}
    elif document.is_invoice and not document.note:
        values["note"] = details.invoice_note
    for name, value in values.items():
        setattr(document, name, value)


def addressed(document: Document, details: BillingDetails) -> dict[str, Any]:
    if (contact := document.contact) is None:
        return {}
    head = letterhead(document.company, details, contact) | tax_entries(document, details)
    return {"customer_name": contact.name, "letterhead": head}


def as_sent(document: Document) -> dict[str, Any]:
    status = DocumentStatus.SENT if document.status == DocumentStatus.DRAFT else document.status
    return {"sent_at": timezone.now(), "status": status}


def dated_today(document: Document) -> dict[str, Any]:
    details = BillingDetails.of(document.company)
    return addressed(document, details) | new_dates(document, details)


def new_dates(draft: Document, details: BillingDetails) -> dict[str, date]:
    """A draft that has lain for a while must not eat into the customer's term.

    A due date that somebody has chosen stays, as long as it lies ahead.
    """
    today, due = draft.company.today(), draft.due_date
    if not (draft.is_invoice and due and draft.issue_date < today and draft.issue_date <= due):
        return {}
    term = due - draft.issue_date
    if term.days != details.payment_term and today <= due:
        return {}
    served = draft.service_date or draft.issue_date
    return {"issue_date": today, "due_date": today + term, "service_date": served}


def as_issued(document: Document) -> dict[str, Any]:
    """The details that a draft takes along. Those of one under way are fixed already."""
    if document.is_issued or mail_progress(document) == Progress.UNDER_WAY:
        return {}
    return addressed(document, BillingDetails.of(document.company))


def as_prepaid(document: Document) -> dict[str, Any]:
    """A payment has issued it. Until it is sent, it notes that, and gets what it must have."""
    is_unsent = document.is_invoice and not (document.sent_at or document.is_cancelled)
    if not (is_unsent and document.is_issued) or mail_progress(document) == Progress.UNDER_WAY:
        return {}
    head = document.letterhead
    if legal_gaps(sheet(document)):
        head = completed_letterhead(document, BillingDetails.of(document.company))
    return {"letterhead": head | {"prepaid": str(document.paid)}}


def completed_letterhead(invoice: Document, details: BillingDetails) -> dict[str, Any]:
    """With today's details. What has been paid stays in its currency."""
    head: dict[str, Any] = addressed(invoice, details).get("letterhead", invoice.letterhead)
    kept = {"currency": invoice.currency, "decimals": invoice.decimals}
    return head | kept if invoice.is_issued else head


def for_sending(document: Document) -> dict[str, Any]:
    """What changes as its mail is asked for."""
    return as_prepaid(document) if document.is_issued else dated_today(document)


def present_sheet(document: Document) -> dict[str, Any]:
    """As it would be sent now."""
    return sheet(document, (as_issued(document) or as_prepaid(document)).get("letterhead"))


def kinds_like(kind: str) -> Sequence[str]:
    """Those that share its range of numbers."""
    return BILLS if kind in BILLS else [kind]


def assign_numbers(drafts: Sequence[Document]) -> None:
    """Number those that have none. The range stays locked, so a rollback leaves no gap."""
    alike = defaultdict(list)
    for draft in drafts:
        alike[draft.company_id, kinds_like(draft.kind)[0]].append(draft)
    for (company_id, kind), group in sorted(alike.items()):
        # Those that bring a number wait here too, or they could take one that is being given out.
        numbers = NumberRange.objects.of(company_id).select_for_update(no_key=True).get(kind=kind)
        brought = {draft.number for draft in group}
        waiting = [draft for draft in reversed(group) if not draft.number]
        if waiting and not numbers.confirmed:
            message = gettext(
                "The data was restored from a backup. No document gets a number until the "
                "company's owner has confirmed the next ones."
            )
            raise conflict(NON_FIELD_ERRORS, message, "numbers_unconfirmed")
        while waiting:
            first = numbers.next_number
            window = [numbers.spelled(first + n) for n in range(len(waiting) + _LOOK_AHEAD)]
            used = Document.objects.of(company_id).filter(
                kind__in=kinds_like(kind), number__in=window
            )
            taken = brought | set(used.values_list("number", flat=True))
            for number in window:
                if waiting:
                    numbers.next_number += 1
                    if number not in taken:
                        waiting.pop().number = number
        numbers.save(update_fields=["next_number"])
