from datetime import datetime
from itertools import islice

import pytest

from firmspace.companies.configuration import configure
from firmspace.crm.models import Deal
from firmspace.crm.services import tasks
from firmspace.events.models import Event
from firmspace.runtime.daily.pruning import prune
from rules.engine.enqueue import rounds
from rules.engine.enqueue.timers import run_timers
from rules.engine.sweep import drain, sweep, tick
from rules.models import Incident, Job, Timer
from rules.triggers.timetable import scopes
from rules.triggers.timetable.times import RuleTimetable
from tests.billing import draft, issued, pay
from tests.conftest import BERLIN
from tests.rules.timers.samples import follower, sweep_at
from tests.rules.timetables.samples import scheduled

pytestmark = pytest.mark.usefixtures("clock")
DAILY, DEALS = {"every": "day", "on": []}, {"over": "deals"}


@pytest.mark.parametrize(
    ("params", "since", "expected"),
    [
        ({"every": "month", "on": [31]}, "2027-01-01", "01-31 08, 02-28 08, 03-31 07, 04-30 07"),
        ({"every": "month", "on": [30, -1]}, "2028-02-01", "02-29 08, 03-30 07, 03-31 07"),
        ({"every": "month"}, "2027-12-01T09:00", "01-01 08, 02-01 08"),
        ({"every": "week", "on": [5, 7]}, "2027-03-25", "03-26 08, 03-28 07, 04-02 07"),
        ({"every": "day", "at": "02:00"}, "2027-03-27", "03-27 01, 03-28 01, 03-29 00"),  # skipped
        ({"every": "day", "at": "02:00"}, "2027-10-30", "10-30 00, 10-31 00, 11-01 01"),  # repeated
    ],
)
def test_the_days_and_hours_in_utc(params, since, expected):
    timetable, start = (
        RuleTimetable.of(params),
        datetime.fromisoformat(since).replace(tzinfo=BERLIN),
    )
    times = list(islice(timetable.after(start, BERLIN), expected.count(",") + 1))
    assert ", ".join(f"{at:%m-%d %H}" for at in times) == expected
    assert [timetable.latest(at, BERLIN) for at in times] == times


def test_the_31st_is_each_months_last_day(firm, clock):
    scheduled(firm, {"every": "month", "on": [31]})
    days = ["03-30", "03-31", "04-29", "04-30", "05-01", "05-30", "05-31"]
    assert [sweep_at(clock, f"2027-{day} 08:00") for day in days] == [0, 1, 0, 1, 0, 0, 1]


def test_each_record_that_fits_gets_a_job_and_the_others_leave_nothing(firm, outsider, clock):
    for title, stage, amount in [("A", firm.lead, 9), ("Small", firm.lead, 1), ("W", firm.won, 9)]:
        firm.deal(title, stage, amount=amount)
    outsider.deal(amount=9)
    scheduled(firm, DEALS, conditions=[{"field": "deal.amount", "op": "gt", "value": "5"}])
    scheduled(firm, DEALS, stage=firm.won, message="Won {{ deal.title }}")

    assert sweep_at(clock, "2027-03-08 07:59") == 0
    assert sweep_at(clock, "2027-03-08 08:00") == 2
    assert sweep_at(clock, "2027-03-14 08:00") == 0
    assert firm.tasks() == ["Weekly A", "Won W"]
    assert firm.all(Event).filter(type="schedule").count() == 2


def test_tasks_invoices_and_contacts(firm, clock):
    tasks.create(firm.actor, title="Open")
    tasks.create(firm.actor, title="Done", done=True)
    unpaid = issued(firm)
    pay(firm, issued(firm, contact=unpaid.contact), 1000)
    draft(firm, contact=unpaid.contact)
    issued(firm, "quote", contact=unpaid.contact)
    texts = {"tasks": "task.title", "invoices": "document.number", "contacts": "customer.name"}
    for over, path in texts.items():
        scheduled(firm, {"over": over}, message=f"On {{{{ {path} }}}}")

    sweep_at(clock, "2027-03-08 08:00")
    assert firm.tasks()[2:] == ["On Open", f"On {unpaid.number}", "On Sample Customer"]


def test_a_record_that_has_left_the_scope_is_skipped(firm, clock):
    deal = firm.deal()
    scheduled(firm, DEALS, delay="1h")
    sweep_at(clock, "2027-03-08 08:00")
    firm.move(deal, firm.lost)
    assert sweep_at(clock, "2027-03-08 09:00") == 0
    assert firm.journal() == [("skipped", "no_longer_true")]


