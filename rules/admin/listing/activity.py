"""What rules have done lately. The database counts, so no job is ever loaded."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from django.db.models import Case, Count, Max, When

from firmspace.companies.models import Company
from rules.models import Job, Status

DAYS = 30
CHARTED = (Status.SUCCEEDED, Status.SKIPPED, Status.UNKNOWN, Status.FAILED)  # from the bottom up


@dataclass(frozen=True, slots=True)
class Series:
    status: Status
    total: int
    path: str  # for SVG: a stroke for each day, as long as its count, on top of the series before


@dataclass(slots=True)
class RecentWork:
    today: date
    by_days_ago: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    last_acted: datetime | None = None
    last_job_id: int | None = None

    @property
    def series(self) -> list[Series]:
        found = []
        for place, status in enumerate(CHARTED):
            days = {ago: counts for ago, counts in self.by_days_ago.items() if counts[status]}
            strokes = (
                f"M{DAYS - 1 - ago}.5 -{sum(counts[s] for s in CHARTED[:place])}v-{counts[status]}"
                for ago, counts in sorted(days.items())
            )
            if total := sum(counts[status] for counts in days.values()):
                found.append(Series(status, total, "".join(strokes)))
        return found

    @property
    def peak(self) -> int:
        return max((counts.total() for counts in self.by_days_ago.values()), default=0)

    @property
    def peak_day(self) -> date:
        ago = min(ago for ago, counts in self.by_days_ago.items() if counts.total() == self.peak)
        return self.today - timedelta(days=ago)


def activities(company: Company, credited: Mapping[int, int]) -> dict[int, RecentWork]:
    """`credited` names, for each rule whose jobs count, the automation that they count for."""
    today = company.today()
    found: dict[int, RecentWork] = defaultdict(lambda: RecentWork(today))
    days = (today - timedelta(days=ago) for ago in range(DAYS))
    midnights = [datetime.combine(day, time(), company.zone) for day in days]
    # Comparing with midnights spares the database a change of time zone for every row.
    days_ago = Case(
        When(ended_at__lt=midnights[-1], then=DAYS),
        *(When(ended_at__gte=at, then=ago) for ago, at in enumerate(midnights)),
    )
    ended = Job.objects.of(company).filter(ended_at__isnull=False)
    rows = ended.annotate(ago=days_ago).values_list("rule", "status", "ago")
    for rule_id, status, ago, count, latest in rows.annotate(Count("pk"), Max("ended_at")):
        if rule_id not in credited or status not in CHARTED:
            continue
        activity = found[credited[rule_id]]
        if ago < DAYS:
            activity.by_days_ago[ago][status] += count
        if status == Status.SUCCEEDED:
            activity.last_acted = max(latest, activity.last_acted or latest)

    moments = {activity.last_acted for activity in found.values()}
    last = ended.filter(ended_at__in=moments, status=Status.SUCCEEDED)
    for rule_id, at, job_id in last.values_list("rule", "ended_at").annotate(Max("pk")):
        if rule_id in credited and (activity := found[credited[rule_id]]).last_acted == at:
            activity.last_job_id = max(job_id, activity.last_job_id or 0)
    return found
