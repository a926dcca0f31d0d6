import json
from datetime import date
from io import StringIO
from threading import Event

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from firmspace.billing.services import recurring_invoices
from firmspace.companies.configuration import configure
from firmspace.events.once import claim_once
from firmspace.monitoring import heartbeats
from firmspace.monitoring.models import Heartbeat
from firmspace.runtime import periodic
from firmspace.runtime.daily import schedule, steps
from firmspace.runtime.daily.schedule import start_daily_runs
from firmspace.runtime.daily.steps import Step
from firmspace.runtime.models import DailyRun
from journal.models import Line
from tests.admin.pages import url
from tests.billing import customer, issued, line
from tests.firm import Firm


def daily():
    output = StringIO()
    call_command("daily", "--json", stdout=output)
    return json.loads(output.getvalue())["steps"]


def days(firm):
    return [run.day.day for run in firm.all(DailyRun)]


@pytest.fixture(autouse=True)
def _no_beat_is_throttled(monkeypatch):
    monkeypatch.setattr(heartbeats, "_written", {})


@pytest.fixture
def step_that_fails_for_acme():
    def run(company):
        if company.slug == "acme":
            connection.cursor().execute("SELECT * FROM what_a_customer_wrote")
        return {"widgets_polished": 7}

    steps.STEPS.insert(0, Step("polish", "Polish the widgets", run))
    yield
    del steps.STEPS[0]


def test_a_failing_step_stops_nothing_else(firm, outsider, clock, step_that_fails_for_acme, client):
    for each in (firm, outsider):
        each.rule()
        each.deals(30, each.offer)
    clock.advance(hours=1)

    output = StringIO()
    with pytest.raises(CommandError, match="polish"):
        call_command("daily", "--json", stdout=output)

    polish, *others = json.loads(output.getvalue())["steps"].values()
    assert (polish["ok"], polish["widgets_polished"], [*polish["failures"]]) == (False, 7, ["acme"])
    assert all(step["ok"] for step in others)
    assert len(firm.tasks()) == len(outsider.tasks()) == 30
    client.force_login(firm.owner)
    page = client.get(url(DailyRun, "changelist")).text
    assert "A step failed" in page and "An unexpected error" in page and "done: 30" in page
    assert "widgets polished" not in page and "what_a_customer_wrote" not in page
    assert client.get(url(firm.all(DailyRun).get())).status_code == 200
    assert client.get(url(outsider.all(DailyRun).get())).status_code == 302


def test_two_runs_at_once_do_each_thing_once(firm, clock, children):
    firm.rule()
    firm.deals(60, firm.offer)
    clock.advance(days=100)

    first, second = children.race((daily,), (daily,))

    assert sum(run["jobs"].get("succeeded", 0) for run in (first, second)) == 60
    assert sum(run["prune"]["changes"] for run in (first, second)) > 60
    assert len(firm.tasks()) == 60


def claim_many(company, backwards):
    with transaction.atomic():
        return claim_once(company, sorted(map(str, range(2000)), reverse=backwards))


def test_rivals_never_win_the_same_key(firm, children):
    won = children.race((claim_many, firm.company, False), (claim_many, firm.company, True))
    assert sorted(map(len, won)) == [0, 2000]


def test_a_run_with_nothing_to_do_costs_the_same_however_much_there_is(firm):
    def queries():
        daily()
        with CaptureQueriesContext(connection) as made:
            daily()
        return len([query for query in made if "heartbeat" not in query["sql"]])

    firm.rule()
    firm.deals(1, firm.offer)
    few = queries()
    firm.deals(600, firm.offer)
    assert queries() == few


def test_it_starts_each_morning_by_the_companys_clock_and_makes_up_for_downtime(firm, clock):
    abroad = Firm("abroad", timezone="America/Sao_Paulo")
    for moment in ("03-01T11:00", "03-02T00:01", "03-02T05:59", "03-02T06:00", "03-02T09:59"):
        clock.set(f"2027-{moment}")
        start_daily_runs()
    assert (days(firm), days(abroad)) == ([1, 2], [1])

    clock.set("2027-04-15T17:00")
    start_daily_runs()
    assert (days(firm), days(abroad)) == ([1, 2, 15], [1, 15])


