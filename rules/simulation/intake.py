"""What comes through a form or a hook is about no record, so trials use what came in last."""

from datetime import datetime

from django.utils.translation import gettext as _

from firmspace.core import formats
from firmspace.events.models import Event
from rules.models import Rule
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger
from rules.triggers.intake.base import IntakeTrigger


def hears_intake(rule: Rule) -> bool:
    """By itself, or through the first rule of its sequence."""
    return isinstance(trigger_named(data_trigger(rule)), IntakeTrigger)


def coming_in_again(rule: Rule, at: datetime) -> tuple[Event, str]:
    """An unsaved event, and a sentence that says which data it has."""
    reports = trigger_named(data_trigger(rule)).reports(rule.company_id)
    event = Event(company=rule.company, type=rule.trigger, at=at, data={"data": {}})
    if (last := reports.order_by("pk").last()) is None:
        return event, _("Nothing has come in yet, so its placeholders are empty.")
    event.data["data"] = last.data.get("data", {})
    time = formats.moment(last.at, formats.as_read(rule.company))
    return event, _("This uses what came in last (%(time)s).") % {"time": time}
