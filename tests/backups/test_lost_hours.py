"""A backup at 02:00, work at 09:00, and a restore at 12:00."""

from datetime import date

import pytest
from django.core.exceptions import ValidationError

from firmspace.billing import daily
from firmspace.billing.models import Document, NumberRange
from firmspace.billing.services import documents, recurring_invoices
from firmspace.companies.configuration import configure
from firmspace.companies.models import Role
from firmspace.crm.models import Notification
from rules.engine import by_hand
from rules.engine.executors import outside
from rules.engine.queue.lanes import find_lanes
from rules.engine.sweep import drain
from rules.models import Attempt, Incident, Job, Review
from tests.backups import run
from tests.billing import customer, draft, issued, line

NUMBERS = {"quote": 1, "order": 1, "contract": 1, "invoice": 7}


def mail_rule(firm, **values):
    return firm.rule(**{"action": "send_email", "message": "Hello"} | values)


def restore_at_noon(firm, clock, file):
    clock.set("2027-03-02T12:00")
    report = run("restore", file, "--replace")
    firm.company.refresh_from_db()
    return report


def resume(firm):
    configure(firm.actor, operation="normal")
    firm.company.refresh_from_db()
    drain()


def test_the_nine_o_clock_mail_is_not_sent_twice(
    firm, outsider, clock, mailbox, mail_server, file, client
):
    mail_rule(firm, delay="1d")
    mail_rule(firm, delay="3d", message="Still there?")
    firm.rule(delay="1d")
    firm.deal(stage=firm.offer, contact=customer(firm))
    clock.set("2027-03-02T02:00")
    run("backup", file)
    clock.set("2027-03-02T09:00")
    documents.send(firm.actor, draft(firm))
    drain()
    assert len(mail_server.received) == 2

    assert restore_at_noon(firm, clock, file)["unknown"] == 1
    outsider.company.refresh_from_db()
    assert firm.company.operation == outsider.company.operation == "stopped"
    assert firm.jobs() == ["unknown", "queued", "queued"]
    assert firm.journal() == [("unknown", "restored")]
    client.force_login(firm.owner)
    incident = firm.all(Incident).get().get_absolute_url()
    assert incident in client.get("/inbox/").text
    assert "between the backup and the restore" in client.get(incident).text

    resume(firm)
    assert (len(mail_server.received), firm.tasks()) == (2, ["Follow up on Roof"])
    clock.set("2027-03-04T09:00")
    drain()
    assert firm.jobs() == ["unknown", "succeeded", "succeeded"]
    by_hand.retry(firm.actor, firm.all(Job).first())
    drain()
    assert firm.jobs() == ["succeeded"] * 3
    assert len(mail_server.received) == 4


def test_the_owner_confirms_the_numbers_before_any_is_given_out(
    firm, outsider, clock, file, client
):
    admin = firm.member("admin", Role.ADMIN)
    issued(firm)
    run("backup", file)
    restore_at_noon(firm, clock, file)

    with pytest.raises(ValidationError, match="confirmed the next"):
        draft(firm)
    documents.register(firm.actor, kind="invoice", number="INV-0002", **_content(firm))
    client.force_login(admin)
    assert "Only an owner" in client.get("/restored/").text
    assert client.post("/restored/", NUMBERS).status_code == 403
    client.force_login(firm.owner)
    assert 'href="/restored/"' in client.get("/deals/").text
    for wrong in (1, 10**30, "seven", ""):
        reply = client.post("/restored/", NUMBERS | {"invoice": wrong})
        assert list(reply.context["form"].errors) == ["invoice"]

    assert client.post("/restored/", NUMBERS).status_code == 302
    assert draft(firm).number == "INV-0007"
    assert "/restored/" not in client.get("/deals/").text
    assert not outsider.all(NumberRange).filter(confirmed=True).exists()


def test_the_page_says_which_hours_are_lost(firm, clock, file, client):
    clock.set("2027-03-02T02:00")
    run("backup", file)
    restore_at_noon(firm, clock, file)
    client.force_login(firm.owner)

    assert "between 2 Mar 2027, 02:00 and 2 Mar 2027, 12:00" in client.get("/restored/").text
    page = client.post("/restored/", NUMBERS, follow=True)
    assert page.text.count("The numbers are confirmed.") == 1


