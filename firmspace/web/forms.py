"""Forms of the pages and of the admin, which write through a service and show its refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect, QueryDict
from django.utils.http import url_has_allowed_host_and_scheme

from firmspace.companies.models import Company, User
from firmspace.companies.team import colleagues
from firmspace.core.columns import MoneyField
from firmspace.core.numbers import NumberField
from firmspace.events.records import Records
from firmspace.web.access import MemberRequest


def submitted(request: HttpRequest) -> QueryDict | None:
    """The data for a form, which stays unbound unless the page was posted."""
    return request.POST if request.method == "POST" else None


def choosable(model: Any, company: Company) -> QuerySet:
    """The rows that a dropdown or a filter may offer."""
    if model is User:
        return colleagues(company)
    rows: QuerySet = (
        model.listed(company) if hasattr(model, "listed") else model.objects.of(company)
    )
    return rows


def show_refusal(
    form: forms.BaseForm, error: ValidationError, field_for: Callable[[str], str] = str
) -> None:
    """Put a service's errors at the form's fields; on top, if it has no such field."""
    for name, errors in error.update_error_dict({}).items():
        field = field_for(name)
        form.add_error(field if field in form.fields else NON_FIELD_ERRORS, errors)


class TouchedForm(forms.ModelForm):
    """Hands on only what the person changed, and never writes to its instance.

    The page carries each value as it was shown. What a colleague or a rule has changed in the
    meantime is therefore not mistaken for an edit and put back. Each field for a number becomes a
    `NumberField`.
    """

    request: MemberRequest  # set before `__init__` runs

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.adapt_fields()
        self._read_numbers_as_typed()
        for name, field in self.fields.items():
            is_secret = isinstance(field.widget, forms.PasswordInput)
            was_shown = not self.is_bound or self.add_initial_prefix(name) in self.data
            field.show_hidden_initial = was_shown and not is_secret
            if isinstance(field, forms.ModelChoiceField):
                self._keep_choice(name, field)

    @property
    def is_new(self) -> bool:
        return not self.instance.pk

    def adapt_fields(self) -> None:
        """Add or change fields for this company and this record."""

    def _read_numbers_as_typed(self) -> None:
        amounts = {f.name for f in self.instance._meta.fields if isinstance(f, MoneyField)}
        for name, field in self.fields.items():
            if not isinstance(field, forms.IntegerField) or field.widget.is_hidden:
                continue
            if name in amounts:
                shown = self.initial.get(name)
                self.fields[name] = NumberField.for_amount(field, self.currency(), shown)
            else:
                self.fields[name] = NumberField.replacing(field)

    def currency(self) -> str:
        return self.request.company.currency

    def _keep_choice(self, name: str, field: Any) -> None:
        """A colleague who has left stays on their records, though nobody else can choose them."""
        if current := getattr(self.instance, f"{name}_id", None):
            rows = field.queryset.model._base_manager
            offered = rows.filter(pk__in=field.queryset.values("pk")) | rows.filter(pk=current)
            field.queryset = offered.order_by(
                *field.queryset.query.order_by or rows.model._meta.ordering
            )

    def values(self) -> dict[str, Any]:
        """By model field: all of a new record, or what was touched of a stored one."""
        names = self.fields if self.is_new else self.changed_data
        columns = {field.name for field in self.instance._meta.fields}
        return {name: self.typed(name) for name in names if name in columns}

    def typed(self, name: str) -> Any:
        value = self.cleaned_data[name]
        return value.replace("\r\n", "\n") if isinstance(value, str) else value

    def check(self) -> None:
        """Raise what saving `values()` would."""

    def field_for(self, name: str) -> str:
        """The form's field for an error that a service reports under this name."""
        return name

    def refuse(self, error: ValidationError) -> None:
        show_refusal(self, error, self.field_for)

    def _post_clean(self) -> None:
        if self.errors:
            return
        try:
            self.check()
        except ValidationError as error:
            self.refuse(error)


def back(request: HttpRequest, otherwise: str) -> HttpResponseRedirect:
    """To the page that the form names in `next`, if that is one of ours."""
    path = request.POST.get("next", "")
    ours = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return HttpResponseRedirect(path if ours else otherwise)


@contextmanager
def refusals_shown_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except ValidationError as refused:
        show_refusal(form, refused)


@contextmanager
def refusals_as_messages(request: MemberRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as refused:
        messages.error(request, " ".join(refused.messages))


class RecordForm(TouchedForm):
    """Creates a record, or edits `instance`. Its dropdowns offer only the company's own rows."""

    service: ClassVar[Records]

    def __init__(self, request: MemberRequest, *, listening: bool = True, **options: Any) -> None:
        """`listening` is false for a form that shares its page with the one that was sent."""
        self.request, self.actor = request, request.actor
        super().__init__(submitted(request) if listening else None, **options)

    def adapt_fields(self) -> None:
        for name, field in self.fields.items():
            if isinstance(field, forms.DateField):
                field.widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
            elif isinstance(field, forms.ModelChoiceField):
                model = self.instance._meta.get_field(name).related_model
                field.queryset = choosable(model, self.actor.company)

    def submit(self, **fixed: Any) -> Any:
        """The stored record; or None, if the form was not sent or now shows what is wrong."""
        if not self.is_valid():
            return None
        with refusals_shown_in(self):
            if self.instance.pk is None:
                return self.service.create(self.actor, **self.values() | fixed)
            return self.service.update(self.actor, self.instance, **self.values() | fixed)
        return None
