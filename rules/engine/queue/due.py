"""Which jobs can start now."""

from datetime import datetime

from django.db.models import Q, QuerySet

from rules.actions import LOCAL
from rules.models import Job, Mode, Rule, Status

BATCH = 25

WITHOUT_EFFECT = (Mode.SHADOW, Mode.OFF)
# Jobs that call nothing. Those that will have no effect are among them, so no outage holds them up.
IN_HOUSE = Q(rule__action__in=LOCAL) | Q(rule__mode__in=WITHOUT_EFFECT)


def is_in_house(rule: Rule) -> bool:
    return rule.action in LOCAL or rule.mode in WITHOUT_EFFECT


def due_jobs(now: datetime, *, awaiting_too: bool = False) -> QuerySet[Job]:
    """Across companies, oldest first. The jobs of paused rules take no place from others."""
    jobs = Job.across_companies.filter(status=Status.QUEUED, run_at__lte=now)
    jobs = jobs if awaiting_too else jobs.filter(awaits_look=False)
    return jobs.exclude(rule__mode=Mode.PAUSED).order_by("run_at", "pk")
