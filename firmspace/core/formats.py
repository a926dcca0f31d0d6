"""Amounts and days as a company's people write them."""

from copy import copy
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from django.utils.translation import get_language, gettext as _

from firmspace.core.money import decimals_of, rounded

if TYPE_CHECKING:
    from firmspace.companies.models import Company

_LOCALES = {"en": "en_GB", "de": "de_DE"}


def as_read(company: "Company") -> "Company":
    """For a page, whose reader may have another language. What is stored or sent never has."""
    if (language := get_language()[:2]) != company.language:
        company = copy(company)
        company.language = language
    return company


def money(amount: Decimal, company: "Company", *, exact: bool = False, currency: str = "") -> str:
    """With `exact`, a price of fractions of a cent is not rounded."""
    currency, locale = currency or company.currency, _LOCALES[company.language]
    shown = amount if exact else rounded(Decimal(amount), decimals_of(currency))
    return format_currency(shown, currency, locale=locale, decimal_quantization=False)


def number(value: Decimal, company: "Company") -> str:
    return format_decimal(value, locale=_LOCALES[company.language], decimal_quantization=False)


def day(value: date, company: "Company", width: str = "medium") -> str:
    return format_date(value, width, locale=_LOCALES[company.language])


def moment(value: datetime, company: "Company") -> str:
    local = value.astimezone(company.zone)
    return f"{day(local.date(), company)}, {local:%H:%M}"


def plain_value(value: object, company: "Company") -> str:
    """For a value of which nothing is known but its type."""
    match value:
        case None:
            return ""
        case bool():
            return _("Yes") if value else _("No")
        case int() | float() | Decimal():
            return number(Decimal(str(value)), company)
        case datetime():
            return moment(value, company)
        case date():
            return day(value, company)
    return str(value)
