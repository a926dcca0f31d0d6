import pytest

from firmspace.companies.configuration import configure
from firmspace.crm.services import contacts
from rules.admin.wording import trigger_phrase
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from tests.conftest import BERLIN
from tests.refusals import refused
from tests.rules.timers.samples import date_rule, sweep_at

pytestmark = pytest.mark.usefixtures("clock")


def birthdays(firm, offset_days=0, **params):
    params = {"yearly": True} | params
    return date_rule(firm, "customer.custom.born", offset_days, params, message="Congratulate")


def born(firm, day):
    return firm.contact(custom={"born": day})


def fired(clock, *days):
    return [sweep_at(clock, f"{day} 09:00") for day in days]


def test_29_february_is_the_28th_in_other_years(firm, clock):
    clock.set("2027-01-10")
    born(firm, "1980-02-29")
    rule = birthdays(firm)
    days = ["2027-02-27", "2027-02-28", "2027-03-01", "2028-02-28", "2028-02-29", "2029-02-28"]
    assert fired(clock, *days) == [0, 1, 0, 0, 1, 1]
    assert [item.happened_at for item in backtest(rule, 800).items] == [
        job.event.at for job in rule.jobs.order_by("pk")
    ]
    assert trigger_phrase(rule).endswith("(every year)")


def test_some_days_before_across_the_new_year(firm, clock):
    birthdays(firm, -7)
    born(firm, "1990-01-03")
    assert fired(clock, "2027-12-26", "2027-12-27", "2028-01-03", "2028-12-27") == [0, 1, 0, 1]


def test_a_date_ahead_begins_in_its_own_year(firm, clock):
    birthdays(firm)
    born(firm, "2033-03-02")
    born(firm, "9999-12-31")
    assert fired(clock, "2027-03-02", "2032-03-02", "2033-03-02", "2034-03-02") == [0, 0, 1, 1]


def test_entered_on_the_day_it_fires_once_and_a_day_late_next_year(firm, clock):
    birthdays(firm)
    clock.set("2027-03-02 15:00")
    today = born(firm, "1990-03-02")
    born(firm, "1990-03-01")
    assert sweep_at(clock, "2027-03-02 15:01") == 1
    contacts.update(firm.actor, today, custom={"born": "1991-03-02"})
    assert sweep_at(clock, "2027-03-02 15:02") == 0
    assert fired(clock, "2028-03-01", "2028-03-02") == [1, 1]


def test_no_edit_makes_all_birthdays_fire_at_once(firm, clock):
    born(firm, "1990-03-05")
    born(firm, "1990-08-01")
    rule = birthdays(firm)
    configure(firm.actor, timezone="Europe/Vienna")
    assert sweep_at(clock, "2027-03-01 10:00") == 0
    rule = firm.edit(rule, trigger_params=rule.trigger_params | {"offset_days": -7})
    assert sweep_at(clock, "2027-03-01 11:00") == 1  # the one that is four days away
    firm.edit(rule, trigger_params=rule.trigger_params | {"yearly": False})
    assert fired(clock, "2027-03-02", "2027-08-01") == [0, 0]


def test_predictions_name_the_next_anniversary(firm, clock):
    rule, contact = birthdays(firm), born(firm, "1990-03-02")
    fired(clock, "2027-03-02")
    [entry] = Forecast(firm.company, 400)[:9]
    assert entry.at == dry_run(rule, contact).due_at
    assert f"{entry.at.astimezone(BERLIN):%F %R}" == "2028-03-02 09:00"


def test_it_has_no_past_to_catch_up_on(firm):
    assert refused(birthdays, firm, include_past=True) == {"trigger_params.include_past": "yearly"}
