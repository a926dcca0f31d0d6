from contextlib import suppress
from decimal import Decimal
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from hypothesis import HealthCheck, example, given, settings, strategies as st

from firmspace.companies.models import Company
from firmspace.core.text import is_storable
from rules.language.syntax import paths_in, validate_message
from rules.language.text import TextFailed, evaluate, render
from rules.language.work import work_done
from rules.triggers.placeholders import unknown_placeholders

NAME = 'O\'Neil & "Söhne" <GmbH>'
VALUES = {
    "customer": {"name": NAME, "phone": None, "last_name": "{{ constants.x }}"},
    "deal": {"title": "new roof", "amount": Decimal("0.00"), "close_date": "2027-03-01"},
    "constants": {"x": "expanded", "long": "x" * 60_000},
    "data": {"items": ["first"], "at": "2027-03-01T23:30:00Z", "sum": "1234.5", "flag": True},
}


def filled(source, language="en"):
    validate_message(source)
    return render(source, VALUES, Company(language=language))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{{ customer.name }}", NAME),
        (
            "{{ data.flag }} {{ data.flag|lower }} {{ 'ja' if data.flag else 'nein' }}",
            "True true ja",
        ),
        ("{{ customer.last_name }}", "{{ constants.x }}"),
        ("{{ nothing|default(customer.last_name) }}", "{{ constants.x }}"),
        ("{{ deal.amount }} {{ deal.amount|default('none') }}", "0.00 0.00"),
        ("[{{ customer.phone }}{{ no.such.thing }}{{ none }}{{ deal }}]", "[]"),
        ("[{{ deal.title.upper }}{{ deal.items }}{{ deal.__class__ }}{{ range }}]", "[]"),
        ("{{ customer.phone|default('unknown') }}", "unknown"),
        ("[{{ customer.phone|upper }}{{ customer.phone|date }}{{ customer.phone|money }}]", "[]"),
        (
            "{{ deal.title|upper }}, {{ deal.title|title }}, {{ 'A'|lower }}",
            "NEW ROOF, New Roof, a",
        ),
        ("{{ data.items[0] }}{{ data['items'][1] }}", "first"),
        ("{{ deal.close_date|date }}, {{ data.at|date('long') }}", "1 Mar 2027, 2 March 2027"),
        ("{{ data.sum|money }} {{ deal.amount|money }}", "€1,234.50 €0.00"),
        ("{{ deal.title|money }}, {{ deal.title|date }}", "new roof, new roof"),
        ("{% if deal.amount > 5 %}a{% elif not customer.phone %}b{% else %}c{% endif %}", "b"),
        ("{{ customer.phone > 5 or customer.phone <= 5 }}", "False"),
        ("{{ 5 > customer.phone or 5 <= no.thing }}", "False"),
        ("{{ customer.phone == '' and customer.phone == none and no.thing == '' }}", "True"),
        ("{{ customer.phone != '' or customer.phone == 0 }}", "False"),
        ("  {{ '\\x00' }}\n", "\ufffd"),
    ],
)
def test_a_message_is_filled_in(source, text):
    assert filled(source) == text


def test_amounts_and_days_are_written_in_the_language_of_the_company():
    assert filled("{{ data.sum|money }}, {{ data.at|date }}", "de") == "1.234,50\xa0€, 02.03.2027"


def test_a_filled_in_message_is_not_trusted_as_html():
    assert not hasattr(filled("{{ customer.name }}"), "__html__")
    assert filled("<b>{{ customer.name }}") == f"<b>{NAME}"


@pytest.mark.parametrize(
    "source",
    [
        "{% for x in data.items %}{% endfor %}",
        "{% set x = 1 %}",
        "{% include 'x' %}",
        "{% extends 'x' %}",
        "{% macro m() %}{% endmacro %}",
        "{% filter upper %}x{% endfilter %}",
        "{{ deal.title.upper() }}",
        "{{ 9 ** 9 }}",
        "{{ 'x' * 9 }}",
        "{{ deal.title ~ deal.title }}",
        "{{ deal[deal.title] }}",
        "{{ 'x'.upper }}",
        "{{ self }}",
        "{{ 'x'|center(9) }}",
        "{{ deal|upper(1) }}",
        "{{ deal|default(*data.items) }}",
        "{{ deal|date('yyyy') }}",
        "{{ deal.title",
        "{% if deal %}",
        pytest.param("x" * 10_001, id="too long"),
        pytest.param("{% if a %}" * 21 + "{{ a }}" + "{% endif %}" * 21, id="too deep"),
        pytest.param("{{" + "(" * 4000 + "a" + ")" * 4000 + "}}", id="far too deep"),
        pytest.param("{{" + "9" * 9000 + "}}", id="endless number"),
    ],
)
def test_anything_else_is_refused(source):
    with pytest.raises(ValidationError):
        validate_message(source)


