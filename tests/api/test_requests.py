"""Limits, roles, types and the shape of failures."""

import json

import pytest
from django.db import transaction

from firmspace.api import access
from firmspace.api.bodies import MAX_BYTES
from firmspace.companies.models import Member, Role
from firmspace.crm.models import Deal, Stage
from firmspace.crm.services import deals
from tests.api.client import Api, refusal


@pytest.fixture
def deal(api, firm):
    values = {"amount": "5", "external_id": "A-1", "close_date": "2027-04-01"}
    return f"deals/{api.create('deals', title='Roof', stage_id=firm.lead.pk, **values)['id']}"


@pytest.mark.parametrize("path", ["", "nothing", "deals/", "deals/1/nothing"])
def test_unknown_paths_have_the_error_shape(api, path):
    assert refusal(api.get(path)) == (404, {})


def test_an_unknown_method_is_told_the_known_ones(api):
    response = api.post("journal", {})
    assert (refusal(response), response["Allow"]) == ((405, {}), "GET")


def test_a_bug_has_the_error_shape_and_is_logged(api, monkeypatch, caplog):
    monkeypatch.setattr(deals, "create", lambda *_, **__: 1 / 0)
    response = api.post("deals", {"title": "Roof", "stage_id": 1})
    assert refusal(response) == (500, {})
    assert "ZeroDivisionError" in caplog.text and "Zero" not in response.text


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b"\xff", b'{"a": %s}' % (b"9" * 5000)])
def test_a_body_must_be_a_json_object(api, body):
    response = api.post("contacts", body)
    assert (response.status_code, response.json()["code"]) == (422, "invalid_json")


@pytest.mark.parametrize(("depth", "code"), [(32, None), (33, "too_deep"), (100_000, "too_deep")])
def test_nesting_is_limited(api, depth, code):
    inner = b"[" * (depth - 1) + b"]" * (depth - 1)
    response = api.post("contacts", b'{"name": "A", "id": %s}' % inner, key="k")
    assert (response.status_code, response.json().get("code")) == (422 if code else 201, code)


@pytest.mark.parametrize(("extra", "status"), [(0, 201), (1, 413), (5 * MAX_BYTES, 413)])
def test_size_is_limited(api, extra, status):
    body = json.dumps({"name": "A"}).encode().ljust(MAX_BYTES + extra)
    assert api.post("contacts", body).status_code == status


def test_each_token_has_its_rate(api, firm, clock, monkeypatch):
    monkeypatch.setattr(access, "REQUESTS_A_MINUTE", 2)
    clock.set("2027-03-01 09:00:45")
    *allowed, refused = (api.get("deals") for _ in range(3))
    assert [response.status_code for response in allowed] == [200, 200]
    assert (refusal(refused), refused["Retry-After"]) == ((429, {}), "15")
    assert Api(firm).get("deals").status_code == 200
    clock.advance(seconds=15)
    assert api.get("deals").status_code == 200


def test_messages_are_english_whoever_asks(api):
    api.patch("company", {"language": "de"})
    response = api.call("POST", "contacts", {"name": ""}, **{"Accept-Language": "de"})
    assert response.json()["message"] == "name: This field cannot be blank."


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"amount": 19.9}, "19.90"),
        ({"amount": "999999999999.99"}, "999999999999.99"),
        ({"amount": 0}, "0.00"),
        ({"amount": None}, None),
        ({"external_id": None}, ""),
        ({"close_date": None}, None),
        ({"custom": None}, {}),
    ],
)
def test_values_are_normalised(api, deal, sent, stored):
    (name,) = sent
    assert api.patch(deal, sent).json()[name] == api.get(deal).json()[name] == stored


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("amount", "1.005", "max_decimal_places"),
        ("amount", "NaN", "invalid"),
        ("amount", True, "invalid"),
        ("close_date", 0, "invalid"),
        ("close_date", "2027-02-30", "invalid"),
        ("stage_id", True, "invalid"),
        ("stage_id", 10**30, "unknown_stage"),
        ("title", 5, "invalid"),
        ("title", "x" * 301, "max_length"),
    ],
)
def test_wrong_values_are_named(api, deal, name, value, code):
    assert refusal(api.patch(deal, {name: value})) == (422, {name: code})


