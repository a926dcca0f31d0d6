import pytest

from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import contacts, custom_fields
from tests.crm.importing.files import counts, imported, rows


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [
        ("Ort", "Dresden", "Hamburg"),
        ("Straße", "Musterweg 1", "Musterweg 12"),
        ("Anschrift", "Musterweg 1", "Musterweg 1 a"),
        ("Telefon", "0351 5550101", "040 5550101"),
        ("Firma", "Muster AG", "Beispiel KG"),
        ("Anrede", "Herr", "Frau"),
        ("Geburtsjahr", "1970", "1980"),
        ("Kundennr.", "1", "2"),
    ],
)
def test_a_namesake_is_never_overwritten(firm, heading, one, other):
    custom_fields.create(firm.actor, on="contact", name="Geburtsjahr", kind="number")
    imported(firm, f"Name;{heading}\nKim Schmidt;{one}\n")
    first = firm.all(Contact).values().get()
    result = imported(firm, f"Name;{heading}\nKim Schmidt;{other}\n")
    assert counts(result) == (1, 0, 0, 0)
    assert result["notices"] == ({} if heading == "Kundennr." else {"namesake": [2]})
    both = f"Name;{heading}\nKim Schmidt;{other}\nKim Schmidt;{one}\n"
    assert counts(imported(firm, both)) == (0, 0, 2, 0)
    assert firm.all(Contact).values().first() == first


def test_a_name_matches_when_nothing_disagrees_and_the_fuller_address_stays(firm):
    firm.contact("Kim Schmidt", address="Hauptstraße 1\n20095 Hamburg")
    firm.contact("Kim Schmidt", address="Hauptstraße 1\n01067 Dresden", phone="+49 351 5550101")
    text = "Name;Straße;Ort;Telefon;Firma\nKim Schmidt;Hauptstr. 1;Dresden;0351/5550101;Muster AG\n"
    assert counts(imported(firm, text)) == (0, 1, 0, 0)
    assert rows(firm, Contact, "address", "organisation") == [
        ("Hauptstraße 1\n20095 Hamburg", ""),
        ("Hauptstraße 1\n01067 Dresden", "Muster AG"),
    ]


def test_any_of_a_rows_numbers_may_be_the_stored_one(firm):
    firm.contact("Kim Schmidt", phone="0171 1")
    assert counts(imported(firm, "Name;Mobil;Telefon\nKim Schmidt;0171 1;030 1\n")) == (0, 1, 0, 0)


def test_an_edited_contact_gets_the_number_that_was_once_left_out(firm):
    kim = firm.contact("Kim Schmidt", address="Dresden")
    contacts.update(firm.actor, kim, address="Bonn")
    imported(firm, "Kundennr.;Name;Ort\n7;Kim Schmidt;Dresden\n")
    assert rows(firm, Contact, "external_id", "address") == [("7", "Bonn")]


def test_a_row_that_fits_two_namesakes_changes_neither(firm):
    for city in "Dresden", "Hamburg":
        firm.contact("Kim Schmidt", address=city)
    [rejected] = imported(firm, "Name;Telefon\nKim Schmidt;1\n")["rejected"]
    assert "Several contacts" in rejected["reason"]


@pytest.mark.parametrize("heading", ["Kundennr.", "Kd.-Nr.", "Debitorennummer", "Customer No."])
def test_a_customer_number_is_an_id_in_both_kinds_of_file(firm, heading):
    imported(firm, f"{heading};Name;Ort\n7;Kim Schmidt;Dresden\n8;Kim Schmidt;Bonn\n")
    imported(firm, f"{heading};Name;Ort\n8;Kim Neu;Hamburg\n")
    imported(firm, f"Titel;Betrag;{heading}\nDach;1;8\n")
    assert rows(firm, Deal, "contact__name", "contact__address") == [("Kim Neu", "Hamburg")]
    assert firm.all(Contact).count() == 2


def test_two_customer_numbers_are_two_customers(firm):
    firm.contact("Kim Schmidt")
    imported(
        firm,
        "Titel;Betrag;Kundennr.;Kunde\nA;1;7;Kim Schmidt\nB;1;8;Kim Schmidt\nC;1;7;Kim Schmidt\n",
    )
    first, second, third = rows(firm, Deal, "contact")
    assert first == third != second


@pytest.mark.parametrize(
    ("stored", "row"), [("Ina Schön", "Schön, Ina"), ("Schön, Ina", "Ina Schön")]
)
def test_the_last_name_may_come_first(firm, stored, row):
    ina = firm.contact(stored)
    imported(firm, f"Titel;Betrag;Kunde\nDach;1;{row}\n")
    imported(firm, f"Name;Telefon\n{row};1\n")
    assert rows(firm, Deal, "contact") == [(ina.pk,)]
    assert rows(firm, Contact, "name", "phone") == [("Ina Schön", "1")]


@pytest.mark.parametrize("email", ["", "ina@example.org"])
def test_a_contact_that_got_only_its_last_name_is_mended(firm, email):
    firm.contact("Müller", first_name="Ina", email=email)
    imported(firm, f"Name;Vorname;E-Mail\nMüller;Ina;{email}\n")
    assert rows(firm, Contact, "name", "last_name") == [("Ina Müller", "Müller")]
