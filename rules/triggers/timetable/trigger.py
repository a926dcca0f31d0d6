"""The settings and their wording. An event of a round carries `round`."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.dates import WEEKDAYS
from django.utils.text import get_text_list
from django.utils.translation import gettext, gettext_lazy as _, pgettext_lazy

from firmspace.crm.models import Contact, Stage
from firmspace.events.catalogue import EventType
from firmspace.events.models import Event
from rules.actions.params import Params
from rules.models import Rule
from rules.models.timer import ROUND
from rules.triggers.base import Trigger
from rules.triggers.dates.date_reached import time_of_day
from rules.triggers.timetable.scopes import SCOPES
from rules.triggers.timetable.times import DAY, LAST, MONTH, WEEK, RuleTimetable

DAYS_OF_A_WEEK = {number + 1: name for number, name in WEEKDAYS.items()}
DAYS_OF_A_MONTH = {**{n: str(n) for n in range(1, 32)}, LAST: _("last day")}


class TimetableParams(Params):
    every = forms.ChoiceField(
        label=_("Repeats"),
        initial=WEEK,
        choices=[(DAY, _("every day")), (WEEK, _("every week")), (MONTH, _("every month"))],
    )
    on = forms.TypedMultipleChoiceField(
        label=_("On these days"),
        required=False,
        initial=[1],
        coerce=int,
        choices=list(DAYS_OF_A_MONTH.items()),
    )
    at = time_of_day()
    over = forms.ChoiceField(
        label=_("For which records"),
        required=False,
        choices=[
            ("", pgettext_lazy("schedule", "for no record")),
            *((name, scope.each) for name, scope in SCOPES.items()),
        ],
    )
    digest = forms.BooleanField(
        label=_("As a digest: one list for each owner"),
        required=False,
        help_text=_("The stage and the conditions choose what is listed. No empty list is sent."),
    )

    def clean_on(self) -> list[int]:
        days, every = set(self.cleaned_data["on"]), self.cleaned_data.get("every")
        if days and every == DAY:
            message = gettext("A daily schedule takes no days. For some days, choose every week.")
            raise ValidationError(message, "invalid_days")
        if every == WEEK and days - DAYS_OF_A_WEEK.keys():
            raise ValidationError(gettext("Weekdays are 1 (Monday) to 7."), "invalid_days")
        return [day for day in DAYS_OF_A_MONTH if day in days]

    def clean_digest(self) -> bool:
        if self.cleaned_data["digest"] and self.cleaned_data.get("over") == "":
            raise ValidationError(
                gettext("Choose the records that the digest lists."), "no_records"
            )
        return bool(self.cleaned_data["digest"])


class Scheduled(Trigger):
    params = TimetableParams
    needs = (Stage, Contact)
    is_made_by_engine = True

    def like(self, params: Mapping[str, Any]) -> str:
        return scope.like if (scope := SCOPES.get(params.get("over", ""))) else self.name

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        if not (mark := event.remark(ROUND)):
            return not is_digest(rule) and super().is_meant_for(rule, event)
        ours = rule.pk, rule.trigger_params.get("over", ""), is_digest(rule)
        return (mark["rule_id"], mark["over"], mark["digest"]) == ours

    def in_words(self, rule: Rule) -> str:
        timetable = RuleTimetable.of(rule.trigger_params)
        if timetable.every == DAY:
            words, days = gettext("it is %(time)s on any day"), []
        elif timetable.every == WEEK:
            words = gettext("it is %(time)s on a %(days)s")
            days = [str(DAYS_OF_A_WEEK[day]) for day in timetable.on]
        else:
            words = gettext("it is %(time)s on %(days)s of a month")
            days = [_day_of_a_month(day) for day in timetable.on]
        words %= {"time": f"{timetable.at:%H:%M}", "days": get_text_list(list(days), gettext("or"))}
        if scope := SCOPES.get(timetable.over):
            return f"{words} ({scope.listed if timetable.digest else scope.each})"
        return words


SCHEDULE = Scheduled("schedule", _("a schedule is due"), ())
# No rule can choose it. It names the placeholders of a digest's texts.
DIGEST = EventType("schedule.digest", "", ("digest", "owner"))


def timetable_of(rule: Rule) -> RuleTimetable | None:
    return RuleTimetable.of(rule.trigger_params) if rule.trigger == SCHEDULE.name else None


def is_digest(rule: Rule) -> bool:
    return rule.trigger == SCHEDULE.name and bool(rule.trigger_params.get("digest"))


def is_about_a_list(event: Event) -> bool:
    """Then the rule's stage and conditions are about the listed records, and not about it."""
    is_about_no_record = event.type == SCHEDULE.name and event.subject_id is None
    return is_about_no_record and bool(event.data.get(ROUND, {}).get("over"))


def _day_of_a_month(day: int) -> str:
    return gettext("the last day") if day == LAST else gettext("day %(n)d") % {"n": day}
