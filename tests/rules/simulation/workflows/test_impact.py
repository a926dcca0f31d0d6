"""Before a save, and before switching off: what becomes of the runs under way."""

from datetime import timedelta

import pytest

from rules.admin.switching import cost
from rules.engine.sweep import drain
from rules.models import Job
from tests.rules.workflows.building import at_least, branch, offer, runs, task, workflow

ONE, TWO, THREE = task("one", delay="1h"), task("two", delay="1d"), task("three")


@pytest.fixture
def flow(firm, clock):
    """Two runs wait at its second step, and one at its first."""
    flow = workflow(firm, ONE, TWO, THREE)
    offer(firm, "Big", amount=9000), offer(firm, "Small", amount=10)
    clock.advance(hours=1)
    drain()
    offer(firm, "New")
    return flow


def impact_of(api, flow, **body):
    found = api.post(f"workflows/{flow.pk}/impact", body).json()
    return found, {step["key"]: step for step in found["runs"]["steps"]}


def test_each_step_tells_of_its_runs_and_its_change(firm, api, flow, clock):
    steps = [task("added"), TWO | {"delay": "2d"}, task("three", "Reworded")]

    found, by_key = impact_of(api, flow, steps=steps)

    assert (found["runs"]["under_way"], found["runs"]["is_reordered"]) == (3, False)
    assert [(k, s["waiting"], s["ahead"], s["changed"]) for k, s in by_key.items()] == [
        ("added", 0, 0, []),
        ("two", 2, 1, ["delay"]),
        ("three", 0, 3, ["text"]),
        ("one", 1, 0, []),
    ]
    assert by_key["added"]["is_added"] and by_key["one"]["is_deleted"]
    assert (found["waiting"], found["later"]) == (3, 2)
    api.patch(f"workflows/{flow.pk}", {"steps": steps})
    clock.advance(days=2)
    drain()
    assert sorted(firm.tasks()[2:]) == ["Reworded"] * 3 + ["two"] * 3


def test_it_counts_the_runs_that_only_the_change_would_stop(firm, api, flow):
    firm.move(offer(firm, "Gone", amount=9000), firm.lead)

    _found, by_key = impact_of(api, flow, exit_when=at_least(5000))

    assert [step["stopping"] for step in by_key.values()] == [0, 1, 0]
    assert "The workflow ends when" in by_key["two"]["reasons"][0]


def test_it_counts_the_runs_that_would_miss_an_added_steps_output(api, flow):
    steps = [task("added"), ONE, TWO, task("three", "{{ steps.added.id }}")]

    assert impact_of(api, flow, steps=steps)[1]["three"]["failing"] == 3


def test_a_step_moved_out_of_a_deleted_branch_is_passed_over(firm, api):
    flow = workflow(firm, ONE, branch("size", at_least(1), [TWO]), THREE)
    offer(firm)

    assert impact_of(api, flow, steps=[ONE, TWO, THREE])[1]["two"]["cut_off"] == 1
    assert impact_of(api, flow, steps=[THREE, ONE])[0]["runs"]["is_reordered"]


@pytest.mark.parametrize(("choice", "days"), [("keep", 1), ("recompute", 3)])
def test_the_waiting_steps_keep_their_due_times_unless_asked(firm, api, flow, choice, days):
    api.patch(
        f"workflows/{flow.pk}", {"steps": [ONE, TWO | {"delay": "3d"}], "waiting_jobs": choice}
    )

    waiting = firm.all(Job).filter(rule__step_key="two")
    assert [job.run_at - job.event.at for job in waiting] == [timedelta(days=days)] * 2


def test_cancelling_the_waiting_steps_stops_their_runs(firm, api, flow):
    api.patch(f"workflows/{flow.pk}", {"steps": [TWO], "waiting_jobs": "cancel"})
    drain()

    assert runs(firm) == [("stopped", "stopped_by_hand")] * 3


def test_switching_off_warns_of_the_runs_and_reports_them(boss, flow):
    warning = "3 runs under way will stop at once, and cannot go on later."
    assert cost([flow]) == warning
    assert warning in boss.get(f"/admin/rules/rule/{flow.pk}/delete/", follow=True).text

    done = boss.post(f"/admin/rules/rule/{flow.pk}/delete/", {"post": "yes"}, follow=True)

    assert "3 runs were stopped." in done.text
