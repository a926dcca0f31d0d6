"""Triggers, actions and their parameters as Markdown, read from where they are declared."""

from collections.abc import Iterable, Iterator

from django import forms
from django.utils import translation

from rules.actions import ACTIONS
from rules.actions.documents.params import LinesSource
from rules.actions.params import ListField, MessagesField, Params, Reference
from rules.actions.writing.param import ValuesField
from rules.language.comparing import OPERATORS
from rules.language.fields import QUESTIONS
from rules.language.watched import GROUPS
from rules.triggers import TRIGGER_PARAMS, TRIGGERS
from rules.triggers.dates.date_reached import WatchedDate
from rules.triggers.records.changed_params import WatchedField, WatchedValue


def rule_reference() -> str:
    with translation.override("en"):
        return "\n".join(_lines())


def _lines() -> Iterator[str]:
    yield "**Triggers:** " + _codes([*TRIGGERS, "custom.NAME"]) + "."
    yield ""
    yield "| `trigger` | `trigger_params` (? is optional) |"
    yield "|---|---|"
    yield from (f"| `{name}` | {_params(form)} |" for name, form in TRIGGER_PARAMS.items())
    yield ""
    yield "**Delays:** `now`, `45m`, `1h`, `3d`, or working hours and days: `4wh`, `2wd`."
    yield ""
    yield (
        '**Conditions:** `[{"field": "deal.amount", "op": "gte", "value": "1000"}]`. All must '
        f'hold; of `{{"any": [...]}}`, one. The fields are the placeholders, and '
        f"{_codes(QUESTIONS)}. `op` is one of {_codes(OPERATORS)}. `in` and `not_in` take "
        "a list, and `between` a list of two values, which are included."
    )
    yield ""
    yield "| `action` | Does | `message` | `params` (? is optional) |"
    yield "|---|---|---|---|"
    for name, action in ACTIONS.items():
        params = _params(action.params)
        yield f"| `{name}` | {action.phrase} | {action.message_label or ''} | {params} |"


def _codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _params(form: type[Params]) -> str:
    return "<br>".join(
        f"`{name}{'' if field.required else '?'}`: {_kind(field)}"
        for name, field in form.base_fields.items()
    )


def _kind(field: forms.Field) -> str:
    match field:
        case Reference():
            return f"an id (default: {field.blank})" if field.blank else "an id"
        case ValuesField():
            paths = _codes(f"{group}.*" for group in field.groups)
            return f"an object with a text, a number, true, false or null for each of {paths}"
        case MessagesField() | ListField():
            return field.shape
        case LinesSource():
            return "`document`, or `steps.KEY.NAME`"
        case WatchedDate():
            return f"one of {_choices(field)}, `deal.custom.NAME`, `customer.custom.NAME`"
        case WatchedField():
            return f"one of {_choices(field)}, `{GROUPS[field.kind]}.custom.NAME`"
        case WatchedValue():
            return "a value of that field"
        case forms.MultipleChoiceField():
            return f"a list of {_choices(field) or 'ids'}"
        case forms.ChoiceField():
            return f"one of {_choices(field)}"
        case forms.BooleanField():
            return "true or false"
        case forms.IntegerField() if None not in (field.min_value, field.max_value):
            return f"a number from {field.min_value} to {field.max_value}"
        case forms.IntegerField():
            return "a number"
    return "a text"


def _choices(field: forms.ChoiceField) -> str:
    return ", ".join(f"`{value}`" for value, _ in field.widget.choices if value)
