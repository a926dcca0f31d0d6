"""What a workflow may say, and what saving does to the runs under way."""

from collections import Counter

import pytest
from django.core.exceptions import ValidationError

from rules.engine.sweep import drain
from rules.models import Rule
from tests.rules.workflows.building import (
    at_least,
    branch,
    offer,
    rewrite,
    runs,
    task,
    wait,
    workflow,
)


def nested(depth):
    return branch(f"b{depth}", at_least(1), [nested(depth - 1)]) if depth else task("leaf")


def codes(refused):
    return {name: errors[0].code for name, errors in refused.value.error_dict.items()}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], {"steps": "required"}),
        (["call"], {"steps": "invalid_key"}),
        ([task("A b")], {"steps": "invalid_key"}),
        ([task("a"), branch("b", at_least(1), [task("a")])], {"steps.a": "taken"}),
        ([task(f"s{n}") for n in range(51)], {"steps": "too_many_steps"}),
        ([nested(6)], {"steps": "too_deep"}),
        ([{"key": "a"}], {"steps.a": "invalid_step"}),
        ([task("a", then=[])], {"steps.a.then": "unknown_parameter"}),
        ([task("a", review="yes")], {"steps.a.review": "invalid"}),
        ([task("a", action="start_workflow")], {"steps.a.action": "unknown_action"}),
        ([branch("a", [])], {"steps.a.if": "required"}),
        ([branch("a", [{"field": "task.title", "op": "empty"}])], {"steps.a.if": "unknown_field"}),
        ([wait("a", timeout="soon")], {"steps.a.timeout": "invalid_delay"}),
        ([wait("a", "nothing")], {"steps.a.wait_for.trigger": "unknown_trigger"}),
        ([wait("a", "workflow.step")], {"steps.a.wait_for.trigger": "unknown_trigger"}),
        ([wait("a", stage_id=9999)], {"steps.a.wait_for.stage_id": "unknown_stage"}),
        (
            [wait("a", "manual", trigger_params={"on": "deal"})],
            {"steps.a.wait_for.trigger": "not_awaitable"},
        ),
        ([task("a", "{{ steps.b.id }}"), task("b")], {"steps.a.message": "unknown_output"}),
        ([task("a"), task("b", "{{ steps.a.name }}")], {"steps.b.message": "unknown_output"}),
        (
            [branch("a", at_least(1), [task("b")]), task("c", "{{ steps.b.id }}")],
            {"steps.c.message": "unknown_output"},
        ),
        (
            [task("a", delay="1x"), task("b", params={"due_in_days": -1})],
            {"steps.a.delay": "invalid_delay", "steps.b.params.due_in_days": "min_value"},
        ),
    ],
)
def test_what_cannot_work_is_refused_by_its_step(firm, steps, expected):
    with pytest.raises(ValidationError) as refused:
        workflow(firm, *steps)
    assert (codes(refused), firm.all(Rule).count()) == (expected, 0)


def test_the_limits_themselves_pass(firm):
    workflow(firm, nested(5), *(task(f"s{n}") for n in range(44)))
    assert (firm.all(Rule).count(), Rule.listed(firm.company).count()) == (51, 1)


def test_exit_conditions_are_checked(firm):
    with pytest.raises(ValidationError) as refused:
        workflow(firm, task("a"), exit_when=[{"field": "deal.amount", "op": "gt", "value": "x"}])
    assert codes(refused) == {"exit_when": "type_mismatch"}


def test_a_step_may_ask_about_a_deal_only_once_there_is_one(firm):
    create = {"key": "new", "action": "create_deal", "params": {"stage_id": firm.lead.pk}}
    asking = task("big", conditions=at_least(1))
    workflow(firm, create, asking, trigger="contact.created")
    with pytest.raises(ValidationError) as refused:
        workflow(firm, asking, create, trigger="contact.created")
    assert codes(refused) == {"steps.big.conditions": "unknown_field"}


def test_a_rule_and_a_workflow_stay_what_they_are(firm):
    flow, rule = workflow(firm, task("a")), firm.rule()
    for record, other in (flow, rule), (rule, flow):
        with pytest.raises(ValidationError) as refused:
            firm.edit(record, action=other.action, params=other.params, delay="now", message="")
        assert codes(refused) == {"action": "unknown_action"}


def test_runs_keep_their_tree_and_read_their_steps_live(firm, clock):
    two = task("two", delay="1h")
    flow = workflow(firm, task("one"), two, task("three", "old"))
    firm.deals(100, firm.offer)

    rewrite(firm, flow, task("before"), two, task("three", "new"))
    clock.advance(hours=1)
    drain()

    assert Counter(firm.tasks()) == {"one": 100, "two": 100, "new": 100}
    assert runs(firm) == [("finished", "")] * 100


def test_a_deleted_step_is_passed_over_also_by_the_runs_that_wait_there(firm, clock):
    last = task("last", delay="1h")
    flow = workflow(firm, wait("reply", otherwise=[task("silent")]), task("between"), last)
    offer(firm)

    rewrite(firm, flow, last)
    clock.advance(hours=1)
    drain()

    assert (firm.tasks(), runs(firm)) == (["last"], [("finished", "")])


def test_another_kind_of_step_under_an_old_key_is_a_new_step(firm, clock):
    flow = workflow(firm, wait("a"), task("last"))
    offer(firm)
    rewrite(firm, flow, task("a"), task("last"))
    assert firm.tasks() == ["last"]


def test_an_approval_outlasts_edits_of_other_steps(firm):
    asking = task("one", review=True)
    flow = workflow(firm, asking, task("two"))
    offer(firm)

    rewrite(firm, flow, asking, task("two", "other"))

    assert list(flow.step_rows.get(step_key="one").jobs.values_list("reviews__status")) == [
        ("open",)
    ]
