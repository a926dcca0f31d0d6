import random
import re
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import pytest
from django.utils import translation
from pypdf import PdfReader

from firmspace.billing import pdf
from firmspace.billing.describe import sheet
from firmspace.billing.figures import Figures
from firmspace.billing.invoicing import cii
from firmspace.billing.models import Product, TaxReason
from firmspace.billing.outgoing.downloads import printout, xml_of
from firmspace.billing.pricelist.service import line_for
from firmspace.billing.services import documents
from firmspace.companies.configuration import configure
from firmspace.core.formats import money
from firmspace.crm.services import contacts
from rules.engine.sweep import drain
from tests.api.client import Api, refusal
from tests.billing import draft, line, now, pay
from tests.billing.invoicing import (
    AUSTRIAN_VAT_ID,
    IBAN,
    OUR_VAT_ID,
    describe,
    embedded,
    in_germany,
    invoice_to,
    text_of,
)
from tests.billing.invoicing.standard import values, violations

pytestmark = pytest.mark.any_database

MIXED = [
    line("0.125", "1001", "19", "Tiles <b> & clips"),
    line("33.33", "1.5", "7", "Manual"),
    line("-10.05", "1", "19", "Discount"),
    line("0", "1", "0", "Thank you"),
]
ABROAD = {"address": "Beispielgasse 3\n1010 Wien\nÖsterreich", "vat_id": AUSTRIAN_VAT_ID}
UNITS = [
    "min",
    "hour",
    "day",
    "week",
    "month",
    "year",
    "m",
    "km",
    "m²",
    "m³",
    "l",
    "kg",
    "t",
    "kWh",
]
CASES = {
    "several rates and a discount": ({"lines": MIXED}, ["Z", "S", "S"], "7% tax on €50.00"),
    "a period": (
        {"service_date": "2027-02-01", "service_end": "2027-02-28"},
        ["S"],
        "1 Feb 2027 – 28 Feb 2027",
    ),
    "small business": (
        {"lines": [line()], "tax_reason": "small_business"},
        ["E"],
        "The tax exemption for small businesses applies (§ 19 UStG).",
    ),
    "reverse charge": (
        {"lines": [line()], "tax_reason": "reverse_charge", **ABROAD},
        ["AE"],
        "Steuerschuldnerschaft des Leistungsempfängers.",
    ),
    "exempt in part": (
        {"lines": [line(), *MIXED], "tax_reason": "exempt", "tax_note": "§ 4 Nr. 12 UStG"},
        ["E", "S", "S"],
        "Items without tax are tax-exempt (§ 4 Nr. 12 UStG).",
    ),
    "zero rate": ({"lines": [line()], "tax_reason": "zero_rated"}, ["Z"], "taxed at the zero rate"),
    "units": (
        {"lines": [line(tax_rate="19", text=f"Work (per {unit})") for unit in UNITS]},
        ["S"],
        "Work (per hour)",
    ),
    "odd characters": ({"lines": [line(tax_rate="19", text="屋根 \x0b\x01 ]]>")]}, ["S"], "]]>"),
}


@pytest.fixture
def german(firm, clock):
    in_germany(firm, vat_id=OUR_VAT_ID)
    return firm


def amounts(xml, path):
    return [Decimal(text) for text in values(xml, path)]


@pytest.mark.parametrize(("content", "categories", "printed"), CASES.values(), ids=CASES)
def test_an_invoice_and_its_cancellation_meet_the_standard(german, content, categories, printed):
    invoice = documents.mark_sent(german.actor, invoice_to(german, **content))
    documents.cancel(german.actor, invoice)

    for document, total in ((now(invoice), invoice.total), (invoice.cancellation, -invoice.total)):
        file = printout(document).content
        xml, text = embedded(file), text_of(file)
        assert (violations(xml), xml) == ([], xml_of(document).content)
        found = values(xml, "ApplicableHeaderTradeSettlement/ApplicableTradeTax/CategoryCode")
        assert (found, amounts(xml, "GrandTotalAmount")) == (categories, [total])
        assert printed in text.replace("-€", "€")
        for path in ("LineTotalAmount", "CalculatedAmount", "DuePayableAmount"):
            for amount in filter(None, amounts(xml, path)):
                assert money(amount, german.company, exact=True) in text
    assert values(xml, "InvoiceReferencedDocument/IssuerAssignedID") == ["INV-0001"]
    assert "This cancels our invoice INV-0001 of 1 Mar 2027 in full." in text
    assert "Please pay" not in text


def test_the_xml_of_a_given_invoice_is_the_same_in_every_version(german):
    """Issued invoices are written anew each time. A change here would alter all of them."""
    content = CASES["exempt in part"][0] | CASES["a period"][0] | ABROAD
    xml = xml_of(invoice_to(german, note="Thank you.", **content)).content
    assert xml == Path(__file__).with_name("invoice.xml").read_bytes()
    assert values(xml, "IBANID") == [IBAN]
    assert values(xml, "PostalTradeAddress/CountryID") == ["DE", "AT"]


def test_a_tax_number_is_enough(firm):
    in_germany(firm, bank="")
    assert violations(xml_of(invoice_to(firm)).content) == []


