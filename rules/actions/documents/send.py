from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.billing.describe import document_data
from firmspace.billing.letters import covering_texts
from firmspace.billing.models import Document
from firmspace.billing.outgoing.state import DocumentState, digest_of
from firmspace.billing.services import delivery, documents
from firmspace.companies.models import Company
from firmspace.core.text import one_line
from firmspace.crm.describe import customer_data
from firmspace.crm.models import Contact
from firmspace.events.models import Event
from firmspace.mail.models import Mailbox
from rules.actions.base import LocalAction, Proposals
from rules.actions.documents.params import DOCUMENT
from rules.actions.documents.subject import document_of, lock_documents
from rules.actions.outside.mail.barring import barred, in_doubt, no_mailbox, unreachable
from rules.actions.outside.mail.sender import sender_of
from rules.actions.params import MessageField, Params
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Skip, Stop
from rules.language.placeholders import with_amounts
from rules.language.syntax import paths_in
from rules.language.text import render
from rules.models import Review

ALREADY_SENT = "already_sent"


class CoveringParams(Params):
    subject = MessageField(
        label=_("Subject"),
        max_length=300,
        required=False,
        help_text=_("Without a subject or a text, the usual one is taken."),
    )


class SendDocument(LocalAction):
    """Asks for the mail as the button on a document's page does. `deliver_mail` sends it."""

    name = "send_document"
    phrase = _("send the document to its customer")
    message_label = _("Covering text")
    params = CoveringParams
    needs = (Contact, Mailbox)
    editable = ("subject", "text")
    queues_mail = True
    will = _("Send {document} to {target}.")
    did = _("Queued {document} for sending to {target}.")

    def obstacle(self, company: Company) -> str:
        return "" if Mailbox.common(company).exists() else no_mailbox().message

    def paths_read(self, params: Mapping[str, Any]) -> Mapping[str, str]:
        return {"": DOCUMENT}

    def lock(self, events: Sequence[Event]) -> None:
        lock_documents(events)

    def prepare(self, situation: Situation) -> Proposal | Refusal | Skip:
        if not isinstance(document := document_of(situation), Document):
            return document
        state, facts = situation.facts.document_state(document), situation.facts
        if document.is_sent or state.is_under_way:
            message = gettext("%(document)s has been sent already, or is on its way.")
            return Skip(ALREADY_SENT, message % {"document": document})
        if skip := in_doubt(situation.event):
            return Stop(skip.code, skip.message)  # later steps would take it for sent
        if (sender := sender_of(situation)) is None:
            return no_mailbox()
        contact = facts.get(Contact, document.contact_id)
        if refusal := unreachable(contact, despite_opt_out=True):
            return refusal
        assert contact
        if refusal := barred(facts.suppressions, contact.email, contact, despite_opt_out=True):
            return refusal
        subject, text, named = _covering(situation, document, contact, state)
        values = {
            "document": {"id": document.pk, "name": str(document), "named": named},
            # As in the proposal of the job that will deliver it, so that pages show both alike.
            "request": {"purpose": delivery.DOCUMENT, "enclosure": state.sheet},
            "message": {"sender": sender.mailbox.address, "contact_id": contact.pk},
            "headers": {"sender_name": sender.name},
        }
        return Proposal(text, contact.email, subject, values)

    def mails(self, proposal: Proposal) -> bool:
        return True

    @staticmethod
    def line(template: Any, proposal: Proposal) -> str:
        name = proposal.values["document"]["name"]
        return str(template).format(document=name, target=one_line(proposal.target, 100))

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        facts.note_of_document(proposal.values["document"]["id"], is_under_way=True)

    def apply(self, work: Proposals) -> None:
        jobs = [actor.job_id for actor, _proposal in work]
        approvals = Review.across_companies.filter(job__in=jobs, status=Review.Status.APPROVED)
        approved = set(approvals.values_list("job", flat=True))
        for actor, proposal in work:
            document, printed = proposal.values["document"], proposal.values["request"]["enclosure"]
            whole = {"digest": digest_of(printed, proposal.target)}
            rests_on = whole if actor.job_id in approved else document["named"]
            covering = delivery.Covering(proposal.subject, proposal.text, rests_on)
            documents.send(actor, Document(pk=document["id"]), covering=covering)


def _covering(
    situation: Situation, document: Document, contact: Contact, state: DocumentState
) -> tuple[str, str, dict[str, Any]]:
    """Subject, text, and the values that they name of the document as it goes out."""
    printed, described = state.sheet or {}, document_data(document)["document"]
    described |= {name: printed[name] for name in ("issue_date", "due_date") if name in printed}
    values = situation.text_values() | with_amounts({"document": described})
    values["customer"] = customer_data(contact)["customer"] | situation.activity("customer")
    own = situation.rule.params.get("subject", ""), situation.rule.message
    subject, text = (
        render(source, values, situation.company) or render(usual, values, situation.company)
        for source, usual in zip(own, covering_texts(document), strict=True)
    )
    paths = {path for source in own for path in paths_in(source)}
    named = {name: value for name, value in described.items() if f"document.{name}" in paths}
    return one_line(subject, 300), text, named
