"""A limit or a refusal of the account lets the mailbox rest, and fails no job."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from firmspace.mail.models import Mailbox, Suppression
from firmspace.mail.outgoing.daily_limit import within_daily_limit
from firmspace.mail.services import mailboxes
from firmspace.outbound import system_mail
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.models import Dependency
from rules.engine.sweep import drain
from rules.models import Job
from tests.rules.inbox.trouble import text_of
from tests.rules.outside import mail_rule, offers, open_incidents

GMAIL = "550 5.4.5 Daily user sending limit exceeded."
IONOS = "450-Requested mail action not taken: mailbox unavailable\r\n450 Mail send limit exceeded."
POSTFIX = "553 5.7.1 <sales@acme.example>: Sender address rejected: not owned by user info"
MICROSOFT = "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException; secret"


@pytest.mark.parametrize(
    ("command", "reply", "reason"),
    [
        ("DATA", GMAIL, "sending limit is reached (SMTP 550 5.4.5)"),
        ("RCPT", IONOS, "sending limit is reached (SMTP 450)"),
        ("RCPT", POSTFIX, "refused the sender: 553 5.7.1"),
        ("DATA", MICROSOFT, "sending limit is reached (SMTP 554 5.2.0)."),
        ("MAIL", "550 Account suspended", "refused the sender: 550 Account suspended"),
    ],
)
def test_a_backlog_waits_and_then_goes_out_once(
    firm, mailbox, mail_server, clock, owner_client, command, reply, reason
):
    mail_rule(firm)
    offers(firm, *"abcdefg")
    mail_server.replies[command] = reply
    for _hour in range(2):
        drain()
        assert set(firm.all(Job).values_list("status", "retries")) == {("queued", 0)}
        assert firm.all(Dependency).get().rests_until == timezone.now() + timedelta(hours=1)
        page = text_of(owner_client.get(f"/jobs/{firm.all(Job).last().pk}/"))
        assert reason in page and "Waits until" in page and "secret" not in page
        clock.advance(hours=1)
    assert len(open_incidents(firm)) == 1 and not firm.all(Suppression).exists()
    mail_server.replies.clear()
    drain()
    assert sorted(mail_server.recipients()) == [f"{name}@example.org" for name in "abcdefg"]


def test_the_daily_limit_counts_recipients_within_24_hours(firm, mailbox, mail_server, clock):
    mailboxes.update(firm.actor, mailbox, daily_limit=5)
    mail_rule(firm, params={"cc": "{{ deal.title }}-copy@example.org"})
    mail_server.refused["dead@example.org"] = 550
    offers(firm, "dead", "a")
    drain()
    first = timezone.now()
    clock.advance(hours=5)
    offers(firm, "b", "c", "d")
    drain()
    rest = firm.all(Dependency).get()
    assert (len(mail_server.received), firm.jobs().count("queued")) == (2, 2)
    assert rest.rests_until == first + timedelta(days=1)
    assert rest.message == "The mailbox has reached its daily limit of 5."

    clock.advance(hours=19)
    drain()
    assert len(mail_server.received) == 3
    mailboxes.update(firm.actor, mailbox, daily_limit=None)
    drain()
    assert len(mail_server.received) == 4


@pytest.mark.each_database
def test_workers_that_race_share_one_limit(firm, mailbox):
    mailbox.daily_limit = 5

    def gets_through(_number):
        try:
            with within_daily_limit(mailbox, 1):
                return True
        except CallFailed:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(gets_through, range(18))) == 5


@pytest.mark.parametrize(
    ("address", "host", "limit"),
    [
        ("a@gmail.com", "smtp.gmail.com", 500),
        ("a@acme.example", "smtp.gmail.com", 2000),
        ("a@acme.example", "smtp.office365.com", 10_000),
        ("a@acme.example", "smtp.acme.example", None),
    ],
)
def test_a_provider_presets_a_limit_that_can_be_changed(firm, no_network, address, host, limit):
    where = {"smtp_host": host, "smtp_port": 465, "smtp_security": "tls"}
    mailbox = mailboxes.create(firm.actor, address=address, **where)
    assert mailbox.daily_limit == limit
    assert mailboxes.update(firm.actor, mailbox, daily_limit=None).daily_limit is None


@pytest.mark.parametrize(
    ("address", "domain", "typed", "smtp", "imap"),
    [
        ("a@web.de", "web.de", "", "a", "a"),
        ("a@web.de", "web.de", "b", "b", "b"),
        ("a@icloud.com", "mail.me.com", "", "a@icloud.com", "a"),
        ("a@acme.example", "mail.me.com", "", "a@acme.example", "a@acme.example"),
    ],
)
def test_who_logs_in_without_the_domain(address, domain, typed, smtp, imap):
    hosts = {"smtp_host": f"smtp.{domain}", "imap_host": f"imap.{domain}", "smtp_port": 587}
    mailbox = Mailbox(address=address, username=typed, smtp_security="starttls", **hosts)
    assert (mailbox.smtp_account().username, mailbox.imap_login_name) == (smtp, imap)


@pytest.mark.parametrize("mechanism", ["PLAIN", "LOGIN"])
def test_system_mail_logs_in_with_an_umlaut_and_once(network, settings, mechanism):
    server = network.mail_server(mechanisms={mechanism}, password="pässwort")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = (
        "127.0.0.1",
        server.port,
        True,
    )
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "büro", "pässwort"
    system_mail.send(["a@example.org"], "Hello", "Hello")
    settings.EMAIL_HOST_PASSWORD = "wrong"
    with pytest.raises(system_mail.Unreachable):
        system_mail.send(["b@example.org"], "Hello", "Hello")
    assert server.recipients() == ["a@example.org"]
    assert server.logins == [("büro", "pässwort"), ("büro", "wrong")]
