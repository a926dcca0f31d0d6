from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.billing import daily
from firmspace.billing.models import Document, Payment, RecurringInvoice, ReminderText
from firmspace.billing.services import documents, payments, recurring_invoices, reminder_texts
from firmspace.companies.configuration import configure
from firmspace.crm.models import Notification
from firmspace.crm.services import contacts
from firmspace.events.models import Event
from firmspace.mail.models import MailRequest
from rules.engine.sweep import drain
from tests.billing import at_once, customer, draft, issued, line, now, pay
from tests.firm import Firm


def steps(firm):
    firm.company.refresh_from_db()
    run = (daily.mark_overdue, daily.create_recurring_invoices, daily.remind)
    return {name: count for step in run for name, count in step(firm.company).items() if count}


def retainer(firm, start, **values):
    values = {"contact": customer(firm), "lines": [line()], "every": "month"} | values
    return recurring_invoices.create(firm.actor, start_date=start, **values)


def periods(firm):
    return [str(day) for day in firm.all(Document).values_list("service_date", flat=True)]


@pytest.fixture
def late(firm, clock):
    """An invoice of 1,000 that is 25 days overdue, with reminders after 7, 14 and 21."""
    configure(firm.actor, reminder_days=[7, 14, 21])
    return issued(firm, due_date=date(2027, 2, 4))


@pytest.mark.each_database
def test_fifty_runs_two_at_once_do_each_thing_once(firm, outsider, late, monkeypatch):
    monkeypatch.setattr(daily, "CHUNK", 2)
    for _ in range(4):
        issued(firm, due_date=date(2027, 2, 4))
        retainer(firm, date(2027, 2, 1))
    theirs = issued(outsider, due_date=date(2027, 2, 4))
    at_once(2, lambda: [steps(firm) for _ in range(25)])

    assert (
        firm.all(MailRequest).count() == firm.all(Event).filter(type="invoice.overdue").count() == 5
    )
    assert [d.number for d in firm.all(Document)] == [f"INV-{n:04d}" for n in range(1, 14)]
    billed = firm.all(Document).exclude(recurring_invoice_id=None)
    assert len(set(billed.values_list("recurring_invoice_id", "service_date"))) == 8
    assert now(theirs).status == "sent"


def test_a_reminder_asks_for_what_is_open_when_it_goes_out(firm, late, mailbox, mail_server):
    paid, cancelled = (issued(firm, due_date=late.due_date) for _ in range(2))
    assert steps(firm) == {"overdue": 3, "reminders": 3}
    pay(firm, late, "400")
    pay(firm, paid, "1000")
    documents.cancel(firm.actor, cancelled)
    drain()
    [mail] = mail_server.received
    assert "INV-0001 was due on 4 Feb 2027, and €600.00 is still open" in mail.text
    assert sorted(firm.journal()) == [("ok", ""), *[("skipped", "no_longer_true")] * 2]


def test_today_is_the_companys(firm, clock):
    brazil = Firm("brazil", timezone="America/Sao_Paulo")
    invoices = [issued(each, due_date=date(2027, 3, 10)) for each in (firm, brazil)]
    invoices.append(draft(firm, due_date=date(2027, 3, 10)))
    clock.set("2027-03-11T01:00+00:00")
    steps(firm), steps(brazil)
    assert [now(invoice).status for invoice in invoices] == ["overdue", "sent", "draft"]


def test_a_monthly_retainer_keeps_to_the_end_of_the_month(firm, mailbox, mail_server, clock):
    retainer(firm, date(2027, 1, 31), send=True)
    days = ["2027-01-31", "2027-02-28", "2027-03-31", "2027-04-30"]
    for day in days:
        clock.set(f"{day}T06:00")
        clock.advance(days=-1)
        assert "created" not in steps(firm)
        clock.advance(days=1)
        assert steps(firm)["created"] == 1
        drain()
    assert (periods(firm), len(mail_server.received)) == (days, 4)


