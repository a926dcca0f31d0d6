"""Holds for every model on the site, also for those that are registered later."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.billing.services import recurring_invoices
from firmspace.companies.configuration import configure
from firmspace.companies.models import Company, Member, Role, User
from firmspace.crm import services
from firmspace.crm.models import Deal
from firmspace.web.admin import site
from rules.models import Workflow
from rules.models.rule import START
from tests.admin.pages import url
from tests.billing import line
from tests.rules.workflows.building import move, workflow

MODELS = list(site._registry)


def fill(firm, word):
    actor, person = firm.actor, firm.member(word)
    pipeline = services.pipelines.create(actor, name=word)
    stage = services.stages.create(actor, name=word, pipeline=pipeline)
    firm.rule(name=word, stage=stage, owner=person)
    workflow(firm, move("on", stage, name=word), name=word, owner=person)
    deal = firm.deal(word, stage, contact=firm.contact(word), owner=person)
    services.tasks.create(actor, title=word, deal=deal, assignee=person)
    services.notes.create(actor, body=word, deal=deal, contact=deal.contact)
    schedule = {"start_date": "2027-01-01", "every": "month", "lines": [line(text=word)]}
    recurring_invoices.create(actor, contact=deal.contact, deal=deal, **schedule)
    services.constants.create(actor, name=word)
    services.variables.create(actor, name=word)


def records(firm):
    own = {Company: firm.company, Workflow: firm.all(Workflow).filter(action=START).first()}
    first = (own[model] if model in own else firm.all(model).first() for model in MODELS)
    return [record for record in first if record]


def record_pages(firm):
    return [url(row, page) for row in records(firm) for page in ("change", "delete", "history")]


def pages(firm):
    lists = [url(model, page) for model in MODELS for page in ("changelist", "add")]
    chooser = "/admin/autocomplete/?app_label=crm&model_name=note&field_name="
    choosers = [chooser + "deal", chooser + "contact"]
    return ["/admin/", "/admin/crm/", *lists, *record_pages(firm), *choosers]


def test_no_page_shows_the_other_company_of_someone_who_is_in_both(boss, firm, outsider):
    Member.objects.create(company=outsider.company, user=firm.owner, role=Role.OWNER)
    fill(firm, "ours")
    fill(outsider, "theirs")
    for path in pages(firm):
        response = boss.get(path, follow=True)
        forbidden = path.endswith(("/add/", "/delete/")) and response.status_code == 403
        assert response.status_code == 200 or forbidden, path
        assert "theirs" not in response.text, path
        assert "other owner" not in response.text, path
    assert "ours" in boss.get(pages(firm)[-1]).text


def test_rights_come_from_the_membership_alone(client, firm):
    client.force_login(User.objects.create_superuser("operator@example.org"))
    assert {client.get(path).status_code for path in pages(firm)} == {403}
    client.force_login(firm.member("admin", Role.ADMIN))
    assert client.get("/admin/").status_code == 200


@pytest.mark.parametrize(
    "path",
    [
        "crm/deal/?q=a%00b",
        "crm/deal/?stage__id__exact=" + "9" * 30,
        "crm/deal/?owner__password__startswith=md5",
        "crm/deal/?external_id__startswith=a",
        "rules/job/?status__exact=%00",
        "autocomplete/?app_label=crm&model_name=note&field_name=deal&term=%00",
    ],
)
def test_a_bad_query_is_refused(boss, path):
    assert boss.get(f"/admin/{path}").status_code == 400


@pytest.mark.parametrize("bad_id", ["9" * 30, "%00", "x"])
def test_a_bad_id_finds_nothing(boss, bad_id):
    assert boss.get(f"/admin/crm/deal/{bad_id}/change/").status_code == 302
    assert boss.get(f"/admin/crm/deal/{bad_id}/history/").status_code == 404
    selection = {"action": "delete_selected", "_selected_action": bad_id}
    assert boss.post("/admin/crm/deal/", selection).status_code == 400


def test_no_query_count_grows_with_the_rows(boss, firm):
    def counts():
        found = {}
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                boss.get(path)
            found[path] = len(queries)
        return found

    fill(firm, "first")
    paths = pages(firm)
    counts()  # fills Django's caches
    few = counts()
    for word in ("second", "third"):
        fill(firm, word)
        services.deals.update(firm.actor, firm.all(Deal).first(), contact=firm.contact(word))
    assert counts() == few


@pytest.mark.any_database
def test_text_stays_text(boss, firm):
    hostile = '"><img src=x>'
    configure(firm.actor, name=hostile)
    firm.rule(name=hostile, delay="now", message="{{ customer.name }}")
    deal = firm.deal(hostile, firm.offer, contact=firm.contact(hostile), custom={"a": hostile})
    services.stages.update(firm.actor, firm.offer, name=hostile)
    services.notes.create(firm.actor, body=hostile, deal=deal)
    services.constants.create(firm.actor, name="a", value=hostile)
    for path in pages(firm):
        if "autocomplete" not in path:  # which is JSON
            assert "<img src=x" not in boss.get(path, follow=True).text, path
    assert "&lt;img src=x&gt;" in boss.get(url(deal, "history")).text.split("change-history")[1]
