"""Saving a rule, with a choice about its waiting jobs."""

from collections.abc import Mapping
from typing import Any

from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from firmspace.core.actor import Actor
from rules.authoring.service import rules
from rules.engine import by_hand
from rules.engine.queue import transitions
from rules.models import Mode, Rule
from rules.simulation.impact import new_due_times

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


def matters(rule: Rule, draft: Rule) -> bool:
    """Whether there is anything to choose."""
    return is_decisive(rule, draft) and transitions.waiting_jobs(rule).exists()


def is_decisive(rule: Rule, draft: Rule) -> bool:
    """Switching off leaves no choice, and has a warning of its own."""
    is_changed = any(getattr(rule, name) != getattr(draft, name) for name in _DECISIVE)
    return is_changed and draft.mode != Mode.OFF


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
        count += transitions.recompute(new_due_times(rule, chunk))
        last = chunk[-1].pk
    return count
