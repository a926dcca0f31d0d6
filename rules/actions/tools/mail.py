"""The writes that ask for mail. `deliver_mail` sends it, so all they can report is "queued"."""

import pydantic
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.assistant.refusals import Mistake, Refused
from firmspace.assistant.tools.base import Arguments, Draft, Id, Text, WriteTool, find
from firmspace.billing.models import TAX_FIELDS, Document, DocumentStatus
from firmspace.billing.services import documents
from firmspace.billing.services.delivery import mail_progress
from firmspace.billing.services.document import CONTENT
from firmspace.core.actor import Actor
from firmspace.core.formats import money
from firmspace.core.text import one_line
from firmspace.crm.describe import values_of
from firmspace.crm.models import Contact
from firmspace.mail.models import Mailbox, MailRequest
from firmspace.mail.requesting import Progress, request_mail
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.outbound.errors import ErrorClass
from rules.actions.outside.mail.barring import barred


class NewMail(Arguments):
    contact_id: Id
    subject: str = pydantic.Field(max_length=300)
    body: Text


class SendEmailTool(WriteTool):
    name = "send_email"
    label = _("Send an e-mail to a contact")
    description = "Write: send a plain-text e-mail to a contact. The signature is added for you."
    arguments = NewMail
    editable = ("subject", "text")
    is_mail = True
    will = _("Send an e-mail to {target}: “{subject}”")
    did = _("Queued an e-mail to {target}: “{subject}”")

    def draft(self, actor: Actor, arguments: NewMail) -> Draft:
        contact = find(Contact, actor.company, arguments.contact_id)
        _check_allowed(actor, contact)
        subject = one_line(arguments.subject, 300)
        return Draft(arguments.body, _address(actor, contact), subject, {"contact_id": contact.pk})

    def apply(self, actor: Actor, draft: Draft) -> None:
        key = f"assistant:{actor.job_id or actor.trace_id}"
        mail = MailRequest(key=key, subject=draft.subject, body=draft.text, **draft.values)
        request_mail(actor, [mail])


class OneDocument(Arguments):
    document_id: Id


class SendInvoiceTool(WriteTool):
    name = "send_invoice"
    label = _("Send a draft invoice")
    description = "Write: e-mail a draft invoice to its customer."
    arguments = OneDocument
    is_mail = True
    will = _("Send the invoice {subject} to {target}.")
    did = _("Queued the invoice {subject} for sending to {target}.")

    def draft(self, actor: Actor, arguments: OneDocument) -> Draft:
        invoice = find(Document, actor.company, arguments.document_id)
        named = {"document": invoice}
        if not invoice.is_invoice:
            raise Mistake("invalid_arguments", gettext("%(document)s is not an invoice.") % named)
        under_way = mail_progress(invoice) == Progress.UNDER_WAY
        if under_way or invoice.sent_at or invoice.status == DocumentStatus.CANCELLED:
            message = gettext("%(document)s is on its way, has been sent, or is cancelled.")
            raise Refused("no_longer_true", message % named, None)
        if invoice.contact is None:
            raise Refused("record_deleted", gettext("The customer has been deleted."), None)
        _check_allowed(actor, invoice.contact, despite_opt_out=True)
        subject = f"{invoice.number} ({money(invoice.total, actor.company)})"
        # With its content, a yes to this draft does not cover an invoice that was edited since.
        values = {"document_id": invoice.pk, **values_of(invoice, *CONTENT)}
        values |= values_of(invoice, *TAX_FIELDS) if invoice.tax_reason else {}
        return Draft(target=_address(actor, invoice.contact), subject=subject, values=values)

    def apply(self, actor: Actor, draft: Draft) -> None:
        documents.send(actor, find(Document, actor.company, draft.values["document_id"]))


def _check_allowed(actor: Actor, contact: Contact, *, despite_opt_out: bool = False) -> None:
    suppressions = SuppressionList.about(actor.company, [contact.email])
    if refusal := barred(suppressions, contact.email, contact, despite_opt_out=despite_opt_out):
        raise Refused(refusal.code, refusal.message, refusal.error_class)


def _address(actor: Actor, contact: Contact) -> str:
    """Refuses what could not go out. The job that delivers it will check all this again."""
    if not Mailbox.common(actor.company).exists():
        raise Refused("no_mailbox", gettext("There is no mailbox to send from."))
    if not contact.email:
        message = gettext("%(name)s has no e-mail address.") % {"name": contact}
        raise Refused("no_email_address", message, ErrorClass.VALIDATION)
    return contact.email
