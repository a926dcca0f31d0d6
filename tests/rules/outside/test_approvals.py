"""Mail that is too much or too late waits for a person."""

import pytest

from firmspace.crm.models import Notification
from firmspace.crm.services import contacts
from rules.approvals import answering
from rules.engine.sweep import drain
from rules.models import Review
from tests.rules.outside import mail_rule, offers


def open_reviews(firm):
    return dict(firm.all(Review).filter(status="open").values_list("pk", "fingerprint"))


def test_a_bulk_move_mails_no_more_than_the_cap_unasked(
    firm, outsider, mailbox, mail_server, clock
):
    firm.company.hourly_mails_per_rule = 5
    firm.company.save()
    mail_rule(firm)
    offers(firm, *(f"c{n}" for n in range(12)))
    drain()
    clock.advance(hours=2)
    drain()

    assert len(mail_server.received) == 5
    assert (len(open_reviews(firm)), firm.all(Notification).count()) == (7, 1)

    seen = open_reviews(firm)
    assert answering.approve(outsider.actor, seen) == 0
    assert answering.approve(firm.actor, seen) == 7
    assert answering.approve(firm.actor, seen) == 0
    drain()
    assert len(set(mail_server.recipients())) == len(mail_server.received) == 12


def test_one_recipient_gets_five_a_day_from_all_rules(firm, mailbox, mail_server, clock):
    for _ in range(6):
        mail_rule(firm)
    [deal] = offers(firm, "a")
    drain()
    assert len(mail_server.received) == 5
    assert firm.all(Review).get().reason == "recipient_cap"

    assert answering.reject(firm.actor, open_reviews(firm)) == 1
    clock.advance(hours=25)
    mail_rule(firm, stage=firm.won)
    firm.move(deal, firm.won)
    drain()
    assert len(mail_server.received) == 6


def test_lateness_is_set_for_each_rule(firm, mailbox, mail_server, clock):
    mail_rule(firm, message="Two days")
    mail_rule(firm, message="A week", late_after_hours=168)
    offers(firm, "a")
    clock.advance(hours=48, minutes=1)
    drain()

    assert [mail.text for mail in mail_server.received] == ["A week"]
    assert firm.jobs() == ["waiting_for_review", "succeeded"]


def late_mail(firm, clock):
    rule = mail_rule(firm)
    [deal] = offers(firm, "a")
    clock.advance(days=3)
    drain()
    return rule, deal


def test_a_yes_covers_only_what_was_seen(firm, mailbox, mail_server, clock):
    _, deal = late_mail(firm, clock)
    assert answering.approve(firm.actor, dict.fromkeys(open_reviews(firm), "another")) == 0
    answering.approve(firm.actor, open_reviews(firm))
    contacts.update(firm.actor, deal.contact, email="b@example.org")
    drain()

    assert mail_server.received == []
    assert [review.status for review in firm.all(Review)] == ["void", "open"]
    answering.approve(firm.actor, open_reviews(firm))
    drain()
    assert mail_server.recipients() == ["b@example.org"]


def test_an_approved_mail_is_checked_again(firm, mailbox, mail_server, clock):
    _, deal = late_mail(firm, clock)
    answering.approve(firm.actor, open_reviews(firm))
    firm.move(deal, firm.won)
    drain()
    assert (mail_server.received, firm.journal()) == ([], [("skipped", "left_stage")])


def test_switching_off_voids_the_review(firm, mailbox, clock):
    rule, _ = late_mail(firm, clock)
    firm.edit(rule, mode="off")
    assert (firm.jobs(), firm.all(Review).get().status) == (["cancelled"], "void")


@pytest.mark.parametrize(
    ("working_hours", "now", "is_sent"),
    [
        (True, "2027-03-08 09:00", True),
        (True, "2027-03-09 16:58", True),
        (True, "2027-03-10 09:00", False),
        (False, "2027-03-08 09:00", False),
    ],
)
def test_days_on_which_a_rule_may_not_act_make_no_mail_late(
    firm, mailbox, mail_server, clock, working_hours, now, is_sent
):
    mail_rule(firm, working_hours=working_hours)
    clock.set("2027-03-05 16:59")
    offers(firm, "a")
    clock.set(now)
    drain()
    assert (len(mail_server.received), len(open_reviews(firm))) == (is_sent, not is_sent)


def test_a_yes_on_friday_evening_holds_on_monday(firm, mailbox, mail_server, clock):
    mail_rule(firm, working_hours=True, mode="review")
    clock.set("2027-03-05 16:00")
    offers(firm, "a")
    drain()
    clock.set("2027-03-05 17:30")
    assert answering.approve(firm.actor, open_reviews(firm)) == 1
    clock.set("2027-03-08 09:00")
    drain()
    assert mail_server.recipients() == ["a@example.org"]
