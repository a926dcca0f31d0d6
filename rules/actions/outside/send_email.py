from collections.abc import Sequence
from typing import ClassVar

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.models import Contact
from firmspace.crm.validators import validate_address
from firmspace.mail import sending
from firmspace.mail.models import Mailbox, Message
from firmspace.mail.services import messages
from firmspace.mail.unsubscribing import unsubscribe_url
from firmspace.outbound.errors import ErrorClass
from rules.actions import params
from rules.actions.base import OutsideAction
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Skip
from rules.models import Rule

CUSTOMER, OWNER = "customer", "owner"


def validate_recipient(to: str) -> None:
    if to not in (CUSTOMER, OWNER):
        try:
            validate_address(to)
        except ValidationError:
            message = _("Enter “customer”, “owner” or one e-mail address.")
            raise ValidationError(message, "invalid_email") from None


class EmailParams(params.Params):
    subject = params.MessageField(
        label=_("Subject"),
        required=False,
        max_length=1000,
        help_text=_("If empty, the rule's name is the subject."),
    )
    to = forms.CharField(
        label=_("To"),
        required=False,
        max_length=254,
        validators=[validate_recipient],
        help_text=_("Empty for the customer, “owner” for the deal's owner, or an e-mail address."),
    )
    mailbox_id = params.Reference(
        Mailbox.objects.of, "unknown_mailbox", _("your first mailbox"), label=_("From")
    )
    unsubscribe_link = forms.BooleanField(
        label=_("Add a link with which the customer can unsubscribe"), required=False
    )


class SendEmail(OutsideAction):
    name = "send_email"
    phrase = _("send an e-mail")
    message_label = _("Text of the e-mail")
    params = EmailParams
    needs = (Contact, Mailbox)
    is_mail = True
    editable: ClassVar[tuple[str, ...]] = ("subject", "text")
    will = _("Send an e-mail to {target}: “{subject}”")
    did = _("Sent an e-mail to {target}: “{subject}”")

    def obstacle(self, company: Company) -> str:
        return "" if Mailbox.objects.of(company).exists() else no_mailbox().message

    def connection(self, rule: Rule, facts: Facts) -> Mailbox | None:
        if chosen := rule.params.get("mailbox_id"):
            return facts.get(Mailbox, chosen)
        return next(iter(facts.all(Mailbox)), None)

    def prepare(self, situation: Situation) -> Proposal | Refusal | Skip:
        to = situation.rule.params.get("to", CUSTOMER)
        if to == CUSTOMER and _customer_replaced(situation):
            return Skip("no_longer_true", gettext("The deal no longer has this customer."))
        mail = situation.subject
        if to == CUSTOMER and isinstance(mail, Message) and mail.contact_id is None:
            return Skip("unknown_sender", gettext("The sender is none of your contacts."))
        mailbox = self.connection(situation.rule, situation.facts)
        if mailbox is None:
            return no_mailbox()
        contact = situation.contact
        if to == OWNER:
            user = situation.facts.team.first_of(situation.deal_owner_id)
            address, name, contact = user.email, user.name, None
        elif to != CUSTOMER and not (contact and contact.email.lower() == to.lower()):
            address, name, contact = to, "", None
        elif refusal := unreachable(contact):
            return refusal
        else:
            assert contact
            address, name = contact.email, contact.name
        subject = situation.text(situation.rule.params.get("subject", ""))
        return propose(situation, mailbox, subject, situation.text(), address, name, contact)

    def send(self, proposal: Proposal, connection: Mailbox) -> None:
        files, headers = self.attachments(proposal), proposal.values["headers"]
        sending.send(connection, _message(proposal), attachments=files, **headers)

    def attachments(self, proposal: Proposal) -> Sequence[sending.Attachment]:
        return ()

    def confirmed(self, actor: Actor, proposal: Proposal) -> None:
        messages.record_sent(actor, _message(proposal))


def no_mailbox() -> Refusal:
    message = gettext("There is no mailbox to send from. Connect one, or choose another.")
    return Refusal.of_rule("no_mailbox", message)


def unreachable(contact: Contact | None, *, despite_opt_out: bool = False) -> Refusal | None:
    if contact is None:
        message = gettext("There is no customer to write to.")
        return Refusal("no_email_address", message, ErrorClass.VALIDATION)
    if contact.email_opt_out and not despite_opt_out:
        message = gettext("%(name)s wants no e-mail from rules.") % {"name": contact}
        return Refusal("opted_out", message)
    if not contact.email:
        message = gettext("%(name)s has no e-mail address.") % {"name": contact}
        return Refusal("no_email_address", message, ErrorClass.VALIDATION)
    return None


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
    chosen = situation.rule.params
    text = sending.signed(mailbox, text)
    link = unsubscribe_url(contact) if contact and chosen.get("unsubscribe_link") else ""
    if link:
        text += "\n\n" + gettext("To get no more of these e-mails: %(link)s") % {"link": link}
    return Proposal(
        text,
        address,
        one_line(subject, 300),
        values={
            "message": {
                "sender": mailbox.address,
                "mailbox_id": mailbox.pk,
                "contact_id": contact.pk if contact else None,
                "deal_id": situation.event.deal_id,
            },
            "headers": {
                "sender_name": mailbox.sender_name or situation.company.name,
                "recipient_name": name,
                "unsubscribe_url": link,
            },
        },
        reference=sending.message_id(mailbox, situation.key),
        capped=True,
    )


def _message(proposal: Proposal) -> Message:
    return Message(
        recipient=proposal.target,
        subject=proposal.subject,
        body=proposal.text,
        message_id=proposal.reference,
        **proposal.values["message"],
    )
