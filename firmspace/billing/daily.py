"""What a new day brings, by the company's calendar. Each step may run any number of times.

A stopped company bills and reminds nobody, and makes up for it later. Its invoices still become
overdue, because that is a fact and no act.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import TypeVar

from django.db.models import F, Model, Q, QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from firmspace.billing.models import Document, DocumentStatus, Kind, RecurringInvoice
from firmspace.billing.recurrence import first_after
from firmspace.billing.services import documents, recurring_invoices
from firmspace.billing.services.delivery import mail_for, mail_key
from firmspace.companies.models import Company, Operation
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.core.locks import chunk_size, paced_transaction
from firmspace.crm.models import Notification
from firmspace.crm.services import notifications
from firmspace.events.once import claim_once
from firmspace.mail.requesting import Progress, progress_of, request_mail

CHUNK = 200
# Read anew for each chunk. A subquery, because a join would lock the company's row as well.
_NOT_STOPPED = Q(company__in=Company.objects.exclude(operation=Operation.STOPPED))

M = TypeVar("M", bound=Model)


def mark_overdue(company: Company) -> dict[str, int]:
    """A customer who has paid a part of a draft has it, however it got there."""
    late = Document.objects.of(company).filter(
        Q(status=DocumentStatus.SENT) | Q(status=DocumentStatus.DRAFT, paid__gt=0),
        kind=Kind.INVOICE,
        due_date__lt=company.today(),
        paid__lt=F("total"),
    )
    return {"overdue": _in_chunks(company, late, _mark_overdue)["overdue"]}


def create_recurring_invoices(company: Company) -> dict[str, int]:
    """Each round bills one period of each template, until the missed ones are made up."""
    due = RecurringInvoice.objects.of(company).filter(_NOT_STOPPED, next_date__lte=company.today())
    counts = Counter(created=0, stopped=0)
    while done := _in_chunks(company, due, _bill):
        counts.update(done)
    return dict(counts)


def remind(company: Company) -> dict[str, int]:
    """One level at a time, and never closer to the one before than the levels lie apart."""
    today, days, ripe = company.today(), company.reminder_days, Q(pk__in=[])
    for done, after in enumerate(days):
        level = Q(reminder_level=done, due_date__lte=today - timedelta(days=after))
        if done:
            level &= Q(reminded_on__lte=today - timedelta(days=after - days[done - 1]))
        ripe |= level
    late = Document.objects.of(company).filter(_NOT_STOPPED, ripe, status=DocumentStatus.OVERDUE)
    late = late.exclude(contact=None)
    return {"reminders": _in_chunks(company, late, _remind)["reminders"]}


def _in_chunks(
    company: Company, rows: QuerySet[M], work: Callable[[Actor, Sequence[M]], dict[str, int]]
) -> Counter[str]:
    """A second run waits for a chunk's locks, and then finds that its rows no longer qualify."""
    counts, last, in_order = Counter[str](), 0, rows.order_by("pk").values_list("pk", flat=True)
    while ids := list(in_order.filter(pk__gt=last)[: chunk_size(CHUNK)]):
        with company.locale(), paced_transaction():
            chunk = list(rows.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))
            counts.update(work(Actor(company, defers_rules=True), chunk))
        last = ids[-1]
    return counts


def _mark_overdue(actor: Actor, invoices: Sequence[Document]) -> dict[str, int]:
    # An invoice whose payment was taken back is overdue again, but that is no news to rules.
    keys = {f"overdue:{invoice.pk}": invoice.pk for invoice in invoices}
    news, quiet = claim_once(actor.company, keys), replace(actor, publishes=False)
    overdue = {"status": DocumentStatus.OVERDUE}
    documents.update_all([(actor if k in news else quiet, pk, overdue) for k, pk in keys.items()])
    return {"overdue": len(invoices)}


def _remind(actor: Actor, invoices: Sequence[Document]) -> dict[str, int]:
    earlier = {i.pk: mail_key(i, i.reminder_level) for i in invoices if i.reminder_level}
    progress = progress_of(actor.company.pk, earlier.values())
    # A reminder that is stuck holds back the next, or the customer would get both at once.
    stuck = (Progress.UNDER_WAY, Progress.FAILED)
    free = [i for i in invoices if progress.get(earlier.get(i.pk, "")) not in stuck]
    keys = {f"reminder:{i.pk}:{i.reminder_level + 1}": i for i in free}
    won = claim_once(actor.company, keys)
    levels = {i.pk: i.reminder_level for i in invoices} | {i.pk: i.reminder_level + 1 for i in free}
    today = actor.company.today()
    documents.update_all(
        [(actor, pk, {"reminder_level": n, "reminded_on": today}) for pk, n in levels.items()]
    )
    prefetch_related_objects(free, "contact", "deal__stage", "deal__owner")
    mails = [mail_for(invoice, levels[invoice.pk]) for key, invoice in keys.items() if key in won]
    return {"reminders": len(request_mail(actor, mails))}


def _bill(actor: Actor, templates: Sequence[RecurringInvoice]) -> dict[str, int]:
    prefetch_related_objects(templates, "contact", "deal__stage", "deal__owner")
    orphans = [template for template in templates if template.contact is None]
    for template in orphans:
        _stop(actor, template)
    due = {f"recurring:{t.pk}:{t.next_date}": t for t in templates if t.contact}
    won = claim_once(actor.company, due)
    billed = [template for key, template in due.items() if key in won]
    invoices = documents.create_all([(actor, _invoice_from(template)) for template in billed])
    recurring_invoices.update_all(
        [(actor, t.pk, {"billed_until": _end_of_period(t)}) for t in due.values()]
    )
    request_mail(actor, [mail_for(i) for i, t in zip(invoices, billed, strict=True) if t.send])
    if not all(template.send for template in billed):
        _announce_drafts(actor)
    return {"created": len(invoices), "stopped": len(orphans)}


def _announce_drafts(actor: Actor) -> None:
    """Once, until it is read."""
    company, link = actor.company, "/documents/?kind=invoice&status=draft"
    if not Notification.objects.of(company).filter(link=link, read=False).exists():
        body = _("New recurring invoices wait as drafts for someone to send them.")
        notifications.create(actor, user=Team.of(company).owner, body=body, link=link)


def _invoice_from(template: RecurringInvoice) -> Document:
    """It is dated today, so that one made up after downtime still has its whole term."""
    return Document(
        kind=Kind.INVOICE,
        contact=template.contact,
        deal=template.deal,
        lines=template.lines,
        note=template.note,
        tax_reason=template.tax_reason,
        tax_note=template.tax_note,
        service_date=template.next_date,
        service_end=_end_of_period(template),
        recurring_invoice_id=template.pk,
    )


def _end_of_period(template: RecurringInvoice) -> date:
    return first_after(template.start_date, template.every, template.next_date) - timedelta(days=1)


def _stop(actor: Actor, template: RecurringInvoice) -> None:
    company = actor.company
    recurring_invoices.update(actor, template, active=False)
    body = _("The recurring invoice for %(name)s has stopped, because the customer was deleted.")
    notifications.create(
        actor,
        user=Team.of(company).first_of(company.data_contact_id),
        body=body % {"name": template.customer_name},
        link=f"/admin/billing/recurringinvoice/{template.pk}/change/",
    )
