from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from firmspace.demo import clock as clock_module, sample
from firmspace.demo.catcher import Catcher
from firmspace.demo.clock import clock as demo_clock
from journal.models import Line
from rules.engine.executors import outside
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.models import Job, Rule, Run
from rules.simulation.backtest import backtest
from tests.servers.product import Served, cause, installation, manage


def test_the_demo_leaves_real_data_alone_and_nothing_behind(tmp_path):
    (tmp_path / "temporary").mkdir()
    env = installation(
        tmp_path / "real",
        DATABASE_URL=f"sqlite:///{tmp_path}/real.sqlite3",
        DJANGO_SETTINGS_MODULE="firmspace.settings",
        FIRMSPACE_URL="https://crm.example.com",
        TMPDIR=str(tmp_path / "temporary"),
    )

    with Served(env, "demo", "--port", "0") as demo:
        assert demo.url.startswith("http://localhost:")
        assert list(tmp_path.glob("temporary/*/firmspace.sqlite3"))

    assert demo.process.returncode == 0
    assert [path.name for path in tmp_path.rglob("*")] == ["temporary"]


def test_the_demo_refuses_other_settings(tmp_path):
    done = manage(installation(tmp_path), "demo", "--port", "0", "--settings", "firmspace.settings")

    assert "its own settings" in cause(done)


def test_outside_the_demo_nobody_can_skip_ahead(firm, client):
    client.force_login(firm.owner)

    assert client.post("/demo/skip/", {"span": "hour"}).status_code == 404


@pytest.mark.parametrize("moment", ["2027-03-01T00:01", "2027-03-30T23:59"])
def test_the_sample_has_a_history_and_keeps_quiet_for_a_day(
    transactional_db, clock, settings, moment
):
    settings.ALLOWED_TARGETS = []  # restored after the catcher has added itself
    clock.set(moment)
    today = timezone.now()
    with demo_clock.running_from(today - sample.HISTORY), ExitStack() as mail:
        sample.play_last_week(today, lambda c: mail.enter_context(Catcher().as_mailbox_of(c)))
        lines = list(Line.across_companies.all())
        idle = {"trigger": "deal.idle", "trigger_params": {"days": 10}, "action": "notify"}
        tested = backtest(Rule(company=lines[0].company, **idle))
        demo_clock.skip(timedelta(days=1, hours=2))

    assert {line.status for line in lines} == {"ok", "skipped", "error"}
    assert tested.counts["act"] >= 3
    assert len({line.at.date() for line in lines}) >= 5
    assert list(Line.across_companies.all()) == lines
    assert Job.across_companies.filter(status="queued").count() >= 3
    assert not Rule.listed_rules(lines[0].company).filter(stage__name__in=["Offer", "Won"]).exists()
    assert list(Run.across_companies.order_by("pk").values_list("status", "step__step_key")) == [
        ("finished", "create_task"),
        ("finished", "check"),
        ("failed", "notify"),
        ("finished", "move_stage"),
        ("stopped", "send_email"),
        ("finished", "create_task"),  # of the form's inquiry
        ("running", "wait"),
    ]


def test_the_clock_waits_for_a_call_that_the_server_has_begun(firm, mailbox, monkeypatch):
    with demo_clock.running_from(start := timezone.now()):
        firm.rule(action="send_email", delay="now")
        firm.deal(stage=firm.offer, contact=firm.contact(email="a@example.org"))
        [lane] = find_lanes(timezone.now(), firm.company)
        [call] = outside.prepare(outside.claim([(lane, 1)]))

        def finish(_seconds):
            calls.success([outside.send(*call).attempt])

        monkeypatch.setattr(clock_module, "sleep", finish)
        demo_clock.skip(timedelta(hours=1))

    job = firm.all(Job).get()
    assert job.status == "succeeded" and job.ended_at < start + timedelta(minutes=30)
