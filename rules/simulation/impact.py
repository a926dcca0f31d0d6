"""What saving a rule would mean for its waiting jobs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from rules.actions.verdicts import Wait
from rules.engine.decision.facts import load_facts
from rules.engine.decision.timing import due_time
from rules.engine.queue import transitions
from rules.models import Job, Rule
from rules.simulation.loop import Phase, RuleStep, Simulation, World

MAX_JUDGED = 1000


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


def impact(rule: Rule, draft: Rule) -> Impact:
    """Of saving the rule as `draft`, which `rules.validate` returns. Nothing is stored."""
    waiting = transitions.waiting_jobs(rule).select_related("event").order_by("run_at", "pk")
    jobs, now = list(waiting[:MAX_JUDGED]), timezone.now()
    movable = list(waiting.filter(transitions.UNTOUCHED, pk__in=[job.pk for job in jobs]))
    times = new_due_times(draft, movable)
    moves = [
        NewTime(job.pk, job.event.data.get("deal", {}).get("title", ""), job.due_at, times[job.pk])
        for job in movable
        if job.pk in times
    ]
    kept = _counts(draft, jobs, {}, now)
    return Impact(
        waiting=waiting.count(),
        judged=len(jobs),
        before=_counts(rule, jobs, {}, now),
        kept=kept,
        recomputed=_counts(draft, jobs, times, now) if times else kept,
        earlier=sum(move.new < move.old for move in moves),
        later=sum(move.new > move.old for move in moves),
        due_at_once=sum(move.new <= now for move in moves),
        left_alone=len(jobs) - len(movable),
        examples=moves[:5],
    )


def new_due_times(rule: Rule, jobs: Sequence[Job]) -> dict[int, datetime]:
    """By job, where it differs: the due time that it would have got from this rule."""
    times = ((job, due_time(rule, job.event.at, rule.company)) for job in jobs)
    return {job.pk: due for job, due in times if due != job.due_at}


def _counts(
    rule: Rule, jobs: Sequence[Job], moved: Mapping[int, datetime], now: datetime
) -> Counts:
    if not jobs:
        return Counts()
    facts = load_facts([(rule, job.event) for job in jobs])[rule.company_id]
    steps = sorted(
        RuleStep(max(now, moved.get(job.pk, job.run_at)), Phase.DUE, number, rule, job.event)
        for number, job in enumerate(jobs)
    )
    results = Simulation(World(facts, now)).run(steps)
    return Counts(**Counter("wait" if isinstance(r.verdict, Wait) else r.fate for r in results))
