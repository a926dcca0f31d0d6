"""What the actions that write data leave behind."""

from datetime import date
from decimal import Decimal

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from firmspace.crm.models import Contact, Deal, Task
from firmspace.crm.services import custom_fields, tasks
from firmspace.events.models import Change
from rules.actions import LOCAL
from rules.engine.sweep import sweep
from rules.models import Job
from rules.simulation.preview import situation_on
from tests.rules.timers.samples import follower
from tests.rules.writing import fresh, inquire, said, writer

SAM = {"customer.email": "{{ data.email }}", "customer.phone": "{{ data.phone }}"}


def test_it_sets_fields_of_the_deal_and_its_customer(firm, clock, tier):
    sam = firm.contact("Sam", phone="1", address="Elm Street", custom={"kept": 1})
    deal = firm.deal(contact=sam, custom={"old": "x", "kept": 2})
    values = {
        "deal.amount": "{{ data.sum }}",
        "deal.close_date": "today+30",
        "deal.custom.old": None,
        "customer.phone": "{{ data.phone }}",
        "customer.address": None,
        "customer.custom.tier": "a",
    }
    writer(firm, "set_fields", values)
    inquire(firm, deal, sum=1200.5)
    inquire(firm, deal, sum="1,200.50")

    deal, sam = fresh(deal), fresh(sam)
    assert (deal.amount, deal.close_date) == (Decimal("1200.50"), date(2027, 3, 31))
    assert (sam.phone, sam.address, sam.custom) == ("1", "", {"kept": 1, "tier": "A"})
    assert deal.custom == {"kept": 2}
    assert said(firm) == [
        "Changed “Roof” and “Sam”. Deal's amount: €1,200.50; Deal's close date: 31 Mar 2027;"
        " Deal's “old”: (cleared); Customer's postal address: (cleared); Customer's “Tier”: A",
        "No field was changed.",
    ]
    changes = firm.all(Change).exclude(job_id=None).values_list("record_type", "job_id")
    first = firm.all(Job).first().pk
    assert list(changes) == [("contact", first), ("deal", first)]


def test_one_value_that_cannot_be_read_writes_nothing(firm):
    deal = firm.deal(contact=firm.contact())
    writer(firm, "set_fields", {"customer.phone": "030 1234", "deal.amount": "{{ data.sum }}"})
    inquire(firm, deal, sum="about 5k")
    job = firm.all(Job).get()
    assert (job.status, job.code, job.error_class) == (
        "failed",
        "invalid_value",
        "validation_error",
    )
    assert said(firm)[0].startswith("Deal's amount cannot be “about 5k”.")
    assert not firm.all(Change).exclude(job_id=None).exists()


def test_without_a_customer_the_deal_is_left_alone_too(firm):
    writer(firm, "set_fields", {"customer.phone": "1", "deal.amount": 5})
    inquire(firm, deal := firm.deal())
    assert (firm.journal(), fresh(deal).amount) == ([("error", "no_contact")], None)


def test_only_if_empty_keeps_a_zero_and_what_an_earlier_job_of_the_batch_wrote(firm, clock):
    sam = firm.contact()
    values = {"deal.amount": 5, "customer.phone": "{{ deal.title }}"}
    writer(firm, "set_fields", values, params={"only_if_empty": True}, delay="1h")
    inquire(firm, firm.deal("1", contact=sam, amount=0))
    inquire(firm, firm.deal("2", contact=sam))
    clock.advance(hours=1)
    sweep()
    assert ([deal.amount for deal in firm.all(Deal)], fresh(sam).phone) == ([0, 5], "1")


def test_a_taken_external_id_fails_only_its_own_job(firm, clock):
    writer(firm, "set_fields", {"deal.external_id": "X"}, delay="1h")
    for deal in firm.deals(2):
        inquire(firm, deal)
    clock.advance(hours=1)
    sweep()
    assert (firm.jobs(), said(firm)[1]) == (["succeeded", "failed"], "“X” is already taken.")


