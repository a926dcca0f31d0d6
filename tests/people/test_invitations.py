import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from firmspace.companies.models import Invitation, Member, Role, User
from firmspace.core.actor import Actor
from firmspace.people import invitations, members
from tests.firm import PASSWORD
from tests.people.conftest import NEW, NEW_PASSWORD, client_of, link_in, log_in, set_password

EMAIL = "new@acme.example"
JOIN = {"name": "Newcomer", **NEW_PASSWORD}


def ask(firm, email=EMAIL, role="admin"):
    return client_of(firm.owner).post("/team/", {"email": email, "role": role})


def invite(firm, email=EMAIL):
    return ask(firm, email).context["link"]


def test_a_new_person_joins_once(firm, outsider, client):
    page = ask(firm, "New@Acme.example")
    link = page.context["link"]
    assert link in page.text and "sends no e-mail" in page.text
    assert link.split("/")[-2] not in str(firm.all(Invitation).values().get())
    assert EMAIL not in client_of(outsider.owner).get("/team/").text
    assert client.post(link, JOIN | dict.fromkeys(NEW_PASSWORD, "weak")).context["form"].errors
    client.post(link, JOIN)
    member = client.get("/profile/").wsgi_request.member
    assert (member.company, member.role, member.user.email) == (firm.company, Role.ADMIN, EMAIL)
    assert log_in(EMAIL, NEW).status_code == 302
    assert client.post(link, JOIN).status_code == 404


def test_the_page_says_whether_the_mail_went_out(firm, postbox):
    page = ask(firm, "info@straße.example")
    body = postbox.received[0].text
    assert postbox.recipients() == ["info@xn--strae-oqa.example"]
    assert "was mailed" in page.text and page.context["link"] in body
    postbox.script(554)
    page = ask(firm)
    assert "was mailed" not in page.text and page.context["link"] in page.text


def test_a_link_ends_when_it_expires_is_replaced_or_withdrawn(firm, client, clock):
    replaced, withdrawn, aging = invite(firm), invite(firm), invite(firm, "late@acme.example")
    assert [client.get(link).status_code for link in (replaced, withdrawn)] == [404, 200]
    pk = firm.all(Invitation).get(email=EMAIL).pk
    client_of(firm.owner).post(f"/team/invitations/{pk}/revoke/")
    assert [client.get(link).status_code for link in (withdrawn, aging)] == [404, 200]
    clock.advance(days=7)
    assert client.post(aging, JOIN).status_code == 404


def test_a_link_ends_with_its_inviters_ownership(firm, client):
    link, other = invite(firm), firm.member("second", Role.OWNER)
    members.change_role(Actor(firm.company, other), firm.all(Member).first(), Role.ADMIN)
    assert client.get(link).status_code == 404


def test_a_link_opened_twice_at_once_is_accepted_once(firm):
    invitation, _ = invitations.invite(firm.actor, EMAIL, Role.MEMBER)
    invitations.accept(invitation, User(email=EMAIL))
    with pytest.raises(ValidationError, match="no longer valid"):
        invitations.accept(invitation, User(email=EMAIL))


def test_an_existing_account_joins_only_by_logging_in(firm, outsider):
    link = invite(firm, outsider.owner.email)
    for stranger in (Client(), client_of(firm.owner)):
        assert "Log in with it" in stranger.post(link, JOIN).text
    assert log_in(outsider.owner.email, PASSWORD).status_code == 302
    assert firm.all(Member).count() == 1
    client = client_of(outsider.owner)
    assert "Accept the invitation" in client.get(link).text
    client.post(link, {"csrfmiddlewaretoken": ""})
    assert client.get("/profile/").wsgi_request.company == firm.company


def test_whoever_reads_the_mail_gets_the_account(firm, outsider, postbox, client):
    squatter = Client()
    squatter.post(invite(outsider), {"name": "Not me"} | dict.fromkeys(NEW_PASSWORD, PASSWORD))
    link = invite(firm)
    assert squatter.get("/profile/").wsgi_request.company == outsider.company
    assert not User.objects.get(email=EMAIL).email_confirmed

    client.post("/password/reset/", {"email": EMAIL})
    set_password(link_in(postbox.received[-1].text))
    client.post("/login/", {"username": EMAIL, "password": NEW})
    client.post(link)
    assert client.get("/profile/").wsgi_request.company == firm.company
    assert squatter.get("/profile/").status_code == 302
    assert User.objects.get(email=EMAIL).email_confirmed


@pytest.mark.parametrize(
    ("email", "role"),
    [("OWNER@acme.example", "member"), ("x\x00@acme.example", "member"), (EMAIL, "king")],
)
def test_a_bad_invitation_is_explained(firm, email, role):
    assert ask(firm, email, role).context["form"].errors
    assert not firm.all(Invitation)
