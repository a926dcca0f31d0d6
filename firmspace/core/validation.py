"""The checks that every stored record passes, whichever way it arrives."""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.text import is_storable

MAX_ID = 2**63 - 1
_TEXTS = (models.CharField, models.TextField)


class Conflict(ValidationError):
    """The input is well formed, but clashes with what is stored."""


def refusal(field: str, message: Any, code: str, **params: Any) -> ValidationError:
    return ValidationError({field: ValidationError(message, code, params or None)})


def conflict(field: str, message: Any, code: str, **params: Any) -> Conflict:
    return Conflict({field: ValidationError(message, code, params or None)})


def unknown_reference(field: str) -> ValidationError:
    return refusal(field, _("Your company has no such entry."), f"unknown_{field}")


def check_storable(value: Any) -> None:
    """Refuse, at any depth of a JSON value, what PostgreSQL would."""
    if isinstance(value, str) and not is_storable(value):
        message = _("The text contains a character that cannot be stored, such as NUL.")
        raise ValidationError(message, "invalid_character")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValidationError(_("Enter a finite number."), "invalid")
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_storable(item)


def check_values(record: models.Model, names: Collection[str] | None = None) -> None:
    """Validate and normalise the named fields, or all. Makes no query."""
    errors = {}
    for field in record._meta.fields:
        if field.primary_key or (names is not None and field.attname not in names):
            continue
        try:
            value = getattr(record, field.attname)
            if (cleaned := cleaned_value(field, value, record)) is not value:
                setattr(record, field.attname, cleaned)
        except ValidationError as error:
            errors[field.name] = error
    if errors:
        raise ValidationError(errors)


def cleaned_value(field: models.Field, value: Any, record: models.Model | None = None) -> Any:
    if value is None:
        if field.null:
            return None
        if field.blank:
            return field.get_default()
        raise ValidationError(_("This field is required."), "required")
    if field.is_relation or _is_plain_text(field, value):
        return value
    if value == "" and field.blank and isinstance(field, _TEXTS):
        return value
    check_storable(value)
    if isinstance(value, str) and isinstance(field, models.CharField):
        value = value.strip()
    if isinstance(value, str) and isinstance(field, models.TextField):
        # Django enforces the length of long texts in forms only.
        MaxLengthValidator(field.max_length or len(value))(value)
        if not (field.blank or value.strip()):
            raise ValidationError(field.error_messages["blank"], "blank")
    if isinstance(field, models.JSONField) and not value and value != field.get_default():
        # Django skips the validators of an empty value, even if it is of the wrong kind.
        for validate in field.validators:
            validate(value)
    return field.clean(value, record)


def _is_plain_text(field: models.Field, value: Any) -> bool:
    """Most values are short text that needs no change, and Django takes long to find that out."""
    return (
        type(value) is str
        and 0 < len(value) <= _length_if_only_limit(field)
        and value == value.strip()
        and is_storable(value)
    )


@cache
def _length_if_only_limit(field: models.Field) -> int:
    is_free = type(field) is models.CharField and not field.choices
    only_length = [type(validator) for validator in field.validators] == [MaxLengthValidator]
    return (field.max_length or 0) if is_free and only_length else 0


def check_references(records: Sequence[Any], names: Collection[str] | None = None) -> None:
    """Load what the records refer to, and refuse what is not their company's: a query a field."""
    for field in records[0]._meta.fields:
        if not field.is_relation or field.name == "company":
            continue
        if names is not None and field.attname not in names:
            continue
        referring = [record for record in records if getattr(record, field.attname) is not None]
        targets = _targets(field, referring) if referring else {}
        for record in referring:
            target = targets.get((record.company_id, getattr(record, field.attname)))
            if target is None:
                raise unknown_reference(field.name)
            field.set_cached_value(record, target)


def _targets(field: Any, records: Sequence[Any]) -> dict[tuple[int, int], models.Model]:
    """By company and id. A person belongs to a company as long as they are an active member."""
    ids = {pk for record in records if 0 < (pk := getattr(record, field.attname)) <= MAX_ID}
    if field.related_model is get_user_model():
        companies = {record.company_id for record in records}
        members = apps.get_model("companies.Member").across_companies
        members = members.filter(user__in=ids, company__in=companies, active=True)
        return {(m.company_id, m.user_id): m.user for m in members.select_related("user")}
    rows = [field.get_cached_value(record, None) for record in records]
    rows = [row for row in rows if row is not None]
    if missing := ids - {row.pk for row in rows}:
        rows += field.related_model.across_companies.filter(pk__in=missing)
    return {(row.company_id, row.pk): row for row in rows}
