import json
import logging

import pytest
from django.core import mail
from django.test import Client

from firmspace.events.models import Change, Event, OnceKey
from firmspace.intake.hooks import receiving
from firmspace.intake.hooks.service import hooks
from firmspace.intake.models import Hook, HookCall
from firmspace.intake.rates import MINUTE, Rate
from firmspace.monitoring.logs import JsonFormatter
from firmspace.runtime.daily.pruning import prune
from tests.api.client import Api, refusal
from tests.billing import at_once
from tests.intake.hooks import FORM, Sender

BIG = 820982911946154508123


def keyed(shop, body, key):
    return shop.send(body, **{"Idempotency-Key": key}).status_code


def test_the_api_shows_the_address_once_and_it_starts_rules(firm):
    api = Api(firm)
    hook = api.create("hooks", name="Shop", id_field="order.id")
    assert api.items("hooks") == [{"id": hook["id"], "name": "Shop", "id_field": "order.id"}]
    assert refusal(api.post("hooks", {"name": "Shop"})) == (409, {"name": "taken"})
    rule = {"name": "Pack", "trigger": "hook.received", "action": "create_task"}
    rule |= {"message": "Pack {{ data.order.lines.0.title }} for {{ data['first name'] }}"}
    rule |= {"conditions": [{"field": "data.order.lines.0.count", "op": "gt", "value": 1}]}
    assert refusal(api.post("rules", rule))[1] == {"trigger_params.hook_id": "required"}
    named = rule | {"trigger": f"hook.received@{hook['id']}"}
    assert list(refusal(api.post("rules", named))[1]) == ["trigger"]
    api.create("rules", **rule, trigger_params={"hook_id": hook["id"]})

    def post(number, count, url=hook["url"]):
        order = {"id": number, "lines": [{"title": "tiles", "count": count}]}
        reply = Client().post(url, {"order": order, "first name": "Ada"}, "application/json")
        return reply.status_code, reply.json()["duplicate"]

    assert [post(1, 2), post(1, 2), post(2, 1)] == [(202, False), (200, True), (202, False)]
    assert post(1, 2, hook["url"] + "/") == (200, True)
    assert firm.tasks() == ["Pack tiles for Ada"]


def test_a_rule_hears_only_its_own_hook(firm, outsider, shop):
    others = Sender(firm, "Bookings", id_field="id"), Sender(outsider, id_field="id")
    shop.rule()
    assert [each.send({"id": 1}).status_code for each in (*others, shop)] == [202] * 3
    assert firm.jobs() == ["succeeded"]
    rule = {"name": "Listen in", "action": "create_task", "message": "x", **shop.heard_by}
    refused = refusal(Api(outsider).post("rules", rule))
    assert refused == (422, {"trigger_params.hook_id": "unknown_hook"})


def test_long_ids_stay_exact_and_a_number_equals_its_text(firm, shop):
    shop.rule()
    assert shop.statuses({"id": BIG}, {"id": BIG + 1}, {"id": str(BIG)}) == [202, 202, 200]
    assert shop.send(f"id={BIG}".encode(), FORM).status_code == 200
    assert shop.statuses({"id": 0}, {"id": 0}) == [202, 200]
    assert firm.tasks() == [f"Order {BIG}", f"Order {BIG + 1}", "Order 0"]


def test_a_body_without_its_id_is_taken_and_marked(shop):
    bodies = [{}, {"id": None}, {"id": ""}, {"id": [1]}] * 2
    assert shop.statuses(*bodies) == [202] * 8
    assert shop.outcomes() == ["without_id"] * 8


def test_lists_and_plain_values_are_data_value(firm):
    sender = Sender(firm, id_field="0.id")
    assert sender.statuses([{"id": 1}], [{"id": 1}], "paid", None) == [202, 200, 202, 202]
    assert sender.data() == [{"value": [{"id": 1}]}, {"value": "paid"}, {"value": None}]


def test_either_the_id_or_the_key_makes_a_repeat_and_a_repeat_uses_up_neither(shop):
    sent = [(1, "a"), (1, "b"), (2, "a"), (2, "b")]
    assert [keyed(shop, {"id": n}, key) for n, key in sent] == [202, 200, 200, 202]
    assert [keyed(shop, {}, "3"), keyed(shop, {}, "3"), *shop.statuses({"id": 3})] == [
        202,
        200,
        202,
    ]


