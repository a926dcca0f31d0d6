"""Ordinary columns find their place, and what finds none is reported."""

from datetime import date, datetime

import pytest
from django.core.management import CommandError

from firmspace.crm.models import Contact, CustomField, Deal
from firmspace.crm.services import custom_fields
from rules.engine.sweep import drain
from tests.crm.importing.files import counts, edited, imported, printed, rows, set_up, workbook
from tests.rules.timers.samples import idle_rule


@pytest.mark.parametrize(
    "text",
    [
        "Name;Vorname\nMüller;Ina\nMüller;Jan\n",
        "Name;Vorname\nIna Müller;Ina\nJan Müller;Jan\n",
        "Name;Surname\nIna;Müller\nJan;Müller\n",
        "Titel;Betrag;Name;Vorname\nDach;1;Müller;Ina\nTor;2;Müller;Jan\n",
    ],
)
def test_a_name_beside_one_of_its_parts(firm, text):
    imported(firm, text)
    assert rows(firm, Contact, "name") == [("Ina Müller",), ("Jan Müller",)]


@pytest.mark.parametrize("heading", ["Hausnummer", "Haus-Nr.", "Nr."])
def test_a_house_number_joins_its_street(firm, heading):
    imported(firm, f"Name;Straße;{heading};PLZ;Ort\nIna;Musterweg;12a;01067;Dresden\n")
    assert rows(firm, Contact, "address") == [("Musterweg 12a\n01067 Dresden",)]


def test_further_numbers_and_addresses_go_into_custom_fields(firm):
    text = (
        "Name;Mobil;Telefon;E-Mail;E-Mail 2\nIna;0171 1;030 1;a@example.org;b@example.org\n"
        "Jan;0171 2;;;j@example.org\n"
    )
    assert imported(firm, text, "--dry-run")["new_fields"] == ["E-Mail 2", "Mobil"]
    assert not firm.all(CustomField)
    imported(firm, text)
    expected = [
        ("030 1", "a@example.org", {"mobil": "0171 1", "e_mail_2": "b@example.org"}),
        ("0171 2", "j@example.org", {}),
    ]
    assert rows(firm, Contact, "phone", "email", "custom") == expected
    assert rows(firm, CustomField, "on", "label") == [("contact", "E-Mail 2"), ("contact", "Mobil")]
    assert counts(imported(firm, text)) == (0, 0, 2, 0)


@pytest.mark.parametrize(
    "text", ["E-Mail;Telefon;Mobil\n{};;0171 2\n", "E-Mail;Mobil\n{};0171 2\n"]
)
def test_a_new_mobile_number_leaves_the_landline(firm, text):
    imported(firm, "E-Mail;Telefon;Mobil\na@example.org;030 1;0171 1\n")
    imported(firm, text.format("a@example.org"))
    assert rows(firm, Contact, "phone", "custom") == [("030 1", {"mobil": "0171 2"})]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Straße 2;PLZ 2;Ort 2", "Ring 2;53111;Bonn"),
        ("Lieferstraße;Liefer-PLZ;Lieferort", "Ring 2;53111;Bonn"),
        ("Adresse 2", "Ring 2, 53111 Bonn"),
        ("Rechnungsadresse", "Ring 2, 53111 Bonn"),
    ],
)
def test_a_second_postal_address_is_kept_apart(firm, headings, cells):
    imported(firm, f"Name;Straße;Ort;{headings}\nIna;Weg 1;Dresden;{cells}\n")
    [(address, custom)] = rows(firm, Contact, "address", "custom")
    assert (address, list(custom.values())) == ("Weg 1\nDresden", ["Ring 2, 53111 Bonn"])


def test_the_companys_own_fields_keep_their_columns(firm):
    custom_fields.create(firm.actor, on="contact", name="number", label="Kundennummer")
    custom_fields.create(firm.actor, on="contact", name="Newsletter", kind="boolean")
    imported(firm, "Name;Kundennummer;Newsletter\nIna;7;nein\n")
    assert rows(firm, Contact, "custom", "email_opt_out") == [
        ({"number": "7", "Newsletter": False}, False)
    ]


def test_any_column_can_become_a_custom_field(firm):
    imported(firm, "Title,Amount,Größe (m²)\nRoof,1,large\n", "--column=3=new_custom")
    assert rows(firm, Deal, "custom") == [({"groesse_m2": "large"},)]


def test_created_dates_are_kept_and_idleness_begins_with_the_import(firm, clock):
    clock.set("2027-03-01T12:00")
    idle_rule(firm)
    imported(firm, "Name;Angelegt am\nIna;04.03.2019 09:05\n")
    imported(firm, "Title,Close Date,Create Date\nRoof,25/04/2027,03/04/2020\n")
    assert rows(firm, Contact, "created_at") == [
        (datetime(2019, 3, 4, 9, 5, tzinfo=firm.company.zone),)
    ]
    assert firm.company.day_of(firm.all(Deal).get().created_at) == date(2020, 4, 3)
    clock.advance(days=11)
    drain(firm.company)
    assert firm.tasks() == ["Nudge Roof"]


