import pytest

from firmspace.companies.configuration import configure
from rules.engine.sweep import drain
from rules.models import Job
from tests.api.client import Api, refusal
from tests.rules.runs.samples import TELL, failing, follow_up, last_run
from tests.rules.workflows.building import (
    at_least,
    branch,
    job_at,
    offer,
    runs,
    task,
    wait,
    workflow,
)

BUTTON = {"trigger": "manual", "trigger_params": {"on": "deal"}}


@pytest.fixture
def api(firm):
    return Api(firm)


def start(api, flow, deal, fingerprint="1", key=None):
    body = {"workflow_id": flow.pk, "deal_id": deal.pk, "fingerprint": fingerprint}
    return api.post("runs", body, key)


def test_a_workflow_made_by_a_program_runs_and_is_no_rule(api, firm):
    steps = [task("one"), wait("reply", otherwise=[task("call")])]
    made = api.create("workflows", name="W", trigger="deal.created", steps=steps)
    deal = firm.deal()

    [run] = api.items(f"runs?workflow_id={made['id']}&status=running&deal_id={deal.pk}")

    first, second = api.items(f"jobs?run_id={run['id']}")
    assert [(s["key"], s["status"], s["job_id"], s["output"]) for s in run["steps"]] == [
        ("one", "succeeded", first["id"], {"id": deal.tasks.get().pk}),
        ("reply", "queued", second["id"], {}),
    ]
    assert api.items("runs?status=finished") == api.items("rules") == []
    assert api.get(f"rules/{made['id']}").status_code == 404
    assert api.get(f"workflows/{firm.rule().pk}").status_code == 404


def test_a_patch_changes_only_what_it_names_and_makes_a_version(api, firm):
    path = f"workflows/{workflow(firm, task('one'), exit_when=at_least(9)).pk}"

    assert api.patch(path, {"steps": [task("two")]}).json()["exit_when"] == at_least(9)
    changed = api.patch(path, {"exit_when": None}).json()

    assert (changed["steps"], changed["exit_when"], changed["version"]) == ([task("two")], [], 3)
    versions = api.items(f"{path}/versions")
    keys = [each["definition"]["params"]["steps"][0]["key"] for each in versions]
    assert keys == ["two", "two", "one"]


def test_every_fault_is_named_by_its_step(api):
    inner = [task("late", delay="soon"), {"key": "go", "action": "move_stage"}]
    steps = [branch("size", at_least(1), then=inner), wait("reply", "nothing")]
    body = {"name": "W", "trigger": "deal.created", "steps": steps}

    status, fields = refusal(api.post("workflows", body))

    assert status == 422
    assert list(fields) == [
        "steps.late.delay",
        "steps.go.params.stage_id",
        "steps.reply.wait_for.trigger",
    ]
    assert api.items("workflows") == []


@pytest.mark.parametrize("key", [None, "k"])
def test_a_run_is_started_once_for_each_fingerprint(api, firm, key):
    flow, deal = workflow(firm, task("one"), **BUTTON), firm.deal()

    first, again = start(api, flow, deal, key=key), start(api, flow, deal)
    other = start(api, flow, deal, "2")

    assert [each.status_code for each in (first, again, other)] == [201, 200, 201]
    assert first.json()["id"] == again.json()["id"] != other.json()["id"]
    assert firm.tasks() == ["one", "one"]


def test_a_start_that_begins_no_run_says_why_and_can_be_repeated(api, firm):
    flow = workflow(firm, task("one"), conditions=at_least(100), **BUTTON)
    small, large = firm.deal(amount=1), firm.deal(amount=500)

    assert start(api, flow, small).json()["code"] == "no_longer_true"
    firm.edit(flow, mode="paused")
    assert start(api, flow, large).json()["code"] == "paused"
    firm.edit(flow, mode="off")
    assert refusal(start(api, flow, large)) == (409, {"workflow_id": "rule_off"})
    firm.edit(flow, mode="live")
    configure(firm.actor, operation="stopped")
    assert start(api, flow, large).json()["code"] == "paused"
    assert (firm.jobs(), firm.journal()) == ([], [])

    configure(firm.actor, operation="normal")
    assert start(api, flow, large).status_code == 201
    assert refusal(start(api, firm.rule(), large)) == (422, {"workflow_id": "unknown_workflow"})


def test_a_run_is_stopped_once(api, firm, clock):
    follow_up(firm)
    offer(firm, amount=9000)
    path = f"runs/{last_run(firm).pk}/stop"

    stopped = api.post(path).json()

    assert (stopped["status"], stopped["code"]) == ("stopped", "stopped_by_hand")
    assert [step["status"] for step in stopped["steps"]] == ["succeeded", "cancelled"]
    assert api.post(path).json()["code"] == "wrong_status"
    clock.advance(days=9)
    drain()
    assert firm.tasks() == ["Prepare the offer"]


def test_a_step_that_its_run_has_left_behind_is_not_retried(api, firm):
    failing(firm, **TELL)
    offer(firm)
    drain()

    response = api.post(f"jobs/{job_at(firm, 'mail').pk}/retry")

    assert (response.status_code, response.json()["code"]) == (409, "run_moved_on")


def test_undoing_a_workflow_takes_back_all_its_steps_and_stops_its_runs(api, firm, clock):
    flow = workflow(firm, task("one"), task("two"), task("three", delay="1d"))
    offer(firm)
    clock.advance(days=1)
    drain()
    offer(firm, "Wall")
    path, since = f"workflows/{flow.pk}/undo", {"since": "2027-01-01T00:00:00Z"}

    assert api.post(path, since | {"dry_run": True}).json() == {"undone": 5, "kept": []}
    assert runs(firm) == [("finished", ""), ("running", "")]
    assert api.post(path, since).json() == {"undone": 5, "kept": []}

    assert (firm.tasks(), runs(firm)) == ([], [("finished", ""), ("stopped", "stopped_by_hand")])
    assert not firm.all(Job).filter(ended_at=None)
    assert api.post(f"rules/{flow.pk}/undo", since).status_code == 404
