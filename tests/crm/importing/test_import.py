import io
import json
from datetime import date, datetime
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from firmspace.crm.importing import run
from firmspace.crm.importing.choices import Choices
from firmspace.crm.importing.export import export_rows
from firmspace.crm.importing.files import table
from firmspace.crm.importing.outcome import ImportOutcome
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import contacts, custom_fields, deals, stages
from firmspace.events.models import Change
from firmspace.web.spreadsheets import csv_download
from rules.engine.sweep import drain
from tests.crm.importing.files import counts, imported, rows, set_up, workbook
from tests.rules.timers.samples import idle_rule

MIXED = """Deal - Title,Deal - Value,Deal - Stage,Deal - Status,Deal - Contact person,Deal - Owner
Shed,10,Survey,Open,Sample One,acme owner
Shed,10,Survey,Open,Sample One,Nobody
Gate,many,Paint,Open,Sample Two,
Wall,0,Offer,Won,sample one,
"""


def test_rules_fire_only_when_asked_and_never_inside_the_import(firm):
    firm.rule(trigger="deal.created", delay="now")
    imported(firm, "Title,Amount\n" + "Roof,1\n" * 5000)
    assert firm.jobs() == []
    imported(firm, "Title,Amount\n" + "Gate,1\n" * 5000, "--fire-rules")
    assert firm.jobs() == ["queued"] * 5000


def test_a_won_status_wins_over_the_stage_and_is_not_chased(firm):
    firm.rule()
    imported(firm, "Title,Stage,Status\nRoof,Offer,Won\nGate,Closed Lost,\n", "--fire-rules")
    assert rows(firm, Deal, "stage") == [(firm.won.pk,), (firm.lost.pk,)]
    assert firm.jobs() == []


@pytest.mark.parametrize("headings", ["IsWon,IsClosed", "Won,Closed", "Gewonnen,Geschlossen"])
def test_won_and_closed_columns_win_over_the_stage(firm, headings):
    result = imported(
        firm,
        f"Name,StageName,{headings}\nRoof,Signed,true,true\nGate,Offer,0,1\nWall,Offer,false,false\n"
        "Shed,Closed Won,,true\nDoor,Offer,,true\n",
    )
    assert rows(firm, Deal, "stage") == [
        (s.pk,) for s in (firm.won, firm.lost, firm.offer, firm.won)
    ]
    assert result["new_stages"] == result["ignored_columns"] == []
    assert [(each["row"], "won or lost" in each["reason"]) for each in result["rejected"]] == [
        (6, True)
    ]


def test_a_column_whose_cells_belie_its_heading_is_left_out(firm):
    result = imported(firm, "Title,Stage,Status,Closed\nRoof,Offer,Hot,2027-03-04\n")
    assert (counts(result), result["ignored_columns"]) == ((1, 0, 0, 0), ["Status", "Closed"])


def test_a_status_of_won_lost_or_nothing_is_not_taken_for_the_stage(firm):
    assert imported(firm, "Title,Amount,Status\nRoof,1,Open\nGate,1,-\n")["new_stages"] == []


@pytest.mark.parametrize("chunk", [1, 2, 250])
def test_a_dry_run_reports_the_same_and_a_second_import_creates_nothing(
    firm, outsider, monkeypatch, chunk
):
    monkeypatch.setattr(run, "CHUNK", chunk)
    imported(outsider, MIXED)
    changes = firm.all(Change).count()
    preview = imported(firm, MIXED, "--dry-run")
    assert firm.all(Change).count() == changes

    assert imported(firm, MIXED) == preview
    assert counts(preview) == (3, 0, 0, 1)
    assert (preview["new_stages"], preview["unmatched_owners"]) == (["Survey"], ["Nobody"])
    assert rows(firm, Deal, "owner") == [(firm.owner.pk,), (None,), (None,)]
    assert counts(imported(firm, MIXED)) == (0, 0, 3, 1)
    deals.update(firm.actor, firm.all(Deal).first(), title="Big shed")
    assert counts(imported(firm, MIXED)) == (0, 0, 3, 1)
    assert (firm.all(Contact).count(), firm.all(Stage).count()) == (1, 6)


