"""What began a sequence happens again while a later step waits."""

import pytest

from firmspace.billing.services import payments
from firmspace.crm.services import tasks
from rules.engine.sweep import sweep
from rules.simulation.backtest import backtest
from rules.simulation.forecast import Forecast
from tests.rules.simulation.test_trials import invoice_for
from tests.rules.timers.samples import follower

pytestmark = pytest.mark.usefixtures("clock")


def pass_days(clock, days):
    for _ in range(days * 4):
        clock.advance(hours=6)
        sweep()


def return_to(firm, stage):
    deal = firm.deal(stage=stage)
    return lambda: (firm.move(deal, firm.lead), firm.move(deal, stage))


def complete_again(firm):
    task = tasks.create(firm.actor, title="Call")
    tasks.update(firm.actor, task, done=True)
    return lambda: [tasks.update(firm.actor, task, done=done) for done in (False, True)]


def pay_again(firm):
    invoice = invoice_for(firm, firm.deal(contact=firm.contact()))
    paid = payments.create(firm.actor, document=invoice, amount=100)
    return lambda: (
        payments.delete(firm.actor, paid),
        payments.create(firm.actor, document=invoice, amount=100),
    )


REPEATS = {
    "deal.stage_entered": lambda firm: return_to(firm, firm.offer),
    "deal.won": lambda firm: return_to(firm, firm.won),
    "task.completed": complete_again,
    "invoice.paid": pay_again,
}


def statuses(rule):
    return list(rule.jobs.order_by("pk").values_list("status", flat=True))


@pytest.mark.parametrize("first_delay", ["6h", "2d"], ids=["overtaken", "on its way"])
@pytest.mark.parametrize("trigger", REPEATS)
def test_the_second_step_acts_once(firm, clock, trigger, first_delay):
    second = follower(firm, firm.rule(trigger=trigger, delay=first_delay), delay="3d")
    again = REPEATS[trigger](firm)
    pass_days(clock, 3 if first_delay == "6h" else 4)
    again()
    foreseen = [entry.prediction.verdict for entry in Forecast(firm.company, 9, second.pk)[:9]]
    pass_days(clock, 5)

    assert statuses(second) == ["skipped", "succeeded"]
    assert foreseen == [item.prediction.verdict for item in backtest(second).items]
    assert foreseen == ["skip", "act"]


def test_the_third_step_acts_once(firm, clock):
    third = follower(firm, follower(firm, firm.rule(delay="1d")), delay="1d")
    again = return_to(firm, firm.offer)
    pass_days(clock, 1)
    clock.advance(hours=6)
    again()
    pass_days(clock, 2)
    assert statuses(third) == ["skipped", "succeeded"]


@pytest.mark.parametrize("first_delay", ["now", "2d"])
def test_a_step_goes_on_if_the_first_rule_may_not_act_again(firm, clock, first_delay):
    second = follower(firm, firm.rule(delay=first_delay, frequency="once"), delay="3d")
    again = return_to(firm, firm.offer)
    pass_days(clock, 2 if first_delay == "now" else 4)
    again()
    pass_days(clock, 3)
    assert statuses(second) == ["succeeded"]


@pytest.mark.parametrize(("in_offer", "acts"), [(False, 3), (True, 1)])
def test_a_sequence_for_any_stage_repeats_until_a_step_names_one(firm, clock, in_offer, acts):
    first = firm.rule(stage=None, delay="now")
    second = follower(firm, first, delay="1d", stage=firm.offer if in_offer else None)
    return_to(firm, firm.offer)()
    pass_days(clock, 1)
    assert statuses(second).count("succeeded") == acts


def test_a_job_that_was_asked_for_replaces_no_step(firm, clock, api):
    first = firm.rule(delay="now")
    second, deal = follower(firm, first, delay="1d"), firm.deal(stage=firm.offer)
    api.create("jobs", rule_id=first.pk, deal_id=deal.pk, fingerprint="again")
    pass_days(clock, 1)
    assert statuses(second) == ["succeeded", "succeeded"]
