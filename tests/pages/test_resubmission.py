"""A form that is sent twice is carried out once, on every page."""

import re
import threading

import pytest
from django.db import connection
from django.test import Client

from firmspace.companies.models import Invitation, SentForm, Token
from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import contacts
from firmspace.web import resubmission
from rules.models import Rule
from tests.firm import PASSWORD

RULE = {"name": "Call", "trigger": "deal.created", "delay": "now", "action": "create_task"}
RULE |= {"mode": "live", "review_percent": 100, "review_role": "admin", "late_after_hours": 48}


def filled(client, path, **values):
    page = client.get(path).text
    return values | {"csrfmiddlewaretoken": re.search(r'token" value="(\w+)"', page)[1]}


@pytest.mark.parametrize(
    ("path", "values", "model"),
    [
        ("/admin/rules/rule/add/", RULE, Rule),
        ("/contacts/new/", {"name": "Sample Customer"}, Contact),
        ("/team/", {"email": "new@acme.example", "role": "member"}, Invitation),
        ("/team/tokens/", {"name": "Shop", "scopes": "*"}, Token),
    ],
)
def test_a_repeat_gets_the_first_answer_and_a_late_one_is_told(
    firm, clock, owner_client, path, values, model
):
    form = filled(owner_client, path, **values)
    first = owner_client.post(path, form)
    made = list(firm.all(model))
    again = owner_client.post(path, form)
    clock.advance(minutes=1)
    reload = owner_client.post(path, form, follow=True)

    assert len(made) == 1 and list(firm.all(model)) == made
    assert (again.content, again.get("Location")) == (first.content, first.get("Location"))
    assert "had been sent already" in reload.text
    assert 'id="secret"' not in reload.text


def test_the_same_values_from_a_fresh_page_are_meant(firm, owner_client):
    for _ in range(2):
        owner_client.post(
            "/team/tokens/", filled(owner_client, "/team/tokens/", name="A", scopes="*")
        )

    assert firm.all(Token).count() == 2


def test_moving_back_and_forth_from_one_page_is_meant(firm, owner_client):
    deal = firm.deal()
    form = filled(owner_client, "/deals/")
    for stage in (firm.offer, firm.lead, firm.offer):
        owner_client.post(f"/deals/{deal.pk}/move/", form | {"stage": stage.pk})

    assert firm.all(Deal).get().stage == firm.offer


def test_a_refused_form_may_be_sent_again(firm, owner_client):
    form = filled(owner_client, "/contacts/new/", name="Sam", email="no address")

    assert [owner_client.post("/contacts/new/", form).status_code for _ in range(2)] == [200, 200]
    assert not SentForm.objects.exists()


def test_a_login_whose_first_answer_was_dropped_still_logs_in(firm, client):
    form = filled(client, "/login/", username=firm.owner.email, password=PASSWORD)
    Client().post("/login/", form)
    client.post("/login/", form)

    assert client.get("/deals/").status_code == 200


def test_what_is_stored_shows_no_secret(firm, owner_client):
    form = filled(owner_client, "/team/tokens/", name="Shop", scopes="*")
    secret = owner_client.post("/team/tokens/", form).context["secret"]

    stored = SentForm.objects.get()
    assert secret.encode() not in bytes(stored.sealed_answer)
    assert form["csrfmiddlewaretoken"] not in stored.page + stored.content


@pytest.mark.parametrize("patience", [30, 0])
@pytest.mark.each_database
def test_a_repeat_during_the_first_waits_for_it_or_says_so(firm, monkeypatch, patience):
    first, second = Client(), Client()
    first.force_login(firm.owner)
    second.cookies.update(first.cookies)
    form = filled(first, "/contacts/new/", name="Sam")
    saving, repeated, create = threading.Event(), threading.Event(), contacts.create

    def slowly(*args, **values):
        saving.set()
        assert repeated.wait(30)
        return create(*args, **values)

    def send_first():
        first.post("/contacts/new/", form)
        connection.close()

    monkeypatch.setattr(contacts, "create", slowly)
    monkeypatch.setattr(resubmission, "LONGEST_WAIT", patience)
    monkeypatch.setattr(resubmission.time, "sleep", lambda _seconds: repeated.set())
    (thread := threading.Thread(target=send_first)).start()
    assert saving.wait(30)
    reply = second.post("/contacts/new/", form, follow=True)
    repeated.set()
    thread.join()

    assert firm.all(Contact).count() == 1
    assert ("has had no answer" in reply.text) == (patience == 0)
