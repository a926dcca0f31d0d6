import re
from collections.abc import Iterable, Mapping
from datetime import time
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext, gettext_lazy as _, ngettext

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.actions.params import Params
from rules.models import Rule
from rules.triggers.dates.schedule import Schedule
from rules.triggers.dates.timer import TimerTrigger, include_past
from rules.triggers.records.documents import DOCUMENT_GROUPS

USUAL_TIME = "09:00"
DATES = {
    "deal.close_date": _("a deal's close date"),
    "task.due_date": _("a task's due date"),
    "document.due_date": _("a document's due date"),
}
_CUSTOM = re.compile(r"(deal|customer)\.custom\.\w{1,64}")


class WatchedDate(forms.ChoiceField):
    """The path of a date. As everywhere, a custom name can do without a definition."""

    def offer(self, company: Company) -> None:
        custom = list(CustomField.objects.of(company))
        dates = {field.path: field.label for field in custom if field.kind == CustomField.Kind.DATE}
        self.choices = [*DATES.items(), *dates.items()]
        self.of_other_kinds = {field.path for field in custom} - dates.keys()

    def validate(self, value: str) -> None:
        if not value:
            super().validate(value)
        elif value in self.of_other_kinds:
            raise ValidationError(gettext("“%(path)s” is no date."), "not_a_date", {"path": value})
        elif value not in DATES and not _CUSTOM.fullmatch(value):
            message = gettext("There is no date “%(path)s”.")
            raise ValidationError(message, "unknown_field", {"path": value})


def time_of_day() -> forms.Field:
    return forms.RegexField(
        r"^([01][0-9]|2[0-3]):[0-5][0-9]\Z",
        label=_("Time of day"),
        required=False,
        initial=USUAL_TIME,
        widget=forms.TextInput({"type": "time"}),
        error_messages={"invalid": _("Write a time of day such as 09:00.")},
    )


class DateParams(Params):
    field = WatchedDate(label=_("Which date"), choices=list(DATES.items()))
    offset_days = forms.IntegerField(
        label=_("Days from that date"), required=False, min_value=-3650, max_value=3650
    )
    at = time_of_day()
    yearly = forms.BooleanField(
        label=_("Every year"),
        required=False,
        help_text=_("On the date and on each of its anniversaries, as for a birthday."),
    )
    include_past = include_past()

    def __init__(self, company: Company, data: Any = None, **options: Any) -> None:
        super().__init__(company, data, **options)
        field: Any = self.fields["field"]
        field.offer(company)

    def clean_include_past(self) -> bool:
        if self.cleaned_data["include_past"] and self.cleaned_data.get("yearly"):
            message = gettext("A yearly date does not catch up on the past. It comes round again.")
            raise ValidationError(message, "yearly")
        return bool(self.cleaned_data["include_past"])


class DateReached(TimerTrigger):
    params = DateParams
    dates = (*DATES, "deal.custom", "customer.custom")

    def schedule(self, params: Mapping[str, Any]) -> Schedule:
        at, days = time.fromisoformat(params.get("at", USUAL_TIME)), params.get("offset_days", 0)
        past, yearly = params.get("include_past", False), params.get("yearly", False)
        return Schedule(params["field"], days, at, past, yearly)

    def like(self, params: Mapping[str, Any]) -> str:
        return like_date(params.get("field", ""))

    def in_words(self, rule: Rule) -> str:
        return self.in_words_with(rule, ())

    def in_words_with(self, rule: Rule, definitions: Iterable[CustomField]) -> str:
        schedule = self.schedule(rule.trigger_params)
        n = abs(schedule.days)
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
            words = gettext("it is %(time)s on %(date)s")
        group, *_rest, name = schedule.field.split(".")
        custom = _("a deal's “%(name)s”") if group == "deal" else _("a customer's “%(name)s”")
        date = DATES.get(schedule.field) or custom % {
            "name": next((each for each in definitions if each.path == schedule.field), name)
        }
        words %= {"time": f"{schedule.at:%H:%M}", "n": n, "date": date}
        every_year = gettext("every year")
        return f"{words} ({every_year})" if schedule.yearly else words


DATE_REACHED = DateReached("date.reached", _("a date is reached"), (*DOCUMENT_GROUPS, "task"))


def like_date(path: str) -> str:
    """A trigger with the placeholders that the record of this date fills."""
    group = path.partition(".")[0]
    return {"customer": "contact.created", "task": "task.created", "document": "document.sent"}.get(
        group, "deal.created"
    )
