"""When mailboxes are read: each day to the end, every few minutes, and when a job needs it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.mail.incoming.sync import sync, take_turn
from firmspace.mail.models import Cursor, Mailbox
from firmspace.outbound.errors import CallFailed
from firmspace.runtime.crm_sync import with_fresh_looks
from firmspace.runtime.readers import MAILBOXES, Readers
from rules.engine.faults import log_fault
from rules.engine.queue import holds
from rules.engine.results.outcomes import Tally
from rules.inbox.unread import tend_holds

TURN_SECONDS = 60  # then a mailbox with a long history lets the others go first
MOST_ROUNDS = 5  # each of a workflow's steps in a row may need a reading of its own


def read_mailboxes(company: Company) -> dict[str, int]:
    counts = {"received": 0, "errors": 0}
    for mailbox in _readable(company):
        try:
            counts["received"] += sync(mailbox)
        except Exception as error:
            counts["errors"] += 1
            _log(mailbox, error)
    return counts


def start_readings(only: Company | None = None) -> None:
    """For a process that stays. It waits for no mailbox, so a silent one delays no later round."""
    _bring_forward(only)
    _start_due(MAILBOXES, _readable(only), _read_and_tend)


def read_due_mailboxes(only: Company | None = None) -> None:
    start_readings(only)
    MAILBOXES.wait()


def with_readings(run_jobs: Callable[[], Tally], only: Company | None, until: float = inf) -> Tally:
    """For a process that does not stay: it reads what its jobs wait for, and runs them again.

    Once `until` has passed on the monotonic clock, it begins no further round.
    """
    run_jobs = partial(with_fresh_looks, run_jobs, only, until)
    tend_holds(only)
    tally, readers = run_jobs(), Readers()
    for _round in range(MOST_ROUNDS):
        if not (awaited := _bring_forward(only)):
            break
        _start_due(readers, _readable(only).filter(pk__in=awaited), _take_turn)
        if not readers.wait_for(partial(tend_holds, only)):
            break
        tally += run_jobs()
        if monotonic() >= until:
            break
    readers.wait()
    return tally


def _bring_forward(only: Company | None) -> set[int]:
    """Returns the mailboxes that jobs wait for. One that has failed keeps its pause."""
    now, awaited = timezone.now(), set(holds.unmet(only).values_list("mailbox", flat=True))
    working = Cursor.across_companies.filter(mailbox__in=awaited, failure="")
    working.filter(due_at__gt=now).update(due_at=now)
    return awaited


def _start_due(
    readers: Readers, mailboxes: QuerySet[Mailbox], read: Callable[[Mailbox], None]
) -> None:
    for mailbox in mailboxes.filter(cursor__due_at__lte=timezone.now()):
        readers.start(mailbox.company_id, f"mailbox {mailbox.pk}", partial(read, mailbox))


def _readable(company: Company | None) -> QuerySet[Mailbox]:
    mailboxes = Mailbox.objects.of_one_or_all(company)
    mailboxes = mailboxes.exclude(imap_host="").select_related("company").order_by("pk")
    return mailboxes if settings.OUTBOUND else mailboxes.none()


def _take_turn(mailbox: Mailbox) -> None:
    with suppress(CallFailed):  # which the mailbox's page explains
        if take_turn(mailbox):
            sync(mailbox, TURN_SECONDS)


def _read_and_tend(mailbox: Mailbox) -> None:
    _take_turn(mailbox)
    tend_holds(mailbox.company)


def _log(mailbox: Mailbox, error: Exception) -> None:
    if not isinstance(error, CallFailed):  # which the mailbox's page explains
        log_fault(f"Reading mailbox {mailbox.pk} failed", error)
