"""The fields that a rule can write, and how a message becomes a value for one of them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.core.money import USUAL_DECIMALS, decimals_of
from firmspace.core.numbers import read_number
from firmspace.core.text import one_line
from firmspace.core.validation import cleaned_value
from firmspace.crm.describe import CONTACT_COLUMNS, DEAL_COLUMNS
from firmspace.crm.importing.values.dates import DAY_FIRST, Dates
from firmspace.crm.kinds import as_boolean, as_date, as_number, as_text
from firmspace.crm.models import Contact, CustomField, Deal
from firmspace.crm.services.custom_fields import stored_value
from firmspace.events.snapshots import plain
from rules.language.fields import Field
from rules.language.syntax import paths_in
from rules.language.text import evaluate, render

MODELS: dict[str, Any] = {"deal": Deal, "customer": Contact}
WRITABLE = tuple(
    f"{group}.{name}"
    for group, names in (("deal", DEAL_COLUMNS), ("customer", CONTACT_COLUMNS))
    for name in names
    if name != "custom"
)
OPT_OUT = "customer.email_opt_out"
NUMERIC = ("number", "money")

_CUSTOM = re.compile(r"(deal|customer)\.custom\.[A-Za-z][A-Za-z0-9_]{0,63}")
_SHIFTED = re.compile(r"(today|[0-9]{4}-[0-9]{2}-[0-9]{2})(?:\s*([+-])\s*([0-9]{1,4}))?", re.I)
_SHIFT = re.compile(r"\}\}\s*([+-]\s*[0-9]{1,4})\s*$")
# As programs write numbers, and as an amount prints. Three decimals could be German thousands.
_DECIMAL_POINT = re.compile(r"-?[0-9]{1,20}\.([0-9]{1,2}|[0-9]{4,20})")
_KEPT_AS_IN_THE_API = ("constants.", "variables.")


def is_writable(path: str) -> bool:
    return path in WRITABLE or bool(_CUSTOM.fullmatch(path))


def in_order(values: Mapping[str, Any]) -> dict[str, Any]:
    """As the pages list fields. PostgreSQL does not keep the order in which they were given."""

    def place(path: str) -> tuple[bool, int, str]:
        rank = WRITABLE.index(path) if path in WRITABLE else len(WRITABLE)
        return not path.startswith("deal."), rank, path

    return {path: values[path] for path in sorted(values, key=place)}


def is_empty(value: Any) -> bool:
    """Zero and "no" are values."""
    return value is None or value == ""


def is_literal(source: Any) -> bool:
    return not (isinstance(source, str) and paths_in(source))


def places_of(field: Field, company: Company) -> int | None:
    return max(decimals_of(company.currency), USUAL_DECIMALS) if field.kind == "money" else None


def value_for(
    field: Field, source: Any, data: Mapping[str, Any], company: Company, today: date
) -> Any:
    """As the field would store it, in plain data. None, if the message comes out empty.

    Raises a `ValidationError` that names the field and the text.
    """
    found = source
    if isinstance(source, str) and field.kind in ("text", "choice"):
        found = render(source, data, company)
    elif isinstance(source, str):
        found = evaluate(source, data, company, unformatted=bool(field.kind))
    if is_empty(found) or (field.kind == "date" and _shifts_nothing(source, found)):
        return None
    try:
        return _stored(field, _typed(field, found, source, company, today), company)
    except ValidationError as error:
        words = {"field": field.label, "text": one_line(as_text(found), 100)}
        problem = _("%(field)s cannot be “%(text)s”.") % words
        raise ValidationError(f"{problem} {error.messages[0]}", "invalid_value") from None


def shown(field: Field, value: Any, company: Company) -> str:
    """A stored value, as the company's people write it."""
    if is_empty(value):
        return _("(cleared)")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if field.kind == "money":
        return formats.money(Decimal(value), company)
    if field.kind == "date":
        return formats.day(as_date(value), company)
    return value if isinstance(value, str) else formats.number(Decimal(str(value)), company)


def _typed(field: Field, found: Any, source: Any, company: Company, today: date) -> Any:
    if field.kind in NUMERIC:
        return _number(found, source, company.language, places_of(field, company))
    if field.kind == "date":
        return _day(as_text(found), company, today)
    if field.kind == "boolean":
        return _answer(as_text(found))
    if field.kind == "choice":
        text = as_text(found)
        alike = (choice for choice in field.choices if choice.casefold() == text.casefold())
        return text if text in field.choices else next(alike, text)
    if field.kind == "text":
        return as_text(found)
    return float(found) if isinstance(found, Decimal) else found


def _number(found: Any, source: Any, language: str, places: int | None) -> Decimal:
    text = as_text(found)
    paths = paths_in(source) if isinstance(source, str) else []
    is_ours = any(path.startswith(_KEPT_AS_IN_THE_API) for path in paths)
    if not isinstance(found, str) or is_ours or (paths and _DECIMAL_POINT.fullmatch(text)):
        with suppress(ValueError):
            return as_number(text).normalize()
    return read_number(text, language, places)


def _shifts_nothing(source: Any, found: Any) -> bool:
    """`{{ deal.close_date }}+365` is as empty as the date that it counts from."""
    shift = isinstance(source, str) and _SHIFT.search(source)
    return bool(shift and shift[1] == found)


def _day(text: str, company: Company, today: date) -> date:
    with suppress(ValueError, OverflowError):
        if shifted := _SHIFTED.fullmatch(text):
            start, sign, days = shifted.groups("")
            return (today if start.isalpha() else as_date(start)) + timedelta(int(sign + days or 0))
    separator, readings = Dates(company.zone).readings(text)
    if separator == "." or (separator and company.language == "de"):
        readings = {way: day for way, day in readings.items() if way == DAY_FIRST}
    # To an import, a bare number is one of Excel's dates.
    if len(meant := set(readings.values())) == 1 and not re.fullmatch(r"[0-9]{5}([.,].*)?", text):
        return meant.pop()
    raise ValidationError(_("Write a date such as 2027-03-31, 31.03.2027, today or today+30."))


def _answer(text: str) -> bool:
    try:
        return text == "1" if text in ("0", "1") else as_boolean(text)
    except ValueError:
        raise ValidationError(_("Write yes or no.")) from None


def _stored(field: Field, value: Any, company: Company) -> Any:
    """Passes the checks that the service will make again, and makes no query."""
    group, _dot, name = field.path.partition(".")
    model, custom = MODELS[group], name.removeprefix("custom.")
    if name == custom:
        return plain(cleaned_value(model._meta.get_field(name), value, model(company=company)))
    if not field.kind:
        return cleaned_value(model._meta.get_field("custom"), {custom: value})[custom]
    definition = CustomField(name=custom, label=custom, kind=field.kind, choices=field.choices)
    return stored_value(definition, plain(value))
