"""Forgets old history. Open work, what it needs, and once-keys stay however old they are.

Each look-up has one id in its WHERE, and asks everything else of the rows that it finds. Given a
choice of indexes, a database without statistics may read a whole company for every row.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from firmspace.api import idempotency
from firmspace.companies.models import Company, Receipt
from firmspace.core.batches import batches
from firmspace.core.locks import chunk_size, paced_transaction
from firmspace.core.planning import avoid_table_scans
from firmspace.core.scoping import CompanyOwned
from firmspace.crm.models import Deal
from firmspace.events.models import Change, Event
from firmspace.intake.models import HookCall, Submission, Tally
from firmspace.mail.models import MailRequest, Message
from firmspace.monitoring.models import Alert
from firmspace.runtime.daily import submissions
from firmspace.runtime.models import DailyRun
from journal.models import Line
from rules.engine.decision.facts.activity import last_moves
from rules.models import Arrival, Consultation, Incident, Job, Run, Sample, Signal, Status

BATCH = 500

_SETTLED = Q(status__in=[Status.SUCCEEDED, Status.SKIPPED, Status.CANCELLED])


def prune(company: Company) -> dict[str, int]:
    now = timezone.now()
    cutoff = now - timedelta(days=settings.HISTORY_DAYS)
    _keep_arrivals(company, cutoff)
    settled = submissions.settled(cutoff)
    heard_of = Event.objects.of(company).filter(subject_type="message").values("subject_id")
    unfiled = Q(contact=None, deal=None) & ~Q(pk__in=heard_of)
    _delete(Message.objects.of(company), submissions.confirmation_mails(company, cutoff))
    # In this order: each may free rows of those below it.
    expired: dict[str, tuple[type[CompanyOwned], Q]] = {
        "jobs": (Job, _finished(cutoff) & ~Q(pk__in=_quoting_a_contact(company))),
        "runs": (Run, Q(_no_job("run"), ended_at__lt=cutoff)),
        "events": (Event, Q(_no_job("event"), _of_no_run(company), at__lt=cutoff)),
        "submissions": (Submission, Q(settled, ~submissions.proves_consent(company))),
        "changes": (Change, Q(at__lt=cutoff)),
        "incidents": (Incident, Q(_no_job("incident"), closed_at__lt=cutoff)),
        "unfiled_mails": (Message, Q(unfiled, created_at__lt=cutoff)),
        "receipts": (Receipt, Q(created_at__lt=now - idempotency.KEPT_FOR)),
        "daily_runs": (DailyRun, Q(started_at__lt=cutoff)),
    }
    counts = {
        name: _delete(model.objects.of(company), condition)
        for name, (model, condition) in expired.items()
    }
    Submission.objects.of(company).filter(settled).exclude(answers=[]).update(answers=[])
    _delete(MailRequest.objects.of(company), submissions.requests_to_confirm())
    _delete(Session.objects.all(), Q(expire_date__lt=now))  # of no company, and so not counted
    _delete(Sample.objects.of(company), Q(at__lt=cutoff))
    _delete(Consultation.objects.of(company), Q(job=None, at__lt=cutoff))  # of editors' tests
    _delete(Alert.objects.of(company), Q(cleared_at__lt=cutoff))
    _delete(HookCall.objects.of(company), Q(event=None, at__lt=cutoff))  # others go with theirs
    _delete(Tally.objects.of(company), Q(ends__lt=now.timestamp()))
    return counts


def _keep_arrivals(company: Company, cutoff: datetime) -> None:
    """A deal's days in its stage outlast the change that put it there."""
    moves = last_moves(Change.objects.of(company).filter(at__lt=cutoff))
    ids = sorted(moves)
    for chunk in batches(ids, chunk_size(BATCH)):
        deals = Deal.across_companies.filter(pk__in=chunk).only("pk")
        with paced_transaction():
            Arrival.across_companies.bulk_create(
                [Arrival(company=company, deal=deal, at=moves[deal.pk]) for deal in deals],
                update_conflicts=True,
                unique_fields=["deal"],
                update_fields=["at"],
            )


def _quoting_a_contact(company: Company) -> list[int]:
    """The jobs of the journal's lines about contacts. Erasing finds such a line by its job."""
    in_the_journal = list(Line.objects.of(company).values_list("job_id", flat=True))
    jobs = Job.across_companies.filter(pk__in=in_the_journal).values_list("pk", "event__contact_id")
    return [pk for pk, contact_id in jobs if contact_id]


def _no_job(column: str, of: str = "pk", *, such_that: Q | None = None) -> Q:
    """Counted for each row, since a plain NOT EXISTS may become a join that compares all pairs."""
    jobs = Job.across_companies.filter(**{column: OuterRef(of)}).values(column)
    return ~Q(Exists(jobs.annotate(count=Count("pk", filter=such_that)).filter(count__gt=0)))


def _of_no_run(company: Company) -> Q:
    """It has begun none that is stored, and is too old for any open one to count it in a wait."""
    begun = Run.across_companies.filter(event=OuterRef("pk"))
    still_open = Run.objects.of(company).filter(ended_at=None)
    earliest = still_open.aggregate(at=Min("listens_since"))["at"] or timezone.now()
    heard = Signal.across_companies.filter(event=OuterRef("pk"))
    return ~Q(Exists(begun)) & ~Q(Exists(heard), at__gte=earliest)


def _finished(cutoff: datetime) -> Q:
    """Their attempts, reviews and interventions go with them."""
    needs_nobody = Q(status=Status.FAILED) & (
        Q(incident=None) | Q(incident__closed_at__isnull=False)
    )
    # An older job that can still run skips because of this one. Without it, it would act after all.
    superseded = Q(~_SETTLED, rule=OuterRef("rule"), event__lt=OuterRef("event"))
    supersedes_none = _no_job("deal_id", of="deal_id", such_that=superseded)
    is_of_a_live_run = Exists(
        Run.across_companies.filter(pk=OuterRef("run")).exclude(ended_at__lt=cutoff)
    )
    return Q(_SETTLED | needs_nobody, supersedes_none, ~is_of_a_live_run, ended_at__lt=cutoff)


def _delete(rows: QuerySet, expired: Q) -> int:
    """Searches once, and then goes by id: a search for each batch would take quadratic time."""
    ids, count = list(rows.filter(expired).order_by("pk").values_list("pk", flat=True)), 0
    table = rows.model._base_manager
    for chunk in batches(ids, chunk_size(BATCH)):
        batch = table.filter(pk__in=chunk).values_list("pk", flat=True)
        with paced_transaction():
            avoid_table_scans()
            # Asked again under a lock, because someone may just have restarted one of the jobs.
            locked = list(batch.select_for_update(skip_locked=True))
            answers = table.filter(pk__in=locked).annotate(still=expired).values_list("pk", "still")
            doomed = [pk for pk, still in answers if still]
            table.filter(pk__in=doomed).only("pk").delete()
        count += len(doomed)
    return count
