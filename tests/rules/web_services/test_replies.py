"""The reply as the output of a workflow's step."""

import pytest
from django.utils import timezone

from firmspace.privacy.erasing import erase
from rules.engine import by_hand
from rules.engine.executors import outside
from rules.engine.executors.leased import Call
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.engine.sweep import drain
from rules.models import Attempt, Run
from rules.simulation.dry_run import dry_run
from tests.rules.web_services.building import call
from tests.rules.web_services.conftest import KEY
from tests.rules.workflows.building import branch, job_at, offer, runs, task, visits, workflow
from tests.servers.receiver import answer
from tests.servers.scripted import DROP

TICKET = task("next", "Ticket {{ steps.call.body.tickets.0.id }}")
REPLY = {"tickets": [{"id": 7}]}
IS_GOOD = [{"field": "steps.call.body.score", "op": "gte", "value": "50"}]


def output(firm):
    return firm.all(Run).get().outputs.get("call")


def test_later_steps_print_compare_and_pass_on_the_reply(firm, shop, receiver, owner_client):
    body = {"all": "{{ steps.call.body.tickets }}", "status": "{{ steps.call.status }}"}
    again = call(shop, "PUT", "again", path="/t/{{ steps.call.body.tickets.0.id }}", body=body)
    workflow(firm, call(shop), branch("good", IS_GOOD, then=[TICKET]), again)
    receiver.script(answer(REPLY | {"score": 80}, 201))
    offer(firm)
    drain()
    assert (firm.tasks(), runs(firm)) == (["Ticket 7"], [("finished", "")])
    last = receiver.received[-1]
    assert (last.path, last.json) == ("/v1/t0ken/t/7", {"all": [{"id": 7}], "status": 201})
    assert "&quot;score&quot;: 80" in owner_client.get(f"/jobs/{job_at(firm, 'call').pk}/").text


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        (answer(b"Gr\xfc\xdfe\x00", kind="text/plain; charset=ISO-8859-1"), "Grüße�"),
        (answer({"a\0": "\0\ud800", "key": KEY}), {"a�": "��", "key": "••••"}),
        (200, None),
    ],
    ids=["text", "json", "empty"],
)
def test_what_the_database_would_refuse_is_cleaned(firm, shop, receiver, reply, body):
    workflow(firm, call(shop))
    receiver.script(reply)
    offer(firm)
    drain()
    assert output(firm) == {"status": 200, "body": body}


@pytest.mark.parametrize("body", [b"a" * 64_001, b"\xff" * 30_000], ids=["as sent", "as stored"])
def test_a_long_reply_is_a_success_without_a_body(firm, shop, receiver, body):
    workflow(firm, call(shop, "POST"), task("next", "{{ steps.call.body }}"))
    receiver.script(answer(body))
    offer(firm)
    drain()
    assert (output(firm), runs(firm)) == ({"status": 200}, [("blocked", "missing_output")])
    assert "longer than 64 kB" in job_at(firm, "call").tries.get().message


def test_a_reply_cannot_pass_for_an_assumed_one(firm, shop, receiver):
    workflow(firm, call(shop), TICKET)
    receiver.script(answer({"assumed": True}))
    offer(firm)
    drain()
    assert (firm.tasks(), runs(firm)) == ([], [("blocked", "missing_output")])


@pytest.mark.parametrize("use", ["text", "condition", "path", "body", "status"])
def test_a_call_that_is_marked_done_leaves_no_empty_value(firm, shop, receiver, use):
    needing = {
        "text": TICKET,
        "condition": branch("next", IS_GOOD, otherwise=[task("bad")]),
        "path": call(shop, "DELETE", "next", path="/t/{{ steps.call.body.id }}"),
        "body": call(shop, "PUT", "next", body={"all": "{{ steps.call.body }}"}),
        "status": task("next", "{{ steps.call.status }}"),
    }
    fallback = task("fallback", '{{ steps.call.body.id|default("no id") }}')
    workflow(firm, call(shop, "POST") | {"on_failure": [task("tell")]}, fallback, needing[use])
    receiver.script(DROP)
    offer(firm)
    drain()
    assert (visits(firm), runs(firm)) == ([("call", "unknown")], [("blocked", "outcome_unknown")])

    by_hand.mark_done(firm.actor, job_at(firm, "call"), "I have seen it there.")
    drain()

    assert (firm.tasks(), runs(firm)) == (["no id"], [("blocked", "missing_output")])
    assert (job_at(firm, "next").code, len(receiver.received)) == ("missing_output", 1)


