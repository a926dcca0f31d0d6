"""What a change to a rule means for its waiting jobs, and saving it with a choice about them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.core.actor import Actor
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Wait
from rules.authoring.service import rules
from rules.engine import by_hand, transitions
from rules.engine.decide import decide, foresee
from rules.engine.facts import load_facts
from rules.engine.timing import acting_time, due_time
from rules.models import Job, Mode, Rule

MAX_JUDGED = 1000
CHUNK = 250

# What decides whether, when and how a waiting job acts. Modes have warnings of their own.
_DECISIVE = (
    *("trigger", "trigger_params", "stage_id", "conditions", "delay", "working_hours"),
    *("frequency", "frequency_days", "rollout", "action", "params", "message"),
)


class Choice(models.TextChoices):
    KEEP = "keep", _("Keep their due times")
    RECOMPUTE = "recompute", _("Recompute their due times")
    CANCEL = "cancel", _("Cancel them")


@dataclass(frozen=True, slots=True)
class Outlook:
    """How many jobs would come to what, if the records stay as they are."""

    act: int = 0
    skip: int = 0
    fail: int = 0
    wait: int = 0


@dataclass(frozen=True, slots=True)
class Move:
    job_id: int
    title: str
    old: datetime
    new: datetime


@dataclass(frozen=True, slots=True)
class Impact:
    waiting: int
    judged: int  # the earliest ones; all other numbers are of these
    before: Outlook
    kept: Outlook
    recomputed: Outlook
    earlier: int
    later: int
    due_at_once: int
    left_alone: int
    examples: list[Move]


def matters(rule: Rule, draft: Rule) -> bool:
    """Whether there is anything to choose. Switching off leaves no choice."""
    is_changed = any(getattr(rule, name) != getattr(draft, name) for name in _DECISIVE)
    return is_changed and draft.mode != Mode.OFF and transitions.waiting_jobs(rule).exists()


def impact(rule: Rule, draft: Rule) -> Impact:
    """Of saving the rule as `draft`, which `rules.validate` returns. Nothing is stored."""
    waiting = transitions.waiting_jobs(rule).select_related("event").order_by("run_at", "pk")
    jobs, now = list(waiting[:MAX_JUDGED]), timezone.now()
    movable = list(waiting.filter(transitions.UNTOUCHED, pk__in=[job.pk for job in jobs]))
    times = _new_times(draft, movable)
    moves = [
        Move(job.pk, job.event.data.get("deal", {}).get("title", ""), job.due_at, times[job.pk])
        for job in movable
        if job.pk in times
    ]
    kept = _outlook(draft, jobs, {}, now)
    return Impact(
        waiting=waiting.count(),
        judged=len(jobs),
        before=_outlook(rule, jobs, {}, now),
        kept=kept,
        recomputed=_outlook(draft, jobs, times, now) if times else kept,
        earlier=sum(move.new < move.old for move in moves),
        later=sum(move.new > move.old for move in moves),
        due_at_once=sum(move.new <= now for move in moves),
        left_alone=len(jobs) - len(movable),
        examples=moves[:5],
    )


@transaction.atomic
def save(actor: Actor, rule: Rule, values: Mapping[str, Any], choice: str = Choice.KEEP) -> Rule:
    saved = rules.update(actor, rule, **values)
    settle(actor, saved, choice)
    return saved


def settle(actor: Actor, rule: Rule, choice: str) -> int:
    """Carry out the choice, in the transaction that saved the rule. Returns the jobs changed."""
    jobs = transitions.waiting_jobs(rule)
    if choice == Choice.CANCEL:
        return by_hand.cancel(actor, jobs)
    count, last = 0, 0
    movable = jobs.filter(transitions.UNTOUCHED).select_related("event").order_by("pk")
    while choice == Choice.RECOMPUTE and (chunk := list(movable.filter(pk__gt=last)[:CHUNK])):
        count += transitions.recompute(_new_times(rule, chunk))
        last = chunk[-1].pk
    return count


def _new_times(rule: Rule, jobs: Sequence[Job]) -> dict[int, datetime]:
    """By job, where it differs: the due time that it would have got from this rule."""
    times = ((job, due_time(rule, job.event.at, rule.company)) for job in jobs)
    return {job.pk: due for job, due in times if due != job.due_at}


def _outlook(
    rule: Rule, jobs: Sequence[Job], moved: Mapping[int, datetime], now: datetime
) -> Outlook:
    if not jobs:
        return Outlook()
    if rule.mode == Mode.PAUSED:  # what matters is what happens once it goes on
        rule = copy(rule)
        rule.mode = Mode.LIVE
    facts = load_facts([(rule, job.event) for job in jobs])[rule.company_id]
    times = {job: max(now, moved.get(job.pk, job.run_at)) for job in jobs}
    counts: Counter[str] = Counter()
    for job in sorted(jobs, key=times.__getitem__):
        situation = Situation(rule, job.event, facts, acting_time(rule, times[job], rule.company))
        match verdict := decide(situation):
            case Proposal():
                foresee(situation, verdict)
                counts["act"] += 1
            case Refusal():
                counts["fail"] += 1
            case Wait():
                counts["wait"] += 1
            case _:
                counts["skip"] += 1
    return Outlook(**counts)
