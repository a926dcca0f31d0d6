"""An opt-out is the address's, whichever record it was noted on."""

import csv

import pytest

from firmspace.mail.suppression.service import add
from rules.engine.sweep import drain
from rules.simulation.backtest import backtest

WANTS_MAIL = [{"field": "customer.email_opt_out", "op": "eq", "value": False}]


@pytest.fixture
def customers(firm):
    firm.contact("Sam at work", email="sam@example.org", email_opt_out=True)
    add(firm.actor, email="kim@example.org")
    add(firm.actor, email="ina@example.org", reason="bounce")
    return [firm.contact(name, email=f"{name}@example.org") for name in ("Sam", "Kim", "Ina")]


@pytest.mark.parametrize("delay", ["now", "1h"])
def test_a_condition_sees_it(firm, clock, customers, delay):
    rule = firm.rule(conditions=WANTS_MAIL, delay=delay)
    for customer in customers:
        firm.deal(customer.name, firm.offer, contact=customer)
    clock.advance(hours=2)
    drain()

    assert firm.tasks() == ["Follow up on Ina"]
    assert backtest(rule).matched == 1


@pytest.mark.parametrize("kind", ["contacts", "deals"])
def test_an_export_shows_it(firm, owner_client, customers, kind):
    for customer in customers:
        firm.deal(contact=customer)
    rows = list(csv.reader(owner_client.get(f"/import/export/{kind}/").text.splitlines()))

    assert ["true" in row for row in rows[-3:]] == [True, True, False]