def test_downtime_is_made_up_with_invoices_that_are_not_yet_due(firm, clock):
    clock.set("2027-01-01T06:00")
    template = retainer(firm, date(2027, 1, 1))
    steps(firm)
    clock.set("2027-03-03T06:00")
    assert steps(firm) == {"created": 2}
    assert periods(firm) == ["2027-01-01", "2027-02-01", "2027-03-01"]
    assert [invoice.due_date for invoice in firm.all(Document)[1:]] == [date(2027, 3, 17)] * 2
    assert now(template).next_date == date(2027, 4, 1)


def test_a_pause_and_an_end_are_not_billed(firm, clock):
    template = retainer(firm, date(2027, 1, 15), active=False, end_date=date(2027, 4, 30))
    recurring_invoices.update(firm.actor, template, active=True)
    clock.set("2027-08-01T06:00")
    steps(firm)
    assert (periods(firm), now(template).next_date) == (["2027-03-15", "2027-04-15"], None)


def test_a_template_for_a_deleted_customer_stops_and_says_so(firm, clock):
    orphan = retainer(firm, date(2027, 3, 1), contact=firm.contact("Gone Ltd"))
    retainer(firm, date(2027, 3, 1))
    contacts.delete(firm.actor, orphan.contact)
    assert (steps(firm), steps(firm)) == ({"created": 1, "stopped": 1}, {})
    stopped, drafts = firm.all(Notification)
    assert "Gone Ltd has stopped" in stopped.body
    assert "wait as drafts" in drafts.body


def test_levels_come_one_by_one_a_week_apart(firm, late, mailbox, mail_server, clock):
    third = {"level": 3, "subject": "Last call", "body": "{{ document.balance|money }}"}
    reminder_texts.create(firm.actor, **third)
    sent_on = []
    for day in range(25):
        if "reminders" in steps(firm):
            sent_on.append(day)
            drain()
        clock.advance(days=1)
    assert sent_on == [0, 7, 14]
    assert [mail["Subject"] for mail in mail_server.received] == [
        "Payment reminder for invoice INV-0001",
        "Invoice INV-0001 is still unpaid",
        "Last call",
    ]


def test_a_stuck_reminder_holds_back_the_next(firm, late, clock):
    firm.all(ReminderText).delete()
    steps(firm)
    for _ in range(2):
        clock.advance(days=7)
        assert steps(firm) == {}
        drain()
    assert firm.journal() == [("error", "no_mailbox")]


def test_a_payment_taken_back_makes_no_second_overdue_event(firm, late):
    steps(firm)
    pay(firm, late, "1000")
    payments.delete(firm.actor, firm.all(Payment).get())
    assert steps(firm) == {"overdue": 1}
    assert firm.all(Event).filter(type="invoice.overdue").count() == 1


def test_queries_do_not_grow_within_a_chunk_and_an_idle_run_has_three(firm, late):
    def queries(count):
        for _ in range(count):
            issued(firm, due_date=late.due_date, deal=firm.deal(owner=firm.owner))
            retainer(firm, date(2027, 3, 1), deal=firm.deal(), send=True)
        with CaptureQueriesContext(connection) as captured:
            steps(firm)
        return len(captured) - 1  # `steps` reads the company

    assert queries(2) == queries(8)
    assert queries(0) == 3
    assert firm.all(RecurringInvoice).filter(next_date=date(2027, 4, 1)).count() == 10


@pytest.mark.parametrize(
    ("every", "change", "following"),
    [
        ("year", {"every": "month"}, date(2028, 1, 1)),
        ("quarter", {"start_date": date(2027, 1, 15)}, date(2027, 4, 15)),
    ],
)
def test_a_new_rhythm_bills_no_day_twice(firm, clock, every, change, following):
    template = retainer(firm, date(2027, 1, 1), every=every)
    steps(firm)
    recurring_invoices.update(firm.actor, template, **change)
    assert (steps(firm), now(template).next_date) == ({}, following)
