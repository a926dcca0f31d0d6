"""Parameters as fields of the rule form, named `ACTION-PARAMETER` or `TRIGGER-PARAMETER`."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from rules.actions import ACTIONS
from rules.actions.params import MessageField, Params
from rules.models import Rule
from rules.triggers import TRIGGER_PARAMS
from rules.triggers.date_reached import WatchedDate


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


def param_fields(company: Company, rule: Rule) -> Iterator[tuple[str, forms.Field]]:
    stored = {rule.action: rule.params, rule.trigger: rule.trigger_params}
    for owner, form in declared().items():
        for name, field in form(company).fields.items():
            field.required = False  # the service asks for those that the rule needs
            if isinstance(field, MessageField):
                field.widget.attrs["data-takes-placeholders"] = True
            if name in stored.get(owner, ()):
                field.initial = stored[owner][name]
                label = field.initial if isinstance(field, WatchedDate) else None
                keep_choice(field, field.initial, label or _("(no longer available)"))
            yield field_name(owner, name), field


def keep_choice(field: Any, stored: Any, label: str) -> None:
    """A dropdown that lacked the stored value would save its first entry instead."""
    if isinstance(field, forms.ChoiceField) and stored:
        values = stored if isinstance(stored, list) else [stored]
        missing = [(value, label) for value in values if not field.valid_value(value)]
        field.choices = [*field.choices, *missing]  # type: ignore[misc]
