from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from firmspace.companies import tokens
from firmspace.companies.models import Company, Member, Role, Token
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Notification, Task
from firmspace.crm.services import notifications, tasks
from firmspace.events.models import Change
from firmspace.people import invitations, members
from rules.models import Incident, Rule
from tests.people.conftest import client_of


def membership(firm, user):
    return firm.all(Member).get(user=user)


def post(firm, user, verb, **values):
    path = f"/team/{membership(firm, user).pk}/{verb}/"
    return client_of(firm.owner).post(path, values, follow=True)


def column(firm, model, name):
    return list(firm.all(model).values_list(name, flat=True))


def test_open_work_goes_to_the_successor(firm, outsider):
    leaver, heir = firm.member("leaver"), firm.member("heir")
    Member.objects.create(company=outsider.company, user=leaver)
    outsider.deal(owner=leaver)
    for stage, done in ((firm.lead, False), (firm.won, True)):
        firm.deal(stage=stage, owner=leaver)
        tasks.create(firm.actor, title="Call", assignee=leaver, done=done)
    firm.rule(owner=leaver)
    firm.rule(params={"assignee_id": leaver.pk, "due_in_days": leaver.pk})
    for closed in (None, timezone.now()):
        Incident.objects.create(
            company=firm.company, owner=leaver, opened_at=timezone.now(), closed_at=closed
        )
    firm.all(Member).exclude(user=leaver).update(deputy=leaver)
    Company.objects.update(operations_contact=leaver, data_contact=leaver)
    session = client_of(leaver)

    assert "heir has taken over" in post(firm, leaver, "deactivate", successor=heir.pk).text

    for model, name in ((Deal, "owner"), (Task, "assignee"), (Incident, "owner")):
        assert column(firm, model, name) == [heir.pk, leaver.pk]
    assert column(firm, Rule, "owner") == [heir.pk, firm.owner.pk]
    assert firm.all(Rule).last().params == {"assignee_id": heir.pk, "due_in_days": leaver.pk}
    assert column(firm, Member, "deputy") == [heir.pk, None, None]
    duties = Company.objects.order_by("pk").values_list("operations_contact", "data_contact")
    assert list(duties) == [(heir.pk, heir.pk), (leaver.pk, leaver.pk)]
    assert firm.all(Change).filter(record_type="deal").last().after == {"owner_id": heir.pk}
    assert column(firm, Notification, "user") == [heir.pk]
    assert column(outsider, Deal, "owner") == [leaver.pk]
    assert session.get("/profile/").wsgi_request.company == outsider.company


def test_logins_and_tokens_end_and_do_not_come_back(firm):
    leaver = firm.member("leaver")
    sessions = client_of(leaver), client_of(leaver)
    secret = tokens.issue(firm.company, leaver, "Shop", ["*"])
    post(firm, leaver, "deactivate", successor=firm.owner.pk)
    assert sessions[0].get("/profile/").status_code == 302
    post(firm, leaver, "reactivate")
    assert sessions[1].get("/profile/").status_code == 302
    assert tokens.authenticate(secret) is None
    leaver.refresh_from_db()
    assert client_of(leaver).get("/profile/").status_code == 200


def test_a_failed_handover_changes_nothing(firm, monkeypatch):
    leaver = firm.member("leaver")
    firm.deal(owner=leaver)

    def refuse(write):
        raise ValidationError("Not today.")

    monkeypatch.setattr(notifications, "check", refuse)
    assert "Not today." in post(firm, leaver, "deactivate", successor=firm.owner.pk).text
    assert membership(firm, leaver).active and column(firm, Deal, "owner") == [leaver.pk]


def test_a_faulty_rule_does_not_keep_someone_in(firm):
    leaver = firm.member("leaver")
    firm.rule(owner=leaver)
    firm.all(Rule).update(params={"assignee_id": leaver.pk, "due_in_days": -1})
    assert "still names leaver" in post(firm, leaver, "deactivate", successor=firm.owner.pk).text
    assert not membership(firm, leaver).active
    assert column(firm, Rule, "owner") == [firm.owner.pk]