def test_ids_at_another_path_are_other_ids(firm, shop):
    shop.send({"id": 1})
    hooks.update(firm.actor, shop.hook, id_field="number")
    assert shop.statuses({"number": 1}) == [202]


@pytest.mark.each_database
def test_a_body_sent_five_times_at_once_is_one_event(firm, shop):
    shop.rule()
    statuses = at_once(5, lambda: keyed(shop, {"id": 7}, "a"))
    assert (sorted(statuses), firm.tasks()) == ([200] * 4 + [202], ["Order 7"])


def test_checks_of_the_address_get_200_and_start_nothing(firm, shop):
    replies = [shop.send(b"", method=m) for m in ("GET", "HEAD")]
    replies.append(shop.send(b"webhook_id=12", FORM))
    assert [reply.status_code for reply in replies] == [200] * 3
    assert (shop.outcomes(), firm.all(Event).count()) == (["ping"] * 3, 0)
    assert shop.send({}, method="DELETE").headers["Allow"] == "POST, GET, HEAD"


def test_a_refusal_names_its_cause_in_english_and_leaves_the_key_free(shop):
    reply = shop.send(b'{"id": 1,', **{"Idempotency-Key": "a", "Accept-Language": "de"})
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid_json")
    assert "line 1 column 10" in reply.json()["message"]
    assert "cannot be stored" in shop.send("\0", **{"Accept-Language": "de"}).json()["message"]
    assert keyed(shop, {"id": 1}, "a") == 202
    assert shop.outcomes() == ["invalid_json", "invalid_value", "accepted"]


def test_past_its_rate_a_hook_stores_nothing_and_others_go_on(firm, shop, clock, monkeypatch):
    monkeypatch.setattr(receiving, "RATE", Rate(2, MINUTE))
    assert shop.statuses({"id": 1}, b"?", {"id": 2}, b"?") == [202, 422, 429, 429]
    assert 0 < int(shop.send({"id": 2}).headers["Retry-After"]) <= 60
    assert len(shop.outcomes()) == 2
    assert Sender(firm, "Bookings").statuses({}) == [202]
    clock.advance(seconds=61)
    assert shop.statuses({"id": 2}) == [202]


def test_a_replaced_address_ends_at_once_and_ids_stay_known(firm, shop):
    shop.send({"id": 1})
    replaced = hooks.replace_address(firm.actor, shop.hook)
    assert shop.statuses({"id": 2}) == [404]
    shop.url = replaced.url
    assert shop.statuses({"id": 1}, {"id": 2}) == [200, 202]
    hooks.delete(firm.actor, replaced)
    assert shop.statuses({"id": 3}) == [404]


def test_the_address_is_in_no_log_mail_or_row(firm, shop, caplog, monkeypatch, settings):
    settings.ADMINS = [("Operator", "operator@acme.example")]
    secret = shop.url.rpartition("/")[2]
    caplog.set_level(logging.INFO, "django")
    caplog.handler.setFormatter(JsonFormatter())
    replies = [shop.send({"id": 1}), shop.send(b"?"), shop.send({}, Host="elsewhere.example")]
    replies.append(Client().post(f"{shop.url}/more"))
    monkeypatch.setattr(receiving, "publish", lambda _: {}[shop.url])
    replies.append(shop.send({"id": 2}))

    assert [reply.status_code for reply in replies] == [202, 422, 400, 404, 500]
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert {line.get("status_code") for line in lines} >= {400, 404, 422, 500}
    assert any(line.get("error") == "KeyError" and "hooks/" in line["route"] for line in lines)
    rows = [list(firm.all(model).values()) for model in (Hook, HookCall, Change, Event, OnceKey)]
    assert secret not in f"{caplog.text} {rows}" and not mail.outbox
    monkeypatch.undo()
    assert shop.statuses({"id": 2}) == [202]


def test_pruning_takes_old_calls_but_not_their_ids_or_what_a_job_waits_for(firm, shop, clock):
    shop.statuses({"id": 1}, {"id": 1}, b"?")
    shop.rule(delay="200d")
    shop.send({"id": 2})
    clock.advance(days=91)
    shop.send(b"?")
    prune(firm.company)
    assert (shop.outcomes(), shop.data()) == (["accepted", "invalid_json"], [{"id": 2}])
    assert shop.statuses({"id": 1}) == [200]
