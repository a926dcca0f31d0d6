"""The fields that are counted: open tasks, days, and the customer's deals."""

from decimal import Decimal

import pytest

from firmspace.crm.models import Deal, Note, Task
from firmspace.crm.services import deals, notes, tasks
from firmspace.events.models import Change
from firmspace.runtime.daily.pruning import prune
from rules.engine.decision.facts.loading import load_facts
from rules.engine.sweep import sweep
from rules.language.placeholders import ACTIVITY
from rules.models import Job, Review
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.preview import situation_on
from rules.simulation.why_not.accounts import why_not
from tests.rules.engine.test_conditions import when

ALL = " ".join(f"{{{{ {path} }}}}" for path in ACTIVITY)
NO_TASK = when("deal.open_tasks", "eq", 0)


def notes_of(firm):
    return list(firm.all(Note).exclude(job_id=None).values_list("body", flat=True))


def test_they_are_read_when_the_job_acts_and_predicted_and_recalled_alike(firm, outsider, clock):
    rule = firm.rule(action="add_note", message=ALL, delay="5d")
    customer = firm.contact()
    firm.deal("Won", firm.won, contact=customer, amount=Decimal("1000.50"))
    firm.deal("Unpriced", firm.won, contact=customer)
    firm.deal("Lost", firm.lost, contact=customer, amount=7)
    firm.deal("Another's", firm.won, contact=firm.contact("Other"), amount=9)
    outsider.deal(contact=outsider.contact())
    deal, second = (firm.deal(contact=customer, amount=200) for _ in "12")
    clock.advance(days=1)
    firm.move(deal, firm.offer)
    clock.advance(days=2, hours=1)
    made = [tasks.create(firm.actor, title=title, deal=deal) for title in "abc"]
    tasks.update(firm.actor, made[0], done=True)
    expected = "2 5 2 2 1000.50"
    assert [entry.prediction.text for entry in Forecast(firm.company, 7)[:9]] == [expected]

    clock.advance(days=2, hours=23)
    sweep()
    assert notes_of(firm) == [expected]

    clock.advance(hours=1)
    tasks.delete(firm.actor, made[1])
    tasks.update(firm.actor, made[2], deal=second)
    tasks.update(firm.actor, made[0], done=False)
    notes.create(firm.actor, deal=deal, body="Called")
    firm.move(deal, firm.won)
    deals.delete(firm.actor, second)
    firm.deal("Later", contact=customer)
    assert situation_on(rule, deal).text() == "1 0 0 1 1200.50"
    assert [item.prediction.text for item in backtest(rule, 30).items] == [expected]


def test_without_a_deal_or_a_customer_they_are_empty(firm):
    firm.rule(action="add_note", delay="now", message="[{{ customer.open_deals }}]")
    firm.rule(delay="now", conditions=[when("customer.won_total", "lt", 5)])
    firm.deal(stage=firm.offer)
    assert (notes_of(firm), firm.tasks()) == (["[]"], [])


def test_a_job_counts_what_the_jobs_before_it_in_its_batch_have_done(firm, clock):
    for _ in "12":
        firm.rule(conditions=[NO_TASK])
    firm.rule(action="create_deal", params={"stage_id": firm.lead.pk})
    firm.rule(action="create_deal", params={"stage_id": firm.lead.pk})
    firm.rule(action="move_stage", params={"stage_id": firm.won.pk})
    firm.rule(trigger="deal.created", action="add_note", message=ALL, delay="2d")
    deal = firm.deal(stage=firm.offer, contact=firm.contact(), amount=50)
    clock.advance(days=2)
    foreseen = Forecast(firm.company, 7, deal_id=deal.pk)[5:6][0].prediction.text
    sweep()
    assert firm.tasks() == ["Follow up on Roof"]
    assert notes_of(firm) == [foreseen] == ["1 0 2 2 50.00"]


def test_a_backtest_counts_its_own_tasks_until_a_person_completed_the_real_ones(firm, clock):
    rule = firm.rule(conditions=[NO_TASK], delay="now")
    deal = firm.deal(stage=firm.offer)
    for is_done in (False, True):
        clock.advance(hours=1)
        tasks.update(firm.actor, firm.all(Task).get(), done=is_done)
        clock.advance(hours=1)
        firm.move(firm.move(deal, firm.lead), firm.offer)
    clock.advance(hours=1)

    verdicts = [item.prediction.verdict for item in backtest(rule, 30).items]
    assert len(firm.tasks()) == verdicts.count("act") == 2
    [account] = why_not(deal, [rule])
    assert account.answers[2].values == [
        "Number of open tasks is “0”: not true, with the value “1”."
    ]
    assert dry_run(rule, deal).prediction.verdict == "no_job"


def test_days_in_the_stage_outlast_the_history(firm, clock, settings):
    rule = firm.rule(trigger="deal.created", message="{{ deal.days_in_stage }}", mode="off")
    deal, gone = firm.deal(), firm.deal()
    clock.advance(days=10)
    for each in (deal, gone):
        firm.move(each, firm.offer)
    deals.delete(firm.actor, gone)
    clock.advance(days=settings.HISTORY_DAYS + 1, hours=2)
    prune(firm.company)
    assert not firm.all(Change).exists()
    assert situation_on(rule, deal).text() == str(settings.HISTORY_DAYS + 1)
    assert situation_on(rule, firm.move(deal, firm.lead)).text() == "0"


def test_an_approval_shows_what_its_text_has_counted(firm):
    firm.rule(mode="review", delay="now", message="{{ customer.won_total|money }}")
    firm.deal(stage=firm.offer, contact=firm.contact())
    data = firm.all(Review).get().data
    assert Decimal(data["customer.won_total"]) == 0 and "deal.open_tasks" not in data


@pytest.mark.parametrize("count", [1, 30])
def test_they_cost_the_same_queries_for_any_batch_and_none_unless_read(
    firm, count, django_assert_num_queries
):
    rule = firm.rule(action="notify")
    drafts = [Deal(title="Roof", stage=firm.offer, contact=firm.contact()) for _ in range(count)]
    deals.create_all([(firm.actor, draft) for draft in drafts])
    pairs = [(rule, job.event) for job in firm.all(Job)]
    for rule.message, queries in (("Hello", 3), ("{{ deal.open_tasks }}", 4), (ALL, 10)):
        with django_assert_num_queries(queries):
            load_facts(pairs)
