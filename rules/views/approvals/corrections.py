"""The fields that the AI has read, as a form in which a person corrects them."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.assistant.extraction.fields import ValueType, WantedField
from firmspace.assistant.extraction.price_list import PriceList, offered_for, price_list_of
from firmspace.billing.lines import MAX_LINES
from firmspace.companies.models import Company
from firmspace.core.numbers import NumberField, page_language, read_number, written
from firmspace.crm.kinds import as_date
from rules.actions.outside.extraction.findings import Findings

_LONG_TEXT = 60  # characters, past which a text gets several lines


class ProductRows(forms.Widget):
    use_fieldset = True

    def __init__(self, price_list: PriceList, source: str) -> None:
        super().__init__()
        self.price_list, self.source = price_list, source

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, str]]:
        found = (re.fullmatch(rf"({name}-[0-9]+)-field", key) for key in data)
        typed = ((data[m[0]], data.get(f"{m[1]}-quantity", "")) for m in found if m)
        return [{"code": code.strip(), "quantity": count} for code, count in typed if code.strip()]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = [row | {"text": self.price_list.get(row["code"], "")} for row in value or ()]
        context = {"name": name, "rows": [*(rows or [{}]), {}], "limit": MAX_LINES}
        context["offered"] = offered_for(self.source, self.price_list).items()
        return render_to_string("inbox/product_rows.html", context)


class ProductsField(forms.Field):
    def to_python(self, value: Any) -> list[dict[str, Any]]:
        return [row | {"quantity": _quantity(row["quantity"])} for row in value]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(initial != data)


class CorrectionForm(forms.Form):
    """It only reads what is typed. Approving checks it, the same as for the API."""

    prefix = "read"

    def __init__(self, found: Findings, company: Company, data: Any = None) -> None:
        super().__init__(data)
        self.found = found
        for wanted in found.fields:
            value = found.values.get(wanted.name, "")
            self.fields[wanted.name] = field = self._input_for(wanted, value, company)
            field.label, field.required = capfirst(wanted.label), False
            field.help_text = "" if wanted.label == wanted.description else wanted.description
            self.initial[wanted.name] = _as_typed(wanted, value)

    def rows(self) -> Iterator[tuple[forms.BoundField, list[str]]]:
        """Each with the doubts about it, as long as it has no error that says more."""
        for field in self:
            doubts = [str(doubt) for doubt in self.found.doubts if doubt.field == field.name]
            yield field, [] if field.errors else doubts

    def changes(self) -> list[str]:
        """What the person has typed in place of the model's values."""
        changed = (self[name] for name in self.changed_data) if self.is_bound else ()
        return [f"{field.label}: {_in_a_line(field.data)}" for field in changed]

    def corrections(self) -> dict[str, Any]:
        return {name: _as_json(value) for name, value in self.cleaned_data.items()}

    def _input_for(self, wanted: WantedField, value: Any, company: Company) -> forms.Field:
        match wanted.type:
            case ValueType.NUMBER:
                return NumberField()
            case ValueType.DATE:
                return forms.DateField(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
            case ValueType.BOOLEAN:
                answers = [("", "—"), (True, _("Yes")), (False, _("No"))]
                return forms.TypedChoiceField(choices=answers, coerce="True".__eq__)
            case ValueType.CHOICE:
                return forms.ChoiceField(choices=[("", "—"), *((c, c) for c in wanted.choices)])
            case ValueType.PRODUCTS:
                rows = ProductRows(price_list_of(company), self.found.proposal.text)
                return ProductsField(widget=rows)
        is_long = len(value) > _LONG_TEXT or "\n" in value
        return forms.CharField(widget=forms.Textarea({"rows": 4}) if is_long else None)


def _as_typed(wanted: WantedField, value: Any) -> Any:
    def number(value: float | None) -> str:
        return "" if value is None else written(Decimal(str(value)), page_language())

    if wanted.type == ValueType.PRODUCTS:
        return [line | {"quantity": number(line["quantity"])} for line in value]
    if value != "" and wanted.type == ValueType.NUMBER:
        return Decimal(str(value))
    return as_date(value) if value and wanted.type == ValueType.DATE else value


def _in_a_line(typed: Any) -> str:
    if isinstance(typed, list):
        return ", ".join(f"{row['quantity']} × {row['code']}" for row in typed)
    return str(typed or "–")


def _quantity(typed: str) -> float | None:
    return float(read_number(typed, page_language())) if typed.strip() else None


def _as_json(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value
