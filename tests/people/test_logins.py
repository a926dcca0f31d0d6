import pytest
from django.test import Client

from firmspace.companies.models import Member, User
from firmspace.people.passwords import set_password_link
from tests.firm import PASSWORD
from tests.people.conftest import NEW, NEW_PASSWORD, client_of, link_in, log_in, set_password


def test_login_ignores_case_and_logout_needs_a_post(firm, client):
    form = {"username": " Owner@ACME.example", "password": PASSWORD}
    assert client.post("/login/?next=//elsewhere.example", form).url == "/"
    assert client.get("/logout/").status_code == 405
    assert client.get("/profile/").status_code == 200
    client.post("/logout/")
    assert client.get("/profile/").url == "/login/?next=/profile/"


@pytest.mark.parametrize("email", ["", "a\x00@acme.example", "x" * 5000, "nobody@acme.example"])
def test_a_bad_login_is_explained(firm, email):
    assert log_in(email, PASSWORD).context["form"].errors


def lock_out(user):
    spellings = [user.email, user.email.upper(), user.email.title(), f" {user.email}", user.email]
    assert [log_in(email, "wrong").status_code for email in spellings] == [200] * 4 + [429]


def test_a_lock_holds_one_account_and_ends_by_itself(firm, outsider, clock):
    lock_out(firm.owner)
    clock.advance(minutes=14)
    assert "Too many attempts" in log_in(firm.owner.email, PASSWORD).text
    assert log_in(outsider.owner.email, PASSWORD).status_code == 302
    clock.advance(minutes=2)
    assert log_in(firm.owner.email, PASSWORD).status_code == 302


def test_a_mailed_link_sets_the_password_once_and_unlocks(firm, outsider, postbox):
    elsewhere = client_of(firm.owner)
    lock_out(firm.owner)
    pages = [
        Client(HTTP_HOST="127.0.0.1").post("/password/reset/", {"email": email}).text
        for email in ("OWNER@acme.example", "owner@acme.example", "nobody@acme.example")
    ]
    assert len(set(pages)) == 1
    body = postbox.received[0].text
    assert postbox.recipients() == [firm.owner.email]
    assert set_password(link_in(body)).url == "/login/"
    assert log_in(firm.owner.email, NEW).status_code == 302
    assert elsewhere.get("/profile/").status_code == 302
    assert "no longer works" in Client().get(link_in(body)).text


def test_a_refused_mail_is_admitted_and_can_be_asked_for_again(firm, client, postbox, caplog):
    postbox.script(554)
    assert "did not confirm" in client.post("/password/reset/", {"email": firm.owner.email}).text
    assert "System mail failed: SMTPDataError" in caplog.messages
    client.post("/password/reset/", {"email": firm.owner.email})
    assert len(postbox.received) == 1


def test_an_outage_does_not_tell_who_has_an_account(firm, client, postbox):
    postbox.stop()
    for email in (firm.owner.email, "nobody@acme.example"):
        assert "did not confirm" in client.post("/password/reset/", {"email": email}).text


def test_a_copy_that_sends_nothing_sends_no_system_mail(firm, client, postbox, settings):
    settings.OUTBOUND = False
    assert "sends no e-mail" in client.post("/password/reset/", {"email": firm.owner.email}).text
    assert not postbox.logins


def test_without_system_mail_none_is_promised(firm, client, mailoutbox):
    assert "sends no e-mail" in client.post("/password/reset/", {"email": firm.owner.email}).text
    assert not mailoutbox


def test_a_link_gives_a_first_password_within_a_day(firm, clock):
    user = User.objects.create_user("new@acme.example")
    old = set_password_link(user)
    clock.advance(hours=25)
    assert "no longer works" in Client().get(old).text
    set_password(set_password_link(user))
    assert log_in(user.email, NEW).status_code == 302


@pytest.mark.parametrize("weak", ["short", "password123", "8302947561029", "owner@acme.example"])
def test_changing_the_password_refuses_weak_ones(firm, weak):
    client, old = client_of(firm.owner), {"old_password": PASSWORD}
    response = client.post("/password/change/", old | dict.fromkeys(NEW_PASSWORD, weak))
    assert list(response.context["form"].errors) == ["new_password2"]
    assert client.post("/password/change/", old | NEW_PASSWORD, follow=True).status_code == 200
    assert log_in(firm.owner.email, NEW).status_code == 302


def test_a_person_without_a_company_is_told_so(firm):
    response = client_of(User.objects.create_user("lone@acme.example")).get("/profile/")
    assert (response.status_code, "not in any company" in response.text) == (403, True)


def test_the_profile_takes_only_a_colleague_as_deputy(firm, outsider):
    client, colleague = client_of(firm.owner), firm.member("sales")
    values = {"name": "Chief", "language": "de"}
    for wrong in (outsider.owner.pk, firm.owner.pk, 10**30, "\x00"):
        assert client.post("/profile/", values | {"deputy": wrong}).context["form"].errors["deputy"]
    client.post("/profile/", values | {"deputy": colleague.pk})
    member = firm.all(Member).get(user=firm.owner)
    assert (member.user.name, member.user.language, member.deputy) == ("Chief", "de", colleague)


def test_one_switches_only_between_ones_own_companies(firm, outsider):
    client = client_of(firm.owner)
    for wrong in (outsider.company.pk, "", "\x00"):
        assert client.post("/switch-company/", {"company": wrong}).status_code == 404
    Member.objects.create(company=outsider.company, user=firm.owner)
    client.post("/switch-company/", {"company": outsider.company.pk})
    assert client.get("/profile/").wsgi_request.company == outsider.company
    assert client.get("/team/").status_code == 403
