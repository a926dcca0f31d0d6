"""AI steps under racing, stalling and dying processes."""

import pytest

from rules.engine.sweep import drain, sweep
from tests.assistant import ai_rule, set_company, units_used
from tests.servers.model import call


@pytest.fixture
def worker(firm, clock, model, children):
    """One job is due. Asked twice, the model would choose differently."""
    ai_rule(firm)
    firm.deal(stage=firm.offer)
    model.script(call("create_task", title="First"), call("create_task", title="Second"))
    return lambda **pause: children.start(sweep, env=model.environment, **pause).wait_until_paused()


@pytest.mark.parametrize(
    ("pause", "task", "questions"),
    [
        ({"pause_before": "rules.engine.executors.ai._keep"}, "Second", 2),
        ({"pause_before": "rules.engine.executors.ai._carry_out"}, "First", 1),
        ({"pause_after": "rules.engine.executors.ai.end"}, "First", 1),
    ],
    ids=["before storing", "between storing and applying", "before the last commit"],
)
def test_a_killed_worker_leaves_one_write(firm, clock, model, worker, pause, task, questions):
    worker(**pause).kill()
    assert firm.tasks() == []
    clock.advance(minutes=6)
    drain()
    assert (firm.tasks(), firm.journal()) == ([task], [("ok", "")])
    assert (len(model.received), units_used(firm)) == (questions, 1)


@pytest.mark.parametrize(("step", "task"), [("_keep", "Second"), ("_carry_out", "First")])
def test_a_worker_that_has_lost_its_lease_writes_nothing(firm, clock, worker, step, task):
    stalled = worker(pause_before=f"rules.engine.run_ai.{step}")
    clock.advance(minutes=6)
    drain()
    assert stalled.resume().result() == {}
    assert (firm.tasks(), firm.journal()) == ([task], [("ok", "")])


def test_twenty_steps_with_five_units_left_use_five(firm, clock, model, children):
    set_company(firm, ai_daily_quota=5, ai_automation_share=100)
    ai_rule(firm)
    model.default = call("create_task", title="Call back")
    firm.deals(20, firm.offer)
    children.race(*[(drain,)] * 3, env=model.environment)
    assert len(model.received) == len(firm.tasks()) == units_used(firm) == 5
    assert firm.journal().count(("error", "ai_quota_used")) == 15
