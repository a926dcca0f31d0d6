from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import prefetch_related_objects
from django.utils.translation import gettext_lazy as _

from firmspace.billing.describe import document_data
from firmspace.billing.invoicing.tax import usual_rate
from firmspace.billing.lines import cleaned_lines, total_of
from firmspace.billing.models import (
    DAY_FIELDS,
    TAX_FIELDS,
    BillingDetails,
    Document,
    DocumentStatus,
    Kind,
)
from firmspace.billing.services.cancelling import cancellation_of, lacks_cancellation
from firmspace.billing.services.delivery import (
    Covering,
    covered_mail_for,
    mail_for,
    mail_key,
    mail_progress,
)
from firmspace.billing.services.guards import (
    check_editable,
    check_not_under_way,
    check_number,
    clash,
    is_completed,
    require_contact,
    wrong_status,
)
from firmspace.billing.services.issuing import (
    addressed,
    as_issued,
    as_prepaid,
    as_sent,
    assign_numbers,
    dated_today,
    fill_in,
    for_sending,
)
from firmspace.core.actor import Actor
from firmspace.core.validation import check_references, check_values, refusal
from firmspace.crm.describe import event_about
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.events.records import Records, Write
from firmspace.mail.requesting import Progress, request_mail, withdraw_mail

# What the customer gets to read. The deal is only our own filing, and can always change.
CONTENT = ("contact_id", "lines", "note", *DAY_FIELDS)
_UNANSWERED = (DocumentStatus.DRAFT, DocumentStatus.SENT)
_UNPAID = [status for status in DocumentStatus if status != DocumentStatus.PAID]


