"""An action's `values` as rows of a form: a field, and its value or a tick that clears it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from firmspace.core.numbers import page_language, read_number, written
from rules.actions.writing.param import MAX_VALUES, ValuesField, json_number
from rules.admin.editor.rows.base import RowsField, sent_rows
from rules.language.fields import Field
from rules.language.values import NUMERIC, OPT_OUT, in_order, places_of


@dataclass(frozen=True, slots=True)
class ValueRow:
    field: str = ""
    value: str = ""
    clears: bool = False


class SentRows(list[ValueRow]):
    """As they were typed, with their numbers in the page's language."""


class ValueRows(forms.Widget):
    def __init__(self, param: ValuesField) -> None:
        super().__init__()
        self.param = param

    def shown(self, values: Any) -> list[ValueRow]:
        try:
            values = self.param.portable(values or {})
        except (ValidationError, TypeError, AttributeError):  # from a link to a filled-in form
            values = {}
        return [ValueRow(path, text_of(value), value is None) for path, value in values.items()]

    def value_from_datadict(self, data: Any, files: Any, name: str) -> SentRows:
        rows = SentRows()
        for prefix in sent_rows(data, name):
            path = data[f"{prefix}-field"]
            value = data.get(f"{prefix}-value", "").replace("\r\n", "\n").strip()
            if path or value:
                rows.append(ValueRow(path, value, f"{prefix}-clears" in data))
        return rows

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = value if isinstance(value, SentRows) else self.shown(json.loads(value or "{}"))
        fields = {field.path: field for field in self.param.offered()}
        fields |= {row.field: self.param.field_at(row.field) for row in rows if row.field}
        context = {
            "name": name,
            "rows": [*(rows or [ValueRow()] * self.param.required), ValueRow()],
            "fields": [(field, _hint(field)) for field in fields.values()],
            "can_clear": self.param.can_clear,
            "limit": MAX_VALUES,
        }
        return render_to_string("admin/rules/rule/values.html", context)


class ValueRowsField(RowsField):
    """The service checks the values."""

    widget: Any

    def __init__(self, param: ValuesField) -> None:
        super().__init__(label=param.label, help_text=param.help_text, widget=ValueRows(param))
        self.param = param

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, SentRows):
            return value
        if isinstance(value, str):  # from a link to a filled-in form
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                value = None
        return super().prepare_value(value)

    def to_python(self, value: Any) -> Any:
        if not isinstance(value, SentRows):
            return super().to_python(value) or {}
        stored: Mapping[str, Any] = self.initial or {}
        untouched, values = self.widget.shown(stored), {}
        for row in value:
            field = self.param.field_at(row.field)
            if not row.field:
                raise ValidationError(_("Choose a field for “%(text)s”.") % {"text": row.value})
            if row.field in values:
                message = _("%(field)s is named twice.") % {"field": field.label}
                raise ValidationError(message, "doubled")
            values[row.field] = stored[row.field] if row in untouched else self._read(field, row)
        return in_order(values)

    def _read(self, field: Field, row: ValueRow) -> Any:
        """A number is stored as one, because the page's language need not be the company's."""
        if row.clears:
            return None
        if field.kind not in NUMERIC or not row.value or "{" in row.value:
            return row.value
        try:
            number = read_number(row.value, page_language(), places_of(field, self.param.company))
        except ValidationError as error:
            raise ValidationError(f"{field.label}: {error.messages[0]}", "invalid_value") from None
        return json_number(number)

    def has_changed(self, initial: Any, data: Any) -> bool:
        with suppress(ValidationError):
            return bool(self.widget.shown(initial) != self.widget.shown(self.to_python(data)))
        return True


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, int | float):
        return written(Decimal(str(value)), page_language())
    return "" if value is None else str(value)


def _hint(field: Field) -> str:
    if field.choices:
        return _("One of: %(choices)s") % {"choices": ", ".join(field.choices)}
    if field.path == OPT_OUT:
        return _("yes")
    if field.kind in NUMERIC:
        return written(Decimal("1234.5"), page_language())
    hints = {"date": _("2027-03-31, today or today+7"), "boolean": _("yes or no")}
    return hints.get(field.kind, "")
