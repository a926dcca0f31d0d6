"""The price list's pages, and the files that fill it."""

from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from firmspace.billing.models import Product
from firmspace.billing.pricelist import service
from firmspace.billing.pricelist.importing import plan_import
from firmspace.billing.pricelist.service import products
from firmspace.companies.models import Company
from firmspace.crm.importing.choices import Choices, FileRefused
from tests.refusals import refused
from tests.rules.documents import price_list

HEAD = "Code,Description,Price,Tax rate\n"
EMPTY_LIST = Company(pk=1, currency="EUR")


@pytest.fixture
def read(db, tmp_path):
    def planned(content, **choices):
        path = tmp_path / "prices"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return plan_import(EMPTY_LIST, path, Choices(**choices))

    return planned


def entries(rows):
    return [(row.code, row.text, row.unit_price, row.tax_rate, row.unit) for row in rows]


def upload(client, content, **typed):
    """The preview's context, and what its button for importing would send."""
    file = SimpleUploadedFile("prices.csv", content)
    context = client.post("/products/import/", {"file": file, **typed}).context
    return context, {
        "carried": context["form"].carried,
        "confirmed": context["form"].chosen,
        **typed,
    }


@pytest.mark.any_database
@pytest.mark.parametrize(
    "content",
    [
        'SKU,Product name,Net price (EUR),VAT %,Unit\n007,Dachstück,"1,234.50",19,m²\n',
        "Preise 2027\r\n\r\nArt.-Nr.;Bezeichnung;Brutto;Netto;MwSt. in %;ME\r\n"
        "007;Dachstück;1.469,06;1.234,50 €;19 %;m²\r\n".encode("cp1252"),
    ],
)
def test_german_and_english_files_read_alike(read, content):
    assert entries(read(content).new) == [("007", "Dachstück", Decimal("1234.5"), 19, "m²")]


@pytest.mark.any_database
def test_a_workbook_holds_a_percentage_as_a_fraction(read, tmp_path):
    book = Workbook()
    for row in (HEAD.strip().split(","), [1001, "Tile", 1.234, 0.19]):
        book.active.append(row)
    book.active["D2"].number_format = "0%"
    book.save(path := tmp_path / "prices.xlsx")
    assert entries(read(path.read_bytes()).new) == [("1001", "Tile", Decimal("1.234"), 19, "")]


@pytest.mark.any_database
def test_bad_rows_are_named_and_the_others_taken(read):
    rows = [
        *("A,Good,1.50,19", ",Nameless,1,19", "B,Vague,on request,19", "C,Foreign,$5,19"),
        *("D,Fraction,1,0.19", "E,Split,1,50,19", "F,Untaxed,1,", "G,Twice,1,19", "G,Twice,2,19"),
        *("H,High,1,190", "A,Good,1.50,19"),
    ]
    plan = read(HEAD + "\n".join(rows))
    assert [entry.code for entry in plan.new] == ["A"]
    assert plan.rejected == [
        (3, "The row has no item number."),
        (4, "Unit price (on request): That is not a number."),
        (5, "Unit price ($5): The prices must be in EUR, and not in $."),
        (6, "Tax % (0.19): Write a tax rate in percent, such as 19."),
        (7, "The row has more cells than the file has headings."),
        (8, "A new entry needs: Tax %."),
        *((row, "Another row says something else about “G”.") for row in (9, 10)),
        (11, "Tax % (190): Ensure this value is less than or equal to 100."),
    ]


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD + "A,Tile,1.250,19", "Row 2: “1.250” can be read in two ways"),
        ("Name,Price\nTile,1", "needs a column of item numbers"),
        ("Code,Price (USD)\nA,1", "must be in EUR, and not in USD"),
        ("Code,Price,Price\nA,1,2", "Columns 2 and 3"),
        (HEAD + "A,Tile,1,19\n" * 10_001, "10,000 entries at most"),
    ],
    ids=range(5),
)
def test_a_file_in_doubt_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(FileRefused, match=cause):
        read(content)


def test_only_a_confirmed_preview_imports_and_a_known_code_updates(firm, outsider, owner_client):
    price_list(firm), price_list(outsider)
    content = b"Artikelnummer;Bezeichnung;Preis\nHOUR;;1.250\nNAIL;Nail;2\n"
    context, _ = upload(owner_client, content)
    assert "decimal" in context["form"].errors
    context, confirmation = upload(owner_client, content, decimal="comma", usual_rate="7")
    assert [change[1:] for change in context["changes"]] == [("Unit price", "€72.25", "€1,250.00")]

    owner_client.post("/products/import/", confirmation | {"decimal": "point"})
    assert entries(firm.all(Product)) == entries(outsider.all(Product))

    assert owner_client.post("/products/import/", confirmation).url == "/products/"
    assert entries(firm.all(Product))[1:] == [
        ("HOUR", "Roofer", 1250, 19, "hour"),
        ("NAIL", "Nail", 2, 7, ""),
    ]
    assert outsider.all(Product).last().unit_price == Decimal("72.25")


@pytest.mark.parametrize("language", ["en", "de"])
def test_an_export_reads_back_as_it_was(firm, owner_client, language):
    firm.owner.language = language
    firm.owner.save()
    odd = {"text": '=1+1\n"Größe"; 5', "unit_price": "-1.234", "tax_rate": "5.125", "active": False}
    products.create(firm.actor, code="007", **odd)
    export = owner_client.get("/products/export/").content
    plan = upload(owner_client, export)[0]["plan"]
    assert (plan.unchanged, plan.ignored, plan.rejected) == (1, [], [])
    assert b'"-1' in export  # a number, and not an escaped text
    assert (b"Artikelnummer" in export) == (language == "de")


def test_a_code_is_taken_once_and_the_list_has_its_limit(firm, monkeypatch):
    price_list(firm)
    values = {"text": "x", "unit_price": 1, "tax_rate": 0}
    assert refused(products.create, firm.actor, code=" TILE ", **values) == {"code": "taken"}
    monkeypatch.setattr(service, "MAX_PRODUCTS", 2)
    assert refused(products.create, firm.actor, code="A", **values) == {
        "__all__": "too_many_products"
    }


def test_suggestions_are_on_offer_and_typed_in_the_pages_language(firm, owner_client):
    tile, _hour = price_list(firm)
    products.update(firm.actor, tile, active=False)
    firm.owner.language = "de"
    firm.owner.save()
    [found] = owner_client.get("/products/choices/?q=roof").json()["products"]
    line = {"text": "Roofer (per hour)", "quantity": "1", "unit_price": "72,25", "tax_rate": "19"}
    assert (found["code"], found["line"]) == ("HOUR", line)