@pytest.mark.parametrize("action", ["set_fields", "upsert_contact"])
def test_an_opt_out_is_set_and_never_lifted(firm, action):
    sam = firm.contact(email="sam@example.org")
    values = {"customer.email": "sam@example.org", "customer.email_opt_out": "{{ data.stop }}"}
    writer(firm, action, values, params={"overwrite": True} if action == "upsert_contact" else {})
    deal, seen = firm.deal(contact=sam), []
    for stop in (False, "yes", False, None):
        inquire(firm, deal, stop=stop)
        seen.append(fresh(sam).email_opt_out)
    assert seen == [False, True, True, True]


def test_the_next_step_sees_what_was_written(firm):
    deal = firm.deal(contact=firm.contact("Sam Old", first_name="Sam", last_name="Old"))
    first = writer(firm, "set_fields", {"deal.amount": 5, "customer.last_name": "New"})
    follower(firm, first, delay="now", message="{{ customer.name }} {{ deal.amount }}")
    inquire(firm, deal)
    assert firm.tasks() == ["Sam New 5.00"]


@pytest.mark.parametrize(("overwrite", "phone"), [(False, "1"), (True, "2")])
@pytest.mark.parametrize("delay", ["now", "1h"])
def test_a_contact_is_created_once_and_then_updated(firm, outsider, clock, overwrite, phone, delay):
    theirs = outsider.contact(email="jörg@example.org")
    values = SAM | {"customer.last_name": "{{ data.name }}"}
    writer(firm, "upsert_contact", values, params={"overwrite": overwrite}, delay=delay)
    inquire(firm, email="JÖRG@Example.org", phone="1")
    inquire(firm, email="jörg@example.org", phone="2", name="Kern")
    inquire(firm, email="jörg@example.org")
    inquire(firm, phone="3")
    clock.advance(hours=1)
    sweep()
    assert list(firm.all(Contact).values_list("name", "email", "phone")) == [
        ("Kern", "JÖRG@Example.org", phone)
    ]
    assert [line.partition(" “")[0] for line in said(firm)] == [
        "Created the contact",
        "Updated the contact",
        "The contact",
        "There is no e-mail address or external id to find the contact by.",
    ]
    assert fresh(theirs).phone == ""


def test_the_external_id_counts_before_the_address(firm):
    firm.contact("Kim", email="office@example.org", external_id="K", email_opt_out=True)
    firm.contact("Sam", email="sam@example.org")
    writer(firm, "upsert_contact", SAM | {"customer.external_id": "{{ data.id }}"})
    inquire(firm, id="K", email="sam@example.org", phone="1")
    inquire(firm, id="S", email="sam@example.org", phone="2")
    inquire(firm, id="N", email="office@example.org", phone="3")
    assert list(firm.all(Contact).values_list("name", "external_id", "phone", "email_opt_out")) == [
        ("Kim", "K", "1", True),
        ("Sam", "S", "2", False),
        ("office@example.org", "N", "3", True),
    ]


def test_two_actions_write_one_contact_in_the_order_of_their_jobs(firm, clock):
    sam = firm.contact(email="sam@example.org")
    writer(firm, "set_fields", {"customer.phone": "set {{ data.phone }}"}, delay="1h")
    with_email = [{"field": "data.email", "op": "not_empty"}]
    overwriting = {"params": {"overwrite": True}, "conditions": with_email}
    writer(firm, "upsert_contact", SAM, delay="1h", **overwriting)
    deal = firm.deal(contact=sam)
    inquire(firm, deal, email="sam@example.org", phone="1")
    inquire(firm, deal, phone="2")
    clock.advance(hours=1)
    sweep()
    assert fresh(sam).phone == "set 2"


def test_a_renewal_has_the_same_amount_and_is_due_in_a_year(firm, clock):
    custom_fields.create(firm.actor, name="seats", kind="number")
    values = {
        "deal.amount": "{{ deal.amount }}",
        "deal.close_date": "today+365",
        "deal.custom.seats": "{{ deal.custom.seats }}",
    }
    renewal = {"trigger": "deal.won", "message": "Renew {{ deal.title }}"}
    writer(firm, "create_deal", values, params={"stage_id": firm.lead.pk}, **renewal)
    sam = firm.contact()
    firm.deal(stage=firm.won, contact=sam, amount="1500.50", custom={"seats": 12})
    new = firm.all(Deal).last()
    assert (new.amount, new.close_date) == (Decimal("1500.50"), date(2028, 2, 29))
    assert (new.custom, new.contact) == ({"seats": 12}, sam)
    assert said(firm) == [
        "Created the deal “Renew Roof” in Lead. Deal's amount: €1,500.50;"
        " Deal's close date: 29 Feb 2028; Deal's “seats”: 12"
    ]


