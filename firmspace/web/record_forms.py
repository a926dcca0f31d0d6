"""Forms of the pages that write through a service, and show its refusals at their fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError

from firmspace.events.records import Records
from firmspace.web.access import MemberRequest
from firmspace.web.forms import TouchedForm, choosable, show_refusal, submitted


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
