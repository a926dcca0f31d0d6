"""The number, dates and letterhead that a document gets on its way to the customer."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.billing import pdf
from firmspace.billing.describe import letterhead, sheet
from firmspace.billing.models import BillingDetails, Document, DocumentStatus, NumberRange
from firmspace.billing.services.delivery import mail_progress
from firmspace.core.validation import check_values, conflict, refusal
from firmspace.mail.requesting import Progress

_LOOK_AHEAD = 100


def fill_in(document: Document, details: BillingDetails) -> None:
    """What a new document has not brought along."""
    document.issue_date = document.issue_date or document.company.today()
    check_values(document, ["issue_date"])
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
    head = letterhead(document.company, details, contact)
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


def printout(document: Document) -> HttpResponse:
    """The PDF as it would be sent now."""
    with document.company.locale():
        return pdf.response(sheet(document) | as_issued(document).get("letterhead", {}))


def assign_numbers(drafts: Sequence[Document]) -> None:
    """Number those that have none. The range stays locked, so a rollback leaves no gap."""
    alike = defaultdict(list)
    for draft in drafts:
        alike[draft.company_id, draft.kind].append(draft)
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
            used = Document.objects.of(company_id).filter(kind=kind, number__in=window)
            taken = brought | set(used.values_list("number", flat=True))
            for number in window:
                if waiting:
                    numbers.next_number += 1
                    if number not in taken:
                        waiting.pop().number = number
        numbers.save(update_fields=["next_number"])
