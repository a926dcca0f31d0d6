from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Constant, Variable
from firmspace.core.numbers import page_language, read_number, written
from firmspace.core.text import one_line
from firmspace.crm.kinds import as_number
from firmspace.crm.services import constants, variables
from firmspace.events.snapshots import plain
from firmspace.web.admin import RecordAdminForm, RecordsAdmin, site


class NamedValueForm(RecordAdminForm):
    """A value is a text. Conditions and `money` read a number in it as the API writes one."""

    meant_as = forms.ChoiceField(
        label=_("Meant as"),
        required=False,
        choices=[("", "–"), ("text", _("Text")), ("number", _("Number"))],
        help_text=_("A number is stored so that rules can compare it, as 1234.5."),
    )

    def clean(self) -> None:
        text, meant = self.cleaned_data.get("value", ""), self.cleaned_data.get("meant_as")
        if meant == "number":
            try:
                self.cleaned_data["value"] = plain(read_number(text, page_language()))
            except ValidationError as error:
                self.add_error("value", error)
        elif not meant and "value" in self.changed_data and (number := _misread(text)):
            message = _("Rules would not read “%(text)s” as %(number)s. Is it a number or a text?")
            words = {"text": text, "number": number}
            self.add_error("meant_as", ValidationError(message, "ambiguous", words))

    def values(self) -> dict[str, Any]:
        is_read = self.cleaned_data["meant_as"] == "number"
        return super().values() | ({"value": self.typed("value")} if is_read else {})


def _misread(text: str) -> str:
    """The number that this is on the page, unless rules read the same."""
    try:
        number = read_number(text, page_language())
    except ValidationError:
        return ""
    with suppress(ValueError):
        if as_number(text) == number:
            return ""
    return written(number, page_language())


class NamedValueAdmin(RecordsAdmin):
    form = NamedValueForm
    fields = ["name", "value", "meant_as"]
    search_fields = ["name", "value"]
    list_display = ["name", "beginning", "placeholder"]

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        """To the texts that use it, a renamed value is a deleted one."""
        consequences = self.consequences([obj]) if change and "name" in form.changed_data else []
        super().save_model(request, obj, form, change)
        for sentence in consequences:
            messages.warning(request, sentence)

    @admin.display(description=_("value"))
    def beginning(self, record: Constant | Variable) -> str:
        return one_line(record.value, 100)

    @admin.display(description=_("in a message"))
    def placeholder(self, record: Constant | Variable) -> str:
        return f"{{{{ {self.opts.model_name}s.{record.name} }}}}"


@admin.register(Constant, site=site)
class ConstantAdmin(NamedValueAdmin):
    service = constants


@admin.register(Variable, site=site)
class VariableAdmin(NamedValueAdmin):
    service = variables
