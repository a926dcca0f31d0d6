"""The pages and the API give the same answers."""

import pytest

from firmspace.companies.models import Role
from firmspace.crm.models import Notification
from firmspace.demo.sample import hold_a_mail
from rules.models import Review, Rule
from tests.admin.pages import act
from tests.api.client import Api, refusal
from tests.rules.approvals import held_task, statuses, task_rule
from tests.rules.inbox.test_reviews import answer
from tests.rules.inbox.trouble import client_of, text_of


@pytest.mark.parametrize(
    ("needed", "role", "allowed"),
    [("member", "member", True), ("admin", "member", False), ("owner", "admin", False)],
)
def test_the_rule_says_who_may_decide(firm, needed, role, allowed):
    person = firm.member("person", role)
    held_task(firm, review_role=needed)
    firm.deal("Wall", firm.offer)
    first, second = firm.all(Review)
    form = {"act": "approve", "fingerprint": first.fingerprint}
    on_page = client_of(person).post(f"{first.get_absolute_url()}answer/", form, follow=True)
    by_api = Api(firm, person).post(
        f"reviews/{second.pk}/approve", {"fingerprint": second.fingerprint}
    )
    assert on_page.status_code == by_api.status_code
    assert (by_api.status_code == 200, len(firm.tasks())) == (allowed, 2 * allowed)


def test_the_page_shows_what_changed_and_what_a_yes_does(firm, owner_client):
    rule = task_rule(firm)
    firm.deal("Roof", firm.offer, amount=1200, close_date="2027-04-02")
    firm.edit(rule, message="Follow <b> on {{ deal.title }}")
    old, new = (text_of(owner_client.get(r.get_absolute_url())) for r in firm.all(Review))
    assert "See the new proposal" in old and 'name="act"' not in old
    assert "Follow <del>up</del><ins>&lt;b&gt;</ins> on Roof" in new
    assert "Create the task “Follow &lt;b&gt; on Roof” for acme owner." in new
    assert "1,200.00" in new and "2 Apr 2027" in new
    assert "title</dt><dd>Roof</dd>" in new and "From the role Admin up: acme owner" in new


def test_a_page_does_not_offer_what_is_moot(firm, owner_client):
    rule, deal = held_task(firm)
    other = firm.deal("Wall", firm.offer)
    firm.move(deal, firm.won)
    page = text_of(owner_client.get(firm.all(Review)[0].get_absolute_url()))
    assert "has left this stage" in page and 'name="act"' not in page
    firm.move(other, firm.won)
    page = text_of(owner_client.get(f"/inbox/held/{rule.pk}/review_mode/", follow=True))
    assert "were withdrawn" in page and "Nothing needs you" in page


def test_an_edit_that_is_not_used_is_not_lost(firm, owner_client):
    rule, _ = held_task(firm)
    review = firm.all(Review).get()
    assert "cannot be empty" in answer(owner_client, review, "edit", text=" ")
    assert "Null characters" in answer(owner_client, review, "edit", text="\0")
    firm.edit(rule, message="Other")
    page = answer(owner_client, review, "edit", text="My long letter")
    assert "was not used" in page and "My long letter" in page and firm.tasks() == []


def test_a_handover_and_a_reason_are_kept(firm, owner_client):
    colleague, junior = firm.member("colleague", Role.ADMIN), firm.member("junior")
    held_task(firm)
    review = firm.all(Review).get()
    assert "valid choice" in answer(owner_client, review, "hand_over", owner=junior.pk)
    page = answer(owner_client, review, "hand_over", owner=colleague.pk)
    assert "by acme owner to colleague" in page
    assert firm.all(Notification).last().user == firm.all(Review).get().owner == colleague
    page = answer(client_of(colleague), review, "reject", note="Too early")
    assert "colleague (Admin)" in page and "Too early" in page and firm.jobs() == ["cancelled"]


def test_every_answer_through_the_api(firm, outsider, clock):
    api, junior, admin = Api(firm), firm.member("junior"), firm.member("admin", Role.ADMIN)
    held_task(firm)
    firm.deals(2, firm.offer)
    yes, no, late = api.items("reviews")
    assert (yes["review_role"], yes["data"]["deal.title"]) == ("admin", "Roof")

    def post(review, verb, **body):
        body |= {"fingerprint": review["fingerprint"]} if verb == "approve" else {}
        return api.post(f"reviews/{review['id']}/{verb}", body)

    assert refusal(post(yes, "approve", subject="A")) == (422, {"subject": "not_editable"})
    assert refusal(post(yes, "approve", text="x" * 100_001)) == (422, {"text": "max_length"})
    assert post(yes, "approve", text="Mine").json()["edit"] == {"text": "Mine"}
    assert refusal(post(no, "hand-over", owner_id=junior.pk)) == (422, {"owner_id": "role"})
    assert refusal(post(no, "hand-over", owner_id=outsider.owner.pk))[0] == 422
    assert post(no, "hand-over", owner_id=admin.pk).json()["owner_id"] == admin.pk
    assert refusal(post(no, "reject", note="x" * 2001)) == (422, {"note": "max_length"})
    assert post(no, "reject", note="No").json()["note"] == "No"
    clock.advance(days=7)
    assert "already expired" in post(late, "approve").json()["message"]
    assert firm.tasks() == ["Mine"]
    assert refusal(api.patch(f"rules/{yes['rule_id']}", {"review_percent": 0}))[0] == 422


def test_going_live_says_what_still_waits(firm, owner_client):
    rule, _ = held_task(firm)
    assert "1 earlier job still waits" in act(owner_client, "go_live", [rule]).text
    page = text_of(owner_client.get(firm.all(Review).get().get_absolute_url()))
    assert "has left review mode" in page
    act(owner_client, "review", [rule])
    assert firm.all(Rule).get(pk=rule.pk).mode == "review"


def test_the_demo_has_a_mail_to_approve(firm, mailbox):
    firm.contact(email="sample@example.org")
    hold_a_mail(firm.company)
    assert statuses(firm) == ["open"]


@pytest.mark.parametrize(
    "loosening", [{"review_role": "admin"}, {"mode": "live"}, {"review_percent": 1}]
)
def test_only_an_owner_gives_up_an_owners_say(firm, loosening):
    rule, _deal = held_task(firm, review_role="owner")
    admin, path = Api(firm, firm.member("admin", Role.ADMIN)), f"rules/{rule.pk}"
    for allowed in ({"name": "Renamed"}, {"mode": "paused"}):
        assert admin.patch(path, allowed).status_code == 200
    assert admin.patch(path, loosening).json()["fields"] == dict.fromkeys(loosening, "owner_only")
    assert Api(firm).patch(path, loosening).status_code == 200
