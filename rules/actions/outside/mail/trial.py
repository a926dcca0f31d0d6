"""A rule's mail as a test for the admin who writes it."""

from dataclasses import replace
from uuid import uuid4

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from firmspace.companies.models import User
from firmspace.mail import sending
from firmspace.mail.outgoing import markup
from rules.actions.outside.mail import draft, recipients
from rules.actions.outside.mail.sender import Sender
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal


def for_tester(situation: Situation, sender: Sender, tester: User) -> Proposal | Refusal:
    """Nothing in it leads back to the customer: neither its link, nor an answer to it."""
    to = recipients.recipient(situation.rule.params.get("to", recipients.CUSTOMER), situation)
    to = recipients.Recipient("") if isinstance(to, Refusal) else to
    if isinstance(real := draft.written(situation, sender, to), Refusal):
        return real
    notice = _("This is a test. Nobody else has got this e-mail.")
    text = f"{markup.literal(notice) if real.values.get('markdown') else notice}\n\n{real.text}"
    headers = real.values["headers"] | {"recipient_name": tester.name, "unsubscribe_url": ""}
    if link := real.values["headers"]["unsubscribe_url"]:
        text = text.replace(link, settings.PUBLIC_URL + reverse("unsubscribe", args=["test"]))
    return replace(
        real,
        text=text,
        target=tester.email,
        subject=_("[Test] %(subject)s") % {"subject": real.subject},
        values=real.values
        | {"headers": headers, "message": real.values["message"] | {"references": ""}},
        reference=sending.message_id(sender.mailbox, uuid4().hex),
    )