def test_only_the_deals_open_tasks_of_the_kind_are_completed(firm):
    deal, other = firm.deals(2)
    for on, kind in ((deal, "call"), (deal, "call"), (deal, "todo"), (other, "call")):
        tasks.create(firm.actor, title=kind, deal=on, kind=kind)
    firm.rule(
        trigger="custom.inquiry", delay="now", action="complete_tasks", params={"kind": "call"}
    )
    inquire(firm, deal)
    inquire(firm, deal)
    assert [task.done for task in firm.all(Task)] == [True, True, False, False]
    assert said(firm) == ["Completed 2 tasks of “Deal 0”.", "No such task of “Deal 0” was open."]


def test_old_tasks_give_way_to_new_ones_in_a_fixed_number_of_statements(firm, clock):
    firm.rule(message="Before", params={"kind": "call"})
    firm.rule(action="complete_tasks")
    firm.rule(message="After", params={"kind": "meeting"})
    counts = []
    for size in (2, 2, 8):
        firm.deals(size, firm.offer)
        clock.advance(hours=1)
        with CaptureQueriesContext(connection) as statements:
            sweep()
        counts.append(len(statements))
    assert counts[1] == counts[2]
    found = set(firm.all(Task).values_list("title", "kind", "done"))
    assert found == {("Before", "call", True), ("After", "meeting", False)}


def test_each_proposal_has_its_outputs(firm):
    deal, known = firm.deal(), firm.contact(email="kim@example.org")

    def outputs(action, *all_params):
        rules = [firm.rule(action=action, params=params) for params in all_params]
        work = [(firm.actor, LOCAL[action].prepare(situation_on(rule, deal))) for rule in rules]
        with transaction.atomic():
            results = LOCAL[action].apply(work)
        assert all(result.keys() == LOCAL[action].outputs.keys() for result in results)
        return results

    assert outputs("create_task", {}, {"kind": "call"}) == [{"id": t.pk} for t in firm.all(Task)]
    assert outputs("complete_tasks", {"kind": "call"}, {}, {}) == [{"count": n} for n in (1, 1, 0)]
    assert outputs("create_deal", {"stage_id": firm.won.pk}) == [{"id": firm.all(Deal).last().pk}]
    people = ({"values": {"customer.email": f"{name}@example.org"}} for name in ("kim", "sam"))
    assert outputs("upsert_contact", *people) == [
        {"id": known.pk, "created": False},
        {"id": firm.all(Contact).last().pk, "created": True},
    ]


def test_an_announced_write_is_heard(firm):
    writer(firm, "upsert_contact", SAM, announce=True)
    firm.rule(trigger="contact.created", delay="now", message="Greet {{ customer.email }}")
    inquire(firm, email="sam@example.org")
    assert firm.tasks() == ["Greet sam@example.org"]


@pytest.mark.parametrize("announce", [False, True])
def test_a_deal_that_copies_the_date_that_made_it_does_not_multiply(firm, clock, announce):
    soon = {"field": "deal.close_date", "offset_days": -30}
    rule = {"trigger": "date.reached", "trigger_params": soon, "announce": announce}
    values = {"deal.close_date": "{{ deal.close_date }}"}
    writer(firm, "create_deal", values, params={"stage_id": firm.lead.pk}, **rule)
    firm.deal(close_date="2027-03-10")
    for _minute in range(8):
        clock.advance(minutes=1)
        sweep()
    assert firm.all(Deal).count() == 2


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans so small a table")
@pytest.mark.each_database
def test_a_contact_is_found_by_its_address_without_reading_the_others(firm):
    writer(firm, "upsert_contact", SAM | {"customer.external_id": "7"})
    with CaptureQueriesContext(connection) as statements:
        inquire(firm, email="Sam@example.org", phone="1")
    [search, *_] = [each["sql"] for each in statements if "LOWER(" in each["sql"]]
    plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {search}").fetchall())
    assert "contacts_by_address" in plan and "contact_external_id" in plan
    assert "SCAN" not in plan and "crm_contact_company_id" not in plan
