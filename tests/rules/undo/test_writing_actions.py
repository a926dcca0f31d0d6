"""The actions that write values have no code for undoing, and need none."""

from firmspace.crm.models import Contact, Deal, Task
from firmspace.crm.services import custom_fields, tasks
from firmspace.events.models import Event
from firmspace.events.snapshots import snapshot
from tests.rules.undo import undo


def everything(firm):
    return [snapshot(row) for model in (Deal, Contact, Task) for row in firm.all(model)]


def test_all_that_they_wrote_goes_back_and_nobody_hears_of_it(firm):
    custom_fields.create(firm.actor, name="seats", kind="number")
    customer = firm.contact("", first_name="Anna", last_name="Berg", custom={"tier": "B"})
    deal = firm.deal(amount=10, contact=customer)
    tasks.create(firm.actor, title="Call", deal=deal)
    tasks.create(firm.actor, title="Visit", deal=deal)
    before = everything(firm)
    fields = {
        "deal.amount": "25.50",
        "deal.close_date": "today+30",
        "deal.custom.seats": "4",
        "customer.last_name": "Weiß",
        "customer.custom.tier": None,
    }
    actions = {
        "set_fields": {"values": fields},
        "upsert_contact": {"values": {"customer.email": "new@client.example"}},
        "create_deal": {"stage_id": firm.lead.pk, "values": {"deal.amount": "{{ deal.amount }}"}},
        "complete_tasks": {},
    }
    for action, params in actions.items():
        firm.rule(action=action, params=params, delay="now", announce=True)
    firm.rule(trigger="deal.changed", trigger_params={"field": "deal.amount"})
    firm.move(deal, firm.offer)
    before[0]["stage_id"], events = firm.offer.pk, firm.all(Event).count()

    assert undo(firm) == (4, [])
    assert (everything(firm), firm.all(Event).count()) == (before, events)


def test_a_typed_name_keeps_the_first_name_that_a_job_had_filled_in(firm):
    firm.rule(action="set_fields", params={"values": {"customer.first_name": "Anna"}}, delay="now")
    firm.deal(stage=firm.offer, contact=firm.contact("Anna Berg", last_name="Berg"))

    assert undo(firm) == (1, [])
    assert list(firm.all(Contact).values_list("name", "first_name")) == [("Anna Berg", "")]
