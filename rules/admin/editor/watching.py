"""The old and new value of a watched field: the form has numbers in the page's language."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError

from rules.admin.editor.params import field_names
from rules.admin.editor.rows import numbers
from rules.admin.editor.rows.conditions import Offer
from rules.triggers.records.changed import CHANGED
from rules.triggers.records.changed_params import SIDES


def show_numbers(form: Any) -> None:
    for trigger in CHANGED:
        for name, offer in _values(form, trigger, lambda name: form.fields[name].initial):
            field = form.fields[name]
            field.initial = field.initial and numbers.as_shown(offer.field, "eq", field.initial)


def read_numbers(form: Any) -> None:
    typed = form.cleaned_data
    if typed.get("trigger") in CHANGED:
        for name, offer in _values(form, typed["trigger"], typed.get):
            try:
                text = typed.get(name, "")
                typed[name] = numbers.as_stored(offer.field, "eq", text, offer.places)
            except ValidationError as error:
                form.add_error(name, error)


def _values(form: Any, trigger: str, value_of: Any) -> Iterator[tuple[str, Offer]]:
    names = field_names(trigger)
    if path := value_of(names["field"]):
        field = form.fields[names["field"]].described(path)
        yield from (
            (names[side], Offer(field, [], form.request.company.currency)) for side in SIDES
        )