def test_the_successor_is_an_active_colleague(firm, outsider):
    leaver = firm.member("leaver")
    for wrong in (leaver, outsider.owner):
        assert post(firm, leaver, "deactivate", successor=wrong.pk).context["form"].errors
        with pytest.raises(ValidationError):
            members.deactivate(firm.actor, membership(firm, leaver), wrong)


def test_the_last_owner_stays(firm):
    other = firm.member("other")
    assert "needs an owner" in post(firm, firm.owner, "role", role="admin").text
    assert "needs an owner" in post(firm, firm.owner, "deactivate", successor=other.pk).text
    assert "not a valid choice" in post(firm, other, "role", role="king").text
    post(firm, other, "role", role="owner")
    assert post(firm, firm.owner, "role", role="admin").status_code == 200
    assert column(firm, Member, "role") == ["admin", "owner"]


@pytest.mark.parametrize("each_other", [False, True])
@pytest.mark.each_database
def test_two_owners_cannot_both_step_down_at_once(firm, each_other):
    firm.member("second", Role.OWNER)
    owners, start = list(firm.all(Member).select_related("user")), Barrier(2)

    def demote(index):
        actor = Actor(firm.company, owners[index].user)
        start.wait()
        try:
            members.change_role(actor, owners[index - each_other], Role.MEMBER)
        except (ValidationError, PermissionDenied):
            return "refused"
        finally:
            connection.close()
        return "done"

    with ThreadPoolExecutor(2) as threads:
        for _ in range(10):
            firm.all(Member).update(role=Role.OWNER)
            assert sorted(threads.map(demote, (0, 1))) == ["done", "refused"]
            assert sorted(column(firm, Member, "role")) == ["member", "owner"]


def test_only_the_companys_own_owner_manages_its_team(firm, outsider):
    admin, pk = firm.member("admin", Role.ADMIN), membership(firm, firm.owner).pk
    invitation, _ = invitations.invite(firm.actor, "new@acme.example", Role.MEMBER)
    paths = [f"/team/{pk}/{verb}/" for verb in ("role", "deactivate", "reactivate")]
    paths += [f"/team/invitations/{invitation.pk}/revoke/", f"/team/{10**30}/role/"]
    assert {client_of(admin).post(path).status_code for path in [*paths, "/team/"]} == {403}
    assert {client_of(outsider.owner).post(path).status_code for path in paths} == {404}


def test_an_admin_creates_and_revokes_a_token(firm, outsider):
    client, stranger = client_of(firm.member("admin", Role.ADMIN)), client_of(outsider.owner)
    assert client.post("/team/tokens/", {"name": "Shop"}).context["form"].errors["scopes"]
    page = client.post("/team/tokens/", {"name": "Shop", "scopes": ["crm:read"]})
    secret, token = page.context["secret"], firm.all(Token).get()
    assert secret in page.text and "no-store" in page["Cache-Control"]
    later = client.get("/team/tokens/").text
    assert token.prefix in later and secret not in later
    assert token.prefix not in stranger.get("/team/tokens/").text
    assert stranger.post(f"/team/tokens/{token.pk}/revoke/").status_code == 404
    assert client_of(firm.member("sales")).get("/team/tokens/").status_code == 403
    assert tokens.authenticate(secret) == token
    client.post(f"/team/tokens/{token.pk}/revoke/")
    assert tokens.authenticate(secret) is None


@pytest.mark.parametrize("path", ["/team/", "/team/tokens/", "/profile/"])
def test_queries_do_not_grow_with_the_team(firm, path):
    client, counts = client_of(firm.owner), set()
    for name in "abc":
        tokens.issue(firm.company, firm.member(name), name, ["*"])
        invitations.invite(firm.actor, f"{name}@new.example", Role.MEMBER)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        counts.add(len(queries))
    assert len(counts) == 1
