"""Starts each company's daily run once a day, in whichever process gets there first."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.runtime.daily.run import carry_out
from firmspace.runtime.daily.steps import STEPS
from firmspace.runtime.models import DailyRun

START = time(6)  # by the company's clock: reminders go out, and should not arrive at midnight
AGAIN_AFTER = timedelta(hours=1)  # steps may run twice at once, so a wrong guess is harmless


def day_due(company: Company, now: datetime) -> date:
    """The latest day whose run should have started. It makes up for all that were missed."""
    local = now.astimezone(company.zone)
    return local.date() - timedelta(days=local.time() < START)


def next_start(company: Company, now: datetime) -> datetime:
    return datetime.combine(day_due(company, now) + timedelta(days=1), START, company.zone)


def start_daily_runs(only: Company | None = None) -> None:
    now = timezone.now()
    days = {c: day_due(c, now) for c in ([only] if only else Company.objects.order_by("pk"))}
    runs = DailyRun.across_companies.filter(day__in=set(days.values()))
    left_alone = {(run.company_id, run.day) for run in runs if not _needs_another_go(run)}
    for company, day in days.items():
        if (company.pk, day) not in left_alone and (run := _claim(company, day)):
            # A process that keeps this schedule also sweeps, and sees its calls out when it stops.
            carry_out(run, (step for step in STEPS if step.name != "jobs"))


def _needs_another_go(run: DailyRun) -> bool:
    """It was cut off, or one of its steps failed."""
    return not run.has_succeeded and run.started_at < timezone.now() - AGAIN_AFTER


def _claim(company: Company, day: date) -> DailyRun | None:
    runs = DailyRun.objects.of(company)
    run, is_new = runs.get_or_create(company=company, day=day)
    untouched = runs.filter(pk=run.pk, started_at=run.started_at)
    is_ours = is_new or (
        _needs_another_go(run) and untouched.update(started_at=timezone.now(), ended_at=None)
    )
    return run if is_ours else None