def test_a_round_that_breaks_off_goes_on_where_it_was(firm, clock, monkeypatch):
    monkeypatch.setattr(rounds, "CHUNK", 2)
    firm.deals(6)
    rule = scheduled(firm, DEALS)
    clock.set("2027-03-08 08:00")
    run_timers(to_the_end=False)
    with monkeypatch.context() as broken:
        broken.setattr(Timer, "save", lambda timer: 1 / 0)  # after the chunk's jobs are stored
        run_timers()
    assert len(firm.jobs()) == 2
    firm.edit(rule, trigger_params=rule.trigger_params | {"on": [2]})
    drain()
    assert sorted(firm.tasks()) == [f"Weekly Deal {n}" for n in range(6)]


def test_a_round_does_not_meet_the_deals_that_it_creates(firm, clock, monkeypatch):
    monkeypatch.setattr(rounds, "CHUNK", 1)
    firm.deals(3)
    scheduled(firm, DEALS, action="create_deal", params={"stage_id": firm.lead.pk})
    clock.set("2027-03-08 08:00")
    for _ in range(8):
        tick(lambda lane: None)
    assert firm.all(Deal).count() == 6


def test_one_round_a_day_whatever_is_edited_or_pruned(firm, clock, settings):
    rule = scheduled(firm)
    assert sweep_at(clock, "2027-03-08 08:00") == 1
    settings.HISTORY_DAYS = 0
    clock.advance(minutes=1)
    assert prune(firm.company)["jobs"] == 1
    firm.edit(rule, trigger_params=rule.trigger_params | {"at": "10:00"})
    assert sweep_at(clock, "2027-03-08 10:00") == 0
    assert sweep_at(clock, "2027-03-15 10:00") == 1


@pytest.mark.parametrize(("mode", "made_up_for"), [("paused", 1), ("off", 0)])
def test_a_pause_is_like_downtime_and_off_makes_up_for_nothing(firm, clock, mode, made_up_for):
    rule = firm.edit(scheduled(firm), mode=mode)
    for day in (8, 15, 22):
        sweep_at(clock, f"2027-03-{day:02} 09:00")
    assert firm.jobs() == []
    firm.edit(rule, mode="live")
    assert sweep()["succeeded"] == made_up_for
    assert sweep_at(clock, "2027-03-29 08:00") == 1


def test_the_weekends_jobs_give_way_to_mondays(firm, clock):
    scheduled(firm, DAILY, working_hours=True)
    for day in ("06", "07", "08"):
        sweep_at(clock, f"2027-03-{day} 08:00")
    assert sweep_at(clock, "2027-03-08 09:00") == 1
    assert firm.jobs() == ["skipped", "skipped", "succeeded"]


def test_a_delay_that_is_longer_than_the_interval_loses_nothing(firm, clock):
    scheduled(firm, DAILY, delay="3d")
    assert [sweep_at(clock, f"2027-03-0{day} 08:00") for day in range(2, 7)] == [0, 0, 0, 1, 1]


def test_eight_stays_eight_in_another_zone(firm, clock):
    scheduled(firm)
    configure(firm.actor, timezone="America/New_York")
    assert sweep_at(clock, "2027-03-08 13:59") == 0
    assert sweep_at(clock, "2027-03-08 14:00") == 1


def test_too_many_records_start_nothing_and_open_an_incident(firm, clock, monkeypatch):
    monkeypatch.setattr(scopes, "MOST_RECORDS", 2)
    firm.deals(2)
    rule = scheduled(firm, DEALS, conditions=[{"field": "deal.title", "op": "not_empty"}])
    assert sweep_at(clock, "2027-03-08 08:00") == 2
    firm.deal()
    assert sweep_at(clock, "2027-03-15 08:00") == 0
    assert firm.journal()[2:] == [("error", "too_many_records")]
    assert firm.all(Incident).count() == 1
    assert firm.edit(rule, mode="paused").mode == "paused"


def test_a_step_follows_each_job(firm, clock):
    firm.deal()
    follower(firm, scheduled(firm, DEALS), delay="8d")
    for day in ("08", "15", "16"):
        sweep_at(clock, f"2027-03-{day} 08:00")
    assert firm.tasks() == ["Weekly Roof", "Weekly Roof", "Next for Roof"]


def test_a_job_of_other_records_is_skipped(firm, clock):
    firm.deal()
    rule = scheduled(firm, DEALS, delay="1h")
    sweep_at(clock, "2027-03-08 08:00")
    firm.edit(rule, trigger_params=rule.trigger_params | {"digest": True})
    sweep_at(clock, "2027-03-08 09:00")
    assert firm.all(Job).get().code == "rule_changed"
