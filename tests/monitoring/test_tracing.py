import json
import logging

import pytest
from django.test import RequestFactory

from firmspace.companies import tokens
from firmspace.core import tracing
from firmspace.events.models import Event
from firmspace.monitoring.logs import JsonFormatter, PlainFormatter
from rules.engine.sweep import drain
from rules.models import Job
from tests.crash.children import environment
from tests.rules.inbox.trouble import client_of, mail_rule, text_of
from tests.servers.model import says
from tests.servers.product import manage

TRACE = "0123456789abcdef" * 2
PARENT = f"00-{TRACE}-00000000000000a1-01"


@pytest.mark.parametrize(
    ("header", "is_valid"),
    [
        (PARENT, True),
        (f"01{PARENT[2:]}-more", True),
        (f"{PARENT}-more", False),
        (f"ff{PARENT[2:]}", False),
        (PARENT.upper(), False),
        (PARENT.replace("a1", "00"), False),
        (PARENT.replace(TRACE, "0" * 32), False),
        ("\0" * 55, False),
    ],
)
def test_only_a_valid_traceparent_is_taken_up(header, is_valid):
    trace_id = tracing.of_request(RequestFactory().get("/", headers={"traceparent": header}))
    assert len(trace_id) == 32 and (trace_id in header.lower()) == is_valid


def test_one_trace_from_request_to_every_call(
    firm, outsider, client, mailbox, mail_server, endpoint, receiver, model
):
    hook = firm.rule(delay="now", action="webhook", params={"endpoint_id": endpoint.pk})
    after = {"trigger": "rule.succeeded", "trigger_params": {"rule_id": hook.pk}}
    mail_rule(firm, name="Afterwards", **after)
    firm.rule(delay="now", action="ai", message="Sum it up")
    model.script(says("Fine"), says("Fine"))
    contact = firm.contact(email="ada@customer.example")
    secret = tokens.issue(firm.company, firm.owner, "Shop", ["*"])
    headers = {"Authorization": f"Bearer {secret}", "traceparent": PARENT}
    deal = {"title": "Roof", "stage_id": firm.offer.pk, "contact_id": contact.pk}
    for _ in range(2):
        reply = client.post("/api/v1/deals", deal, "application/json", headers=headers)
    drain()

    calls = [call.headers for call in receiver.received]
    carried = [one["traceparent"] for one in [reply, *calls, *mail_server.received]]
    assert [header.split("-")[1] for header in carried] == [TRACE] * 5
    assert [header.split("-")[1] for header in model.traceparents] == [TRACE] * 2
    assert len({call["webhook-id"] for call in calls}) == 2
    owner = client_of(firm.owner)
    assert f"/traces/{TRACE}/" in text_of(owner.get(f"/jobs/{firm.all(Job).first().pk}/"))
    chain = text_of(owner.get(f"/traces/{TRACE}/"))
    assert "rule.succeeded" in chain and "Afterwards" in chain and "Attempt 1" in chain
    assert client_of(outsider.owner).get(f"/traces/{TRACE}/").status_code == 404


def test_pages_take_up_a_trace_too(firm, owner_client):
    path = f"/deals/{firm.deal().pk}/move/"
    owner_client.post(path, {"stage": firm.offer.pk}, headers={"traceparent": PARENT})
    assert firm.all(Event).last().trace_id == TRACE


def test_a_real_run_logs_ids_and_no_customers_text(firm, network, mailbox, mail_server):
    mail_rule(firm, name="Zephyr rule")
    for email in ("zephyr@customer.example", ""):
        firm.deal("Zephyr roof", firm.offer, contact=firm.contact("Zephyr", email=email))
    env = environment() | network.environment | {"FIRMSPACE_LOG_LEVEL": "info"}
    done = manage(env, "sweep", "--json")

    assert json.loads(done.stdout)["failed"] == 1 and len(mail_server.received) == 1
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    logged = {(line["job_id"], line["trace_id"]) for line in lines}
    assert logged == set(firm.all(Job).values_list("pk", "event__trace_id"))
    assert "zephyr" not in done.stderr.lower()


@pytest.mark.parametrize("formatter", [JsonFormatter(), PlainFormatter()])
def test_errors_are_logged_without_paths_or_values(firm, client, caplog, monkeypatch, formatter):
    def broken(*args, **kwargs):
        raise ValueError("Zephyr")

    monkeypatch.setattr("django.core.handlers.base.BaseHandler.make_view_atomic", broken)
    caplog.handler.setFormatter(formatter)
    client.raise_request_exception = False
    client.get("/unsubscribe/zephyr-token/?q=zephyr", headers={"traceparent": PARENT})
    logging.getLogger("library").error("Failed for %s, %d times", "Zephyr", 3)
    logging.getLogger("library").error("Failed while serving /join/zephyr/")

    for expected in ("/unsubscribe/<str:token>/", "ValueError", TRACE, "3 times"):
        assert expected in caplog.text
    assert "zephyr" not in caplog.text.lower()
