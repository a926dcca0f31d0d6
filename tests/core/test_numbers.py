import re
from decimal import Decimal
from pathlib import Path

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.urls import get_resolver
from hypothesis import given, strategies as st

from firmspace.billing.lines import LineForm
from firmspace.core.numbers import read_number, written
from firmspace.web.forms import TouchedForm
from rules.actions.params import Params

ROOT = Path(__file__).parents[2]


def refusal(*arguments):
    with pytest.raises(ValidationError) as caught:
        read_number(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("text", "language", "places", "number"),
    [
        ("1234,50", "de", 2, "1234.50"),
        ("1.500", "de", 2, "1500"),
        (" 1.234.567,8 ", "de", 2, "1234567.8"),
        ("1 500,50", "de", 2, "1500.50"),
        ("-1.500", "de", None, "-1500"),
        ("+1,500", "de", 3, "1.500"),
        ("1500,00", "de", 0, "1500"),
        ("1,500", "en", 2, "1500"),
        ("1,234.50", "en", 2, "1234.50"),
        (".5", "en", 2, "0.5"),
    ],
)
def test_a_number_is_read_in_the_language(text, language, places, number):
    assert str(read_number(text, language, places)) == number


@pytest.mark.parametrize(
    ("text", "language", "places", "readings"),
    [
        ("1234.50", "de", 2, "1234,50 or 123450"),
        ("1.5", "de", None, "1,5 or 15"),
        ("1,500", "de", 2, "1,5 or 1500"),
        ("1234,50", "en", 2, "1234.50 or 123450"),
        ("1.500", "en", 2, "1.5 or 1500"),
        ("1.000", "en", 0, "1 or 1000"),
    ],
)
def test_what_is_ambiguous_is_refused_with_both_readings(text, language, places, readings):
    assert f"“{text}” could mean {readings}." in refusal(text, language, places).messages[0]


@pytest.mark.parametrize(
    "text",
    ["", "-", "+-5", ",", "NaN", "1e5", "1_000", "١٢", "1,234.50", "1.23.4", "12 34", "9" * 99],
)
def test_anything_else_is_no_number(text):
    assert refusal(text, "de").code == "invalid"


def test_decimals_are_never_rounded_away():
    assert refusal("0,125", "de", 2).code == "max_decimal_places"
    assert refusal("2,5", "de", 0).messages == ["Enter a whole number."]


@given(st.decimals(-(10**12), 10**12, places=4), st.integers(0, 4), st.sampled_from(["de", "en"]))
def test_what_a_field_shows_reads_back(number, places, language):
    number = round(number, places)
    assert read_number(written(number, language), language, places) == number


@given(st.text("0123456789.,-+ ", max_size=30), st.sampled_from([None, 0, 2]))
def test_no_text_loses_or_gains_a_digit(text, places):
    try:
        number = read_number(text, "de", places)
    except ValidationError:
        return
    assert number == Decimal(re.sub("[ .]", "", text).replace(",", "."))


def descendants(base):
    return [each for child in base.__subclasses__() for each in (child, *descendants(child))]


def test_no_form_leaves_a_number_to_the_browser():
    """test_sealed.py looks for the same in each page as it is rendered."""
    assert get_resolver().url_patterns  # imports every form
    # The first replaces its fields, and the others are only ever shown through one that does.
    replaced = (TouchedForm, Params, LineForm)
    left = [
        f"{form.__name__}.{name}"
        for form in descendants(forms.BaseForm)
        if form.__module__.startswith(("firmspace", "journal", "rules"))
        if not issubclass(form, replaced)
        for name, field in form.base_fields.items()
        if isinstance(field.widget, forms.NumberInput)
    ]
    by_hand = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("firmspace/static/**/*.js")]
    left += [path.name for path in by_hand if re.search(r'type ?=.{0,2}"?number', path.read_text())]
    assert left == []
