from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from firmspace.companies.models import Receipt
from firmspace.crm.models import Contact, Deal
from tests.api.client import Api, refusal

CONTACT = {"name": "Sample Customer", "phone": "0123"}


@pytest.mark.each_database
def test_repeats_at_the_same_moment_act_once(api, firm):
    firm.rule(trigger="deal.created", delay="now")
    start = Barrier(6)

    def post(key):
        try:
            start.wait()
            return api.post("deals", {"title": key, "stage_id": firm.lead.pk}, key)
        finally:
            connection.close()

    with ThreadPoolExecutor(start.parties) as pool:
        for key in "ABC":
            replies = list(pool.map(post, key * start.parties))
            assert {(r.status_code, r.content) for r in replies} == {(201, replies[0].content)}
            assert sum("Idempotent-Replayed" not in reply for reply in replies) == 1
    assert [deal.title for deal in firm.all(Deal)] == ["A", "B", "C"]
    assert firm.tasks() == ["Follow up on A", "Follow up on B", "Follow up on C"]


def test_a_key_fits_only_its_request(api, firm):
    first = api.post("contacts", CONTACT, "k")
    assert api.post("contacts", dict(reversed(CONTACT.items())), "k").json() == first.json()
    assert refusal(api.post("contacts", {"name": "Other"}, "k")) == (409, {})
    assert refusal(api.post("pipelines", CONTACT, "k")) == (409, {})
    assert firm.all(Contact).count() == 1


def test_a_key_belongs_to_the_company_and_grants_nothing(api, firm, outsider):
    first = api.post("contacts", CONTACT, "k").json()
    assert Api(firm).post("contacts", CONTACT, "k").json() == first
    assert Api(firm, scopes=["crm:read"]).post("contacts", CONTACT, "k").status_code == 403
    assert Api(outsider).post("contacts", CONTACT, "k").json()["id"] != first["id"]


def test_a_refusal_leaves_the_key_free(api):
    assert api.post("contacts", {}, "k").status_code == 422
    assert api.post("contacts", CONTACT, "k").status_code == 201


def test_no_write_outlives_a_lost_receipt(api, firm, monkeypatch):
    def fail_at_the_end(receipt, **options):
        if "update_fields" in options:
            raise OSError("disk full")
        super(Receipt, receipt).save(**options)

    monkeypatch.setattr(Receipt, "save", fail_at_the_end)
    assert api.post("contacts", CONTACT, "k").status_code == 500
    assert not firm.all(Contact) and not firm.all(Receipt)


def test_neither_key_nor_reply_is_stored_in_clear(api, firm):
    api.post("contacts", CONTACT, "a-telling-key")
    receipt = firm.all(Receipt).values().get()
    stored = str(receipt | {"sealed_reply": bytes(receipt["sealed_reply"])})
    assert "Customer" not in stored and "telling" not in stored


def test_a_key_is_kept_for_thirty_days(api, firm, clock):
    first = api.post("contacts", CONTACT, "k").json()
    clock.advance(days=30)
    assert api.post("contacts", CONTACT, "k").json() == first
    clock.advance(seconds=1)
    assert api.post("contacts", CONTACT, "k").json() != first
    assert firm.all(Receipt).count() == 1


def test_an_overlong_key_is_refused(api):
    response = api.post("contacts", CONTACT, "k" * 256)
    assert refusal(response) == (422, {"Idempotency-Key": "max_length"})
