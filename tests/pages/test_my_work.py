from datetime import date
from importlib import import_module

import pytest
from django.apps import apps

from firmspace.core.actor import Actor
from firmspace.crm.models import Notification, Task
from firmspace.crm.services import notifications, tasks


def listed(client, path="/tasks/"):
    return [task.title for task in client.get(path).context["tasks"]]


def test_my_tasks_come_by_due_date(firm, clock, owner_client):
    colleague = firm.member("sales")
    tasks.create(firm.actor, title="Nobody's")
    tasks.create(firm.actor, title="Theirs", assignee=colleague)
    tasks.create(firm.actor, title="Late", assignee=firm.owner, due_date=date(2027, 2, 28))
    owner_client.post("/tasks/", {"title": "Today", "due_date": "2027-03-01"})
    assert listed(owner_client) == ["Late", "Today", "Nobody's"]
    assert owner_client.get("/tasks/").text.count("Was due on") == 1
    owner_client.force_login(colleague)
    assert listed(owner_client) == ["Theirs"]


def test_a_task_stays_in_its_authors_view_whoever_has_it(firm, client):
    author, colleague = firm.member("author"), firm.member("colleague")
    tasks.create(firm.actor, title="From the boss", assignee=colleague)
    client.force_login(author)
    client.post("/tasks/", {"title": "Given", "assignee": colleague.pk})
    client.post("/tasks/", {"title": "Nobody's"})
    page = client.get("/tasks/")
    assert "<span>colleague</span>" in page.text and listed(client) == ["Nobody's"]
    [given] = page.context["given"]
    assert given.title == "Given"
    client.post(f"/tasks/{given.pk}/tick/")
    assert not client.get("/tasks/").context["given"]
    assert list(client.get("/tasks/?done").context["given"]) == [given]


def test_ticking_twice_completes_once(firm, owner_client):
    firm.rule(trigger="task.completed")
    path = f"/tasks/{tasks.create(firm.actor, title='Call').pk}/tick/"
    owner_client.post(path)
    owner_client.post(path)
    assert (listed(owner_client), listed(owner_client, "/tasks/?done")) == ([], ["Call"])
    assert firm.jobs() == ["queued"]
    owner_client.post(path, {"reopen": ""})
    assert not firm.all(Task).get().done


@pytest.mark.parametrize("target", ["https://away.example/", "//away.example", "/\\away.example"])
def test_the_way_back_stays_on_this_site(firm, owner_client, target):
    task = tasks.create(firm.actor, title="Call")
    assert owner_client.post(f"/tasks/{task.pk}/tick/", {"next": target}).url == "/tasks/"


def test_mark_all_spares_later_ones_and_other_peoples(firm, owner_client):
    theirs, _, seen, later = (
        notifications.create(firm.actor, user=user, body="News")
        for user in (firm.member("sales"), firm.owner, firm.owner, firm.owner)
    )
    assert 'class="count">3<' in owner_client.get("/tasks/").text
    assert owner_client.post(f"/notifications/{theirs.pk}/read/").status_code == 404
    owner_client.post(f"/notifications/read/{seen.pk}/")
    assert list(firm.all(Notification).filter(read=False)) == [theirs, later]


def test_an_upgrade_finds_the_authors_of_older_tasks(firm):
    tasks.create(firm.actor, title="By hand")
    tasks.create(Actor(firm.company), title="By the system")
    firm.all(Task).update(author=None)
    import_module("firmspace.crm.migrations.0003_task_author").name_authors(apps, None)
    assert [task.author for task in firm.all(Task)] == [firm.owner, None]
