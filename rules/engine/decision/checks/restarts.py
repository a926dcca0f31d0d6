"""What began a sequence can be undone and happen again. Each step still acts only once."""

from collections.abc import Iterator
from itertools import takewhile

from django.utils.translation import gettext as _

from firmspace.events import catalogue
from firmspace.events.models import Event
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Skip
from rules.models import Mode, Rule
from rules.triggers import REVERSIBLE
from rules.triggers.base import first_type, happened_again
from rules.triggers.sequences import FOLLOWING


def can_restart(event: Event) -> bool:
    """Whether it ends a step of such a sequence."""
    return event.type in FOLLOWING and first_type(event) in REVERSIBLE


def not_restarted(situation: Situation) -> Skip | None:
    """A step gives way to a newer run that has come as far, or is still on its way there."""
    event, facts = situation.event, situation.facts
    if (situation.rule.replaced_by_id, event.subject_id, first_type(event)) in facts.begun_anew:
        return Skip("no_longer_true", _("It has happened again, and the workflow has taken over."))
    if not can_restart(event):
        return None
    steps = list(_back_to_the_first(situation.rule, facts))
    if first_type(event) == catalogue.STAGE_ENTERED.name and situation.rule.stage_id is None:
        # Until a step names a stage, each stage that the deal enters is an occasion of its own.
        while steps and steps[-1].stage_id is None:
            steps.pop()
    waiting = (
        facts.open_since.get((step.pk, event.subject_id or 0))
        for step in takewhile(_passes_on, steps[1:])
    )
    if steps and (happened_again(situation) or any(at and at >= event.at for at in waiting)):
        return Skip("no_longer_true", _("The sequence has begun anew, and replaces this step."))
    return None


def _back_to_the_first(rule: Rule | None, facts: Facts) -> Iterator[Rule]:
    seen = set()  # rules as they were at different times can form a circle
    while rule and rule.pk not in seen:
        yield rule
        seen.add(rule.pk)
        rule = facts.get(Rule, rule.follows_id)


def _passes_on(rule: Rule) -> bool:
    """Else the newer run may end here, and the step that gave way to it would never act."""
    return rule.mode not in (Mode.OFF, Mode.SHADOW) and not rule.has_frequency_limit