def test_a_german_report_with_titles_and_totals(firm):
    result = imported(
        firm,
        "Bericht\r\n\r\nOpportunity-Name;Accountname;Betrag;Schlusstermin\r\n"
        "Tür;Muster AG;2.500 €;01.02.2027\r\nTor;Muster AG;10,5;2.2.27\r\n;;;\r\n"
        "Summe;;2.510,50 €;\r\nVertraulich\r\n".encode("cp1252"),
    )
    assert rows(firm, Deal, "title", "amount", "close_date", "contact__name") == [
        ("Tür", 2500, date(2027, 2, 1), "Muster AG"),
        ("Tor", Decimal("10.5"), date(2027, 2, 2), "Muster AG"),
    ]
    assert ([line["row"] for line in result["passed_over"]], result["rejected"]) == ([1, 7, 8], [])


def test_a_total_may_stand_before_its_label(firm):
    result = imported(firm, "Amount,Title,Stage\n5,Roof,\n7,Total,Offer\n12,Total,\n")
    assert rows(firm, Deal, "amount") == [(5,), (7,)]
    assert [line["row"] for line in result["passed_over"]] == [4]


def test_doubt_stops_the_import_until_an_option_settles_it(firm):
    text = "Title,Value,Closing Date,Step\nRoof,1.250,02/03/2027,Quote\n"
    with pytest.raises(CommandError, match=r"“Value”.*--decimal comma"):
        imported(firm, text)
    with pytest.raises(CommandError, match=r"“Closing Date”.*--dates day-first"):
        imported(firm, text, "--decimal=comma")
    assert not firm.all(Deal)
    mapping = "--column=step=stage", "--stage=Quote=Offer"
    imported(firm, text, "--decimal=comma", "--dates=month-first", *mapping)
    expected = [(1250, date(2027, 2, 3), firm.offer.pk)]
    assert rows(firm, Deal, "amount", "close_date", "stage") == expected


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,Gate,5,USD,", "in USD"),
        ("2,Gate,$5,,", "in $"),
        ("2,Gate,5,50,EUR,", "more cells"),
        ("2,Gate,0.125,,", "two decimals"),
        (f"2,Gate,{'9' * 40},,", "digits"),
        ("2,Gate,5,,2027-02-30", "as a date"),
        ("2,Ga\0te,5,,", "NUL"),
        (f"2,{'x' * 301},5,,", "300 characters"),
        ("2,,5,,", "needs a title"),
        ("1,Gate,5,,", "Row 2 has the same id"),
        ("1.0,Gate,5,,", "Row 2 has the same id"),
        ("4.2E+17,Gate,5,,", "cut off digits"),
    ],
)
def test_a_bad_row_is_rejected_alone(firm, row, reason):
    result = imported(firm, f"ID,Title,Amount,Currency,Close date\n1,Roof,5 €,EUR,\n{row}\n")
    assert counts(result) == (1, 0, 0, 1)
    assert result["rejected"][0]["row"] == 3 and reason in result["rejected"][0]["reason"]


def test_contacts_are_found_by_id_then_address_and_stay_opted_out(firm):
    firm.contact("One", email="one@example.org", email_opt_out=True, phone="1")
    firm.contact("Two", external_id="2", email_opt_out=True)
    result = imported(
        firm,
        "Record Id,Email,Phone,Email Opt Out\n1, ONE@example.org,,false\n2,two@example.org,2,\n"
        ",new@example.org,,\n,new@example.org,,yes\n",
    )
    assert counts(result) == (1, 2, 0, 1)
    assert rows(firm, Contact, "external_id", "phone", "email_opt_out") == [
        ("1", "1", True),
        ("2", "2", True),
        ("", "", True),
    ]


def test_any_row_of_a_new_customer_can_opt_them_out(firm):
    imported(firm, "Title,Customer,Amount,Opt out\nRoof,Ada,1,no\nGate,Ada,2,yes\n")
    assert rows(firm, Contact, "name", "email_opt_out") == [("Ada", True)]


def test_excel_cells_keep_their_meaning(firm):
    content = workbook(
        ["ID", "Deal name", "Amount", "Close date"],
        [123456789012345, "Roof", 1.234, datetime.fromisoformat("2027-03-04T10:00")],
        [7, "Gate", 0.1 + 0.2, None],
        [1234567890123456789, "Wall", 1, None],
        [8, "Shed", 1, None],
        formats={"A3": "0000", "C3": "#,##0.00 [$€-407]", "C5": '"$"#,##0.00'},
    )
    assert [row["row"] for row in imported(firm, content)["rejected"]] == [4, 5]
    assert rows(firm, Deal, "external_id", "amount", "close_date") == [
        ("123456789012345", Decimal("1.23"), date(2027, 3, 4)),
        ("0007", Decimal("0.30"), None),
    ]


