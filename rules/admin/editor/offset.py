"""A signed number of days, asked for as a person says it: "2 days before"."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

BEFORE, AFTER = "before", "after"


class DayOffset(forms.NumberInput):
    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        days = data.get(name, "").strip()
        return f"-{days}" if days.isdecimal() and data.get(f"{name}-side") == BEFORE else days

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        signed = "" if value is None else str(value)
        days = signed.removeprefix("-")
        side = AFTER if signed == days and days.strip("0") else BEFORE
        sides = forms.Select(
            {"aria-label": _("Before or after")},
            [(BEFORE, pgettext("a date", "before")), (AFTER, pgettext("a date", "after"))],
        )
        return format_html(
            '{} <span data-one="{}">{}</span> {}',
            super().render(name, days, {**(attrs or {}), "min": 0, "placeholder": 0}, renderer),
            _("day"),
            _("days"),
            sides.render(f"{name}-side", side),
        )
