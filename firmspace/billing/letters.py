"""What the mail about a document says at the moment of sending, and what follows from it."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from firmspace.billing.describe import document_data, sheet
from firmspace.billing.invoicing.gaps import in_words
from firmspace.billing.models import Document, Kind, ReminderText
from firmspace.billing.outgoing.state import digest_of
from firmspace.billing.services import documents
from firmspace.billing.services.delivery import RESTS_ON
from firmspace.billing.services.holding import INCOMPLETE, holding_gaps
from firmspace.billing.services.issuing import for_sending
from firmspace.billing.services.settings import usual_reminders
from firmspace.core.actor import Actor
from firmspace.mail.models import MailRequest
from firmspace.mail.purposes import Incomplete, Letter, Purpose, Unwanted
from firmspace.mail.sending import Attachment


class _AboutDocument(Purpose):
    def attach(self, enclosure: dict[str, Any]) -> Sequence[Attachment]:
        from firmspace.billing import pdf  # most processes never need its libraries

        return [Attachment(pdf.file_name(enclosure), "application/pdf", pdf.render(enclosure))]


class DocumentMail(_AboutDocument):
    def compose(self, requests: Sequence[MailRequest]) -> Sequence[Letter | Unwanted]:
        return [
            (_held(found) or _covering_letter(found, request))
            if isinstance(found, Document)
            else found
            for request, found in zip(requests, _documents(requests), strict=True)
        ]

    def retried(self, actor: Actor, request: MailRequest) -> None:
        """One that was held takes along what has been filled in since."""
        ours = Document.objects.of(actor.company).select_for_update(no_key=True)
        for document in ours.filter(pk=request.record_id or 0):
            if document.is_invoice and not document.sent_at and document.contact_id:
                documents.update(actor, document, **for_sending(document))

    def confirmed(self, actor: Actor, request: MailRequest) -> None:
        for document in Document.objects.of(actor.company).filter(pk=request.record_id or 0):
            documents.confirm_sent(actor, document)


class ReminderMail(_AboutDocument):
    def compose(self, requests: Sequence[MailRequest]) -> Sequence[Letter | Unwanted]:
        company = requests[0].company
        own = ReminderText.objects.of(company).order_by("level")
        texts = [usual_reminders(company)[0], *own]
        return [
            _reminder(found, request, texts) if isinstance(found, Document) else found
            for request, found in zip(requests, _documents(requests), strict=True)
        ]

    def confirmed(self, actor: Actor, request: MailRequest) -> None:
        for invoice in Document.objects.of(actor.company).filter(pk=request.record_id or 0):
            documents.update(actor, invoice, reminded_on=actor.company.today())


def _documents(requests: Sequence[MailRequest]) -> list[Document | Unwanted]:
    ours = Document.objects.of(requests[0].company_id).select_related("source", "contact")
    rows = ours.prefetch_related("invoices").in_bulk({r.record_id for r in requests})
    return [_if_wanted(rows.get(request.record_id), request) for request in requests]


def _if_wanted(document: Document | None, request: MailRequest) -> Document | Unwanted:
    if document is None:
        return Unwanted(_("The document has been deleted."))
    if document.is_cancelled:
        return Unwanted(_("The document has been cancelled."))
    if document.contact_id != request.contact_id:
        return Unwanted(_("The document now has another customer."))
    return document


def _held(document: Document) -> Incomplete | None:
    if not (gaps := holding_gaps(document)):
        return None
    message = _("Invoice %(number)s is incomplete, and has not been sent.")
    return Incomplete(f"{message % {'number': document.number}} {in_words(gaps)}", INCOMPLETE)


def _covering_letter(document: Document, request: MailRequest) -> Letter:
    printed, data = sheet(document), document_data(document)
    if RESTS_ON not in request.details:
        return Letter(*covering_texts(document), data, printed)
    # While its mail waits for a person after a failure, a document can be edited.
    address = document.contact.email if document.contact else ""
    present = data["document"] | {"digest": digest_of(printed, address)}
    changed = not request.details[RESTS_ON].items() <= present.items()
    return Letter(request.subject, request.body, None, printed, changed=changed)


def covering_texts(document: Document) -> tuple[str, str]:
    """The usual subject and text, with placeholders."""
    sentences: dict[str, str] = {
        Kind.QUOTE: _("Please find our quote {{ document.number }} attached."),
        Kind.ORDER: _("Please find order {{ document.number }} attached."),
        Kind.CONTRACT: _("Please find contract {{ document.number }} attached."),
        Kind.INVOICE: _("Please find our invoice {{ document.number }} attached."),
        Kind.CANCELLATION: _("Please find our cancellation {{ document.number }} attached."),
    }
    text = _("Hello {{ customer.name }},\n\n%(sentence)s\n\nKind regards\n{{ company.name }}")
    subject = document.get_kind_display() + " {{ document.number }}"
    return subject, text % {"sentence": sentences[document.kind]}


def _reminder(
    invoice: Document, request: MailRequest, texts: Sequence[ReminderText]
) -> Letter | Unwanted:
    level = request.details["level"]
    if invoice.balance <= 0:
        return Unwanted(_("The invoice has been paid."))
    if level > len(request.company.reminder_days):
        return Unwanted(_("This level of reminders has been switched off."))
    text = [text for text in texts if text.level <= level][-1]
    # Our rendering of an invoice from elsewhere would not be the one that the customer has.
    enclosure = None if invoice.registered else sheet(invoice)
    return Letter(text.subject, text.body, document_data(invoice), enclosure)
