"""A no leaves a trace, and a question never lies with someone who may not answer it."""

import pytest

from firmspace.companies.models import Member, Role
from firmspace.crm.models import Notification
from firmspace.people.members import change_role
from journal.models import Line
from rules.approvals.recheck import recheck_approvals
from rules.approvals.reminders import remind_and_expire
from rules.models import Review
from tests.rules.approvals import held_task
from tests.rules.inbox.test_reviews import answer
from tests.rules.inbox.trouble import client_of, text_of


@pytest.mark.parametrize(("note", "end"), [("", "."), ("100% too\nearly", ": “100% too early”")])
def test_a_rejection_is_in_the_journal_and_on_the_deal(firm, owner_client, note, end):
    _rule, deal = held_task(firm)
    answer(owner_client, firm.all(Review).get(), "reject", note=note)
    assert firm.journal() == [("skipped", "review_rejected")]
    assert firm.all(Line).get().message == f"acme owner rejected the proposal{end}"
    assert "acme owner rejected the proposal" in text_of(owner_client.get(deal.get_absolute_url()))


def test_an_expiry_is_on_the_deal(firm, clock):
    _rule, deal = held_task(firm)
    clock.advance(days=8)
    remind_and_expire()
    assert "Nobody answered" in text_of(client_of(firm.owner).get(deal.get_absolute_url()))


def test_a_reason_that_comes_too_late_is_not_lost(firm, owner_client):
    held_task(firm)
    review = firm.all(Review).get()
    answer(owner_client, review, "approve")
    page = answer(owner_client, review, "reject", note="My long reason")
    assert "was not used" in page and "My long reason" in page


@pytest.mark.parametrize("cause", ["left", "demoted", "rule"])
def test_an_approval_passes_to_someone_who_may_answer(firm, owner_client, cause):
    holder, junior = firm.member("holder", Role.ADMIN), firm.member("junior")
    rule, _deal = held_task(firm, owner=holder)
    member = firm.all(Member).get(user=holder)
    if cause == "left":
        owner_client.post(f"/team/{member.pk}/deactivate/", {"successor": junior.pk})
    elif cause == "demoted":
        change_role(firm.actor, member, Role.MEMBER)
    else:
        firm.edit(rule, review_role=Role.OWNER)
    for _round in range(2):
        recheck_approvals()
    assert firm.all(Review).get(status="open").owner == firm.owner
    assert "have passed to you" in firm.all(Notification).get(user=firm.owner).body
