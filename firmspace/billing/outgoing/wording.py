from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import get_language

from firmspace.billing.figures import Figures
from firmspace.billing.models import DAY_FIELDS, Document
from firmspace.companies.models import Company
from firmspace.core import formats


def in_words(sheet: Mapping[str, Any]) -> str:
    """What people can edit of a document, as a text that two versions can be compared by."""
    company = Company(language=get_language()[:2])
    figures = Figures(sheet["lines"], company, sheet)
    labels = {f.name: capfirst(str(f.verbose_name)) for f in Document._meta.fields}
    days = (
        f"{labels[name]}: {formats.day(date.fromisoformat(sheet[name]), company)}"
        for name in DAY_FIELDS
        if sheet[name]
    )
    lines = (
        f"{count} × {text}: {price}, {rate} %" for text, count, price, rate, _net in figures.rows
    )
    sums = (f"{label}: {amount}" for label, amount, _strong in figures.sums(Decimal(sheet["paid"])))
    parts = (sheet["recipient"], *days, *lines, *sums, sheet.get("tax_statement"), sheet["note"])
    return "\n".join(filter(None, parts))