def test_a_message_may_reach_the_limits():
    assert len(filled("x" * 10_000)) == 10_000
    assert filled("{% if deal %}" * 20 + "x" + "{% endif %}" * 20) == "x"


def test_an_endless_result_fails_and_names_the_limit():
    with pytest.raises(TextFailed, match="100000"):
        filled("{{ constants.long }}" * 2)


def test_a_mistyped_placeholder_is_pointed_out():
    paths = paths_in("{{ deal.titel }} {{ constants.x }} {{ stage['name'] }} {{ zzz|upper }}")
    assert unknown_placeholders(paths, "deal.won") == {"deal.titel": "deal.title", "zzz": None}
    assert "stage.name" in unknown_placeholders(paths, "contact.created")


ATOMS = ["deal", "deal.amount", "deal.title", "data.items", "data.at", "customer.phone", "nothing"]
ATOMS += ["0", "1.5", "1e999", "none", "true", "''", "'NaN'", "'1e30'", "'0001-01-01T00:00+23:00'"]
FORMS = ["({} > {})", "({} == {})", "({} in {})", "({} and {})", "({} if {})", "{}|default({})"]
FORMS += ["{}|money", "{}|date", "{}|title", "(not {})", "{}.x", "{}[{}]"]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=5,
)
PIECES = (
    EXPRESSIONS.map("{{{{ {} }}}}".format)
    | EXPRESSIONS.map("{{% if {} %}}x{{% endif %}}".format)
    | st.text(max_size=5)
    | st.sampled_from(["{{", "}}", "{%", "%}", "{#", "'", "\\", "\x00", "\ud800"])
)


@given(st.lists(PIECES, max_size=3).map("".join))
@example("{{ deal.amount > 1e999 }}")
@example("{{ (1 if nothing) > 5 }}")
@example("{{ 0x" + "f" * 9000 + " }}")
@example("{%if a%}" + "{%elif a%}" * 990 + "{%endif%}")
@example("{{ a" + "<a" * 4900 + " }}")
@settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
def test_any_text_is_refused_or_filled_in_or_fails_plainly(source):
    try:
        paths_in(source)
    except ValidationError:
        return
    with suppress(TextFailed):
        assert is_storable(render(source, VALUES, Company()))


FRAGMENTS = [
    *(
        "{{ deal.title }}",
        "{{customer.last_name}}",
        "{{ deal.amount|money }}",
        "{{- deal.title -}}",
    ),
    *('{{ x|default("}} {{") }}', "{{ x|default('\r\n') }}", "{% if x %}", "{% endif %}"),
    *("{{- deal.title -}}", "{% raw %}", "{% endraw %}", "{#", "#}", "{{", "}}"),
    *("{", "}", '"', "'", "\\"),
    *("word", " ", "\n", "\r\n", "\r", "\u2028", "\x0b"),
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join))
def test_a_message_reads_the_same_in_pieces_as_compiled_whole(source):
    def outcome(text):
        try:
            return render(text, VALUES, Company())
        except ValidationError:
            return "refused"

    assert outcome(source) == outcome("{# a comment, and so not taken apart #}" + source)


def test_messages_that_differ_in_their_words_are_not_compiled_anew():
    render("Call about {{ deal.title|upper }}", VALUES, Company())
    with patch("rules.language.text.parse", side_effect=AssertionError):
        assert render("Ask for {{ deal.title|upper }}!", VALUES, Company()) == "Ask for NEW ROOF!"


LARGE = {"data": {"text": "x" * 900_000, "list": ["x" * 900_000]}}


@pytest.mark.parametrize(
    "test",
    [
        *(f"data.text|{name}" for name in ("upper", "lower", "title", "date", "money", "default")),
        *("'y' in data.text", "data.text == 'y'", "'y' in data.list", "data == data"),
    ],
)
def test_every_filter_and_comparison_counts_towards_the_cap(test):
    with pytest.raises(TextFailed, match="more than 50 million characters"):
        render(f"{{% if {test} %}}{{% endif %}}" * 60, LARGE, Company())


def test_a_lone_placeholder_has_the_cap_too():
    part = "data.text" + "|upper" * 15
    with pytest.raises(TextFailed, match="more than 50 million characters"):
        evaluate("{{ " + " and ".join([part] * 4) + " }}", LARGE, Company())


def test_the_work_is_the_same_whether_or_not_the_message_was_compiled_before():
    readings = [work_done()]
    for _ in range(2):
        filled("{% if 'only here'|upper|default('x') == 'y' %}{% endif %}")
        readings.append(work_done())
    assert readings[1] - readings[0] == readings[2] - readings[1] > 0
