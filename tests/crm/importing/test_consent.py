import pytest
from django.core.management import CommandError

from firmspace.crm.models import Contact
from tests.crm.importing.files import counts, imported, rows


def table(heading, willing, unwilling):
    return f"Email;{heading}\nada@example.org;{willing}\nbo@example.org;{unwilling}\n"


@pytest.mark.parametrize(
    "column",
    [
        ("Status", "active", "unsubscribed"),
        ("State", "subscribed", "Opted out"),
        ("Newsletter-Status", "aktiv", "abgemeldet"),
        ("Newsletter", "ja", "nein"),
        ("Accepts Email Marketing", "yes", "no"),
        ("Opt-in", "2026-01-04", "0"),
        ("Werbesperre", "", "x"),
        ("Abgemeldet am", "", "04.01.2026"),
    ],
    ids=str,
)
def test_a_clear_column_opts_out(firm, column):
    assert imported(firm, table(*column))["opted_out"] == 1
    assert rows(firm, Contact, "email_opt_out") == [(False,), (True,)]


@pytest.mark.parametrize(
    ("column", "answer"),
    [
        (("Status", "lead", "unsubscribed"), "email_status"),
        (("Tags", "fair", "fair, do not contact"), "email_status"),
        (("Bemerkung", "", "Will keine Werbung"), "email_status"),
        (("Newsletter", "x", ""), "email_consent_required"),
        (("DSGVO", "2026-01-04", "ausstehend"), "email_consent_required"),
        (("Opt out", "", "Opted out by phone"), "email_status"),
        (("Mailing", "ja", "nein"), "email_consent"),
        (("Marketing", "allowed", "denied"), "email_consent"),
        (("Status", "subscribed", "cleaned"), "email_status"),
        (("Gesperrt", "0", "1"), "email_opt_out"),
    ],
    ids=str,
)
def test_an_unclear_column_stops_the_import_until_it_is_explained(firm, column, answer):
    with pytest.raises(CommandError, match=f"who may get e-mail.*“{column[0]}”.*--column"):
        imported(firm, table(*column))
    assert not firm.all(Contact)
    assert imported(firm, table(*column), "--dry-run", f"--column={column[0]}=")["opted_out"] == 0
    imported(firm, table(*column), f"--column={column[0]}={answer}")
    assert rows(firm, Contact, "email_opt_out") == [(False,), (True,)]


@pytest.mark.parametrize(
    "column", [("Status", "active", "lead"), ("Consent", "", ""), ("VIP", "yes", "no")], ids=str
)
def test_other_columns_ask_nothing(firm, column):
    assert counts(imported(firm, table(*column))) == (2, 0, 0, 0)


def test_an_answer_does_not_make_an_unclear_cell_a_yes(firm):
    result = imported(firm, table("Consent", "yes", "maybe"), "--column=Consent=email_consent")
    assert counts(result) == (1, 0, 0, 1)


def test_a_deals_row_opts_out_its_customer_and_says_so(firm):
    firm.contact(email="bo@example.org")
    text = "Deal Name,Email,Newsletter\nRoof,bo@example.org,no\nGate,bo@example.org,no\n"
    assert imported(firm, text, "--dry-run")["opted_out"] == imported(firm, text)["opted_out"] == 1
    assert rows(firm, Contact, "email_opt_out") == [(True,)]
