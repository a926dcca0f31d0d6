from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.models import Contact
from firmspace.mail import bounces, sending
from firmspace.mail.models import Mailbox, Message
from firmspace.mail.services import messages
from firmspace.mail.smtp import NoSuchRecipient
from firmspace.outbound.errors import CallFailed
from rules.actions.base import OutsideAction
from rules.actions.outside.mail import draft, recipients, thread, trial
from rules.actions.outside.mail.barring import in_doubt, no_mailbox, unreachable
from rules.actions.outside.mail.params import EmailParams
from rules.actions.outside.mail.recipients import (
    CUSTOMER as CUSTOMER,
    OWNER as OWNER,
    Recipient,
    validate_recipient as validate_recipient,
)
from rules.actions.outside.mail.sender import Sender, common_mailbox, own_mailboxes, sender_of
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Skip, Tested
from rules.models import Rule

# Where the sender depends on the deal, the line names it.
_WILL_AS = _("Send an e-mail from {sender} to {target}: “{subject}”")
_DID_AS = _("Sent an e-mail from {sender} to {target}: “{subject}”")


class SendEmail(OutsideAction):
    name = "send_email"
    phrase = _("send an e-mail")
    phrase_with = _("send an e-mail to %(to)s")
    message_label = _("Text of the e-mail")
    params = EmailParams
    needs = (Contact, Mailbox)
    is_mail = True
    editable: ClassVar[tuple[str, ...]] = ("subject", "text")
    will = _("Send an e-mail to {target}: “{subject}”")
    did = _("Sent an e-mail to {target}: “{subject}”")
    test_label = _("Send me a test")
    test_warning = _("Sends this e-mail to your own address, and to nobody else.")

    def obstacle(self, company: Company) -> str:
        return "" if Mailbox.objects.of(company).exists() else no_mailbox().message

    def in_words(self, shown: Mapping[str, str]) -> str:
        to = shown.get("to", recipients.CUSTOMER)
        if to == recipients.CUSTOMER:
            return gettext("send the customer an e-mail")
        is_owner = to == recipients.OWNER
        return gettext("send the deal's owner an e-mail") if is_owner else super().in_words(shown)

    def connection(self, rule: Rule, facts: Facts) -> Mailbox | None:
        return common_mailbox(rule, facts)

    def connections_by_owner(self, rule: Rule, facts: Facts) -> Mapping[int, Mailbox]:
        return own_mailboxes(rule, facts)

    def prepare(self, situation: Situation) -> Proposal | Refusal | Skip:
        chosen, mail = situation.rule.params, situation.subject
        entry = chosen.get("to", CUSTOMER)
        is_for_customer = any(map(recipients.is_about_customer, recipients.all_entries(chosen)))
        if is_for_customer and _customer_replaced(situation):
            return Skip("no_longer_true", gettext("The deal no longer has this customer."))
        is_unfiled = isinstance(mail, Message) and mail.contact_id is None
        is_found_since = situation.rule.step_key and situation.contact  # by an earlier step
        if entry == CUSTOMER and is_unfiled and not is_found_since:
            message = gettext(
                "The sender is none of your contacts. To answer anyone, give the rule the "
                "recipient {{ message.sender }}."
            )
            return Skip("unknown_sender", message)
        if (sender := sender_of(situation)) is None:
            return no_mailbox()
        if isinstance(to := _addressee(entry, situation), Refusal):
            return to
        if recipients.is_an_answer(to, situation.event) and (skip := in_doubt(situation.event)):
            return skip
        if isinstance(proposal := draft.written(situation, sender, to), Refusal):
            return proposal
        return _with_copies(proposal, situation)

    def text_of(self, proposal: Proposal) -> str:
        return draft.body_of(proposal).plain

    def plan(self, proposal: Proposal) -> str:
        return _line(_WILL_AS if proposal.values.get("from_owner") else self.will, proposal)

    def report(self, proposal: Proposal) -> str:
        return _line(_DID_AS if proposal.values.get("from_owner") else self.did, proposal)

    def send(self, proposal: Proposal, connection: Mailbox) -> None:
        files = [*self.attachments(proposal), *draft.files_of(proposal, connection.company_id)]
        cc, bcc = (proposal.copies.get(kind, ()) for kind in recipients.COPIES)
        body, headers = draft.body_of(proposal), proposal.values["headers"]
        message = draft.message_of(proposal, proposal.target, body.plain)
        sending.send(
            connection, message, html=body.html, attachments=files, cc=cc, bcc=bcc, **headers
        )

    def test(self, situation: Situation, actor: Actor) -> Tested:
        assert actor.user
        if (sender := sender_of(situation)) is None:
            return Tested(passed=False, message=no_mailbox().message)
        with situation.company.locale():
            proposal = trial.for_tester(situation, sender, actor.user)
        if isinstance(proposal, Refusal):
            return Tested(passed=False, message=proposal.message)
        self.send(proposal, sender.mailbox)
        message = gettext("The mail server of %(sender)s has accepted the test for %(address)s.")
        message %= {"sender": sender.mailbox, "address": proposal.target}
        return Tested(passed=True, message=message)

    def simulate_call(self, proposal: Proposal, situation: Situation) -> None:
        if situation.facts.correspondence is not None:
            sent = draft.message_of(proposal, proposal.target, "")
            sent.created_at = situation.now
            thread.remember(situation.facts, sent)

    def attachments(self, proposal: Proposal) -> Sequence[sending.Attachment]:
        return ()

    def confirmed(self, actor: Actor, proposal: Proposal) -> None:
        sent = draft.message_of(proposal, proposal.everyone, self.text_of(proposal))
        messages.record_sent(actor, sent)

    def refused(self, actor: Actor, proposal: Proposal, failure: CallFailed) -> None:
        if isinstance(failure, NoSuchRecipient):
            unsent = draft.message_of(proposal, proposal.everyone, self.text_of(proposal))
            bounces.note_refusal(actor, unsent, failure.address, failure.reason)