def _content(firm):
    return {"contact": customer(firm), "lines": [line()]}


def test_jobs_that_were_running_or_awaiting_review_are_unknown(firm, clock, mailbox, file):
    mail_rule(firm, delay="now", mode="review")
    mail_rule(firm)
    for _ in range(2):
        firm.deal(stage=firm.offer, contact=customer(firm))
    drain()
    clock.advance(hours=1)
    [lane] = find_lanes(firm.all(Job).last().due_at)
    outside.prepare(outside.claim([(lane, 2)])[:1])
    assert firm.jobs() == ["waiting_for_review", "running"] * 2
    run("backup", file)

    restore_at_noon(firm, clock, file)
    assert firm.jobs() == ["unknown"] * 4
    assert {review.status for review in firm.all(Review)} == {"void"}
    assert all("restored from a backup" in review.void_because for review in firm.all(Review))
    assert not firm.all(Attempt).filter(ended_at=None).exists()
    unmailed = firm.all(Notification).filter(mail_claim="")
    assert ["needs you" in notification.body for notification in unmailed] == [True]


def test_the_daily_run_sends_nothing_again(firm, clock, mailbox, mail_server, file):
    def daily_run():
        for step in (daily.mark_overdue, daily.create_recurring_invoices, daily.remind):
            step(firm.company)
        drain()

    configure(firm.actor, reminder_days=[1], daily_mails_per_recipient=99)
    firm.company.refresh_from_db()
    mail_rule(firm, trigger="invoice.overdue", delay="now")
    issued(firm, due_date=date(2027, 3, 1))
    values = _content(firm) | {"every": "week", "send": True}
    recurring_invoices.create(firm.actor, start_date=date(2027, 3, 2), **values)
    run("backup", file)
    clock.set("2027-03-02T06:00")
    daily_run()
    assert len(mail_server.received) == 3

    restore_at_noon(firm, clock, file)
    resume(firm)
    with pytest.raises(ValidationError):
        daily.create_recurring_invoices(firm.company)
    firm.all(NumberRange).update(confirmed=True)
    daily_run()
    assert (firm.jobs(), len(mail_server.received)) == (["unknown"] * 3, 3)

    clock.set("2027-03-09T06:00")
    daily_run()
    assert (firm.all(Document).count(), len(mail_server.received)) == (3, 4)


def test_timers_and_followers_send_nothing_again(firm, clock, mailbox, mail_server, file):
    mail_rule(
        firm, trigger="date.reached", trigger_params={"field": "deal.close_date"}, delay="now"
    )
    first = {"trigger": "rule.succeeded", "trigger_params": {"rule_id": firm.rule(delay="1d").pk}}
    mail_rule(firm, delay="now", **first)
    mail_rule(firm, delay="1d", message="A day later", **first)
    firm.deal(stage=firm.offer, contact=customer(firm), close_date=date(2027, 3, 2))
    run("backup", file)
    clock.set("2027-03-02T09:00")
    drain()
    assert len(mail_server.received) == 2

    restore_at_noon(firm, clock, file)
    clock.advance(hours=1)
    resume(firm)
    assert sorted(firm.jobs()) == ["queued", "succeeded", "unknown", "unknown"]
    clock.advance(days=1)
    drain()
    assert ["A day later" in mail.text for mail in mail_server.received] == [False, False, True]


def test_a_mail_that_was_started_early_after_the_backup_is_not_sent_again(
    firm, clock, mailbox, mail_server, file, owner_client
):
    mail_rule(firm, delay="7d", params={"subject": "About {{ deal.title }}"})
    for title in ("Roof", "Wall"):
        firm.deal(title, firm.offer, contact=firm.contact(email=f"{title.lower()}@example.org"))
    run("backup", file)
    by_hand.run_now(firm.actor, firm.all(Job).first())
    drain()

    assert restore_at_noon(firm, clock, file)["unknown"] == 1
    resume(firm)
    clock.advance(days=7)
    drain()

    assert (firm.jobs(), len(mail_server.received)) == (["unknown", "succeeded"], 2)
    page = owner_client.get(f"/jobs/{firm.all(Job).first().pk}/").text
    assert "roof@example.org" in page and "About Roof" in page