@pytest.mark.parametrize("cell", ["03/04/2020", "soon", "2190-01-01"])
def test_a_created_date_that_cannot_be_used_costs_no_row(firm, cell):
    result = imported(firm, f"Name,Created\nIna,{cell}\n")
    assert (result["created"], result["notices"]) == (1, {"unread_creation": [2]})


def test_a_column_without_a_heading_is_reported_and_an_empty_one_is_no_news(firm):
    for content in "Name,,Fax,\nIna,x,,\n", workbook(["Name", None, "Fax"], ["Jan", "x"]):
        assert "Columns that are left out: #2." in printed(firm, content)
    content = workbook(["Name"], ["Kim", None, "x"])
    assert imported(firm, content)["ignored_columns"] == ["#3"]
    imported(firm, content, "--column=3=organisation")
    assert firm.all(Contact).last().organisation == "x"


def test_a_hidden_sheet_is_reported(firm):
    content = edited(
        workbook(["Name"], ["Ada"]), ('sheetId="1" state="visible"', 'sheetId="1" state="hidden"')
    )
    assert imported(firm, content)["ignored_sheets"] == ["Sheet"]


def test_what_a_deal_cannot_hold_of_its_customers_is_reported(firm):
    firm.contact("Ina", email="ina@example.org")
    text = (
        "Deal Name,Associated Contact,Company\nRoof,Ina (ina@example.org),Sample Ltd\n"
        "Gate,Ina (ina@example.org);Jan (jan@example.org),\nWall,Ina (ina@example.org),\n"
    )
    assert imported(firm, text)["notices"] == {"customer_details": [2], "further_customers": [3]}


ADDRESS_BOOKS = {
    "Google": """First Name,Middle Name,Last Name,Organization Name,Organization Title,Labels,\
E-mail 1 - Label,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value,Address 1 - Label,\
Address 1 - Formatted,Address 1 - Street,Address 1 - City,Address 2 - Street,Address 2 - City
Ada,,Sample,Sample Ltd,,* myContacts,* Work,ada@example.org ::: ada@example.com,Work,\
030 1 ::: 0171 1,Work,"Weg 1
01067 Dresden",Weg 1,Dresden,Ring 2,Bonn
""",
    "Google, older": """Name,Given Name,Family Name,E-mail 1 - Type,E-mail 1 - Value,\
E-mail 2 - Value,Phone 1 - Value,Phone 2 - Value,Address 1 - Street,Address 1 - City,\
Address 1 - Postal Code,Address 2 - Formatted,Organization 1 - Name
Ada Sample,Ada,Sample,* Work,ada@example.org,ada@example.com,030 1,0171 1,Weg 1,Dresden,01067,\
"Ring 2, Bonn",Sample Ltd
""",
    "Outlook": """Title,First Name,Last Name,Company,Business Street,Business Street 2,\
Business City,Business Postal Code,Business Country/Region,Home Street,Home City,Business Fax,\
Business Phone,Mobile Phone,Account,E-mail Address,E-mail Type,E-mail Display Name,\
E-mail 2 Address,Private
,Ada,Sample,Sample Ltd,Weg 1,,Dresden,01067,,Ring 2,Bonn,,030 1,0171 1,,ada@example.org,SMTP,\
Ada Sample (ada@example.org),ada@example.com,False
""",
    "Outlook, German": """Anrede,Vorname,Nachname,Firma,Straße geschäftlich,Straße geschäftlich 2,\
Ort geschäftlich,Postleitzahl geschäftlich,Straße privat,Ort privat,Weiteres/e Land/Region,\
Telefon geschäftlich,Telefon (privat),Mobiltelefon,E-Mail-Adresse,E-Mail 2: Adresse,Privat
,Ada,Sample,Sample Ltd,Weg 1,,Dresden,01067,Ring 2,Bonn,,030 1,,0171 1,ada@example.org,\
ada@example.com,Aus
""",
    "Thunderbird": """First Name,Last Name,Display Name,Nickname,Primary Email,Secondary Email,\
Work Phone,Home Phone,Mobile Number,Home Address,Home Address 2,Home City,Work Address,\
Work Address 2,Work City,Work State,Work ZipCode,Organization,Notes
Ada,Sample,Ada Sample,,ada@example.org,ada@example.com,030 1,,0171 1,Ring 2,,Bonn,Weg 1,,Dresden,,\
01067,Sample Ltd,
""",
    "Thunderbird, German": """Vorname,Nachname,Anzeigename,Primäre E-Mail-Adresse,\
Sekundäre E-Mail-Adresse,Tel. dienstlich,Tel. privat,Mobil-Tel.-Nr.,Privat: Adresse,Privat: Ort,\
Dienstlich: Adresse,Dienstlich: Adresse 2,Dienstlich: Ort,Dienstlich: PLZ,Organisation,
Ada,Sample,,ada@example.org,ada@example.com,030 1,,0171 1,Ring 2,Bonn,Weg 1,,Dresden,01067,\
Sample Ltd,
""",
}


