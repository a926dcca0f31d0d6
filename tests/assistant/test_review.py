"""People say yes to the write that the model chose, and it is never asked for another."""

from datetime import date

import pytest

from firmspace.billing.services import documents
from firmspace.mail.models import MailRequest
from rules.approvals import answering
from rules.approvals.recheck import recheck_approvals
from rules.engine.sweep import drain
from rules.models import Review
from tests.assistant import ai_rule, lines, units_used
from tests.billing import draft, line
from tests.refusals import refused
from tests.servers.model import call

TASK = call("create_task", title="Call back")


@pytest.fixture
def rule(firm, model):
    return ai_rule(firm, mode="review")


def approve(firm, **edit):
    review = firm.all(Review).get(status="open")
    answering.approve(firm.actor, {review.pk: review.fingerprint}, edit)
    drain()


def test_the_chosen_write_waits_for_a_yes(firm, deal, model, owner_client):
    model.script(TASK)
    drain()
    recheck_approvals()
    assert (firm.jobs(), firm.tasks()) == (["waiting_for_review"], [])
    page = owner_client.get(firm.all(Review).get().get_absolute_url()).text
    assert "Create the task “Call back” for acme owner." in page
    approve(firm)
    assert (firm.tasks(), len(model.received), units_used(firm)) == (["Call back"], 1, 1)


@pytest.mark.parametrize(("tool", "field"), [("create_task", "title"), ("add_note", "body")])
def test_an_approver_can_rewrite_its_task_or_note(firm, deal, model, tool, field):
    model.script(call(tool, deal_id=deal.pk, **{field: "Rude"}))
    drain()
    approve(firm, text="Polite")
    assert [*firm.tasks(), *deal.notes.values_list("body", flat=True)] == ["Polite"]


def test_an_approver_can_rewrite_its_mail(firm, deal, model, mailbox):
    model.script(call("send_email", contact_id=deal.contact_id, subject="Hi", body="Rude"))
    drain()
    approve(firm, subject="Hello", text="Polite")
    assert firm.all(MailRequest).get().body == "Polite"
    assert lines(firm)[0] == "Queued an e-mail to customer@client.example: “Hello”"
    assert firm.journal() == [("ok", "")] * 2


@pytest.mark.parametrize(
    "edit",
    [
        {"lines": [line(text="Something else")]},
        {"due_date": date(2030, 1, 1)},
        {"service_date": date(2020, 1, 1)},
    ],
)
def test_a_yes_does_not_cover_an_invoice_edited_since(
    firm, deal, model, mailbox, mail_server, edit
):
    invoice = draft(firm)
    model.script(call("send_invoice", document_id=invoice.pk))
    drain()
    assert refused(approve, firm, subject="Another number") == {"subject": "not_editable"}
    documents.update(firm.actor, invoice, **edit)
    approve(firm)
    assert [review.status for review in firm.all(Review)] == ["void", "open"]
    assert mail_server.received == []
    approve(firm)
    assert (len(mail_server.received), len(model.received)) == (1, 1)


def test_a_very_late_mail_asks_first_and_a_late_task_does_not(firm, clock, model, mailbox):
    ai_rule(firm)
    contact = firm.contact(email="customer@client.example")
    firm.deals(2, firm.offer)
    model.script(call("send_email", contact_id=contact.pk, subject="Hi", body="Hi"), TASK)
    clock.advance(days=3)
    drain()
    assert (firm.all(Review).get().reason, firm.tasks()) == ("late", ["Call back"])


def test_in_shadow_mode_the_model_is_not_asked(firm, model):
    ai_rule(firm, mode="shadow")
    firm.deal(stage=firm.offer)
    drain()
    assert (lines(firm), model.received) == (["Ask the AI: “See to Roof.”"], [])


def test_the_approver_can_look_at_the_invoice(firm, deal, model, mailbox, owner_client):
    invoice = draft(firm)
    model.script(call("send_invoice", document_id=invoice.pk))
    drain()
    page = owner_client.get(firm.all(Review).get().get_absolute_url()).text
    assert f'href="{invoice.get_absolute_url()}"' in page
