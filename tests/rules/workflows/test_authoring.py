"""Files, copies, versions, warnings and whatever else looks into a workflow's steps."""

import json
from datetime import timedelta

import pytest
from django.db import transaction
from django.urls import reverse

from firmspace.companies.configuration import configure
from firmspace.crm.models import CustomField
from firmspace.crm.services import constants, stages
from firmspace.people.handover import hand_over
from rules.admin.dependants import affected_mail, affected_rules, affected_texts
from rules.authoring.cautions import cautions
from rules.authoring.importing import import_rules
from rules.models import Rule
from tests.admin.conftest import boss
from tests.admin.pages import url
from tests.api.client import Api
from tests.api.conftest import api
from tests.rules.authoring.test_files import NOTE, refused
from tests.rules.workflows.building import (
    at_least,
    branch,
    job_at,
    mail,
    move,
    offer,
    rewrite,
    task,
    wait,
    workflow,
)

__all__ = ["api", "boss"]
ON_HOLD = [{"field": "deal.custom.hold", "op": "eq", "value": "true"}]


def file_of(*steps, **values):
    entry = {"name": "Flow", "trigger": "deal.won", "steps": steps} | values
    return json.dumps({"format": 1, "workflows": [entry]}).encode()


def warnings(flow):
    return [(caution.step, caution.code) for caution in cautions(flow)]


def test_a_file_names_what_the_steps_need_and_arrives_in_another_company(api, firm, outsider):
    for each in firm, outsider:
        CustomField.objects.create(company=each.company, name="hold", kind="boolean")
    entering = wait("in", "deal.stage_entered", stage_id=firm.negotiation.pk)
    entering["else"] = [branch("size", at_least(5), [move("lose", firm.lost)])]
    workflow(firm, entering, exit_when=ON_HOLD)
    firm.rule()

    file = api.get("rules/export").json()
    [entry] = file["workflows"]
    assert (len(file["rules"]), file["custom_fields"]) == (1, {"deal.custom.hold": "boolean"})
    assert (entry["stage"], entry["steps"][0]["wait_for"]["stage"]) == ("Offer", "Negotiation")
    assert entry["steps"][0]["else"][0]["then"][0]["params"] == {"stage": "Lost"}

    made = Api(outsider).post("rules/import", file).json()
    flow = outsider.all(Rule).get(pk=made["workflows"][0]["id"])
    assert (made["count"], flow.mode, flow.exit_when) == (1, "off", ON_HOLD)
    assert flow.step_rows.get(step_key="in").stage == outsider.negotiation
    assert Api(outsider).get("rules/export").json()["workflows"] == [entry | {"mode": "off"}]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (
            file_of(task("a", params={"assignee": "kim@x.example"})),
            "“Flow”, step “a”: Missing here: the user “kim@x.example”.",
        ),
        (file_of(task("a", delay="soon")), "“Flow”, step “a” (delay): "),
        (file_of(wait("w", "deal.won", stage_id=1)), "step “w”: Give “stage” by name."),
        (file_of(wait("w", "deal.won", stage=["Won"])), "step “w”: Give “stage” by name."),
        (file_of(task("a", params=[1])), "step “a” (params): This is a value of the wrong kind."),
        (file_of({"key": "w", "wait_for": {"stage": "Won"}, "timeout": "1d"}), "step “w”"),
        (file_of(wait("w", stage="Won", then=[7])), "“Flow” (steps): Each step needs a key"),
        (file_of(), "at least one step"),
        (file_of(task("a"), delay="1h"), "Workflow 1: “delay” is unknown."),
        (
            json.dumps({"format": 1, "rules": [NOTE | {"action": "start_workflow"}]}).encode(),
            "There is no action “start_workflow”.",
        ),
    ],
)
def test_a_fault_in_a_file_names_its_workflow_and_step(firm, content, says):
    assert says in refused(firm, content)


def test_a_file_is_imported_only_once(firm):
    import_rules(firm.actor, file_of(task("a")))
    assert "already" in refused(firm, file_of(task("a")))


def test_versions_say_what_changed_in_which_step_and_can_be_restored(boss, firm):
    flow = workflow(firm, task("a", "Call them soon"), task("b"), task("c"), task("d"))
    first = flow.steps
    changed = task("a", "Call them now", delay="2d", params={"assignee_id": firm.owner.pk})
    rewrite(firm, flow, changed, task("c"), branch("size", at_least(5), [task("b")]))

    page = boss.get(url(flow, "history")).text
    first_step = "Step “1. Create a task for acme owner”"
    assert f"{first_step}, Message:</strong> Call them <del>soon</del><ins>now</ins>" in page
    assert f"{first_step}, For:</strong> <ins>acme owner</ins>" in page
    assert "“4. Create a task”, moved:</strong> <ins>into the branch “Yes” of “3. Check" in page
    assert "“4. Create a task”, deleted:</strong> <del>Create a task: d</del>" in page
    assert page.count("”, added") == 1 and "Step “2." not in page

    restore = reverse("admin:rules_rule_restore", args=[flow.pk, 1])
    assert "added:</strong> <ins>Create a task: d</ins>" in boss.get(restore).text
    assert boss.post(restore).url == flow.get_edit_url()
    flow.refresh_from_db()
    assert (flow.version, flow.steps) == (3, first)


