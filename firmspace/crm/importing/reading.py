"""One row's cells as values that can be stored. An empty cell gives no value."""

import re
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.columns import WHOLE_DIGITS
from firmspace.core.money import USUAL_DECIMALS, decimals_of, rounded, with_decimals
from firmspace.core.text import folded, is_storable, one_line
from firmspace.core.validation import cleaned_value
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.columns import without_currency
from firmspace.crm.importing.headings import DEALS
from firmspace.crm.importing.notices import Notice
from firmspace.crm.importing.placing.addresses import PARTS, postal_address
from firmspace.crm.importing.placing.further import Filled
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
from firmspace.crm.importing.values.cells import UNCALCULATED, ExcelNumber
from firmspace.crm.importing.values.dates import Dates
from firmspace.crm.importing.values.numbers import currency_in, means_currency
from firmspace.crm.models import Contact, CustomField, Deal, Pipeline, Stage
from firmspace.crm.services.custom_fields import stored_value
from firmspace.events.snapshots import plain

CENT = Decimal("0.01")  # a released name
ROUNDING_NOISE = Decimal("1e-6")
_SHORTENED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
_FORMULA_ERROR = re.compile(
    r"#(N/A|NV|NAME\?|####+)|Err:\d{3}|Fehler:\d{3}"
    r"|#(REF|BEZUG|VALUE|WERT|DIV/0|NUM|ZAHL|NULL|SPILL|ÜBERLAUF|CALC|KALK|FIELD|FELD|ERROR)!"
)
_PLAIN_WORDS = re.compile(r"\w([\w .,&-]*[\w.])?")
_WITH_ADDRESS = re.compile(r"([^<(]*)[<(]([^\s<>()@]+@[^\s<>()]+)[>)]")
_STORED_IN: dict[str, Any] = {
    **{field.name: field for field in Contact._meta.fields},
    **{name: Deal._meta.get_field(name) for name in ("title", "amount")},
    "contact": Contact._meta.get_field("name"),
    "contact_id": Contact._meta.get_field("external_id"),
    "stage": Stage._meta.get_field("name"),
    "pipeline": Pipeline._meta.get_field("name"),
}
# By field that takes any short text, its length.
_ANY_TEXT = {
    name: _STORED_IN[name].max_length
    for name in (
        *("name", "salutation", "first_name", "last_name", "organisation"),
        *("title", "contact", "stage", "pipeline"),
    )
}


class RowValues(dict[str, Any]):
    """By field."""

    def __init__(self) -> None:
        self.notices: list[Notice] = []
        self.stand_ins: dict[str, str] = {}  # as `FurtherValues.place` returns them


class Reader:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._heading_currency = without_currency(survey.heading("amount"))[1]
        self._decimals = decimals_of(survey.company.currency)

    def read(self, cells: list[str]) -> RowValues:
        """Raises `Rejected`."""
        if self._survey.table.overflows(cells):
            raise Rejected(_("The row has more cells than the header. Are quotes missing?"))
        named, values, further = self._survey.named(cells), RowValues(), self._survey.further
        if self._survey.table.kind == DEALS:
            _split_customer(named, values)
            emails = further.listed("email", cells) if "email" in named else ()
            if len({folded(email) for _custom, email in emails}) > 1:
                values.notices.append(Notice.CUSTOMER_DETAILS)
        else:
            values.stand_ins = further.place(cells, self._addresses(named), named)
        if "created_at" in named:
            self._read_creation(named.pop("created_at"), values)
        for name, cell in named.items():
            values[name] = self._checked(name, cell)
        if "amount" in values:
            _round_amount(values, self._decimals)
        _settle_status(values)
        if "amount" in named:
            self._check_currency(named.get("currency", ""), currency_in(named["amount"]))
        if "email" in values and self._survey.consent:
            mark = opt_out_key(values["email"], values.get("external_id", ""))
            if self._survey.ledger.marked(mark):
                values["email_opt_out"] = True
        return values

    def _addresses(self, named: dict[str, str]) -> list[Filled]:
        """Takes their parts out. Address books fill in the country even of an empty one."""
        found: list[Filled] = []
        countries: list[Filled] = []
        for prefix, custom in self._survey.further.addresses.items():
            names = {part: prefix + part for part in PARTS if prefix + part in named}
            parts = {part: self._checked(name, named.pop(name)) for part, name in names.items()}
            if text := postal_address(parts, self._survey.company.country):
                (countries if parts.keys() == {"country"} else found).append((custom, text))
        return found + countries

    def _read_creation(self, cell: str, values: RowValues) -> None:
        """A record is worth having without it."""
        dates, now = self._survey.spellings["created_at"], timezone.now()
        assert isinstance(dates, Dates)
        moment = dates.moment(cell)
        if moment and moment.date() <= self._survey.company.day_of(now):
            values["created_at"] = min(moment, now)
        else:
            values.notices.append(Notice.UNREAD_CREATION)

    def _checked(self, name: str, cell: str) -> Any:
        if len(cell) <= _ANY_TEXT.get(name, 0) and _PLAIN_WORDS.fullmatch(cell):
            return str(cell)  # most cells, and none of the checks below could fail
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
                value = _as_typed(self._spelled(name, cell), cell, self._decimals)
                if abs(value) < 10**WHOLE_DIGITS:
                    return with_decimals(value)  # the field is slow to find that all is well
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


def _as_typed(amount: Decimal, cell: str, decimals: int) -> Decimal:
    """What Excel has calculated is rounded. A typed decimal too many may mean thousands."""
    if abs(amount) >= 10**15:
        return amount  # too long to round, and refused for that
    if isinstance(cell, ExcelNumber):
        return rounded(amount, decimals)
    typed = rounded(amount, max(decimals, USUAL_DECIMALS))
    if abs(typed - amount) <= ROUNDING_NOISE:
        return typed
    if decimals > USUAL_DECIMALS:
        raise ValidationError(_("An amount has three decimals at most."))
    raise ValidationError(_("An amount has two decimals at most."))


def _round_amount(values: RowValues, decimals: int) -> None:
    """As the service would: it takes two decimals even in a currency that has none."""
    if decimals >= USUAL_DECIMALS:
        return
    if (whole := rounded(values["amount"], decimals)) != values["amount"]:
        values["amount"] = whole
        values.notices.append(Notice.ROUNDED)


def _settle_status(values: dict[str, Any]) -> None:
    is_won, is_closed = values.pop("is_won", None), values.pop("is_closed", None)
    if values.get("status") in (WON, LOST):
        return
    if kind := kind_flagged(is_won, is_closed):
        values["status"] = kind
    elif is_closed and kind_named(values.get("stage", "")) not in (WON, LOST):
        raise Rejected(_("The deal is closed, but the row does not say if it is won or lost."))


def _split_customer(named: dict[str, str], values: RowValues) -> None:
    """HubSpot lists all of a deal's contacts, as “Name (address)”. The first is the customer."""
    if ";" in named.get("contact_id", "") and "contact_own_id" not in named:
        named["contact_id"] = named["contact_id"].partition(";")[0].strip()
        values.notices.append(Notice.FURTHER_CUSTOMERS)
    if found := _WITH_ADDRESS.match(named.get("contact", "")):
        if "@" in named["contact"][found.end() :]:
            values.notices.append(Notice.FURTHER_CUSTOMERS)
        named["contact"] = found[1].strip() or found[2]
        named.setdefault("email", found[2])
