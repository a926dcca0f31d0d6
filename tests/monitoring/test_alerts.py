from pathlib import Path

import pytest
from django.core.management import call_command

from firmspace.companies.configuration import configure
from firmspace.crm.models import Notification
from firmspace.monitoring import heartbeats
from firmspace.monitoring.alerts import watch_rates
from firmspace.monitoring.models import Alert
from firmspace.monitoring.runbooks import RUNBOOKS
from rules.engine.sweep import drain
from tests.rules.inbox.trouble import at_once, client_of, held_mails, mail_rule
from tests.servers.model import says


@pytest.fixture
def system_mail(network, settings):
    server = network.mail_server(security="none", password="")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    return server


def open_alerts(firm):
    watch_rates()
    return [alert.kind for alert in firm.all(Alert).filter(cleared_at=None)]


@pytest.mark.each_database
def test_an_alert_is_told_once_and_cleared_once(firm, outsider, clock, system_mail):
    sam = firm.member("sam")
    configure(firm.actor, operations_contact=sam)
    firm.rule(delay="now", action="add_note", params={"on": "contact"})
    firm.deals(20, firm.offer)
    drain()
    assert open_alerts(firm) == []

    firm.deal(stage=firm.offer)
    at_once(*[watch_rates] * 4)
    assert (open_alerts(firm), open_alerts(outsider)) == (["failures"], [])
    clock.advance(minutes=11)
    at_once(*[watch_rates] * 4)
    assert open_alerts(firm) == []

    told = firm.all(Notification).filter(user=sam, link="/runbooks/#failures")
    assert [note.body.partition(":")[0] for note in told] == ["Alert", "Cleared"]
    opening, clearing = system_mail.received
    assert opening.recipients == [sam.email] and "21 jobs have failed" in opening.text
    assert "http://localhost:8000/runbooks/#failures" in opening.text
    assert clearing["Subject"] == "[Acme] Cleared: Many jobs are failing"
    assert 'id="failures"' in client_of(sam).get("/runbooks/").text


def test_a_mail_that_could_not_go_out_is_sent_later(firm, clock, system_mail):
    firm.rule()
    firm.deal(stage=firm.offer)
    clock.advance(minutes=75)
    assert open_alerts(firm) == []
    clock.advance(minutes=1)
    system_mail.stop()
    assert open_alerts(firm) == ["backlog"]
    system_mail.start()
    watch_rates()
    assert len(system_mail.received) == 1


@pytest.mark.parametrize("hold", ["paused", "stopped", "reduced"])
def test_jobs_that_wait_on_purpose_are_not_overdue(firm, clock, hold):
    rule = mail_rule(firm, delay="1h", mode="paused" if hold == "paused" else "live")
    firm.deal(stage=firm.offer)
    if hold != "paused":
        configure(firm.actor, operation=hold)
    clock.advance(hours=3)
    assert open_alerts(firm) == []

    firm.edit(rule, mode="live") if hold == "paused" else configure(firm.actor, operation="normal")
    assert open_alerts(firm) == []
    clock.advance(minutes=16)
    assert open_alerts(firm) == ["backlog"]


def test_a_job_that_waits_for_working_hours_is_not_overdue(firm, clock):
    clock.set("2027-03-01T18:00")
    firm.rule(working_hours=True)
    firm.deal(stage=firm.offer)
    clock.advance(hours=5)
    assert (open_alerts(firm), firm.jobs()) == ([], ["queued"])


def test_an_old_review(firm, clock, mailbox):
    held_mails(firm, "Ada")
    clock.advance(hours=48)
    assert open_alerts(firm) == []
    clock.advance(minutes=1)
    assert open_alerts(firm) == ["old_review"]


def test_one_unusable_reply_is_not_a_rate(firm, model):
    firm.rule(delay="now", action="ai", message="Sum it up")
    for expected in ([], ["unusable_replies"]):
        model.script(says("Half a", finish="length"))
        firm.deal(stage=firm.offer)
        drain()
        assert open_alerts(firm) == expected


def test_the_daily_run_and_healthz_notice_that_sweeps_have_stopped(firm, clock, client):
    assert client.get("/healthz").status_code == 200
    heartbeats.start_listening()
    clock.advance(minutes=16)
    call_command("daily")
    assert [alert.kind for alert in firm.all(Alert)] == ["no_sweep"]
    assert (client.get("/healthz").status_code) == 503
    assert "Nothing has looked for due jobs" in client_of(firm.owner).get("/admin/").text

    call_command("sweep")
    assert firm.all(Alert).get().cleared_at
    assert client.get("/healthz").json() == {"status": "ok"}


def test_the_manual_has_every_runbook():
    manual = (Path(__file__).parents[2] / "docs/runbooks.md").read_text()
    for kind in Alert.Kind:
        assert all(str(text) in manual for text in [kind.label, *RUNBOOKS[kind].steps])
