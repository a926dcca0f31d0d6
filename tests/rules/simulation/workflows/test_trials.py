"""A workflow, saved or not, tried on a deal and on the past."""

import pytest

from firmspace.crm.services import deals, tasks
from firmspace.events.models import Event
from rules.authoring.service import rules
from rules.models import Job, Rule
from rules.models.rule import START
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from tests.api.client import refusal
from tests.rules.simulation.workflows.samples import follow_up, steps_of_follow_up, told
from tests.rules.workflows.building import mail, offer, reply, task, wait, workflow


def draft_of(firm, *steps, saved=None):
    values = {"name": "Draft", "trigger": "deal.stage_entered", "stage": firm.offer}
    return rules.validate(firm.actor, saved, **values, action=START, params={"steps": list(steps)})


def test_whoever_tries_a_draft_chooses_whether_the_reply_comes(firm):
    deal = offer(firm, amount=9000)
    draft, events = draft_of(firm, *steps_of_follow_up(firm)), firm.all(Event).count()

    silent, answered = (dry_run(draft, deal, coming).path for coming in ([], ["reply"]))

    assert [key for key, *_ in told(silent.steps)] == ["ask", "reply", "size", "call"]
    assert told(answered.steps)[1:] == [
        (key, "Wed 21:00", "act") for key in ("reply", "talk", "read")
    ]
    assert "halfway" in answered.steps[1].assumes
    assert answered.steps[-1].prediction.text == "Read …"
    assert not firm.all(Rule) and not firm.all(Job) and firm.all(Event).count() == events


def test_a_draft_of_a_saved_workflow_is_tried_as_typed(firm):
    flow = workflow(firm, task("one", "Old"), task("two"), mode="off")

    path = dry_run(draft_of(firm, task("new"), task("one", "New"), saved=flow), offer(firm)).path

    assert [entry.prediction.text for entry in path.steps] == ["new", "New"]


def test_a_supposed_move_puts_the_deal_there(firm):
    flow = workflow(firm, wait("won", "deal.won", then=[task("say", "{{ stage.name }}")]))

    assert dry_run(flow, offer(firm), ["won"]).path.steps[-1].prediction.text == "Won"


def test_the_api_draws_the_path_of_a_deal_that_has_yet_to_enter_the_stage(firm, api):
    flow, deal = follow_up(firm), firm.deal(amount=9000)

    result = api.post(f"workflows/{flow.pk}/dry-run", {"deal_id": deal.pk}).json()

    assert (result["starts"], result["status"]) == (True, "finished")
    assert result["assumes"] == "Assumes that the deal enters “Offer” now."
    assert [(s["key"], s["branch"]) for s in result["steps"]][1:3] == [
        ("reply", "else"),
        ("size", "then"),
    ]
    assert result["steps"][-1]["text"] == "Call about Roof"
    deal.refresh_from_db()
    assert deal.stage == firm.lead


def test_the_api_says_why_no_run_would_begin(firm, api):
    flow = follow_up(firm, conditions=[{"field": "deal.amount", "op": "gt", "value": "5"}])

    result = api.post(f"workflows/{flow.pk}/dry-run", {"deal_id": offer(firm).pk}).json()

    assert (result["starts"], result["steps"]) == (False, [])
    assert [check["label"] for check in result["checks"] if not check["passed"]] == [
        "The conditions hold"
    ]


def test_the_api_refuses_what_it_cannot_try(firm, outsider, api):
    flow, deal = follow_up(firm), offer(firm)
    of_tasks = workflow(firm, task("one"), trigger="task.completed")

    def tried(flow, **body):
        return refusal(api.post(f"workflows/{flow.pk}/dry-run", body))

    assert tried(flow, deal_id=outsider.deal().pk) == (422, {"deal_id": "unknown_deal"})
    assert tried(flow, deal_id=deal.pk, events_come=["ask"]) == (
        422,
        {"events_come": "unknown_step"},
    )
    assert tried(of_tasks, deal_id=deal.pk) == (422, {"deal_id": "no_record"})
    for other in (follow_up(outsider), firm.rule()):
        assert tried(other, deal_id=deal.pk)[0] == 404
        assert api.post(f"workflows/{other.pk}/backtest").status_code == 404


