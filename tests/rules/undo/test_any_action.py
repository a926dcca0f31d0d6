"""An undo knows no action, only changes. These jobs write whatever the test says."""

from datetime import date
from decimal import Decimal
from unittest.mock import patch

import pytest

from firmspace.companies.models import Constant
from firmspace.crm.models import Contact, Deal, Task
from firmspace.crm.services import constants, contacts, custom_fields, deals, tasks
from firmspace.privacy.erasing import erase
from rules.actions import LOCAL
from rules.engine.sweep import drain
from rules.models import Job
from rules.undo import undoing
from tests.rules.undo import undo


@pytest.fixture
def as_job(firm):
    firm.rule(trigger="task.created", action="add_note", delay="now")
    anchor = firm.deal("Anchor")

    def as_job(write):
        # What `apply` returns counts only if its action declares outputs.
        with patch.object(LOCAL["add_note"], "apply", lambda work: write(work[0][0])):
            tasks.create(firm.actor, title="Start", deal=anchor)
        assert firm.jobs()[-1] == "succeeded"

    return as_job


def test_each_field_and_each_custom_field_goes_back_by_itself(firm, as_job, owner_client):
    deal = firm.deal(amount=10, custom={"tier": "B", "region": "North"})
    custom = {"tier": "A", "region": "West", "hot": True}
    as_job(lambda job: deals.update(job, deal, amount=20, title="Wrong", custom=custom))
    deals.update(firm.actor, deal, title="Mine", custom=custom | {"region": "East", "size": 3})
    page = f"/jobs/{firm.all(Job).get().pk}/"
    preview = owner_client.get(f"{page}undo/").text

    count, [reason] = undo(firm)

    deal.refresh_from_db()
    assert (count, deal.title, deal.amount) == (1, "Mine", Decimal(10))
    assert deal.custom == {"tier": "B", "region": "East", "size": 3}
    assert "Title has been changed" in reason and "Region has been changed" in reason
    assert "Amount goes back from “20.00” to “10.00”." in preview
    assert "Hot goes back from “yes” to (empty)." in preview
    assert "Undone in part" in owner_client.get(page).text
    assert undo(firm) == (0, [])


def test_a_choice_that_was_removed_does_not_come_back(firm, as_job):
    tier = custom_fields.create(
        firm.actor, name="tier", label="Class", kind="choice", choices=["A", "B"]
    )
    deal = firm.deal(custom={"tier": "B"})
    as_job(lambda job: deals.update(job, deal, custom={"tier": "A"}))
    custom_fields.update(firm.actor, tier, choices=["A"])

    assert undo(firm) == (0, ["“Roof”: Class cannot go back. “Class” takes one of: A."])


@pytest.mark.parametrize("chunk", [1, 100])
def test_records_that_jobs_built_on_each_other_all_go(firm, as_job, monkeypatch, chunk):
    monkeypatch.setattr(undoing, "CHUNK", chunk)
    deal = firm.deal()
    as_job(lambda job: deals.update(job, deal, contact=contacts.create(job, name="New")))
    contact = firm.all(Contact).get()
    as_job(lambda job: deals.create(job, title="Renewal", stage=firm.lead, contact=contact))
    as_job(lambda job: tasks.create(job, title="Call", deal=firm.all(Deal).last()))
    as_job(lambda job: tasks.update(job, firm.all(Task).get(title="Call"), done=True))

    assert undo(firm) == (4, [])
    assert list(firm.all(Deal).values_list("title", "contact")) == [
        ("Anchor", None),
        ("Roof", None),
    ]
    assert not firm.all(Contact).exists()


def test_a_contact_stays_if_a_deal_goes_back_to_it(firm, as_job):
    as_job(lambda job: contacts.create(job, name="New"))
    deal = firm.deal(contact=firm.all(Contact).get())
    as_job(lambda job: deals.update(job, deal, contact=None))

    assert undo(firm) == (1, ["“New” stays, because more belongs to it now: Deals."])


def test_an_opt_out_is_never_lifted(firm, as_job):
    contact = firm.contact("Anna")
    as_job(lambda job: contacts.update(job, contact, email_opt_out=True, phone="030 1"))

    reason = "“Anna” still gets no e-mail from rules. Only a person lifts that."
    assert undo(firm) == (1, [reason])
    assert list(firm.all(Contact).values_list("email_opt_out", "phone")) == [(True, "")]


def test_an_erased_value_does_not_come_back_in_pieces(firm, as_job):
    contact = firm.contact("Anna Berg")
    deal = firm.deal("Roof for Anna Berg", contact=contact)
    as_job(lambda job: deals.update(job, deal, title="Roof"))
    erase(firm.actor, contact.pk)

    assert undo(firm) == (0, ["“Roof”: the earlier value of Title has been erased."])


def test_values_that_clash_with_each_other_stop_only_one_job(firm, as_job):
    for title in "AB":
        deal = firm.deal(title, external_id="1")
        as_job(lambda job, deal=deal: deals.update(job, deal, external_id=deal.title))

    outcome = undoing.undo(firm.actor, firm.all(Job))

    assert outcome.undone == 1
    assert [*outcome.kept.values()] == ["“A”: External id cannot go back. “1” is already taken."]


def test_a_timer_follows_the_restored_date_and_does_not_catch_up(clock, firm, as_job):
    closing = {"field": "deal.close_date", "offset_days": 0, "at": "08:00"}
    ahead, passed = (firm.deal(str(day), close_date=date(2027, 3, day)) for day in (9, 2))
    firm.rule(trigger="date.reached", trigger_params=closing, delay="now")
    for deal in (ahead, passed):
        as_job(lambda job, deal=deal: deals.update(job, deal, close_date=None))
    clock.set("2027-03-02T12:00")

    assert undo(firm) == (2, [])
    drain()
    clock.set("2027-03-09T08:00")
    drain()
    assert firm.tasks() == ["Start", "Start", "Follow up on 9"]


def test_other_kinds_of_change_are_reported(firm, as_job):
    as_job(lambda job: constants.create(job, name="rate", value="1"))

    assert undo(firm) == (0, ["It made a change of a kind that cannot be taken back."])
    assert firm.all(Constant).exists()
