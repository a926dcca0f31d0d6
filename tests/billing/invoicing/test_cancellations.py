import pytest

from firmspace.billing import daily
from firmspace.billing.models import Document, NumberRange
from firmspace.billing.services import documents, number_ranges
from firmspace.companies.configuration import configure
from firmspace.crm.services import contacts
from firmspace.events.models import Event
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Job
from tests.api.client import Api, refusal
from tests.billing import at_once, draft, issued, line, now, pay
from tests.refusals import refused
from tests.rules.timers.samples import date_rule
from tests.servers.scripted import DROP


def cancellations(firm):
    return firm.all(Document).filter(kind="cancellation")


@pytest.mark.each_database
def test_it_is_made_once_and_sent_like_any_document(firm, mailbox, mail_server):
    api, invoice = Api(firm), issued(firm, lines=[line("10.05", "0.5", "19")])
    at_once(3, lambda: documents.cancel(firm.actor, invoice))
    assert api.post(f"documents/{invoice.pk}/cancel").json()["status"] == "cancelled"

    [found] = api.get(f"documents?cancels_id={invoice.pk}").json()["items"]
    names = ("kind", "number", "status", "total", "balance", "due_date")
    assert [found[n] for n in names] == ["cancellation", "INV-0002", "draft", "-5.99", "0.00", None]
    assert str(invoice.total) == "5.99"
    api.post(f"documents/{found['id']}/send")
    drain()
    [mail] = mail_server.received
    assert (mail["Subject"], cancellations(firm).get().status) == ("Cancellation INV-0002", "sent")


def test_neither_rules_nor_reminders_take_it_for_an_invoice(firm, mailbox, mail_server, clock):
    configure(firm.actor, reminder_days=[1])
    firm.company.refresh_from_db()
    invoice = issued(firm, deal=firm.deal())
    for trigger in ("document.created", "document.sent", "invoice.created", "invoice.sent"):
        firm.rule(trigger=trigger)
    date_rule(firm, "document.due_date", offset_days=3, message="Follow up")
    events = firm.all(Event).count()
    documents.cancel(firm.actor, invoice)
    documents.mark_sent(firm.actor, cancellations(firm).get())
    clock.advance(days=17, hours=12)
    drain()
    assert daily.mark_overdue(firm.company) | daily.remind(firm.company) == {
        "overdue": 0,
        "reminders": 0,
    }
    assert (firm.tasks(), mail_server.received, firm.all(Event).count()) == ([], [], events)


@pytest.mark.parametrize("is_sent", [False, True])
def test_it_cannot_be_changed_paid_deleted_cancelled_or_written_by_hand(firm, is_sent):
    api, invoice = Api(firm), documents.cancel(firm.actor, issued(firm))
    path = f"documents/{cancellations(firm).get().pk}"
    if is_sent:
        api.post(f"{path}/mark-sent")
    for reply in (
        *(api.patch(path, body) for body in ({"lines": [line()]}, {"tax_reason": "exempt"})),
        api.post(f"{path}/payments", {"amount": "1"}),
        *(api.delete(path), api.post(f"{path}/cancel"), api.delete(f"documents/{invoice.pk}")),
    ):
        assert refusal(reply)[0] == 409, reply.text
    assert api.patch(path, {"deal_id": firm.deal().pk}).json()["total"] == "-1000.00"
    assert refused(draft, firm, "cancellation") == {"kind": "wrong_kind"}


def test_only_an_invoice_that_has_left_here_gets_one(firm):
    for document in (draft(firm), issued(firm, "quote"), draft(firm, number="X-1")):
        documents.cancel(firm.actor, document)
    pay(firm, paid := issued(firm), 1000)
    assert refused(documents.cancel, firm.actor, paid) == {"__all__": "wrong_status"}
    assert not cancellations(firm)

    pay(firm, part_paid := draft(firm), 100)
    contacts.delete(firm.actor, part_paid.contact)
    documents.cancel(firm.actor, part_paid)
    assert (cancellations(firm).get().total, now(part_paid).paid) == (-1000, 100)


def test_an_invoice_that_turns_out_to_have_arrived_gets_one_too(firm, mailbox, mail_server):
    mail_server.script("DATA", DROP)
    invoice = documents.send(firm.actor, draft(firm))
    drain()
    documents.cancel(firm.actor, invoice)
    assert not cancellations(firm)
    by_hand.mark_done(firm.actor, firm.all(Job).get(status="unknown"), "The customer has it.")
    assert cancellations(firm).get().cancels == invoice


def test_no_invoice_gets_its_number(firm):
    documents.cancel(firm.actor, issued(firm))
    number_ranges.update(firm.actor, firm.all(NumberRange).get(kind="invoice"), next_number=1)
    assert draft(firm).number == "INV-0003"
    assert refused(draft, firm, number="INV-0002") == {"number": "taken"}
