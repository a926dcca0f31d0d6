"""The `lines` of a document as rows of a form: an item number, and a quantity."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string

from firmspace.billing.lines import MAX_LINES
from firmspace.billing.models import Product
from firmspace.companies.models import Company
from firmspace.core.numbers import page_language, read_number, written
from firmspace.core.text import is_storable
from rules.actions.documents.params import QUANTITY, ItemsField, cleaned_items
from rules.admin.editor.rows.base import RowsField, sent_rows


class TypedItems(list[tuple[str, str]]):
    """Each code with its quantity, in the page's language."""


class ItemRows(forms.Widget):
    def __init__(self, company: Company) -> None:
        super().__init__()
        self.company = company

    def value_from_datadict(self, data: Any, files: Any, name: str) -> TypedItems:
        rows = sent_rows(data, name, "code")
        typed = ((data[f"{row}-code"].strip(), data.get(f"{row}-quantity", "")) for row in rows)
        return TypedItems(row for row in typed if row[0])

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows, blank = value if isinstance(value, TypedItems) else _shown(value), ("", "1")
        codes = [code for code, _quantity in rows if is_storable(code)]
        listed = Product.objects.of(self.company).filter(code__in=codes)
        texts = dict(listed.values_list("code", "text"))
        context = {
            "name": name,
            "rows": [(*row, texts.get(row[0], "")) for row in (*(rows or [blank]), blank)],
            "limit": MAX_LINES,
        }
        return render_to_string("admin/rules/rule/items.html", context)


def _shown(value: str | None) -> TypedItems:
    with suppress(ValidationError, ValueError, RecursionError):  # a link can fill in the form
        return TypedItems(
            (item["code"], written(Decimal(str(item["quantity"])), page_language()))
            for item in cleaned_items(json.loads(value or "[]"))
        )
    return TypedItems()


class ItemRowsField(RowsField):
    """The service checks the codes."""

    def __init__(self, param: ItemsField, company: Company) -> None:
        super().__init__(label=param.label, help_text=param.help_text, widget=ItemRows(company))

    def prepare_value(self, value: Any) -> Any:
        return value if isinstance(value, TypedItems | str) else super().prepare_value(value)

    def to_python(self, value: Any) -> Any:
        if not isinstance(value, TypedItems):
            return super().to_python(value) or []
        places, language = QUANTITY.decimal_places, page_language()
        items = [{"code": c, "quantity": read_number(n, language, places)} for c, n in value]
        return cleaned_items(items) if items else []

    def has_changed(self, initial: Any, data: Any) -> bool:
        with suppress(ValidationError):
            return bool((initial or []) != self.to_python(data))
        return True
