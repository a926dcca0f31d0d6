"""The overview's numbers. The database counts, so no job is ever loaded."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Avg, Case, Count, Exists, F, Min, OuterRef, Q, QuerySet, Sum, When
from django.utils.translation import gettext_lazy as _

from firmspace.assistant.models import Turn
from firmspace.companies.models import Company
from firmspace.monitoring import readings
from rules.models import Attempt, Consultation, Incident, Intervention, Job, Rule, Status
from rules.workflows.counts import without_steering

DAYS = 14
ENDINGS = [Status.SUCCEEDED, Status.SKIPPED, Status.CANCELLED, Status.UNKNOWN, Status.FAILED]
LATENESS_SAMPLE = 5000  # SQLite subtracts times slowly
LATENESS = [
    (timedelta(seconds=10), _("Up to 10 seconds")),
    (timedelta(minutes=1), _("Up to a minute")),
    (timedelta(minutes=15), _("Up to 15 minutes")),
    (timedelta(hours=1), _("Up to an hour")),
]


@dataclass(frozen=True, slots=True)
class Runs:
    by_day: dict[date, Counter[str]]
    by_rule: dict[int, Counter[str]]

    @property
    def total(self) -> int:
        return sum(counts.total() for counts in self.by_day.values())


class OverviewFigures:
    """Of one company's last days, by its own calendar."""

    def __init__(self, company: Company, now: datetime) -> None:
        self.company, self.now = company, now
        days = (company.day_of(now) - timedelta(days=ago) for ago in range(DAYS))
        self.midnights = [datetime.combine(day, time(), company.zone) for day in days]
        self.since = self.midnights[-1]
        self.ended = without_steering(Job.objects.of(company).filter(ended_at__gte=self.since))

    def runs(self) -> Runs:
        # Comparing with midnights spares the database a change of time zone for every row.
        ago = Case(*(When(ended_at__gte=at, then=n) for n, at in enumerate(self.midnights)))
        rows = self.ended.annotate(ago=ago).values_list("ago", "rule", "status")
        runs = Runs({at.date(): Counter() for at in self.midnights[::-1]}, defaultdict(Counter))
        for days_ago, rule, status, count in rows.annotate(Count("pk")):
            runs.by_day[self.midnights[days_ago].date()][status] += count
            runs.by_rule[rule][status] += count
        return runs

    def rule_names(self) -> dict[int, str]:
        return dict(Rule.objects.of(self.company).values_list("pk", "name"))

    def exceptions(self) -> dict[str, int]:
        """Ended jobs that met an error, however often, and those that then succeeded unaided."""
        attempts = Attempt.objects.of(self.company)
        troubled = without_steering(Job.across_companies.all()).filter(
            pk__in=attempts.filter(~Q(error_class="")).values("job")
        )
        by_hand = Intervention.objects.of(self.company).filter(
            job=OuterRef("pk"), kind__in=[Intervention.Kind.RETRY, Intervention.Kind.MARK_DONE]
        )
        return troubled.filter(ended_at__gte=self.since).aggregate(
            troubled=Count("pk"),
            healed=Count("pk", filter=Q(~Exists(by_hand), status=Status.SUCCEEDED)),
        )

    def lateness(self) -> list[tuple[str, int]]:
        """How many of the newest jobs were first tried how long after they were due."""
        newest = self.ended.order_by("-ended_at").values("pk")[:LATENESS_SAMPLE]
        first_tries = Attempt.across_companies.filter(job__in=newest, number=1)
        late = first_tries.alias(late=F("started_at") - F("job__due_at"))
        step = Case(
            *(When(late__lte=limit, then=n) for n, (limit, _label) in enumerate(LATENESS)),
            default=len(LATENESS),
        )
        counts = dict(late.annotate(step=step).order_by().values_list("step").annotate(Count("pk")))
        labels = [*(label for _limit, label in LATENESS), _("Later")]
        return [(str(label), counts.get(n, 0)) for n, label in enumerate(labels)]

    def queue(self) -> dict[str, Any]:
        due = readings.startable_jobs(readings.just(self.company), self.now)
        waiting = Job.objects.of(self.company).filter(status=Status.QUEUED).count()
        return self._count_and_age(due, "run_at") | {"waiting": waiting}

    def reviews(self) -> dict[str, Any]:
        reviews = readings.open_reviews(readings.just(self.company), self.now)
        return self._count_and_age(reviews, "opened_at")

    def resolved(self) -> dict[str, Any]:
        closed = Incident.objects.of(self.company).filter(closed_at__gte=self.since)
        return closed.aggregate(count=Count("pk"), mean=Avg(F("closed_at") - F("opened_at")))

    def ai(self) -> dict[str, Any]:
        """Rules and chat together. The cost is None unless the operator has set prices."""
        sums = {"spent": Sum("cost"), "tokens": Sum(F("input_tokens") + F("output_tokens"))}
        asked = Consultation.objects.of(self.company), Turn.objects.of(self.company)
        parts = [rows.filter(at__gte=self.since).aggregate(**sums) for rows in asked]
        costs = [part["spent"] for part in parts if part["spent"] is not None]
        tokens = sum(part["tokens"] or 0 for part in parts)
        return {"cost": sum(costs) if costs else None, "tokens": tokens}

    def _count_and_age(self, rows: QuerySet, field: str) -> dict[str, Any]:
        found = rows.aggregate(count=Count("pk"), oldest=Min(field))
        return {"count": found["count"], "age": found["oldest"] and self.now - found["oldest"]}
