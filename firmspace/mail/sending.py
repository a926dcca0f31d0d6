"""Turns a message into the mail that goes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, quote

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core import tracing
from firmspace.core.text import one_line
from firmspace.crm.validators import address_parts
from firmspace.mail import smtp
from firmspace.mail.models import Mailbox, Message
from firmspace.outbound.errors import CallFailed, ErrorClass

# Headers go out as they are encoded here. Left to the library, text that looks like an encoded
# word would be decoded, line breaks included, and long links would be mangled by folding.
_POLICY = policy.SMTPUTF8.clone(refold_source="none")


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    content: bytes


def wire_address(address: str) -> str:
    """With its domain in ASCII. Only a local part such as büro needs the server's support."""
    if (parts := address_parts(address)) is None:
        message = _("“%(address)s” is not a valid e-mail address.") % {"address": address}
        raise CallFailed(
            ErrorClass.VALIDATION, "no_email_address", message, blames_dependency=False
        )
    return parts.ascii_email or f"{parts.local_part}@{parts.ascii_domain}"


def message_id(mailbox: Mailbox, key: str) -> str:
    return f"<{key}@{wire_address(mailbox.address).rpartition('@')[2]}>"


def signed(mailbox: Mailbox, text: str) -> str:
    return f"{text}\n\n-- \n{mailbox.signature}" if mailbox.signature else text


def send(
    mailbox: Mailbox,
    message: Message,
    *,
    sender_name: str = "",
    recipient_name: str = "",
    unsubscribe_url: str = "",
    attachments: Sequence[Attachment] = (),
    cc: Sequence[str] = (),
    bcc: Sequence[str] = (),
) -> None:
    """Return once the server has accepted it, or raise `CallFailed`. Stores nothing."""
    sender, recipient = wire_address(message.sender), wire_address(message.recipient)
    headers = {
        "From": _named(sender_name, sender),
        "To": _named(recipient_name, recipient),
        "Subject": _encoded(one_line(message.subject, 300)),
        "Date": format_datetime(timezone.localtime()),
        "Message-ID": message.message_id,
        "Auto-Submitted": "auto-generated",
        **tracing.headers(),
    }
    if cc:
        headers["Cc"] = ", ".join(map(wire_address, cc))
    if mailbox.reply_to:
        headers["Reply-To"] = wire_address(mailbox.reply_to)
    if unsubscribe_url:
        headers["List-Unsubscribe"] = f"<{unsubscribe_url}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    mail = EmailMessage(_POLICY)
    for name, value in headers.items():
        mail.set_raw(name, value)
    mail.set_content(message.body, cte="quoted-printable")
    for file in attachments:
        maintype, subtype = file.media_type.split("/")
        mail.add_attachment(file.content, maintype=maintype, subtype=subtype, filename=file.name)
    copies = [wire_address(address) for address in (*cc, *bcc)]
    smtp.send(mailbox.smtp_account(), sender, recipient, mail.as_bytes(), copies)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and "=?" not in text


def _encoded(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Subject").encode()


def _named(name: str, address: str) -> str:
    if not (name := one_line(name, 100)):
        return address
    if _is_plain(name):
        return f'"{quote(name)}" <{address}>'
    return f"{Header(name, 'utf-8').encode(maxlinelen=900)} <{address}>"
