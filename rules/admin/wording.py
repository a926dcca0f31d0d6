"""A rule in words."""

from collections.abc import Iterator

from django.utils.translation import gettext as _, ngettext

from firmspace.events.catalogue import STAGE_ENTERED
from rules.language.conditions import all_in_words
from rules.language.delays import Delay
from rules.models import Frequency, Rule
from rules.triggers import trigger_named
from rules.workflows.wording import Wording


def sentence(rule: Rule, stage: str | None, wording: Wording | None = None) -> str:
    """`stage` names the rule's stage, unless that has been deleted. A list shares one `wording`."""
    wording = wording or Wording(rule.company)
    if rule.is_workflow:
        return " ".join([wording.workflow(rule), *provisos(rule, wording)])
    if rule.stage_id is None:
        template = _("When %(trigger)s, %(delay)s, %(action)s.")
    elif rule.trigger == STAGE_ENTERED.name:
        template = _("When a deal enters %(stage)s, %(delay)s, %(action)s.")
    else:
        template = _("When %(trigger)s and the deal is in %(stage)s, %(delay)s, %(action)s.")
    main = template % {
        "trigger": wording.bare_trigger(rule),
        "stage": stage or _("(a deleted stage)"),
        "delay": Delay.parse(rule.delay),
        "action": wording.action(rule.action, rule.params),
    }
    replaced = [_("Replaced by a workflow, and only finishing:")] if rule.replaced_by_id else []
    return " ".join([*replaced, main, *provisos(rule, wording)])


def provisos(rule: Rule, wording: Wording) -> Iterator[str]:
    if rule.conditions:
        yield _("Only if: %(conditions)s.") % {"conditions": wording.conditions(rule.conditions)}
    if rule.announce:
        yield _("Other rules hear what it changes.")
    if rule.working_hours:
        yield _("In working hours only.")
    if rule.frequency == Frequency.ONCE:
        yield _("Once ever for each record.")
    elif days := rule.frequency_days:
        yield ngettext(
            "At most once in %(days)d day for each record.",
            "At most once in %(days)d days for each record.",
            days,
        ) % {"days": days}
    if rule.rollout < 100:
        yield _("For %(percent)d in 100 records.") % {"percent": rule.rollout}


# Kept for programs written against 0.1.0


def trigger_phrase(rule: Rule) -> str:
    """Completes "When …"."""
    return trigger_named(rule.trigger).in_words(rule)


def conditions_in_words(rule: Rule) -> str:
    return all_in_words(rule.conditions)