def test_clashes_are_conflicts(api, firm, deal):
    twin = {"title": "Twin", "stage_id": firm.lead.pk, "external_id": "A-1"}
    assert refusal(api.post("deals", twin)) == (409, {"external_id": "taken"})
    in_use = api.delete(f"stages/{firm.lead.pk}")
    assert (in_use.status_code, in_use.json()["code"]) == (409, "stage_in_use")


def test_a_record_deleted_meanwhile_is_missing(api, firm, deal, monkeypatch):
    def delete_first(actor, record, **values):
        deals.delete(actor, record)
        return type(deals).update(deals, actor, record, **values)

    monkeypatch.setattr(deals, "update", delete_first)
    assert refusal(api.patch(deal, {"title": "Late"})) == (404, {})


@pytest.mark.parametrize("key", [None, "k"])
def test_a_reference_that_fails_at_commit_is_a_conflict(api, firm, monkeypatch, key):
    def lose_stage(writes):
        assert transaction.get_connection().in_atomic_block
        firm.all(Stage).filter(pk=firm.lead.pk)._raw_delete("default")

    monkeypatch.setattr(deals, "stored", lose_stage)
    assert refusal(api.post("deals", {"title": "A", "stage_id": firm.lead.pk}, key)) == (409, {})
    assert not firm.all(Deal)


def test_filters_combine(api, firm):
    roof, wall = firm.deal(external_id="R"), firm.deal("Wall", firm.offer)
    for title, deal, done in (("A", roof, True), ("B", roof, False), ("C", wall, False)):
        api.create("tasks", title=title, deal_id=deal.pk, done=done)
    assert [task["title"] for task in api.items(f"tasks?deal_id={roof.pk}&done=false")] == ["B"]
    assert [deal["id"] for deal in api.items("deals?external_id=R")] == [roof.pk]
    assert [deal["id"] for deal in api.items(f"deals?stage_id={firm.offer.pk}")] == [wall.pk]


def test_a_member_sees_only_their_own_notifications(api, firm):
    member = Api(firm, firm.member("sales"))
    own, other = member.create("notifications", body="A"), api.create("notifications", body="B")
    assert member.items("notifications") == [own]
    assert api.items("notifications") == [own, other]
    for method in ("GET", "PATCH", "DELETE"):
        assert member.call(method, f"notifications/{other['id']}", {}).status_code == 404


def test_a_token_follows_its_persons_role(firm):
    user = firm.member("office", Role.ADMIN)
    api, membership = Api(firm, user), firm.all(Member).filter(user=user)
    api.create("stages", name="Visit")
    membership.update(role=Role.MEMBER)
    api.create("contacts", name="Sample Customer")
    for path in ("stages", "pipelines", "rules", "constants"):
        assert refusal(api.post(path, {"name": "x"})) == (403, {})
    assert refusal(api.patch("company", {"operation": "stopped"})) == (403, {})
    membership.update(active=False)
    assert refusal(api.get("deals")) == (401, {})


def test_the_company_is_configured_but_cannot_raise_its_plan(api, outsider):
    before = api.get("company").json()
    changes = {"timezone": "America/Sao_Paulo", "operation": "reduced"}
    assert api.patch("company", before | changes | {"ai_daily_quota": 9999}).status_code == 200
    for name, value, code in (
        ("timezone", "Mars/Olympus", "unknown_timezone"),
        ("language", "xx", "invalid_choice"),
        ("name", "", "blank"),
        ("data_contact_id", outsider.owner.pk, "unknown_data_contact"),
    ):
        assert refusal(api.patch("company", {name: value})) == (422, {name: code})
    assert api.get("company").json() == before | changes
    assert Api(outsider).get("company").json()["operation"] == "normal"
