"""What the dry run, "why not?" and the deal's page say of a time rule."""

from datetime import timedelta

import pytest
from django.utils import timezone

from firmspace.companies.configuration import configure
from firmspace.crm.services import deals, tasks
from rules.engine.sweep import sweep
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.templatetags.simulation import work_ahead
from tests.rules.simulation.test_trials import trial
from tests.rules.timers.samples import date_rule, follower, idle_rule, sweep_at


def told(rule, deal):
    prediction = dry_run(rule, deal).prediction
    return prediction.verdict, prediction.code


def why(client, deal):
    return client.get(f"/deals/{deal.pk}/why-not/").text


@pytest.mark.parametrize(
    ("close_date", "stage", "expected"),
    [
        ("2027-03-10", "lead", ("act", "")),
        (None, "lead", ("no_job", "no_date")),
        ("2027-02-10", "lead", ("no_job", "time_passed")),
        ("2027-03-10", "won", ("no_job", "no_longer_true")),
    ],
)
def test_the_dry_run_acts_only_where_the_rule_will_start(firm, boss, close_date, stage, expected):
    deal, rule = firm.deal(stage=getattr(firm, stage), close_date=close_date), date_rule(firm)
    assert told(rule, deal) == expected
    page = trial(boss, rule, trial="dry_run", preview_deal=deal.pk).text
    assert ("Would act" in page) == (expected[0] == "act")


def test_the_dry_run_catches_up_as_the_rule_does_and_only_once(firm):
    deal = firm.deal(close_date="2027-02-10")
    rule = date_rule(firm, params={"include_past": True}, mode="off")
    assert told(rule, deal) == ("act", "")
    rule = firm.edit(rule, mode="live")
    assert told(rule, deal) == ("act", "")
    assert sweep()["succeeded"] == 1
    assert told(rule, deal) == ("no_job", "already_started")


def test_why_not_for_a_closed_deal(firm, clock, boss):
    date_rule(firm)
    deal = firm.move(firm.deal(close_date="2027-03-10"), firm.won)
    assert "The deal has been closed." in why(boss, deal) and "not come yet" not in why(boss, deal)
    sweep_at(clock, "2027-03-10 09:00")
    firm.move(deal, firm.offer)
    assert "9 Mar 2027, 09:00, the record was already closed" in why(boss, deal)


def test_why_not_for_a_time_that_has_passed(firm, clock, boss):
    early, off, late, none = (firm.deal() for _ in range(4))
    deals.update(firm.actor, early, close_date="2027-03-03")
    deals.update(firm.actor, off, close_date="2027-03-05")
    clock.set("2027-03-03 12:00")
    rule = date_rule(firm, mode="off")
    clock.set("2027-03-05 12:00")
    firm.edit(rule, mode="live")
    clock.set("2027-03-09 12:00")
    deals.update(firm.actor, late, close_date="2027-03-08")

    assert "the rule did not exist yet" in why(boss, early)
    assert "the rule was switched off" in why(boss, off)
    assert "had passed when the date was entered" in why(boss, late)
    assert "had passed when the record was created" in why(boss, firm.deal(close_date="2027-03-08"))
    assert "is not set" in why(boss, none)


def test_why_not_for_the_date_of_a_task(firm, clock, boss):
    date_rule(firm, "task.due_date")
    deal = firm.deal()
    assert "Nothing that belongs to this deal" in why(boss, deal)
    tasks.create(firm.actor, title="Measure", deal=deal, due_date="2027-03-03")
    assert "has not come yet: 2 Mar 2027, 09:00" in why(boss, deal)
    clock.advance(days=2)
    assert "starts with the next sweep" in why(boss, deal)


def test_the_deals_page_has_its_timers_and_their_next_steps(firm, boss):
    follower(firm, idle_rule(firm, name="Nudge"), delay="1d")
    date_rule(firm, "task.due_date", name="Due soon")
    deal, other = firm.deal(), firm.deal("Other", firm.won)
    tasks.create(firm.actor, title="Measure", deal=deal, due_date="2027-03-03")

    page = boss.get(deal.get_absolute_url()).text
    for text in ("Due soon", "2 Mar 2027, 09:00", "11 Mar 2027", "Only if “Nudge” acts first."):
        assert text in page
    assert "No job is waiting" in boss.get(other.get_absolute_url()).text


def test_a_date_is_listed_if_a_job_reopens_its_deal_in_time(firm):
    date_rule(firm)
    firm.rule(trigger="deal.lost", action="move_stage", params={"stage_id": firm.lead.pk})
    firm.deal(stage=firm.lost, close_date="2027-03-03")
    ahead = [entry.at - timezone.now() for entry in Forecast(firm.company, 7)[:9]]
    assert ahead == [timedelta(hours=1), timedelta(days=1)]


def test_a_deals_page_keeps_its_place_among_timers_of_one_moment(firm, clock, mailbox):
    configure(firm.actor, hourly_mails_per_rule=1)
    date_rule(firm, action="send_email")
    customers = (firm.contact(email=f"{name}@example.org") for name in "ab")
    both = [firm.deal(contact=customer, close_date="2027-03-10") for customer in customers]
    firm.company.refresh_from_db()
    whole = [bool(entry.waits_for) for entry in Forecast(firm.company, 30)[:9]]
    shown = [bool(entry.waits_for) for deal in both for entry in work_ahead(deal, 9)]
    assert shown == whole == [False, True]
