"""Wherever a rule is put into words, a custom field goes by its label."""

import pytest

from firmspace.crm.models import CustomField
from firmspace.crm.services import deals
from rules.admin.wording import sentence
from rules.authoring.service import rules
from rules.engine.sweep import drain
from rules.language.fields import field_at
from rules.models import Attempt, Review, Run
from rules.simulation.dry_run import dry_run
from tests.admin.pages import url
from tests.rules.workflows.building import branch, offer, task, workflow

pytestmark = pytest.mark.any_database

PATH = "deal.custom.site_visit"
IS_SET = [{"field": PATH, "op": "not_empty"}]


@pytest.fixture(autouse=True)
def site_visit(firm):
    CustomField.objects.create(company=firm.company, name="site_visit", label="Survey", kind="date")


@pytest.mark.parametrize(
    "values",
    [
        {"conditions": IS_SET},
        {"trigger": "deal.changed", "trigger_params": {"field": PATH}},
        {"trigger": "date.reached", "trigger_params": {"field": PATH}},
        {"action": "set_fields", "params": {"values": {PATH: "today"}}, "message": ""},
    ],
)
def test_in_a_rules_sentence(firm, values):
    words = sentence(firm.rule(**values), None)

    assert "“Survey”" in words and "site_visit" not in words


def test_on_a_workflows_cards(firm, boss):
    step = {"key": "notify", "action": "notify", "message": "Go", "conditions": IS_SET}
    check = {"key": "check", "if": IS_SET, "then": [step]}
    flow = workflow(firm, check, conditions=IS_SET)
    rules.update(firm.actor, flow, params=flow.params | {"exit_when": IS_SET})

    assert boss.get(flow.get_edit_url()).text.count("“Survey” is not empty") >= 4


def test_among_a_rules_versions(firm, boss):
    rule = firm.rule(action="set_fields", params={"values": {PATH: "today"}}, message="")
    rules.update(firm.actor, rule, conditions=IS_SET, params={"values": {PATH: "today+1"}})

    page = boss.get(url(rule, "history")).text

    assert "“Survey”" in page and "site_visit" not in page


def test_among_the_data_behind_an_approval(firm, boss):
    firm.rule(mode="review", delay="now")
    firm.deal("Roof", firm.offer, custom={"site_visit": "2027-03-31"})

    page = boss.get(firm.all(Review).get().get_absolute_url()).text

    assert "“Survey”" in page and "site_visit" not in page


def test_in_the_reason_for_a_skip_and_in_a_dry_run(firm, clock):
    rule = firm.rule(conditions=IS_SET, delay="1h")
    deal = firm.deal("Roof", firm.offer, custom={"site_visit": "2027-03-31"})
    deal = deals.update(firm.actor, deal, custom={"site_visit": None})
    clock.advance(hours=2)
    drain()

    assert "“Survey” is not empty" in firm.all(Attempt).get().message
    tried = repr(dry_run(rule, deal))
    assert "“Survey” is not empty" in tried and "“site_visit”" not in tried


def test_on_the_page_of_a_run(firm, boss):
    workflow(firm, branch("check", IS_SET, then=[task("call")], name="Surveyed?"))
    offer(firm)
    drain()

    page = boss.get(firm.all(Run).get().get_absolute_url()).text

    assert page.count("“Survey” is not empty") >= 2 and "site_visit" not in page


def test_a_senders_key_of_that_name_is_no_customers_field():
    assert field_at("data.order.custom.size").label == "data.order.custom.size"


def test_so_does_a_steps_output_in_a_workflows_sentence(firm):
    tidy = {"key": "tidy", "action": "complete_tasks"}
    check = {"key": "check", "if": [{"field": "steps.tidy.count", "op": "gt", "value": "0"}]}

    assert "whether “Number of tasks completed” is" in sentence(workflow(firm, tidy, check), None)
