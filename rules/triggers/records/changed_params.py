"""Which field a rule watches, and the values that it waits for."""

from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company, User
from firmspace.crm.kinds import READERS, as_text
from firmspace.crm.models import CustomField, Stage
from firmspace.events.snapshots import plain
from rules.actions.params import Params
from rules.language.comparing import ANY_DAY, compare
from rules.language.conditions import MAX_LENGTH, Condition, check_types
from rules.language.fields import Field, field_at
from rules.language.watched import WATCHABLE, Watched, is_watchable

SIDES = {"from": "before", "to": "after"}  # by parameter, the value that it is compared with


def referable(watched: Watched, company_id: int) -> dict[Any, Any]:
    """By id, the stages or people that the field can name, including people who have left."""
    if watched.refers_to is Stage:
        return Stage.objects.of(company_id).in_bulk()
    people = User.objects.filter(memberships__company=company_id)
    return people.in_bulk() if watched.refers_to else {}


class WatchedField(forms.ChoiceField):
    """The path of a field of one kind of record."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.definitions: Sequence[CustomField] = ()
        super().__init__(label=_("Which field"), choices=self._offered())

    def offer(self, company: Company) -> None:
        self.definitions = list(CustomField.objects.of(company).filter(on=self.kind))
        self.choices = self._offered()

    def described(self, path: str) -> Field:
        return field_at(path, self.definitions)

    def validate(self, value: str) -> None:
        if not value:
            super().validate(value)
        elif not is_watchable(value, self.kind):
            message = gettext("This trigger cannot watch “%(path)s”. It watches: %(paths)s.")
            paths = ", ".join(path for path, _label in self._offered())
            raise ValidationError(message, "unknown_field", {"path": value, "paths": paths})

    def _offered(self) -> list[tuple[str, Any]]:
        paths = [*WATCHABLE[self.kind], *(defined.path for defined in self.definitions)]
        return [(path, self.described(path).label) for path in paths]


class WatchedValue(forms.Field):
    """A text, a number, or yes or no. It is kept as a text."""

    def __init__(self, label: Any) -> None:
        widget = forms.TextInput({"placeholder": _("any value"), "class": "watched-value"})
        super().__init__(label=label, required=False, widget=widget)

    def to_python(self, value: Any) -> str:
        try:
            text = "" if value is None else as_text(value)
        except ValueError:
            raise ValidationError(gettext("Give a single value."), "invalid") from None
        if len(text) > MAX_LENGTH:
            message = gettext("A value can have %(limit)d characters at most.")
            raise ValidationError(message, "invalid_value", {"limit": MAX_LENGTH})
        return text


class ChangeParams(Params):
    def __init__(self, company: Company, data: Any = None, **options: Any) -> None:
        super().__init__(company, data, **options)
        self.company = company
        self.watched = cast(WatchedField, self.fields["field"])
        self.watched.offer(company)

    @classmethod
    def of(cls, kind: str) -> type[Params]:
        fields = {
            "field": WatchedField(kind),
            "from": WatchedValue(_("Old value")),  # a keyword in a class
            "to": WatchedValue(_("New value")),
        }
        return type(cls)(cls.__name__, (cls,), fields)  # type: ignore[misc, no-any-return]

    def clean(self) -> None:
        typed = self.cleaned_data
        if not (path := typed.get("field")):
            return
        for name in filter(typed.get, SIDES):
            try:
                typed[name] = self._possible(self.watched.described(path), typed[name])
            except ValidationError as error:
                self.add_error(name, error)
        kind, old, new = self.watched.described(path).kind, typed.get("from"), typed.get("to")
        if old and new and compare(old, "eq", new, kind, ANY_DAY):
            message = gettext("The old and the new value are the same, so this is no change.")
            self.add_error("to", ValidationError(message, "no_change"))

    def _possible(self, field: Field, text: str) -> str:
        """In one spelling, if the field can have this value at all."""
        watched = Watched(field.path)
        if watched.refers_to:
            self._check_name(watched, field, text)
        try:
            text = as_text(plain(READERS[field.kind or "text"](text)))
        except ValueError:
            if field.kind == "date":  # a condition would also take "today"
                message = gettext("Write a day such as 2027-03-31.")
                raise ValidationError(message, "type_mismatch") from None
        check_types(Condition(field.path, "eq", text), self.watched.definitions)
        return text

    def _check_name(self, watched: Watched, field: Field, text: str) -> None:
        rows = referable(watched, self.company.pk)
        names = [watched.shown(pk, lambda _model, pk: rows[pk]) for pk in rows]
        if not any(watched.matches(name, text) for name in names):
            message = gettext("“%(field)s” is never “%(value)s”. Its choices are: %(choices)s.")
            words = {"field": field.label, "value": text, "choices": ", ".join(names)}
            raise ValidationError(message, "unknown_choice", words)
