"""Documents and other requested mail, through their jobs to a real mail server."""

from datetime import date

import pytest

from firmspace.billing.services import documents
from firmspace.crm.services import contacts
from firmspace.events.models import Event
from firmspace.mail.models import MailRequest, Message
from firmspace.mail.requesting import request_mail
from rules.approvals import answering
from rules.authoring.service import rules
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Incident, Job, Review, Rule
from tests.billing import customer, draft, line, now
from tests.refusals import refused
from tests.servers.scripted import DROP


def ask(firm, contact, key="greeting"):
    mail = MailRequest(key=key, contact=contact, subject="Hi", body="{{ company.name }}")
    return request_mail(firm.actor, [mail])


def test_a_sent_quote_moves_its_deal_an_hour_later(firm, outsider, mailbox, mail_server, clock):
    firm.rule(trigger="quote.sent", action="move_stage", params={"stage_id": firm.offer.pk})
    deal = firm.deal()
    quote = draft(firm, "quote", deal=deal)
    documents.send(firm.actor, quote)
    documents.send(firm.actor, quote)
    assert now(quote).status == "draft"
    assert refused(documents.update, firm.actor, quote, note="x") == {"__all__": "under_way"}
    assert refused(documents.delete, firm.actor, quote) == {"__all__": "under_way"}

    drain()
    [mail] = mail_server.received
    [file] = mail.parsed.iter_attachments()
    assert (mail["Subject"], file.get_filename()) == ("Quote Q-0001", "Quote-Q-0001.pdf")
    assert file.get_content().startswith(b"%PDF")
    assert (now(quote).status, now(deal).stage) == ("sent", firm.lead)
    assert firm.all(Message).get().deal == deal
    clock.advance(hours=1)
    drain()
    assert now(deal).stage == firm.offer
    assert outsider.jobs() == []


def test_a_second_copy_must_be_asked_for_and_is_no_second_event(firm, mailbox, mail_server):
    invoice = documents.send(firm.actor, draft(firm))
    drain()
    assert refused(documents.send, firm.actor, invoice) == {"__all__": "already_sent"}
    assert refused(documents.update, firm.actor, invoice, lines=[line("1")]) == {
        "__all__": "locked"
    }
    documents.send(firm.actor, invoice, again=True)
    drain()
    assert (len(mail_server.received), firm.all(Event).filter(type="invoice.sent").count()) == (
        2,
        1,
    )


def test_opt_outs_and_caps_bind_other_mail_but_not_documents(firm, mailbox, mail_server):
    firm.company.daily_mails_per_recipient = 1
    firm.company.save()
    contact = customer(firm, email_opt_out=True)
    for _ in range(2):
        documents.send(firm.actor, draft(firm, contact=contact))
    ask(firm, contact, "refused")
    drain()
    assert sorted(firm.journal()) == [("error", "opted_out"), ("ok", ""), ("ok", "")]

    contacts.update(firm.actor, contact, email_opt_out=False)
    for key in ("first", "first", "over the cap"):
        ask(firm, contact, key)
        drain()
    assert [mail.text for mail in mail_server.received[2:]] == ["{{ company.name }}"]
    assert firm.all(Review).count() == 1


def test_a_failed_one_can_be_asked_for_again_and_goes_out_once(firm, mailbox, mail_server):
    invoice = documents.send(firm.actor, draft(firm, contact=customer(firm, email="")))
    drain()
    assert (now(invoice).status, firm.journal()) == ("draft", [("error", "no_email_address")])
    contacts.update(firm.actor, invoice.contact, email="found@client.example")
    documents.send(firm.actor, invoice)
    assert by_hand.retry(firm.actor, firm.all(Job)) == 0
    drain()
    assert (mail_server.recipients(), now(invoice).status) == (["found@client.example"], "sent")
    assert not firm.all(Incident).filter(closed_at=None)


def test_a_late_one_is_held_and_can_be_asked_for_once_rejected(firm, mailbox, mail_server, clock):
    invoice = documents.send(firm.actor, draft(firm))
    clock.advance(days=3)
    drain()
    answering.reject(firm.actor, dict(firm.all(Review).values_list("pk", "fingerprint")))
    assert not mail_server.received
    documents.send(firm.actor, invoice)
    drain()
    assert (len(mail_server.received), now(invoice).due_date) == (1, date(2027, 3, 18))


def test_an_unknown_outcome_is_not_sent_until_a_person_says_so(firm, mailbox, mail_server):
    mail_server.script(DROP)
    invoice = documents.send(firm.actor, draft(firm))
    drain()
    documents.send(firm.actor, invoice)
    assert (firm.jobs(), now(invoice).status) == (["unknown"], "draft")
    by_hand.mark_done(firm.actor, firm.all(Job).get(), "The customer has it.")
    assert now(invoice).status == "sent"


def test_marking_a_failed_job_as_done_counts_as_sent(firm):
    invoice = documents.send(firm.actor, draft(firm))
    drain()
    assert firm.journal() == [("error", "no_mailbox")]
    by_hand.mark_done(firm.actor, firm.all(Job).get(), "Sent by post.")
    assert now(invoice).status == "sent"


@pytest.mark.parametrize("act", [documents.cancel, documents.mark_sent])
def test_one_that_is_no_longer_wanted_stays_at_home(firm, mailbox, mail_server, act):
    act(firm.actor, documents.send(firm.actor, draft(firm)))
    drain()
    assert (mail_server.received, firm.journal()) == ([], [("skipped", "no_longer_true")])


def test_the_built_in_rule_is_hidden_and_cannot_be_changed_or_copied(firm):
    built_in = Rule.objects.of(firm.company).get()
    assert not Rule.listed(firm.company)
    assert refused(firm.edit, built_in, mode="off") == {"__all__": "built_in"}
    assert refused(rules.delete, firm.actor, built_in) == {"__all__": "built_in"}
    assert refused(firm.rule, action=built_in.action) == {"action": "unknown_action"}
    assert refused(firm.rule, trigger=built_in.trigger) == {"trigger": "unknown_trigger"}


def test_a_held_one_can_be_read_and_approved(firm, owner_client, mailbox, mail_server, clock):
    invoice = documents.send(firm.actor, draft(firm))
    clock.advance(days=3)
    drain()
    review = firm.all(Review).get()
    owner_client.force_login(firm.owner)
    pages = ["/inbox/", f"/inbox/reviews/{review.pk}/", f"/jobs/{review.job_id}/"]
    for path in [*pages, f"/admin/rules/job/{review.job_id}/change/"]:
        assert "Company mail" in owner_client.get(path).text, path
    answering.approve(firm.actor, {review.pk: review.fingerprint})
    drain()
    assert (len(mail_server.received), now(invoice).status) == (1, "sent")
