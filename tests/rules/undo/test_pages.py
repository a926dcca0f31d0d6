"""Undo as people and programs reach it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from firmspace.events.models import Event
from rules.authoring.service import rules
from rules.engine.sweep import drain
from rules.models import Job
from tests.api.client import Api, refusal
from tests.rules.undo import mover, stages, undo

LONG_AGO = {"since": "2020-01-01T00:00:00Z"}


@pytest.fixture
def api(firm):
    return Api(firm)


def test_a_rule_has_moved_500_deals_by_mistake(firm, api, clock):
    wrong = mover(firm, delay="1m")
    moved = firm.deals(500, firm.offer)
    clock.advance(minutes=1)
    drain()
    for deal in moved[:3]:
        firm.move(deal, firm.won)
    firm.rule(stage=None, delay="now")
    firm.edit(wrong, announce=True)
    before = firm.all(Event).count(), firm.all(Job).count()
    kept = [
        {
            "job_id": firm.all(Job).get(deal_id=deal.pk).pk,
            "reason": f"“{deal}”: Stage has been changed again since.",
        }
        for deal in moved[2::-1]
    ]
    path = f"rules/{wrong.pk}/undo"

    assert api.post(path, LONG_AGO | {"dry_run": True}).json() == {"undone": 497, "kept": kept}
    assert stages(firm).count("Lost") == 497
    assert api.post(path, LONG_AGO).json() == {"undone": 497, "kept": kept}
    assert stages(firm) == ["Won"] * 3 + ["Offer"] * 497
    assert api.post(path, LONG_AGO).json() == {"undone": 0, "kept": kept}
    assert stages(firm) == ["Won"] * 3 + ["Offer"] * 497
    assert (firm.all(Event).count(), firm.all(Job).count()) == before


def test_a_job_is_undone_once_and_only_after_it_has_acted(firm, api):
    mover(firm)
    firm.rule()
    firm.deal(stage=firm.offer)
    done, waiting = (f"jobs/{job.pk}" for job in firm.all(Job))

    assert api.get(done).json()["undone_at"] is None
    assert api.post(f"{done}/undo").json() == {"undone": 1, "kept": []}
    assert api.get(done).json()["undone_at"]
    replies = [api.post(f"{path}/undo") for path in (done, waiting)]
    assert [(r.status_code, r.json()["code"]) for r in replies] == [
        (409, "already_undone"),
        (409, "wrong_status"),
    ]


def test_the_time_is_required_and_may_be_any(firm, api):
    rule = mover(firm)
    firm.deal(stage=firm.offer)
    rules.delete(firm.actor, rule)
    path = f"rules/{rule.pk}/undo"

    for body in ({}, {"since": "2027-03-01T09:00"}, {"since": "soon"}):
        status, fields = refusal(api.post(path, body))
        assert (status, list(fields)) == (422, ["since"])
    assert api.post(path, {"since": "9999-12-31T23:59:00-14:00"}).json()["undone"] == 0
    assert api.post(path, {"since": "0001-01-01T00:00:00+14:00"}).json()["undone"] == 1


def test_only_admins_are_offered_it(firm, owner_client):
    mover(firm)
    deal = firm.deal(stage=firm.offer)
    job = firm.all(Job).get()
    link, pages = f"/jobs/{job.pk}/undo/", ["/journal/", f"/jobs/{job.pk}/", f"/deals/{deal.pk}/"]

    assert all(link in owner_client.get(page).text for page in pages)
    owner_client.force_login(firm.member("anna"))
    assert not any(link in owner_client.get(page).text for page in pages)
    assert owner_client.post(link).status_code == 403


def test_every_page_tells_of_the_undo(firm, owner_client):
    mover(firm)
    deal = firm.deal(stage=firm.offer)
    job = firm.all(Job).get()
    link = f"/jobs/{job.pk}/undo/"

    assert "Deal “Roof”: Stage goes back from “Lost” to “Offer”." in owner_client.get(link).text
    assert "The job was undone." in owner_client.post(link, follow=True).text
    assert "has been undone already" in owner_client.post(link, follow=True).text
    told = {
        "/journal/": "acme owner undid this job.",
        f"/jobs/{job.pk}/": "Undone",
        f"/deals/{deal.pk}/": "Undone",
        f"/deals/{deal.pk}/why-not/": "An undo did this",
        f"/admin/crm/deal/{deal.pk}/history/": "acme owner, undoing a rule",
        reverse("audit"): "Undone",
    }
    for path, words in told.items():
        text = owner_client.get(path).text
        assert (path, words in text, link in text) == (path, True, False)


def test_the_rules_page_undoes_only_what_its_preview_has_shown(clock, firm, owner_client):
    path = f"/admin/rules/rule/{mover(firm).pk}/undo/"
    firm.deal(stage=firm.offer)
    assert "Undo 1 job" in owner_client.get(path).text
    shown_at = timezone.now().isoformat()
    clock.advance(minutes=1)
    firm.deal(stage=firm.offer)

    assert "1 job was undone." in owner_client.post(path, {"until": shown_at}, follow=True).text
    assert stages(firm) == ["Offer", "Lost"]


@pytest.mark.parametrize("since", ["soon", "", "2027-03-28T02:30"])
def test_a_time_that_does_not_exist_undoes_nothing(firm, owner_client, since):
    path = f"/admin/rules/rule/{mover(firm).pk}/undo/?since={since}"
    firm.deal(stage=firm.offer)

    assert "errorlist" in owner_client.post(path).text
    assert stages(firm) == ["Lost"]


def test_the_statements_of_a_chunk_do_not_grow_with_its_jobs(firm):
    def statements(count):
        firm.deals(count, firm.offer)
        with CaptureQueriesContext(connection) as queries:
            assert undo(firm) == (count, [])
        return len(queries)

    mover(firm)

    assert statements(2) == statements(40)