@pytest.mark.parametrize(
    ("currency", "typed", "stored", "calculated"),
    [
        ("JPY", ["1,500", "99.50"], [1500, 100], 1),
        ("KWD", ["1.234", "5.5"], ["1.234", "5.5"], "1.235"),
    ],
)
def test_amounts_have_the_decimals_of_the_currency(firm, currency, typed, stored, calculated):
    set_up(firm, currency=currency)
    text = "Title;Amount\n" + "".join(f"Roof;{amount}\n" for amount in typed)
    assert ("rounded" in imported(firm, text)["notices"]) == (currency == "JPY")
    imported(firm, workbook(["Title", "Amount"], ["Gate", 1.2346]))
    assert rows(firm, Deal, "amount") == [(Decimal(each),) for each in (*stored, calculated)]
    assert counts(imported(firm, text)) == (0, 0, 2, 0)
    assert counts(imported(firm, "Title;Amount\nRoof;1.2341\n")) == (0, 0, 0, 1)


def test_yen_leave_no_doubt_about_thousands(firm):
    set_up(firm, currency="JPY")
    imported(firm, "Title;Amount\nRoof;1.500\n")
    assert rows(firm, Deal, "amount") == [(1500,)]


def test_limits_and_bombs_are_refused_with_nothing_stored(firm, monkeypatch):
    bomb = io.BytesIO()
    with ZipFile(bomb, "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 20_000_000)
    with pytest.raises(CommandError, match="unpacks to 19 MB"):
        imported(firm, bomb.getvalue())
    for limit, cause in ("MAX_ROWS", "500,000 rows"), ("MAX_BYTES", "100 MB"):
        monkeypatch.setattr(table, limit, 3)
        with pytest.raises(CommandError, match=cause):
            imported(firm, MIXED)
    assert not firm.all(Deal)


@pytest.fixture
def meanwhile(monkeypatch):
    """Has someone work after the rows are planned, and before they are written."""

    def meanwhile(work):
        write = run.Writer.write
        monkeypatch.setattr(run.Writer, "write", lambda *plans: (work(), write(*plans)))

    return meanwhile


def test_a_deal_that_was_just_moved_to_a_new_stage_stays_there(firm, meanwhile):
    deal = firm.deal(external_id="1")
    meanwhile(lambda: firm.move(deal, stages.create(firm.actor, name="Survey")))
    assert counts(imported(firm, "ID,Title,Amount\n1,Roof,5\n")) == (0, 1, 0, 0)
    assert rows(firm, Deal, "stage__name", "amount") == [("Survey", 5)]


def test_a_customer_who_was_just_deleted_costs_only_their_row(firm, meanwhile):
    gone = firm.contact(email="gone@example.com")
    firm.contact(email="stays@example.com")
    meanwhile(lambda: contacts.delete(firm.actor, gone))
    content = "Roof,1,gone@example.com,true\nGate,1,stays@example.com,true\n"
    result = imported(firm, f"Deal Name,Amount,Email,Email Opt Out\n{content}")
    assert counts(result) == (1, 0, 0, 1)
    assert rows(firm, Deal, "title", "contact__email_opt_out") == [("Gate", True)]


def test_a_row_that_could_not_be_written_is_still_reported_after_an_interruption(
    firm, meanwhile, tmp_path
):
    gone = firm.deal(external_id="1")
    meanwhile(lambda: deals.delete(firm.actor, gone))
    (path := tmp_path / "deals.csv").write_text("ID,Title,Amount\n1,Roof,5\n2,Gate,6\n")
    with run.opened(path, firm.company, Choices()) as survey:
        checkpoint = json.loads(json.dumps(run.import_rows(survey).checkpoint()))

    with run.opened(path, firm.company, Choices()) as survey:
        resumed = run.import_rows(survey, outcome=ImportOutcome(**checkpoint))

    assert resumed.rejected == [(2, "The record was deleted during the import.")]
    assert resumed.created == 1


def test_a_customer_whose_id_was_just_taken_is_not_made_again(firm, meanwhile):
    meanwhile(lambda: firm.contact("By the API", external_id="7"))
    content = "Roof,1,7,One,true\nGate,1,8,Two,\nWall,1,7,One,\n"
    result = imported(firm, f"Deal Name,Amount,Contact ID,Contact Name,Email Opt Out\n{content}")
    assert (counts(result), result["contacts_created"]) == ((3, 0, 0, 0), 1)
    assert rows(firm, Deal, "contact__name", "contact__email_opt_out") == [
        ("By the API", True),
        ("Two", False),
        ("By the API", True),
    ]


def test_one_import_at_a_time(firm):
    with run.turn_to_import(firm.company.pk), pytest.raises(CommandError, match="Another import"):
        imported(firm, MIXED)


def test_custom_fields_are_typed_and_others_are_kept(firm):
    custom_fields.create(firm.actor, name="area", label="Roof area", kind="number")
    custom_fields.create(firm.actor, name="tile", kind="choice", choices=["Clay"])
    firm.deal(external_id="1", custom={"other": "x"})
    result = imported(firm, "ID;Title;Roof area;Tile\n1;Roof;12,5;clay\n2;Gate;1;Straw\n")
    assert counts(result) == (0, 1, 0, 1)
    assert firm.all(Deal).get().custom == {"other": "x", "area": 12.5, "tile": "Clay"}


@pytest.mark.parametrize("language", ["en", "de"])
def test_an_export_imports_again_unchanged(firm, outsider, language):
    for each in firm, outsider:
        custom_fields.create(each.actor, name="area", kind="number")
    for name in "=1+1", "'+x", 'Zoë; "Z"', "Total":
        details = {"email": "info@example.org", "phone": "+49 30 1", "address": "A 1\r\nB "}
        contact = firm.contact(name, **details, email_opt_out=name == "Total")
        values = {"amount": Decimal("-1234.5"), "close_date": date(2027, 3, 4), "owner": firm.owner}
        firm.deal(name, firm.won, contact=contact, custom={"area": 1.234}, **values)
    contacts.create(firm.actor, name="Total")
    firm.deal("Total")
    for kind, model, names in (
        ("contacts", Contact, ("name", "phone", "email_opt_out")),
        ("deals", Deal, ("title", "amount", "close_date", "stage__name", "custom")),
    ):
        with translation.override(language):
            content = csv_download("", export_rows(firm.company, kind)).content
        assert counts(imported(firm, content)) == (0, 0, 5, 0)
        assert counts(imported(outsider, content)) == (5, 0, 0, 0)
        assert counts(imported(outsider, content))[0] == 0
        assert rows(outsider, model, *names) == rows(firm, model, *names)


def test_queries_do_not_grow_within_a_chunk(firm, outsider):
    def queries(company, count, amount):
        text = "ID,Title,Amount\n" + "".join(f"{n},Roof,{amount}\n" for n in range(count))
        with CaptureQueriesContext(connection) as captured:
            imported(company, text)
        return len(captured)

    assert queries(firm, 2, 1) == queries(outsider, 50, 1)
    assert queries(firm, 2, 2) == queries(outsider, 50, 2)


@pytest.mark.parametrize("options", [(), ("--fire-rules",)])
def test_time_rules_catch_up_on_the_past_only_when_asked(firm, clock, options):
    firm.rule(trigger="date.reached", delay="now", trigger_params={"field": "deal.close_date"})
    clock.set("2027-03-01T15:00")
    imported(firm, "Title,Close date\nPast,2027-03-01\nAhead,2027-03-02\n", *options)
    drain(firm.company)
    assert firm.tasks() == (["Follow up on Past"] if options else [])
    clock.advance(days=1)
    drain(firm.company)
    assert firm.tasks()[len(options) :] == ["Follow up on Ahead"]


def test_a_deal_is_idle_from_the_last_import_that_changed_it(firm, clock):
    idle_rule(firm)
    imported(firm, "ID,Title,Amount,Status\n1,Same,1,\n2,Raised,1,\n3,Won,1,won\n")
    drain(firm.company)
    clock.advance(days=6)
    imported(firm, "ID,Title,Amount,Status\n1,Same,1,\n2,Raised,2,\n3,Won,1,won\n")
    for days, tasks in (3, []), (2, ["Nudge Same"]), (6, ["Nudge Same", "Nudge Raised"]):
        clock.advance(days=days)
        drain(firm.company)
        assert firm.tasks() == tasks


def test_a_new_surname_changes_the_name(firm):
    for surname in "Before", "After":
        imported(firm, f"Record ID,First Name,Last Name\n1,Ada,{surname}\n")
    assert rows(firm, Contact, "name") == [("Ada After",)]