@pytest.fixture
def past(firm, clock):
    """Five deals: one replies, two are silent, one leaves, and one came yesterday."""
    keen, gone = offer(firm, "Keen"), offer(firm, "Gone")
    offer(firm, "Big", amount=9000), offer(firm, "Small", amount=10)
    clock.advance(days=2)
    reply(firm, keen, "Yes"), firm.move(gone, firm.lead)
    clock.advance(days=9)
    offer(firm, "Late")
    clock.advance(hours=30)


@pytest.mark.usefixtures("past")
def test_the_backtest_of_a_draft_counts_each_branch_by_what_really_happened(firm):
    runs = backtest(draft_of(firm, *steps_of_follow_up(firm)), 30).runs

    waited, size = runs.by_key["reply"], runs.by_key["size"]
    assert runs.by_status == {"finished": 3, "stopped": 1, "running": 1}
    assert (waited.reached, waited.stopped, waited.waiting) == (5, 1, 1)
    assert (waited.taken, size.taken) == ({"then": 1, "else": 2}, {"then": 1, "else": 1})
    assert [told.text for *_, told in runs.by_key["read"].examples] == ["Read Yes"]


@pytest.mark.usefixtures("past")
def test_the_backtest_is_in_the_api_and_the_admin(firm, api, boss):
    flow = follow_up(firm, mail("ask", on_failure=[task("tell")]), mode="off")

    result = api.post(f"workflows/{flow.pk}/backtest", {"days": 30}).json()

    assert (result["matched"], result["runs"]["failed"]) == (5, 5)  # there is no mailbox
    assert (result["steps"][0]["failed"], result["steps"][0]["branches"]) == (5, {"on_failure": 5})
    assert "would have begun 5 runs" in boss.get(f"/admin/rules/rule/{flow.pk}/backtest/").text


def test_in_the_past_too_a_run_does_not_hear_its_own_trigger(firm, clock):
    watched = {"trigger": "deal.changed", "trigger_params": {"field": "deal.amount"}}
    deal = offer(firm)
    clock.advance(hours=1)
    deals.update(firm.actor, deal, amount=5)
    clock.advance(days=5)

    runs = backtest(workflow(firm, wait("again", **watched), **watched), 30).runs

    assert runs.by_key["again"].taken == {"else": 1}


@pytest.mark.parametrize(
    "trigger",
    [
        {"trigger": "schedule", "trigger_params": {"every": "week", "on": [2], "over": "deals"}},
        {"trigger": "deal.idle", "trigger_params": {"days": 1}},
        {"trigger": "task.created"},
        {"trigger": "contact.created"},
        {"trigger": "message.received"},
    ],
    ids=lambda trigger: trigger["trigger"],
)
def test_any_trigger_can_be_tried_and_replayed(firm, api, clock, trigger):
    clock.advance(hours=1)
    deal = offer(firm)
    tasks.create(firm.actor, title="By hand", deal=deal), reply(firm, deal)
    steps = task("one", "{{ customer.name }}"), wait("reply", timeout="1d", otherwise=[task("two")])
    flow = workflow(firm, *steps, **trigger, mode="off")

    path = api.post(f"workflows/{flow.pk}/dry-run", {"deal_id": deal.pk}).json()["steps"]
    clock.advance(days=5)
    runs = backtest(flow, 5).runs

    assert [(step["key"], step["text"]) for step in path][::2] == [
        ("one", "Customer of Roof"),
        ("two", "two"),
    ]
    assert runs.by_status == {"finished": 1}
    assert runs.by_key["one"].examples[0][2].text == "Customer of Roof"
    assert runs.by_key["reply"].taken == {"else": 1}


def test_in_the_past_a_step_finds_a_contact_with_a_deal_and_another_creates_one(firm, clock):
    known = offer(firm)
    clock.advance(days=2)
    firm.contact("Somebody")
    clock.advance(days=2)
    values = {"customer.email": known.contact.email}
    find = {"key": "who", "action": "upsert_contact", "params": {"values": values}}
    new = {"key": "new", "action": "create_deal", "message": "After {{ deal.title }}"}
    new["params"] = {"stage_id": firm.lead.pk}
    say = task("say", "{{ deal.title }}, {{ deal.url }}", delay="1d")

    runs = backtest(workflow(firm, find, new, say, trigger="contact.created"), 3).runs

    [(_at, _about, said)] = runs.by_key["say"].examples
    assert said.text.startswith("After Roof, http") and said.text.endswith("/deals/…/")
