"""Brings one mailbox's new mail in. Any number of syncs can run at once, and any can be cut off."""

import time
from datetime import timedelta
from math import inf
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.locks import paced_transaction
from firmspace.core.text import one_line
from firmspace.mail.incoming import imap
from firmspace.mail.incoming.filing import file_mail
from firmspace.mail.incoming.parsing import parse
from firmspace.mail.models import Cursor, Mailbox
from firmspace.outbound.errors import CallFailed, ErrorClass

INTERVAL = timedelta(minutes=3)
AFTER_A_REFUSED_LOGIN = timedelta(hours=1)  # providers lock an account that keeps trying


def take_turn(mailbox: Mailbox) -> bool:
    """True for one of the processes that find it due. This only spares the server."""
    now = timezone.now()
    return bool(_row(mailbox).filter(due_at__lte=now).update(due_at=now + INTERVAL))


def sync(mailbox: Mailbox, seconds: float = inf) -> int:
    """Returns how many mails it stored. If it raises, the cursor keeps the reason for people."""
    with mailbox.company.locale():
        try:
            with imap.opened(mailbox) as inbox:
                count, is_complete = _read(mailbox, inbox, time.monotonic() + seconds)
        except Exception as error:
            _note_failure(mailbox, error)
            raise
    now = timezone.now()
    _row(mailbox).update(failure="", read_at=now, due_at=now + INTERVAL if is_complete else now)
    return count


def _row(mailbox: Mailbox) -> QuerySet[Cursor]:
    return Cursor.objects.of(mailbox.company_id).filter(mailbox=mailbox)


def _note_failure(mailbox: Mailbox, error: Exception) -> None:
    message = _("An unexpected error occurred (%(kind)s). The server's log has more.")
    message, pause = message % {"kind": type(error).__name__}, INTERVAL
    if isinstance(error, CallFailed):
        message = error.message
        if error.error_class == ErrorClass.PERMISSION:
            pause = AFTER_A_REFUSED_LOGIN
    _row(mailbox).update(failure=one_line(message, 300), due_at=timezone.now() + pause)


def _read(mailbox: Mailbox, inbox: imap.Inbox, stop_at: float) -> tuple[int, bool]:
    cursor, count = _aligned(mailbox, inbox), 0
    ours = _row(mailbox).filter(account=cursor.account, uid_validity=inbox.uid_validity)
    for batch in inbox.batches(cursor.last_uid):
        mails = [parse(fetched) for fetched in batch]
        with paced_transaction():
            if not ours.filter(last_uid=cursor.last_uid).update(last_uid=mails[-1].uid):
                break  # another sync is ahead
            count += file_mail(mailbox, cursor, mails)
        cursor.last_uid = mails[-1].uid
        if time.monotonic() > stop_at:
            return count, False
    return count, True


def _aligned(mailbox: Mailbox, inbox: imap.Inbox) -> Cursor:
    """If the server has renumbered its mail, all is read again, and the keys tell what is new."""
    row = _row(mailbox)
    account = f"{mailbox.username or mailbox.address} {mailbox.imap_host}".lower()
    start: dict[str, Any] = {"uid_validity": inbox.uid_validity, "last_uid": 0}
    row.exclude(account=account).update(
        **start,
        account=account,
        history_uid=inbox.newest_uid,
        history_until=inbox.newest_at and min(inbox.newest_at, timezone.now()),
    )
    row.exclude(uid_validity=inbox.uid_validity).update(**start, history_uid=0)
    return row.get()
