from datetime import datetime, time

import pytest

from firmspace.companies.configuration import configure
from firmspace.companies.models import Company
from rules.engine.decision.timing import due_time
from rules.engine.sweep import drain
from rules.models import Attempt, Job, Rule
from tests.refusals import refused
from tests.rules.outside import hook_rule

BAVARIA, BERLIN = {"country": "DE", "state": "BY"}, {"country": "DE", "state": "BE"}
NIGHTS = {"working_days": [7], "work_starts": time(2, 30), "work_ends": time(6)}


@pytest.mark.parametrize(
    ("settings", "happened", "delay", "due"),
    [
        ({}, "2027-03-01 10:00+01", "45m", "2027-03-01 10:45+01"),
        ({}, "2027-03-01 08:59+01", "now", "2027-03-01 09:00+01"),
        ({}, "2027-03-01 16:00+01", "1h", "2027-03-02 09:00+01"),
        ({}, "2027-03-05 10:00+01", "1d", "2027-03-08 09:00+01"),
        ({"work_ends": time(0)}, "2027-03-01 23:59+01", "now", "2027-03-01 23:59+01"),
        # Clock changes
        ({}, "2027-03-26 18:00+01", "now", "2027-03-29 09:00+02"),
        ({}, "2027-10-29 18:00+02", "now", "2027-11-01 09:00+01"),
        ({}, "2027-03-26 16:30+01", "3d", "2027-03-29 16:30+02"),
        ({}, "2027-03-26 16:30+01", "72h", "2027-03-30 09:00+02"),
        (NIGHTS, "2027-03-28 01:00+01", "now", "2027-03-28 03:30+02"),
        (NIGHTS, "2027-10-31 02:10+02", "now", "2027-10-31 02:30+02"),
        (NIGHTS, "2027-10-31 02:10+01", "now", "2027-10-31 02:10+01"),
        # Holidays
        (BERLIN, "2027-03-25 17:00+01", "now", "2027-03-30 09:00+02"),
        (BERLIN, "2027-03-05 10:00+01", "3d", "2027-03-09 09:00+01"),
        (BAVARIA, "2027-03-05 10:00+01", "3d", "2027-03-08 10:00+01"),
        (BAVARIA, "2027-10-29 18:00+02", "now", "2027-11-02 09:00+01"),
        ({"country": "DE"}, "2027-01-06 10:00+01", "now", "2027-01-06 10:00+01"),
        ({"country": "DE", "state": "Bayern"}, "2027-01-06 10:00+01", "now", "2027-01-07 09:00+01"),
        # Ends of months and years
        ({}, "2027-01-29 10:00+01", "30d", "2027-03-01 09:00+01"),
        ({}, "2028-02-28 17:00+01", "now", "2028-02-29 09:00+01"),
        (BERLIN, "2026-12-31 17:00+01", "now", "2027-01-04 09:00+01"),
        ({"timezone": "Pacific/Auckland"}, "2027-02-28 21:00+00", "now", "2027-03-01 10:00+13"),
    ],
)
def test_due_times(settings, happened, delay, due):
    rule, moment = Rule(delay=delay, working_hours=True), datetime.fromisoformat
    assert due_time(rule, moment(happened), Company(**settings)) == moment(due)


def test_an_immediate_rule_waits_for_the_morning(firm, clock):
    firm.rule(delay="now", working_hours=True)
    clock.set("2027-03-05 17:00")
    firm.deal(stage=firm.offer)
    assert firm.all(Job).get().due_at == datetime.fromisoformat("2027-03-08 09:00+01")
    assert firm.tasks() == []


def test_late_jobs_wait_too_and_hold_up_no_others(firm, endpoint, receiver, clock):
    firm.rule(working_hours=True)
    hook_rule(firm, endpoint, delay="1h", working_hours=True)
    firm.rule(delay="2h", action="notify")
    firm.deals(26, firm.offer)
    clock.set("2027-03-01 22:00")
    drain()
    assert (firm.tasks(), receiver.messages()) == ([], [])
    assert firm.jobs().count("succeeded") == firm.all(Attempt).count() == 26

    clock.set("2027-03-02 09:00")
    drain()
    assert len(firm.tasks()) == len(receiver.messages()) == 26


def test_bad_settings_are_refused_by_name(firm):
    for values, errors in [
        ({"working_days": []}, {"working_days": "empty_working_week"}),
        ({"working_days": [0]}, {"working_days": "invalid"}),
        ({"work_ends": time(9)}, {"work_ends": "empty_working_day"}),
        ({"country": "XX"}, {"country": "unknown_country"}),
        ({"state": "BY"}, {"country": "required"}),
        ({"country": "AT", "state": "BY"}, {"state": "unknown_state"}),
    ]:
        assert refused(configure, firm.actor, **values) == errors
