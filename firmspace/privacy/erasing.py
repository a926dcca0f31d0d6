"""Erases a person in one transaction: stop what is planned, delete the contact, scrub the rest."""

import logging
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from django.core.exceptions import NON_FIELD_ERRORS
from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.billing.models import RecurringInvoice
from firmspace.billing.services.recurring import recurring_invoices
from firmspace.companies.models import Receipt
from firmspace.connectors.forgetting import forget
from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.crm.importing import uploads
from firmspace.crm.models import Upload
from firmspace.crm.services import contacts
from firmspace.mail.models import ReceivedFile
from firmspace.mail.suppression.hashing import forget_addresses
from firmspace.privacy.mentions import Mention
from firmspace.privacy.models import Erasure
from firmspace.privacy.person.subject import Subject
from firmspace.privacy.scrubbing import scrub_everywhere
from rules.engine import by_hand
from rules.engine.results import attempts
from rules.models import Attempt, Job, Review, Run, Status
from rules.workflows.stopping import stop_by_hand

logger = logging.getLogger(__name__)


@transaction.atomic
def erase(actor: Actor, contact_id: int, also: Collection[str] = ()) -> Erasure:
    """`also` has the keys of the mentions in other records that a person has chosen to remove.

    Raises `Conflict`, and changes nothing, while a call about the person is under way.
    """
    return erase_subject(actor, Subject(actor.company, contact_id), also)


@transaction.atomic
def erase_subject(actor: Actor, subject: Subject, also: Collection[str] = ()) -> Erasure:
    """As `erase`. Find the subject in the same transaction."""
    actor, contact_id = replace(actor, publishes=False), subject.pk
    _stop_jobs(actor, subject)
    for template in subject.rows(RecurringInvoice).filter(contact=contact_id, active=True):
        recurring_invoices.update(actor, template, active=False)
    if subject.contact:
        contacts.delete(actor, subject.contact)
    forget(actor.company, contact_id, subject.records["task"])
    left = scrub_everywhere(subject, also)
    forget_addresses(actor.company, subject.own_addresses)
    _drop_the_unsearchable(subject)
    transaction.on_commit(_empty_the_write_ahead_log)
    erasure = Erasure.across_companies.create(
        company=actor.company, contact_id=contact_id, user=actor.user
    )
    erasure.left = [Mention(holder) for holder in left]
    return erasure


def _stop_jobs(actor: Actor, subject: Subject) -> None:
    jobs = subject.jobs
    involved = subject.rows(Job).filter(Q(pk__in=jobs) | Q(pk__in=subject.steps))
    locked = involved.select_for_update(no_key=True, of=["self"]).order_by("pk")
    if Status.RUNNING in list(locked.values_list("status", flat=True)):
        message = _("A rule is acting for this contact right now. Try again in a moment.")
        raise conflict(NON_FIELD_ERRORS, message, "call_under_way")
    # Twice: a job that may have taken effect first becomes unknown, and could then be retried.
    by_hand.cancel(actor, jobs)
    by_hand.cancel(actor, jobs)
    for run in subject.rows(Run).filter(pk__in=subject.run_ids, ended_at=None):
        stop_by_hand(actor, run)  # it is about someone else by now, but carries their data along
    standing = Q(status=Review.Status.OPEN) | Q(
        status=Review.Status.APPROVED, job__status=Status.CANCELLED
    )
    reviews = subject.rows(Review).filter(standing, job__in=jobs)
    reviews.update(status=Review.Status.VOID, lapsed_at=timezone.now())
    unanswered = subject.rows(Attempt).filter(outcome__in=[Status.RUNNING, Status.UNKNOWN])
    unanswered.filter(job__in=jobs).update(code=attempts.ERASED)


def _drop_the_unsearchable(subject: Subject) -> None:
    subject.rows(ReceivedFile).filter(message__in=subject.records["message"]).delete()
    # The keys stay, so that a repeated request still does nothing.
    subject.rows(Receipt).update(sealed_reply=b"")
    for upload in subject.rows(Upload):
        transaction.on_commit(partial(uploads.discard, upload))


def _empty_the_write_ahead_log() -> None:
    """`secure_delete` has zeroed the old bytes, but the log still holds earlier pages."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                logger.warning("A reader has kept erased data in SQLite's write-ahead log")
