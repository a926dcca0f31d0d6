"""The simulations, each compared with what the engine does."""

from dataclasses import replace

import pytest

from firmspace.events.models import Change
from rules.authoring.service import rules
from rules.engine.sweep import drain
from rules.models import Job
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.preview import situation_on
from rules.simulation.why_not.accounts import why_not
from tests.firm import Firm
from tests.rules.hearing.samples import SAYS, button, edit, mover, watcher


@pytest.fixture
def firm(transactional_db, clock):
    return Firm("acme")


def work_for(clock, hours):
    for _ in range(hours):
        clock.advance(hours=1)
        drain()


def test_the_forecast_follows_announced_writes_to_the_end_of_a_circle(firm, clock):
    kim = firm.member("Kim")
    mover(firm, firm.lead, firm.offer, delay="1h"), mover(firm, firm.offer, firm.lead, delay="2h")
    people = {"action": "assign_owner", "params": {"user_ids": [kim.pk]}, "message": ""}
    firm.rule(name="Assign", announce=True, **people)
    watcher(firm, "owner.name", delay="1h", message=f"{SAYS} for {{{{ customer.name }}}}")
    watcher(firm, "stage.name", {"to": "Lead"}, frequency="once")
    deal = firm.deal(contact=firm.contact())
    entries = Forecast(firm.company, 7)[:50]
    for_the_deal = Forecast(firm.company, 7, deal_id=deal.pk)[:50]
    work_for(clock, 12)

    fates = {"succeeded": "act", "skipped": "skip", "failed": "fail"}
    real = sorted((job.ended_at, job.rule_id, fates[job.status]) for job in firm.all(Job))
    for predicted in (entries, for_the_deal):
        assert sorted((e.at, e.job.rule_id, e.prediction.verdict) for e in predicted) == real
    assert ("error", "chain_too_deep") in firm.journal()
    assert sorted(filter(None, (e.prediction.text for e in entries))) == sorted(firm.tasks())
    assert "> Kim for Sample Customer" in firm.tasks()
    assert entries[1].depends_on == "Only if “To Offer” acts first."


def test_the_forecast_says_what_it_does_not_follow(owner_client, firm):
    firm.rule(announce=True), firm.rule(name="Tell", trigger="task.created", action="notify")
    firm.deal(stage=firm.offer)

    assert "whose jobs are not predicted: Tell." in owner_client.get("/upcoming/").text


@pytest.mark.parametrize(
    ("field", "wanted"),
    [("deal.amount", {}), ("owner.name", {"to": "Kim"}), ("customer.custom.tier", {"from": "A"})],
)
def test_a_backtest_finds_changes_from_before_the_rule(firm, outsider, clock, field, wanted):
    """Two companies have one history, and only the outsider has the rule during it."""
    text = f"{SAYS} {{{{ customer.name }}}}"
    histories = []
    for each in (firm, outsider):
        contact, kim = each.contact(custom={"tier": "A"}), each.member("Kim")
        histories.append((each, each.deal(stage=each.won, amount=1, contact=contact), contact, kim))
    watcher(outsider, field, wanted, delay="2h", message=text)
    for number, (hours, is_heard) in enumerate([(1, 1), (3, 1), (3, 1), (3, 0), (3, 1), (1, 1)]):
        for each, deal, _contact, kim in histories:
            actor = replace(each.actor, publishes=bool(is_heard))
            edit(each, deal, actor, amount=number + 2, owner=[kim, None][number % 2])
        clock.advance(seconds=1)
        for each, _deal, contact, _kim in histories:
            actor = replace(each.actor, publishes=bool(is_heard))
            edit(each, contact, actor, name=f"Sam {number}", custom={"tier": "BA"[number % 2]})
        work_for(clock, hours)
    params = {"trigger_params": {"field": field, **wanted}, "message": text, "delay": "2h"}
    trigger = outsider.all(Job).first().rule.trigger
    draft = rules.validate(
        firm.actor, None, name="Draft", trigger=trigger, action="create_task", **params
    )
    items = [item for item in backtest(draft).items if item.due_at]

    fates = {"succeeded": "act", "skipped": "skip", "queued": "wait"}
    real = [(job.due_at, fates[job.status]) for job in outsider.all(Job)]
    assert [(item.due_at, item.prediction.verdict) for item in items] == real
    assert (
        [item.prediction.text for item in items if item.prediction.text] == outsider.tasks() != []
    )


