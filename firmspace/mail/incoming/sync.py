"""Brings one mailbox's new mail in. Any number of syncs can run at once, and any can be cut off."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from math import inf

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.locks import paced_transaction
from firmspace.mail.incoming import imap
from firmspace.mail.incoming.filing import file_mail
from firmspace.mail.incoming.parsing import Mail, parse
from firmspace.mail.incoming.screening import Screen
from firmspace.mail.models import Cursor, Mailbox
from firmspace.outbound import health
from firmspace.outbound.errors import CallFailed, ErrorClass

INTERVAL = timedelta(minutes=3)
AFTER_A_REFUSED_LOGIN = timedelta(hours=1)  # providers lock an account that keeps trying
HISTORY = timedelta(days=30)
CLOCKS_DIFFER = timedelta(minutes=5)  # by which the server's may be behind ours


def take_turn(mailbox: Mailbox) -> bool:
    """True for one of the processes that find it due. This only spares the server."""
    now = timezone.now()
    return bool(_row(mailbox).filter(due_at__lte=now).update(due_at=now + INTERVAL))


def sync(mailbox: Mailbox, seconds: float = inf) -> int:
    """Returns how many mails it stored. If it raises, the cursor keeps the reason for people."""
    began = timezone.now()
    with mailbox.company.locale():
        try:
            with imap.opened(mailbox) as inbox:
                reading = _Reading(mailbox, inbox, time.monotonic() + seconds)
                is_complete = reading.run()
        except Exception as error:
            _note_failure(mailbox, error)
            raise
    now = timezone.now()
    progress = {"read_until": began, "due_at": now + INTERVAL} if is_complete else {"due_at": now}
    _row(mailbox).update(failure="", read_at=now, **progress)
    return reading.count


def _row(mailbox: Mailbox) -> QuerySet[Cursor]:
    return Cursor.objects.of(mailbox.company_id).filter(mailbox=mailbox)


def _note_failure(mailbox: Mailbox, error: Exception) -> None:
    if not isinstance(error, CallFailed):
        message = _("An unexpected error occurred (%(kind)s). The server's log has more.")
        message %= {"kind": type(error).__name__}
        error = CallFailed(ErrorClass.TRANSIENT, "internal_error", message)
    pause = INTERVAL
    if error.error_class == ErrorClass.PERMISSION:
        pause = health.LONGEST_GAP if error.probed else AFTER_A_REFUSED_LOGIN
    _row(mailbox).update(**Cursor.failed(error), due_at=timezone.now() + pause)


class _Reading:
    def __init__(self, mailbox: Mailbox, inbox: imap.Inbox, stop_at: float) -> None:
        self.mailbox, self.inbox, self.stop_at = mailbox, inbox, stop_at
        self.cursor, self.count = _aligned(mailbox, inbox), 0
        self.since = ((self.cursor.history_until or timezone.now()) - HISTORY).date()

    def run(self) -> bool:
        """True if it has come to the end. Sent mail is first, so that replies find their thread."""
        if self.mailbox.user_id and (folder := self.inbox.sent_folder()):
            self.inbox.select(folder)
            if not self._read_sent():
                return False
            self.inbox.select("INBOX")
        return self._read_inbox()

    def _read_sent(self) -> bool:
        inbox, row = self.inbox, _row(self.mailbox)
        renumbered = row.exclude(sent_validity=inbox.uid_validity)
        renumbered.update(sent_validity=inbox.uid_validity, sent_uid=0)
        self.cursor.sent_uid = row.get().sent_uid
        heads = inbox.heads(self.cursor.sent_uid, inbox.newest_uid, self.since)
        return self._read(heads, row.filter(sent_validity=inbox.uid_validity), are_sent=True)

    def _read_inbox(self) -> bool:
        inbox, last = self.inbox, self.cursor.last_uid
        backlog = min(self.cursor.backlog_uid, inbox.newest_uid)
        heads = chain(
            inbox.heads(last, backlog, self.since),
            inbox.heads(max(last, backlog), inbox.newest_uid),
        )
        return self._read(heads, _row(self.mailbox).filter(uid_validity=inbox.uid_validity))

    def _read(
        self, heads: Iterator[list[imap.Fetched]], row: QuerySet[Cursor], are_sent: bool = False
    ) -> bool:
        screen = Screen(self.mailbox, self.cursor, are_sent=are_sent)
        row = row.filter(account=self.cursor.account)
        column = "sent_uid" if are_sent else "last_uid"
        for uid, batch in self._steps(heads, screen):
            mails, before = _parsed(batch, screen), getattr(self.cursor, column)
            if uid <= before:
                continue
            with paced_transaction():
                if not row.filter(**{column: before}).update(**{column: uid}):
                    return False  # another sync is ahead
                if mails:
                    self.count += file_mail(self.mailbox, self.cursor, mails, are_sent=are_sent)
            setattr(self.cursor, column, uid)
            if time.monotonic() > self.stop_at and uid < self.inbox.newest_uid:
                return False
        return True

    def _steps(
        self, heads: Iterator[list[imap.Fetched]], screen: Screen
    ) -> Iterator[tuple[int, list[imap.Fetched]]]:
        """Each is a UID that the cursor can move to, and the mail to store on the way."""
        for listed in heads:
            wanted = {m.uid for m in screen.worth_fetching(_parsed(listed, screen))}
            for batch in self.inbox.whole({h.uid: h.size for h in listed if h.uid in wanted}):
                yield batch[-1].uid, batch
            yield listed[-1].uid, []
        yield self.inbox.newest_uid, []


def _parsed(batch: list[imap.Fetched], screen: Screen) -> list[Mail]:
    """In a Sent folder, our own address is no sign of a machine."""
    return [parse(fetched, () if screen.are_sent else screen.ours) for fetched in batch]


def _aligned(mailbox: Mailbox, inbox: imap.Inbox) -> Cursor:
    """If the server has renumbered its mail, it is read again, and the keys tell what is new."""
    row, now = _row(mailbox), timezone.now()
    account = f"{mailbox.username or mailbox.address} {mailbox.imap_host}".lower()
    start = {"uid_validity": inbox.uid_validity, "last_uid": 0, "backlog_uid": inbox.newest_uid}
    row.exclude(account=account).update(
        **start,
        account=account,
        sent_uid=0,
        read_until=None,
        history_uid=inbox.newest_uid,
        history_until=max(now - CLOCKS_DIFFER, min(inbox.newest_at or now - CLOCKS_DIFFER, now)),
    )
    cursor = row.get()
    if cursor.uid_validity != inbox.uid_validity:
        renumbered = row.filter(uid_validity=cursor.uid_validity)
        renumbered.update(**start, history_uid=0, history_until=_seen_until(cursor))
        cursor = row.get()
    return cursor


def _seen_until(cursor: Cursor) -> datetime | None:
    """What had come by then is no news, also if it was not stored and so has no key."""
    last_read = cursor.read_until and cursor.read_until - CLOCKS_DIFFER
    return max(filter(None, (cursor.history_until, last_read)), default=None)
