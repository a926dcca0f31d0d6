from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.core.actor import Actor
from firmspace.events.models import Event
from firmspace.mail import requesting, sending
from firmspace.mail.models import Mailbox, MailRequest
from firmspace.mail.purposes import PURPOSES, Incomplete, Letter, Unwanted
from firmspace.outbound.errors import ErrorClass
from rules.actions.outside.mail.barring import barred, no_mailbox, unreachable
from rules.actions.outside.send_email import SendEmail, propose
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Skip
from rules.language.placeholders import with_amounts
from rules.language.text import render
from rules.models import Review


class DeliverMail(SendEmail):
    """The action of the built-in rule: sends what `firmspace.mail.requesting` was asked for."""

    name = "deliver_mail"
    phrase = _("deliver it")
    editable = ()  # the stored request is what must go out

    def prepare(self, situation: Situation) -> Proposal | Refusal | Skip:
        request, contact = situation.subject, situation.contact
        assert isinstance(request, MailRequest)
        letter = situation.facts.letters[request.pk]
        if isinstance(letter, Incomplete) and request.current:
            return Refusal(letter.code, letter.reason, ErrorClass.VALIDATION)
        if isinstance(letter, Unwanted):
            return Skip("no_longer_true", letter.reason)
        if request.sent_at or not request.current:
            return Skip("no_longer_true", gettext("This e-mail is no longer needed."))
        if (mailbox := self.connection(situation.rule, situation.facts)) is None:
            return no_mailbox()
        if not letter.to and (refusal := unreachable(contact, despite_opt_out=request.essential)):
            return refusal
        address, name = (contact.email, contact.name) if contact else (letter.to, "")
        suppressions = situation.facts.suppressions
        if refusal := barred(suppressions, address, contact, despite_opt_out=request.essential):
            return refusal
        subject, text = _filled_in(letter, situation)
        proposal = propose(situation, mailbox, subject, text, address, name, contact)
        known = {"id": request.pk, "purpose": request.purpose, "enclosure": letter.enclosure}
        known |= {"changed": True} if letter.changed else {}
        values = proposal.values | {"request": known}
        return replace(proposal, values=values, capped=not request.essential)

    def reason_to_ask(self, proposal: Proposal) -> Review.Reason | None:
        return Review.Reason.CHANGED if proposal.values["request"].get("changed") else None

    def send(self, proposal: Proposal, connection: Mailbox) -> None:
        request = proposal.values["request"]
        if enclosure := request["enclosure"]:
            text = PURPOSES[request["purpose"]].with_secrets(proposal.text, enclosure)
            proposal = replace(proposal, text=text)
        super().send(proposal, connection)

    def attachments(self, proposal: Proposal) -> Sequence[sending.Attachment]:
        request = proposal.values["request"]
        enclosure = request["enclosure"]
        return PURPOSES[request["purpose"]].attach(enclosure) if enclosure else ()

    def confirmed(self, actor: Actor, proposal: Proposal) -> None:
        requesting.confirm(actor, proposal.values["request"]["id"])
        super().confirmed(actor, proposal)

    def retried(self, actor: Actor, event: Event) -> None:
        requesting.prepare_retry(actor, event.subject_id or 0)

    def marked_done(self, actor: Actor, event: Event) -> None:
        requesting.confirm(actor, event.subject_id or 0)


def _filled_in(letter: Letter, situation: Situation) -> tuple[str, str]:
    if letter.values is None:
        return letter.subject, letter.text
    values = situation.text_values() | with_amounts(letter.values)
    company = situation.company
    return render(letter.subject, values, company), render(letter.text, values, company)
