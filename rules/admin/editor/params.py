"""Parameters as fields of the rule form, named `ACTION-PARAMETER` or `TRIGGER-PARAMETER`."""

from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext as _, pgettext

from firmspace.companies.models import Company
from rules.actions import ACTIONS
from rules.actions.documents.params import ItemsField, LinesSource
from rules.actions.outside.extraction.params import WantedList
from rules.actions.params import MessageField, Params
from rules.actions.writing.param import ValuesField
from rules.admin.editor.rows.items import ItemRowsField
from rules.admin.editor.rows.values import ValueRowsField
from rules.admin.editor.rows.wanted import WantedRowsField
from rules.models import Rule
from rules.triggers import INTAKE, TRIGGER_PARAMS
from rules.triggers.chains import Chains, data_trigger
from rules.triggers.dates.date_reached import DATE_REACHED, WatchedDate, like_date
from rules.triggers.manual import LIKE, MANUAL
from rules.triggers.records.changed_params import WatchedField
from rules.triggers.sequences import FOLLOWING
from rules.triggers.timetable.scopes import SCOPES
from rules.triggers.timetable.trigger import SCHEDULE

BEFORE, AFTER = "before", "after"


def declared() -> dict[str, type[Params]]:
    """By their owner, which is an action or a trigger."""
    return {name: action.params for name, action in ACTIONS.items()} | TRIGGER_PARAMS


def field_name(owner: str, parameter: str) -> str:
    return f"{owner}-{parameter}"


def field_names(owner: str) -> dict[str, str]:
    """By parameter."""
    return {name: field_name(owner, name) for name in declared().get(owner, Params).base_fields}


def text_parameters(action: str) -> list[str]:
    """Those that take placeholders."""
    fields = ACTIONS[action].params.base_fields
    return [name for name, field in fields.items() if isinstance(field, MessageField)]


def param_fields(
    company: Company, rule: Rule, owners: Iterable[str] | None = None
) -> Iterator[tuple[str, forms.Field]]:
    stored = {rule.action: rule.params, rule.trigger: rule.trigger_params}
    for owner in owners or declared():
        for name, own in declared()[owner](company).fields.items():
            field = _as_edited(own, company)
            field.required = False  # the service asks for those that the rule needs
            if isinstance(field, MessageField):
                field.widget.attrs["data-takes-placeholders"] = True
            if name in stored.get(owner, ()):
                field.initial = stored[owner][name]
                label = field.initial if isinstance(field, WatchedDate | WatchedField) else None
                keep_choice(field, field.initial, label or _("(no longer available)"))
            yield field_name(owner, name), field


def _as_edited(param: forms.Field, company: Company) -> forms.Field:
    """Nobody has to type JSON."""
    if isinstance(param, WantedList):
        return WantedRowsField(label=param.label, help_text=param.help_text, initial=[])
    if isinstance(param, ItemsField):
        return ItemRowsField(param, company)
    return ValueRowsField(param) if isinstance(param, ValuesField) else param


def keep_choice(field: Any, stored: Any, label: str) -> None:
    """A dropdown that lacked the stored value would save its first entry instead."""
    if isinstance(field, LinesSource):
        field.offer(stored, stored)
    elif isinstance(field, forms.ChoiceField) and stored:
        values = stored if isinstance(stored, list) else [stored]
        missing = [(value, label) for value in values if not field.valid_value(value)]
        field.choices = [*field.choices, *missing]  # type: ignore[misc]


def typed_trigger(form: Any) -> dict[str, Any]:
    """The form's trigger as fields of a rule, as far as it has been filled in."""
    trigger = form.cleaned_data["trigger"]
    typed = {key: form.cleaned_data.get(name) for key, name in field_names(trigger).items()}
    chosen = {key: value for key, value in typed.items() if value not in (None, "")}
    return {"trigger": trigger, "trigger_params": chosen, "follows_id": chosen.get("rule_id")}


def likeness(form: Any, chains: Chains) -> dict[str, Any]:
    """By trigger: the field that decides its placeholders, and which trigger each value is like."""
    leaders = {pk: data_trigger(leader, chains) for pk, leader in chains.rules.items()}
    dates = field_name(DATE_REACHED.name, "field")
    return {
        DATE_REACHED.name: [dates, {p: like_date(p) for p, _label in form.fields[dates].choices}],
        MANUAL.name: [field_name(MANUAL.name, "on"), LIKE],
        SCHEDULE.name: [field_name(SCHEDULE.name, "over"), {n: s.like for n, s in SCOPES.items()}],
        **{name: [field_name(name, "rule_id"), leaders] for name in FOLLOWING},
        **{
            name: [field_name(name, INTAKE[name].parameter), likes]
            for name, likes in form.likes_of_sources.items()
        },
    }


class DayOffset(forms.TextInput):
    """A signed number of days, asked for as a person says it: "2 days before"."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        days = data.get(name, "").strip()
        return f"-{days}" if days[:1].isdecimal() and data.get(f"{name}-side") == BEFORE else days

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        signed = "" if value is None else str(value)
        days = signed.removeprefix("-")
        side = AFTER if signed == days and days.strip("0") else BEFORE
        sides = forms.Select(
            {"aria-label": _("Before or after")},
            [(BEFORE, pgettext("a date", "before")), (AFTER, pgettext("a date", "after"))],
        )
        return format_html(
            '{} <span data-one="{}">{}</span> {}',
            super().render(name, days, {**(attrs or {}), "placeholder": 0}, renderer),
            _("day"),
            _("days"),
            sides.render(f"{name}-side", side),
        )
