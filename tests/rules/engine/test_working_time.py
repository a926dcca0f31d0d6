"""Delays in working hours and working days."""

from datetime import datetime, time

import pytest

from firmspace.companies.configuration import configure
from firmspace.companies.models import Company
from firmspace.crm.models import Notification
from firmspace.crm.services import tasks
from rules.authoring import waiting
from rules.authoring.recipes import RECIPES
from rules.engine.decision.timing import due_time
from rules.engine.queue import transitions
from rules.engine.sweep import sweep
from rules.models import Job, Rule
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from tests.api.client import Api

at = datetime.fromisoformat
ALL_WEEK = {"working_days": [1, 2, 3, 4, 5, 6, 7], "work_starts": time(0), "work_ends": time(0)}
ONE_MINUTE = {"working_days": [1], "work_ends": time(9, 1)}


@pytest.mark.parametrize(
    ("settings", "happened", "delay", "due"),
    [
        ({}, "2027-03-01 10:00+01", "4wh", "2027-03-01 14:00+01"),
        ({}, "2027-03-01 06:00+01", "4wh", "2027-03-01 13:00+01"),
        ({}, "2027-03-01 13:00+01", "4wh", "2027-03-02 09:00+01"),
        ({}, "2027-03-01 15:30+01", "20wh", "2027-03-04 11:30+01"),
        ({}, "2027-03-05 15:00+01", "2wd", "2027-03-09 15:00+01"),
        ({}, "2027-03-06 15:00+01", "1wd", "2027-03-09 09:00+01"),
        ({"work_ends": time(12)}, "2027-03-01 10:00+01", "1wd", "2027-03-02 10:00+01"),
        ({"country": "DE"}, "2027-05-14 15:00+02", "4wh", "2027-05-18 11:00+02"),  # Whit Monday
        ({"country": "DE"}, "2027-03-25 15:00+01", "1wd", "2027-03-30 15:00+02"),  # Easter
        (ALL_WEEK, "2027-03-28 01:00+01", "4wh", "2027-03-28 06:00+02"),
        (ONE_MINUTE, "2027-03-01 09:00+01", "9999wh", "2037-02-26 09:00+01"),
    ],
)
def test_only_the_time_at_work_counts(settings, happened, delay, due):
    company = Company(timezone="Europe/Berlin", **settings)
    assert due_time(Rule(delay=delay), at(happened), company) == at(due)


def test_the_engine_and_the_simulations_wait_over_a_holiday(firm, clock):
    configure(firm.actor, country="DE")
    firm.company.refresh_from_db()
    clock.set("2027-05-14 15:00")
    rule, tuesday = firm.rule(delay="4wh"), at("2027-05-18 11:00+02")
    deal = firm.deal(stage=firm.offer)
    assert dry_run(rule, deal).due_at == Forecast(firm.company, 7)[:1][0].at == tuesday
    for moment, count in (("2027-05-18 10:59", 0), ("2027-05-18 11:00", 1)):
        clock.set(moment)
        sweep()
        assert len(firm.tasks()) == count
    assert [(i.due_at, i.prediction.verdict) for i in backtest(rule, 30).items] == [
        (tuesday, "act")
    ]


def test_waiting_jobs_follow_new_hours_with_the_delay_that_they_have(firm, outsider, clock):
    clock.set("2027-05-14 15:00")
    plain, kept, recomputed, postponed = (firm.rule(delay=d) for d in ("3d", "4wh", "1h", "4wh"))
    outsider.rule(delay="4wh")
    for each in (firm, outsider):
        each.deal(stage=each.offer)
    clock.advance(minutes=1)
    waiting.save(firm.actor, kept, {"delay": "9d"}, "keep")
    waiting.save(firm.actor, recomputed, {"delay": "1wd"}, "recompute")
    transitions.postpone(postponed.jobs.all(), at("2027-05-20 08:00+02"))

    def times():
        jobs = (rule.jobs.get() for rule in (plain, kept, recomputed, postponed))
        return [f"{job.run_at.astimezone(firm.company.zone):%a %H:%M}" for job in jobs]

    assert times() == ["Mon 15:00", "Mon 11:00", "Mon 15:00", "Thu 08:00"]
    Api(firm).patch("company", {"country": "DE"})
    assert times() == ["Mon 15:00", "Tue 11:00", "Tue 15:00", "Thu 08:00"]
    configure(firm.actor, work_ends=time(20))
    assert times() == ["Mon 15:00", "Fri 19:00", "Tue 15:00", "Thu 08:00"]
    assert outsider.all(Job).get().run_at == at("2027-05-17 11:00+02")


def test_the_recipe_reminds_only_of_what_is_unanswered_after_four_working_hours(firm, clock):
    recipe = RECIPES["answer-in-time"]
    first = firm.rule(delay="now", **recipe.values(firm.company))
    firm.rule(**recipe.values(firm.company, 1, first.pk))
    clock.set("2027-03-05 15:00")
    firm.deal("Forgotten")
    tasks.update(firm.actor, firm.deal("Answered").tasks.get(), done=True)
    for moment, count in (("2027-03-08 10:59", 0), ("2027-03-08 11:00", 1)):
        clock.set(moment)
        sweep()
        assert firm.all(Notification).count() == count
    assert firm.all(Notification).get().body.startswith("Forgotten")
