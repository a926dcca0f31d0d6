import pytest
from django.utils import timezone

from firmspace.companies.models import Company, Member
from firmspace.crm.services import deals, tasks
from rules.approvals.recheck import recheck_approvals
from rules.engine.decision.facts import digests
from rules.engine.sweep import drain, sweep
from rules.models import Job, Review
from tests.billing import at_once, issued, pay
from tests.rules.timers.samples import follower, sweep_at
from tests.rules.timetables.samples import NO_TASK, digest, notified

pytestmark = pytest.mark.usefixtures("clock")
MONDAY = "2027-03-08 08:00"


def test_each_owner_gets_their_deals_without_a_task(firm, outsider, clock, settings):
    ann, bob, gone = map(firm.member, ("ann", "bob", "gone"))
    firm.member("idle")
    late = firm.deal("Late", owner=ann, amount=500)
    soon = firm.deal(
        "Soon", owner=ann, amount=1000, close_date="2027-04-01", contact=firm.contact("Kim")
    )
    firm.deal("Won", firm.won, owner=ann)
    tasks.create(firm.actor, title="Call", deal=firm.deal("Busy", owner=bob))
    firm.deal("Orphan", owner=gone)
    deals.update(firm.actor, firm.deal("Nobody's"), owner=None)
    Member.across_companies.filter(user=gone).update(active=False)
    outsider.deal()
    text = "{{ owner.name }}: {{ digest.count }}, {{ digest.total|money }}\n{{ digest.lines }}"
    digest(firm, conditions=[NO_TASK], message=text)

    sweep_at(clock, MONDAY)

    told, site = dict(notified(firm)), settings.PUBLIC_URL
    assert told.pop("ann").splitlines() == [
        "ann: 2, €1,500.00",
        f"• Soon · Kim · €1,000.00 · 1 Apr 2027 {site}/deals/{soon.pk}/",
        f"• Late · €500.00 {site}/deals/{late.pk}/",
    ]
    assert told.pop(firm.owner.name).startswith(f"{firm.owner.name}: 2,") and not told
    assert sorted(firm.journal()) == [("ok", ""), ("ok", ""), ("skipped", "empty_digest")]


@pytest.mark.each_database
def test_after_three_weeks_down_two_sweeps_bring_one_digest_each(transactional_db, firm, clock):
    for name in ("ann", "bob"):
        firm.deal(owner=firm.member(name))
    digest(firm)
    clock.set("2027-03-23 11:00")

    at_once(2, sweep)
    sweep()

    assert sorted(name for name, _body in notified(firm)) == ["ann", "bob"]
    assert {f"{job.event.at:%d %H}" for job in firm.all(Job)} == {"22 07"}


def test_the_list_is_read_when_the_job_acts(firm, clock):
    moved = firm.deal("Moved", firm.offer)
    digest(firm, stage=firm.offer, delay="1h")
    sweep_at(clock, MONDAY)
    firm.move(moved, firm.lead)
    firm.deal("New", firm.offer)
    sweep_at(clock, "2027-03-08 09:00")
    [(_name, body)] = notified(firm)
    assert "New" in body and "Moved" not in body


def test_200_lines_and_the_rest_is_counted(firm, clock, monkeypatch):
    monkeypatch.setattr(digests, "CHUNK", 100)
    firm.deals(203)
    digest(firm, message="{{ digest.count }}\n{{ digest.lines }}")
    sweep_at(clock, MONDAY)
    count, *lines, rest = notified(firm)[0][1].splitlines()
    assert (count, rest) == ("203", "and 3 more")
    assert [line.split()[2] for line in lines] == list(map(str, range(200)))


def test_digests_of_tasks_invoices_and_contacts(firm, clock):
    ann = firm.member("ann")
    tasks.create(firm.actor, title="Call", assignee=ann, due_date="2027-03-07")
    tasks.create(firm.actor, title="Later", assignee=ann, due_date="2027-03-08")
    pay(firm, issued(firm), 400)
    overdue = {"field": "task.due_date", "op": "lt", "value": "today"}
    text = "{{ digest.count }} {{ digest.total }}"
    digest(firm, {"over": "tasks"}, conditions=[overdue], message=text)
    digest(firm, {"over": "invoices"}, message=text)
    digest(firm, {"over": "contacts"}, message=text)
    sweep_at(clock, MONDAY)
    boss = firm.owner.name
    assert notified(firm) == [("ann", "1 0.00"), (boss, "1 600.00"), (boss, "1 0.00")]


def test_as_a_mail_with_a_step_after_it(transactional_db, firm, clock, mailbox, mail_server):
    ann = firm.member("ann")
    deal = firm.deal(owner=ann)
    params = {"to": "owner", "subject": "{{ digest.count }} to do"}
    follower(firm, digest(firm, action="send_email", params=params), action="notify")
    clock.set(MONDAY)
    drain()
    [mail] = mail_server.received
    assert (mail.recipients, mail["Subject"]) == ([ann.email], "1 to do")
    assert deal.get_absolute_url() in mail.text
    assert [name for name, _body in notified(firm)] == ["ann"]


def test_a_mail_from_before_a_restore_is_not_sent(
    transactional_db, firm, clock, mailbox, mail_server
):
    firm.deal()
    digest(firm, action="send_email", params={"to": "owner"})
    clock.set("2027-03-08 12:00")
    Company.objects.update(restored_at=timezone.now())
    drain()
    assert (firm.jobs(), mail_server.received) == (["unknown"], [])


def test_an_approval_covers_the_list_that_it_showed(transactional_db, firm, clock):
    firm.deal("First")
    digest(firm, mode="review")
    sweep_at(clock, MONDAY)
    recheck_approvals()
    assert firm.all(Review).get().status == "open"
    firm.deal("Second")
    recheck_approvals()
    old, new = firm.all(Review)
    assert (old.status, new.status) == ("void", "open") and "Second" in new.proposal["text"]


def test_in_shadow_mode_it_only_tells_the_journal(firm, clock):
    firm.deal()
    digest(firm, mode="shadow")
    sweep_at(clock, MONDAY)
    assert (firm.journal(), notified(firm)) == ([("shadow", "shadow")], [])
