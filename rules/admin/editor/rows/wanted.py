"""The fields that a step has the AI fill in, as the rows that a public form's fields have."""

import json
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from firmspace.assistant.extraction.fields import MAX_FIELDS, ValueType, wanted_fields
from firmspace.intake.forms.field_rows import FieldRows, FieldRowsField


class WantedRows(FieldRows):
    types, limit = ValueType.choices, MAX_FIELDS
    text_key, text_label = "description", _("What the AI looks for")

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        """Without an empty description, as they are stored."""
        rows = super().value_from_datadict(data, files, name)
        return [{k: v for k, v in row.items() if v or k != self.text_key} for row in rows]


class WantedRowsField(FieldRowsField):
    widget = WantedRows

    def prepare_value(self, value: Any) -> Any:
        try:
            if isinstance(value, str):  # from a link to a filled-in form
                wanted_fields(value := json.loads(value))
        except (ValidationError, ValueError, RecursionError):
            value = None
        return super().prepare_value(value or [])
