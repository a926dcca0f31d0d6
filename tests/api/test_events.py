import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook

from firmspace.billing.models import Document
from firmspace.crm.models import Deal
from firmspace.events.models import Event, OnceKey
from firmspace.webhooks.models import Source
from rules.actions.outside.webhook import payload_of
from rules.engine.sweep import drain
from rules.models import Rule
from tests.api.client import Api, refusal
from tests.billing import at_once, draft, issued
from tests.rules.timers.samples import date_rule, follower, idle_rule

EVENT = {"specversion": "1.0", "id": "1", "source": "shop", "type": "paid", "data": {"sum": 5}}
BINARY = {f"ce-{name}": value for name, value in EVENT.items() if name != "data"}


def listen(firm, **values):
    defaults = {"trigger": "custom.paid", "delay": "now", "message": "Got {{ data.sum }}"}
    return firm.rule(**defaults | values)


def test_both_modes_are_one_event_even_after_pruning(api, firm, outsider):
    listen(firm, conditions=[{"field": "data.sum", "op": "gte", "value": "5"}])
    trace = "ab" * 16
    headers = BINARY | {"ce-traceparent": f"00-{trace}-{'1' * 16}-01"}
    assert api.call("POST", "events", {"sum": 5}, **headers).status_code == 202
    assert api.post("events", EVENT | {"id": "2", "data": {"sum": 4}}).status_code == 202
    [job] = api.items("jobs")
    assert job["trace_id"] == trace
    firm.all(Event).filter(jobs=None).delete()
    assert [api.post("events", EVENT | {"id": n}).status_code for n in "12"] == [200, 200]
    assert firm.tasks() == ["Got 5"]
    assert Api(outsider).post("events", EVENT).status_code == 202


def test_a_header_is_unquoted_and_then_percent_decoded_once(api):
    spellings = {
        "Euro € 😀": "Euro%20%e2%82%AC%20%F0%9F%98%80",
        'a "b" \\ €': r'"a \"b\" \\ %E2%82%AC"',
        '"quoted"': "%22quoted%22",
        "100%25": "100%2525",
        '5" nail': '5" nail',
    }
    for meant, sent in spellings.items():
        headers = BINARY | {"ce-id": sent, "ce-specversion": '"1.0"'}
        assert api.call("POST", "events", {}, **headers).status_code == 202
        assert api.post("events", EVENT | {"id": meant}).status_code == 200
    overlong = api.call("POST", "events", {}, **BINARY | {"ce-id": "%C0%A0"})
    assert refusal(overlong) == (422, {"id": "invalid"})


@pytest.mark.each_database
def test_an_event_sent_five_times_at_once_is_one(api, firm):
    listen(firm)
    statuses = at_once(5, lambda: api.post("events", EVENT).status_code)
    assert (sorted(statuses), firm.tasks()) == ([200] * 4 + [202], ["Got 5"])


def test_a_subject_brings_the_stage_check(api, firm, clock):
    listen(firm, stage=firm.lead, delay="1h")
    deal = firm.deal(external_id="a/1")
    api.post("events", EVENT | {"subject": "deal/external/a/1"})
    firm.move(deal, firm.offer)
    clock.advance(hours=2)
    drain()
    assert firm.journal() == [("skipped", "left_stage")]


def test_bad_events_store_nothing(api, firm, outsider):
    subjects = [f"deal/{outsider.deal().pk}", "deal/external/", "deal/x", "deal/" + "9" * 30]
    firm.deal()
    before = firm.all(Event).count(), firm.all(OnceKey).count()
    for subject in subjects:
        reply = api.post("events", EVENT | {"subject": subject})
        assert refusal(reply) == (422, {"subject": "unknown_deal"})
    for name, value in {"id": "", "type": "a b", "specversion": "0.3", "data_base64": "x"}.items():
        status, fields = refusal(api.post("events", EVENT | {name: value}))
        assert (status, list(fields)) == (422, [name])
    assert refusal(api.call("POST", "events", **BINARY | {"ce-id": "%00"}))[0] == 422
    batch = {"Content-Type": "application/cloudevents-batch+json"}
    assert api.call("POST", "events", [EVENT], **batch).json()["code"] == "batch_mode"
    assert (firm.all(Event).count(), firm.all(OnceKey).count()) == before


def test_signatures(api, firm):
    listen(firm)
    source = api.create("event-sources", name="shop")
    assert "secret" not in api.items("event-sources")[0]
    assert source["secret"] not in firm.all(Source).get().secret

    def send(body, age=0, secret=source["secret"], **headers):
        at, text = timezone.now() - timedelta(minutes=age), json.dumps(body)
        signed = {
            "webhook-id": "msg_1",
            "webhook-timestamp": str(int(at.timestamp())),
            "webhook-signature": Webhook(secret).sign("msg_1", at, text),
        }
        url = f"/api/v1/events?source_id={source['id']}"
        return Client().post(url, text, "application/json", headers=signed | headers).status_code

    other = api.create("event-sources", name="other")["secret"]
    assert [send(EVENT, 6), send(EVENT, -6), send(EVENT, secret=other)] == [401] * 3
    assert send(EVENT, **{"webhook-timestamp": "1e999"}) == 401
    assert send(EVENT | {"source": "other"}) == 403
    assert firm.tasks() == []
    assert [send({"sum": 5}, **BINARY), send(EVENT)] == [202, 200]
    assert send({"sum": 5}, **BINARY | {"ce-id": "2"}) == 409
    assert firm.tasks() == ["Got 5"]


