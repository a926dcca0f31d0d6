"""The definitions of custom fields, and holding records' values to them."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext_lazy as _

from firmspace.core.validation import conflict, refusal
from firmspace.crm.kinds import READERS
from firmspace.crm.models import CustomField
from firmspace.events.records import Records, Write
from firmspace.events.snapshots import plain

MAX_FIELDS = 100
Kind = CustomField.Kind

_EXPECTED: dict[str, Any] = {
    Kind.TEXT: _("“%(label)s” takes a text."),
    Kind.NUMBER: _("“%(label)s” takes a number of up to 15 digits, such as 12.5."),
    Kind.DATE: _("“%(label)s” takes a date, such as 2027-03-31."),
    Kind.BOOLEAN: _("“%(label)s” takes yes or no."),
    Kind.CHOICE: _("“%(label)s” takes one of: %(choices)s."),
}


class CustomFields(Records[CustomField]):
    """Changing or deleting a definition leaves the stored values as they are."""

    model = CustomField

    def complete(self, write: Write[CustomField]) -> None:
        write.record.label = write.record.label or write.record.name

    def check(self, write: Write[CustomField]) -> None:
        field = write.record
        if write.old is None:
            _check_room(field)
        for name in ("on", "name"):
            if write.old and write.changes(name):
                message = _("Values and rules depend on this. Add another field instead.")
                raise refusal(name, message, "unchangeable")
        is_choice = field.kind == Kind.CHOICE
        field.choices = list(dict.fromkeys(map(str.strip, field.choices))) if is_choice else []
        if is_choice and not field.choices:
            raise refusal("choices", _("Name at least one choice."), "required")


def _check_room(field: CustomField) -> None:
    others = CustomField.objects.of(field.company_id).filter(on=field.on)
    names = list(others.values_list("name", flat=True))
    if field.name in names:
        raise conflict("name", _("“%(value)s” is already taken."), "taken", value=field.name)
    if len(names) >= MAX_FIELDS:
        message = _("Deals and contacts can each have %(limit)d custom fields at most.")
        raise refusal(NON_FIELD_ERRORS, message, "too_many_fields", limit=MAX_FIELDS)


def check_custom(writes: Sequence[Write[Any]]) -> None:
    """Give the changed values their fields' types, or refuse one as `custom.NAME`."""
    writes = [write for write in writes if write.record.custom and write.changes("custom")]
    if not writes:
        return
    definitions = CustomField.across_companies.filter(
        company__in={write.record.company_id for write in writes},
        on=writes[0].record._meta.model_name,
    )
    fields = {(field.company_id, field.name): field for field in definitions}
    for write in writes:
        record, before = write.record, write.old.custom if write.old else {}
        record.custom = record.custom | {
            name: stored_value(field, value)
            for name, value in record.custom.items()
            if (field := fields.get((record.company_id, name))) and value != before.get(name)
        }


def stored_value(field: CustomField, value: Any) -> Any:
    if value is None or value == "":
        return None
    try:
        typed = READERS[field.kind](value)
        if field.kind == Kind.CHOICE and typed not in field.choices:
            raise ValueError(value)
        return _json_number(typed) if isinstance(typed, Decimal) else plain(typed)
    except ValueError:
        words = {"label": field.label, "choices": ", ".join(field.choices)}
        name, code = f"custom.{field.name}", f"invalid_{field.kind}"
        raise refusal(name, _EXPECTED[field.kind], code, **words) from None


def _json_number(number: Decimal) -> int | float:
    if abs(number) >= 10**15 or Decimal(repr(float(number))) != number:
        raise ValueError(number)  # it would not come back as it was sent
    return int(number) if number == int(number) else float(number)


custom_fields = CustomFields()
