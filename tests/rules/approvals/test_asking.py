"""What review mode holds, and what a yes covers."""

import pytest

from firmspace.companies.configuration import configure
from firmspace.crm.models import Deal, Notification
from firmspace.crm.services import contacts
from rules.approvals import answering
from rules.approvals.recheck import recheck_approvals
from rules.engine import by_hand
from rules.engine.sweep import drain, sweep_local
from rules.models import Job, Review
from tests.rules.approvals import approve, held_mail, held_task, seen, statuses, task_rule
from tests.rules.engine.test_scale import count_statements
from tests.rules.outside import hook_rule, offers


def test_a_local_job_waits_and_acts_with_the_yes(firm):
    held_task(firm)
    assert (firm.jobs(), firm.tasks(), firm.journal()) == (["waiting_for_review"], [], [])
    assert approve(firm) == 1
    assert (firm.jobs(), firm.tasks()) == (["succeeded"], ["Follow up on Roof"])
    review = firm.all(Review).get()
    assert (review.decided_by, review.decided_as) == (firm.owner, "owner")


def test_a_webhook_waits_too(firm, endpoint, receiver):
    hook_rule(firm, endpoint, mode="review")
    offers(firm, "a")
    drain()
    recheck_approvals()
    assert (len(receiver.received), approve(firm)) == (0, 1)
    drain()
    assert len(receiver.received) == 1


def test_a_held_job_has_no_effect_on_its_batch(firm):
    task_rule(firm, action="move_stage", params={"stage_id": firm.lost.pk}, message="")
    task_rule(firm, mode="live")
    firm.deal("Roof", firm.offer)
    assert firm.jobs() == ["waiting_for_review", "succeeded"]
    assert firm.all(Deal).get().stage == firm.offer


def test_holding_and_approving_take_a_fixed_number_of_statements(firm, outsider, clock):
    def counts(company, deals):
        task_rule(company, delay="1h")
        company.deals(deals, company.offer)
        clock.advance(hours=1)
        steps = sweep_local, recheck_approvals, lambda: approve(company)
        return [count_statements(step) for step in steps]

    assert counts(firm, 2) == counts(outsider, 20)
    assert len(outsider.tasks()) == 20


def test_a_spot_check_holds_a_share_and_a_retry_draws_no_new_lot(firm, monkeypatch):
    task_rule(firm, review_percent=30)
    with monkeypatch.context() as patch:
        patch.setattr("rules.actions.local.create_task._task", None)  # those that are not held fail
        firm.deals(60, firm.offer)
    held = firm.jobs().count("waiting_for_review")
    assert 0 < held < 40 and {review.reason for review in firm.all(Review)} == {"spot_check"}
    by_hand.retry(firm.actor, firm.all(Job))
    drain()
    assert (len(seen(firm)), len(firm.tasks())) == (held, 60 - held)


def test_an_edit_goes_out_as_text_and_the_original_is_kept(firm, mailbox, mail_server):
    held_mail(firm)
    approve(firm, subject="Two\r\nlines", text="{{ deal.title }} {% oops")
    drain()
    [mail] = mail_server.received
    assert (mail["Subject"], mail.text) == ("Two lines", "{{ deal.title }} {% oops")
    assert firm.all(Review).get().proposal["text"] == "Hello"


def test_an_edit_is_void_with_its_proposal(firm, mailbox, mail_server):
    _, deal = held_mail(firm)
    approve(firm, text="For a only")
    contacts.update(firm.actor, deal.contact, email="b@example.org")
    drain()
    assert (mail_server.received, statuses(firm)) == ([], ["void", "open"])
    approve(firm)
    drain()
    assert [(m.recipients, m.text) for m in mail_server.received] == [(["b@example.org"], "Hello")]


def test_one_yes_covers_the_caps_and_the_time_it_took(firm, mailbox, mail_server, clock):
    configure(firm.actor, hourly_mails_per_rule=0)
    held_mail(firm)
    clock.advance(days=5)
    approve(firm)
    drain()
    assert (len(mail_server.received), statuses(firm)) == (1, ["approved"])


def test_a_yes_does_not_cover_the_outage_after_it(firm, mailbox, mail_server, clock):
    held_mail(firm)
    approve(firm, text="Mine")
    clock.advance(hours=49)
    drain()
    assert mail_server.received == []
    assert [review.reason for review in firm.all(Review)] == ["review_mode", "late"]
    approve(firm)
    drain()
    assert [mail.text for mail in mail_server.received] == ["Mine"]


@pytest.mark.parametrize("mode", ["review", "live"])
def test_a_changed_rule_asks_anew_under_the_old_deadline(firm, clock, mode):
    rule, _ = held_task(firm)
    stale = seen(firm)
    clock.advance(hours=1)
    firm.edit(rule, message="Call", mode=mode)
    old, new = firm.all(Review)
    assert (old.status, new.status, new.earlier) == ("void", "open", old)
    assert (new.expires_at, firm.all(Notification).count()) == (old.expires_at, 1)
    assert (answering.approve(firm.actor, stale), firm.tasks()) == (0, [])
    approve(firm)
    assert firm.tasks() == ["Call"]


@pytest.mark.parametrize("change", [{"mode": "live"}, {"mode": "paused"}, {"review_percent": 1}])
def test_leaving_review_mode_releases_nothing(firm, change):
    rule, _ = held_task(firm)
    firm.edit(rule, name="Renamed", **change)
    drain()
    assert (statuses(firm), firm.tasks()) == (["open"], [])


def test_shadow_mode_takes_the_question_back(firm):
    rule, _ = held_task(firm)
    firm.edit(rule, mode="shadow")
    assert (statuses(firm), firm.jobs(), firm.tasks()) == (["void"], ["skipped"], [])


def test_nobody_is_asked_about_a_deal_that_has_left(firm, outsider):
    _, deal = held_task(firm)
    held_task(outsider)
    firm.move(deal, firm.won)
    recheck_approvals()
    assert firm.all(Review).get().void_because == "The deal has left this stage."
    assert (firm.journal(), statuses(outsider)) == ([("skipped", "left_stage")], ["open"])


def test_two_processes_approving_cause_one_effect(firm, children):
    held_task(firm)
    calls = [(answering.approve, firm.actor, seen(firm), {"text": text}) for text in "AB"]
    counts = children.race(*calls)
    assert sorted(counts) == [0, 1]
    drain()  # while the loser has the job locked, the winner leaves it to the sweep
    assert firm.tasks() == ["AB"[counts.index(1)]]
