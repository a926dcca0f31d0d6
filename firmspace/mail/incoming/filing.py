"""Stores received mail with its contact and deal, and tells the rules of what is news."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models.functions import Lower
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.describe import event_about, values_of
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import contacts
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.events.once import claim_once
from firmspace.events.records import Records, Write
from firmspace.mail.incoming.parsing import Mail, spellings
from firmspace.mail.models import Cursor, Mailbox, Message

TEXT_IN_AN_EVENT = 2000


class ReceivedMessages(Records[Message]):
    model = Message

    def events(self, write: Write[Message]) -> Iterator[Event]:
        message = write.record
        data = values_of(message, "subject", "sender", "sender_name", "recipient")
        yield event_about(
            catalogue.MESSAGE_RECEIVED,
            message,
            deal=message.deal,
            contact=message.contact,
            data={"message": data | {"text": message.body[:TEXT_IN_AN_EVENT]}},
        )


def file_mail(mailbox: Mailbox, cursor: Cursor, mails: Sequence[Mail]) -> int:
    """Store those that the company has never seen, in the caller's transaction; say how many."""
    company = mailbox.company
    unseen = claim_once(company, (mail.key for mail in mails))
    mails = list({mail.key: mail for mail in mails if mail.key in unseen}.values())
    if not mails:
        return 0
    known = _Known(company, mails)
    drafts = []
    for mail in mails:
        message, is_history = _draft(mailbox, mail, known), _is_history(mail, cursor)
        if message.contact or message.deal or not is_history:
            drafts.append(
                (Actor(company, publishes=not (is_history or message.automatic)), message)
            )
    _remember_replies(company, [message for _, message in drafts])
    return len(ReceivedMessages().create_all(drafts))


def _is_history(mail: Mail, cursor: Cursor) -> bool:
    """Also old mail that someone moves back into the inbox, where it gets a new UID."""
    until, arrived_at = cursor.history_until, mail.arrived_at
    return mail.uid <= cursor.history_uid or bool(until and arrived_at and arrived_at < until)


class _Known:
    """What is known of the senders and threads of one batch, in a fixed number of queries."""

    def __init__(self, company: Company, mails: Sequence[Mail]) -> None:
        own = Mailbox.objects.of(company).values_list("address", "reply_to")
        self.own_addresses = {form for pair in own for one in pair for form in spellings(one)}

        senders = {form: s for s in {mail.sender for mail in mails} for form in spellings(s)}
        found = Contact.objects.of(company).annotate(lower=Lower("email")).filter(lower__in=senders)
        self.contacts: dict[str, list[Contact]] = defaultdict(list)
        for contact in found.select_for_update(no_key=True).order_by("pk"):
            self.contacts[senders[contact.lower]].append(contact)

        ids = {message_id for mail in mails for message_id in mail.answers}
        earlier = Message.objects.of(company).filter(message_id__in=ids).defer("body")
        earlier = earlier.select_related("contact", "deal__stage", "deal__owner").order_by("-pk")
        self.earlier = {message.message_id: message for message in earlier}

        deals = Deal.objects.of(company).select_related("stage", "owner")
        writers = [contact for alike in self.contacts.values() for contact in alike]
        self.open_deals: dict[int | None, list[Deal]] = defaultdict(list)
        for deal in deals.filter(contact__in=writers, stage__kind=Stage.Kind.OPEN):
            self.open_deals[deal.contact_id].append(deal)

    def place_of(self, mail: Mail) -> tuple[Contact | None, Deal | None]:
        thread = [self.earlier[one] for one in mail.answers if one in self.earlier]
        addressed = next((message.contact for message in thread if message.contact), None)
        candidates = self.contacts[mail.sender]
        # A bounce comes from a stranger, and belongs with the one who did not get the mail.
        if addressed in candidates or (mail.is_automatic and not candidates):
            contact = addressed
        else:
            contact = next(iter(candidates), None)
        deal = next((message.deal for message in thread if message.deal), None)
        if deal is None and contact and len(self.open_deals[contact.pk]) == 1:
            [deal] = self.open_deals[contact.pk]
        return contact, deal


def _draft(mailbox: Mailbox, mail: Mail, known: _Known) -> Message:
    contact, deal = known.place_of(mail)
    now = timezone.now()
    return Message(
        kind=Message.Kind.RECEIVED,
        mailbox=mailbox,
        contact=contact,
        deal=deal,
        sender=one_line(mail.sender, 320) or "?",
        sender_name=mail.sender_name,
        recipient=mailbox.address,
        subject=mail.subject,
        body=mail.text,
        message_id=mail.message_id,
        automatic=mail.is_automatic or mail.sender in known.own_addresses,
        note=mail.note,
        created_at=min(mail.arrived_at or now, now),
    )


def _remember_replies(company: Company, messages: Sequence[Message]) -> None:
    latest: dict[int, datetime] = {}
    for message in sorted(messages, key=lambda message: message.created_at):
        contact, at = message.contact, message.created_at
        if contact and not message.automatic and at >= (contact.last_replied_at or at):
            latest[contact.pk] = at
    actor = Actor(company)
    contacts.update_all([(actor, pk, {"last_replied_at": at}) for pk, at in latest.items()])
