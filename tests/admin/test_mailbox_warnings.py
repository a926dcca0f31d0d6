"""Rules depend on mailboxes that they do not name."""

import pytest

from firmspace.mail.models import Mailbox
from rules.authoring.cautions import cautions
from rules.models import Rule
from tests.admin.pages import Form, act, url
from tests.intake.forms.samples import inquiry_form
from tests.rules.inbox.trouble import mail_rule

NO_REPLY = {"field": "customer.not_replied", "op": "eq", "value": True}


@pytest.fixture
def reader(firm, mailbox):
    firm.all(Mailbox).update(imap_host="imap.acme.example", imap_port=993)
    return mailbox


@pytest.mark.parametrize("needs", [{"conditions": [NO_REPLY]}, {"trigger": "message.received"}])
def test_a_rule_that_needs_incoming_mail(boss, firm, mailbox, needs):
    rule = firm.rule(message="Call", **needs)
    assert [caution.code for caution in cautions(rule)] == ["no_incoming_mail"]
    assert "Set up incoming e-mail" in boss.get(url(rule)).text
    firm.all(Mailbox).update(imap_host="imap.acme.example")
    assert cautions(rule) == []


def test_the_rule_form_says_that_there_is_no_mailbox(boss, firm, network, mail_server):
    assert "There is no mailbox" in boss.get(url(Rule, "add")).text
    network.mailbox(firm, mail_server)
    assert "There is no mailbox" not in boss.get(url(Rule, "add")).text


def test_deleting_the_only_mailbox(boss, firm, reader):
    mail_rule(firm)
    firm.rule(conditions=[NO_REPLY])
    for page in (boss.get(url(reader, "delete")), act(boss, "delete_selected", [reader])):
        for words in (
            "No mailbox will be left",
            "“Thank you” will have no mailbox",
            "sees no replies",
        ):
            assert words in page.text


def test_deleting_one_of_two(boss, firm, mailbox, network, mail_server):
    second = network.mailbox(firm, mail_server, address="second@acme.example")
    mail_rule(firm)
    assert "“Thank you” will send from second@" in boss.get(url(mailbox, "delete")).text
    assert 'class="consequence"' not in boss.get(url(second, "delete")).text


def test_no_longer_reading(boss, firm, reader):
    firm.rule(conditions=[NO_REPLY], name="<b>")
    form = Form(boss, url(reader))
    warning = "“&lt;b&gt;” sees no replies"
    assert warning in boss.get(form.path).text and warning in form.submit(imap_host="").text


def test_a_members_own_mailbox_is_no_successor(boss, firm, mailbox, network, mail_server):
    own = network.mailbox(firm, mail_server, address="own@acme.example")
    firm.all(Mailbox).filter(pk=own.pk).update(user=firm.owner)
    mail_rule(firm)

    page = boss.get(url(mailbox, "delete")).text

    assert "“Thank you” will have no mailbox" in page and "own@acme.example" not in page


def test_a_members_own_mailbox_asks_nobody_to_confirm_a_form(boss, firm, mailbox):
    page = url(inquiry_form(firm, confirm_email=True))
    assert "There is no mailbox yet" not in boss.get(page).text

    firm.all(Mailbox).update(user=firm.owner)

    assert "There is no mailbox yet" in boss.get(page).text


def test_the_demo_gets_its_mail_without_an_inbox(firm, mailbox, settings):
    settings.DEMO = True

    assert cautions(firm.rule(conditions=[NO_REPLY])) == []
