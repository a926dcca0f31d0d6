import re
from functools import partial

import pytest

from firmspace.companies.models import Member, Role
from rules.engine.sweep import drain
from rules.models import Review
from tests.rules.inbox.trouble import at_once, client_of, held_mails, offers, text_of


def answer(client, review, act, **fields):
    form = {"act": act, "fingerprint": review.fingerprint} | fields
    return text_of(client.post(f"{review.get_absolute_url()}answer/", form, follow=True))


def test_held_mails_are_one_item_and_all_means_those_shown(
    firm, owner_client, mailbox, mail_server, monkeypatch
):
    monkeypatch.setattr("rules.views.approvals.pages.PAGE_SIZE", 2)
    held_mails(firm, "Ada", "Bo", "Cy")
    [group] = re.findall(r"/inbox/held/[^\"]+", text_of(owner_client.get("/inbox/")))
    page = text_of(owner_client.get(group))
    assert "Approve all 3" in page and page.count("About Roof of") == 2
    offers(firm, "Late")
    owner_client.post(re.search(r'action="(/inbox/held/.*?)"', page)[1], {"act": "approve"})
    drain()
    assert firm.jobs() == ["succeeded"] * 3 + ["waiting_for_review"]
    assert len(mail_server.received) == 3


def test_what_is_shown_is_what_goes_out(firm, owner_client, mailbox, mail_server):
    yes, no = held_mails(firm, "Ada", "Bo")
    page = text_of(owner_client.get(yes.get_absolute_url()))
    assert "as many e-mails as it may in an hour" in page
    assert yes.get_absolute_url() in text_of(owner_client.get(f"/jobs/{yes.job_id}/"))
    assert "has changed since" in answer(owner_client, yes, "approve", fingerprint="\0")
    assert "1 job is rejected." in answer(owner_client, no, "reject", page="9" * 5000)
    assert "acme owner (Owner)" in answer(owner_client, yes, "approve")
    drain()
    [mail] = mail_server.received
    assert f">{mail.text}<" in page and f">{mail['Subject']}<" in page
    assert mail.recipients == [yes.proposal["target"]] and mail.recipients[0] in page


@pytest.mark.each_database
def test_of_two_answers_at_once_one_counts(firm, mailbox, mail_server):
    [review] = held_mails(firm, "Ada")
    clients = client_of(firm.owner), client_of(firm.member("second", Role.ADMIN))
    pages = at_once(*(partial(answer, client, review, "approve") for client in clients))
    drain()
    assert sorted("was answered" in page for page in pages) == [False, True]
    assert len(mail_server.received) == 1


def test_open_reviews_pass_to_a_successor(firm, owner_client, mailbox):
    leaver = firm.member("leaver", Role.ADMIN)
    decided, _open = held_mails(firm, "Ada", "Bo", owner=leaver)
    answer(owner_client, decided, "reject")
    path = f"/team/{firm.all(Member).get(user=leaver).pk}/deactivate/"
    owner_client.post(path, {"successor": firm.owner.pk})
    assert [review.owner for review in firm.all(Review)] == [leaver, firm.owner]