def test_one_process_takes_the_run_and_another_finishes_it_if_that_dies(firm, clock, children):
    first = children.start(start_daily_runs, pause_before=f"{schedule.__name__}.carry_out")
    first.wait_until_paused()
    start_daily_runs()
    assert firm.all(DailyRun).get().results == []

    first.kill()
    clock.advance(minutes=61)
    start_daily_runs()
    run = firm.all(DailyRun).get()
    assert run.day == date(2027, 3, 1) and run.ended_at and run.results


def test_a_failed_step_is_tried_again_each_hour_and_alone(firm, clock, monkeypatch):
    tries = []

    def polish(company):
        tries.append("polish")
        return {"errors": int(tries.count("polish") < 3)}

    def count(company):
        tries.append("count")
        return {"widgets": len(tries)}

    monkeypatch.setattr(schedule, "STEPS", [Step("polish", "", polish), Step("count", "", count)])
    for minutes in (0, 59, 2, 2, 61, 61):
        clock.advance(minutes=minutes)
        start_daily_runs()

    assert tries == ["polish", "count", "polish", "polish"]
    results = firm.all(DailyRun).get().results
    assert [result["counts"] for result in results] == [{"errors": 0}, {"widgets": 2}]


def test_a_long_chore_holds_up_no_other(transactional_db, monkeypatch):
    stuck, released, other_ran = Event(), Event(), Event()

    def long(only):
        stuck.set()
        released.wait(60)

    def other(only):
        if stuck.wait(60):
            other_ran.set()

    every_minute = periodic.LONG_TASKS[start_daily_runs]
    monkeypatch.setattr(periodic, "LONG_TASKS", {long: every_minute, other: every_minute})
    with periodic.running_periodic_tasks():
        assert other_ran.wait(30)
        released.set()


def test_pages_warn_of_silence_until_the_work_is_done_again(firm, clock, owner_client):
    def warnings():
        page = owner_client.get("/journal/").text
        return "Nothing has looked for due jobs" in page, "no daily run since" in page

    assert warnings() == (False, False)
    heartbeats.start_listening()
    clock.advance(minutes=16)
    assert warnings() == (True, False)
    clock.advance(hours=30)
    assert warnings() == (True, True)

    call_command("sweep", stdout=StringIO())
    assert warnings() == (False, True)
    assert not firm.all(DailyRun).exists()
    daily()
    assert warnings() == (False, False)


def test_a_process_writes_its_heartbeat_every_half_minute(transactional_db, clock):
    written = set()
    for _ in range(6):
        heartbeats.beat(heartbeats.SWEEP)
        written.add(Heartbeat.objects.get().at)
        clock.advance(seconds=10)
    assert len(written) == 2


def test_no_reminder_goes_out_again_once_its_history_is_pruned(clock, firm, mailbox, mail_server):
    firm.company.reminder_days = [7]
    firm.company.save()
    issued(firm, due_date=date(2027, 2, 4))
    daily()
    assert len(mail_server.received) == 1

    clock.advance(days=91)
    assert daily()["prune"]["jobs"] == 0  # the journal still quotes the contact
    firm.all(Line).delete()
    assert daily()["prune"]["jobs"] == 1
    daily()
    assert (len(mail_server.received), firm.jobs()) == (1, [])


def test_a_stopped_company_bills_and_reminds_nobody_until_it_goes_on(clock, firm, outsider):
    def counts():
        done = daily()
        return (
            done["overdue"]["overdue"],
            done["recurring"]["created"],
            done["reminders"]["reminders"],
        )

    for each, operation in (firm, "stopped"), (outsider, "reduced"):
        issued(each, due_date=date(2027, 2, 4))
        content = {"contact": customer(each), "lines": [line()], "every": "week"}
        recurring_invoices.create(each.actor, start_date=date(2027, 3, 1), **content)
        configure(each.actor, operation=operation, reminder_days=[7])

    assert counts() == (2, 1, 1)
    clock.advance(days=7)
    assert counts() == (0, 1, 0)
    configure(firm.actor, operation="normal")
    assert counts() == (0, 2, 1)
