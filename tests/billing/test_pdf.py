import subprocess

from firmspace.billing.lines import MAX_LINES
from firmspace.billing.models import BillingDetails
from firmspace.billing.outgoing.downloads import printout
from firmspace.billing.services import billing_details
from tests.billing import customer, draft, line
from tests.servers.programs import find_program


def pages_of(document):
    command = [find_program("pdftotext"), "-layout", "-", "-"]
    read = subprocess.run(
        command, input=printout(document).content, capture_output=True, check=True
    )
    return read.stdout.decode().split("\f")[:-1]


def describe(firm, **values):
    billing_details.update(firm.actor, BillingDetails.of(firm.company), **values)


def test_an_invoice_shows_all_that_it_must(firm, clock):
    contact = customer(firm, name="Příklad Győr", address="Улица 1")
    lines = [line("0.125", "1000", "19", "<b>Tiles</b> & <img src=x>"), line("10", tax_rate="7")]
    invoice = draft(firm, contact=contact, lines=lines, service_date="2027-02-20")
    describe(firm, address="Sample Street 1", tax_number="00/123", bank="IBAN DE00 1")
    [page] = pages_of(invoice)
    for text in (
        *("Invoice INV-0001", "Příklad Győr", "Улица 1", "<b>Tiles</b> & <img src=x>"),
        *("Sample Street 1", "00/123", "IBAN DE00 1", "20 Feb 2027", "Please pay by 15 Mar 2027"),
        *("€0.125", "19% tax on €125.00", "€159.45"),
    ):
        assert text in page


def test_the_longest_of_everything_runs_over_pages(firm):
    tall = "x\n" * 150
    describe(firm, address=tall, bank="W" * 300)
    lines = [line(text=f"Item {n}.") for n in range(MAX_LINES - 2)]
    lines += [line(text="y\n" * 1000), line(text="W" * 2000)]
    contact = customer(firm, address=tall * 3)
    pages = pages_of(draft(firm, contact=contact, lines=lines, note="Word " * 3000))
    assert all(f"Item {n}." in "".join(pages) for n in range(MAX_LINES - 2))
    assert all("Description" in page for page in pages if "Item" in page)
    assert all(f"page {number}" in page for number, page in enumerate(pages, 1))
