"""What saving a rule would mean for its waiting jobs, and for the dates that it waits for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from rules.engine.decision.timing import due_time, planned_time
from rules.engine.queue import transitions
from rules.models import Job, Mode, Rule, Status
from rules.models.memory import record_of
from rules.simulation.forecast import MOST_DAYS, Forecast
from rules.simulation.predictions import about
from rules.simulation.supposing import in_operation, switched_on
from rules.simulation.workflows.drafts import rows_if_saved
from rules.simulation.workflows.impact import RunsImpact, runs_impact
from rules.triggers import TIMED

MAX_JUDGED = 1000
EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Counts:
    """How many jobs would come to what, if the records stay as they are."""

    act: int = 0
    skip: int = 0
    fail: int = 0
    wait: int = 0


@dataclass(frozen=True, slots=True)
class NewTime:
    job_id: int
    title: str
    old: datetime
    new: datetime


@dataclass(frozen=True, slots=True)
class DatesAhead:
    """Of a time rule: the records that have no job yet. No choice applies to them."""

    listed: int = 0  # without the change
    at_once: int = 0
    moved: int = 0  # to another time ahead
    dropped: int = 0
    partial: bool = False  # there are more than could be looked at


@dataclass(frozen=True, slots=True)
class Impact:
    waiting: int
    judged: int  # the earliest ones; all other numbers are of these
    before: Counts
    kept: Counts
    recomputed: Counts
    earlier: int
    later: int
    due_at_once: int
    left_alone: int
    examples: list[NewTime]
    held_back: int = 0  # by the new working hours, although their due times are kept
    held_back_examples: Sequence[NewTime] = ()
    dates: DatesAhead = DatesAhead()
    runs: RunsImpact | None = None  # of a workflow, whose jobs are those of its steps


def impact(rule: Rule, draft: Rule) -> Impact:
    """Of saving the rule as `draft`, which `rules.validate` returns. Nothing is stored."""
    waiting = transitions.waiting_jobs(rule).select_related("event").order_by("run_at", "pk")
    waiting = waiting.filter(rule__archived_at=None)  # the others are being passed over
    jobs, now = list(waiting[:MAX_JUDGED]), timezone.now()
    movable = list(waiting.filter(transitions.UNTOUCHED, pk__in=[job.pk for job in jobs]))
    was, rows = rows_if_saved(rule), rows_if_saved(draft)
    times = _due_times(rows, movable)
    moves = [
        NewTime(job.pk, about(job.event), job.due_at, planned_time(rows[job.rule_id], due, now))
        for job in movable
        if (due := times.get(job.pk))
    ]
    held_back = [
        NewTime(job.pk, about(job.event), old, new)
        for job in jobs
        if job.status == Status.QUEUED
        and (old := planned_time(was[job.rule_id], job.run_at, now))
        < (new := planned_time(rows[job.rule_id], job.run_at, now))
    ]
    before, after = _forecast(rule), _forecast(draft)
    kept = _counts(after, jobs, {})
    return Impact(
        waiting=waiting.count(),
        judged=len(jobs),
        before=_counts(before, jobs, {}),
        kept=kept,
        recomputed=_counts(after, jobs, times) if times else kept,
        earlier=sum(move.new < move.old for move in moves),
        later=sum(move.new > move.old for move in moves),
        due_at_once=sum(move.new <= now for move in moves),
        left_alone=len(jobs) - len(movable),
        examples=moves[:EXAMPLES],
        held_back=len(held_back),
        held_back_examples=held_back[:EXAMPLES],
        dates=_dates(before, after)
        if TIMED.keys() & {rule.trigger, draft.trigger}
        else DatesAhead(),
        runs=runs_impact(was, rows, (before, after), jobs) if rule.is_workflow else None,
    )


def new_due_times(rule: Rule, jobs: Sequence[Job]) -> dict[int, datetime]:
    """By job, where it differs: the due time that it would have got from this rule."""
    return _due_times(rows_if_saved(rule), jobs)


def _due_times(rules: Mapping[int, Rule], jobs: Sequence[Job]) -> dict[int, datetime]:
    kept = {pk: rule for pk, rule in rules.items() if not rule.archived_at}
    ruled = ((job, kept[job.rule_id]) for job in jobs if job.rule_id in kept)
    times = ((job, due_time(rule, job.event.at, rule.company)) for job, rule in ruled)
    return {job.pk: due for job, due in times if due != job.due_at}


def _forecast(rule: Rule) -> Forecast:
    """What matters is what its jobs come to once nothing holds them up."""
    company = in_operation(rule.company)
    draft = switched_on(rule, company) if rule.mode in (Mode.PAUSED, Mode.REVIEW) else copy(rule)
    return Forecast(company, MOST_DAYS, rule.pk, draft=draft)


def _counts(forecast: Forecast, jobs: Sequence[Job], moved: Mapping[int, datetime]) -> Counts:
    jobs = [copy(job) for job in jobs]
    for job in jobs:
        if job.pk in moved:
            job.due_at = job.run_at = moved[job.pk]
    return Counts(**Counter(entry.prediction.verdict.value for entry in forecast.judged(jobs)))


def _dates(before: Forecast, after: Forecast) -> DatesAhead:
    old, new = _times_of_dates(before), _times_of_dates(after)
    at_once = {key for key, at in new.items() if at is None and old.get(key, True)}
    return DatesAhead(
        listed=len(old),
        at_once=len(at_once),
        moved=sum(key in new and new[key] != at for key, at in old.items() if key not in at_once),
        dropped=len(old.keys() - new.keys()),
        partial=before.is_partial or after.is_partial,
    )


def _times_of_dates(forecast: Forecast) -> dict[str, datetime | None]:
    """By record. None for one whose job the next sweep makes."""
    now = timezone.now()
    return {
        record_of(entry.job.event): entry.at if entry.job.event.at > now else None
        for entry in forecast.expected
        if entry.job.rule.trigger in TIMED and not entry.job.run_id
    }
