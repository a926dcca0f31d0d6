from django.utils.translation import gettext as _, gettext_lazy

from firmspace.billing.models import Document, DocumentStatus
from firmspace.events.catalogue import DOCUMENT_EVENTS
from rules.actions.base import Text
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.triggers.base import REQUEST, Trigger, first_type, happened_again

DOCUMENT_GROUPS = DOCUMENT_EVENTS["invoice.created"].groups


class DocumentTrigger(Trigger):
    def __init__(self, name: str, phrase: Text, groups: tuple[str, ...] = DOCUMENT_GROUPS) -> None:
        super().__init__(name, phrase, groups)
        self.is_reversible = name in ("invoice.paid", "invoice.overdue")
        if name not in DOCUMENT_EVENTS:  # it is never published, and hears all kinds of document
            verb = name.removeprefix("document")
            self.also_hears = tuple(each for each in DOCUMENT_EVENTS if each.endswith(verb))


DOCUMENT_TRIGGERS = (
    *map(DocumentTrigger.of, DOCUMENT_EVENTS.values()),
    DocumentTrigger("document.created", gettext_lazy("any document is created")),
    DocumentTrigger("document.sent", gettext_lazy("any document is sent")),
)


def document_stands(situation: Situation) -> Skip | None:
    """Of any job about a document: a date's too, and each step of a sequence."""
    event, document = situation.event, situation.subject
    if not isinstance(document, Document):
        return None
    if document.is_cancelled or document.is_cancellation:
        return Skip("no_longer_true", _("The document has been cancelled."))
    if first_type(event) == "invoice.overdue" and document.status == DocumentStatus.PAID:
        return Skip("no_longer_true", _("The invoice has been paid."))
    is_unpaid_again = first_type(event) == "invoice.paid" and document.status != DocumentStatus.PAID
    if is_unpaid_again or happened_again(situation):
        return Skip("no_longer_true", _("A payment has been taken back."))
    if REQUEST in event.data and not _has_happened(first_type(event), document):
        return Skip("no_longer_true", _("What the rule waits for is not true of this document."))
    if situation.deal and document.deal_id != event.deal_id:
        return Skip("no_longer_true", _("The document no longer belongs to this deal."))
    if document.contact_id not in (None, event.contact_id):
        return Skip("no_longer_true", _("The document now has another customer."))
    return None


def _has_happened(event_type: str, document: Document) -> bool:
    """A published event proves its fact. A request for a job does not."""
    verb = event_type.partition(".")[2]
    if verb == DocumentStatus.SENT:
        return document.sent_at is not None
    return verb not in DocumentStatus.values or verb == document.status
