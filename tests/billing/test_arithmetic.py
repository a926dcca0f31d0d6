from calendar import monthrange
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import floor

import pytest
from hypothesis import given, settings, strategies as st

from firmspace.billing.lines import MAX_LINES, cleaned_lines, sums_of
from firmspace.billing.recurrence import Every, first_after
from tests.billing import line
from tests.refusals import refused

days = st.dates(date(2000, 1, 1), date(2100, 1, 1))
numbers = st.decimals(-10_000, 10_000, places=4).map(str)
lines = st.lists(
    st.builds(line, numbers, numbers, st.sampled_from(["0", "7", "19", "19.0", "8.1"]))
)


def rounded(amount):
    return Fraction(floor(abs(amount) * 100 + Fraction(1, 2)), 100) * (-1 if amount < 0 else 1)


@settings(deadline=None)
@given(lines)
def test_totals_agree_with_fractions_in_any_order(lines):
    expected = 0
    for rate in {Fraction(each["tax_rate"]) for each in lines}:
        alike = [each for each in lines if Fraction(each["tax_rate"]) == rate]
        base = sum(rounded(Fraction(e["quantity"]) * Fraction(e["unit_price"])) for e in alike)
        expected += base + rounded(base * rate / 100)
    sums = sums_of(lines)
    assert Fraction(sums.total) == expected
    assert sums.total == sums_of(lines[::-1]).total == sums.net + sum(t.amount for t in sums.taxes)


def test_tax_is_rounded_once_for_each_rate():
    assert sums_of([line("0.03", tax_rate="19")] * 10).total == Decimal("0.36")


@pytest.mark.parametrize(
    "bad",
    [
        *(None, [], ["text"], [line()] * (MAX_LINES + 1), [line(text=" ")], [line(text="a\0")]),
        *([line(price)] for price in ("", "NaN", "1e999999", "0.00001", "-1", str(10**12))),
        *([line(tax_rate=rate)] for rate in ("-1", "101")),
        [line(str(10**12), str(10**9), "100")] * MAX_LINES,
    ],
)
def test_bad_lines_are_refused(bad):
    assert list(refused(cleaned_lines, bad)) == ["lines"]


@settings(deadline=None)
@given(days, st.sampled_from(Every), st.integers(-40, 1500))
def test_the_next_date_is_the_first_day_that_fits_the_start(start, every, offset):
    def fits(day):
        if every == "week":
            return day.weekday() == start.weekday()
        in_month = (day.month - start.month) % {"month": 1, "quarter": 3, "year": 12}[every] == 0
        return in_month and day.day == min(start.day, monthrange(day.year, day.month)[1])

    after = start + timedelta(offset)
    later = (after + timedelta(n) for n in range(1, 400))
    assert first_after(start, every, after) == next(d for d in later if d >= start and fits(d))
