"""Turning rules into a workflow: the tree that they become, and what stands in the way."""

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.models import Task
from rules.authoring.converting.planning import plan
from rules.authoring.converting.replacing import convert
from rules.authoring.converting.sequence import RuleSequence
from rules.engine.sweep import drain
from rules.models import Rule
from tests.admin.conftest import boss
from tests.admin.pages import Form, url
from tests.firm import Firm
from tests.rules.workflows.building import at_least, task, wait, workflow

__all__ = ["boss"]


def after(firm, leader, name, trigger="rule.succeeded", **values):
    values = {"message": name, "trigger_params": {"rule_id": leader.pk}} | values
    return firm.rule(name=name, trigger=trigger, **values)


def converted(firm, rule):
    return convert(firm.actor, rule, RuleSequence(rule).versions)


def differences(firm, rule):
    return " ".join(plan(firm.actor, rule).differences)


def obstacles(firm, rule):
    with pytest.raises(ValidationError) as caught:
        converted(firm, rule)
    assert not Rule.listed(firm.company).exclude(began_as=None).exists()
    return " ".join(caught.value.messages)


def test_a_single_rule_becomes_one_step_and_differs_in_nothing(firm):
    rule = firm.rule(conditions=at_least(5), mode="review", review_percent=10, rollout=50)
    assert differences(firm, rule) == ""
    flow = converted(firm, rule)
    step = task("create_task", rule.message, delay="1h", conditions=at_least(5))
    assert (flow.steps, flow.conditions, flow.stage) == ([step], at_least(5), firm.offer)
    assert (flow.name, flow.mode, flow.review_percent) == (rule.name, "review", 10)
    assert list(Rule.listed(firm.company)) == [flow]


def write_a_chain(firm):
    first = firm.rule(message="first", conditions=at_least(10))
    second = after(firm, first, "second", conditions=at_least(20), stage=firm.offer)
    after(firm, first, "at once", delay="now", conditions=at_least(30))
    moving = {"action": "move_stage", "params": {"stage_id": firm.negotiation.pk}, "message": ""}
    moved = after(firm, second, "move", stage=firm.offer, **moving)
    after(firm, moved, "last", stage=firm.negotiation, conditions=at_least(40))
    failing = {"action": "add_note", "params": {"on": "contact"}, "delay": "now"}
    after(firm, after(firm, moved, "note", **failing), "failed", "rule.failed", mode="off")
    return first


@pytest.mark.parametrize("hour", [0, 1, 2, 3, 4])
def test_whenever_a_chain_is_converted_the_same_things_happen(transactional_db, clock, hour):
    firms = kept, changed = Firm("kept"), Firm("changed")
    first = [write_a_chain(firm) for firm in firms][1]
    for now in range(7):
        if now == hour:
            converted(changed, first)
        for firm in firms if now < 3 else ():
            for amount in (5, 15, 25, 45):
                firm.deal(f"{now} {amount}", firm.offer, amount=amount, contact=firm.contact())
        clock.advance(hours=1)
        drain()
    done = [
        sorted(f.all(Task).values_list("deal__title", "title", "deal__stage__name")) for f in firms
    ]
    assert done[0] == done[1] and len(kept.tasks()) == 3 * (3 + 2 + 1 + 1)
    assert [rule.is_workflow for rule in Rule.listed(changed.company).exclude(mode="off")] == [True]


def test_a_rule_for_a_failure_becomes_the_steps_for_it(firm):
    first = firm.rule(action="add_note", params={"on": "contact"}, delay="now")
    after(firm, first, "No customer", "rule.failed", delay="now")
    after(firm, first, "Never", delay="now")
    assert "can no longer be retried" in differences(firm, first)
    converted(firm, first)
    firm.deal(stage=firm.offer)
    drain()
    assert firm.tasks() == ["No customer"]


def test_modes_and_stages_are_kept_where_they_can_be_and_named_where_not(firm):
    first = firm.rule(trigger="deal.created", name="First")
    second = after(firm, first, "Second", stage=firm.offer, mode="review", review_percent=10)
    third = after(firm, second, "Third", working_hours=True, review_role="owner")
    after(firm, third, "Off", mode="off")
    told = differences(firm, third)
    for difference in (
        "“Second”: All of its jobs will wait for an approval, not only 10 in 100.",
        "“Second”: Its stage becomes a condition",
        "“In working hours only”. “First”, “Second”: now as “Third”.",
        "“Off”: It is off, so it is left out",
    ):
        assert difference in told
    flow = converted(firm, third)
    check = flow.steps[1]
    assert check["if"] == [{"field": "stage.name", "op": "eq", "value": "Offer"}]
    assert [step.get("review") for step in check["then"]] == [True, None]
    assert (flow.mode, flow.working_hours, flow.review_role) == ("live", True, "owner")


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"frequency": "once"}, "“Next”: A step cannot have a frequency limit"),
        ({"mode": "shadow"}, "“Next”: It is in the mode “Shadow”"),
        ({"mode": "paused"}, "“Next”: It is in the mode “Paused”"),
    ],
)
def test_what_a_step_cannot_have_is_refused_by_name(firm, values, says):
    first = firm.rule()
    after(firm, first, "Next", **values)
    assert says in obstacles(firm, first)


def test_all_that_is_no_tree_is_named_at_once(firm):
    first = firm.rule(name="First", action="create_deal", params={"stage_id": firm.lead.pk})
    after(firm, first, "Left", stage=firm.won), after(firm, first, "Right")
    awaited = wait("w", "rule.succeeded", trigger_params={"rule_id": first.pk})
    workflow(firm, awaited, name="Other")
    told = obstacles(firm, first)
    for obstacle in (
        "“First”: “Left”, “Right”, “Other · w” follow it side by side",
        "“First”: It creates a deal.",
        "“Left”: It is bound to a stage",
        "“Other · w”: This step waits for one of the rules",
    ):
        assert obstacle in told


def test_the_limits_of_a_workflow_are_named_too(firm):
    rule = first = firm.rule(name="First")
    for number in range(7):
        rule = after(firm, rule, f"Rule {number}", conditions=at_least(number))
    assert "“First”: Branches can be nested 5 levels deep at most." in obstacles(firm, first)


def test_the_page_converts_only_what_it_has_shown_and_only_once(boss, firm, outsider):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    assert "1 job is waiting." in boss.get(url(rule, "convert")).text
    stale = Form(boss, url(rule, "convert"))
    firm.edit(rule, delay="3d")
    assert "changed meanwhile" in stale.submit().text
    fresh = Form(boss, url(rule, "convert"))
    assert "It has taken its rules" in fresh.submit().text
    assert "turned into a workflow already" in boss.get(url(rule, "convert")).text
    assert "only finishes what it had begun" in boss.get(url(rule)).text
    assert Rule.listed_workflows(firm.company).count() == 1
    assert boss.get(url(outsider.rule(), "convert")).status_code == 404