def test_a_copy_has_steps_of_its_own_and_needs_all_that_they_name(api, boss, firm):
    flow = workflow(firm, move("talk", firm.negotiation))
    copy = api.post(f"workflows/{flow.pk}/duplicate").json()
    assert (copy["mode"], copy["steps"]) == ("off", flow.steps)
    assert firm.all(Rule).filter(step_key="talk").count() == 2

    stages.delete(firm.actor, firm.negotiation)
    page = boss.post(url(flow, "duplicate"), follow=True).text
    assert "Step “talk”: No longer there: the stage “Negotiation”." in page
    [warning] = api.get(f"workflows/{flow.pk}/warnings").json()["items"]
    assert (warning["step"], warning["code"]) == ("talk", "deleted_stage")


def test_each_step_has_its_warnings(firm):
    silent = [{"field": "customer.not_replied", "op": "eq", "value": "true"}]
    flow = workflow(
        firm,
        task("first", "{{ deal.titel }} {{ constants.phone }}", conditions=at_least(5)),
        mail(message="Task {{ steps.first.id }}"),
        branch("silent", silent),
        wait("reply", then=[task("sure", "{{ steps.first.id | default(0) }}")]),
    )
    assert sorted(warnings(flow)) == [
        ("first", "missing_value"),
        ("first", "unknown_placeholder"),
        ("mail", "obstacle"),
        ("mail", "unsure_output"),
        ("reply", "no_incoming_mail"),
        ("silent", "empty_branches"),
        ("silent", "no_incoming_mail"),
        ("silent", "no_time_to_reply"),
    ]


def test_a_steps_unheard_move_is_mended_in_the_tree_and_may_close_a_circle(boss, firm):
    flow = workflow(firm, task("a"), move("talk", firm.negotiation))
    back = {"action": "move_stage", "params": {"stage_id": firm.offer.pk}, "message": ""}
    listener = firm.rule(name="Greet", stage=firm.negotiation)
    [caution] = cautions(flow)
    assert (caution.step, caution.code, caution.sequence) == ("talk", "unheard_move", None)
    assert [each.other_rule_id for each in cautions(listener)] == [flow.pk]

    answer = boss.post(reverse("admin:rules_rule_announce", args=[caution.quiet_rule_id]))
    flow.refresh_from_db()
    assert answer.url == f"{flow.get_edit_url()}#step-talk"
    assert flow.steps[1]["announce"] and warnings(flow) == []
    firm.edit(listener, announce=True, **back)
    assert warnings(flow) == [("", "circle"), ("talk", "opposing_moves")]


def test_steps_clash_with_others_only_on_their_workflows_occasion(firm, mailbox):
    flow = workflow(firm, mail("one"), mail("two", params={"to": "owner"}), mail("three"))
    workflow(firm, mail(), trigger="deal.lost")
    assert warnings(flow) == []
    firm.rule(action="send_email")
    assert warnings(flow) == [("one", "same_recipient"), ("three", "same_recipient")]


def test_deleting_warns_of_the_steps_that_need_it(firm, mailbox):
    phone = constants.create(firm.actor, name="phone", value="1")
    steps = mail(message="{{ constants.phone }}"), move("talk", firm.negotiation)
    workflow(firm, *steps, name="Flow")
    [stage], [text] = affected_rules([firm.negotiation]), affected_texts([phone])
    assert "“Flow · talk” needs “Negotiation”" in stage and "“Flow · mail” uses" in text
    assert "“Flow · mail” will have no mailbox" in " ".join(affected_mail([mailbox]))


def test_a_leavers_steps_are_handed_over_in_the_tree(firm):
    kim, sam = firm.member("kim"), firm.member("sam")
    flow = workflow(firm, wait("w", then=[task("call", params={"assignee_id": kim.pk})]))
    with transaction.atomic():
        assert hand_over(firm.actor, kim, sam) == []
    flow.refresh_from_db()
    row = flow.step_rows.get(step_key="call")
    assert flow.steps[0]["then"][0]["params"] == row.params == {"assignee_id": sam.pk}


def test_a_waiting_step_counts_its_working_days_anew_when_they_change(firm, clock):
    clock.set("2027-03-01 10:00")
    workflow(firm, wait("reply", timeout="1wd"))
    offer(firm)
    on_tuesday = job_at(firm, "reply").run_at
    configure(firm.actor, working_days=[1, 3, 4, 5])
    assert job_at(firm, "reply").run_at == on_tuesday + timedelta(days=1)
