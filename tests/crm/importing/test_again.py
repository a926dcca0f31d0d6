"""A file that is imported again does not undo what was done here since."""

import pytest

from firmspace.crm.models import Contact, Deal, ImportedRow, Stage
from firmspace.crm.services import contacts, deals, pipelines, stages
from firmspace.events.models import Change
from tests.crm.importing.files import counts, imported, printed, rows


def deals_file(stage="Offer", amount=5, number="1"):
    return f"ID,Title,Pipeline,Stage,Amount,Customer\n{number},Roof,Sales,{stage},{amount},Ada\n"


@pytest.fixture(params=["remembered", "with its history pruned", "by 0.1.0"])
def age(request, firm):
    """Leaves one of the two ways to know what was imported, or both."""

    def age():
        if request.param != "remembered":
            firm.all(ImportedRow if request.param == "by 0.1.0" else Change).delete()

    return age


@pytest.mark.parametrize("number", ["1", ""])
def test_a_won_deal_stays_won_in_its_pipeline(firm, age, number):
    imported(firm, deals_file(number=number))
    projects = pipelines.create(firm.actor, name="Projects")
    done = stages.create(firm.actor, pipeline=projects, name="Done", kind="won")
    deals.update(firm.actor, firm.all(Deal).get(), stage=done, amount=7, title="Big roof")
    age()
    for _again in range(2):
        result = imported(firm, deals_file(number=number))
        assert (counts(result), result["notices"]) == ((0, 0, 1, 0), {"kept": [2]})
    assert rows(firm, Deal, "title", "stage", "amount") == [("Big roof", done.pk, 7)]


def test_only_the_cell_that_changed_is_written(firm, age):
    imported(firm, deals_file())
    deals.update(firm.actor, firm.all(Deal).get(), stage=firm.won, amount=7)
    age()
    assert counts(imported(firm, deals_file(amount=9))) == (0, 1, 0, 0)
    assert rows(firm, Deal, "stage", "amount") == [(firm.won.pk, 9)]


def test_a_file_may_go_back_unless_someone_has_worked_here(firm):
    for stage in "Offer", "Negotiation", "Offer", "Negotiation":
        imported(firm, deals_file(stage))
        assert rows(firm, Deal, "stage__name") == [(stage,)]
    firm.move(firm.all(Deal).get(), firm.won)
    firm.all(Change).delete()
    imported(firm, deals_file("Offer"))
    assert rows(firm, Deal, "stage") == [(firm.won.pk,)]


def test_a_closed_deal_of_which_nothing_is_known_stays_closed(firm):
    firm.deal(stage=firm.won, external_id="1")
    firm.all(Change).delete()
    imported(firm, deals_file())
    assert rows(firm, Deal, "stage", "amount") == [(firm.won.pk, 5)]


def test_a_renamed_stage_or_customer_is_not_made_again(firm):
    imported(firm, deals_file())
    stages.update(firm.actor, firm.offer, name="Quote")
    contacts.update(firm.actor, firm.all(Contact).get(), name="Ada Sample")
    assert counts(imported(firm, deals_file())) == (0, 0, 1, 0)
    assert (firm.all(Stage).count(), firm.all(Contact).count()) == (5, 1)


@pytest.mark.parametrize("email", ["", "ada@exmaple.org"])
def test_a_corrected_contact_is_found_and_stays_corrected(firm, age, email):
    text = f"Name,Email,Phone,Mobile\nAda Smaple,{email},1,2\n"
    imported(firm, text)
    right = {
        "name": "Ada Sample",
        "email": "ada@example.org",
        "phone": "",
        "custom": {"mobile": "3"},
    }
    contacts.update(firm.actor, firm.all(Contact).get(), **right)
    age()
    assert counts(imported(firm, text)) == (0, 0, 1, 0)
    assert firm.all(Contact).values(*right).get() == right


def test_an_owner_who_has_joined_since_is_filled_in(firm):
    text = "ID,Title,Amount,Owner\n1,Roof,5,kim\n"
    imported(firm, text)
    kim = firm.member("kim")
    imported(firm, text)
    assert rows(firm, Deal, "owner") == [(kim.pk,)]


def test_the_report_says_what_stays_and_how_to_overwrite_it(firm):
    imported(firm, deals_file())
    firm.move(firm.all(Deal).get(), firm.won)
    report = printed(firm, deals_file(amount=9), "--dry-run")
    assert "Stage: Won (Sales) stays; the file says Offer (Sales)" in report
    assert "Amount: €5.00 -> €9.00" in report and "--overwrite" in report
    imported(firm, deals_file(), "--overwrite")
    assert rows(firm, Deal, "stage") == [(firm.offer.pk,)]


def test_what_is_remembered_goes_with_the_record(firm):
    imported(firm, "Name\nAda\n")
    contacts.delete(firm.actor, firm.all(Contact).get())
    assert not firm.all(ImportedRow)


@pytest.mark.parametrize(
    ("content", "service", "edit"),
    [
        (deals_file(), deals, {"title": "Old roof"}),
        (deals_file(number=""), deals, {"title": "Old roof"}),
        ("Kundennr.;Name\n7;Ada\n", contacts, {"name": "Ada L."}),
        ("Name;Email\nAda;ada@customer.example\n", contacts, {"email_opt_out": True}),
        ("Name;Phone\nAda;089 1234567\n", contacts, {"phone": ""}),
    ],
)
def test_a_deleted_record_comes_back_only_on_request(firm, content, service, edit):
    imported(firm, content)
    service.delete(firm.actor, service.update(firm.actor, firm.all(service.model).get(), **edit))

    [rejected] = imported(firm, content)["rejected"]

    assert "was deleted here" in rejected["reason"] and not firm.all(service.model)
    assert counts(imported(firm, content, "--overwrite")) == (1, 0, 0, 0)
    assert counts(imported(firm, content)) == (0, 0, 1, 0)


def test_a_deleted_record_keeps_no_other_out(firm, outsider):
    imported(firm, "Kundennr.;Name;Ort\n7;Ada;Dresden\n")
    contacts.delete(firm.actor, firm.all(Contact).get())

    assert counts(imported(firm, "Kundennr.;Name;Ort\n8;Ada;Dresden\n;Ada;Kiel\n")) == (2, 0, 0, 0)
    assert counts(imported(outsider, "Kundennr.;Name;Ort\n7;Ada;Dresden\n")) == (1, 0, 0, 0)
