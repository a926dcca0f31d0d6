from collections.abc import Mapping, Sequence

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.core.validation import refusal
from firmspace.crm.models import Contact, Deal
from firmspace.events.records import Records, Write
from firmspace.mail.incoming import imap
from firmspace.mail.models import Cursor, Mailbox, Message
from firmspace.mail.smtp import Security
from firmspace.outbound import guard
from firmspace.outbound.connections import Connections
from firmspace.outbound.errors import CallFailed

IMAP_PORT = 993
_READING_SETTINGS = ("address", "imap_host", "imap_port", "username", "password")


class Mailboxes(Connections[Mailbox]):
    model = Mailbox
    call_settings = ("address", "smtp_host", "smtp_port", "smtp_security", "username", "password")

    def hosts(self, values: Mapping[str, str]) -> list[str]:
        return [values.get("smtp_host", ""), values.get("imap_host", "")]

    def complete(self, write: Write[Mailbox]) -> None:
        if write.record.imap_host and write.record.imap_port is None:
            write.record.imap_port = IMAP_PORT
        super().complete(write)

    def check(self, write: Write[Mailbox]) -> None:
        for host, port in (("smtp_host", "smtp_port"), ("imap_host", "imap_port")):
            name, number = getattr(write.record, host), getattr(write.record, port)
            if name and (write.changes(host) or write.changes(port)):
                with guard.checking(host):
                    guard.check_on_save(guard.Target.at(name, number))
        if _exposes_password(write):
            message = _("Enter the password again, because it would now be sent another way.")
            raise refusal("password", message, "password_required")

    def stored(self, writes: Sequence[Write[Mailbox]]) -> None:
        super().stored(writes)
        for write in writes:
            is_new_way = any(map(write.changes, _READING_SETTINGS))
            _read_soon(write.record, **{"failure": "", "read_at": None} if is_new_way else {})

    def test(self, connection: Mailbox) -> None:
        super().test(connection)
        if not connection.imap_host:
            return
        try:
            with imap.opened(connection):
                _read_soon(connection, failure="")
        except CallFailed as failure:
            cursor = Cursor.objects.of(connection.company_id).filter(mailbox=connection)
            cursor.update(failure=one_line(failure.message, 300))
            message = _("Sending works, but incoming e-mail cannot be read: %(reason)s")
            message %= {"reason": failure.message}
            raise CallFailed(failure.error_class, failure.code, message) from failure


def _read_soon(mailbox: Mailbox, **forgotten: object) -> None:
    fresh = {"due_at": timezone.now(), **forgotten}
    cursors = Cursor.objects.of(mailbox.company_id)
    cursors.update_or_create(fresh, company_id=mailbox.company_id, mailbox_id=mailbox.pk)


def _exposes_password(write: Write[Mailbox]) -> bool:
    """Else an admin who does not know the password could have it delivered to them."""
    mailbox = write.record
    if not mailbox.password or write.changes("password"):
        return False
    return bool(
        write.changes("smtp_host")
        or (write.changes("imap_host") and mailbox.imap_host)
        or (write.changes("smtp_security") and mailbox.smtp_security == Security.NONE)
    )


class Messages(Records[Message]):
    model = Message

    def record_sent(self, actor: Actor, message: Message) -> None:
        """Keep it with those of its records that still exist."""
        company = actor.company
        message.mailbox = Mailbox.objects.of(company).filter(pk__in=[message.mailbox_id]).first()
        message.contact = Contact.objects.of(company).filter(pk__in=[message.contact_id]).first()
        message.deal = Deal.objects.of(company).filter(pk__in=[message.deal_id]).first()
        if message.contact or message.deal:
            message.job_id = actor.job_id
            self.create_all([(actor, message)])


mailboxes = Mailboxes()
messages = Messages()
