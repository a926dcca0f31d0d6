import json
import socket
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from firmspace.site.management.commands import sweep as command
from rules.engine import sweep as engine
from rules.engine.enqueue import timers
from rules.engine.executors import outside
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.models import Job, Timer
from tests.rules.outside import hook_rule
from tests.rules.timers.samples import date_rule
from tests.servers.product import cause, installation, manage

NOTHING = {"claimed": 0, "succeeded": 0, "skipped": 0, "cancelled": 0, "failed": 0}


def overdue_deals(firm, clock, count):
    clock.set("2020-01-06T09:00")  # the command runs on the real clock
    firm.rule()
    return [firm.deal(stage=firm.offer) for _ in range(count)]


def test_one_sweep_takes_25_and_draining_takes_the_rest(firm, clock, env):
    deals = overdue_deals(firm, clock, 52)
    firm.move(deals[-1], firm.won)

    once = manage(env, "sweep", "--json")
    rest = manage(env, "sweep", "--drain", "--json")

    assert json.loads(once.stdout) == NOTHING | {"claimed": 25, "succeeded": 25, "remaining": 27}
    assert json.loads(rest.stdout) == NOTHING | {"claimed": 27, "succeeded": 26, "skipped": 1}
    assert len(firm.tasks()) == 51


def cron_options():
    crontab = (Path(__file__).parents[3] / "deploy" / "crontab").read_text()
    return crontab.partition("firmspace sweep")[2].partition(">")[0].split()


def test_the_cron_line_leaves_a_long_backlog_to_the_next(firm, clock, monkeypatch, capsys):
    def slow_tick(start, company):
        seconds.append(20)
        return engine.sweep_local(company)

    firm.rule()
    firm.deals(150, firm.offer)
    clock.advance(hours=1)
    seconds = []
    monkeypatch.setattr(engine, "tick", slow_tick)
    for module in (engine, command):
        monkeypatch.setattr(module, "monotonic", lambda: sum(seconds), raising=False)

    call_command("sweep", *cron_options())

    assert sum(seconds) == 60
    assert capsys.readouterr().out.endswith(" 0 failed, 75 remaining\n")


def test_the_cron_line_leaves_a_backlog_of_timers_too(firm, clock, monkeypatch):
    def twenty_seconds_a_timer():
        return 20 * (8 - firm.all(Timer).count())

    date_rule(firm)
    for _ in range(8):
        firm.deal(close_date="2027-03-10")
    clock.set("2027-03-09 09:00")
    monkeypatch.setattr(timers, "CHUNK", 1)
    for module in (engine, command, timers):
        monkeypatch.setattr(module, "monotonic", twenty_seconds_a_timer, raising=False)

    call_command("sweep", *cron_options())

    assert (firm.jobs(), firm.all(Timer).count()) == (["succeeded"] * 3, 5)


def test_the_cron_line_takes_over_a_lane_that_is_still_full(firm, endpoint, clock, monkeypatch):
    hook_rule(firm, endpoint)
    firm.deals(6, firm.offer)
    [lane] = find_lanes(firm.all(Job).last().due_at)
    of_the_last_line = outside.prepare(outside.claim([(lane, 4)]))

    def answer_its_calls(seconds):
        calls.success([attempt for attempt, _call in of_the_last_line])

    monkeypatch.setattr(engine, "sleep", answer_its_calls)
    call_command("sweep", *cron_options())
    assert firm.jobs() == ["succeeded"] * 6


def test_only_jobs_that_could_start_remain(firm, endpoint, clock, capsys):
    firm.rule(delay="1m"), hook_rule(firm, endpoint)
    paused = firm.rule(delay="1m")
    firm.deals(30, firm.offer)
    firm.edit(paused, mode="paused")
    clock.advance(minutes=1)
    call_command("sweep", "--json")
    firm.company.operation = "reduced"
    firm.company.save()
    call_command("sweep", "--json")
    reports = map(json.loads, capsys.readouterr().out.splitlines())
    assert [report["remaining"] for report in reports] == [35, 5]


@pytest.mark.parametrize("options", ["--seconds 60", "--drain --seconds 0"])
def test_a_time_limit_that_means_nothing_is_refused(firm, options):
    with pytest.raises(CommandError, match="--seconds needs --drain, and a number from 1"):
        call_command("sweep", *options.split())


def test_one_company_can_be_swept_alone(firm, outsider, clock, env):
    overdue_deals(firm, clock, 1)
    overdue_deals(outsider, clock, 1)

    done = manage(env, "sweep", "--company", "acme")

    assert done.stdout == "1 claimed, 1 succeeded, 0 skipped, 0 cancelled, 0 failed\n"
    assert (firm.jobs(), outsider.jobs()) == (["succeeded"], ["queued"])


def test_a_failed_job_is_a_result(firm, clock, env):
    clock.set("2020-01-06T09:00")
    firm.rule(action="add_note", params={"on": "contact"})
    firm.deal(stage=firm.offer)

    done = manage(env, "sweep", "--json")

    assert done.returncode == 0
    assert json.loads(done.stdout) == NOTHING | {"claimed": 1, "failed": 1}


def test_an_unknown_company_is_named(env):
    assert "'nobody'" in cause(manage(env, "sweep", "--company", "nobody", "--json"))


def test_an_empty_database_says_what_to_run(tmp_path):
    assert "firmspace setup" in cause(manage(installation(tmp_path), "sweep"))


def test_an_unreachable_database_is_one_line_without_its_password(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgres://firmspace:hush@127.0.0.1:{deaf.getsockname()[1]}/firmspace"
        line = cause(manage(installation(tmp_path, DATABASE_URL=url), "sweep"))

    assert "The database cannot be used" in line
    assert "hush" not in line