def test_a_backtest_says_what_it_cannot_know_of_older_changes(firm):
    edit(firm, firm.deal(amount=1), amount=2)
    rule = watcher(firm, "deal.amount")
    assert "0.1.0" not in str(backtest(rule).unknowns)
    firm.all(Change).update(announced=None)

    assert backtest(rule).matched == 1 and "0.1.0" in str(backtest(rule).unknowns)


def test_a_manual_rules_backtest_replays_its_own_starts(api, firm):
    rule, other, deal = button(firm), button(firm), firm.deal()
    for each in (rule, other):
        api.post("jobs", {"rule_id": each.pk, "deal_id": deal.pk, "fingerprint": "1"})

    assert [item.prediction.text for item in backtest(rule).items] == ["Follow up on Roof"]
    assert dry_run(rule, deal).prediction.text == "Follow up on Roof"


def test_a_trial_supposes_the_fields_last_change(api, firm):
    deal = edit(firm, firm.deal(amount=100), amount=2000)
    sized = "{% if change.after > 300 %}{{ change.before|money }}{% endif %}"
    any_change, other = watcher(firm, "deal.amount", message=sized), {"from": "5", "to": "7"}
    narrow = watcher(firm, "deal.amount", other)

    assert dry_run(any_change, deal).prediction.text == "€100.00"
    [failed] = [check for check in dry_run(narrow, deal).checks if not check.passed]
    assert "New value: “2000”, and the rule asks for “7”." in failed.details
    assert situation_on(narrow, deal).text() == "5.00 > 7.00"
    for rule in (any_change, narrow):
        api.post("jobs", {"rule_id": rule.pk, "deal_id": deal.pk, "fingerprint": "1"})
    assert firm.journal() == [("ok", ""), ("skipped", "other_value")]


def test_why_not_accounts_for_every_change(firm, clock):
    contact = firm.contact()
    deal = firm.deal(amount=1, contact=contact)

    def change(amount, **actor):
        clock.advance(minutes=1)
        edit(firm, deal, replace(firm.actor, **actor), amount=amount)
        clock.advance(minutes=1)

    change(2)
    rule, phone = watcher(firm, "deal.amount", {"to": 9}), watcher(firm, "customer.phone")
    (
        change(3),
        change(4, publishes=False),
        change(5, publishes=False, job_id=1, user=None),
        change(9),
    )
    firm.edit(rule, mode="off"), change(6), edit(firm, contact, phone="1")
    amounts, phones = why_not(deal, [rule, phone])

    assert [answer.reason[:32] for answer in reversed(amounts.answers)] == [
        "The rule did not exist yet.",
        "The rule waits for a change betw",
        "An import did this, without sett",
        "A rule did this, and it did not ",
        "Created the task “5.00 > 9.00” f",
        "The rule was switched off.",
    ]
    assert amounts.answers[0].happened == "Deal's amount changed from “9” to “6”"
    assert [answer.job.status for answer in phones.answers] == ["succeeded"]


def test_the_forecast_follows_a_write_to_the_customer(firm, clock):
    params = {"values": {"customer.custom.tier": "A", "deal.amount": "5"}}
    firm.rule(action="set_fields", params=params, message="", announce=True)
    watcher(firm, "customer.custom.tier", {"to": "A"}, message="{{ customer.name }} is an A")
    watcher(firm, "deal.amount")
    contact = firm.contact()
    for amount in (5, 4):
        firm.deal(stage=firm.offer, contact=contact, amount=amount)
    entries = [entry for entry in Forecast(firm.company, 7)[:50] if entry.depends_on]
    work_for(clock, 1)

    assert [entry.prediction.text for entry in entries] == firm.tasks()
    assert firm.tasks() == ["Sample Customer is an A", "4.00 > 5.00"]