def _addressee(entry: str, situation: Situation) -> Recipient | Refusal:
    if entry == CUSTOMER and (refusal := unreachable(situation.contact)):
        return refusal
    if isinstance(to := recipients.recipient(entry, situation), Refusal):
        return to
    if not to.address:
        message = gettext("The recipient %(entry)s comes out empty.")
        return recipients.invalid(message % {"entry": one_line(entry, 100)})
    return to.barred or to


def _with_copies(proposal: Proposal, situation: Situation) -> Proposal | Refusal:
    """A mail without any keeps the proposal, and so the approval, that it had in 0.1.0."""
    if isinstance(copies := recipients.copies(situation, proposal.target), Refusal):
        return copies
    if copies:
        proposal = replace(proposal, values=proposal.values | {"copies": copies})
    if len(proposal.everyone) > recipients.MAX_LENGTH:
        message = gettext("Together, the recipients' addresses have over %(limit)d characters.")
        return recipients.invalid(message % {"limit": recipients.MAX_LENGTH})
    return proposal


def _line(template: object, proposal: Proposal) -> str:
    copies = proposal.copies
    kinds = [f"{k.title()}: {', '.join(copies[k])}" for k in recipients.COPIES if k in copies]
    target = f"{proposal.target} ({'; '.join(kinds)})" if kinds else one_line(proposal.target, 100)
    sender, subject = proposal.values["message"]["sender"], one_line(proposal.subject, 150)
    line = str(template).format(sender=sender, target=target, subject=subject)
    without = {
        "left_out": gettext("%(address)s wants no e-mail from rules, and gets no copy."),
        "undeliverable": gettext("%(address)s does not exist, and gets no copy."),
    }
    notes = (text % {"address": a} for why, text in without.items() for a in copies.get(why, ()))
    return " ".join([*notes, line])


def _customer_replaced(situation: Situation) -> bool:
    """The text speaks to the customer of the event, so nobody else may get it."""
    event, deal = situation.event, situation.deal
    taken_from_deal = event.subject_type in ("deal", "task") and event.contact_id is not None
    return taken_from_deal and deal is not None and deal.contact_id != event.contact_id


def propose(
    situation: Situation,
    mailbox: Mailbox,
    subject: str,
    text: str,
    address: str,
    name: str,
    contact: Contact | None,
) -> Proposal:
    """A finished text, in the company's name."""
    sender = Sender(mailbox, mailbox.sender_name or situation.company.name)
    return draft.addressed(situation, sender, Recipient(address, name, contact), subject, text)
