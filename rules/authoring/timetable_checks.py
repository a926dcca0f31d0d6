"""Refuses what a rule with a timetable could never do."""

from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from firmspace.events.records import Write
from rules.actions import ALL_ACTIONS
from rules.actions.outside.mail.recipients import all_entries, is_about_customer
from rules.actions.outside.send_email import SendEmail
from rules.authoring.action_checks import refused_without_records
from rules.models import Mode, Rule
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger
from rules.triggers.timetable.scopes import has_too_many, too_many
from rules.triggers.timetable.trigger import timetable_of

_DECISIVE = ("trigger", "trigger_params", "stage_id", "action", "params", "frequency", "rollout")
_LACKING = {"no_deal": "deal", "no_contact": "customer"}  # by the code of an action's refusal


def check_timetable(write: Write[Rule]) -> None:
    """A rule that is left as it is passes, so that it can always be paused or switched off."""
    if any(map(write.changes, _DECISIVE)):
        check_fits(write.record)


def check_fits(rule: Rule) -> None:
    if (timetable := timetable_of(rule)) is None:
        return
    if timetable.digest and rule.is_workflow:
        message = _("A digest is one message. Write it as a rule.")
        raise refusal("trigger_params.digest", message, "not_here")
    if timetable.over and rule.mode != Mode.OFF and has_too_many(rule):
        raise refusal("trigger_params.over", too_many(), "too_many_records")
    is_per_record = timetable.over and not timetable.digest
    groups = trigger_named(data_trigger(rule)).groups if is_per_record else ()
    message = _("This counts by record, and the jobs of this schedule are about no single record.")
    if rule.has_frequency_limit and not is_per_record:
        raise refusal("frequency", message, "no_record")
    if rule.rollout < 100 and not is_per_record:
        raise refusal("rollout", message, "no_record")
    recipients = all_entries(rule.params) if rule.action == SendEmail.name else ()
    if any(map(is_about_customer, recipients)) and "customer" not in groups:
        message = _("The jobs of this schedule have no customer. Enter “owner” or an address.")
        raise refusal("params.to", message, "no_contact")
    if (code := refused_without_records(rule)) in _LACKING and _LACKING[code] not in groups:
        needs = {
            "no_deal": _("“%(action)s” needs a deal, but this schedule's jobs have none."),
            "no_contact": _("“%(action)s” needs a record, but this schedule's jobs have none."),
        }
        raise refusal("action", needs[code], code, action=ALL_ACTIONS[rule.action].phrase)
