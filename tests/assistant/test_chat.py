from uuid import uuid4

import pytest
from django.test import Client

from firmspace.assistant import chat
from firmspace.assistant.models import Turn
from firmspace.crm.models import Note
from firmspace.crm.services import contacts, deals
from firmspace.mail.models import MailRequest
from tests.assistant import set_company, units_used
from tests.servers.model import call, says

TASK = call("create_task", title="Call back")


def ask(client, question="Hello", key=None):
    return client.post("/assistant/", {"question": question, "key": key or uuid4()}, follow=True)


def yes_to_newest(firm):
    turn = firm.all(Turn).last()
    return f"/assistant/{turn.pk}/", {"confirm": chat.fingerprint(turn)}


def test_a_write_waits_for_a_yes_and_happens_once_as_the_person(firm, model, client):
    client.force_login(person := firm.member("colleague"))
    model.script(call("add_note", body="<b>Slate</b>", deal_id=firm.deal().pk))
    assert "Add a note to Roof: “&lt;b&gt;Slate&lt;/b&gt;”" in ask(client).text
    assert not firm.all(Note)
    yes = yes_to_newest(firm)
    for _click in range(2):
        assert "Added a note to Roof" in client.post(*yes, follow=True).text
    assert firm.all(Note).get().author == person


def test_two_yeses_at_once_make_one_write(firm, model, owner_client, children):
    model.script(TASK)
    ask(owner_client)
    turn = firm.all(Turn).get()
    yes = chat.confirm, firm.actor, turn.pk, chat.fingerprint(turn)
    children.race(yes, yes, env=model.environment)
    assert firm.tasks() == ["Call back"]


def test_a_no_is_final(firm, model, owner_client):
    model.script(TASK)
    ask(owner_client)
    path, yes = yes_to_newest(firm)
    owner_client.post(path)
    assert "Declined" in owner_client.post(path, yes, follow=True).text
    assert firm.tasks() == []


def test_a_yes_covers_only_what_was_shown(firm, model, owner_client, mailbox):
    contact = firm.contact(email="old@client.example")
    model.script(call("send_email", contact_id=contact.pk, subject="Hi", body="The whole text"))
    assert "The whole text" in ask(owner_client).text
    yes = yes_to_newest(firm)
    contacts.update(firm.actor, contact, email="new@client.example")
    for _click in range(2):
        page = owner_client.post(*yes, follow=True).text
        assert "have changed" in page and "new@client.example" in page
    assert not firm.all(MailRequest)
    assert "Queued an e-mail" in owner_client.post(*yes_to_newest(firm), follow=True).text


def test_a_record_that_is_gone_is_reported(firm, model, owner_client):
    deal = firm.deal()
    model.script(call("move_deal", deal_id=deal.pk, stage_id=firm.won.pk))
    ask(owner_client)
    deals.delete(firm.actor, deal)
    assert "has no deal" in owner_client.post(*yes_to_newest(firm), follow=True).text


def test_nobody_else_sees_or_confirms_it(firm, outsider, model, owner_client):
    model.script(TASK)
    ask(owner_client, "Private")
    for person in (firm.member("colleague"), outsider.owner):
        (other := Client()).force_login(person)
        assert "Private" not in other.get("/assistant/").text
        assert other.post(*yes_to_newest(firm)).status_code == 404
        other.post("/assistant/clear/")
    assert (firm.tasks(), firm.all(Turn).count()) == ([], 1)
    owner_client.post("/assistant/clear/")
    assert not firm.all(Turn)


def test_a_form_sent_twice_asks_once_and_the_model_remembers(firm, model, owner_client):
    model.script(says("First answer"))
    for key in [uuid4()] * 2:
        assert "First answer" in ask(owner_client, "One", key).text
    assert "98 questions left" in ask(owner_client, "Two").text
    said = model.received[1]["messages"][1]["content"]
    assert '[{"employee": "One", "you": "First answer", "status": "answered"}]\n\nTwo' in said


def test_a_new_question_in_an_old_form_is_asked(firm, model, owner_client):
    model.script(says("First answer"), says("Second answer"))
    ask(owner_client, "One", key := uuid4())
    assert "Second answer" in ask(owner_client, "Two", key).text
    assert [turn.question for turn in firm.all(Turn)] == ["One", "Two"]


def test_a_question_that_the_provider_fails_is_free(firm, model, owner_client, settings):
    model.script(503)
    assert "cannot answer now (HTTP 503)" in ask(owner_client).text
    settings.OUTBOUND = False
    assert "FIRMSPACE_OUTBOUND is off" in ask(owner_client).text
    assert (units_used(firm), len(model.received)) == (0, 1)


def test_one_question_at_a_time_unless_its_server_has_died(firm, clock, model, owner_client):
    ask(owner_client)
    firm.all(Turn).update(status="asked")
    page = ask(owner_client, "Kept as typed").text
    assert "still working" in page and "Kept as typed" in page
    clock.advance(minutes=3)
    assert "Please ask again" in ask(owner_client).text
    assert len(model.received) == 2


def test_a_question_whose_server_has_stopped_is_put_back(firm, clock, model, owner_client):
    def in_the_box():
        return owner_client.get("/assistant/").context["form"]["question"].value()

    ask(owner_client, "What is open?")
    firm.all(Turn).update(status="asked")
    assert in_the_box() == ""
    clock.advance(minutes=3)
    assert in_the_box() == "What is open?"


@pytest.mark.parametrize("question", ["", "a\x00b", "x" * 4001])
def test_bad_questions_are_refused_in_the_form(firm, model, owner_client, question):
    assert "errorlist" in ask(owner_client, question).text
    assert (model.received, units_used(firm)) == ([], 0)


def test_it_needs_a_provider_and_the_plan(firm, model, owner_client, settings):
    assert 'href="/assistant/"' in owner_client.get("/tasks/").text
    set_company(firm, plan="basic")
    assert "does not include AI" in ask(owner_client).text
    settings.AI_BASE_URL = ""
    assert 'href="/assistant/"' not in owner_client.get("/tasks/").text
    assert "No AI provider is set up" in ask(owner_client).text
    assert model.received == []


def test_a_contact_is_found_by_phone_number(firm, model, owner_client):
    contact = firm.contact(phone="089 1234567")
    model.script(call("find_contacts", query="1234567"), says("Found."))
    ask(owner_client)
    assert [row["id"] for row in model.results()[0]["items"]] == [contact.pk]
