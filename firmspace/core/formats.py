"""Amounts and days as a company's people write them."""

from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

if TYPE_CHECKING:
    from firmspace.companies.models import Company

_LOCALES = {"en": "en_GB", "de": "de_DE"}


def money(amount: Decimal, company: "Company", *, exact: bool = False) -> str:
    """With `exact`, a price of fractions of a cent is not rounded."""
    locale = _LOCALES[company.language]
    return format_currency(amount, company.currency, locale=locale, decimal_quantization=not exact)


def number(value: Decimal, company: "Company") -> str:
    return format_decimal(value, locale=_LOCALES[company.language], decimal_quantization=False)


def day(value: date, company: "Company", width: str = "medium") -> str:
    return format_date(value, width, locale=_LOCALES[company.language])
