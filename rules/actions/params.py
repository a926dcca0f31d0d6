"""An action declares its parameters as a form, which serves the admin, the API and validation."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from rules.actions.writing.param import ValuesField
from rules.language.syntax import validate_message


class Reference(forms.TypedChoiceField):
    """The id of one of the company's rows."""

    def __init__(
        self, rows: Callable[[Company], Iterable[Model]], code: str, blank: Any = "", **options: Any
    ) -> None:
        """`code` refuses any other id; `blank` says what choosing none means."""
        super().__init__(coerce=int, empty_value=None, required=not blank, **options)
        self.rows, self.code, self.blank = rows, code, blank

    def offer(self, company: Company) -> None:
        rows = ((row.pk, str(row)) for row in self.rows(company))
        self.choices = [("", self.blank or "—"), *rows]

    def validate(self, value: Any) -> None:
        if value and not self.valid_value(value):
            raise ValidationError(_("Your company has no such entry."), self.code)
        super().validate(value)


class References(forms.TypedMultipleChoiceField):
    """The ids of some of the company's rows, in the order in which they were given."""

    widget = forms.CheckboxSelectMultiple

    def __init__(
        self, rows: Callable[[Company], Iterable[Model]], code: str, **options: Any
    ) -> None:
        super().__init__(coerce=int, **options)
        self.rows, self.code = rows, code

    def offer(self, company: Company) -> None:
        self.choices = [(row.pk, str(row)) for row in self.rows(company)]

    def validate(self, value: Any) -> None:
        if not all(map(self.valid_value, value)):
            raise ValidationError(_("Your company has no such entry."), self.code)
        super().validate(value)

    def clean(self, value: Any) -> list[int]:
        return list(dict.fromkeys(super().clean(value)))


class MessageField(forms.CharField):
    """A text with placeholders."""

    default_validators = [validate_message]


class Params(forms.Form):
    below_message: tuple[str, ...] = ()  # those that a page asks for after the action's text

    def __init__(self, company: Company, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        for field in self.fields.values():
            if isinstance(field, Reference | References | ValuesField):
                field.offer(company)

    def values(self) -> dict[str, Any]:
        """What a rule stores: the cleaned values, without those left empty."""
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if value is not False and value not in forms.Field.empty_values
        }

    def check_types(self) -> None:
        """For data from JSON. A form would read `{"a": 1}` as a text, and `"no"` as yes."""
        for name, value in self.data.items():
            if name in self.errors or value in (None, ""):
                continue
            if isinstance(field := self.fields[name], ValuesField):
                continue  # it takes nothing but JSON
            if isinstance(field, forms.BooleanField):
                fits, message = isinstance(value, bool), _("Give true or false.")
            elif isinstance(field, forms.CharField):
                fits, message = isinstance(value, str), _("Give a text.")
            elif isinstance(field, forms.MultipleChoiceField):
                fits, message = isinstance(value, list), _("Give a list.")
            else:
                fits, message = not isinstance(value, list | dict), _("Give a single value.")
            if not fits:
                self.add_error(name, ValidationError(message, "invalid"))
