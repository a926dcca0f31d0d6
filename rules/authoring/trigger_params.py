"""A trigger declares its parameters as a form, as an action does."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.actions.params import Params, Reference
from rules.language.timing import USUAL_TIME
from rules.language.triggers import DATE_REACHED, DEAL_IDLE, RULE_FAILED, RULE_SUCCEEDED
from rules.models import Rule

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


def _include_past() -> forms.Field:
    return forms.BooleanField(
        label=_("Also for the past"),
        required=False,
        help_text=_("When the rule starts, it also acts on open records whose time has gone by."),
    )


class DateParams(Params):
    field = WatchedDate(label=_("Which date"), choices=list(DATES.items()))
    offset_days = forms.IntegerField(
        label=_("Days from that date"),
        required=False,
        min_value=-3650,
        max_value=3650,
    )
    at = forms.RegexField(
        r"^([01][0-9]|2[0-3]):[0-5][0-9]\Z",
        label=_("Time of day"),
        required=False,
        initial=USUAL_TIME,
        widget=forms.TextInput({"type": "time"}),
        error_messages={"invalid": _("Write a time of day such as 09:00.")},
    )
    include_past = _include_past()

    def __init__(self, company: Company, data: Any = None, **options: Any) -> None:
        super().__init__(company, data, **options)
        field: Any = self.fields["field"]
        field.offer(company)


class IdleParams(Params):
    days = forms.IntegerField(
        label=_("Idle for (days)"),
        min_value=1,
        max_value=3650,
        help_text=_("Idle means: no edit, note, task or e-mail, other than those of rules."),
    )
    include_past = _include_past()


class FollowParams(Params):
    rule_id = Reference(
        lambda company: Rule.listed(company).order_by("name"), "unknown_rule", label=_("Which rule")
    )


TRIGGER_PARAMS: dict[str, type[Params]] = {
    DATE_REACHED.name: DateParams,
    DEAL_IDLE.name: IdleParams,
    RULE_SUCCEEDED.name: FollowParams,
    RULE_FAILED.name: FollowParams,
}
