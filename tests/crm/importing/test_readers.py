import csv
import io
from datetime import date
from decimal import Decimal
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given, settings, strategies as st

from firmspace.crm.importing.choices import Choices, FileRefused
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.values.dates import Dates
from firmspace.crm.importing.values.numbers import Numbers

seeded = settings(derandomize=True, database=None, deadline=None)
BERLIN = ZoneInfo("Europe/Berlin")
DOUBT = "doubt"


def column(spelling, *cells):
    for row, cell in enumerate(cells):
        spelling.see(row, cell)
    return DOUBT if spelling.doubt() else [spelling.read(cell) for cell in cells]


def records(content):
    with NamedTemporaryFile() as file, TemporaryFile() as spool:
        file.write(content)
        file.flush()
        return [cells for _, cells in Table(Path(file.name), Vocabulary([], Choices()), spool)]


@seeded
@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1),
    st.sampled_from(["de_DE", "en_US", "en_IN", "fr_FR", "nl_NL"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_amounts_are_read_as_any_country_writes_them(amounts, locale, style):
    cells = [format_currency(n, "EUR", locale=locale, format_type=style) for n in amounts]
    assert column(Numbers(), *cells) == amounts


@seeded
@given(st.lists(st.integers(0, 10**7), min_size=1), st.sampled_from(".,"))
def test_grouped_whole_numbers_are_right_or_in_doubt(numbers, group):
    assert column(Numbers(), *(f"{n:,}".replace(",", group) for n in numbers)) in (numbers, DOUBT)


@seeded
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2068, 1, 1)), min_size=1),
    st.sampled_from(["de_DE", "en_GB", "en_US"]),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_dates_are_right_or_in_doubt(days, locale, width):
    found = column(Dates(BERLIN), *(format_date(day, width, locale) for day in days))
    slashed = width == "short" and locale != "de_DE"
    open_to_doubt = (
        slashed and all(d.day <= 12 for d in days) and any(d.day != d.month for d in days)
    )
    assert found == (DOUBT if open_to_doubt else days)


@seeded
@given(st.text("0123456789.,-/:' €()ETZ+e²٣"))
def test_no_cell_breaks_a_reader(cell):
    assert isinstance(Numbers("point").read(cell), Decimal | None)
    assert isinstance(Dates(BERLIN, "day-first").read(cell), date | None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234"], DOUBT),
        (["CHF 1’000’000.50"], ["1000000.5"]),
        (["１２３４．５０"], ["1234.5"]),
        (["1.234", "5,5"], ["1234", "5.5"]),
        (["1.234", "5.5"], ["1.234", "5.5"]),
        (["1.234", "5.5", "5,5"], DOUBT),
        (["1.200,- €", "0.125", "1,5E+03"], ["1200", "0.125", "1500"]),
        (["12k", "1,2,3", "1.23E+11", "5%", "10-20"], [None] * 5),
    ],
)
def test_a_column_settles_its_numbers(cells, expected):
    values = expected if expected == DOUBT else [n and Decimal(n) for n in expected]
    assert column(Numbers(), *cells) == values


@pytest.mark.parametrize(
    "cell", ["4. Mrz 27", "March 4th, 2027 9:30 PM", "46450", "20270304", "2027-03-03T23:30:00Z"]
)
def test_other_spellings_of_a_date(cell):
    assert column(Dates(BERLIN), cell) == [date(2027, 3, 4)]


texts = st.text('ab ,;|\t"\nöß€', max_size=8).map(lambda text: f"x{text}x")


@seeded
@given(
    st.lists(st.lists(texts, min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["", "sep={}\r\n", "Deals, as of today\r\n\r\n"]),
)
def test_any_dialect_gives_the_same_cells(rows, separator, encoding, quoting, top):
    file = io.StringIO()
    file.write(top.format(separator))
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(
        [[" DEAL NAME", "stage ", "Owner"], *rows]
    )
    assert records(file.getvalue().encode(encoding)) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'Title,Stage\n"Roof,Lead\nGate,Lead\n"Wall",Lead\n', "Row 2 has a quotation mark"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"Title" + b",x" * 2000, "2,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_safely_is_refused(content, cause):
    with pytest.raises(FileRefused, match=cause):
        records(content)
