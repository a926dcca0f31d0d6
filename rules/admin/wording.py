"""A rule in words."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from firmspace.events.catalogue import STAGE_ENTERED
from rules.actions import ACTIONS
from rules.authoring.trigger_params import DATES
from rules.engine.dates import schedule_of
from rules.language.conditions import clauses, in_words
from rules.language.delays import Delay
from rules.language.timing import Schedule
from rules.language.triggers import RULE_FAILED, trigger_named
from rules.models import Frequency, Rule


def sentence(rule: Rule, stage: str | None) -> str:
    """`stage` names the rule's stage, unless that has been deleted."""
    if rule.stage_id is None:
        template = _("When %(trigger)s, %(delay)s, %(action)s.")
    elif rule.trigger == STAGE_ENTERED.name:
        template = _("When a deal enters %(stage)s, %(delay)s, %(action)s.")
    else:
        template = _("When %(trigger)s and the deal is in %(stage)s, %(delay)s, %(action)s.")
    main = template % {
        "trigger": trigger_phrase(rule),
        "stage": stage or _("(a deleted stage)"),
        "delay": Delay.parse(rule.delay),
        "action": ACTIONS[rule.action].phrase,
    }
    return " ".join([main, *_provisos(rule)])


def trigger_phrase(rule: Rule) -> str:
    """Completes "When …"."""
    if leader := rule.follows:
        name = _("“%(name)s” (deleted)") if leader.archived_at else _("“%(name)s”")
        failed = rule.trigger == RULE_FAILED.name
        words = _("the rule %(rule)s has failed") if failed else _("the rule %(rule)s has acted")
        return words % {"rule": name % {"name": leader.name}}
    if schedule := schedule_of(rule):
        return _timed(schedule)
    return str(trigger_named(rule.trigger).phrase)


def _timed(schedule: Schedule) -> str:
    n = abs(schedule.days)
    if schedule.at is None:
        words = ngettext("a deal is idle for %(n)d day", "a deal is idle for %(n)d days", n)
        return words % {"n": n}
    if schedule.days < 0:
        words = ngettext(
            "it is %(time)s, %(n)d day before %(date)s",
            "it is %(time)s, %(n)d days before %(date)s",
            n,
        )
    elif schedule.days > 0:
        words = ngettext(
            "it is %(time)s, %(n)d day after %(date)s",
            "it is %(time)s, %(n)d days after %(date)s",
            n,
        )
    else:
        words = _("it is %(time)s on %(date)s")
    group, *_rest, name = schedule.field.split(".")
    custom = _("a deal's “%(name)s”") if group == "deal" else _("a customer's “%(name)s”")
    date = DATES.get(schedule.field) or custom % {"name": name}
    return words % {"time": f"{schedule.at:%H:%M}", "n": n, "date": date}


def conditions_in_words(rule: Rule) -> str:
    parts = clauses(rule.conditions)
    words = (f"({in_words(c)})" if len(parts) > 1 and len(c) > 1 else in_words(c) for c in parts)
    return f" {_('and')} ".join(words)


def _provisos(rule: Rule) -> Iterator[str]:
    if rule.conditions:
        yield _("Only if: %(conditions)s.") % {"conditions": conditions_in_words(rule)}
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
