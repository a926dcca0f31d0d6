"""What is still going on with a record, for whoever is about to delete or erase it."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from firmspace.billing.models import (
    BILLS,
    ISSUED_INVOICE,
    Document,
    DocumentStatus,
    Kind,
    RecurringInvoice,
)
from firmspace.companies.models import Company
from firmspace.core import formats
from rules.models import Job

NAMED_AT_MOST = 10


def listed(things: Iterable[object]) -> str:
    names = list(map(str, things))
    return ", ".join(names[:NAMED_AT_MOST]) + (", …" if names[NAMED_AT_MOST:] else "")


def billing_warnings(company: Company, contact_ids: Sequence[int]) -> Iterator[str]:
    documents = Document.objects.of(company).filter(contact__in=contact_ids).order_by("pk")
    documents = documents.exclude(status=DocumentStatus.CANCELLED)
    reminded: list[str] = []
    unpaid: list[str] = []
    for invoice in documents.filter(ISSUED_INVOICE, paid__lt=F("total")):
        is_reminded = invoice.status == DocumentStatus.OVERDUE and company.reminder_days
        owed = formats.money(
            invoice.balance, formats.as_read(company), exact=True, currency=invoice.currency
        )
        (reminded if is_reminded else unpaid).append(f"{invoice.number} ({owed})")
    if reminded:
        text = _("Payment reminders are running, and will stop. Still unpaid: %(invoices)s.")
        yield text % {"invoices": listed(reminded)}
    if unpaid:
        text = _("Still unpaid: %(invoices)s. No payment reminder can be sent afterwards.")
        yield text % {"invoices": listed(unpaid)}
    unanswered = documents.filter(status=DocumentStatus.SENT).exclude(kind__in=BILLS)
    drafts = documents.filter(status=DocumentStatus.DRAFT).exclude(kind=Kind.INVOICE, paid__gt=0)
    if still_open := [*unanswered, *drafts]:
        text = _("Still open: %(documents)s. A document without a customer cannot be sent.")
        yield text % {"documents": listed(still_open)}
    recurring = RecurringInvoice.objects.of(company).filter(contact__in=contact_ids)
    for template in recurring.exclude(next_date=None).order_by("pk"):
        assert template.next_date
        text = _("The recurring invoice for %(name)s ends. Its next invoice was for %(day)s.")
        yield text % {
            "name": template.customer_name,
            "day": formats.day(template.next_date, formats.as_read(company)),
        }


def waiting_rules(jobs: QuerySet[Job]) -> str:
    """The names of the rules whose jobs, among these, have not ended."""
    names = jobs.filter(ended_at=None).values_list("rule__name", flat=True)
    return listed(_("“%(name)s”") % {"name": name} for name in sorted(set(names)))
