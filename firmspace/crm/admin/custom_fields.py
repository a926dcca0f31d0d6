"""Defining custom fields, and editing a record's. Undefined ones are lines of `name: value`."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from firmspace.crm.custom_inputs import PREFIX, custom_inputs, with_inputs
from firmspace.crm.models import CustomField
from firmspace.crm.services import custom_fields
from firmspace.web.admin import RecordAdminForm, RecordsAdmin, site


def _line(name: str, value: Any) -> str:
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else value
    return _tidy(f"{name}: {text}")


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _lines(text: str) -> list[str]:
    return [_tidy(line) for line in text.splitlines() if line.strip()]


class CustomFieldsForm(RecordAdminForm):
    custom = forms.CharField(
        label=_("Further fields"),
        help_text=_("One on each line, such as “region: North”."),
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
    )

    def adapt_fields(self) -> None:
        self.fields.update(custom_inputs(self.instance, self.request.company.pk))
        stored = self.instance.custom.items()
        lines = (_line(name, value) for name, value in stored if PREFIX + name not in self.fields)
        self.initial["custom"] = "\n".join(lines)

    def values(self) -> dict[str, Any]:
        values = super().values()
        custom = with_inputs(values.pop("custom", self.instance.custom), self)
        return values if custom == self.instance.custom else values | {"custom": custom}

    def clean_custom(self) -> dict[str, Any]:
        """Lines that were left alone keep their stored value, and with it their type."""
        shown = _lines(self.data.get(self.add_initial_prefix("custom"), self.initial["custom"]))
        typed = _lines(self.cleaned_data["custom"])
        removed = [line for line in shown if line not in typed]
        values = {
            name: value
            for name, value in self.instance.custom.items()
            if not any(line.startswith(_line(name, "")) for line in removed)
        }
        for line in typed:
            if line not in shown:
                name, colon, value = line.partition(":")
                if not (name and colon):
                    message = _("Write “%(line)s” as a name, a colon and a value.")
                    raise ValidationError(message, "invalid", {"line": line})
                values[name.strip()] = value.strip()
        return values


class CustomFieldsAdmin(RecordsAdmin):
    """Shows the defined fields before the last of `fields`, which is `custom`."""

    def get_fields(self, request: Any, obj: Any = None) -> list[Any]:
        *fixed, further = self.fields or ()
        defined = CustomField.for_record(self.model, request.company.pk)
        return [*fixed, *(PREFIX + field.name for field in defined), further]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, **options | {"fields": self.fields})


class DefinitionForm(RecordAdminForm):
    choices = forms.CharField(
        label=_("Choices"),
        help_text=_("For the type “Choice”: one on each line."),
        required=False,
        widget=forms.Textarea({"rows": 5}),
    )

    def adapt_fields(self) -> None:
        self.initial["choices"] = "\n".join(self.instance.choices)

    def clean_choices(self) -> list[str]:
        return _lines(self.cleaned_data["choices"])


@admin.register(CustomField, site=site)
class CustomFieldAdmin(RecordsAdmin):
    service = custom_fields
    form = DefinitionForm
    fields = ["label", "name", "on", "kind", "choices"]
    list_display = ["label", "on", "kind", "placeholder"]
    list_filter = ["on", "kind"]
    search_fields = ["label", "name"]
    on_deleting = _("The stored values stay, and rules can still use them, but without a type.")

    def get_readonly_fields(self, request: Any, obj: Any = None) -> list[str]:
        return ["name", "on"] if obj else []

    @admin.display(description=_("in a message"))
    def placeholder(self, field: CustomField) -> str:
        return f"{{{{ {field.path} }}}}"