class Documents(Records[Document]):
    model = Document

    def create_all(self, drafts: Sequence[tuple[Actor, Document]]) -> list[Document]:
        """An invoice that brings its number is registered: it counts as sent."""
        records = [record for _actor, record in drafts]
        companies = {actor.company.pk for actor, _record in drafts}
        found = BillingDetails.across_companies.filter(company__in=companies)
        details = {row.company_id: row for row in found}
        for actor, record in drafts:
            record.company = actor.company
            check_values(record, ["kind", "number"] if record.number else ["kind"])
            require_contact(record)
            if record.is_cancellation:
                raise refusal(
                    "kind", _("Cancel the invoice to get its cancellation."), "wrong_kind"
                )
        with transaction.atomic(savepoint=False):
            if records:
                check_references(records, ["contact_id"])
            for record in records:
                fill_in(record, details[record.company_id])
            assign_numbers(records)
            return super().create_all(drafts)

    def register(self, actor: Actor, *, number: str, **values: Any) -> Document:
        if not number.strip():
            raise refusal("number", _("Enter the number that the invoice already has."), "required")
        return self.create(actor, number=number.strip(), **values)

    @transaction.atomic
    def send(
        self,
        actor: Actor,
        document: Document,
        *,
        again: bool = False,
        covering: Covering | None = None,
    ) -> Document:
        """Ask for it to be e-mailed. While that is under way, asking changes nothing."""
        document = self.locked(actor, document)
        if mail_progress(document) == Progress.UNDER_WAY:
            return document
        if document.is_cancelled:
            raise wrong_status(document)
        if document.registered:
            raise clash(_("This invoice was issued by another system."), "registered")
        if document.is_sent and not again:
            raise clash(_("This document has been sent already."), "already_sent")
        if document.contact is None:
            raise clash(_("The customer has been deleted."), "contact_deleted")
        if values := for_sending(document):
            document = self.update(actor, document, **values)
        mail = covered_mail_for(document, covering) if covering else mail_for(document)
        request_mail(actor, [mail], again=True)
        return document

    @transaction.atomic
    def mark_sent(self, actor: Actor, document: Document, *, keep_dates: bool = False) -> Document:
        """It was handed over in another way, so an e-mail that has not gone out yet never will.

        An old draft is dated today, as for an e-mail, unless the customer has it with its dates.
        """
        document = self.locked(actor, document)
        if document.is_cancelled:
            raise wrong_status(document)
        if not document.is_sent:
            if (values := as_issued(document)) and not keep_dates:
                values = dated_today(document)
            values = values or as_prepaid(document)
            document = self.update(actor, document, **values, **as_sent(document))
            withdraw_mail(document.company_id, [mail_key(document)])
        return document

    @transaction.atomic
    def confirm_sent(self, actor: Actor, document: Document) -> None:
        document = self.locked(actor, document)
        if not document.is_sent:
            document = self.update(actor, document, **as_sent(document))
            if document.is_cancelled:  # while its mail was on the way
                self._write_cancellation(actor, document)

    def accept(self, actor: Actor, document: Document) -> Document:
        if document.kind != Kind.QUOTE:
            raise clash(_("Only a quote can be accepted."), "wrong_kind")
        return self._turn(actor, document, DocumentStatus.ACCEPTED, _UNANSWERED)

    def sign(self, actor: Actor, document: Document) -> Document:
        if document.kind != Kind.CONTRACT:
            raise clash(_("Only a contract can be signed."), "wrong_kind")
        return self._turn(actor, document, DocumentStatus.SIGNED, _UNANSWERED)

    @transaction.atomic
    def cancel(self, actor: Actor, document: Document) -> Document:
        """An invoice that has left the house gets its one `cancellation`."""
        document = self.locked(actor, document)
        if document.is_cancellation:
            raise clash(_("A cancellation cannot be taken back."), "wrong_kind")
        if document.status in _UNPAID:
            # First, because a range is locked before its company.
            self._write_cancellation(actor, document)
        return self._turn(actor, document, DocumentStatus.CANCELLED, _UNPAID)

    def _write_cancellation(self, actor: Actor, invoice: Document) -> None:
        if lacks_cancellation(invoice):
            assign_numbers([cancellation := cancellation_of(invoice)])
            super().create_all([(actor, cancellation)])

    def locked(self, actor: Actor, document: Document) -> Document:
        return Document.objects.of(actor.company).select_for_update(no_key=True).get(pk=document.pk)

    @transaction.atomic
    def _turn(
        self, actor: Actor, record: Document, to: DocumentStatus, of: Sequence[DocumentStatus]
    ) -> Document:
        document = self.locked(actor, record)
        if document.status not in (to, *of):
            raise wrong_status(document)
        return self.update(actor, document, status=to, **as_issued(document))

    def complete(self, write: Write[Document]) -> None:
        document = write.record
        if write.old and write.changes("lines"):
            if document.is_cancellation:
                check_editable(document)  # rather than find fault with its negative total
            rate = usual_rate(document.tax_reason, BillingDetails.of(document.company))
            document.lines = cleaned_lines(document.lines, document.decimals, rate)

    def check(self, write: Write[Document]) -> None:
        document, old = write.record, write.old
        if old is None:
            check_number(document)
        elif write.changes("kind") or write.changes("number"):
            name = "kind" if write.changes("kind") else "number"
            raise refusal(name, _("A document keeps its kind and its number."), "locked")
        elif is_completed(write):
            check_not_under_way(old)
        elif any(map(write.changes, (*CONTENT, *TAX_FIELDS))):
            check_editable(old)
            require_contact(document)
            for name, value in addressed(document, BillingDetails.of(document.company)).items():
                setattr(document, name, value)
            if old.status == document.status == DocumentStatus.SENT:
                document.status = DocumentStatus.DRAFT  # the customer does not have this version
        if (write.changes("lines") or write.changes("letterhead")) and not document.is_cancellation:
            document.total = total_of(document.lines, document.decimals)
        if document.is_invoice and document.due_date is None:
            raise refusal("due_date", _("An invoice needs a due date."), "required")
        start, end = document.service_date, document.service_end
        if end and not (start and start <= end):
            message = _("The service date must be given, and not lie after this day.")
            raise refusal("service_end", message, "invalid")

    def stored(self, writes: Sequence[Write[Document]]) -> None:
        turned = [write.record for write in writes if write.changes("status")]
        prefetch_related_objects(turned, "contact", "deal__stage", "deal__owner")  # for the events

    def events(self, write: Write[Document]) -> Iterator[Event]:
        document, old = write.record, write.old
        verbs = ["created"] if old is None else []
        if old and old.sent_at is None and document.sent_at:
            verbs.append("sent")
        if old and old.status != document.status != DocumentStatus.SENT:
            verbs.append(document.status)
        for verb in verbs:
            if kind := catalogue.DOCUMENT_EVENTS.get(f"{document.kind}.{verb}"):
                data = document_data(document)
                yield event_about(
                    kind, document, deal=document.deal, contact=document.contact, data=data
                )

    def release(self, actor: Actor, record: Document) -> None:
        if record.is_invoice and (record.sent_at or record.paid or record.reminder_level):
            raise clash(_("An issued invoice cannot be deleted. Cancel it instead."), "locked")
        if record.is_cancellation or hasattr(record, "cancellation"):
            raise clash(_("A cancellation cannot be taken back."), "locked")
        if record.invoices.exists():
            raise clash(_("An invoice names this document, so it cannot be deleted."), "invoiced")
        check_not_under_way(record)
        withdraw_mail(record.company_id, [mail_key(record)])


documents = Documents()
