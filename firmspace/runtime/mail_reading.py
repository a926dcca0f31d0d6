"""When mailboxes are read: each day to the end, and in turns every few minutes."""

from collections.abc import Iterator
from contextlib import closing
from threading import Thread

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.mail.incoming.sync import sync, take_turn
from firmspace.mail.models import Mailbox
from firmspace.outbound.errors import CallFailed
from rules.engine.faults import log_fault

AT_ONCE = 4
TURN_SECONDS = 60  # then a mailbox with a long history lets the others go first


def read_mailboxes(company: Company) -> dict[str, int]:
    counts = {"received": 0, "errors": 0}
    for mailbox in _readable(company):
        try:
            counts["received"] += sync(mailbox)
        except Exception as error:
            counts["errors"] += 1
            _log(mailbox, error)
    return counts


def read_due_mailboxes(only: Company | None = None) -> None:
    """Several at a time, so that one that never answers does not keep the others waiting."""
    due = list(_readable(only).filter(cursor__due_at__lte=timezone.now()))
    queue = iter(due)
    threads = [Thread(target=_take_turns, args=[queue], daemon=True) for _ in due[:AT_ONCE]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _readable(company: Company | None) -> QuerySet[Mailbox]:
    mailboxes = Mailbox.objects.of_one_or_all(company)
    mailboxes = mailboxes.exclude(imap_host="").select_related("company").order_by("pk")
    return mailboxes if settings.OUTBOUND else mailboxes.none()


def _take_turns(queue: Iterator[Mailbox]) -> None:
    with closing(connection):
        for mailbox in queue:
            try:
                if take_turn(mailbox):
                    sync(mailbox, TURN_SECONDS)
            except Exception as error:
                _log(mailbox, error)


def _log(mailbox: Mailbox, error: Exception) -> None:
    if not isinstance(error, CallFailed):  # which the mailbox's page explains
        log_fault(f"Reading mailbox {mailbox.pk} failed", error)
