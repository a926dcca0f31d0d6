"""The overview tells of trouble from its first sign, and links to where it can be mended."""

from firmspace.mail.models import Cursor, Mailbox
from firmspace.mail.services import mailboxes
from rules.engine.sweep import drain
from rules.models import Job
from tests.admin.pages import url
from tests.rules.inbox.trouble import client_of, held_mails, mail_rule, offers, outage, text_of


def findings(firm):
    duties = client_of(firm.owner).get("/overview/").context["duties"]
    return {duty.path: duty.what for duty in duties}


def test_one_mail_behind_an_outage(firm, clock, mailbox, mail_server):
    mail_server.stop()
    mail_rule(firm)
    offers(firm, "Ada")
    job = f"/jobs/{firm.all(Job).get().pk}/"
    assert list(findings(firm)) == [url(mailbox), job]
    assert "tried again on 1 Mar 2027 at 09:00" in findings(firm)[job]

    mail_server.start()
    mailboxes.test(mailbox)
    assert list(findings(firm)) == [job]
    clock.advance(minutes=1)
    drain()
    assert findings(firm) == {}


def test_mails_that_a_working_server_puts_off(firm, clock, owner_client, mailbox, mail_server):
    mail_server.refused = dict.fromkeys(["ada@customer.example", "bo@customer.example"], 450)
    mail_rule(firm)
    offers(firm, "Ada", "Bo", "Cy")
    [(path, what)] = findings(firm).items()
    assert what.startswith("2 jobs did not get through.")
    assert owner_client.get(path).context["cl"].result_count == 2


def test_a_declared_outage_is_one_finding(firm, clock, mailbox, mail_server):
    incident = outage(firm, mail_server)
    assert list(findings(firm)) == [incident.get_absolute_url()]


def test_an_inbox_that_cannot_be_read(firm, mailbox):
    firm.all(Mailbox).update(imap_host="imap.acme.example")
    firm.all(Cursor).update(failure="It is unplugged.")
    assert findings(firm)[url(mailbox)].endswith("no rule sees replies: It is unplugged.")


def test_alerts_connections_and_rules_have_links(firm, clock, mailbox):
    rule = firm.rule(delay="now")
    held_mails(firm, "Ada")
    clock.advance(hours=49)
    assert "An approval has been waiting" in findings(firm)["/inbox/"]
    page = text_of(client_of(firm.owner).get("/overview/"))
    for path in (url(mailbox), "/runbooks/#old_review", f"?rule__id__exact={rule.pk}"):
        assert f'{path}"' in page
