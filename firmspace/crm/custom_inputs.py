"""A record's custom fields for people: as inputs, in the pages and the admin alike, and as text."""

from contextlib import suppress
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.core.numbers import NumberField
from firmspace.crm.kinds import READERS, as_boolean, as_date, as_number
from firmspace.crm.models import CustomField
from firmspace.events.snapshots import plain

PREFIX = "custom."  # as the services name a refused value
Kind = CustomField.Kind


def custom_inputs(record: Any, company_id: int) -> dict[str, forms.Field]:
    return {
        PREFIX + field.name: _input(field, record.custom.get(field.name))
        for field in CustomField.for_record(record, company_id)
    }


def with_inputs(custom: dict[str, Any], form: forms.BaseForm) -> dict[str, Any]:
    """`custom` with what the person changed in the form. An emptied value is removed."""
    touched = {
        name.removeprefix(PREFIX): plain(form.cleaned_data[name])
        for name in form.changed_data
        if name.startswith(PREFIX)
    }
    merged = custom | touched
    return {k: v for k, v in merged.items() if k not in touched or v not in (None, "")}


class _NumberOrMisfit(NumberField):
    """The stored value may stay, but only a number can take its place."""

    def to_python(self, value: Any) -> Any:
        return self.initial if value == str(self.initial) else super().to_python(value)


def _input(field: CustomField, stored: Any) -> forms.Field:
    options: dict[str, Any] = {"label": field.label, "required": False}
    try:
        options["initial"] = None if stored in (None, "") else READERS[field.kind](stored)
    except ValueError:  # it is older than the definition, and must be seen to be put right
        misfit = _NumberOrMisfit if field.kind == Kind.NUMBER else forms.CharField
        return misfit(**options, initial=stored)
    match field.kind:
        case Kind.NUMBER:
            return NumberField(**options)
        case Kind.DATE:
            return forms.DateField(**options, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
        case Kind.BOOLEAN:
            answers = [("", "–"), ("True", _("Yes")), ("False", _("No"))]
            return forms.TypedChoiceField(
                **options, choices=answers, coerce=as_boolean, empty_value=None
            )
        case Kind.CHOICE:
            offered = dict.fromkeys(filter(None, [*field.choices, options["initial"]]))
            return forms.ChoiceField(**options, choices=[("", "–"), *((c, c) for c in offered)])
    return forms.CharField(**options)


def shown_values(record: Any, company: Company) -> list[tuple[str, str]]:
    """Labels and values: the defined fields in their order, then the others by name."""
    values = record.custom
    fields = {f.name: f for f in CustomField.for_record(record, company.pk)} if values else {}
    return [
        *((f.label, _shown(values[n], f.kind, company)) for n, f in fields.items() if n in values),
        *((name, _shown(values[name], "", company)) for name in sorted(values.keys() - fields)),
    ]


def _shown(value: Any, kind: str, company: Company) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    with suppress(ValueError):
        if kind == Kind.DATE:
            return formats.day(as_date(value), formats.as_read(company))
        if kind == Kind.NUMBER:
            return formats.number(as_number(value), formats.as_read(company))
    return "" if value is None else str(value)