def test_the_admin_shows_a_secret_once(owner_client):
    page = owner_client.post("/admin/webhooks/source/add/", {"name": "shop"}, follow=True)
    assert "whsec_" in page.text
    assert "whsec_" not in owner_client.get(page.redirect_chain[-1][0]).text


def test_the_rule_form_takes_a_custom_trigger(owner_client, firm):
    form = {"name": "Paid", "trigger": "custom._", "delay": "now", "action": "create_task"}
    form |= {"message": "Got {{ data.sum }}", "mode": "live", "late_after_hours": 48}
    form |= {"review_percent": 100, "review_role": "admin", "preview_deal": firm.deal().pk}
    assert "Say which type" in owner_client.post("/admin/rules/rule/add/", form).text
    form["event_type"] = "order.paid"
    assert "Got" in owner_client.post("/admin/rules/rule/preview/", form).text
    owner_client.post("/admin/rules/rule/add/", form)
    rule = firm.all(Rule).get()
    assert rule.trigger == "custom.order.paid"
    assert "reports “order.paid”" in owner_client.get(f"/admin/rules/rule/{rule.pk}/change/").text


@pytest.mark.each_database
def test_upserts_at_once_make_one_deal(api, firm, outsider):
    outsider.deal(external_id="a/1")
    body = {"title": "Roof", "stage_id": firm.lead.pk}
    statuses = at_once(5, lambda: api.call("PUT", "deals/external/a/1", body).status_code)
    assert sorted(statuses) == [200] * 4 + [201]
    assert api.call("PUT", "deals/external/a/1", {"amount": "5"}).json()["title"] == "Roof"
    for name, values in [("new", {"title": "No stage"}), ("%00", body), ("x" * 999, body)]:
        assert refusal(api.call("PUT", f"deals/external/{name}", values))[0] == 422
    assert firm.all(Deal).count() == 1


@pytest.mark.each_database
def test_a_triple_click_makes_one_job_of_one_rule(api, firm):
    deal = firm.deal(stage=firm.offer)
    rule, _other = firm.rule(delay="now"), firm.rule(delay="now")
    body = {"rule_id": rule.pk, "deal_id": deal.pk, "fingerprint": "a"}
    replies = at_once(3, lambda: api.post("jobs", body))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 201]
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert firm.tasks() == ["Follow up on Roof"]
    api.post("jobs", body | {"deal_id": firm.deal().pk})
    assert firm.journal()[-1] == ("skipped", "left_stage")


def test_a_requested_job_takes_no_other_jobs_place(api, firm, clock):
    rule = firm.rule()
    api.create("jobs", rule_id=rule.pk, deal_id=firm.deal(stage=firm.offer).pk, fingerprint="a")
    clock.advance(hours=2)
    drain()
    assert firm.jobs() == ["succeeded"] * 2


@pytest.mark.parametrize(
    ("trigger", "status"),
    [
        ("invoice.overdue", "overdue"),
        ("invoice.paid", "paid"),
        ("quote.accepted", "accepted"),
        ("contract.signed", "signed"),
    ],
)
@pytest.mark.parametrize("is_next_step", [False, True])
def test_a_request_does_not_make_its_triggers_fact_true(api, firm, trigger, status, is_next_step):
    rule = firm.rule(trigger=trigger, delay="now", message="Look")
    rule = follower(firm, rule) if is_next_step else rule
    body = {"rule_id": rule.pk, "document_id": issued(firm, trigger.partition(".")[0]).pk}
    api.create("jobs", **body, fingerprint="too early")
    firm.all(Document).update(status=status)
    api.create("jobs", **body, fingerprint="in time")
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", "")]


def test_no_request_chases_a_draft_or_a_closed_deal(api, firm):
    sent = firm.rule(trigger="document.sent", delay="now", message="Look")
    api.create("jobs", rule_id=sent.pk, document_id=draft(firm).pk, fingerprint="a")
    for rule in idle_rule(firm), date_rule(firm):
        for stage in firm.won, firm.offer:
            api.create("jobs", rule_id=rule.pk, deal_id=firm.deal(stage=stage).pk, fingerprint="a")
    assert firm.jobs() == ["skipped"] + ["skipped", "succeeded"] * 2


@pytest.mark.parametrize("field", ["rule_id", "deal_id"])
def test_no_job_for_an_outsiders_record(api, firm, outsider, field):
    body = {"rule_id": firm.rule().pk, "deal_id": firm.deal().pk, "fingerprint": "a"}
    foreign = {"rule_id": outsider.rule().pk, "deal_id": outsider.deal().pk}
    for pk in (foreign[field], 10**30):
        assert list(refusal(api.post("jobs", body | {field: pk}))[1]) == [field]
    assert firm.jobs() == []


def test_a_payload_keeps_both_the_mail_and_the_text():
    event = Event(at=timezone.now(), data={"message": {"subject": "Hello"}})
    data = payload_of(event, "Text")["data"]
    assert (data["mail"], data["message"]) == ({"subject": "Hello"}, "Text")
