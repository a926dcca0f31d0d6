"""What holds for all pages: inert text, fixed query counts, no 500."""

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import Client
from django.test.utils import CaptureQueriesContext

from firmspace.billing.services import documents
from firmspace.crm.models import Notification
from firmspace.crm.services import notes, tasks
from rules.models import Job
from tests.billing import draft, line, pay

LISTS = ["/journal/", "/journal/csv/", "/deals/", "/deals/new/", "/contacts/", "/contacts/new/"]
LISTS += ["/contacts/choices/", "/tasks/", "/notifications/"]
LISTS += ["/documents/", "/documents/new/", "/documents/register/"]
RECORDS = ["/deals/{deal}/", "/deals/{deal}/edit/", "/deals/stage/{stage}/", "/jobs/{job}/"]
RECORDS += ["/contacts/{contact}/", "/contacts/{contact}/edit/", "/tasks/{task}/edit/"]
RECORDS += ["/documents/{document}/", "/documents/{document}/edit/"]
RECORDS += ["/notes/{note}/edit/", "/notes/{note}/delete/", "/tasks/{task}/delete/"]
RECORDS += ["/deals/{deal}/delete/", "/contacts/{contact}/delete/"]
ACTIONS = ["/deals/{deal}/move/", "/tasks/{task}/tick/", "/notifications/{notification}/read/"]
ACTIONS += ["/documents/{document}/act/", "/documents/{document}/pdf/"]
ACTIONS += ["/documents/payments/{payment}/delete/"]
ACTIONS += ["/jobs/{job}/run/", "/jobs/{job}/cancel/"]


def fill(firm, text, rounds=1):
    """Rows for every page, all with the text in them. Returns the ids that the paths need."""
    contact = firm.contact(text, organisation=text, address=text, custom={"items": text})
    deal = firm.deal(text, contact=contact, owner=firm.owner, custom={"items": text})
    firm.rule(name=text, delay="now", action="notify", message="{{ deal.title }}")
    firm.rule(name=text)
    for _ in range(rounds):
        invoice = draft(firm, contact=contact, deal=deal, lines=[line(text=text)], note=text)
        payment = pay(firm, documents.send(firm.actor, invoice), 1)
        firm.deal(text, firm.offer, contact=contact, owner=firm.owner, amount=5)
        firm.contact(text)
        firm.move(deal, firm.lead)
        firm.move(deal, firm.offer)
        note = notes.create(firm.actor, body=text, deal=deal, contact=contact)
        task = tasks.create(firm.actor, title=text, details=text, deal=deal, assignee=firm.owner)
    job, notification = firm.all(Job).first(), firm.all(Notification).last()
    rows = {"deal": deal, "contact": contact, "task": task, "stage": firm.offer, "job": job}
    rows |= {"document": invoice, "payment": payment, "note": note}
    return {name: row.pk for name, row in (rows | {"notification": notification}).items()}


def test_text_stays_text(firm, owner_client):
    ids = fill(firm, '"><img src=x>{{ 7|add:7 }}')
    for path in {*LISTS, *RECORDS} - {"/journal/csv/", "/contacts/new/"}:
        page = owner_client.get(path.format(**ids)).text
        assert "&quot;&gt;&lt;img src=x&gt;{{ 7|add:7 }}" in page, path
        assert "<img src=x" not in page, path


def test_query_counts_do_not_grow(firm, outsider, client):
    def counts(company, rounds):
        ids = fill(company, "Roof", rounds)
        client.force_login(company.owner)
        found = {}
        for path in LISTS + RECORDS:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path.format(**ids)).status_code == 200
            found[path] = len(queries)
        return found

    assert counts(firm, 1) == counts(outsider, 4)


@pytest.mark.parametrize("value", ["\0", "9" * 30, "-1", "ü(\\", "x " * 3000, "9999-12-31"])
def test_no_query_string_breaks_a_page(firm, owner_client, value):
    ids = fill(firm, "Roof")
    names = ["q", "page", "notes", "tasks", "deals", "pipeline", "stage", "contact"]
    names += ["documents", "kind", "status", "copy", "deal"]
    for path in {*LISTS, *RECORDS} - {"/journal/csv/"}:
        response = owner_client.get(path.format(**ids), dict.fromkeys(names, value))
        assert response.status_code == 200, path
    assert owner_client.get("/journal/", {"day": value}).status_code == 200


def test_a_huge_id_is_not_found(firm, owner_client):
    ids = dict.fromkeys(fill(firm, "Roof"), 10**30)
    for path in RECORDS + ACTIONS:
        assert owner_client.post(path.format(**ids)).status_code == 404, path


def test_error_pages_explain_themselves(firm):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(firm.owner)
    assert "The form has expired" in strict.post("/tasks/").text
    assert "Something went wrong" in render_to_string("500.html")  # Django gives it no request


def test_the_menu_offers_what_the_role_allows(firm, owner_client):
    links = ['href="/team/"', 'href="/admin/"']
    assert all(link in owner_client.get("/tasks/").text for link in links)
    owner_client.force_login(firm.member("sales"))
    assert not any(link in owner_client.get("/tasks/").text for link in links)


@pytest.mark.parametrize("path", ["/tasks/{}/tick/", "/tasks/{}/edit/"])
def test_a_record_deleted_just_before_the_write_is_not_found(firm, owner_client, monkeypatch, path):
    task, update = tasks.create(firm.actor, title="Call"), tasks.update

    def after_a_colleague(*arguments, **values):
        tasks.delete(firm.actor, task)
        return update(*arguments, **values)

    monkeypatch.setattr(tasks, "update", after_a_colleague)
    assert owner_client.post(path.format(task.pk), {"title": "Write"}).status_code == 404
