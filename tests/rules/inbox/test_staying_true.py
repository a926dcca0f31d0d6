"""An incident follows its jobs, and its owner hears of those that join it."""

from dataclasses import asdict

import pytest

from firmspace.crm.models import Contact, Notification
from firmspace.crm.services import contacts
from firmspace.mail.services import mailboxes
from rules.actions.verdicts import Proposal
from rules.engine.sweep import drain
from rules.models import Attempt, Incident, Job
from tests.rules.inbox.trouble import decision_on, mail_rule, offers, text_of
from tests.servers.scripted import DROP


def without_address(firm, *names):
    for name in names:
        firm.deal(stage=firm.offer, contact=firm.contact(name))
        drain()


def told(firm):
    return [notification.body.partition(": ")[2] for notification in firm.all(Notification)]


@pytest.fixture
def incident(firm, clock, mailbox):
    mail_rule(firm)
    without_address(firm, "Ada", "Bo")
    clock.advance(minutes=1)
    return firm.all(Incident).get()


@pytest.mark.parametrize(("mended", "left"), [("Ada", "Bo"), ("Bo", "Ada")])
def test_it_names_a_customer_who_still_needs_mending(firm, incident, owner_client, mended, left):
    contact = firm.all(Contact).get(name=mended)
    contacts.update(firm.actor, contact, email="new@customer.example")
    assert "present address is new@" in text_of(owner_client.get(incident.get_absolute_url()))
    decision_on(owner_client, incident)("retry", firm.all(Job).get(event__contact_id=contact.pk))
    for path in ("/inbox/", "/overview/"):
        page = text_of(owner_client.get(path))
        assert f"{left} has no e-mail" in page and f"{mended} has no e-mail" not in page


@pytest.mark.parametrize("since", ["read", "worked on", "old"])
def test_a_later_refusal_is_told_once(firm, clock, incident, owner_client, since):
    if since == "read":
        firm.all(Notification).update(read=True)
    elif since == "worked on":
        decision_on(owner_client, incident)("discard", firm.all(Job).first())
    clock.advance(minutes=61 if since == "old" else 1)
    without_address(firm, "Cy", "Di")
    assert told(firm) == ["Ada has no e-mail address.", "Cy has no e-mail address."]


def test_the_same_words_are_not_told_again_while_unread(firm, clock):
    mail_rule(firm)
    for name in ("Ada", "Bo"):
        offers(firm, name)
        clock.advance(days=1)
    assert len(told(firm)) == 1


def test_the_advice_follows_a_mended_login(firm, owner_client, mailbox, mail_server):
    mail_server.password = "changed"
    mail_rule(firm)
    offers(firm, "Ada")
    path = firm.all(Incident).get().get_absolute_url()
    assert "Correct the password" in text_of(owner_client.get(path))
    mailboxes.test(mailboxes.update(firm.actor, mailbox, password="changed"))
    assert "The connection works again." in text_of(owner_client.get(path))


def test_any_proposal_shows_its_recipient_and_subject(firm, owner_client, mailbox, mail_server):
    mail_server.script(DROP)
    mail_rule(firm)
    offers(firm, "Ada")
    proposal = Proposal("Text", "bo@customer.example", "Your roof")
    firm.all(Attempt).update(sent_at=None, recipient="", proposal=asdict(proposal))
    page = text_of(owner_client.get(firm.all(Incident).get().get_absolute_url()))
    assert "<dd>bo@customer.example</dd>" in page and "<dd>Your roof</dd>" in page
