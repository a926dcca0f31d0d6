"""What a rule can listen for. A new trigger is one module here and one line in `TRIGGERS`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.events import catalogue
from firmspace.events.models import Event
from rules.actions.params import Params
from rules.models import Rule
from rules.triggers import manual, sequences
from rules.triggers.base import Trigger, first_type
from rules.triggers.dates import date_reached, deal_idle
from rules.triggers.dates.schedule import Schedule
from rules.triggers.dates.timer import TimerTrigger
from rules.triggers.intake import form, hook
from rules.triggers.intake.base import OF_SOURCE, IntakeTrigger
from rules.triggers.records import bounced, changed, deals, documents, tasks
from rules.triggers.steps import STEP
from rules.triggers.timetable.trigger import SCHEDULE

TRIGGERS: dict[str, Trigger] = {
    trigger.name: trigger
    for trigger in (
        deals.STAGE_ENTERED,
        Trigger.of(catalogue.DEAL_CREATED),
        deals.DEAL_WON,
        deals.DEAL_LOST,
        changed.DEAL_CHANGED,
        Trigger.of(catalogue.CONTACT_CREATED),
        changed.CONTACT_CHANGED,
        Trigger.of(catalogue.MESSAGE_RECEIVED),
        bounced.MESSAGE_BOUNCED,
        Trigger.of(catalogue.TASK_CREATED),
        tasks.TASK_COMPLETED,
        *documents.DOCUMENT_TRIGGERS,
        form.FORM_SUBMITTED,
        hook.HOOK_RECEIVED,
        date_reached.DATE_REACHED,
        deal_idle.DEAL_IDLE,
        SCHEDULE,
        manual.MANUAL,
        sequences.RULE_SUCCEEDED,
        sequences.RULE_FAILED,
    )
}

TIMED = {name: each for name, each in TRIGGERS.items() if isinstance(each, TimerTrigger)}
INTAKE = {name: each for name, each in TRIGGERS.items() if isinstance(each, IntakeTrigger)}
REVERSIBLE = {name for name, each in TRIGGERS.items() if each.is_reversible}
TRIGGER_PARAMS = {name: each.params for name, each in TRIGGERS.items() if each.params is not Params}
_ANY_OTHER = Trigger("", "", ())


def trigger_named(name: str) -> Trigger:
    """Raises `ValidationError` for an unknown name. It takes what `gaining` and `like` return."""
    if name == STEP.name:
        return STEP
    first, *gained = name.split("+")
    if gained:
        like = trigger_named(first)
        return Trigger(like.name, like.phrase, (*like.groups, *gained))
    if custom := re.fullmatch(f"{re.escape(catalogue.CUSTOM)}({catalogue.CUSTOM_NAME})", name):
        return Trigger.of(catalogue.custom(custom[1]))
    if (sourced := re.fullmatch(f"(.+){OF_SOURCE}([0-9]{{1,19}})", name)) and sourced[1] in INTAKE:
        return INTAKE[sourced[1]].of_source(int(sourced[2]))
    if name not in TRIGGERS:
        message = _("There is no trigger “%(name)s”.")
        raise ValidationError(message, "unknown_trigger", {"name": name})
    return TRIGGERS[name]


def gaining(name: str, groups: Iterable[str]) -> str:
    """Names a trigger with further groups of placeholders, as a workflow's step has them."""
    return "+".join([name, *groups])


def can_be_chosen(name: str) -> bool:
    return name != STEP.name and "+" not in name and OF_SOURCE not in name


def can_be_awaited(name: str) -> bool:
    """A wait ends by what happens to its record. These happen to a rule, a form or a hook."""
    return name not in (SCHEDULE.name, *INTAKE) and not trigger_for(name).is_asked_for


def trigger_for(event_type: str) -> Trigger:
    """For asking about any event. Another system's, and requested mail, have nothing to add."""
    return TRIGGERS.get(event_type, STEP if event_type == STEP.name else _ANY_OTHER)


def trigger_behind(event: Event) -> Trigger:
    """That with which the event's sequence began. A failure is an occasion of its own."""
    is_failure = event.type == sequences.RULE_FAILED.name
    return trigger_for(event.type if is_failure else first_type(event))


@lru_cache(maxsize=1000)
def triggers_hearing(event_type: str) -> tuple[str, ...]:
    return event_type, *(name for name, each in TRIGGERS.items() if event_type in each.also_hears)


def is_meant_for(rule: Rule, event: Event) -> bool:
    """Whether the rule's trigger hears the event, and the event is for no other rule."""
    is_heard = rule.trigger in triggers_hearing(event.type)
    return is_heard and trigger_for(event.type).is_meant_for(rule, event)


def schedule_of(rule: Rule) -> Schedule | None:
    return TIMED[rule.trigger].schedule(rule.trigger_params) if rule.trigger in TIMED else None


def phrase_of(name: str) -> str:
    """Completes "When …". A name that is no trigger stands for itself."""
    try:
        return str(trigger_named(name).phrase)
    except ValidationError:
        return name
