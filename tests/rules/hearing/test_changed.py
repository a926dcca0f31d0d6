from dataclasses import replace
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.services import custom_fields, deals, stages
from firmspace.events import publishing
from firmspace.events.models import Event
from rules.admin.wording import sentence
from rules.authoring.cautions import cautions
from rules.engine.enqueue.match import hear
from rules.engine.sweep import drain
from rules.models import Rule
from tests.rules.engine.test_scale import count_statements
from tests.rules.hearing.samples import edit, watcher


def test_of_several_changes_only_the_newest_acts(firm, clock):
    deal = firm.deal(amount=100)
    watcher(firm, "deal.amount", delay="1h")
    for values in ({"amount": 200}, {"amount": 300}, {"title": "Attic"}):
        edit(firm, deal, **values)
        clock.advance(minutes=5)
    clock.advance(hours=1)
    drain()

    assert firm.tasks() == ["200.00 > 300.00"]
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]


@pytest.mark.parametrize(
    ("wanted", "later", "acts"),
    [
        ({"to": "200"}, 300, False),
        ({"from": "100"}, 100, False),
        ({"from": "100"}, 300, True),
    ],
)
def test_a_job_acts_only_while_its_change_still_fits(firm, clock, wanted, later, acts):
    deal = firm.deal(amount=100)
    watcher(firm, "deal.amount", wanted, delay="1h")
    edit(firm, deal, amount=200)
    edit(firm, deal, amount=later)
    clock.advance(hours=1)
    drain()

    assert firm.jobs() == ["succeeded" if acts else "skipped"]


def test_each_kind_of_field_tells_its_values(firm):
    custom_fields.create(firm.actor, on="contact", name="tier", kind="choice", choices=["A", "B"])
    custom_fields.create(firm.actor, on="deal", name="rush", kind="boolean")
    custom_fields.create(firm.actor, on="deal", name="floors", kind="number")
    kim, contact = firm.member("Kim"), firm.contact(custom={"tier": "B"})
    deal = firm.deal(owner=firm.owner)
    watcher(firm, "customer.custom.tier", {"from": "b", "to": "a"})
    watcher(firm, "deal.custom.rush", {"from": False, "to": "yes"}, message="Rush")
    watcher(firm, "deal.custom.floors", {"to": "2.0"})
    watcher(firm, "owner.email", {"to": kim.email})
    watcher(firm, "stage.name", {"from": "Lead"})
    watcher(firm, "deal.close_date", {"to": "2040-03-10"})

    edit(firm, deal, custom={"rush": False, "floors": None})  # as a form first stores them
    assert not firm.all(Event).filter(type="deal.changed")
    edit(firm, contact, custom={"tier": "A"})
    edit(firm, deal, custom={"rush": True, "floors": 2}, owner=kim, stage=firm.won)
    edit(firm, deal, close_date="2040-03-10", stage=firm.lost)

    assert firm.tasks() == [
        *("B > A", "Rush", "> 2", f"{firm.owner.email} > {kim.email}"),
        *("Lead > Won", "> 2040-03-10"),
    ]


def test_a_waiting_job_follows_an_edit_of_the_rule(firm, clock):
    deal = firm.deal(amount=100)
    first, second = (watcher(firm, "deal.amount", delay="1h") for _ in range(2))
    edit(firm, deal, amount=200)
    firm.edit(first, trigger_params={"field": "deal.title"})
    firm.edit(second, trigger_params={"field": "deal.amount", "to": 5})
    clock.advance(hours=1)
    drain()

    assert firm.journal() == [("skipped", "rule_changed"), ("skipped", "other_value")]


def test_creations_quiet_writes_and_other_companies_are_not_heard(firm, outsider):
    watcher(firm, "deal.amount")
    edit(firm, firm.deal(amount=1), replace(firm.actor, publishes=False), amount=2)
    edit(outsider, outsider.deal(amount=1), amount=2)

    assert not Event.across_companies.filter(type="deal.changed")


@pytest.mark.parametrize(
    ("kind", "values"),
    [("deal", {"title": "Attic"}), ("deal", {"amount": 5}), ("contact", {"phone": "030 1"})],
)
def test_a_save_pays_no_statement_unless_a_rule_watches_a_field(firm, outsider, kind, values):
    first, second = (getattr(firm, kind)() for _ in range(2))
    with (
        patch.object(publishing, "subscribers", [hear]),
        patch.dict(publishing.watchers, clear=True),
    ):
        without_the_trigger = count_statements(lambda: edit(firm, first, **values))
    own, other = ("deal.title", "customer.phone")[:: 1 if kind == "deal" else -1]
    watcher(firm, own, mode="off"), watcher(firm, other), watcher(outsider, own)

    assert count_statements(lambda: edit(firm, second, **values)) == without_the_trigger


def test_many_changes_take_as_many_statements_as_two(firm):
    watcher(firm, "owner.name", delay="1h")
    kim = firm.member("Kim")

    def hand_over(count):
        made = [firm.deal(owner=firm.owner, contact=firm.contact()) for _ in range(count)]
        edits = [(firm.actor, deal.pk, {"owner_id": kim.pk}) for deal in made]
        return count_statements(lambda: deals.update_all(edits))

    assert hand_over(2) == hand_over(6)
    assert firm.jobs() == ["queued"] * 8


@pytest.mark.parametrize(
    ("params", "name", "code"),
    [
        ({}, "field", "required"),
        ({"field": "deal.url"}, "field", "unknown_field"),
        ({"field": "customer.email"}, "field", "unknown_field"),
        ({"field": "deal.amount", "to": "much"}, "to", "type_mismatch"),
        ({"field": "deal.amount", "to": [1]}, "to", "invalid"),
        ({"field": "deal.amount", "from": 5, "to": "5.00"}, "to", "no_change"),
        ({"field": "deal.close_date", "from": "today"}, "from", "type_mismatch"),
        ({"field": "deal.custom.tier", "to": "C"}, "to", "unknown_choice"),
        ({"field": "stage.name", "to": "Limbo"}, "to", "unknown_choice"),
        ({"field": "owner.email", "from": "nobody@example.org"}, "from", "unknown_choice"),
    ],
)
def test_what_cannot_work_is_refused_by_name(firm, params, name, code):
    custom_fields.create(firm.actor, on="deal", name="tier", kind="choice", choices=["A", "B"])
    with pytest.raises(ValidationError) as refused:
        firm.rule(trigger="deal.changed", trigger_params=params)

    [(field, [error])] = refused.value.error_dict.items()
    assert (field, error.code) == (f"trigger_params.{name}", code)
    assert not firm.all(Rule)


def test_a_value_that_is_renamed_draws_a_warning(firm):
    rule = watcher(firm, "stage.name", {"to": "Offer"})
    assert cautions(rule) == []
    stages.update(firm.actor, firm.offer, name="Quote")

    assert [(c.code, c.message[:24]) for c in cautions(rule)] == [
        ("missing", "“Stage” is never “Offer”")
    ]


def test_the_sentence_names_the_field_and_its_values(firm):
    rule = watcher(firm, "deal.amount", {"from": 1500, "to": "20.5"})

    assert sentence(rule, None).startswith("When the deal's amount changes from “1500” to “20.5”,")
