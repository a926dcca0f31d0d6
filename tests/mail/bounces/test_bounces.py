"""Mail goes out by SMTP, and its report comes back by IMAP."""

import pytest

from firmspace.crm.models import Contact
from firmspace.events.models import Event
from firmspace.mail.incoming.sync import sync
from firmspace.mail.models import Bounce, Message, Suppression
from firmspace.mail.suppression.service import lift
from firmspace.privacy.erasing import erase
from firmspace.privacy.exporting import export
from firmspace.privacy.person.subject import Subject
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Job
from rules.simulation.dry_run import candidates, dry_run
from tests.backups import everything
from tests.mail.bounces.samples import FULL, NO_SUCH_USER, exim, postfix
from tests.rules.inbox.trouble import text_of
from tests.rules.outside import mail_rule, offers

SAM = "sam@example.org"


@pytest.fixture
def sent(firm, inbox, smtp):
    """A mail to Sam with a copy, as the server got it. A bounce makes a task."""
    text = "{{ bounce.address }} {{ message.subject }}{% if bounce.hard %} hard{% endif %}"
    firm.rule(trigger="message.bounced", delay="now", message=text)
    mail_rule(firm, params={"cc": "kim@example.org"})
    offers(firm, "sam")
    drain()
    return smtp.received[0].raw


def come_back(inbox, *reports):
    for report in reports:
        inbox.account.deliver(report)
    sync(inbox)
    drain()


def suppressed(firm):
    return list(firm.all(Suppression).filter(lifted_at=None).values_list("email", "reason"))


@pytest.mark.parametrize("form", [postfix, exim])
def test_a_hard_bounce_is_tied_told_once_and_suppresses(
    firm, inbox, smtp, sent, owner_client, form
):
    report = form(sent, (SAM, NO_SUCH_USER))
    come_back(inbox, report, b"Message-ID: <again@example.org>\n" + report)

    mail, *reports = firm.all(Message)
    assert [(each.deal, each.automatic) for each in reports] == [(mail.deal, True)] * 2
    assert (firm.tasks(), suppressed(firm)) == ([f"{SAM} Follow up hard"], [(SAM, "bounce")])
    assert firm.all(Contact).get().last_replied_at is None
    for page in f"/deals/{mail.deal_id}/", f"/contacts/{mail.contact_id}/", f"/jobs/{mail.job_id}/":
        shown = text_of(owner_client.get(page))
        assert f"{SAM} does not exist." in shown and "User unknown" in shown

    firm.deal(stage=firm.offer, contact=firm.contact("Twin", email="SAM@example.org"))
    drain()
    assert (firm.all(Job).last().code, len(smtp.received)) == ("suppressed", 1)


def test_what_suppresses_nothing(firm, inbox, sent):
    foreign = b"Message-ID: <other@example.org>\nSubject: Something else\n\n"
    come_back(
        inbox,
        postfix(sent, (SAM, "450 4.1.1 User unknown"), action="delayed"),
        postfix(sent, ("stranger@example.org", NO_SUCH_USER)),
        postfix(foreign, (SAM, NO_SUCH_USER)),
    )
    assert (firm.tasks(), firm.all(Bounce).count()) == ([], 0)
    come_back(inbox, postfix(sent, (SAM, FULL), ("kim@example.org", "554 5.7.1 Spam")))
    assert sorted(firm.tasks()) == ["kim@example.org Follow up", f"{SAM} Follow up"]
    assert suppressed(firm) == []


def test_another_companys_report_about_our_mail_does_nothing(firm, outsider, connect, sent):
    sync(theirs := connect(outsider))
    come_back(theirs, postfix(sent, (SAM, NO_SUCH_USER)))
    assert not Suppression.across_companies.exists() and not Bounce.across_companies.exists()


def test_a_copy_bounces_under_an_id_that_the_server_has_replaced(firm, inbox, smtp, sent):
    ours = firm.all(Message).get().message_id.encode()
    come_back(inbox, postfix(sent.replace(ours, b"<x@y>"), ("kim@example.org", NO_SUCH_USER)))
    assert firm.all(Event).get(type="message.bounced").data["bounce"]["of_customer"] is False
    offers(firm, "ann")
    drain()
    assert smtp.received[1].recipients == ["ann@example.org"]
    assert (
        "kim@example.org does not exist, and gets no copy."
        in firm.all(Job).last().tries.get().message
    )


def test_mail_that_has_no_contact_or_deal_bounces_too(firm, inbox, smtp):
    mail_rule(firm, trigger="contact.created", params={"to": "kim@example.org"})
    firm.contact()
    drain()
    come_back(inbox, postfix(smtp.received[0].raw, ("kim@example.org", NO_SUCH_USER)))
    assert suppressed(firm) == [("kim@example.org", "bounce")]


def test_telling_a_colleague_whose_mailbox_is_full_does_not_loop(firm, inbox, smtp, sent):
    rule = mail_rule(firm, trigger="message.bounced", params={"to": "owner"})
    come_back(inbox, postfix(sent, (SAM, FULL)))
    come_back(inbox, postfix(smtp.received[1].raw, (firm.owner.email, FULL)))
    assert list(rule.jobs.order_by("pk").values_list("code", flat=True)) == ["", "bounce_loop"]
    assert dry_run(rule, candidates(rule).order_by("pk")[0]).prediction.verdict == "act"
    assert not candidates(firm.rule(trigger="message.received")).exists()


def test_no_such_user_at_once_is_a_hard_bounce_and_no_sent_mail(firm, mailbox, mail_server):
    firm.rule(
        trigger="message.bounced", delay="now", message="{{ bounce.address }} {{ deal.title }}"
    )
    rule = mail_rule(firm, params={"cc": "kim@example.org"})
    mail_server.refused["kim@example.org"] = 550
    offers(firm, "sam")
    drain()
    assert (firm.tasks(), firm.all(Message).count()) == (["kim@example.org sam"], 0)
    assert suppressed(firm) == [("kim@example.org", "bounce")]
    by_hand.retry(firm.actor, rule.jobs.all())
    drain()
    assert mail_server.recipients() == [SAM]


def test_a_report_that_is_read_again_does_not_undo_a_lifting(firm, inbox, sent):
    come_back(inbox, postfix(sent, (SAM, NO_SUCH_USER)))
    lift(firm.actor, firm.all(Suppression).get(), "It works again")
    inbox.account.renumber()
    come_back(inbox)
    assert (suppressed(firm), len(firm.tasks())) == ([], 1)


def test_export_and_erasure_cover_a_bounce(firm, inbox, sent):
    come_back(inbox, postfix(sent, (SAM, NO_SUCH_USER)))
    sam = firm.all(Contact).get()
    exported = export(Subject(firm.company, sam.pk)).text
    assert "ndelivered e-mails" in exported and "uppressed addresses" in exported
    erase(firm.actor, sam.pk)
    assert [table for table, rows in everything().items() if SAM in str(rows)] == []
    assert suppressed(firm) == [("", "bounce")]
