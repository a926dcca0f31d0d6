"""The parameter `values`: by placeholder path, a message, a number, true, false or null."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _, gettext_lazy

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.language.fields import Field, field_at
from rules.language.syntax import paths_in, validate_message
from rules.language.text import TextFailed
from rules.language.values import (
    NUMERIC,
    OPT_OUT,
    WRITABLE,
    in_order,
    is_literal,
    is_writable,
    value_for,
)

MAX_VALUES = 50
_NEVER_EMPTY = ("deal.title", "customer.name")


class ValuesField(forms.Field):
    default_error_messages = {"required": gettext_lazy("Name at least one field and its value.")}

    def __init__(
        self, *groups: str, of_trigger: bool = False, can_clear: bool = True, **options: Any
    ) -> None:
        """`of_trigger`: they go to the trigger's own records, which it must therefore have."""
        super().__init__(label=gettext_lazy("Values"), **options)
        self.groups, self.of_trigger, self.can_clear = groups, of_trigger, can_clear

    def offer(self, company: Company) -> None:
        self.company = company

    @cached_property
    def _definitions(self) -> list[CustomField]:
        return list(CustomField.objects.of(self.company))

    def field_at(self, path: str) -> Field:
        return field_at(path, self._definitions if ".custom." in path else ())

    def offered(self) -> list[Field]:
        paths = in_order(dict.fromkeys([*WRITABLE, *(d.path for d in self._definitions)]))
        return [self.field_at(path) for path in paths if path.partition(".")[0] in self.groups]

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value in self.empty_values:
            return
        if not isinstance(value, dict):
            message = _('Give fields with their values, such as {"deal.amount": 1000}.')
            raise ValidationError(message, "invalid")
        if len(value) > MAX_VALUES:
            message = _("A rule can write %(limit)d fields at most.")
            raise ValidationError(message, "too_many_values", {"limit": MAX_VALUES})
        errors = []
        for path, source in in_order(value).items():
            try:
                self._check(path, source)
            except ValidationError as error:
                errors.append(error)
        if errors:
            raise ValidationError(errors)

    def _check(self, path: str, source: Any) -> None:
        if not (is_writable(path) and path.partition(".")[0] in self.groups):
            message = _("This action cannot write “%(path)s”. It takes: %(paths)s.")
            own = [*WRITABLE, "deal.custom.NAME", "customer.custom.NAME"]
            paths = ", ".join(one for one in own if one.partition(".")[0] in self.groups)
            raise ValidationError(message, "unknown_field", {"path": path, "paths": paths})
        field = self.field_at(path)
        if not isinstance(source, str | int | float | None):
            raise _fault(field, _("Give a single value."))
        if source is None and path in _NEVER_EMPTY:
            raise _fault(field, _("This field cannot be cleared."))
        try:
            validate_message(source if isinstance(source, str) else "")
        except ValidationError as error:
            raise _fault(field, error.messages[0], error.code) from None
        if is_literal(source):
            value = self._literal(field, source)
            if path == OPT_OUT and not value:
                raise _fault(field, _("A rule can set an opt-out, but never lift one."))
            if value is None and source is not None:
                raise _fault(field, _("Give a value, or choose to clear the field."))

    def _literal(self, field: Field, source: Any) -> Any:
        try:
            return value_for(field, source, {}, self.company, self.company.today())
        except TextFailed as error:
            raise _fault(field, str(error)) from None

    def portable(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """With numbers as numbers, so that they mean the same in any language."""
        result = in_order(values)
        for path, source in values.items():
            field = self.field_at(path)
            if field.kind in NUMERIC and isinstance(source, str) and is_literal(source):
                try:
                    result[path] = json_number(self._literal(field, source))
                except ValidationError:
                    continue  # the field's type has changed since
        return result


def json_number(number: Any) -> int | float:
    return int(float(number)) if float(number).is_integer() else float(number)


def paths_read(values: Mapping[str, Any]) -> Iterator[str]:
    for source in values.values():
        yield from paths_in(source) if isinstance(source, str) else ()


def _fault(field: Field, problem: str, code: str | None = "invalid_value") -> ValidationError:
    return ValidationError(f"{field.label}: {problem}", code)
