from datetime import date

import pytest

from firmspace.billing import daily
from firmspace.billing.services import recurring_invoices
from firmspace.companies.configuration import configure
from firmspace.core.actor import Actor
from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.crm.services import notes, tasks
from firmspace.mail.models import Message
from tests.admin.pages import act, url
from tests.billing import customer, draft, issued, line, pay


@pytest.fixture
def seller(firm, client):
    user = firm.member("sales")
    client.force_login(user)
    return Actor(firm.company, user)


def test_a_note_is_changed_by_its_author_or_an_admin(firm, client, seller):
    deal = firm.deal(contact=firm.contact())
    own = notes.create(seller, body="Calld", deal=deal, contact=deal.contact)
    anothers = notes.create(firm.actor, body="Mine", deal=deal)
    page = client.get(deal.get_absolute_url()).text
    assert f"/notes/{own.pk}/edit/" in page and f"/notes/{anothers.pk}/" not in page
    for page in ("edit", "delete"):
        assert client.post(f"/notes/{anothers.pk}/{page}/", {"body": "X"}).status_code == 404

    assert client.post(f"/notes/{own.pk}/edit/", {"body": " "}).context["form"].errors
    assert client.post(f"/notes/{own.pk}/edit/", {"body": "Called"}).url == f"/deals/{deal.pk}/"
    assert [note.body for note in firm.all(Note)] == ["Called", "Mine"]
    client.force_login(firm.owner)
    assert client.post(f"/notes/{own.pk}/delete/?on_contact").url == f"/contacts/{deal.contact_id}/"
    assert list(firm.all(Note)) == [anothers]


def test_a_task_is_deleted_and_its_waiting_job_is_named(firm, client, seller):
    firm.rule(trigger="task.created", name="Chase")
    task = tasks.create(firm.actor, title="Call", deal=firm.deal())
    path = f"/tasks/{task.pk}/delete/"
    assert "still waiting: “Chase”" in client.get(path).text
    assert client.post(path).url == task.deal.get_absolute_url()
    assert not firm.all(Task)


@pytest.fixture
def busy_deal(firm):
    """With one of each thing that can hang on a deal, a contact or both."""
    deal = firm.deal(contact=customer(firm))
    both = {"deal": deal, "contact": deal.contact}
    for on in ({"deal": deal}, {"contact": deal.contact}, both):
        notes.create(firm.actor, body="Called", **on)
    for _ in range(2):
        tasks.create(firm.actor, title="Call", deal=deal)
    Message.objects.create(company=firm.company, **both)
    pay(firm, issued(firm, **both), 1000)
    return deal


def left(firm):
    return [firm.all(model).count() for model in (Contact, Deal, Task, Note, Message)]


def test_a_deal_takes_with_it_what_the_page_says(firm, client, seller, busy_deal):
    path = f"/deals/{busy_deal.pk}/delete/"
    assert client.get(path).context["consequences"] == [
        "Deleted too: 2 tasks, 1 note.",
        "Kept, but without this deal: 1 note, 1 e-mail, 1 document.",
    ]
    assert left(firm) == [1, 1, 2, 3, 1]
    assert "“Roof” has been deleted." in client.post(path, follow=True).text
    assert left(firm) == [1, 0, 0, 2, 1]


def test_a_contact_takes_with_it_what_the_page_says(firm, client, seller, busy_deal):
    path = f"/contacts/{busy_deal.contact_id}/delete/"
    assert path in client.get(f"/contacts/{busy_deal.contact_id}/").text
    page = client.get(path)
    assert page.context["consequences"][:-1] == [
        "Deleted too: 1 note, 1 e-mail.",
        "Kept, but without this customer: 1 deal, 1 note, 1 document.",
    ]
    assert "ask an admin to erase" in page.text
    client.post(path)
    assert left(firm) == [0, 1, 2, 2, 0]


def test_every_way_of_removing_a_contact_warns_of_what_is_unfinished(clock, firm, owner_client):
    configure(firm.actor, reminder_days=[7])
    firm.company.refresh_from_db()
    contact = customer(firm)
    late = issued(firm, contact=contact)
    pay(firm, late, 400)
    clock.advance(days=60)
    owner_client.force_login(firm.owner)
    daily.mark_overdue(firm.company)
    young, quote = issued(firm, contact=contact), draft(firm, "quote", contact=contact)
    pay(firm, issued(firm, contact=contact), 1000)
    monthly = {"start_date": date(2027, 6, 1), "every": "month", "lines": [line()]}
    recurring_invoices.create(firm.actor, contact=contact, **monthly)
    firm.rule(name="Chase")
    firm.deal(stage=firm.offer, contact=contact)

    for page in (
        owner_client.get(f"/contacts/{contact.pk}/delete/"),
        owner_client.get(f"/contacts/{contact.pk}/erase/"),
        owner_client.get(url(contact, "delete")),
        act(owner_client, "delete_selected", [contact]),
    ):
        assert f"and will stop. Still unpaid: {late.number} (€600.00)." in page.text
        assert f"Still unpaid: {young.number} (€1,000.00). No payment reminder" in page.text
        assert f"Still open: Quote {quote.number}." in page.text
        assert "Its next invoice was for 1 Jun 2027." in page.text
        assert "“Chase”" in page.text
