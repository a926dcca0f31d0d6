"""The reason for a skip says what is so."""

import pytest
from django.utils import timezone

from firmspace.crm.services import contacts, deals
from journal.models import Line
from rules.engine.sweep import sweep
from tests.rules.simulation.histories import BIG, NO_REPLY


def reasons(firm, clock):
    clock.advance(hours=1)
    sweep()
    return list(firm.all(Line).filter(status="skipped").values_list("code", "message"))


def test_the_rules_stage_was_edited(firm, clock):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    firm.edit(rule, stage=firm.negotiation)
    assert reasons(firm, clock) == [("left_stage", "The rule has been changed to another stage.")]


def test_the_deal_came_back(firm, clock):
    firm.rule()
    firm.move(firm.move(firm.deal(stage=firm.offer), firm.lead), firm.offer)
    [(_code, message)] = reasons(firm, clock)
    assert "come back" in message


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        (NO_REPLY, "The customer has replied in the meantime."),
        (NO_REPLY | {"op": "ne", "value": False}, "The customer has replied in the meantime."),
        (NO_REPLY | {"field": "customer.email_opt_out", "value": "no"}, "wants no e-mail."),
        (BIG, "It requires: the deal's amount is more than"),
        ({"any": [NO_REPLY, BIG]}, "It requires: the customer has not replied since or"),
    ],
)
def test_a_condition_no_longer_holds(firm, clock, condition, reason):
    firm.rule(conditions=[condition])
    deal = firm.deal(stage=firm.offer, amount=9000, contact=firm.contact())
    clock.advance(minutes=1)
    contacts.update(firm.actor, deal.contact, last_replied_at=timezone.now(), email_opt_out=True)
    deals.update(firm.actor, deal, amount=1)
    [(code, message)] = reasons(firm, clock)
    assert code == "no_longer_true" and reason in message