@pytest.mark.parametrize("program", ADDRESS_BOOKS)
def test_an_address_book_imports_without_being_edited(firm, program):
    imported(firm, ADDRESS_BOOKS[program])
    [(*details, custom)] = rows(
        firm, Contact, "name", "organisation", "email", "phone", "address", "custom"
    )
    assert details == [
        "Ada Sample",
        "Sample Ltd",
        "ada@example.org",
        "030 1",
        "Weg 1\n01067 Dresden",
    ]
    assert set(custom.values()) == {"ada@example.com", "0171 1", "Ring 2, Bonn"}
    assert counts(imported(firm, ADDRESS_BOOKS[program])) == (0, 0, 1, 0)


def test_a_home_address_is_the_address_of_someone_without_another(firm):
    imported(
        firm, "Name,Business Street,Business Country/Region,Home Street\nAda,,Germany,Ring 2\n"
    )
    assert rows(firm, Contact, "address") == [("Ring 2",)]


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("Name,Met by,Answer by\nAda,Fair,Post\nBo,Phone,Email\n", Contact),
        ("Report\n\nName,Box,Met by,Answer by\nAda,a@example.org,Mobile,Mail\nBo,,,\n", Contact),
        ("Kunde;Weg;Rückruf\nAda;Telefon;E-Mail\nBo;Messe;Post\n", Contact),
        ("Title,Size,Sort,Source\nRoof,5,Opportunity,Customer\nGate,6,,\n", Deal),
    ],
)
def test_a_record_that_holds_the_words_of_headings_is_not_the_header(firm, text, model):
    kind = "--kind=deals" if model is Deal else "--kind=contacts"
    assert counts(imported(firm, text, kind)) == (2, 0, 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "Firma;Muster AG;Seite;eins\n\nName;E-Mail;Notiz\nAda;a@example.org;x\n",
        "Kontakt;Kontakt;Anschrift;Anschrift\nVorname;Nachname;Ort;Notiz\nAda;;Bonn;x\n",
    ],
)
def test_nor_is_a_title_that_holds_them(firm, text):
    imported(firm, text)
    assert rows(firm, Contact, "name") == [("Ada",)]


def test_an_unknown_header_is_not_given_up_for_a_record(firm):
    with pytest.raises(CommandError, match="The headings: Who, Sort, Via"):
        imported(firm, "Who,Sort,Via\nAda,Company,Phone\nBo,Private,Fair\n")


def test_a_file_without_headings_loses_no_row(firm):
    text = "Ada,ada@example.org,Phone,Email\nBo,bo@example.org,Fair,Post\n"
    with pytest.raises(CommandError, match="no row of headings"):
        imported(firm, text)
    result = imported(firm, text, "--column=1=name", "--column=2=email")
    assert (result["created"], result["ignored_columns"]) == (2, ["#3", "#4"])


@pytest.mark.parametrize(
    ("country", "encoding", "name"),
    [
        ("PL", "cp1250", "Łucja Próbna"),
        ("UA", "cp1251", "Олена Зразок"),
        ("TR", "cp1254", "Işıl Örnek"),
        ("JP", "cp932", "見本 花子"),
        ("", "cp1252", "Zoë Größe"),
    ],
)
def test_a_code_page_is_that_of_the_companys_country_and_is_named(firm, country, encoding, name):
    set_up(firm, country=country)
    text = f"Name;Email\r\n{name};a@example.org\r\n"
    report = printed(firm, text.encode(encoding))
    assert f"read as Windows-{encoding[2:]}" in report and "--encoding" in report
    for content in text.encode(), text.encode("utf-16"), b"Name\nAda\n":
        assert imported(firm, content)["assumed_encoding"] == ""
    assert rows(firm, Contact, "name") == [(name,), ("Ada",)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_umlaut_may_come_late(firm, encoding):
    text = "Name;Notes\n" + f"Ada;{'x' * 100_000}\n" * 3 + "Jörg;\n"
    imported(firm, text.encode(encoding))
    assert firm.all(Contact).last().name == "Jörg"


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (123456789, '0#" "##" "##" "##" "##', "01 23 45 67 89"),
        (305550101, '"0"#', "0305550101"),
        (305550101, r"\0General", "0305550101"),
        (305550101, r"0000\/000000", "0305/550101"),
        (21011234, r"00000\-0000", "02101-1234"),
        (1067, "[$-407]00000;@", "01067"),
        (1067, '"D-"00000', "D-01067"),
        (49305550101, r"\+0", "+49305550101"),
        (5550101, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-0101"),
        (2025550101, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(202) 555-0101"),
        (5550101, "#,##0", "5550101"),
    ],
)
def test_a_number_is_read_as_its_cell_shows_it_but_an_amount_is_a_number(firm, number, code, shown):
    imported(firm, workbook(["Name", "Phone"], ["Ada", number], formats={"B2": code}))
    imported(firm, workbook(["Title", "Amount"], ["Roof", number], formats={"B2": code}))
    assert rows(firm, Contact, "phone") + rows(firm, Deal, "amount") == [(shown,), (number,)]
