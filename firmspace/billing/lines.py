"""A document's lines, and the exact sums that follow from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from firmspace.core.validation import refusal

MAX_LINES = 200  # the editor posts four fields for each, and Django reads a thousand
MAX_TOTAL = 10**12
ZERO = Decimal("0.00")

# As JSON holds them: text, quantity, unit_price and tax_rate, with the numbers as text.
Lines = Sequence[Mapping[str, str]]


def _number(label: Any, places: int, limit: int, **options: Any) -> forms.DecimalField:
    options.setdefault("min_value", -limit)
    return forms.DecimalField(label=label, decimal_places=places, max_value=limit, **options)


class LineForm(forms.Form):
    text = forms.CharField(label=_("Description"), max_length=2000)
    quantity = _number(_("Quantity"), 4, 10**9)
    unit_price = _number(_("Unit price"), 4, MAX_TOTAL)
    tax_rate = _number(_("Tax %"), 3, 100, min_value=0, required=False)


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(ZERO, ROUND_HALF_UP) + ZERO  # the sum drops the sign of -0.00


def net_of(line: Mapping[str, str]) -> Decimal:
    return cents(Decimal(line["quantity"]) * Decimal(line["unit_price"]))


@dataclass(frozen=True)
class Tax:
    rate: Decimal
    base: Decimal
    amount: Decimal


@dataclass(frozen=True)
class Sums:
    net: Decimal
    taxes: list[Tax]
    total: Decimal


def sums_of(lines: Lines) -> Sums:
    """Each line is rounded to the cent, and tax once for each rate, so the printed parts add up."""
    bases: dict[Decimal, Decimal] = defaultdict(Decimal)
    for line in lines:
        bases[Decimal(line["tax_rate"])] += net_of(line)
    taxes = [Tax(rate, base, cents(base * rate / 100)) for rate, base in sorted(bases.items())]
    net = sum(bases.values(), ZERO)
    return Sums(net, taxes, sum((tax.amount for tax in taxes), net))


def cleaned_lines(lines: Any) -> list[dict[str, str]]:
    """The lines as they are stored, or a refusal that names the line and its fault."""
    if not isinstance(lines, list) or not 0 < len(lines) <= MAX_LINES:
        message = _("Enter at least one line, and %(limit)d at most.")
        raise refusal("lines", message, "invalid_lines", limit=MAX_LINES)
    cleaned = [_cleaned_line(line, number) for number, line in enumerate(lines, 1)]
    if not 0 <= sums_of(cleaned).total < MAX_TOTAL:
        message = _("The total must not be negative, and has twelve digits at most.")
        raise refusal("lines", message, "invalid_total")
    return cleaned


def _cleaned_line(line: Any, number: int) -> dict[str, str]:
    values = {}
    # The fields are used without their form, which would copy them for each of many lines.
    for name, field in LineForm.base_fields.items():
        try:
            values[name] = field.clean(line.get(name) if isinstance(line, dict) else None)
        except ValidationError as error:
            about = {"number": number, "field": field.label, "fault": " ".join(error.messages)}
            message = _("Line %(number)d, %(field)s: %(fault)s") % about
            raise refusal("lines", message, "invalid_lines") from None
    text = values.pop("text")
    return {"text": text} | {name: format(Decimal(n or 0), "f") for name, n in values.items()}
