"""How a message becomes a field's value."""

from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from firmspace.companies.models import Company
from rules.language.fields import Field, field_at
from rules.language.values import value_for

AMOUNT, DAY = field_at("deal.amount"), field_at("deal.close_date")
ANY = field_at("deal.custom.any")
NUMBER, FLAG = Field("deal.custom.n", "N", "number"), Field("deal.custom.f", "F", "boolean")
CHOICE = Field("deal.custom.c", "C", "choice", ("North", "South"))
X = "{{ data.x }}"


def read(field, source, x=None, language="de"):
    deal = {"amount": Decimal("1500.50"), "close_date": "2027-03-31"}
    data = {"data": {"x": x}, "deal": deal, "constants": {"rate": "7.500"}}
    return value_for(field, source, data, Company(language=language), date(2027, 3, 1))


@pytest.mark.parametrize(
    ("field", "source", "x", "stored"),
    [
        (AMOUNT, "1.500", None, "1500.00"),
        (AMOUNT, 1500.5, None, "1500.50"),
        (AMOUNT, X, 1.5, "1.50"),
        (AMOUNT, X, 0, "0.00"),
        (AMOUNT, X, "1.500,50", "1500.50"),
        (AMOUNT, X, "1500.50", "1500.50"),
        (AMOUNT, " {{ deal.amount|money }} ", None, "1500.50"),
        (AMOUNT, "{{ data.x|default(deal.amount) }}", None, "1500.50"),
        (AMOUNT, "{% if data.x %}{{ deal.amount }}{% endif %}", 1, "1500.50"),
        (AMOUNT, X, " ", None),
        (AMOUNT, "{{ 5 if data.x }}", None, None),
        (NUMBER, X, 1.234, 1.234),
        (NUMBER, X, 100, 100),
        (NUMBER, "{{ constants.rate }}", None, 7.5),
        (DAY, "today+365", None, "2028-02-29"),
        (DAY, "{{ deal.close_date }} - 30", None, "2027-03-01"),
        (DAY, "{{ data.x }}+365", None, None),
        (DAY, "{{ data.x }} - 30", "", None),
        (DAY, "{{ deal.close_date|date }}", None, "2027-03-31"),
        (DAY, "3.4.2027", None, "2027-04-03"),
        (DAY, X, "2027-03-31T23:30:00Z", "2027-04-01"),
        (FLAG, "Ja", None, True),
        (FLAG, X, 0, False),
        (CHOICE, X, "north", "North"),
        (ANY, X, True, True),
        (ANY, X, "01067", "01067"),
        (ANY, "{{ deal.amount }}", None, 1500.5),
        (field_at("customer.phone"), X, 301234, "301234"),
        (field_at("customer.name"), X, "{{ deal.amount }}", "{{ deal.amount }}"),
    ],
)
def test_what_is_read(field, source, x, stored):
    value = read(field, source, x)
    assert (value, type(value)) == (stored, type(stored))


@pytest.mark.parametrize(
    ("field", "x", "language"),
    [
        (AMOUNT, "about 5k", "en"),
        (AMOUNT, "1.500", "en"),
        (AMOUNT, "1,500", "de"),
        (AMOUNT, True, "en"),
        (AMOUNT, 1e30, "en"),
        (AMOUNT, 1e300, "en"),
        (NUMBER, 10**20, "en"),
        (DAY, "03/04/2027", "en"),
        (DAY, "2027-02-30", "en"),
        (DAY, "9999-12-31+1", "en"),
        (DAY, 45000, "en"),
        (DAY, "+365", "en"),
        (FLAG, "perhaps", "en"),
        (CHOICE, "West", "en"),
        (field_at("customer.email"), "sam at example", "en"),
        (field_at("customer.phone"), "1" * 101, "en"),
    ],
)
def test_what_is_refused_by_name(field, x, language):
    with pytest.raises(ValidationError) as caught:
        read(field, X, x, language)
    assert caught.value.message.startswith(f"{field.label} cannot be “")
    assert str(x).lower()[:50] in caught.value.message.lower()
