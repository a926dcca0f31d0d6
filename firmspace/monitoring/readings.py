"""The rates that alerts watch. Each takes the same few queries for one company or for all."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Greatest

from firmspace.companies.models import Company, Operation
from firmspace.connectors.models import LONGEST_LAG, SyncState
from firmspace.events.models import Change
from firmspace.monitoring import heartbeats
from firmspace.monitoring.models import Alert
from firmspace.outbound.errors import ErrorClass
from rules.engine.queue.due import IN_HOUSE, due_jobs
from rules.engine.queue.lanes import may_send
from rules.models import Consultation, Job, Mode, Review, Rule, Status
from rules.models.rule import CARRY_OVER

Companies = QuerySet[Company]
Reading = dict[int, float]  # by company id; those with nothing to measure are left out

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
GRACE = 15 * MINUTE


def startable_jobs(companies: Companies, now: datetime) -> QuerySet[Job]:
    """Due, and not waiting on purpose. Outside working hours a job is not due."""
    jobs = due_jobs(now).filter(company__in=companies.exclude(operation=Operation.STOPPED))
    if companies.filter(is_connected=True).exists():
        in_first_sync = SyncState.across_companies.filter(ready_at=None).values("company")
        jobs = jobs.exclude(rule__action=CARRY_OVER, company__in=in_first_sync)
    if not settings.OUTBOUND:
        return jobs.filter(IN_HOUSE).order_by()
    ours_to_send = Q(company__operation=Operation.NORMAL) & ~Q(rule__action="external")
    return jobs.filter(IN_HOUSE | ours_to_send).order_by()


def unattended_topics(company: Company, now: datetime) -> set[str]:
    """No worker has come for an hour. That is no alert, since some come only once a day."""
    jobs = due_jobs(now).filter(company=company, rule__action="external", run_at__lt=now - HOUR)
    rules = Rule.objects.of(company).filter(pk__in=jobs.values("rule")).exclude(mode=Mode.SHADOW)
    return {rule.params["topic"] for rule in rules} if may_send(company) else set()


def recent_failures(companies: Companies, now: datetime) -> Reading:
    jobs = Job.across_companies.filter(
        company__in=companies, status=Status.FAILED, ended_at__gt=now - 10 * MINUTE
    )
    return dict(jobs.values_list("company").annotate(Count("pk")))


def minutes_overdue(companies: Companies, now: datetime) -> Reading:
    """Of the oldest due job. What was held on purpose until just now gets time to catch up."""
    lately = Change.across_companies.filter(company__in=companies, at__gt=now - GRACE)
    resumed = lately.filter(record_type="rule", before__mode=Mode.PAUSED)
    restarted = lately.filter(
        record_type="company", before__operation__in=[Operation.STOPPED, Operation.REDUCED]
    )
    jobs = startable_jobs(companies, now).exclude(rule__in=resumed.values("record_id"))
    jobs = jobs.exclude(company__in=restarted.values("company"))
    oldest = jobs.values_list("company").annotate(Min("run_at"))
    return {company: (now - at) / MINUTE for company, at in oldest}


def percent_unusable(companies: Companies, now: datetime) -> Reading:
    """Of the last day's replies. A single bad one is an error and not yet a rate."""
    unanswered = [ErrorClass.TRANSIENT, ErrorClass.PERMISSION, ErrorClass.UNKNOWN]
    replies = Consultation.across_companies.filter(
        company__in=companies, at__gt=now - 24 * HOUR, attempt__ended_at__isnull=False
    ).exclude(attempt__error_class__in=unanswered)
    counts = replies.values_list("company").annotate(
        total=Count("pk"), bad=Count("pk", filter=Q(attempt__code="ai_unusable_reply"))
    )
    return {company: 100 * bad / total for company, total, bad in counts if bad > 1}


def open_reviews(companies: Companies, now: datetime) -> QuerySet[Review]:
    return Review.across_companies.filter(
        company__in=companies, status=Review.Status.OPEN, expires_at__gt=now
    )


def hours_unanswered(companies: Companies, now: datetime) -> Reading:
    oldest = open_reviews(companies, now).values_list("company").annotate(Min("opened_at"))
    return {company: (now - at) / HOUR for company, at in oldest}


def minutes_unswept(companies: Companies, now: datetime) -> Reading:
    if since := heartbeats.silences().get(heartbeats.SWEEP):
        return dict.fromkeys(companies.values_list("pk", flat=True), (now - since) / MINUTE)
    return {}


def minutes_unsynced(companies: Companies, now: datetime) -> Reading:
    """From the end of the first sync at the earliest, which may have taken days."""
    if not companies.filter(is_connected=True).exists():
        return {}
    states = SyncState.across_companies.filter(company__in=companies).exclude(ready_at=None)
    rows = states.values_list("company", Greatest("synced_at", "ready_at"))
    return {company: (now - at) / MINUTE for company, at in rows if settings.OUTBOUND}


LIMITS: dict[str, tuple[Callable[[Companies, datetime], Reading], float]] = {
    Alert.Kind.NO_SWEEP: (minutes_unswept, heartbeats.LONGEST_SILENCE[heartbeats.SWEEP] / MINUTE),
    Alert.Kind.FAILURES: (recent_failures, 20),
    Alert.Kind.BACKLOG: (minutes_overdue, GRACE / MINUTE),
    Alert.Kind.UNUSABLE_REPLIES: (percent_unusable, 5),
    Alert.Kind.OLD_REVIEW: (hours_unanswered, 48),
    Alert.Kind.CRM_LAG: (minutes_unsynced, LONGEST_LAG / MINUTE),
}


def breaches(companies: Companies, now: datetime) -> dict[tuple[int, str], int]:
    """The figures that are over their limit, by company id and kind of alert."""
    return {
        (company, kind): round(figure)
        for kind, (read, limit) in LIMITS.items()
        for company, figure in read(companies, now).items()
        if figure > limit
    }


def just(company: Company) -> Companies:
    return Company.objects.filter(pk=company.pk)
