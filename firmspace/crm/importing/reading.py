"""One row's cells as values that can be stored. An empty cell gives no value."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.text import is_storable, one_line
from firmspace.core.validation import cleaned_value
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.columns import without_currency
from firmspace.crm.importing.headings import DEALS
from firmspace.crm.importing.records.identity import opt_out_key
from firmspace.crm.importing.survey import Survey
from firmspace.crm.importing.values.answers import (
    LOST,
    OPTED_OUT,
    WON,
    answer,
    kind_flagged,
    kind_named,
)
from firmspace.crm.importing.values.cells import UNCALCULATED, ExcelNumber, folded, says_nothing
from firmspace.crm.importing.values.numbers import currency_in, means_currency
from firmspace.crm.models import Contact, CustomField, Deal, Pipeline, Stage
from firmspace.crm.services.custom_fields import stored_value
from firmspace.events.snapshots import plain

CENT, ROUNDING_NOISE = Decimal("0.01"), Decimal("1e-6")
_SHORTENED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
_FORMULA_ERROR = re.compile(
    r"#(N/A|NV|NAME\?|####+)|Err:\d{3}|Fehler:\d{3}"
    r"|#(REF|BEZUG|VALUE|WERT|DIV/0|NUM|ZAHL|NULL|SPILL|ÜBERLAUF|CALC|KALK|FIELD|FELD|ERROR)!"
)
_ADDRESS = ("address", "postcode", "city", "country")
_WITH_ADDRESS = re.compile(r"([^<(]*)[<(]([^\s<>()@]+@[^\s<>()]+)[>)]")
_STORED_IN: dict[str, Any] = {
    **{field.name: field for field in Contact._meta.fields},
    **{name: Deal._meta.get_field(name) for name in ("title", "amount")},
    "contact": Contact._meta.get_field("name"),
    "contact_id": Contact._meta.get_field("external_id"),
    "stage": Stage._meta.get_field("name"),
    "pipeline": Pipeline._meta.get_field("name"),
}


class Reader:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._heading_currency = without_currency(survey.heading("amount"))[1]

    def read(self, cells: list[str]) -> dict[str, Any]:
        """Raises `Rejected`."""
        if self._survey.table.overflows(cells):
            raise Rejected(_("The row has more cells than the header. Are quotes missing?"))
        named = self._survey.named(cells)
        if self._survey.table.kind == DEALS:
            _split_customer(named)
        parts = {name: self._checked(name, named.pop(name)) for name in _ADDRESS if name in named}
        if lines := _address_lines(parts):
            named["address"] = "\n".join(lines)
        values = {name: self._checked(name, cell) for name, cell in named.items()}
        _settle_status(values)
        if "amount" in named:
            self._check_currency(named.get("currency", ""), currency_in(named["amount"]))
        if "email" in values and "email_opt_out" in self._survey.fields:
            mark = opt_out_key(values["email"], values.get("external_id", ""))
            if self._survey.ledger.marked(mark):
                values["email_opt_out"] = True
        return values

    def _checked(self, name: str, cell: str) -> Any:
        try:
            return self._value(name, cell)
        except ValidationError as error:
            words = {"heading": self._survey.heading(name), "value": one_line(cell, 60)}
            where = _("“%(value)s” in the column “%(heading)s”:") % words
            raise Rejected(" ".join([where, *error.messages])) from None

    def _value(self, name: str, cell: str) -> Any:
        if not is_storable(cell):
            raise ValidationError(_("It contains a character that cannot be stored, such as NUL."))
        if _FORMULA_ERROR.fullmatch(cell):
            raise ValidationError(_("That is the error of a formula."))
        if cell == UNCALCULATED:
            message = _(
                "The formula has never been calculated. Open the file in Excel and save it."
            )
            raise ValidationError(message)
        if name in self._survey.custom:
            return self._custom(name, self._survey.custom[name], cell)
        value: Any = str(cell)
        match name:
            case "amount":
                value = _in_cents(self._spelled(name, cell), cell)
            case "close_date":
                return self._spelled(name, cell)
            case "email_opt_out":
                return answer(cell, OPTED_OUT)
            case "is_won" | "is_closed":
                return answer(cell)
            case "status" if not (value := kind_named(cell)):
                raise ValidationError(_("A status is open, won or lost."))
            case "external_id" | "contact_id" | "phone" if _SHORTENED.fullmatch(cell):
                raise ValidationError(_("Excel has cut off digits. Export the column as text."))
            case "email":
                found = _WITH_ADDRESS.fullmatch(cell)
                value = found[2] if found else cell.removeprefix("mailto:")
        return cleaned_value(_STORED_IN[name], value) if name in _STORED_IN else value

    def _spelled(self, name: str, cell: str) -> Any:
        spelling = self._survey.spellings[name]
        if (value := spelling.read(cell)) is not None:
            return value
        if spelling.choice == "dates":
            raise ValidationError(_("That cannot be read as a date, such as 2027-03-31."))
        raise ValidationError(_("That cannot be read as a number, such as 1234.50."))

    def _custom(self, name: str, field: CustomField, cell: str) -> Any:
        value: Any = str(cell)
        if name in self._survey.spellings:
            value = plain(self._spelled(name, cell))
        elif field.kind == CustomField.Kind.BOOLEAN:
            value = answer(cell)
        elif field.kind == CustomField.Kind.CHOICE and cell not in field.choices:
            value = next((each for each in field.choices if folded(each) == folded(cell)), value)
        return stored_value(field, value)

    def _check_currency(self, *signs: str) -> None:
        own = self._survey.company.currency
        for sign in filter(None, (*signs, self._heading_currency)):
            if not means_currency(sign, own):
                message = _("The amount is in %(currency)s, but the company counts in %(own)s.")
                raise Rejected(message % {"currency": one_line(sign, 20), "own": own})


def _in_cents(amount: Decimal, cell: str) -> Decimal:
    """What Excel has calculated is rounded. A typed third decimal may be a misplaced thousand."""
    if abs(amount) >= 10**15:
        return amount  # too long to round, and refused for that
    rounded = amount.quantize(CENT, ROUND_HALF_UP)
    if abs(rounded - amount) > ROUNDING_NOISE and not isinstance(cell, ExcelNumber):
        raise ValidationError(_("An amount has two decimals at most."))
    return rounded


def _settle_status(values: dict[str, Any]) -> None:
    is_won, is_closed = values.pop("is_won", None), values.pop("is_closed", None)
    if values.get("status") in (WON, LOST):
        return
    if kind := kind_flagged(is_won, is_closed):
        values["status"] = kind
    elif is_closed and kind_named(values.get("stage", "")) not in (WON, LOST):
        raise Rejected(_("The deal is closed, but the row does not say if it is won or lost."))


def _split_customer(named: dict[str, str]) -> None:
    """HubSpot lists all of a deal's contacts, as “Name (address)”. The first is the customer."""
    if ";" in named.get("contact_id", "") and "contact_own_id" not in named:
        named["contact_id"] = named["contact_id"].partition(";")[0].strip()
    if found := _WITH_ADDRESS.match(named.get("contact", "")):
        named["contact"] = found[1].strip() or found[2]
        named.setdefault("email", found[2])


def _address_lines(parts: dict[str, str]) -> list[str]:
    street, postcode, city, country = (parts.get(name, "") for name in _ADDRESS)
    lines = (street, f"{postcode} {city}".strip(), country)
    return [line for line in lines if not says_nothing(line)]