@pytest.fixture
def overdue(clock, firm, shop, receiver):
    """A confirmation that its worker records only after the job has been given up as unknown."""
    workflow(firm, call(shop, "POST"), TICKET)
    receiver.script(answer(REPLY))
    offer(firm)
    [lane] = find_lanes(timezone.now(), firm.company)
    [(attempt, cleared)] = outside.prepare(outside.claim([(lane, 1)]))
    assert isinstance(cleared, Call)
    confirmed = outside.send(attempt, cleared)
    clock.advance(hours=1)
    drain()
    assert runs(firm) == [("blocked", "outcome_unknown")]
    return lambda: (calls.success([attempt], {attempt: confirmed.output}), drain())


def test_a_late_confirmation_brings_its_output_and_moves_the_run_on(firm, overdue):
    overdue()
    assert (firm.tasks(), runs(firm)) == (["Ticket 7"], [("finished", "")])


def test_a_late_confirmation_does_not_move_a_run_that_has_gone_on(firm, overdue):
    by_hand.mark_done(firm.actor, job_at(firm, "call"), "I have seen it there.")
    overdue()
    assert visits(firm) == [("call", "succeeded"), ("next", "failed")]


def test_a_late_confirmation_stores_nothing_about_an_erased_contact(firm, overdue):
    erase(firm.actor, firm.all(Run).get().contact_id)
    overdue()
    assert output(firm) is None


def test_erasing_takes_the_request_and_the_reply(firm, shop, receiver):
    workflow(firm, call(shop, query={"email": "{{ customer.email }}"}), task("next", delay="1d"))
    receiver.script(answer({"iban": "DE02120300"}))
    deal = offer(firm)
    drain()

    def stored():
        rows = [firm.all(Attempt), firm.all(Run), firm.journal(), [job_at(firm, "next").event.data]]
        return str([list(each.values() if hasattr(each, "values") else each) for each in rows])

    assert "DE02120300" in stored() and "roof%40" in stored()
    erase(firm.actor, deal.contact_id)
    assert "DE02120300" not in stored() and "roof%40" not in stored()


def steps_on_a_reply(shop):
    values = {"deal.amount": "{{ steps.call.body.sum }}"}
    return [
        call(shop),
        task("big", "{% if steps.call.body.sum > 9 %}Big{% else %}Small{% endif %}"),
        {"key": "sum", "action": "set_fields", "params": {"values": values}},
        branch("good", IS_GOOD, otherwise=[TICKET]),
    ]


def test_shadow_mode_calls_nobody_and_foretells_no_false_failure(firm, shop, receiver):
    workflow(firm, *steps_on_a_reply(shop), mode="shadow")
    offer(firm)
    drain()
    assert (receiver.received, firm.tasks(), runs(firm)) == ([], [], [("finished", "")])
    assert job_at(firm, "sum").code == "needs_real_output"
    assert "Ticket …" in job_at(firm, "next").tries.get().message


def test_a_dry_run_walks_on_and_says_what_it_assumes(firm, shop, receiver):
    flow = workflow(firm, *steps_on_a_reply(shop), mode="off")
    steps = dry_run(flow, offer(firm)).path.steps
    assert [step.job.rule.step_key for step in steps] == ["call", "big", "sum", "good", "next"]
    assert "in place of its answer" in steps[0].assumes
    assert receiver.received == []