def test_a_wrong_sum_and_a_missing_reason_are_found(german):
    xml = xml_of(invoice_to(german)).content
    [wrong_sum, *_] = violations(
        xml.replace(b"GrandTotalAmount>1190.00", b"GrandTotalAmount>1190.01")
    )
    assert "BR-CO-1" in wrong_sum
    exempt = sheet(invoice_to(german, lines=[line()], tax_reason="exempt"))
    assert "BR-E-10" in " ".join(violations(cii.write(exempt | {"tax_statement": ""})))


def test_random_invoices_round_as_the_standard_and_the_print_do(german):
    base, dice = sheet(invoice_to(german, **ABROAD)), random.Random(16931)

    def number(digits, places):
        return f"{Decimal(dice.randint(-(10**digits) // 5, 10**digits)).scaleb(-places):f}"

    for _ in range(150):
        rates = dice.choices(["0", "5.5", "7", "19", "19.0", "8.875"], k=dice.randint(1, 12))
        lines = [
            line(
                number(dice.randint(1, 7), dice.randint(0, 4)), number(3, dice.randint(0, 4)), rate
            )
            for rate in rates
        ]
        currency = dice.choice([{}, {}, {"currency": "JPY", "decimals": 0}])
        tax = {"tax_reason": dice.choice(TaxReason.values[1:]), "tax_statement": "No tax."}
        shown = base | currency | tax | {"lines": lines}
        xml, figures = cii.write(shown), Figures(lines, german.company, shown)
        assert violations(xml) == [], lines
        *_others, (_label, total, _is_strong) = figures.sums(Decimal(0))
        written = [
            money(amount, german.company, exact=True, currency=shown["currency"])
            for path in ("SpecifiedLineTradeSettlement/*/LineTotalAmount", "GrandTotalAmount")
            for amount in amounts(xml, path)
        ]
        assert written == [*(row[-1] for row in figures.rows), total]


def test_the_file_has_what_pdf_a_3_asks_for(german):
    reader = PdfReader(BytesIO(printout(invoice_to(german)).content))
    root = reader.root_object
    assert len(reader.trailer["/ID"]) == 2
    assert root["/OutputIntents"][0]["/DestOutputProfile"].get_data()[36:40] == b"acsp"
    assert b"<pdfaid:part>3<" in root["/Metadata"].get_data()
    assert root["/AF"][0]["/AFRelationship"] == "/Alternative"
    fonts = reader.pages[0]["/Resources"]["/Font"].values()
    assert all("/FontFile2" in font["/FontDescriptor"] for font in fonts)


def test_what_was_sent_never_changes(german, mailbox, mail_server, clock):
    invoice = documents.send(german.actor, invoice_to(german, lines=MIXED))
    pay(german, invoice, 5)
    drain()
    [file] = mail_server.received[0].parsed.iter_attachments()
    sent = file.get_content()

    clock.advance(days=40)
    pay(german, invoice, 5)
    describe(german, address="Other Street 9\n99999 Elsewhere", tax_rate=7, vat_id="", bank="")
    configure(german.actor, language="de", currency="CHF", name="Other", country="CH")
    contacts.update(german.actor, invoice.contact, name="Other", address="")
    documents.cancel(german.actor, invoice)
    contacts.delete(german.actor, invoice.contact)

    later = printout(now(invoice)).content
    assert embedded(later) == embedded(sent) is not None
    assert text_of(later) == text_of(sent)


@pytest.mark.parametrize(("paid", "due"), [(190, 1000), (1190, 0)])
def test_what_was_paid_before_it_was_sent_is_not_asked_for(german, paid, due):
    pay(german, invoice := invoice_to(german), paid)
    file = printout(documents.mark_sent(german.actor, invoice)).content
    assert (violations(embedded(file)), amounts(embedded(file), "DuePayableAmount")) == ([], [due])
    assert f"Still open €{due:,}.00" in text_of(file)
    assert ("Please pay" in text_of(file)) == bool(due)


def test_the_api_gives_the_xml_or_says_why_there_is_none(german, outsider):
    api, whole, small = Api(german), invoice_to(german), invoice_to(german, address="")
    reply = api.get(f"documents/{whole.pk}/xml")
    assert reply["Content-Disposition"] == 'attachment; filename="Invoice-INV-0001.xml"'
    assert reply.content == embedded(api.get(f"documents/{whole.pk}/pdf").content)
    assert Api(outsider).get(f"documents/{whole.pk}/xml").status_code == 404

    registered = invoice_to(german, number="X-1")
    documents.cancel(german.actor, whole)
    for document, reason in {
        small: "customer's address",
        registered: "another system",
        whole: "cancelled",
        draft(german, "quote"): "Only invoices",
    }.items():
        reply = api.get(f"documents/{document.pk}/xml")
        assert (refusal(reply)[0], reason in reply.text) == (409, True)
        assert embedded(pdf.render(sheet(now(document)))) is None


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_price_lists_unit_reaches_the_xml(german, language):
    codes = {"Std.": "HUR", "m²": "MTK", "lfd. m": "MTR", "pallet": "C62", "": "C62"}
    entry = {"text": "Work (indoors)", "unit_price": Decimal(5), "tax_rate": Decimal(19)}
    with translation.override(language):
        lines = [line_for(Product(unit=unit, **entry), Decimal(2), "EUR") for unit in codes]
    xml = xml_of(invoice_to(german, lines=lines)).content.decode()
    assert re.findall(r'unitCode="(\w+)"', xml) == list(codes.values())
