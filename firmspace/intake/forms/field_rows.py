"""A list of fields as rows of the admin's page."""

import json
import re
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.text import slugify
from django.utils.translation import gettext as _, gettext_lazy

from firmspace.core.text import without_umlauts
from firmspace.intake.forms.fields import MAX_FIELDS, InputType


def usual_fields() -> list[dict[str, Any]]:
    """What a new form begins with."""
    return [
        {"name": "name", "label": _("Name"), "type": "text", "required": True},
        {"name": "email", "label": _("E-mail address"), "type": "email", "required": True},
        {"name": "phone", "label": _("Phone"), "type": "phone"},
        {"name": "message", "label": _("Your message"), "type": "textarea"},
    ]


def _name_from(label: str) -> str:
    words = slugify(without_umlauts(label)).split("-")
    return re.sub(r"^[^a-z]+", "", "_".join(words[:4]))[:50]


class FieldRows(forms.Widget):
    """Those of a form. A subclass says what another list has instead."""

    types, limit = InputType.choices, MAX_FIELDS
    # The text that a row begins with, and from which it gets its name.
    text_key, text_label = "label", gettext_lazy("What visitors read")

    class Media:
        js = ["admin-site/rows.js", "admin-site/form-fields.js"]
        css = {"all": ["admin-site/field-rows.css"]}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        """In the order in which they were sent, which is that on the page."""
        found = (re.fullmatch(rf"({name}-[0-9]+)-field", key) for key in data)
        rows = (self._row(data, match[1]) for match in found if match)
        return [row for row in rows if row[self.text_key] or row["name"]]

    def _row(self, data: Any, prefix: str) -> dict[str, Any]:
        label, name, kind, choices = (
            data.get(f"{prefix}-{part}", "").strip()
            for part in ("field", "name", "type", "choices")
        )
        row = {"name": name or _name_from(label), self.text_key: label, "type": kind}
        if f"{prefix}-required" in data:
            row["required"] = True
        if kind == InputType.CHOICE:
            row["choices"] = [
                " ".join(each.split()) for each in choices.splitlines() if each.strip()
            ]
        return row

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = [row | {"text": row.get(self.text_key, "")} for row in json.loads(value) or [{}]]
        context = {"name": name, "widget": self, "rows": [*rows, {}]}
        return render_to_string("admin/intake/field_rows.html", context)


class FieldRowsField(forms.JSONField):
    """JSON only in the hidden copy of what the page showed."""

    widget: Any = FieldRows

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data

    def to_python(self, value: Any) -> Any:
        return super().to_python(value) or []
